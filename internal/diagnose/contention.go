package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/report"
)

const (
	// slowPathShare is the part of a lock's CPU time on its slow path above which it is contended.
	slowPathShare = 0.03
	// parallelCores is more than one goroutine can use.
	parallelCores = 1.2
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
	case at.callee != nil && at.callee.symbol.Package != "sync":
		name = "a lock inside " + shortName(at.callee.name)
	}
	d.place(f, at.line, lockLine(lead))
	f.Summary, f.Advice = "goroutines wait for "+name, cmp.Or(lead.Advice, lead.use.advice)
	if rate, ok := main.rate(g.amountIn(main).value); ok && main.isWait() {
		f.Summary += fmt.Sprintf(": %.2g of them at any moment, on average", rate)
	} else if !main.isWait() {
		f.Summary = "the CPU time goes into taking and releasing " + name
	}
	d.addRule(f, g)
	if main.metric == report.CPU && len(holders)+len(waiters) == 0 && !main.showsContention(g.chargesIn(main)) {
		f.Cause, f.Summary = report.Compute, f.Summary+", which is uncontended: the profiles show next to no waiting for it"
		if f.Rule == "" {
			f.Advice = "More locks or shards will not help. Use it once for a batch of items, or leave it out where only one goroutine has the data."
		}
	}
	for note, parts := range [][]part{holders, waiters} {
		for _, p := range parts[:min(len(parts), maxRelated/2)] {
			if share := p.gauge.share(p.value); share >= minShare {
				f.Related = append(f.Related, d.location(p.charge().line, lockLine(p), []string{"holds it", "waits for it"}[note], share))
			}
		}
	}
	f.Callers = d.callers(g, lead.gauge, at.line.fn)
}

// chargesIn returns the ids of a group's charges in one gauge.
func (g *group) chargesIn(gauge *gauge) []int {
	var ids []int
	for _, e := range g.entries {
		if e.gauge == gauge {
			ids = append(ids, e.id)
		}
	}
	return ids
}

// showsContention reports whether some charges of a CPU gauge, for locks and channels, are more than what one goroutine would pay alone.
func (g *gauge) showsContention(ids []int) bool {
	var all, contended, reading float64
	for _, id := range ids {
		c, value := g.charges[id], g.amounts[id].value
		all += value
		if c.contended {
			contended += value
		} else if c.callee != nil && (c.callee.symbol.Name == "RLock" || c.callee.symbol.Name == "RUnlock") {
			reading += value
		}
	}
	// Readers have no slow path to show: on several cores they fight over the cache line that counts them.
	return contended > slowPathShare*all || reading > all/2 && g.isParallel()
}

// isParallel reports whether a CPU gauge's workload is known to run on several cores at once.
func (g *gauge) isParallel() bool {
	if cores, _ := g.rate(g.sum(func(c charge) bool { return c.line != nil })); cores >= parallelCores {
		return true
	}
	return slices.ContainsFunc(g.frames, func(frames []frame) bool {
		return slices.ContainsFunc(frames, func(f frame) bool { return f.fn.role&roleParallel != 0 })
	})
}

func lockLine(p part) int {
	if p.lock == nil {
		return 0
	}
	return p.lock.Line
}
