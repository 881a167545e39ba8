package prove

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/workload"
)

// A failure is blamed on the patch only if the old code passes every one of
// oldRuns, and the new code fails most of newRuns. A test that flakes at any
// fixed rate is then blamed less than once in 200 times.
const (
	oldRuns = 10
	newRuns = 5
	// retryTime ends the repeats of slow tests early.
	retryTime = 20 * time.Second
)

// excuse finds out which of the failures on the new code are not the patch's doing.
func (s *suite) excuse(ctx context.Context, failed map[string]string) error {
	suspects := maps.Clone(failed)
	maps.DeleteFunc(suspects, func(test, _ string) bool { return s.excused[s.key(test)] != noExcuse })
	if len(suspects) == 0 {
		return nil
	}
	only := rerunList(suspects)
	// Most failures are plainly old, and one run shows it.
	err := s.runOld(ctx, only, suspects, 1, failedBefore)
	delete(suspects, notBuilt) // the compiler and vet do not flake
	delete(suspects, notVetted)
	if err != nil || len(suspects) == 0 {
		return err
	}
	only = rerunList(suspects)
	failures, runs, err := s.repeatNew(ctx, only)
	again := slices.ContainsFunc(slices.Collect(maps.Keys(suspects)), func(test string) bool { return failures[test] > 0 })
	if err == nil && only != nil && !again {
		// It may fail only after other tests.
		only = nil
		failures, runs, err = s.repeatNew(ctx, only)
	}
	if err != nil {
		return err
	}
	for test, output := range suspects {
		// The detector has no false alarms, so one report is enough.
		if 2*(failures[test]+1) <= runs+1 && !isRace(output) {
			s.excused[s.key(test)] = flaky
			delete(suspects, test)
		}
	}
	return s.runOld(ctx, only, suspects, oldRuns-1, flaky)
}

// rerunList returns the top-level tests to run again, or nil if it takes the whole package.
func rerunList(failed map[string]string) []string {
	var names []string
	for test := range failed {
		if isPackage(test) {
			return nil
		}
		names = append(names, workload.TopLevel(test))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// repeatNew counts how often each test fails in more runs of the new code.
func (s *suite) repeatNew(ctx context.Context, only []string) (failures map[string]int, runs int, err error) {
	failures = map[string]int{}
	for start := time.Now(); runs < newRuns-1 && time.Since(start) < retryTime; runs++ {
		result, err := s.run(ctx, measure.After, only)
		if err != nil {
			return nil, 0, err
		}
		for test := range result.Failed {
			failures[test]++
		}
	}
	return failures, runs, nil
}

// runOld excuses each suspect that fails in any of several runs of the old code.
func (s *suite) runOld(ctx context.Context, only []string, suspects map[string]string, runs int, why excuse) error {
	for start := time.Now(); runs > 0 && len(suspects) > 0 && time.Since(start) < retryTime; runs-- {
		result, err := s.run(ctx, measure.Before, only)
		if err != nil {
			return err
		}
		s.ranOld = true
		for test, output := range result.Failed {
			if newOutput, ok := suspects[test]; !ok || isRace(newOutput) && !anyRace(result.Failed) {
				continue
			}
			s.excused[s.key(test)] = why
			if strings.Contains(output, "test timed out after") {
				s.excused[s.key(test)] = hungBefore
			}
			delete(suspects, test)
		}
	}
	return nil
}

func anyRace(failed map[string]string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(failed)), isRace)
}
