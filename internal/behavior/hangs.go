package behavior

import (
	"context"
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
	if s.pursued[blamed.Key] || s.catalog.HasHugeNumber(c) || !s.genuine(c) {
		return nil
	}
	limit, err := s.overrun(ctx, c)
	if limit == nil {
		return err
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
		s.note(blamed.Key, "only the new code "+limit.message+" on: "+clip(input), nothing)
		return err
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
	s.hangs[blamed.Key] = "only the new code " + hang.message + " on: " + clip(input)
	return nil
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
