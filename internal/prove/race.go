package prove

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// raceEnv spares each process the second that the detector otherwise waits at exit.
var raceEnv = []string{"GORACE=atexit_sleep_ms=20"}

// raceBenchtime is long enough for every goroutine of a parallel benchmark to get work.
const raceBenchtime = 100 * time.Millisecond

func isRace(output string) bool {
	return strings.Contains(output, "DATA RACE") || strings.Contains(output, "race detected during")
}

func (t *trial) checkRace(ctx context.Context, deadline time.Time) error {
	reason, err := raceUnavailable(ctx, t.New)
	if err != nil {
		return err
	}
	if reason != "" {
		t.Proof.Race = skipped(reason)
		t.gap("no-race", "the race detector was not run: %s", reason)
		return nil
	}
	t.Proof.Race, err = t.runSuites(ctx, deadline, true)
	return err
}

// raceUnavailable says why -race cannot be used here, if it cannot.
func raceUnavailable(ctx context.Context, v *variant.Variant) (string, error) {
	g, err := v.Go()
	if err != nil {
		return "", err
	}
	env, err := g.Environment(ctx)
	if err != nil {
		return "", err
	}
	if env.GOOS != "darwin" {
		compiler, _, _ := strings.Cut(env.CC, " ")
		if _, err := exec.LookPath(compiler); err != nil {
			return "it needs a C compiler, and " + compiler + " is not on PATH", nil
		}
		if env.CgoEnabled != "1" {
			return "it needs cgo and a C compiler, and CGO_ENABLED is 0", nil
		}
	}
	_, err = g.Output(ctx, "list", "-race", "runtime/race")
	if failure, ok := errors.AsType[*gocmd.Failure](err); ok {
		return failure.Stderr, nil
	}
	return "", err
}

// raceBenchmarks runs parallel benchmarks briefly, and adds those that race to result.
func (s *suite) raceBenchmarks(ctx context.Context, binary *workload.TestBinary, names []string, result *workload.TestResult) error {
	if len(names) == 0 {
		return nil
	}
	selected, err := binary.BenchmarkFuncs(ctx, s.opts.Selection)
	if _, ok := errors.AsType[*workload.RunError](err); err != nil && !ok {
		return err
	}
	for _, name := range names {
		if !slices.Contains(selected, name) {
			continue
		}
		output, err := binary.Races(ctx, workload.BenchRun{
			Selection: s.opts.Selection, Name: name, Duration: raceBenchtime, Args: []string{"-test.cpu=4"}, Env: raceEnv,
		})
		if err != nil {
			return err
		}
		result.Ran++
		if output != "" {
			result.Failed[name] = output
		}
	}
	return nil
}

func skipped(reason string) *report.Check {
	return &report.Check{Status: report.Skipped, Reason: reason, NewFailures: []string{}}
}
