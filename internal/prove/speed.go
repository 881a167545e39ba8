package prove

import (
	"context"
	"slices"
	"time"

	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

func (t *trial) checkSpeed(ctx context.Context, deadline time.Time) error {
	if t.oldUnbuildable != "" {
		t.gap("old-build", "nothing was measured, because the old code does not compile:\n%s", t.oldUnbuildable)
		return nil
	}
	if len(t.change.Rebuilt) == 0 && !t.change.Global {
		return nil // only tests changed
	}
	subjects, err := t.subjects(ctx, deadline)
	if err != nil || len(subjects) == 0 {
		return err
	}
	results, err := measure.Compare(ctx, subjects, measure.Options{
		Threshold: t.opts.Threshold, Quick: t.Quick, Rough: t.Quick && !t.Final, Leading: len(t.Reaching),
		Deadline: deadline, Progress: t.opts.Progress,
	})
	if err != nil {
		return err
	}
	t.record(results)
	return nil
}

func (t *trial) subjects(ctx context.Context, deadline time.Time) ([]measure.Subject, error) {
	if t.opts.Program != nil {
		return []measure.Subject{t.program()}, nil
	}
	var r reach
	late, err := within(ctx, time.Now().Add(time.Until(deadline)/2), func(ctx context.Context) error { return t.findReach(ctx, &r) })
	if err != nil {
		return nil, err
	}
	if late {
		r.exact = false
		t.gap("budget", "the time ran out before all the benchmarks that reach the change were found: raise -budget, or use -bench")
	}
	if pattern := t.opts.Selection.Bench; pattern != "" && !t.Quick && !late && !r.selected && len(r.benchmarks) == 0 {
		t.gap("no-benchmark", "-bench %s matches no benchmark in the packages that the change affects, so its speed is unknown", pattern)
		return nil, nil
	}
	var old *variant.Variant
	unbuilt, err := within(ctx, deadline, func(ctx context.Context) (err error) {
		old, err = t.oldWithNewBenchmarks(ctx, &r)
		return err
	})
	if unbuilt {
		t.gap("budget", "the time ran out while the old benchmarks were built: raise -budget, or use -bench")
	}
	if unbuilt || err != nil {
		return nil, err
	}
	var subjects []measure.Subject
	for _, b := range r.benchmarks {
		subjects = append(subjects, t.benchmark(b, [2]*variant.Variant{old, t.New}))
	}
	generated, err := t.generate(ctx, r, deadline)
	if len(subjects)+len(generated) == 0 && !late {
		t.gap("no-benchmark", "no benchmark reaches the changed code, so its speed is unknown")
	}
	return append(subjects, generated...), err
}

func (t *trial) benchmark(b Benchmark, sides [2]*variant.Variant) *measure.Benchmark {
	return &measure.Benchmark{
		Package: b.Package, Name: b.Name, Selection: t.opts.Selection,
		UsesLoop: slices.Contains(t.testFuncs(measure.After, b.Package).benchmarksUsing("Loop"), workload.TopLevel(b.Name)),
		Build: func(ctx context.Context, side measure.Side, layout int) (*workload.TestBinary, error) {
			return t.binaries.get(ctx, sides[side], t.change.After[b.Package], build{layout: layout})
		},
	}
}

func (t *trial) program() *measure.Process {
	program := t.opts.Program
	name := report.ShellLine(append([]string{"program"}, program.Args...)...)
	return &measure.Process{
		Package: program.Package.ImportPath, Name: name,
		Build: func(ctx context.Context, side measure.Side, layout int) (workload.Process, error) {
			v := t.side(side)
			binary, err := t.binaries.get(ctx, v, program.Package, build{layout: layout, program: true})
			if err != nil {
				return workload.Process{}, err
			}
			return workload.Process{
				Name: program.Package.ImportPath, Argv: append([]string{binary.Path}, program.Args...),
				Dir: v.Dir(), Env: v.Env(), Load: program.Load, Timeout: t.opts.Selection.Timeout,
			}, nil
		},
	}
}

// oldWithNewBenchmarks returns the old code under the new test files, so that
// both sides run the same benchmarks. If that does not compile, it returns the
// old side as it is, and drops from r the benchmarks that it lacks.
func (t *trial) oldWithNewBenchmarks(ctx context.Context, r *reach) (*variant.Variant, error) {
	oldCode := map[string][]byte{}
	for _, file := range t.change.Files {
		if !change.IsTest(file.Path) {
			oldCode[file.Path] = file.Old
		}
	}
	if len(oldCode) == len(t.change.Files) {
		return t.Old, nil
	}
	var names [2][]string
	for side := range names {
		for _, path := range importPaths(t.change.Affected) {
			for _, name := range t.testFuncs(measure.Side(side), path).benchmarks() {
				names[side] = append(names[side], path+"."+name)
			}
		}
	}
	before, after := names[measure.Before], names[measure.After]
	if removed := without(before, after); len(removed) > 0 {
		t.warn("one-sided-benchmark", "not measured, because it exists only in the old code: %s", report.Some(removed))
	}
	added := without(after, before)
	old := t.New.With(oldCode)
	t.temporary = append(t.temporary, old)
	if err := t.buildBenchmarks(ctx, old, r.benchmarks); err == nil {
		if len(added) > 0 {
			t.warn("one-sided-benchmark", "exists only in the new code, so the old code was measured under the new test files: %s", report.Some(added))
		}
		return old, nil
	} else if !workload.IsBuildFailure(err) {
		return nil, err
	}
	if len(added) > 0 {
		t.gap("one-sided-benchmark", "not measured, because it exists only in the new code and does not compile against the old: %s", report.Some(added))
	}
	t.warn("benchmark-changed", "the new test files do not compile against the old code, so each side ran its own benchmarks")
	r.benchmarks = slices.DeleteFunc(r.benchmarks, func(b Benchmark) bool {
		return slices.Contains(added, b.Package+"."+workload.TopLevel(b.Name))
	})
	return t.Old, nil
}

func (t *trial) buildBenchmarks(ctx context.Context, v *variant.Variant, benchmarks []Benchmark) error {
	for _, b := range benchmarks {
		if _, err := t.binaries.get(ctx, v, t.change.After[b.Package], build{}); err != nil {
			return err
		}
	}
	return nil
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

func (t *trial) record(results []*measure.Result) {
	var outcomes []report.Outcome
	var unclear, unreached []string
	for _, r := range results {
		pkg, name := r.Subject.Label()
		_, generated := r.Subject.(generatedBenchmark)
		switch {
		case r.Failure != nil && r.Failure.Side == measure.After && !generated:
			t.breaks(Benchmark{pkg, name}, r.Failure.RunError)
		case r.Failure != nil:
			t.gap("benchmark-failed", "not measured: %v", r.Failure)
		case r.Outcome == report.Unmeasured:
			unreached = append(unreached, name)
		case r.Outcome == report.Inconclusive:
			unclear = append(unclear, name)
		}
		outcomes = append(outcomes, r.Outcome)
		for _, m := range r.Figures {
			m.Generated = generated
			t.Measurements = append(t.Measurements, m)
		}
	}
	t.speed = measure.Overall(outcomes)
	if len(unclear) > 0 {
		t.Proof.Gaps = append(t.Proof.Gaps, "inconclusive: "+report.Some(unclear))
	}
	// A quick comparison stops at a loss, which is no fault of the budget.
	if len(unreached) > 0 && (!t.Quick || t.speed != report.Worse) {
		t.OutOfTime = t.OutOfTime || t.speed == report.Unmeasured
		t.gap("budget", "the time ran out before %s could be measured: raise -budget, or use -bench", report.Some(unreached))
	}
}

// breaks records that a workload fails on the new code only.
func (t *trial) breaks(b Benchmark, failure *workload.RunError) {
	t.Proof.Tests.Status, t.Proof.Tests.Reason = report.Failed, ""
	t.Proof.Tests.NewFailures = append(t.Proof.Tests.NewFailures, b.Package+"."+b.Name)
	t.Proof.Tests.Output += failure.Error() + "\n"
}
