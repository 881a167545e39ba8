package prove

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hone/hone/internal/behavior"
	"github.com/hone/hone/internal/doubt"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

// doubt records a reason to distrust the patch.
func (t *trial) doubt(d report.Doubt) {
	d.Allowed = slices.Contains(t.opts.Allow, d.Code)
	t.Proof.Doubts = append(t.Proof.Doubts, d)
}

// weighDoubts makes the outcome suspect, unless it is graver already.
func (t *trial) weighDoubts() {
	d := t.Proof.Doubt()
	if d == nil || t.Proof.Outcome == report.Broken || t.Proof.Outcome == report.Worse {
		return
	}
	t.Proof.Outcome, t.Proof.Summary = report.Suspect, d.Message
	if d.Function != "" {
		t.Proof.Summary = d.Function + ": " + d.Message
	}
}

// checkDoubts asks whether the gain is what it seems, unless the patch is refused already.
func (t *trial) checkDoubts(ctx context.Context, deadline time.Time) error {
	if t.broken() || t.speed == report.Worse || t.oldUnbuildable != "" || len(t.change.Rebuilt) == 0 {
		return nil
	}
	for _, u := range t.Proof.Behavior.Unchecked {
		if u.Slow {
			t.doubt(report.Doubt{Code: report.SlowerElsewhere, Function: u.Function, Message: u.Reason})
		}
	}
	var result doubt.Result
	late, err := within(ctx, t.Deadline, func(ctx context.Context) (err error) {
		result, err = doubt.Find(ctx, t.change, doubt.Options{Options: t.behaviorOptions(time.Until(deadline)), Workloads: t.workloads()})
		return err
	})
	for _, d := range result.Doubts {
		t.doubt(d)
	}
	if late || result.Late {
		t.late("the time ran out before the gain was tried on other inputs: raise -budget")
	}
	for _, u := range result.Skipped {
		t.gap("no-doubts", "the gain in %s was not tried on other inputs: %s", u.Function, u.Reason)
	}
	return err
}

// doubtLocks names the lock that a function no longer takes, if the race detector caught that
// function. Without a race it is no loss: the lock may have given way to atomic operations.
func (t *trial) doubtLocks(ctx context.Context) error {
	if t.Proof.Race.Status != report.Failed {
		return nil
	}
	pkgs, err := t.change.Packages(ctx)
	for _, pkg := range pkgs {
		for _, f := range pkg.Funcs {
			if lock := pkg.DroppedLock(f.Key); lock != "" && isRace(t.Proof.Race.Output) && pkg.OnStack(f, t.Proof.Race.Output) {
				t.doubt(report.Doubt{Code: report.DroppedEffect, Function: f.Name, Message: "it no longer calls " + lock + ", and the race detector now finds a race in it"})
			}
		}
	}
	return err
}

// workloads returns the benchmarks that gained most, with one from each function before a second from any.
func (t *trial) workloads() []behavior.Workload {
	most := 6
	if t.Quick {
		most = 2
	}
	var all []behavior.Workload
	// A ready answer may leave a benchmark with nothing to measure.
	for _, b := range t.tooQuick {
		all = append(all, behavior.Workload{Package: b.Package, Name: b.Name, Added: t.added[b]})
	}
	times := slices.DeleteFunc(slices.Clone(t.Measurements), func(m report.Measurement) bool { return m.Unit != report.UnitTime || m.Generated })
	slices.SortStableFunc(times, func(a, b report.Measurement) int { return cmp.Compare(a.Ratio, b.Ratio) })
	for _, m := range times {
		all = append(all, behavior.Workload{Package: m.Package, Name: m.Name, Seconds: m.Before, Added: t.added[Benchmark{m.Package, m.Name}]})
	}
	for i := 0; len(times) == 0 && i < len(t.Reaching); i++ {
		all = append(all, behavior.Workload{Package: t.Reaching[i].Package, Name: t.Reaching[i].Name})
	}
	var first, others []behavior.Workload
	for _, w := range all {
		if slices.ContainsFunc(first, func(f behavior.Workload) bool { return workload.TopLevel(f.Name) == workload.TopLevel(w.Name) }) {
			others = append(others, w)
		} else {
			first = append(first, w)
		}
	}
	return append(first, others...)[:min(len(all), most)]
}
