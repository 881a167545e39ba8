package prove

import (
	"strings"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
)

func notChecked() *report.Proof {
	const reason = "not among the checks"
	return &report.Proof{
		Outcome: report.Unmeasured, Tests: skipped(reason), Race: skipped(reason),
		Behavior: behaviorOf(report.BehaviorUnchecked, reason),
	}
}

func behaviorOf(status report.BehaviorStatus, reason string) *report.Behavior {
	return &report.Behavior{Status: status, Reason: reason, Checked: []string{}, Unchecked: []report.Unchecked{}, Differences: []report.Difference{}}
}

func (t *trial) concludeUnchanged() {
	reason := "nothing changed"
	if n := len(t.change.Files); n > 0 {
		reason = report.Count(n, "file") + " changed, but nothing that these packages build or test on this system"
	}
	t.Proof = &report.Proof{
		Outcome: report.Same, Summary: reason, Tests: skipped(reason), Race: skipped(reason),
		Behavior: behaviorOf(report.BehaviorSame, ""),
	}
	t.warn("no-change", "%s, so there is nothing to prove; for a change that is committed, name the revision before it with -base", reason)
}

func (t *trial) broken() bool { return t.fault() != "" }

// fault names the first thing that the patch breaks.
func (t *trial) fault() string {
	switch p := t.Proof; {
	case t.unbuildable != "":
		return "it does not compile: " + firstError(t.unbuildable)
	case p.Tests.Status == report.Failed:
		return "it fails " + report.Some(p.Tests.NewFailures)
	case p.Race.Status == report.Failed:
		return "under the race detector it fails " + report.Some(p.Race.NewFailures)
	case p.Behavior.Status == report.BehaviorDiffers:
		return "it changes the behavior of " + p.Behavior.Differences[0].Function
	case len(p.PoolMisuse) > 0:
		return "it misuses a pooled object in " + p.PoolMisuse[0].Function
	}
	return ""
}

func firstError(output string) string {
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "#") {
			return strings.TrimSpace(line)
		}
	}
	return output
}

func (t *trial) conclude() {
	for _, v := range t.temporary {
		t.Forget(v)
	}
	if t.unbuildable != "" {
		const reason = "the new code does not compile"
		t.Proof.Race, t.Proof.Behavior = skipped(reason), behaviorOf(report.BehaviorUnchecked, reason)
	}
	if fault := t.fault(); fault != "" {
		t.Proof.Outcome, t.Proof.Summary = report.Broken, fault
		return
	}
	t.Proof.Outcome, t.Proof.Summary = t.speed, measure.Describe(t.speed, t.Measurements, t.opts.Threshold)
	// A limit proves nothing, so this is no alarm; but nor may the patch pass for a gain.
	if hang := t.Hang(); hang != nil {
		summary := hang.Function + " may hang: " + hang.Reason
		if t.speed == report.Worse {
			t.Proof.Summary += ", and " + summary
		} else {
			t.Proof.Outcome, t.Proof.Summary = report.Inconclusive, summary
		}
	}
}
