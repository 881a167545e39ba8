package render

import (
	"fmt"
	"slices"

	"github.com/hone/hone/internal/report"
)

// pgo describes what one of the pgo commands found. Its first block is the conclusion.
func pgo(p *report.PGO) blocks {
	switch {
	case p == nil:
		return nil
	case p.Applied != nil && *p.Applied:
		return blocks{line{symbol.of(p.Binary), good.of(" was built with PGO"), plain.of(", from "), symbol.of(p.Profile), plain.of(".")}}
	case p.Applied != nil:
		return blocks{
			line{symbol.of(p.Binary), bad.of(" was built without PGO"), plain.of(".")},
			say("The go command looks for default.pgo only in the main package's folder."),
		}
	case p.Inputs > 0:
		return blocks{say("Merged %s samples into %s call edges, of which %s are hot.",
			report.Digits(float64(p.Samples)), report.Digits(float64(p.Edges)), report.Digits(float64(p.HotEdges)))}
	case p.SizeBefore > 0:
		return pgoEffect(p)
	case p.Matched == nil:
		return nil
	case p.MatchedBefore != nil && p.Moved == 0:
		return blocks{line{symbol.of(p.Profile), plain.f(" has nothing to move: %s.", matching(p))}, lostCalls(p.Lost)}
	case p.MatchedBefore != nil:
		return blocks{
			line{plain.of("Rebased "), symbol.of(p.Profile), plain.f(": %s, up from %.1f%%.", matching(p), 100**p.MatchedBefore)},
			lostCalls(p.Lost),
		}
	}
	return pgoCheck(p)
}

func matching(p *report.PGO) string {
	return fmt.Sprintf("%.1f%% of its hot calls match the source", 100**p.Matched)
}

func pgoCheck(p *report.PGO) blocks {
	if p.Unchecked {
		return blocks{line{symbol.of(p.Profile), unsure.of(" is unchecked"), plain.of(": none of its hot calls is in this program's own code.")}}
	}
	state, next := good.of(" is fresh"), line(nil)
	if *p.Matched < p.Min {
		state, next = bad.of(" is stale"), line{plain.of("Record a new profile with "), symbol.of("hone pgo build"), plain.of(".")}
	}
	if slices.ContainsFunc(p.Lost, func(c report.LostCall) bool { return c.Fate != report.CallDeleted }) {
		next = line{plain.of("Run "), symbol.of("hone pgo rebase"), plain.of(" to recover the calls that were shifted or renamed.")}
	}
	return blocks{line{symbol.of(p.Profile), state, plain.f(": %s, by weight (-min is %.4g%%).", matching(p), 100*p.Min)}, lostCalls(p.Lost), next}
}

func lostCalls(lost []report.LostCall) list {
	l := bullets(lost, manyRows, func(c report.LostCall) line {
		return append(fields(plain.of(percent(c.Share)), unsure.of(c.Fate), function(c.Caller)), plain.of(" -> "), function(c.Callee))
	})
	for i, c := range lost[:min(len(lost), manyRows)] {
		l.entries[i].body = blocks{fields(position(c.File, c.Line), plain.of(c.Detail))}
	}
	return l
}

func pgoEffect(p *report.PGO) blocks {
	effect := say("With PGO the binary goes from %s to %s (%s).",
		amount(float64(p.SizeBefore), "B"), amount(float64(p.SizeAfter), "B"), change(float64(p.SizeAfter)/float64(p.SizeBefore)))
	if p.Geomean > 0 {
		effect = append(effect, plain.f(" Time, as a geometric mean: %s.", change(p.Geomean)))
	}
	if len(p.Decisions) == 0 {
		return blocks{effect, say("PGO inlined and devirtualized no call in this program's own packages.")}
	}
	return blocks{effect, say("Because of the profile, the compiler changed these calls:"), bullets(p.Decisions, manyRows, func(d report.Decision) line {
		return fields(position(d.File, d.Line), plain.of(d.Action), function(d.Callee))
	})}
}
