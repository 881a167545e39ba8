package prove

import (
	"context"
	"slices"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/probe"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

// checkCoverage finds the changed lines that no test executes, and the shared
// state that is never used concurrently.
func (t *trial) checkCoverage(ctx context.Context, deadline time.Time) error {
	p, err := t.probes(ctx)
	if err != nil {
		return err
	}
	missed := slices.DeleteFunc(slices.Clone(p.Marks), func(pr probe.Mark) bool { return pr.Kind == probe.Entry })
	late, err := within(ctx, deadline, func(ctx context.Context) error {
		pkgs := t.tested()
		for i := 0; i < len(pkgs) && len(missed) > 0; i++ {
			t.opts.Progress.Step("finding the changed lines that no test executes", i, len(pkgs))
			reached, err := t.reachedByTests(ctx, p, pkgs[i])
			if err != nil {
				return err
			}
			missed = slices.DeleteFunc(missed, func(pr probe.Mark) bool { return slices.Contains(reached, pr) })
		}
		return nil
	})
	switch {
	case late:
		t.warn("budget", "the time ran out before it was known which changed lines the tests execute")
	case workload.IsBuildFailure(err):
		t.warn("no-coverage", "it is not known which changed lines the tests execute: %v", err)
	case err != nil:
		return err
	default:
		t.reportMissed(missed)
	}
	return nil
}

func (t *trial) reachedByTests(ctx context.Context, p *probe.Log, pkg *gocmd.Package) ([]probe.Mark, error) {
	binary, err := t.binaries.get(ctx, p.Variant, pkg, build{})
	if err != nil {
		return nil, err
	}
	s := &suite{trial: t, pkg: pkg}
	if _, err := binary.Test(ctx, workload.TestRun{Selection: s.selection()}); err != nil {
		return nil, err
	}
	reached, err := p.Take()
	if err != nil || !t.Checks.Race {
		return reached, err
	}
	// The race detector runs the parallel benchmarks too.
	if err := s.raceBenchmarks(ctx, binary, t.parallelBenchmarks(measure.After, pkg), new(workload.TestResult)); err != nil {
		return nil, err
	}
	more, err := p.Take()
	return append(reached, slices.DeleteFunc(more, func(pr probe.Mark) bool { return pr.Kind != probe.Overlap })...), err
}

func (t *trial) reportMissed(missed []probe.Mark) {
	var serial []string
	for _, pr := range missed {
		if pr.Kind == probe.Overlap {
			serial = append(serial, pr.Function)
			continue
		}
		line := report.Location{Function: pr.Function, File: t.relative(pr.File), Line: pr.Line}
		if !slices.Contains(t.Proof.Untested, line) {
			t.Proof.Untested = append(t.Proof.Untested, line)
		}
	}
	slices.SortStableFunc(t.Proof.Untested, report.Location.Compare)
	if len(serial) > 0 {
		t.gap("never-concurrent",
			"changed code shares state but was never run concurrently, so the race detector saw nothing of it: %s; add a test that calls it from two goroutines",
			report.Some(serial))
	}
}
