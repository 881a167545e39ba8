package behavior

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
)

const (
	// A map of two keys is walked in one order seven times in eight, so it takes this many repeats to see the other.
	repeats = 100
	copies  = 48 // likewise, for an order that the new code has begun to leave to a map
	// Fresh processes, for what is decided once in each, as in initialization.
	oldTrials = 24
	newTrials = 8

	maxShrinkRounds  = 150
	maxCarefulTrials = 120
	shrinkBatch      = 100
)

// investigate decides what a mismatch means: noise, a doubt, or a difference.
func (s *session) investigate(ctx context.Context, search *search, history []harness.Case, c harness.Case, m *mismatch) error {
	blamed := s.blame(c, m.step)
	doubt := s.doubt(c, m)
	if _, known := s.differences[blamed.Key]; known || doubt != "" && s.troubles[blamed.Key].excusedBy >= genuine {
		return nil
	}
	if noisy, err := s.findNoise(ctx, c); noisy || err != nil {
		return err
	}
	if doubt != "" {
		s.note(blamed.Key, doubt+": "+clip(s.catalog.Reproduce(c[:min(m.step+1, len(c))], blamed.Key, inputs.Check{}).Input), genuine)
		return nil
	}
	// The sides may no longer be in the same state.
	s.stop()
	search.suspicions++
	c, err := s.isolate(ctx, history, c)
	if c == nil || err != nil {
		return err
	}
	settled, err := s.settle(ctx, c)
	if !settled && search.suspicions > maxSuspicions {
		s.note(blamed.Key, "its results now vary from run to run", nothing)
	}
	return err
}

// settle confirms the smallest version of a case that it can.
func (s *session) settle(ctx context.Context, c harness.Case) (bool, error) {
	for _, careful := range []bool{false, true} {
		small, err := s.shrink(ctx, c, careful)
		for _, n := range []int{1, copies} {
			if n > 1 && inputs.IsLong(small) {
				return false, err
			}
			settled := false
			if err == nil {
				settled, err = s.confirm(ctx, small, n)
			}
			if settled || err != nil {
				return settled, err
			}
		}
	}
	return s.confirm(ctx, c, 1)
}

// findNoise compares the old code with itself on a case, and marks the places where it varies.
func (s *session) findNoise(ctx context.Context, c harness.Case) (bool, error) {
	batch := 10
	if inputs.IsLong(c) {
		batch = 1
	}
	runs, err := both(func(i int) ([]outcome, error) {
		proc, err := s.programs[oldSide].start(ctx, threads(i+1))
		if err != nil {
			return nil, err
		}
		defer proc.stop()
		var outcomes []outcome
		for end := time.Now().Add(2 * time.Second); len(outcomes) < repeats && proc.crash == nil && time.Now().Before(end); {
			outcomes = append(outcomes, proc.run(slices.Repeat([]harness.Case{c}, batch), false)...)
		}
		return outcomes, ctx.Err()
	})
	noisy := false
	for i := range min(len(runs[0]), len(runs[1])) {
		noisy = s.markNoise(c, &runs[0][i], &runs[1][i]) || noisy
	}
	return noisy, err
}

func threads(trial int) string { return fmt.Sprint("GOMAXPROCS=", 1<<(trial%3)) }

// markNoise marks the places in which two outcomes of the old code differ.
func (s *session) markNoise(c harness.Case, a, b *outcome) (noisy bool) {
	for {
		_, m := s.compare(c, a, b)
		if m == nil {
			return noisy
		}
		// Work may race with its cancellation, and still be steady without one.
		if f := s.catalog.Cancellation(c); f != nil {
			s.generator.Ban(f)
			return true
		}
		noisy = true
		if !m.abrupt && m.seen[0].Bag == m.seen[1].Bag {
			s.noise[m.place] = unordered
			continue
		}
		s.noise[m.place] = erratic
		if f := s.catalog.Called(c[min(m.step, len(c)-1)]); f != nil && m.step < len(c) {
			s.note(f.Key, "its results vary from run to run, even before the patch", nothing)
		}
	}
}

// try runs cases in fresh processes, and returns the firm mismatch of the last, if it has one.
func (s *session) try(ctx context.Context, cases ...harness.Case) (*mismatch, error) {
	runs, err := both(func(side int) ([]outcome, error) { return s.programs[side].once(ctx, cases, false) })
	last := len(cases) - 1
	if err != nil || len(runs[oldSide]) <= last || len(runs[newSide]) <= last {
		return nil, err
	}
	return s.firm(cases[last], &runs[oldSide][last], &runs[newSide][last]), nil
}

func (s *session) firm(c harness.Case, old, updated *outcome) *mismatch {
	if _, m := s.compare(c, old, updated); m != nil && s.doubt(c, m) == "" {
		return m
	}
	return nil
}

// isolate returns a case that shows the mismatch on its own: c, after as few of
// the cases before it as left the package in the state that it needs.
func (s *session) isolate(ctx context.Context, history []harness.Case, c harness.Case) (harness.Case, error) {
	var failure error
	shows := func(before []harness.Case) bool {
		m, err := s.try(ctx, append(slices.Clip(before), c)...)
		if err != nil {
			failure = err
		}
		return m != nil
	}
	switch {
	case shows(nil):
		return c, nil
	case shows([]harness.Case{c}):
		return inputs.Join(c, c), nil
	case inputs.IsLong(c):
		return nil, failure
	case s.strays(ctx, c):
		return c, nil
	case !shows(history):
		return nil, failure
	}
	for size, trials := (len(history)+1)/2, 0; size > 0 && trials < maxCarefulTrials; size /= 2 {
		for start := 0; start < len(history) && trials < maxCarefulTrials; trials++ {
			if rest := slices.Concat(history[:start], history[min(start+size, len(history)):]); len(rest) > 0 && shows(rest) {
				history = rest
			} else {
				start += size
			}
		}
	}
	return inputs.Join(append(slices.Clip(history), c)...), failure
}

// strays reports whether some of many copies of a case show a mismatch.
func (s *session) strays(ctx context.Context, c harness.Case) bool {
	runs, _ := both(func(side int) ([]outcome, error) {
		return s.programs[side].once(ctx, slices.Repeat([]harness.Case{c}, copies), false)
	})
	for i := range min(len(runs[oldSide]), len(runs[newSide])) {
		if s.firm(c, &runs[oldSide][i], &runs[newSide][i]) != nil {
			return true
		}
	}
	return false
}

// shrink simplifies a case while it shows a mismatch. Trying candidates one
// after another in a process is fast, but misleads where they share state;
// if careful, each is tried again on its own.
func (s *session) shrink(ctx context.Context, c harness.Case, careful bool) (harness.Case, error) {
	defer s.stop()
	if inputs.IsLong(c) {
		return c, nil
	}
	trials := 0
rounds:
	for range maxShrinkRounds {
		var candidates []harness.Case
		for candidate := range s.catalog.Smaller(c) {
			if candidates = append(candidates, candidate); len(candidates) == 4*shrinkBatch {
				break
			}
		}
		for size := 8; len(candidates) > 0; size = min(2*size, shrinkBatch) {
			old, updated, err := s.run(ctx, candidates[:min(size, len(candidates))], false)
			if err != nil {
				return nil, err
			}
			for i := range old {
				m := s.firm(candidates[i], &old[i], &updated[i])
				if m != nil && careful {
					trials++
					m, err = s.try(ctx, candidates[i])
				} else if old[i].crash != nil || updated[i].crash != nil {
					trials += 10
				}
				if m != nil {
					c = candidates[i]
				}
				if err != nil || trials > maxCarefulTrials || time.Since(s.deadline) > time.Second {
					return c, err
				}
				if m != nil {
					continue rounds
				}
			}
			candidates = candidates[len(old):]
		}
		break
	}
	return c, nil
}

// confirm records a difference if the old code always does one thing with n
// copies of a case, and the new code mostly does another with one of them. It
// reports whether the case is settled, that way or by proving to be noise.
func (s *session) confirm(ctx context.Context, c harness.Case, n int) (bool, error) {
	cases := slices.Repeat([]harness.Case{c}, n)
	var first, shown *outcome
	var found *mismatch
	agreements := 0
	// Old and new take turns, with the old first and last, so that neither has a time of day to itself.
	for trial := range oldTrials {
		old, err := s.programs[oldSide].once(ctx, cases, trial == 0, threads(trial))
		if err != nil {
			return false, err
		}
		if trial == 0 {
			first = &old[0]
		} else if s.markNoise(c, first, &old[0]) {
			return true, nil
		}
		for i := range old {
			if _, m := s.compare(c, first, &old[i]); m != nil {
				return false, nil
			}
		}
		if trial >= newTrials {
			continue
		}
		updated, err := s.programs[newSide].once(ctx, cases, true, threads(trial))
		if err != nil {
			return false, err
		}
		if i := slices.IndexFunc(updated, func(o outcome) bool { return s.firm(c, first, &o) != nil }); i >= 0 {
			found, shown = s.firm(c, first, &updated[i]), &updated[i]
		} else if agreements++; agreements > newTrials/2 {
			return false, nil
		}
	}
	if noisy, err := s.findNoise(ctx, c); noisy || err != nil {
		return noisy, err
	}
	if depends, err := s.dependsOnCapacity(ctx, c, first); depends || err != nil {
		return depends, err
	}
	usesFiles, err := s.usesFiles(ctx, c)
	s.record(c, found, [2]*outcome{first, shown}, n > 1 || agreements > 0, !usesFiles)
	return true, err
}

// dependsOnCapacity reports whether the old code does something else once the slices of a case are full.
func (s *session) dependsOnCapacity(ctx context.Context, c harness.Case, with *outcome) (bool, error) {
	full, changed := inputs.WithoutSpareCapacity(c)
	if !changed {
		return false, nil
	}
	without, err := s.programs[oldSide].once(ctx, []harness.Case{full}, false)
	if err != nil {
		return false, err
	}
	_, m := s.compare(c, &without[0], with)
	return m != nil, nil
}
