package inputs

import (
	"iter"
	"slices"

	"github.com/hone/hone/internal/behavior/harness"
)

const (
	// Longest is the number of items in the longest list: more than 16 bits can count.
	Longest = 70001
	// maxLongSize bounds the values of a long case, and maxShrunkSize those of a case that is worth shrinking or printing.
	maxLongSize   = 400000
	maxShrunkSize = 6000
)

// IsLong reports whether a case is too large to shrink, or to write out.
func IsLong(c harness.Case) bool { return len(c) > maxShrunkSize/10 || size(c) > maxShrunkSize }

// items returns the length of the longest list in a case, and whether it has one.
func (c *Catalog) items(cs harness.Case) (n int) {
	for _, v := range values(cs) {
		switch c.shapes[v.Shape].kind {
		case kindSlice:
			n = max(n, len(v.Elems))
		case kindMap:
			n = max(n, len(v.Elems)/2)
		}
	}
	return n
}

// Merit rates a case as a model for long ones: it has a list of a few items, and little else.
func (c *Catalog) Merit(cs harness.Case) int {
	const enough = 8
	n := c.items(cs)
	if n == 0 || c.hasRole(cs, failingSink) || c.Cancellation(cs) != nil {
		return 0
	}
	merit := 1000*min(n, enough) - min(size(cs)/n+len(cs), 900)
	if c.HasHugeNumber(cs) {
		return merit / enough
	}
	return merit
}

// Longer yields ever longer versions of a case, among them one just past each size that the code names.
func (g *Generator) Longer(target *Func, c harness.Case) iter.Seq[harness.Case] {
	sizes := []int{5003, Longest}
	for _, n := range g.dictionary(target).integers {
		if n > 1100 && n < 2*Longest && len(sizes) < 6 {
			sizes = append(sizes, int(n)+3)
		}
	}
	slices.Sort(sizes)
	return func(yield func(harness.Case) bool) {
		model := g.catalog.Sample(c)
		for _, n := range slices.Compact(sizes) {
			factor := n/g.catalog.items(c) + 1
			if model == nil || factor*size(c) > maxLongSize {
				return
			}
			if long := model.Grown(Lists, factor); long != nil && !yield(long.whole()) {
				return
			}
		}
	}
}

// whole returns the stream as one case, all of which is observed.
func (s *Stream) whole() harness.Case {
	c := slices.Concat(s.Setup, s.Laps[0])
	for i, step := range c {
		f := s.catalog.Called(step)
		c[i].Quiet = f != nil && f.recipe != nil && f.recipe.role == source
	}
	return c
}

// WithEndingContext returns a case whose live context ends once the call is under way, if it has one.
func (c *Catalog) WithEndingContext(cs harness.Case) (harness.Case, bool) {
	cs, found := slices.Clone(cs), false
	for i, step := range cs {
		if f := c.Called(step); f != nil && f.recipe == live {
			cs[i].Func, found = c.byName[ending.expr].Index, true
		}
	}
	return cs, found
}
