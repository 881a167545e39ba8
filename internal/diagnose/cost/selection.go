package cost

import (
	"iter"
	"maps"
	"slices"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

// A Selection is some of the charges of one breakdown.
type Selection struct {
	*Breakdown
	IDs []int
}

// Amount returns the cost of the selection.
func (s Selection) Amount() (sum Amount) {
	for _, id := range s.IDs {
		sum.Add(s.Amounts[id])
	}
	return sum
}

// Part returns the selection's share of the metric.
func (s Selection) Part() float64 { return s.Share(s.Amount().Value) }

// Selected yields the selection's samples, with their values.
func (s Selection) Selected() iter.Seq2[int, float64] {
	selected := make([]bool, len(s.Charges))
	for _, id := range s.IDs {
		selected[id] = true
	}
	return func(yield func(int, float64) bool) {
		for sample, id := range s.chargeOf {
			if selected[id] && s.value(sample) > 0 && !yield(sample, s.value(sample)) {
				return
			}
		}
	}
}

// Innermost divides the selection by the innermost function that matches, beneath the user's line.
func (s Selection) Innermost(match func(*Func) bool) Shares {
	shares := Shares{}
	for sample, value := range s.Selected() {
		var found *Func
		for f := range s.Frames(sample) {
			if f.Line != nil {
				break
			}
			if match(f.Func) {
				found = f.Func
				break
			}
		}
		shares[found] += value
	}
	return shares
}

// MayMissObjects reports whether a count of allocations may be too low. The runtime packs small values
// that have no pointers into blocks, and an exact profile has only the first of each, under the block's size.
func (s Selection) MayMissObjects() bool {
	const block, nearlyAll = 16, 0.98
	w := s.Workload
	if s.Metric != report.AllocObjects || w.HeapIterations == 0 || s.PerOp(s.Total.Value) >= nearlyAll*w.PerOp["allocs/op"] {
		return false
	}
	space := s.Column(profile.AllocSpace)
	for sample, objects := range s.Selected() {
		// A stack's sizes are added up, so the mean says only that some may be blocks.
		if float64(s.Value(sample, space)) <= objects*block*4 {
			return true
		}
	}
	return false
}

// IsInlined reports whether the user's function was inlined into its caller, for most of the selection's cost.
func (s Selection) IsInlined() bool {
	inlined := 0.0
	for sample, value := range s.Selected() {
		for _, location := range s.Stack(sample) {
			frames := s.frames[location]
			if i := slices.IndexFunc(frames, func(f Frame) bool { return f.Line != nil }); i >= 0 {
				if i < len(frames)-1 {
					inlined += value
				}
				break
			}
		}
	}
	return inlined > s.Amount().Value/2
}

// Where returns the part of the selection whose charges match.
func (s Selection) Where(match func(Charge) bool) Selection {
	s.IDs = slices.DeleteFunc(slices.Clone(s.IDs), func(id int) bool { return !match(s.Charges[id]) })
	return s
}

// HeaviestChain returns the chain of callers through which most of the selection's cost at a line arrives.
func (s Selection) HeaviestChain(l *Line) Chain {
	shares := map[Chain]float64{}
	var hops []Hop
	for sample, value := range s.Where(func(c Charge) bool { return c.Line == l }).Selected() {
		hops = s.Hops(sample, hops[:0])
		shares[chainOf(hops[s.ChargeOf(sample).depthIn(hops):], nil)] += value
	}
	return append(heaviest(shares), Chain{})[0]
}

// Fork follows the selection's callers outwards to where they part. It returns
// each line's part of the cost there, or nil if nearly all of it comes one way.
func (s Selection) Fork() map[*Line]float64 {
	const nearlyAll = 0.85
	var levels [ChainLength]map[*Line]float64
	var hops []Hop
	total := s.Amount().Value
	for sample, value := range s.Selected() {
		hops = s.Hops(sample, hops[:0])
		for i := 1; i < min(len(hops), ChainLength); i++ {
			if levels[i] == nil {
				levels[i] = map[*Line]float64{}
			}
			levels[i][hops[i].Line] += value / total
		}
	}
	for _, level := range levels {
		if len(level) > 1 && slices.Max(slices.Collect(maps.Values(level))) < nearlyAll {
			return level
		}
	}
	return nil
}

// CalleesAt divides what is spent beneath one of the user's lines by the function that it calls. The runtime is left out.
func (b *Breakdown) CalleesAt(l *Line) Shares {
	shares := Shares{}
	var hops []Hop
	for sample, share := range b.Survey() {
		hops = b.Hops(sample, hops[:0])
		if i := slices.IndexFunc(hops, func(h Hop) bool { return h.Line == l }); i >= 0 && hops[i].Callee != nil && !hops[i].Callee.InRuntime() {
			shares[hops[i].Callee] += share
		}
	}
	return shares
}

// CallersOf divides the selection's cost under fn by the next of the user's functions, or else by fn's direct caller.
func (s Selection) CallersOf(fn *Func) Shares {
	shares := Shares{}
	var hops []Hop
	for sample, value := range s.Selected() {
		hops = s.Hops(sample, hops[:0])
		at := slices.IndexFunc(hops, func(h Hop) bool { return h.Line.Func == fn })
		if at < 0 {
			continue
		}
		if next := slices.IndexFunc(hops[at:], func(h Hop) bool { return h.Line.Func != fn }); next >= 0 {
			shares[hops[at+next].Line.Func] += value
		} else {
			shares[s.directCaller(sample, fn)] += value
		}
	}
	return shares
}

// directCaller returns the function just outside fn on a sample's stack, or nil if there is none.
func (s *Stacks) directCaller(sample int, fn *Func) *Func {
	found := false
	for f := range s.Frames(sample) {
		if found && f.Func != fn {
			return f.Func
		}
		found = f.Func == fn
	}
	return nil
}

// Callers names the few functions that have most of a cost.
func (p *Program) Callers(shares Shares) (callers []report.Caller) {
	const most, least = 3, 0.05
	for i, fn := range shares.Heaviest() {
		if i == most || i > 0 && shares.Of(fn) < least {
			break
		}
		callers = append(callers, report.Caller{Function: p.NameOf(fn), Share: shares.Of(fn)})
	}
	return callers
}

// ShowsContention reports whether a selection of CPU time, for locks and channels, is more than what one goroutine would pay alone.
func (s Selection) ShowsContention() bool {
	const slowPathShare = 0.03
	var all, contended, reading float64
	for _, id := range s.IDs {
		c, value := s.Charges[id], s.Amounts[id].Value
		if all += value; c.Marks.Has(Contended) {
			contended += value
		} else if c.Callee != nil && c.Callee.IsReadLocker() {
			reading += value
		}
	}
	// Readers have no slow path to show: on several cores they fight over the cache line that counts them.
	return contended > slowPathShare*all || reading > all/2 && s.isParallel()
}

// isParallel reports whether the CPU time is known to be spent on several cores at once.
func (b *Breakdown) isParallel() bool {
	const severalCores = 1.2
	cores, _ := b.Rate(b.Sum(func(c Charge) bool { return c.Line != nil }))
	return cores >= severalCores || slices.ContainsFunc(b.Functions, func(fn profile.Function) bool { return b.program.Func(fn).Marks.Has(Parallel) })
}
