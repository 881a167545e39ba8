package render

import (
	"strings"
	"testing"

	"github.com/hone/hone/internal/report"
)

func TestFirstAndLastLines(t *testing.T) {
	all := 1.0
	held := report.Finding{Cause: report.Contention, File: "a.go", Line: 1}
	rewritable := report.Finding{Cause: report.RepeatedSetup, File: "b.go", Line: 2, Rule: "hoist-regexp"}
	for _, test := range []struct {
		report      report.Report
		first, last string
	}{
		{report.Report{
			Command: "check", Proof: &report.Proof{Outcome: report.Worse}, Findings: []report.Finding{rewritable},
			Slowdowns: &report.Slowdowns{Accepted: []string{"BenchmarkTax"}},
		}, "Slower, as accepted", "The check passes"},
		{report.Report{
			Command: "diagnose", Verdict: &report.Verdict{Bound: report.BoundContention}, Findings: []report.Finding{held, rewritable},
		}, "Bound by contention", "Next, change a.go:1"},
		{report.Report{
			Command: "diagnose", Verdict: &report.Verdict{Bound: report.BoundGC},
			Findings: []report.Finding{{Cause: report.Compute, File: "c.go", Line: 3, Advice: report.NoRemedy}, held},
		}, "Heavy on allocation", "Next, change a.go:1"},
		{report.Report{
			Command: "diagnose", Verdict: &report.Verdict{Bound: report.BoundCPU},
			Findings: []report.Finding{{Cause: report.Compute, File: "c.go", Line: 3, Advice: report.NoRemedy}},
		}, "Bound by CPU", "Next, let a coding agent"},
		{report.Report{Command: "pgo check", PGO: &report.PGO{Profile: "default.pgo", Matched: &all, Unchecked: true}}, "default.pgo is unchecked", ""},
	} {
		var text strings.Builder
		if err := Write(&text, "text", &test.report); err != nil {
			t.Fatal(err)
		}
		parts := strings.Split(text.String(), "\n\n")
		if !strings.HasPrefix(parts[0], test.first) || !strings.HasPrefix(parts[len(parts)-1], test.last) {
			t.Errorf("want %q first and %q last, got:\n%s", test.first, test.last, &text)
		}
	}
}
