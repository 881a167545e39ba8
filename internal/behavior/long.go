package behavior

import (
	"context"
	"slices"
	"time"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/report"
)

const maxLongSeeds = 3 // for a package

// tryLongInputs stretches a few cases that worked, past the sizes at which code changes its
// method, a narrow index overflows, or a context that has ended should be noticed.
func (s *session) tryLongInputs(ctx context.Context, searches []*search) error {
	tried := 0
	for _, search := range searches {
		if search.model == nil || s.generator.Banned(search.target) || tried == maxLongSeeds {
			continue
		}
		tried++
		for c := range s.generator.Longer(search.target, search.model) {
			if time.Now().After(s.deadline) {
				return nil
			}
			old, updated, err := s.run(ctx, []harness.Case{c}, false)
			if err != nil {
				return err
			}
			agreed, m := s.compare(c, &old[0], &updated[0])
			s.credit(c, updated[0].steps[:agreed], harness.Reply{})
			if m != nil {
				err = s.investigate(ctx, search, nil, c, m)
			} else if agreed == len(c) {
				err = s.tryEndingContext(ctx, search.target, c)
			}
			if err != nil {
				return err
			}
			if agreed < len(c) || s.generator.Banned(search.target) || old[0].end.CPU+updated[0].end.CPU > int(tooSlowToGrow.Microseconds()) {
				break
			}
		}
	}
	return nil
}

// tooSlowToGrow is the time of a case, on both sides, beyond which a longer one would run into the limits.
const tooSlowToGrow = 60 * time.Millisecond

// noteModel keeps the richest call of a target that succeeded, and by preference a real one, to be stretched.
func (s *session) noteModel(search *search, c harness.Case, old *outcome, recorded bool) {
	last := slices.IndexFunc(c, func(step harness.Step) bool { return step.Func == search.target.Index })
	if last < 0 || last >= len(old.steps) || old.steps[last].Status != harness.Returned || !s.genuine(c[:last+1]) {
		return
	}
	merit := s.catalog.Merit(c[:last+1])
	if recorded {
		merit *= 2
	}
	if merit > search.merit {
		search.model, search.merit = c[:last+1], merit
	}
}

// tryEndingContext ends a call's context once the call is under way. How soon that is noticed is no
// behavior; but it is one that the old code gave up, and the new code works on through a long input.
func (s *session) tryEndingContext(ctx context.Context, target *inputs.Func, c harness.Case) error {
	const patience = 20000 // blocks of the new code that ran after the end
	c, ok := s.catalog.WithEndingContext(c)
	if !ok {
		return nil
	}
	var runs [2][]outcome
	for range 3 {
		var err error
		runs, err = both(func(side int) ([]outcome, error) { return s.programs[side].once(ctx, []harness.Case{c}, false) })
		if err != nil || len(runs[oldSide][0].steps) < len(c) || len(runs[newSide][0].steps) < len(c) {
			return err
		}
		before, after := runs[oldSide][0].steps[len(c)-1], runs[newSide][0].steps[len(c)-1]
		if before.Status != harness.Failed || after.Status != harness.Returned || after.Overtime < patience || before.Overtime == 0 {
			return nil
		}
	}
	s.differences[target.Key] = report.Difference{
		Function: target.Name, Input: s.catalog.Quote(c) + " // ctx is canceled during the call",
		Before: clip(returned(c[len(c)-1], runs[oldSide][0].steps[len(c)-1])), After: "works on to the end, and returns no error",
	}
	s.ban(target.Key)
	return nil
}
