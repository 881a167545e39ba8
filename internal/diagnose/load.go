package diagnose

import (
	"context"
	"iter"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/hone/hone/internal/diagnose/evidence"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

const (
	// hotShare is the least share of a metric that makes code worth reading, or a site worth rewriting.
	hotShare = 0.009
	// surveySize is about the most samples that are read to choose what to look at. What is then reported comes from all of them.
	surveySize = 100_000
	// maxFetches bounds the cold packages that are read to follow a hot value.
	maxFetches = 4
)

// survey yields the user's lines of an even selection of the samples that count, with the share that each stands for.
func (g *gauge) survey() iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		stride := g.Len()/surveySize + 1
		for sample := 0; sample < g.Len(); sample += stride {
			value := g.value(sample)
			if value <= 0 || !g.counts(sample) {
				continue
			}
			share := g.share(value * float64(stride))
			if g.total.value == 0 && g.charges[g.chargeOf[sample]].timed {
				share = 1 // a wait that is in no total until it is claimed
			}
			if !yield(sample, share) {
				return
			}
		}
	}
}

// isTelling reports whether a gauge's shares are worth acting on.
func (g *gauge) isTelling() bool {
	switch {
	case g.metric == report.CPU:
		return g.weight > 0 || g.run.isBenchmark()
	case g.isWait():
		return g.weight*g.share(g.sum(g.isActive)) >= hotShare
	}
	return g.weight > 0
}

// loadSource type-checks the packages that are hot, and no others.
func (d *diagnosis) loadSource(ctx context.Context) error {
	if !d.resolver.HasSource() {
		return nil
	}
	paths := d.hotPackages()
	if len(paths) == 0 {
		return nil
	}
	d.Progress.Step("reading the source", 0, 0)
	pkgs, err := source.Load(ctx, d.tree.Variant(), paths...)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		d.unreadable = err
		d.warnf("no-types", "some causes and rewrites may be missed, because %v", err)
	}
	d.code = source.NewCode(pkgs)
	fetched := 0
	d.code.More = func(importPath string) []*packages.Package {
		if !d.tree.Has(importPath) || fetched == maxFetches {
			return nil
		}
		fetched++
		more, _ := source.Load(ctx, d.tree.Variant(), importPath) // without it, evidence assumes the worst
		return more
	}
	d.sites, err = d.findSites(pkgs, d.locate)
	return err
}

// hotPackages returns the packages that have hot lines of their own, or that are the near callers of much of the cost.
func (d *diagnosis) hotPackages() []string {
	const callerShare = 0.05
	dirs := map[*function]string{}
	hot := map[string]bool{}
	var hops []hop
	for _, g := range d.gauges() {
		if !g.isTelling() && !g.isWait() {
			continue
		}
		heat := map[string]float64{}
		for sample, share := range g.survey() {
			hops = g.hops(sample, hops[:0])
			var seen []string
			for i, h := range hops[:min(len(hops), chainLength)] {
				if i > 0 && h.line.callee == nil {
					h.line.callee = h.callee
				}
				dir, ok := dirs[h.line.fn]
				if !ok {
					dir = filepath.Dir(d.resolver.Path(h.line.fn.recorded))
					dirs[h.line.fn] = dir
				}
				if dir == "." || h.line.fn.test || slices.Contains(seen, dir) {
					continue
				}
				if seen = append(seen, dir); i == 0 {
					heat[dir] += share / hotShare
				} else {
					heat[dir] += share / callerShare
				}
			}
		}
		for dir, degree := range heat {
			if degree >= 1 {
				hot[d.tree.ImportPath(dir)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(hot))
}

// frameOf returns a hop with its syntax, if its source is at hand and has not changed past recognition.
func (d *diagnosis) frameOf(h hop) (evidence.Frame, bool) {
	if !d.resolver.HasSource() {
		return evidence.Frame{}, false
	}
	pos := d.locate(h.line)
	if !pos.Usable() {
		return evidence.Frame{}, false
	}
	f := evidence.Frame{Func: d.code.FuncAt(pos.File.Path, pos.Line), At: pos.Line}
	if h.callee != nil {
		f.Callee = h.callee.symbol
	}
	return f, f.Func != nil
}

type fileLine struct {
	file string
	line int
}

type escape = gocmd.Escape

// readEscapes asks the compiler about the packages that have hot allocations. Without its answer they are explained from the syntax alone.
func (d *diagnosis) readEscapes(ctx context.Context) {
	paths := map[string]bool{}
	for _, g := range d.gauges() {
		for id, c := range g.charges {
			if c.use != useAllocate && c.use != useBox || c.line == nil || c.standing != counted || c.claim != nil || g.Kind != profile.Heap && g.metric != report.CPU || g.share(g.amounts[id].value) < hotShare {
				continue
			}
			if f, ok := d.frameOf(hop{c.line, c.callee}); ok {
				if cause := evidence.Allocation(f, nil, false).Cause; cause == report.Allocation || cause == report.Escape {
					paths[f.Pkg.PkgPath] = true
				}
			}
		}
	}
	if len(paths) == 0 {
		return
	}
	d.Progress.Step("asking the compiler what escapes", 0, 0)
	escapes, err := d.compilerEscapes(ctx, slices.Sorted(maps.Keys(paths)))
	if err != nil && ctx.Err() == nil {
		d.warnf("no-escapes", "the compiler gave no reasons for what escapes: %v", err)
	}
	d.escapes = map[fileLine][]escape{}
	for _, e := range escapes {
		d.escapes[fileLine{e.File, e.Line}] = append(d.escapes[fileLine{e.File, e.Line}], e)
	}
}

func (d *diagnosis) compilerEscapes(ctx context.Context, paths []string) ([]escape, error) {
	g, err := d.tree.Variant().Go()
	if err != nil {
		return nil, err
	}
	dir, err := d.tree.Variant().TempDir("escapes")
	if err != nil {
		return nil, err
	}
	return g.Escapes(ctx, dir, paths...)
}
