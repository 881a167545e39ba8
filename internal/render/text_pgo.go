package render

import (
	"slices"

	"github.com/hone/hone/internal/report"
)

// pgoRows is how many lost calls or decisions a terminal shows. JSON has them all.
const pgoRows = 20

func (t *text) pgo(p *report.PGO) {
	switch {
	case p.Applied != nil && *p.Applied:
		t.line("%s was built with PGO: the profile %s was applied.", p.Binary, p.Profile)
	case p.Applied != nil:
		t.line("%s was built without PGO: no profile was applied. The go command looks for default.pgo only in the main package's folder.", p.Binary)
	case p.Inputs > 0:
		t.line("Merged %d samples into %d call edges, of which %d are hot.", p.Samples, p.Edges, p.HotEdges)
	case p.MatchedBefore != nil && p.Moved == 0:
		t.line("%s has nothing to move: %.1f%% of its hot calls match the source.", p.Profile, 100**p.Matched)
		t.lostCalls(p.Lost)
	case p.MatchedBefore != nil:
		t.line("Rebased %s: %.1f%% of its hot calls match the source, up from %.1f%%.", p.Profile, 100**p.Matched, 100**p.MatchedBefore)
		t.lostCalls(p.Lost)
	case p.SizeBefore > 0:
		t.pgoEffect(p)
	case p.Matched != nil:
		t.pgoCheck(p)
	}
}

func (t *text) pgoCheck(p *report.PGO) {
	state := "fresh"
	if *p.Matched < p.Min {
		state = "stale"
	}
	t.line("%s is %s: %.1f%% of its hot calls match the source, by weight (-min is %g%%).", p.Profile, state, 100**p.Matched, 100*p.Min)
	t.lostCalls(p.Lost)
	if slices.ContainsFunc(p.Lost, func(c report.LostCall) bool { return c.Fate != report.CallDeleted }) {
		t.line("\n'hone pgo rebase' recovers the calls that were shifted or renamed.")
	} else if state == "stale" {
		t.line("\nRecord a new profile with 'hone pgo build'.")
	}
}

func (t *text) lostCalls(lost []report.LostCall) {
	if len(lost) > 0 {
		t.line("")
	}
	for _, c := range lost[:min(len(lost), pgoRows)] {
		t.line("%6.1f%%  %s  %s -> %s", 100*c.Share, c.Fate, c.Caller, c.Callee)
		if c.File == "" {
			t.line("         %s", c.Detail)
		} else {
			t.line("         %s:%d: %s", c.File, c.Line, c.Detail)
		}
	}
	t.moreRows(len(lost))
}

func (t *text) pgoEffect(p *report.PGO) {
	if p.Geomean > 0 {
		t.line("Time with PGO, as a geometric mean: %+.1f%%.", 100*(p.Geomean-1))
	}
	t.line("Binary size: %d -> %d bytes (%+.1f%%).", p.SizeBefore, p.SizeAfter, 100*(float64(p.SizeAfter)/float64(p.SizeBefore)-1))
	if len(p.Decisions) == 0 {
		t.line("PGO inlined and devirtualized no call in this program's own packages.")
	}
	for _, d := range p.Decisions[:min(len(p.Decisions), pgoRows)] {
		t.line("  %s:%d: %s %s", d.File, d.Line, d.Action, d.Callee)
	}
	t.moreRows(len(p.Decisions))
}

func (t *text) moreRows(rows int) {
	if rows > pgoRows {
		t.line("  and %d more, which -format json lists", rows-pgoRows)
	}
}
