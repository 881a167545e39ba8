package inputs

import (
	"iter"
	"math"
	"slices"

	"github.com/hone/hone/internal/behavior/harness"
)

// Smaller yields simpler versions of a case, the boldest first. It never makes
// a value nil that was not, since that may be an input no caller would give.
func (c *Catalog) Smaller(cs harness.Case) iter.Seq[harness.Case] {
	return func(yield func(harness.Case) bool) {
		for steps := range without(cs, 1) {
			if steps = mend(steps, cs); len(steps) > 0 && len(steps) < len(cs) && !yield(steps) {
				return
			}
		}
		var all []*harness.Value
		for _, v := range values(cs) {
			all = append(all, v)
		}
		for candidate := range trimmed(cs) {
			if !yield(candidate) {
				return
			}
		}
		for _, v := range all {
			original := *v
			for simpler := range c.simpler(original) {
				*v = simpler
				candidate := clone(cs)
				*v = original
				if !yield(candidate) {
					return
				}
			}
		}
	}
}

// trimmed yields a case with the same length cut from one end of all its longer texts, which may have to match.
func trimmed(cs harness.Case) iter.Seq[harness.Case] {
	return func(yield func(harness.Case) bool) {
		for n := 16; n > 0; n /= 2 {
			for _, front := range []bool{true, false} {
				candidate, cuts := clone(cs), 0
				for _, v := range values(candidate) {
					if len(v.Text) > n && front {
						v.Text, cuts = v.Text[n:], cuts+1
					} else if len(v.Text) > n {
						v.Text, cuts = v.Text[:len(v.Text)-n], cuts+1
					}
				}
				if cuts > 1 && !yield(candidate) {
					return
				}
			}
		}
	}
}

// without yields a list with ever shorter runs cut out, in whole units.
func without[S ~[]E, E any](list S, unit int) iter.Seq[S] {
	const maxCuts = 32 // of one length
	return func(yield func(S) bool) {
		for n := len(list) / unit; n > 0 && n*unit*maxCuts >= len(list); n /= 2 {
			for start := 0; start < len(list); start += n * unit {
				if !yield(slices.Concat(list[:start], list[min(start+n*unit, len(list)):])) {
					return
				}
			}
		}
	}
}

// mend repairs references to steps that were cut from the original. An
// argument of such a step moves to its next use; what needs a result goes too.
func mend(steps, original harness.Case) harness.Case {
	var kept harness.Case
	moved := map[harness.Var]harness.Var{}
	for _, step := range clone(steps) {
		sound := true
		for _, v := range values(harness.Case{step}) {
			if v.Kind != harness.Ref {
				continue
			}
			if to, ok := moved[v.Var]; ok {
				v.Var = to
			}
			if slices.ContainsFunc(kept, func(s harness.Step) bool { return s.ID == v.Var.Step }) {
				continue
			}
			slot := slices.IndexFunc(step.Args, func(arg harness.Value) bool { return arg.Kind == harness.Ref && arg.Var == v.Var })
			from := slices.IndexFunc(original, func(s harness.Step) bool { return s.ID == v.Var.Step })
			if slot < 0 || from < 0 || step.Func < 0 || v != &step.Args[slot] || v.Var.Slot >= len(original[from].Args) ||
				original[from].Args[v.Var.Slot].Shape != v.Shape {
				sound = false
				break
			}
			moved[v.Var] = harness.Var{Step: step.ID, Slot: slot}
			*v = cloneValues(original[from].Args)[v.Var.Slot]
		}
		if sound {
			kept = append(kept, step)
		}
	}
	return kept
}

func (c *Catalog) simpler(v harness.Value) iter.Seq[harness.Value] {
	s := c.shapes[v.Shape]
	return func(yield func(harness.Value) bool) {
		var options []harness.Value
		offer := func(edit func(*harness.Value)) {
			option := v
			edit(&option)
			options = append(options, option)
		}
		cut := func(unit int) {
			for elems := range without(v.Elems, unit) {
				offer(func(o *harness.Value) { o.Elems = elems })
			}
		}
		switch {
		case s == c.path:
		case v.Kind == harness.Number:
			for _, bits := range simplerNumbers(v.Bits, s) {
				offer(func(o *harness.Value) { o.Bits = bits })
			}
		case v.Kind == harness.Text:
			for text := range without([]byte(v.Text), 1) {
				offer(func(o *harness.Value) { o.Text = string(text) })
			}
		case v.Kind == harness.List && s.elem != nil && s.kind != kindComplex, v.Kind == harness.Struct && s.stubbed == nil:
			cut(1)
		case v.Kind == harness.Map:
			cut(2)
		case v.Kind == harness.Pick && len(v.Elems) > 1:
			for i := range v.Elems {
				offer(func(o *harness.Value) { o.Elems = v.Elems[i : i+1] })
			}
		}
		if (v.Kind == harness.List || v.Kind == harness.Text) && v.Bits > 0 {
			offer(func(o *harness.Value) { o.Bits = 0 })
		}
		for _, option := range options {
			if !yield(option) {
				return
			}
		}
	}
}

func simplerNumbers(bits uint64, s *shape) []uint64 {
	var options []uint64
	switch n := int64(bits); {
	case s.kind == kindFloat:
		f := math.Float64frombits(bits)
		for _, simple := range []float64{0, 1, 2, -1, math.Trunc(f)} {
			options = append(options, math.Float64bits(simple))
		}
	case s.kind == kindInt && n < 0:
		options = []uint64{0, 1, math.MaxUint64, uint64(n / 256), uint64(n / 2)}
	default:
		options = slices.DeleteFunc([]uint64{0, 1, 2, bits / 256, bits / 2}, func(o uint64) bool { return o > bits })
		if bits > 0 && bits < 16 {
			options = append(options, bits-1)
		}
	}
	// What comes after the number itself is no simpler.
	if i := slices.Index(options, bits); i >= 0 {
		options = options[:i]
	}
	return slices.Compact(options)
}

// Join returns one case that does what several do in turn.
func Join(cases ...harness.Case) harness.Case {
	var joined harness.Case
	offset := 0
	for _, c := range cases {
		c = clone(c)
		for _, v := range values(c) {
			if v.Kind == harness.Ref {
				v.Var.Step += offset
			}
		}
		last := offset
		for _, step := range c {
			step.ID += offset
			last = max(last, step.ID)
			joined = append(joined, step)
		}
		offset = last
	}
	return joined
}

// Again returns a case with its last call repeated on the very same arguments.
func Again(c harness.Case) harness.Case {
	last := c[len(c)-1]
	again := harness.Step{ID: last.ID + 1, Func: last.Func, Args: cloneValues(last.Args)}
	for i, arg := range again.Args {
		if arg.Kind != harness.Ref {
			again.Args[i] = harness.Value{Kind: harness.Ref, Var: harness.Var{Step: last.ID, Slot: i}, Shape: arg.Shape}
		}
	}
	return append(slices.Clone(c), again)
}
