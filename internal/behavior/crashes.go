package behavior

import (
	"context"
	"slices"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
)

// The strikes after which a function is no longer called: fewer if it has never been of use.
const (
	maxStrikes        = 24
	maxUselessStrikes = 8
	overrunStrikes    = 4 // as that takes long
)

func (s *session) strike(f *inputs.Func, strikes int) {
	s.strikes[f] += strikes
	if s.strikes[f] >= maxStrikes || s.strikes[f] >= maxUselessStrikes && s.calls[f.Key] == 0 {
		s.generator.Ban(f)
	}
}

// noteStuck looks at the outcome of a recorded call. The real one returned, so one that waits lacks
// something, such as a channel's contents. Each of the function's others would take a whole limit to show the same.
func (s *session) noteStuck(c harness.Case, old *outcome) {
	if old.crash != nil && old.crash.kind == overran && !old.crash.busy && len(old.steps) < len(c) {
		s.stuck[s.catalog.Called(c[len(old.steps)])] = true
	}
}

// isFutile reports whether a recorded case calls a function that has been given up.
func (s *session) isFutile(c harness.Case) bool {
	return slices.ContainsFunc(s.called(c, len(c)), func(f *inputs.Func) bool { return s.stuck[f] || s.generator.Banned(f) })
}

// handleCrash deals with a case that ended a process, if it did, without showing a difference.
func (s *session) handleCrash(c harness.Case, old, updated *outcome) {
	o := old
	if o.crash == nil || updated.crash != nil && (len(updated.steps) < len(o.steps) || updated.crash.kind == trapped) {
		o = updated
	}
	if o.crash == nil {
		return
	}
	c = c[:min(len(o.steps)+1, len(c))]
	f := s.catalog.Called(c[len(c)-1])
	if f == nil {
		f = s.blame(c, len(c))
	}
	reason := "it " + o.crash.message
	s.note(f.Key, reason, contrived)
	if o.crash.kind != overran {
		s.strike(f, 1)
		for _, changed := range s.pkg.Funcs {
			if o.crash.kind == trapped && (changed.Key == f.Key || s.pkg.OnStack(changed, o.crash.stack)) {
				s.note(changed.Key, reason, nothing)
			}
		}
		return
	}
	if s.generator.Restrain(c) {
		s.strike(f, 1)
	} else {
		s.strike(f, overrunStrikes)
	}
}

// tryUtmost follows up a huge number on which only the new code ran into a limit. That is no
// difference, but code that makes room for a count which it should not trust panics on a larger one.
func (s *session) tryUtmost(ctx context.Context, search *search, c harness.Case, old, updated *outcome) error {
	if old.crash != nil || updated.crash == nil || updated.crash.kind != overran || !s.catalog.HasHugeNumber(c) {
		return nil
	}
	c = s.catalog.Utmost(c)
	m, err := s.try(ctx, c)
	if m == nil || err != nil {
		return err
	}
	return s.investigate(ctx, search, nil, c, m)
}
