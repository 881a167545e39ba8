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
func (d *diagnosis) callers(g *group, gauge *gauge, fn *function) []report.Caller {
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
	return d.topCallers(values)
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
	return d.locate(fn.lines[slices.Min(slices.Collect(maps.Keys(fn.lines)))]).Function
}

func heaviestFirst(values map[*function]float64) []*function {
	return slices.SortedFunc(maps.Keys(values), func(a, b *function) int {
		return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(a.name, b.name))
	})
}
