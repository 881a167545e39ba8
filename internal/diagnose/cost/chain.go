package cost

import (
	"cmp"
	"iter"
	"slices"

	"github.com/hone/hone/internal/report"
)

const (
	// ChainLength is the most of the user's frames that a cause is looked for in.
	ChainLength = 8
	// maxChains bounds the chains of one breakdown that are examined, heaviest first.
	maxChains = 300
	// surveySize is about the most samples that are read to choose what to look at. What is then reported comes from all of them.
	surveySize = 100_000
)

// Survey yields an even selection of the samples that count, with the share that each stands for.
func (b *Breakdown) Survey() iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		stride := b.Len()/surveySize + 1
		for sample := 0; sample < b.Len(); sample += stride {
			value, c := b.value(sample), b.ChargeOf(sample)
			share := b.Share(value * float64(stride))
			if b.Total.Value == 0 && c.Timed {
				share = 1 // a wait that is in no total until it is claimed
			}
			if value > 0 && c.Counts() && !yield(sample, share) {
				return
			}
		}
	}
}

// A Chain is a run of the user's frames, innermost first, padded with zero hops.
type Chain struct {
	Hops [ChainLength]Hop
	// Waits, if set, is how the first hop waits. The chain then stands only for the samples that are charged to that.
	Waits *Pattern
}

// HotChains yields, with their surveyed shares, the heaviest chains that start at any
// of the user's lines, and then those that start at a system call, a request or a timed pause.
func (b *Breakdown) HotChains() iter.Seq2[Chain, float64] {
	working, waiting, heat := map[Chain]float64{}, map[Chain]float64{}, map[*Line]float64{}
	var hops []Hop
	for sample, share := range b.Survey() {
		hops = b.Hops(sample, hops[:0])
		for _, h := range hops {
			heat[h.Line] += share
		}
	}
	for sample, share := range b.Survey() {
		c := b.ChargeOf(sample)
		hops = b.Hops(sample, hops[:0])
		hops = hops[c.depthIn(hops):]
		if c.Wait.IsIO() || b.IsWait() && c.Timed && c.Wait.IsPause() {
			waiting[chainOf(hops, c.Pattern)] += share
		}
		for i, h := range hops {
			if heat[h.Line] >= HotShare/2 && b.IsActive(*c) && !slices.Contains(hops[:i], h) {
				working[chainOf(hops[i:], nil)] += share
			}
		}
	}
	return func(yield func(Chain, float64) bool) {
		for _, shares := range []map[Chain]float64{working, waiting} {
			for _, c := range heaviest(shares) {
				if !yield(c, shares[c]) {
					return
				}
			}
		}
	}
}

// depthIn returns the index of the charged line among a sample's hops.
func (c *Charge) depthIn(hops []Hop) int {
	return max(slices.IndexFunc(hops, func(h Hop) bool { return h.Line == c.Line }), 0)
}

// chainOf ends a chain before the first test frame: what a benchmark does with a result says nothing about the program.
func chainOf(hops []Hop, waits *Pattern) Chain {
	c := Chain{Waits: waits}
	for i := 0; i < min(len(hops), ChainLength) && !hops[i].Line.Func.Test; i++ {
		c.Hops[i] = hops[i]
	}
	return c
}

func heaviest(shares map[Chain]float64) (chains []Chain) {
	for c := range shares {
		if c.Hops[0].Line != nil {
			chains = append(chains, c)
		}
	}
	byLine := func(a, b Hop) int { return cmp.Or(a.Line, &Line{}).ID - cmp.Or(b.Line, &Line{}).ID }
	slices.SortFunc(chains, func(a, b Chain) int {
		return cmp.Or(cmp.Compare(shares[b], shares[a]), slices.CompareFunc(a.Hops[:], b.Hops[:], byLine))
	})
	return chains[:min(len(chains), maxChains)]
}

// A Claim takes samples from the lines that they were charged to, for a cause that the source shows further out.
type Claim struct {
	Cause report.Cause
	// Chains holds what the stacks that it takes have in them.
	Chains map[Chain]bool
}

// Apply moves samples to the claims on them. Of several claims on one sample, the earliest has it.
func (w *Workload) Apply(claims []*Claim) {
	type stake struct {
		hops  []Hop
		waits bool
		claim int
	}
	stakes := map[Hop][]stake{}
	for i, claim := range claims {
		for c := range claim.Chains {
			stakes[c.Hops[0]] = append(stakes[c.Hops[0]], stake{slices.DeleteFunc(c.Hops[:], func(h Hop) bool { return h.Line == nil }), c.Waits != nil, i})
		}
	}
	var hops []Hop
	for _, a := range w.attributions {
		for sample := range a.Len() {
			c, first := *a.ChargeOf(sample), len(claims)
			hops = a.Hops(sample, hops[:0])
			for i, h := range hops {
				for _, s := range stakes[h] {
					waits := i == c.depthIn(hops) && (c.Wait.IsIO() || c.Timed && c.Wait.IsPause())
					if (waits || !s.waits) && slices.Equal(s.hops, hops[i:min(len(hops), i+len(s.hops))]) {
						first = min(first, s.claim)
					}
				}
			}
			if first < len(claims) && c.Counts() {
				c.Claim = claims[first]
				a.assign(sample, c)
			}
		}
	}
	w.sum()
}
