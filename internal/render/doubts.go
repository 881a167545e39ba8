package render

import "github.com/hone/hone/internal/report"

// doubtChecks lists a proof's doubts among what was checked.
func doubtChecks(doubts []report.Doubt, done *list) {
	for _, d := range doubts {
		e := entry{marker: crossMark, title: line{strong.of("Doubt " + string(d.Code) + ":"), plain.of(" ")}}
		if d.Function != "" {
			e.title = append(e.title, function(d.Function), plain.of(": "))
		}
		e.title = append(e.title, plain.of(stop(d.Message)))
		if d.Allowed {
			e.marker, e.title = bullet, append(e.title, plain.of(" You allowed this."))
		} else {
			e.body = blocks{line{plain.of("If you mean this trade, accept it with "), symbol.of("-allow " + string(d.Code)), plain.of(".")}}
		}
		done.entries = append(done.entries, e)
	}
}
