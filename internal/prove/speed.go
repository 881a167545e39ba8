package prove

import (
	"cmp"
	"context"
	"slices"
	"time"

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
	if program := t.opts.Program; program != nil {
		build := func(ctx context.Context, side measure.Side, layout int) (workload.Process, error) {
			return t.process(ctx, t.side(side), layout)
		}
		return t.measure(ctx, []measure.Subject{&measure.Process{Package: program.Package.ImportPath, Name: program.name(), Build: build}}, nil, deadline)
	}
	var r reach
	late, err := within(ctx, halfway(deadline), func(ctx context.Context) error { return t.findReach(ctx, &r) })
	if err == nil {
		err = t.checkEdits(ctx, r.edits, halfway(deadline))
	}
	if err != nil || !t.editsCode() {
		return err
	}
	if late {
		r.exact = false
		t.gap("budget", "the time ran out before all the benchmarks that reach the change were found: raise -budget, or use -bench")
	}
	if pattern := t.opts.Selection.Bench; pattern != "" && !t.Quick && !late && !r.selected && len(r.benchmarks) == 0 {
		t.gap("no-benchmark", "-bench %s matches no benchmark in the packages that the change affects, so its speed is unknown", pattern)
		return nil
	}
	var subjects []measure.Subject
	for _, b := range r.benchmarks {
		subjects = append(subjects, userBenchmark{t.benchmark(b, r.sides[b]), r.sides[b][measure.After]})
	}
	generated, err := t.generate(ctx, r, deadline)
	if err != nil {
		return err
	}
	if len(subjects)+len(generated) == 0 && !late {
		t.gap("no-benchmark", "no benchmark reaches the changed code, so its speed is unknown")
	}
	return t.measure(ctx, subjects, generated, deadline)
}

func halfway(deadline time.Time) time.Time { return time.Now().Add(time.Until(deadline) / 2) }

// A userBenchmark is one from the user's test files.
type userBenchmark struct {
	*measure.Benchmark
	updated *variant.Variant // whose those are, on the new side
}

func (t *trial) benchmark(b Benchmark, sides sides) *measure.Benchmark {
	loops := func(side measure.Side) bool {
		return usesLoop.MatchString(t.testCode(side, b.Package).text(workload.TopLevel(b.Name)))
	}
	return &measure.Benchmark{
		Package: b.Package, Name: b.Name, Selection: t.opts.Selection,
		UsesLoop: sides[measure.After] == t.New && loops(measure.After) || loops(measure.Before),
		Build: func(ctx context.Context, side measure.Side, layout int) (*workload.TestBinary, error) {
			return t.binaries.get(ctx, sides[side], t.change.After[b.Package], build{layout: layout})
		},
	}
}

// measure compares the user's workloads, and those that hone wrote. The latter
// have inputs that may be like no real ones, so they decide only where they are alone.
func (t *trial) measure(ctx context.Context, own, generated []measure.Subject, deadline time.Time) error {
	opts := measure.Options{
		Threshold: t.opts.Threshold, Quick: t.Quick, Rough: t.Quick && !t.Final, Leading: len(t.Reaching), OneGain: t.OneGain,
		Deadline: deadline, Progress: t.opts.Progress,
	}
	results, err := measure.Compare(ctx, own, opts)
	if t.speed = t.record(results); err != nil || t.Quick && t.speed == report.Worse {
		return err
	}
	decided := t.speed != report.Unmeasured
	opts.Rough, opts.Leading = opts.Rough || decided, 0
	results, err = measure.Compare(ctx, generated, opts)
	switch outcome := t.record(results); {
	case !decided:
		t.speed = outcome
	case outcome == report.Worse:
		t.gap("generated-slower", "on generated inputs, which may not be like yours, %s", measure.Describe(outcome, t.figures(true), t.opts.Threshold))
	}
	return err
}

// figures returns the measurements of the generated benchmarks, or of the others.
func (t *trial) figures(generated bool) []report.Measurement {
	return slices.DeleteFunc(slices.Clone(t.Measurements), func(m report.Measurement) bool { return m.Generated != generated })
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

// record keeps the results, and returns their outcome.
func (t *trial) record(results []*measure.Result) report.Outcome {
	var outcomes []report.Outcome
	var unclear, unreached []string
	for _, r := range results {
		pkg, name := r.Subject.Label()
		_, generated := r.Subject.(generatedBenchmark)
		switch {
		case r.Failure != nil && r.Failure.Side == measure.After && !generated:
			user, _ := r.Subject.(userBenchmark)
			t.breaks(Benchmark{pkg, name}, cmp.Or(user.updated, t.New), r.Failure.RunError)
		case r.Failure != nil:
			t.gap("benchmark-failed", "not measured: %v", r.Failure)
			if r.Failure.TooQuick && !generated {
				t.tooQuick = append(t.tooQuick, Benchmark{pkg, name})
			}
		case r.Outcome == report.Unmeasured:
			unreached = append(unreached, name)
		case r.Outcome == report.Inconclusive && t.speed == report.Unmeasured:
			unclear = append(unclear, name)
		}
		outcomes = append(outcomes, r.Outcome)
		for _, m := range r.Figures {
			m.Generated = generated
			t.Measurements = append(t.Measurements, m)
		}
	}
	outcome := measure.Overall(outcomes)
	if len(unclear) > 0 {
		t.Proof.Gaps, t.gaps = append(t.Proof.Gaps, "inconclusive: "+report.Some(unclear)), append(t.gaps, "inconclusive")
	}
	// A quick comparison stops at a loss, which is no fault of the budget.
	if len(unreached) > 0 && (!t.Quick || outcome != report.Worse) {
		t.OutOfTime = t.OutOfTime || outcome == report.Unmeasured && t.speed == report.Unmeasured
		t.gap("budget", "the time ran out before %s could be measured: raise -budget, or use -bench", report.Some(unreached))
	}
	return outcome
}

// breaks records that a workload fails on the new code only, in the variant v.
func (t *trial) breaks(b Benchmark, v *variant.Variant, failed *workload.RunError) {
	if v != t.New {
		t.failures = append(t.failures, failure{b.Package, b.Name, cmp.Or(failed.Output, failed.Reason)})
		return
	}
	t.Proof.Tests.Status, t.Proof.Tests.Reason = report.Failed, ""
	t.Proof.Tests.NewFailures = append(t.Proof.Tests.NewFailures, b.Package+"."+b.Name)
	t.Proof.Tests.Output += failed.Error() + "\n"
}
