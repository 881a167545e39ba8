package render

import (
	"fmt"
	"strings"

	"github.com/hone/hone/internal/report"
)

// shifts prints a comparison of two profiles.
func (t *text) shifts(r *report.Report) {
	for _, total := range r.Totals {
		change := ""
		if total.Before > 0 {
			change = fmt.Sprintf("  (%+.1f%%)", 100*(total.After/total.Before-1))
		}
		t.line("%s: %s -> %s%s", strings.TrimSpace(total.Workload+" "+string(total.Metric)),
			report.Amount(total.Before, total.Unit), report.Amount(total.After, total.Unit), change)
	}
	t.line("")
	if len(r.Findings) == 0 {
		t.line("No line grew or shrank by more than chance would explain.")
	}
	for i, f := range r.Findings {
		t.line("%d. %+.1f%% of %s  %s:%d  %s  %s", i+1, 100*f.Delta, strings.TrimSpace(f.Workload+" "+string(f.Metric)), f.File, f.Line, f.Cause, f.Function)
		if f.Source != "" {
			t.line("   %s", strings.TrimSpace(f.Source))
		}
		t.line("   %s\n", f.Summary)
	}
}
