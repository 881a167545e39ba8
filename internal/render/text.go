package render

import (
	"fmt"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/hone/hone/internal/report"
)

// text builds a report for a terminal.
type text struct{ strings.Builder }

func (t *text) line(format string, args ...any) { fmt.Fprintf(t, format+"\n", args...) }

func (t *text) report(r *report.Report) {
	if r.Verdict != nil {
		t.line("%s: %s\n", r.Verdict.Bound, r.Verdict.Summary)
	}
	if r.Totals != nil {
		t.shifts(r)
	} else {
		for i, f := range r.Findings {
			t.finding(i+1, f)
		}
	}
	for _, s := range r.Scaling {
		t.scaling(s)
	}
	for _, c := range r.Changes {
		t.line("%s %s:%d %s: %s", c.Status, c.File, c.Line, c.Rule, c.Reason)
	}
	if r.Proof != nil {
		t.line("%s: %s", r.Proof.Outcome, r.Proof.Summary)
	}
	for _, m := range r.Measurements {
		class := benchunit.ClassOf(m.Unit)
		t.line("%s %s %s -> %s x%.3f [%.3f, %.3f] %s", m.Name, m.Unit,
			benchunit.Scale(m.Before, class), benchunit.Scale(m.After, class), m.Ratio, m.Low, m.High, m.Outcome)
	}
	if r.Patch != nil {
		t.line("%s", r.Patch.Diff)
	}
	if r.PGO != nil {
		t.pgo(r.PGO)
	}
	for _, o := range r.Outputs {
		t.line("%s: %s", o.Kind, o.Path)
	}
	for _, w := range r.Warnings {
		t.line("warning: %s", w.Message)
	}
}

func (t *text) finding(rank int, f report.Finding) {
	t.line("%d. %s:%d  %s  %.0f%% of %s  %s", rank, f.File, f.Line, f.Cause, 100*f.Share, f.Metric, f.Function)
	for _, detail := range []string{f.Source, f.Summary, f.Advice} {
		if detail != "" {
			t.line("   %s", strings.TrimSpace(detail))
		}
	}
	for _, c := range f.Callers {
		t.line("   %.0f%% from %s", 100*c.Share, c.Function)
	}
	for _, l := range f.Related {
		t.line("   %s:%d %s", l.File, l.Line, l.Note)
	}
	t.line("")
}
