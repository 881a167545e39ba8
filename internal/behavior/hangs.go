package behavior

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/report"
)

// Each smaller case that hangs too takes a whole limit to find.
const (
	maxHangShrinks = 6
	maxHangTrials  = 100
)

// pursueHang follows up a small case on which only the new code ran into a limit. It may be just slow,
// as when it fills a table on first use; or not end with far more time either; or be sure never to end.
func (s *session) pursueHang(ctx context.Context, c harness.Case, old, updated *outcome) error {
	if old.crash != nil || updated.crash == nil || updated.crash.kind != overran {
		return nil
	}
	c = c[:min(len(updated.steps)+1, len(c))]
	blamed := s.blame(c, len(c))
	// Like a panic, a loop may rest on a field that no real value has.
	assumed := inputs.TrustOf(c) >= inputs.Assumed
	if s.pursued[blamed.Key] || s.catalog.HasHugeNumber(c) || !s.genuine(c) || assumed && !s.isPublic(blamed.Key) {
		return nil
	}
	limit, err := s.overrun(ctx, c)
	if limit == nil {
		return err
	}
	if assumed {
		input := s.catalog.Reproduce(c, blamed.Key, inputs.Check{}).Input
		gap := &report.Unchecked{Function: blamed.Name, Reason: "only the new code " + limit.message + " on an input that may be impossible: " + clip(input)}
		s.overruns[blamed.Key] = cmp.Or(s.overruns[blamed.Key], gap)
		return nil
	}
	s.pursued[blamed.Key] = true
	if c, err = s.shrinkHang(ctx, c); err != nil {
		return err
	}
	blamed = s.blame(c, len(c))
	s.pursued[blamed.Key] = true
	input := s.catalog.Reproduce(c, blamed.Key, inputs.Check{}).Input
	hang, err := s.overrun(ctx, c, harness.PatientVariable+"=1")
	if hang == nil {
		u := &report.Unchecked{Function: blamed.Name, Reason: "only the new code " + limit.message + " on: " + clip(input)}
		if times := s.slowEachTime(ctx, c); times != "" {
			u.Reason, u.Slow = u.Reason+" ("+times+")", true
		}
		s.overruns[blamed.Key] = u
		return cmp.Or(err, ctx.Err())
	}
	if hang.deadlock {
		always, err := s.oldAlwaysReturns(ctx, c)
		if err != nil {
			return err
		}
		if always {
			s.differences[blamed.Key] = report.Difference{Function: blamed.Name, Input: input, Before: "returns", After: "waits for ever for a lock"}
			s.ban(blamed.Key)
			return nil
		}
	}
	s.overruns[blamed.Key] = &report.Unchecked{Function: blamed.Name, Reason: "only the new code " + hang.message + " on: " + clip(input), Hangs: true}
	return nil
}

// slowEachTime spells the times of a case's last call, if the new code is far slower in it
// even when it is made again, by when any table has been filled. Otherwise it returns "".
func (s *session) slowEachTime(ctx context.Context, c harness.Case) string {
	const (
		more   = 4   // calls
		margin = 200 // far more than probes cost
		least  = 0.02
	)
	seconds := func(side int, c harness.Case) float64 {
		outcomes, err := s.programs[side].once(ctx, []harness.Case{c}, false, harness.PatientVariable+"=1")
		if err != nil || outcomes[0].crash != nil {
			return math.NaN()
		}
		return float64(outcomes[0].end.CPU) / 1e6
	}
	again := slices.Concat(c, slices.Repeat(c[len(c)-1:], more))
	first := seconds(newSide, c)
	old, updated := seconds(oldSide, again)/(more+1), (seconds(newSide, again)-first)/more
	if updated >= max(least, first/2, margin*old) {
		return report.Amount(updated, "sec") + " against " + report.Amount(old, "sec") + " in each call"
	}
	return ""
}

// overrun returns the limit that only the new code runs into in a fresh process, if there is one. Env is for that side.
func (s *session) overrun(ctx context.Context, c harness.Case, env ...string) (*crash, error) {
	updated, err := s.programs[newSide].once(ctx, []harness.Case{c}, false, env...)
	if err != nil || updated[0].crash == nil || updated[0].crash.kind != overran {
		return nil, err
	}
	old, err := s.programs[oldSide].once(ctx, []harness.Case{c}, false)
	if err != nil || old[0].crash != nil {
		return nil, err
	}
	return updated[0].crash, nil
}

func (s *session) shrinkHang(ctx context.Context, c harness.Case) (harness.Case, error) {
	trials := 0
rounds:
	for range maxHangShrinks {
		for candidate := range s.catalog.Smaller(c) {
			if trials++; trials > maxHangTrials {
				break
			}
			limit, err := s.overrun(ctx, candidate)
			if err != nil {
				return nil, err
			}
			if limit != nil {
				c = candidate
				continue rounds
			}
		}
		break
	}
	return c, nil
}

func (s *session) oldAlwaysReturns(ctx context.Context, c harness.Case) (bool, error) {
	for trial := range oldTrials {
		old, err := s.programs[oldSide].once(ctx, []harness.Case{c}, false, threads(trial))
		if err != nil || old[0].crash != nil || slices.ContainsFunc(old[0].steps, func(r harness.Reply) bool { return r.Status > harness.Failed }) {
			return false, err
		}
	}
	return true, nil
}
