package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/report"
)

// describeContention fills in a finding about one lock or channel. A mutex profile
// shows who held it and a block profile who waited. The finding is put where it is held, as that is where the fix is.
func (d *diagnosis) describeContention(f *report.Finding, g *group, main *gauge) {
	holders := g.partsIn(g.best.gauge(report.Mutex))
	waiters := g.partsIn(g.best.gauge(report.Block))
	if len(waiters) == 0 {
		waiters = g.partsIn(g.best.gauge(report.Wall))
	}
	lead := slices.Concat(holders, waiters, g.partsIn(main))[0]
	at := lead.charge()
	name := "a lock"
	switch {
	case lead.lock != nil:
		name = lead.lock.Name
	case lead.use != useLock:
		name = "a channel"
	case at.callee.symbol.Package != "sync":
		name = "a lock inside " + shortName(at.callee.name)
	}
	d.place(f, at.line, lockLine(lead))
	f.Summary, f.Advice = "goroutines wait for "+name, cmp.Or(lead.Advice, lead.use.advice)
	if rate, ok := main.rate(g.amountIn(main).value); ok && main.isWait() {
		f.Summary += fmt.Sprintf(": %.2g of them at any moment, on average", rate)
	} else if !main.isWait() {
		f.Summary = "the CPU time goes into taking and releasing " + name
	}
	for note, parts := range [][]part{holders, waiters} {
		for _, p := range parts[:min(len(parts), maxRelated/2)] {
			if share := p.gauge.share(p.value); share >= minShare {
				f.Related = append(f.Related, d.location(p.charge().line, lockLine(p), []string{"holds it", "waits for it"}[note], share))
			}
		}
	}
	d.addRule(f, g)
	f.Callers = d.callers(g, lead.gauge, at.line.fn)
}

func lockLine(p part) int {
	if p.lock == nil {
		return 0
	}
	return p.lock.Line
}
