package prove

import (
	"context"
	"errors"
	"slices"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/probe"
	"github.com/hone/hone/internal/workload"
)

// A reach is the benchmarks that execute changed code.
type reach struct {
	benchmarks []Benchmark
	// exact means that probes watched them all.
	exact bool
	// selected means that the selection matched a benchmark, or may have, whatever it reaches.
	selected bool
}

// findReach runs each benchmark of the affected packages once, with probes in
// the changed code. What it has found stays in r if the time runs out.
func (t *trial) findReach(ctx context.Context, r *reach) error {
	r.benchmarks, r.exact = slices.Clone(t.Reaching), len(t.Reaching) == 0
	if t.OnlyReaching {
		return nil
	}
	pkgs := t.tested()
	for i, pkg := range pkgs {
		t.opts.Progress.Step("finding the benchmarks that reach the change", i, len(pkgs))
		unknown := func(name string) bool { return !slices.Contains(t.Reaching, Benchmark{pkg.ImportPath, name}) }
		if !slices.ContainsFunc(t.testFuncs(measure.After, pkg.ImportPath).benchmarks(), unknown) {
			continue
		}
		if err := t.reachIn(ctx, pkg, r); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) reachIn(ctx context.Context, pkg *gocmd.Package, r *reach) error {
	p, err := t.probes(ctx)
	if err != nil {
		return err
	}
	var binary *workload.TestBinary
	blind := p.Blind
	if !blind {
		binary, err = t.binaries.get(ctx, p.Variant, pkg, build{})
		blind = workload.IsBuildFailure(err)
	}
	if blind {
		r.exact = false
		binary, err = t.binaries.get(ctx, t.New, pkg, build{})
	}
	if workload.IsBuildFailure(err) {
		r.selected = true
		t.gap("benchmark-failed", "the benchmarks of %s were left out: %v", pkg.ImportPath, err)
		return nil
	}
	if err != nil {
		return err
	}
	names, err := binary.BenchmarkFuncs(ctx, t.opts.Selection)
	r.selected = r.selected || err != nil
	if err := t.tolerate(err); err != nil {
		return err
	}
	w := watch{t, p, binary, blind, r}
	for _, name := range names {
		if t.excused[excuseKey{pkg: pkg.ImportPath, test: name}] != noExcuse {
			continue
		}
		if err := w.benchmark(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// tolerate turns the failure of the user's own benchmark into a warning.
func (t *trial) tolerate(err error) error {
	if failure, ok := errors.AsType[*workload.RunError](err); ok {
		t.Warnings = append(t.Warnings, failure.Warning())
		return nil
	}
	return err
}

// A watch looks at the benchmarks of one binary.
type watch struct {
	*trial
	log    *probe.Log
	binary *workload.TestBinary
	blind  bool // take every benchmark to reach the change
	reach  *reach
}

func (w watch) benchmark(ctx context.Context, name string) error {
	pkg := w.binary.Package.ImportPath
	if slices.Contains(w.reach.benchmarks, Benchmark{pkg, name}) {
		return nil
	}
	if _, err := w.log.Take(); err != nil {
		return err
	}
	subs, err := w.binary.SubBenchmarks(ctx, w.opts.Selection, name)
	failure, failed := errors.AsType[*workload.RunError](err)
	if err != nil && !failed {
		return err
	}
	w.reach.selected = w.reach.selected || failed || len(subs) > 0
	entered, err := w.entered()
	if err != nil {
		return err
	}
	reaches := w.blind || len(entered) > 0
	if failed {
		if err := w.blame(ctx, name, failure, reaches); err != nil {
			return err
		}
	}
	for _, sub := range subs {
		b := Benchmark{pkg, sub.Name}
		if !reaches || slices.Contains(w.reach.benchmarks, b) {
			continue
		}
		if len(subs) > 1 && !w.blind {
			if entered, err = w.enteredBy(ctx, sub.Name); err != nil {
				return err
			}
		}
		if w.blind || len(entered) > 0 {
			w.reach.benchmarks, w.Entered[b] = append(w.reach.benchmarks, b), entered
		}
	}
	return nil
}

func (w watch) enteredBy(ctx context.Context, name string) ([]string, error) {
	_, err := w.binary.Bench(ctx, workload.BenchRun{Selection: w.opts.Selection, Name: name})
	if err := w.tolerate(err); err != nil {
		return nil, err
	}
	return w.entered()
}

// entered returns the changed functions that the last run entered.
func (w watch) entered() ([]string, error) {
	probes, err := w.log.Take()
	var functions []string
	for _, pr := range probes {
		if pr.Kind == probe.Entry {
			functions = append(functions, pr.Function)
		}
	}
	return functions, err
}

// blame finds out whether a benchmark that fails on the new code worked on the old.
func (w watch) blame(ctx context.Context, name string, failure *workload.RunError, reaches bool) error {
	pkg := w.binary.Package
	if reaches {
		old, err := w.binaries.get(ctx, w.Old, pkg, build{})
		if err == nil {
			var subs []workload.Result
			if subs, err = old.SubBenchmarks(ctx, w.opts.Selection, name); err == nil && len(subs) > 0 {
				w.breaks(Benchmark{pkg.ImportPath, name}, failure)
				return nil
			}
		}
		if ctx.Err() != nil {
			return err
		}
	}
	w.excused[excuseKey{pkg: pkg.ImportPath, test: name}] = failedBefore
	return w.tolerate(failure)
}
