package diagnose

import (
	"cmp"
	"context"
	"slices"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// An Account divides one metric of one workload among the user's lines.
type Account struct {
	Workload *record.Workload
	Metric   report.Metric
	Unit     string // as in [report.Cost]
	// Total leaves out a benchmark's set-up. Samples is the number behind it, or zero where nothing was sampled.
	Total, Samples float64
	// Seconds is the length of the profile, or zero if it is not known.
	Seconds float64
	Lines   []LineCost // largest first, without goroutines' waiting for work
	// Tree returns the call tree, without the branches whose share is below thin.
	Tree func(thin float64) *report.FlameNode
}

// A LineCost is what one line costs for one cause, with the runtime and the libraries that it calls.
// Cost on stacks with none of the user's code has no file, and is named for the goroutine's first function.
type LineCost struct {
	Function, File string
	Line           int
	Source         string // the line's text, if it is at hand
	Cause          report.Cause
	Callee         string // the library or runtime function in which most of the cost is; empty for the line's own
	Value, Samples float64
	// Leaks says that a diagnosis would call this a leak, whatever the stack's cause.
	Leaks bool
}

// Attribute charges a recording to lines and causes. It reads causes from the stacks alone, so it
// type-checks nothing, and two recordings are attributed alike whichever of them the source matches.
func Attribute(ctx context.Context, v *variant.Variant, recording *record.Recording) ([]Account, error) {
	d, err := begin(ctx, v, recording, Options{})
	if err != nil {
		return nil, err
	}
	var accounts []Account
	for _, g := range d.gauges() {
		accounts = append(accounts, Account{
			Workload: g.run.Workload, Metric: g.metric, Unit: unitOf(g.metric),
			Total: g.total.value, Samples: g.total.events, Seconds: g.Duration.Seconds(), Lines: d.lineCosts(g), Tree: g.tree,
		})
	}
	return accounts, nil
}

func (d *diagnosis) lineCosts(g *gauge) []LineCost {
	var costs []LineCost
	var largest []float64
	index, leaking := map[LineCost]int{}, d.leakingLines(g)
	for id, c := range g.charges {
		a := g.amounts[id]
		if c.standing > testCode || a.value <= 0 || g.isIdle(c) {
			continue
		}
		key := d.lineCostOf(c)
		if c.use == useReceive && g.metric != report.CPU && g.Kind != profile.Heap {
			key.Cause = report.Compute // waiting for a value is no sign of contention
		}
		i, ok := index[key]
		if !ok {
			i, index[key] = len(costs), len(costs)
			costs, largest = append(costs, key), append(largest, 0)
		}
		costs[i].Value, costs[i].Samples = costs[i].Value+a.value, costs[i].Samples+a.events
		costs[i].Leaks = costs[i].Leaks || leaking[c.line]
		if a.value > largest[i] && c.line != nil && c.callee != nil {
			largest[i], costs[i].Callee = a.value, c.callee.name
		}
	}
	slices.SortStableFunc(costs, func(a, b LineCost) int { return cmp.Compare(b.Value, a.Value) })
	return costs
}

// isIdle reports whether a charge is the waiting of a goroutine that has nothing to do. A wall-clock profile is taken to show that too.
func (g *gauge) isIdle(c charge) bool {
	return g.isWait() && g.Kind != profile.Wall && c.line != nil && !g.isActive(c) && !c.use.isIO()
}

func (d *diagnosis) lineCostOf(c charge) LineCost {
	if c.line != nil {
		at := d.location(c.line, 0, "", 0)
		return LineCost{Function: at.Function, File: at.File, Line: at.Line, Source: at.Source, Cause: c.use.cause}
	}
	cost := LineCost{Function: "(no stack)", Cause: c.use.cause}
	if c.callee != nil {
		cost.Function = c.callee.name
	}
	return cost
}
