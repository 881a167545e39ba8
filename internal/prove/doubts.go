package prove

import (
	"slices"

	"github.com/hone/hone/internal/report"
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
