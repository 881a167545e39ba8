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

// callers returns the functions through which a group's cost reaches fn. All of
// a program's requests tend to pass through a few wrappers, so for those it goes on to where the callers differ.
func (d *diagnosis) callers(g *group, gauge *gauge, fn *function) []report.Caller {
	const maxWrappers = 4
	values := g.callersOf(gauge, fn)
	for range maxWrappers {
		only := heaviestFirst(values)
		if g.cause != report.RoundTrips || g.claim != nil || len(only) != 1 || only[0] == nil || !only[0].own || only[0].test {
			break
		}
		further := g.callersOf(gauge, only[0])
		if further[nil] > 0 {
			break
		}
		values = further
	}
	return d.topCallers(values)
}

// callersOf divides a group's cost under fn by the next of the user's functions, or else by fn's direct caller, which is nil at the root.
func (g *group) callersOf(gauge *gauge, fn *function) map[*function]float64 {
	values := map[*function]float64{}
	var hops []hop
	for sample := range g.samplesIn(gauge) {
		hops = gauge.hops(sample, hops[:0])
		at := slices.IndexFunc(hops, func(h hop) bool { return h.line.fn == fn })
		if at < 0 {
			continue
		}
		if next := slices.IndexFunc(hops[at:], func(h hop) bool { return h.line.fn != fn }); next >= 0 {
			values[hops[at+next].line.fn] += gauge.value(sample)
		} else {
			values[gauge.directCaller(sample, fn)] += gauge.value(sample)
		}
	}
	return values
}

// directCaller returns the function just outside fn on a sample's stack, or nil if there is none.
func (v *view) directCaller(sample int, fn *function) *function {
	found := false
	for _, location := range v.Stack(sample) {
		for _, f := range v.frames[location] {
			if found && f.fn != fn {
				return f.fn
			}
			found = f.fn == fn
		}
	}
	return nil
}

func (d *diagnosis) topCallers(values map[*function]float64) []report.Caller {
	const most, least = 3, 0.05
	total := 0.0
	for _, value := range values {
		total += value
	}
	delete(values, nil)
	var callers []report.Caller
	for _, fn := range heaviestFirst(values) {
		if share := values[fn] / total; len(callers) == 0 || len(callers) < most && share >= least {
			callers = append(callers, report.Caller{Function: d.nameOf(fn), Share: share})
		}
	}
	return callers
}

// nameOf returns a function's name as its source would give it.
func (d *diagnosis) nameOf(fn *function) string {
	if !fn.own {
		return fn.name
	}
	return d.locate(fn.lines[0]).Function
}

func heaviestFirst(values map[*function]float64) []*function {
	return slices.SortedFunc(maps.Keys(values), func(a, b *function) int {
		if order := cmp.Compare(values[b], values[a]); order != 0 || a == nil || b == nil {
			return order
		}
		return cmp.Compare(a.name, b.name)
	})
}
