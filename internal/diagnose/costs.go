package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hone/hone/internal/diagnose/cause"
	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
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
	// Flame returns the call tree, without the branches whose share is below thin.
	Flame func(thin float64, byLine bool) report.Flame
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
	d, err := cause.NewFinder(ctx, v, recording, "")
	if err != nil {
		return nil, err
	}
	var accounts []Account
	for _, b := range d.Breakdowns() {
		lines, total := lineCosts(d, b), 0.0
		for _, l := range lines {
			total += l.Value // a diagnosis leaves some waits for I/O out of its total, but they are listed here
		}
		if !b.IsWait() || total < b.Total.Value {
			total = b.Total.Value
		}
		accounts = append(accounts, Account{
			Workload: b.Workload.Workload, Metric: b.Metric, Unit: cost.UnitOf(b.Metric),
			Total: total, Samples: b.Total.Events, Seconds: b.Duration.Seconds(), Lines: lines, Flame: b.Flame,
		})
	}
	return accounts, nil
}

func lineCosts(d *cause.Finder, b *cost.Breakdown) []LineCost {
	var costs []LineCost
	var largest []float64
	index, leaking := map[LineCost]int{}, d.LeakingLines(b)
	for id, c := range b.Charges {
		a := b.Amounts[id]
		if c.Standing > cost.TestCode || a.Value <= 0 || isIdle(b, c) {
			continue
		}
		key := lineCostOf(d, c)
		if c.Wait == cost.ForValue && b.Metric != report.CPU && b.Kind != profile.Heap {
			key.Cause = report.Compute // waiting for a value is no sign of contention
		}
		i, ok := index[key]
		if !ok {
			i, index[key] = len(costs), len(costs)
			costs, largest = append(costs, key), append(largest, 0)
		}
		costs[i].Value, costs[i].Samples = costs[i].Value+a.Value, costs[i].Samples+a.Events
		costs[i].Leaks = costs[i].Leaks || leaking[c.Line]
		if a.Value > largest[i] && c.Line != nil && c.Callee != nil {
			largest[i], costs[i].Callee = a.Value, c.Callee.FullName
		}
	}
	slices.SortStableFunc(costs, func(a, b LineCost) int { return cmp.Compare(b.Value, a.Value) })
	return costs
}

// isIdle reports whether a charge is the waiting of a goroutine that has nothing to do. A wall-clock profile is taken to show that too.
func isIdle(b *cost.Breakdown, c cost.Charge) bool {
	return b.IsWait() && b.Kind != profile.Wall && c.Line != nil && !b.IsActive(c) && !c.Wait.IsIO()
}

func lineCostOf(d *cause.Finder, c cost.Charge) LineCost {
	if c.Line != nil {
		at := d.Location(c.Line, 0)
		return LineCost{Function: at.Function, File: at.File, Line: at.Line, Source: at.Source, Cause: c.Cause}
	}
	if c.Callee != nil {
		return LineCost{Function: c.Callee.FullName, Cause: c.Cause}
	}
	return LineCost{Function: "(no stack)", Cause: c.Cause}
}

// A Path is the user's part of a stack, with its cost.
type Path struct {
	Steps  []Step         // innermost first, without test files
	Callee profile.Symbol // the library or runtime function that the first step calls, if any
	// Share is of the metric's total. Samples is zero where every event was counted.
	Share, Samples float64
}

// A Step is one of the user's lines on a [Path].
type Step struct {
	report.Location
	Package string
	Syntax  *source.File // nil if the source is not at hand
}

// Paths returns the timed stacks of each of a recording's workloads, by metric.
func Paths(ctx context.Context, v *variant.Variant, recording *record.Recording) (map[*record.Workload]map[report.Metric][]Path, error) {
	d, err := cause.NewFinder(ctx, v, recording, "")
	if err != nil {
		return nil, err
	}
	all := map[*record.Workload]map[report.Metric][]Path{}
	for _, w := range d.Workloads {
		all[w.Workload] = map[report.Metric][]Path{}
		for _, b := range w.Breakdowns {
			all[w.Workload][b.Metric] = pathsOf(d.Program, b)
		}
	}
	return all, nil
}

func pathsOf(d *cost.Program, b *cost.Breakdown) []Path {
	var paths []Path
	index := map[string]int{}
	for sample, amount := range b.Samples() {
		if !b.ChargeOf(sample).Counts() {
			continue
		}
		hops := b.Hops(sample, nil)
		key := fmt.Sprint(hops)
		i, ok := index[key]
		if !ok {
			i, index[key], paths = len(paths), len(paths), append(paths, pathOf(d, hops))
		}
		paths[i].Share += b.Share(amount.Value)
		paths[i].Samples += amount.Events
	}
	return paths
}

func pathOf(d *cost.Program, hops []cost.Hop) Path {
	var p Path
	if callee := hops[0].Callee; callee != nil {
		p.Callee = callee.Symbol
	}
	for _, h := range hops {
		if h.Line.Func.Test {
			break
		}
		p.Steps = append(p.Steps, Step{d.Location(h.Line, 0), d.Resolver.Package(h.Line.Func.Recorded), d.Locate(h.Line).File})
	}
	return p
}
