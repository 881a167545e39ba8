package prove

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/behavior"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

// concurrentLimit ends generated tests that wait for each other. That proves nothing, as they may misuse the code.
const concurrentLimit = 20 * time.Second

// checkConcurrent calls the changed functions that share state from two goroutines, under the race detector.
func (t *trial) checkConcurrent(ctx context.Context, deadline time.Time) error {
	if t.noRace || t.oldUnbuildable != "" || t.Proof.Race.Status == report.Failed {
		return nil
	}
	late, err := within(ctx, deadline, func(ctx context.Context) error {
		all, err := behavior.ConcurrentTests(ctx, t.change, t.behaviorOptions(time.Until(deadline)/2))
		for i := 0; i < len(all) && err == nil; i++ {
			t.opts.Progress.Step("calling the changed code from two goroutines", i, len(all))
			// What is not called for want of a build is reported with all else that never ran concurrently.
			if err = t.runConcurrent(ctx, all[i]); workload.IsBuildFailure(err) {
				err = nil
			}
		}
		return err
	})
	if late {
		t.late("the time ran out before the changed code was called from two goroutines: raise -budget")
	}
	return err
}

func (t *trial) runConcurrent(ctx context.Context, c behavior.Concurrent) error {
	sides := t.overlaid(c.Overlay)
	run := func(side measure.Side, only ...string) (map[string]string, error) {
		binary, err := t.binaries.get(ctx, sides[side], t.change.After[c.Package], build{race: true})
		if err != nil {
			return nil, err
		}
		result, err := binary.Test(ctx, workload.TestRun{Selection: workload.Selection{Timeout: concurrentLimit}, Only: only, Env: raceEnv})
		return result.Failed, err
	}
	failed, err := run(measure.After)
	if err != nil || failed[wholePackage] != "" && !isRace(failed[wholePackage]) {
		return err
	}
	check := t.Proof.Race
	for _, test := range slices.Sorted(maps.Keys(c.Tests)) {
		output, fails := failed[test]
		// Calls that race in the old code too were never meant to be made at once.
		for try := 0; try < oldRuns && isRace(output); try++ {
			old, err := run(measure.Before, test)
			if err != nil {
				return err
			}
			if len(old) > 0 {
				output, fails = "", false
			}
		}
		if isRace(output) {
			check.Status, check.Reason, check.NewFailures = report.Failed, "", append(check.NewFailures, c.Package+"."+test)
			check.Output += "hone wrote " + test + ", which makes two calls at once:\n" + output + "\n"
			t.racy, t.RaceTests = c.Tests[test][0], map[string][]byte{c.Path: c.Overlay[c.Path]}
		}
		if !fails || isRace(output) {
			check.Ran++
			t.concurrent = append(t.concurrent, c.Tests[test]...)
		}
	}
	if check.Ran > 0 && strings.HasPrefix(check.Reason, noTests) {
		check.Status, check.Reason = report.Passed, ""
	}
	return nil
}
