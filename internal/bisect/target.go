package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// maxFailures is how many measurements of a workload may fail before it is left out.
const maxFailures = 8

// errRetracted says that a commit which seemed to work does not, so that the search must start again.
var errRetracted = errors.New("a commit failed while it was measured")

// A target is one benchmark, or the program, as a [measurer].
type target struct {
	*bisection
	shop     *workshop
	workload Workload
	// newest is the commit whose benchmarks are preferred, and siblings are all that are searched in its package.
	newest   string
	siblings []string
	// runs holds what one iteration has shown of each variant.
	runs     map[*variant.Variant]bool
	subjects map[[2]*variant.Variant]measure.Subject
	// failed lists a commit for each run that failed on it.
	failed        []string
	lastExplainer *explainer
}

func (t *target) question(words ...any) string {
	return fmt.Sprintln(append([]any{t.workload.Package, t.workload.Name}, words...)...)
}

func (t *target) works(ctx context.Context, commit string) (bool, error) {
	return remember(t.journal, t.question("works at", commit), func() (bool, error) {
		t.progress("building " + report.Short(commit))
		sides, err := t.sides(ctx, commit)
		return sides != nil, err
	})
}

func (t *target) compare(ctx context.Context, old, updated string, e effort) (reading, error) {
	return remember(t.journal, t.question("from", old, "to", updated, "with effort", e), func() (reading, error) {
		verb := "comparing"
		if e >= proof {
			verb = "confirming"
		}
		t.progress(fmt.Sprintf("%s %s: %s against %s", verb, t.workload.Name, report.Short(updated), report.Short(old)))
		sides, err := t.sides(ctx, old, updated)
		if sides == nil {
			return reading{Edited: true}, err
		}
		if same, err := t.shop.sameCode(ctx, sides[0], sides[1]); same || err != nil {
			return reading{}, err
		}
		// Finding the iteration counts costs as much as a glance, so estimates share them. A proof inherits nothing.
		pair := [2]*variant.Variant(sides)
		if t.subjects[pair] == nil || e >= proof {
			t.subjects[pair] = t.subject(sides)
		}
		r, err := read(ctx, t.subjects[pair], e, t.Threshold)
		if failure, ok := errors.AsType[*measure.Failure](err); ok {
			delete(t.subjects, pair)
			err = t.retract([]string{old, updated}[failure.Side], failure)
		}
		return r, err
	})
}

// retract has the search start again, and without the commit if it has failed before.
// It returns the failure itself when there have been so many that the workload must be at fault.
func (t *target) retract(commit string, failure *measure.Failure) error {
	again := slices.Contains(t.failed, commit)
	if t.failed = append(t.failed, commit); len(t.failed) > maxFailures {
		return failure
	}
	if !again {
		return errRetracted
	}
	return cmp.Or(t.journal.note(t.question("works at", commit), false), errRetracted)
}

// sides returns the commits' code under one version of the benchmark, or nil if none runs on them all.
// That is the newest if it can be, so that an edit of the benchmark is never taken for a change of speed.
func (t *target) sides(ctx context.Context, commits ...string) ([]*variant.Variant, error) {
	if t.workload.IsProgram() {
		return t.runnable(ctx, commits, func(commit string) (*variant.Variant, error) { return t.shop.at(ctx, commit) })
	}
	authors := append(slices.Clone(commits), t.newest)
	slices.Reverse(authors)
	for _, author := range authors {
		// With its siblings it shares their binaries; alone it needs least; and whole files need no guesswork.
		for _, benchmarks := range [][]string{t.siblings, {workload.TopLevel(t.workload.Name)}, nil} {
			h, err := t.shop.harness(ctx, author, benchmarks)
			if err != nil {
				return nil, err
			}
			if h == nil {
				break
			}
			sides, err := t.runnable(ctx, commits, func(commit string) (*variant.Variant, error) { return t.shop.under(ctx, h, commit) })
			if sides != nil || err != nil {
				return sides, err
			}
		}
	}
	return nil, nil
}

// runnable returns a variant of each commit, or nil if one of those does not build or run.
func (t *target) runnable(ctx context.Context, commits []string, variantOf func(commit string) (*variant.Variant, error)) ([]*variant.Variant, error) {
	var sides []*variant.Variant
	for _, commit := range commits {
		v, err := variantOf(commit)
		if err != nil {
			return nil, err
		}
		if _, known := t.runs[v]; !known {
			binary, err := t.shop.build(ctx, v, 0)
			if err == nil && !t.workload.IsProgram() {
				_, err = binary.Bench(ctx, workload.BenchRun{Selection: t.Selection, Name: t.workload.Name})
			}
			if err != nil && !isUsersFault(err) {
				return nil, err
			}
			t.runs[v] = err == nil
		}
		if !t.runs[v] {
			return nil, nil
		}
		sides = append(sides, v)
	}
	return sides, nil
}

func isUsersFault(err error) bool {
	_, failed := errors.AsType[*workload.RunError](err)
	return failed || workload.IsBuildFailure(err)
}

func (t *target) subject(sides []*variant.Variant) measure.Subject {
	build := func(ctx context.Context, side measure.Side, layout int) (*workload.TestBinary, error) {
		return t.shop.build(ctx, sides[side], layout)
	}
	if !t.workload.IsProgram() {
		return &measure.Benchmark{Package: t.workload.Package, Name: t.workload.Name, Selection: t.Selection, UsesLoop: true, Build: build}
	}
	return &measure.Process{Package: t.workload.Package, Name: t.workload.Name, Build: func(ctx context.Context, side measure.Side, layout int) (workload.Process, error) {
		binary, err := build(ctx, side, layout)
		if err != nil {
			return workload.Process{}, err
		}
		return t.workload.process(sides[side], binary.Path), nil
	}}
}

func (w Workload) process(v *variant.Variant, binary string) workload.Process {
	return workload.Process{
		Name: w.Package, Argv: append([]string{binary}, w.Args...),
		Dir: v.Dir(), Env: v.Env(), Load: w.Load, Timeout: w.Selection.Timeout,
	}
}
