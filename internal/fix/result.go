package fix

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/report"
)

// measureWhole measures the patch against the original. The runs that chose the
// changes are not used for this: what was chosen for winning flatters itself.
// If small losses have added up to a real one, it drops the latest changes.
func (s *search) measureWhole(ctx context.Context, deadline time.Time) error {
	for s.Checks.Speed && len(s.steps) > 0 {
		q := prove.Question{
			Old: s.sources.original, New: s.current(), Checks: prove.Checks{Speed: true},
			Quick: true, Final: true, OnlyReaching: true, Deadline: deadline,
		}
		for _, st := range s.steps {
			for _, figures := range measure.Group(st.speed.Measurements) {
				b := prove.Benchmark{Package: figures[0].Package, Name: figures[0].Name}
				if figures[0].Generated {
					q.OnlyReaching = false
				} else if !slices.Contains(q.Reaching, b) {
					q.Reaching = append(q.Reaching, b)
				}
			}
		}
		if !q.OnlyReaching {
			q.Reaching = nil // what needs a generated benchmark is known only from a full look
		}
		s.Progress.Notef("measuring the whole patch")
		whole, err := s.prover.Prove(ctx, q)
		if err != nil {
			return err
		}
		if !failed(whole) {
			s.whole = whole
			return nil
		}
		if err := s.dropLastStep("with the changes before it, " + whole.Proof.Summary); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) dropLastStep(reason string) error {
	last := s.steps[len(s.steps)-1]
	for i := range last.count {
		change := &s.report.Changes[last.first+i]
		change.Status, change.Reason = report.ChangeRejected, reason
	}
	s.steps = s.steps[:len(s.steps)-1]
	return s.checkpoint()
}

// result completes the report. It passes err on, as the reason why the search ended early.
func (s *search) result(err error) (*Result, error) {
	res := &Result{Report: s.report, Before: s.sources.original, After: s.current(), Generated: map[string][]byte{}}
	patch, patchErr := newPatch(s.root, res.Before, res.After)
	res.Patch = patch
	if len(s.steps) == 0 {
		return res, cmp.Or(err, patchErr)
	}
	// With a single step, its own measurement is also that of the whole patch.
	if (s.whole == nil || len(s.whole.Measurements) == 0) && len(s.steps) == 1 {
		s.whole = s.steps[0].speed
	}
	proof := *s.steps[0].correctness.Proof
	for i, st := range s.steps {
		if i > 0 {
			merge(&proof, st.correctness.Proof)
		}
		s.warn(st.correctness.Warnings...)
		if st.speed != nil {
			s.warn(st.speed.Warnings...)
		}
	}
	if s.whole != nil {
		proof.Outcome, proof.Summary = s.whole.Proof.Outcome, s.whole.Proof.Summary
		proof.Gaps = union(proof.Gaps, s.whole.Proof.Gaps)
		s.report.Measurements = s.whole.Measurements
		s.warn(s.whole.Warnings...)
		maps.Copy(res.Generated, s.whole.Generated)
	} else if s.Checks.Speed {
		proof.Summary = "each change was measured, but the whole patch was not"
	}
	s.report.Proof = &proof
	return res, cmp.Or(err, patchErr)
}

// merge adds the proof of a later step to that of the steps before it. Neither has a failure.
func merge(proof, next *report.Proof) {
	proof.Tests, proof.Race = mergeChecks(proof.Tests, next.Tests), mergeChecks(proof.Race, next.Race)
	proof.Gaps, proof.Doubts = union(proof.Gaps, next.Gaps), union(proof.Doubts, next.Doubts)

	b := *proof.Behavior
	b.Checked, b.Unchecked = union(b.Checked, next.Behavior.Checked), union(b.Unchecked, next.Behavior.Unchecked)
	b.Calls, b.Unreached = b.Calls+next.Behavior.Calls, union(b.Unreached, next.Behavior.Unreached)
	b.ChangedLines, b.ReachedLines = b.ChangedLines+next.Behavior.ChangedLines, b.ReachedLines+next.Behavior.ReachedLines
	if b.Status != next.Behavior.Status {
		b.Status, b.Reason = report.BehaviorPartial, cmp.Or(b.Reason, next.Behavior.Reason)
	}
	proof.Behavior = &b
}

func mergeChecks(a, b *report.Check) *report.Check {
	merged := *a
	if b.Status == report.Passed {
		merged.Status = b.Status
	}
	merged.Reason, merged.Ran = cmp.Or(a.Reason, b.Reason), max(a.Ran, b.Ran)
	merged.OldFailures, merged.Flaky = union(a.OldFailures, b.OldFailures), union(a.Flaky, b.Flaky)
	return &merged
}

func union[T comparable](a, b []T) []T {
	all := slices.Clone(a)
	for _, x := range b {
		if !slices.Contains(all, x) {
			all = append(all, x)
		}
	}
	return all
}

func passedChecks(p *report.Proof) (names []string) {
	if p.Tests.Status == report.Passed {
		names = append(names, "tests")
	}
	if p.Race.Status == report.Passed {
		names = append(names, "race detector")
	}
	if p.Behavior.Status == report.BehaviorSame {
		names = append(names, "behavior")
	}
	return names
}
