package pgo

import (
	"cmp"
	"context"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

const (
	// enoughSamples is five seconds of CPU. Below it, which calls count as hot is mostly chance.
	enoughSamples = 500
	// tooFewSamples is so little that it must not replace a profile that has enough.
	tooFewSamples = 100
	// mostlyMatches is the share of its hot calls from which a profile is worth keeping for its fit.
	mostlyMatches = 0.5
)

// BuildOptions say how to make a profile.
type BuildOptions struct {
	Record record.Options
	// Weights multiply the samples of each target, in order. Nil means 1 for all.
	Weights []float64
	// Main names the main package, where the targets leave a doubt.
	Main string
	// Output is the file to write. The default is default.pgo beside the main package.
	Output string
	// Force replaces a good profile even by one with next to no samples, or of other code.
	Force bool
}

type builder struct {
	BuildOptions
	variant  *variant.Variant
	graph    *Graph
	decoder  profile.LeafDecoder
	inputs   int
	empty    []string // the inputs that had no samples
	warnings []report.Warning
}

// Build merges the CPU profiles of the targets, and writes them in the least form that means the same to the compiler.
func Build(ctx context.Context, v *variant.Variant, targets []record.Target, options BuildOptions) (*report.Report, error) {
	b := &builder{BuildOptions: options, variant: v, graph: NewGraph()}
	b.Record.CPUOnly = true
	factors, err := wholeFactors(options.Weights, len(targets))
	if err != nil {
		return nil, err
	}
	main, err := b.findMain(ctx, targets)
	if err != nil {
		return nil, err
	}
	if err := b.addTargets(ctx, targets, factors); err != nil {
		return nil, err
	}
	if main != nil {
		b.graph = b.graph.withPackageRenamed(main.ImportPath, "main")
	}
	if b.Output == "" {
		b.Output = v.Rel(filepath.Join(main.Dir, defaultName))
	}
	if err := b.judge(); err != nil {
		return nil, err
	}
	if err := b.judgeFit(ctx, main); err != nil {
		return nil, err
	}
	if err := b.graph.save(v.Path(b.Output)); err != nil {
		return nil, err
	}
	return &report.Report{
		PGO:      &report.PGO{Profile: b.Output, Inputs: b.inputs, Samples: b.graph.samples, Edges: len(b.graph.edges), HotEdges: len(b.graph.hot())},
		Outputs:  []report.Output{{Kind: "profile", Path: b.Output}},
		Warnings: b.warnings,
	}, nil
}

// wholeFactors scales weights up to whole numbers, so that no sample is rounded away. The last factor is that of
// what is not among the targets.
func wholeFactors(weights []float64, targets int) ([]int64, error) {
	const finest, heaviest = 1000, 1000
	if weights == nil {
		return slices.Repeat([]int64{1}, targets+1), nil
	}
	if len(weights) != targets {
		return nil, report.Errorf("usage", "-weights needs one number for each target: there are %d for %d", len(weights), targets)
	}
	scale := 1.0
	for _, w := range weights {
		if !(w >= 1.0/finest && w <= heaviest) {
			return nil, report.Errorf("usage", "-weights: %v is not between %v and %v", w, 1.0/finest, heaviest)
		}
		for scale < finest && math.Abs(w*scale-math.Round(w*scale)) > 1e-9 {
			scale *= 10
		}
	}
	var factors []int64
	for _, w := range weights {
		factors = append(factors, int64(math.Round(w*scale)))
	}
	return append(factors, int64(scale)), nil
}

// findMain returns the program that the profile is for. Given an output file, it need not find one.
func (b *builder) findMain(ctx context.Context, targets []record.Target) (*gocmd.Package, error) {
	patterns := record.Names(targets, record.Packages)
	if b.Main != "" {
		patterns = []string{b.Main}
	}
	var mains []*gocmd.Package
	var err error
	if patterns != nil {
		if mains, err = mainPackages(ctx, b.variant, patterns); err != nil {
			return nil, err
		}
	}
	// From here on, an error only means that there is no Go code about.
	switch {
	case b.Main != "":
		return record.MainPackage(mains)
	case len(mains) == 0 && b.Output == "":
		mains, _ = mainPackages(ctx, b.variant, nil)
	case len(mains) == 0:
		for _, dir := range []string{filepath.Dir(b.variant.Path(b.Output)), b.variant.Dir()} {
			if goFiles, _ := filepath.Glob(filepath.Join(dir, "*.go")); goFiles != nil && len(mains) == 0 {
				mains, _ = mainPackages(ctx, b.variant, []string{dir})
			}
		}
	}
	switch {
	case len(mains) == 1:
		return mains[0], nil
	case b.Output != "":
		return nil, ctx.Err()
	case len(mains) == 0:
		return nil, report.Errorf("usage", "there is no main package here, beside which to put %s: name one with -main, or a file with -o", defaultName)
	}
	_, err = record.MainPackage(mains)
	return nil, report.Errorf("usage", "%w, with -main", err)
}

// addTargets reads files one at a time, so that memory does not grow with their number. The other targets are
// recorded together, as far as their weights agree.
func (b *builder) addTargets(ctx context.Context, targets []record.Target, factors []int64) error {
	fleet := b.Record.Fleet
	b.Record.Fleet = record.Fleet{}
	runsPackages := b.Record.Args != nil || fleet.URL == "" && len(record.Names(targets, record.Packages)) == len(targets)
	groups := map[int64][]record.Target{}
	for i, target := range targets {
		b.Record.Progress.Step("merging profiles", i, len(targets))
		var err error
		switch target.Kind {
		case record.File:
			if b.Record.Labels != nil {
				err = b.take(ctx, targets[i:i+1], record.Options{Labels: b.Record.Labels, Stdin: b.Record.Stdin}, factors[i])
				break
			}
			err = b.addFile(target.Name, factors[i])
		case record.Saved:
			err = b.take(ctx, targets[i:i+1], record.Options{Labels: b.Record.Labels}, factors[i])
		default:
			if target.Kind == record.URL || runsPackages {
				groups[factors[i]] = append(groups[factors[i]], target)
			}
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
	}
	unit := factors[len(targets)]
	if runsPackages && record.Names(targets, record.Packages) == nil {
		groups[unit] = append(groups[unit], record.Target{Kind: record.Packages, Name: "."})
	}
	for _, factor := range slices.Sorted(maps.Keys(groups)) {
		options := b.Record
		if record.Names(groups[factor], record.Packages) == nil {
			options.Args = nil
		}
		if err := b.take(ctx, groups[factor], options, factor); err != nil {
			return err
		}
	}
	if fleet.URL == "" {
		return nil
	}
	return b.take(ctx, nil, record.Options{Fleet: fleet, Labels: b.Record.Labels, Access: b.Record.Access, CPUOnly: true, Progress: b.Record.Progress}, unit)
}

func (b *builder) addFile(name string, factor int64) error {
	p, err := record.ReadFile(b.variant.Dir(), name, b.Record.Stdin, b.decoder.Decode)
	if err != nil {
		return err
	}
	return b.add(name, p, factor)
}

func (b *builder) take(ctx context.Context, targets []record.Target, options record.Options, factor int64) error {
	recording, err := record.Take(ctx, b.variant, targets, options)
	if err != nil {
		return err
	}
	b.warnings = append(b.warnings, recording.Warnings...)
	for _, w := range recording.Workloads {
		p := w.Profile(profile.CPU)
		if p == nil {
			return report.Errorf("bad-profile", "%s has no CPU profile, and PGO needs one", w.Name)
		}
		if err := b.add(w.Name, p, factor); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) add(name string, p *profile.Profile, factor int64) error {
	if err := usable(name, p); err != nil {
		return err
	}
	if p.Total(p.MainColumn()) == 0 {
		b.empty = append(b.empty, name)
		return nil
	}
	b.inputs++
	b.graph.Add(p, factor)
	return nil
}

// judge refuses a result that is useless, or far worse than the file that it would replace.
func (b *builder) judge() error {
	g := b.graph
	if len(g.edges) == 0 {
		return report.Errorf("no-samples", "there are no samples of any call, and the compiler would silently ignore such a profile: record the program while it is busy")
	}
	if b.empty != nil {
		b.warnings = append(b.warnings, report.Warningf("no-samples", "no samples in %s", strings.Join(b.empty, ", ")))
	}
	if _, err := os.Stat(b.variant.Path(b.Output)); err == nil && g.samples < tooFewSamples && !b.Force {
		if old, _, err := readGraph(b.variant.Path(b.Output)); err == nil && old.samples >= enoughSamples {
			return report.Errorf("few-samples", "%s is kept, as the new profile has only %d samples: record for longer and under load, or replace it with -force", b.Output, g.samples)
		}
	}
	if g.samples < enoughSamples {
		b.warnings = append(b.warnings, report.Warningf("few-samples",
			"the profile has only %d samples, so chance decides which calls are hot: record %d or more, with -seconds or more load", g.samples, enoughSamples))
	}
	return nil
}

// judgeFit holds the profile against the source. It warns of generic calls that are lost, and refuses to replace a
// profile that matches with one that matches far less. Source that is absent or does not load gives nothing to go by.
func (b *builder) judgeFit(ctx context.Context, main *gocmd.Package) error {
	code := new(program)
	if main != nil {
		loaded, _ := loadProgram(ctx, b.variant, main, b.graph)
		code = cmp.Or(loaded, code)
	}
	if erased := b.graph.share(b.graph.hot(), code.erased); erased >= 0.005 {
		b.warnings = append(b.warnings, report.Warningf("generic-names", "%.1f%% of the hot weight is in generic functions that have lost their type arguments, "+
			"as they do in Pyroscope, so the compiler cannot match it: add a profile from the service's own pprof URL", 100*erased))
	}
	if info, err := os.Stat(b.variant.Path(b.Output)); err != nil || code.main == nil || !info.Mode().IsRegular() || b.Force {
		return ctx.Err()
	}
	old, err := newFit(ctx, b.variant, Subject{main, b.variant.Path(b.Output)})
	if err != nil || len(old.calls()) == 0 || old.matched() < mostlyMatches {
		return ctx.Err()
	}
	// Cold calls count too, as a program may have no hot one of its own under another load.
	calls := slices.DeleteFunc(b.graph.byWeight(), func(e Edge) bool { return !code.checkable(e) })
	if matched := b.graph.share(calls, code.matches); matched < old.matched()/2 {
		return report.Errorf("foreign-profile",
			"%s is kept, as %.0f%% of it matches the source of %s and only %.0f%% of the new profile does: record this version of this program, or replace it with -force",
			b.Output, 100*old.matched(), main.ImportPath, 100*matched)
	}
	return nil
}
