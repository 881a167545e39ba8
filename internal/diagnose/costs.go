package diagnose

import (
	"cmp"
	"context"
	"slices"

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
	Lines   []LineCost // largest first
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
	index := map[LineCost]int{}
	for id, c := range g.charges {
		a := g.amounts[id]
		if c.standing > testCode || a.value <= 0 {
			continue
		}
		key := d.lineCostOf(c)
		i, ok := index[key]
		if !ok {
			i, index[key] = len(costs), len(costs)
			costs, largest = append(costs, key), append(largest, 0)
		}
		costs[i].Value, costs[i].Samples = costs[i].Value+a.value, costs[i].Samples+a.events
		if a.value > largest[i] && c.line != nil && c.callee != nil {
			largest[i], costs[i].Callee = a.value, c.callee.name
		}
	}
	slices.SortStableFunc(costs, func(a, b LineCost) int { return cmp.Compare(b.Value, a.Value) })
	return costs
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
