package prove

import (
	"context"
	"errors"
	"slices"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/probe"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// A reach is the benchmarks that execute changed code.
type reach struct {
	benchmarks []Benchmark
	sides      map[Benchmark]sides // what each is to run on
	edits      []edit
	// exact means that probes watched them all.
	exact bool
	// selected means that the selection matched a benchmark, or may have, whatever it reaches.
	selected bool
}

func (r *reach) add(b Benchmark, s sides) {
	if r.sides == nil {
		r.sides = map[Benchmark]sides{}
	}
	r.benchmarks, r.sides[b] = append(r.benchmarks, b), s
}

// findReach runs each of the base's benchmarks in the affected packages once, with probes in the
// changed code, and then the patch's own. What it has found stays in r if the time runs out.
func (t *trial) findReach(ctx context.Context, r *reach) error {
	r.exact = len(t.Reaching) == 0
	for _, b := range t.Reaching {
		base, err := t.baseTests(ctx, t.change.After[b.Package])
		if err != nil {
			return err
		}
		if base.Variant != nil {
			r.add(b, sides{t.Old, base.Variant})
		}
	}
	if t.OnlyReaching {
		return nil
	}
	for i, pkg := range t.change.Affected {
		t.opts.Progress.Step("finding the benchmarks that reach the change", i, len(t.change.Affected))
		if err := t.reachPackage(ctx, pkg, r); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) reachPackage(ctx context.Context, pkg *gocmd.Package, r *reach) (err error) {
	code := t.testCode(measure.Before, pkg.ImportPath)
	names := slices.DeleteFunc(code.benchmarks(), func(name string) bool {
		return slices.Contains(t.Reaching, Benchmark{pkg.ImportPath, name})
	})
	if !t.editsCode() {
		names = without(names, without(names, t.editedBenchmarks(pkg)))
	}
	base := &mix{}
	if len(names) > 0 {
		if base, err = t.baseTests(ctx, pkg); err == nil && base.Variant != nil {
			err = t.reachIn(ctx, pkg, base.Variant, code, names, r)
		}
	}
	if err != nil || t.Quick || !t.change.Retested[pkg.ImportPath] {
		return err
	}
	return t.reachEdited(ctx, pkg, base, r)
}

// reachIn watches some top-level benchmarks of v, which has the new code and the given test code.
func (t *trial) reachIn(ctx context.Context, pkg *gocmd.Package, v *variant.Variant, code testCode, only []string, r *reach) error {
	only, err := t.withFixedWork(ctx, code, only)
	if err != nil || len(only) == 0 {
		return err
	}
	probed, err := t.probed(ctx, v)
	if err != nil {
		return err
	}
	var binary *workload.TestBinary
	blind := t.log.Blind
	if !blind {
		binary, err = t.binaries.get(ctx, probed, pkg, build{})
		blind = workload.IsBuildFailure(err)
	}
	if blind {
		r.exact = false
		binary, err = t.binaries.get(ctx, v, pkg, build{})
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
	w := watch{t, v, binary, blind, r}
	for _, name := range names {
		if t.excused[excuseKey{pkg: pkg.ImportPath, test: name}] != noExcuse || !slices.Contains(only, name) {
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
	variant *variant.Variant
	binary  *workload.TestBinary
	blind   bool // take every benchmark to reach the change
	reach   *reach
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
			w.reach.add(b, sides{w.Old, w.variant})
			w.Entered[b] = entered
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
				w.breaks(Benchmark{pkg.ImportPath, name}, w.variant, failure)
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
