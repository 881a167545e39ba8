package diagnose

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/source"
)

// loadSource type-checks the packages that are hot, and no others.
func (d *diagnosis) loadSource(ctx context.Context, result *Result) error {
	paths := d.hotPackages()
	if len(paths) == 0 {
		return nil
	}
	d.Progress.Step("reading the source", 0, 0)
	pkgs, err := source.Load(ctx, d.Tree.Variant(), paths...)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		result.Unreadable = err
		d.Warnf("no-types", "some causes and rewrites may be missed, because %v", err)
	}
	d.Code = syntax.NewCode(effects.New(ctx, d.Tree.Variant(), pkgs), pkgs)
	d.sites, err = d.findSites(ctx, d.Tree.Variant(), pkgs, d.Locate)
	return err
}

// hotPackages returns the packages that have hot lines of their own, or that are the near callers of much of the cost.
func (d *diagnosis) hotPackages() []string {
	const callerShare = 0.05
	if !d.Resolver.HasSource() {
		return nil
	}
	dirs := map[*cost.Func]string{}
	hot := map[string]bool{}
	var hops []cost.Hop
	for _, b := range d.Breakdowns() {
		if !b.IsTelling() && !b.IsWait() {
			continue
		}
		heat := map[string]float64{}
		for sample, share := range b.Survey() {
			hops = b.Hops(sample, hops[:0])
			var seen []string
			for i, h := range hops[:min(len(hops), cost.ChainLength)] {
				if i > 0 && h.Line.Callee == nil {
					h.Line.Callee = h.Callee
				}
				dir, ok := dirs[h.Line.Func]
				if !ok {
					dir = filepath.Dir(d.Resolver.Path(h.Line.Func.Recorded))
					dirs[h.Line.Func] = dir
				}
				if dir == "." || h.Line.Func.Test || slices.Contains(seen, dir) {
					continue
				}
				if seen = append(seen, dir); i == 0 {
					heat[dir] += share / cost.HotShare
				} else {
					heat[dir] += share / callerShare
				}
			}
		}
		for dir, degree := range heat {
			if degree >= 1 {
				hot[d.Tree.ImportPath(dir)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(hot))
}
