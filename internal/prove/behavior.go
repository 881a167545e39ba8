package prove

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hone/hone/internal/behavior"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
)

// maxGenerated bounds the benchmarks that are made for one patch.
const maxGenerated = 12

func (t *trial) behaviorOptions(budget time.Duration) behavior.Options {
	return behavior.Options{Budget: max(budget, time.Second), Selection: t.opts.Selection, Progress: t.opts.Progress}
}

func (t *trial) checkBehavior(ctx context.Context, deadline time.Time) error {
	result := behaviorOf(report.BehaviorUnchecked, "the old code does not compile")
	// The search must end in time to say what it found.
	if latest := time.Now().Add(time.Until(t.Deadline) * 9 / 10); deadline.After(latest) {
		deadline = latest
	}
	if t.oldUnbuildable == "" {
		late, err := within(ctx, t.Deadline, func(ctx context.Context) (err error) {
			opts := t.behaviorOptions(time.Until(deadline))
			if t.opts.Program != nil {
				opts.Program = t.runRecorded
			}
			result, err = behavior.Compare(ctx, t.change, opts)
			return err
		})
		if err != nil {
			return err
		}
		if late {
			t.Proof.Behavior.Reason = "the time ran out"
			t.late("the time ran out before behavior was compared: raise -budget")
			return nil
		}
	}
	t.Proof.Behavior = result
	// The rules of a quick question have checked tags and capacities themselves.
	if !t.Quick && t.oldUnbuildable == "" && len(result.Differences) == 0 {
		t.compareElsewhere(ctx, deadline)
	}
	for _, u := range result.Unchecked {
		t.Proof.Gaps = append(t.Proof.Gaps, behaviorGap(u))
	}
	if result.Status == report.BehaviorUnchecked && len(result.Unchecked) == 0 {
		t.Proof.Gaps = append(t.Proof.Gaps, "behavior is unchecked: "+result.Reason)
	}
	if len(result.Unchecked) > 0 && time.Now().After(deadline) {
		t.late("the time ran out while behavior was compared: raise -budget")
	}
	return nil
}

func behaviorGap(u report.Unchecked) string {
	return "the behavior of " + u.Function + " is unchecked: " + u.Reason
}

// A generatedBenchmark is one that hone wrote.
type generatedBenchmark struct{ measure.Subject }

// generate makes benchmarks for the changed functions that none of the user's reaches.
func (t *trial) generate(ctx context.Context, r reach, deadline time.Time) ([]measure.Subject, error) {
	functions, err := t.unreached(ctx, r)
	if err != nil || len(functions) == 0 {
		return nil, err
	}
	if len(functions) > maxGenerated {
		t.gap("no-benchmark", "no benchmark reaches %s, and there are too many to generate one for each", report.Some(functions[maxGenerated:]))
		functions = functions[:maxGenerated]
	}
	var made []behavior.Generated
	half := time.Until(deadline) / 2
	late, err := within(ctx, time.Now().Add(half), func(ctx context.Context) (err error) {
		opts := t.behaviorOptions(half / 2)
		opts.Functions = functions
		made, err = behavior.Benchmarks(ctx, t.change, opts)
		return err
	})
	if late {
		t.OutOfTime = t.OutOfTime || t.Quick
		t.gap("budget", "the time ran out before benchmarks could be generated for %s: raise -budget", report.Some(functions))
		return nil, nil
	}
	t.Generated = map[string][]byte{}
	var subjects []measure.Subject
	for _, g := range made {
		t.Generated[g.Path] = g.Source
		subjects = append(subjects, t.generatedSubjects(g)...)
	}
	return subjects, err
}

func (t *trial) generatedSubjects(g behavior.Generated) []measure.Subject {
	sides := t.overlaid(g.Overlay)
	var subjects []measure.Subject
	var measured []string
	for _, made := range g.Benchmarks {
		if made.Skeleton != "" {
			t.gap("no-benchmark", "no benchmark reaches %s, and only a skeleton could be made for it: %s", made.Function, made.Skeleton)
			continue
		}
		b := Benchmark{g.Package, made.Name}
		subject := t.benchmark(b, sides)
		subject.Selection.Skip, subject.UsesLoop = "", true
		subjects, measured = append(subjects, generatedBenchmark{subject}), append(measured, made.Function)
		t.Entered[b] = []string{made.Function}
	}
	if len(measured) > 0 {
		t.warn("generated-benchmark", "no benchmark reaches %s, so hone measured generated inputs, which may not be like yours", report.Some(measured))
	}
	return subjects
}

// unreached returns the functions that the patch edits and no benchmark was seen to enter.
func (t *trial) unreached(ctx context.Context, r reach) ([]string, error) {
	// With -bench, the user has said what to measure.
	if len(r.benchmarks) > 0 && (!r.exact || t.opts.Selection.Bench != "") {
		return nil, nil
	}
	pkgs, err := t.change.Packages(ctx)
	entered := slices.Concat(slices.Collect(maps.Values(t.Entered))...)
	var functions []string
	for _, pkg := range pkgs {
		for _, f := range pkg.Funcs {
			if (pkg.Kept(f.Key) || f.Retyped) && pkg.Edited(f.Key) && f.Key != "main" && !slices.Contains(entered, f.Name) {
				functions = append(functions, f.Name)
			}
		}
	}
	return functions, err
}
