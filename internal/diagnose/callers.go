package diagnose

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/hone/hone/internal/report"
)

// samplesIn yields the samples of one gauge that a group has.
func (g *group) samplesIn(gauge *gauge) iter.Seq[int] {
	inGroup := make([]bool, len(gauge.charges))
	for _, e := range g.entries {
		if e.gauge == gauge {
			inGroup[e.id] = true
		}
	}
	return func(yield func(int) bool) {
		for sample, id := range gauge.chargeOf {
			if inGroup[id] && gauge.value(sample) > 0 && !yield(sample) {
				return
			}
		}
	}
}

// callers returns the functions through which a group's cost reaches fn.
func (g *group) callers(gauge *gauge, fn *function) []report.Caller {
	values := map[*function]float64{}
	for sample := range g.samplesIn(gauge) {
		if caller, found := gauge.callerOf(sample, fn); found {
			values[caller] += gauge.value(sample)
		}
	}
	return topCallers(values)
}

// callerOf returns the first of the user's functions beyond fn on a sample's stack, or else fn's direct caller, which is nil at the root.
func (v *view) callerOf(sample int, fn *function) (caller *function, found bool) {
	for _, location := range v.Stack(sample) {
		for _, f := range v.frames[location] {
			switch {
			case f.fn == fn:
				found = true
			case found && f.fn.own:
				return f.fn, true
			case found && caller == nil:
				caller = f.fn
			}
		}
	}
	return caller, found
}

func topCallers(values map[*function]float64) []report.Caller {
	const most, least = 3, 0.05
	total := 0.0
	for _, value := range values {
		total += value
	}
	delete(values, nil)
	var callers []report.Caller
	for _, fn := range heaviestFirst(values) {
		if share := values[fn] / total; len(callers) == 0 || len(callers) < most && share >= least {
			callers = append(callers, report.Caller{Function: fn.name, Share: share})
		}
	}
	return callers
}

func heaviestFirst(values map[*function]float64) []*function {
	return slices.SortedFunc(maps.Keys(values), func(a, b *function) int {
		return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(a.name, b.name))
	})
}
