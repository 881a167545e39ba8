package inputs

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hone/hone/internal/behavior/harness"
)

// A Dimension is a way in which an input can be larger.
type Dimension int

// The dimensions.
const (
	Length     Dimension = iota // of its lists and texts, or of a run of calls
	Lists                       // as Length, but nothing else grows with them
	Items                       // each item of a list is longer
	Numbers                     // are larger
	Collection                  // the set-up puts more into its objects
)

// enoughLaps is how many of a stream's laps are grown.
const enoughLaps = 4

// A grower makes inputs larger. The copies that it adds are distinct from the original and from each other.
type grower struct {
	*Stream
	factor int
	spans  map[int]uint64 // by shape: more than any of its numbers
	grew   bool
}

// Grown returns the stream at about factor times its size, or nil if it has nothing to grow in that dimension.
func (s *Stream) Grown(d Dimension, factor int) *Stream {
	out := *s
	out.Laps = nil
	g := &grower{Stream: s, factor: factor, spans: map[int]uint64{}}
	for _, v := range values(slices.Concat(s.Setup, slices.Concat(s.Laps...))) {
		if n := int64(v.Bits); v.Kind == harness.Number {
			g.spans[v.Shape] = max(g.spans[v.Shape], uint64(max(n, -n))+1)
		}
	}
	if d == Collection {
		out.Setup = g.steps(clone(s.Setup), Length, false)
	}
	for i, lap := range s.Laps {
		switch lap = clone(lap); {
		case d == Collection:
			// Ask for what was added in the middle, and not only at first.
			g.renameArguments(lap, factor/2)
			out.Laps = append(out.Laps, lap)
		case i%(len(s.Laps)/enoughLaps+1) == 0:
			out.Laps = append(out.Laps, g.steps(lap, d, true))
		}
	}
	if !g.grew {
		return nil
	}
	return &out
}

// GrownSize is about the number of values that [Stream.Grown] makes for each unit of its factor.
func (s *Stream) GrownSize(d Dimension) int {
	switch d {
	case Numbers:
		return 1
	case Collection:
		return size(s.Setup) + 4*len(s.Setup)
	}
	return s.Size() * min(len(s.Laps), enoughLaps) / len(s.Laps)
}

// steps repeats the run of calls that a case has, or else grows their arguments.
func (g *grower) steps(c harness.Case, d Dimension, isLap bool) harness.Case {
	const run = 4 // calls of one function
	counts := map[int]int{}
	for _, step := range c {
		counts[step.Func]++
	}
	first, last := len(c), -1
	for i, step := range c {
		if counts[step.Func] >= run && step.Func != harness.Assign && d == Length {
			first, last = min(first, i), i
			continue
		}
		for slot := range step.Args {
			g.value(&step.Args[slot], d, !isLap || g.subjects[parameterOf(step, slot)])
		}
	}
	if last < 0 {
		return c
	}
	g.grew = true
	out := slices.Clone(c[:last+1])
	for n := 1; n < g.factor; n++ {
		out = append(out, g.copySteps(c[first:last+1], n)...)
	}
	return append(out, c[last+1:]...)
}

func (g *grower) copySteps(steps harness.Case, n int) harness.Case {
	const apart = 1 << 24 // more than any step's number
	steps = clone(steps)
	copied := map[int]bool{}
	for i := range steps {
		copied[steps[i].ID] = true
		steps[i].ID += n * apart
		for slot := range steps[i].Args {
			g.rename(&steps[i].Args[slot], n)
		}
	}
	for _, v := range values(steps) {
		if v.Kind == harness.Ref && copied[v.Var.Step] {
			v.Var.Step += n * apart
		}
	}
	return steps
}

func (g *grower) renameArguments(c harness.Case, n int) {
	for _, step := range c {
		for slot := range step.Args {
			if g.subjects[parameterOf(step, slot)] {
				g.rename(&step.Args[slot], n)
			}
		}
	}
}

// rename makes v part of the nth copy. Numbers move up by whole spans, so that a sorted list stays so.
func (g *grower) rename(v *harness.Value, n int) {
	for leaf := range g.catalog.free(v) {
		switch s := g.catalog.shapes[leaf.Shape]; s.kind {
		case kindInt, kindUint:
			leaf.Bits = s.truncate(leaf.Bits + uint64(n)*g.spans[leaf.Shape])
		case kindFloat:
			leaf.Bits = math.Float64bits(math.Float64frombits(leaf.Bits) + float64(n)/7)
		default:
			leaf.Text = freshText(leaf.Text, Middles, n*7919)
		}
	}
}

// value grows v. Lists grow wherever they are, and texts and numbers only in a subject.
func (g *grower) value(v *harness.Value, d Dimension, isSubject bool) {
	s := g.catalog.shapes[v.Shape]
	isList := (s.kind == kindSlice || s.kind == kindMap) && len(v.Elems) > 0
	switch {
	case d == Numbers && g.catalog.isFree(v) && (s.kind == kindInt || s.kind == kindUint):
		if isSubject && v.Bits > 1 {
			v.Bits, g.grew = s.truncate(v.Bits*uint64(g.factor)+uint64(mix(int(v.Bits), 0))%uint64(g.factor)), true
		}
	case d == Length && v.Kind == harness.Text && g.catalog.isFree(v):
		if isSubject && s.length < 0 {
			v.Text, g.grew = growText(v.Text, g.factor), true
		}
	case (d == Length || d == Lists) && isList:
		original := v.Elems
		for n := 1; n < g.factor; n++ {
			more := harness.Value{Kind: harness.List, Elems: cloneValues(original)}
			g.rename(&more, n)
			v.Elems = append(v.Elems, more.Elems...)
		}
		g.grew = true
	case v.Kind < harness.Pick:
		if d == Items && isList {
			d = Length
		}
		for i := range v.Elems {
			g.value(&v.Elems[i], d, isSubject)
		}
	}
}

// growText repeats what lies between the first and the last of a separator, which keeps many formats valid.
func growText(text string, factor int) string {
	head, unit, tail := "", text, ""
	for _, separator := range []string{"\n", "},", ",", ";", "&", " ", "/"} {
		if first, last := strings.Index(text, separator), strings.LastIndex(text, separator); last-first >= len(text)/3 && first < last {
			head, unit, tail = text[:first], text[first:last], text[last:]
			break
		}
	}
	// Words vary, unless they may be the keys of a format.
	style := Everything
	if strings.ContainsAny(unit, "{<=") {
		style = Digits
	}
	parts := []string{head}
	for n := range max((factor*len(text)-len(head)-len(tail))/len(unit), 1) {
		parts = append(parts, freshText(unit, style, n))
	}
	return strings.Join(append(parts, tail), "")
}

// A Class is another kind of ordinary input.
type Class struct {
	Name   string // completes "input that is..."
	Orders bool   // it may make a difference to a longer input, and none to the stream's own
	alter  func(s *Stream, v *harness.Value)
}

// The classes of input.
var (
	Shuffled = Class{"shuffled", true, reorder(func(list []harness.Value) {
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	})}
	Sorted   = Class{"sorted", true, reorder(func(list []harness.Value) { slices.SortStableFunc(list, compareValues) })}
	Reversed = Class{"sorted in reverse", true, reorder(func(list []harness.Value) {
		slices.SortStableFunc(list, func(a, b harness.Value) int { return compareValues(b, a) })
	})}
	NonASCII   = Class{"not ASCII", false, sprinkle("é", "世", "Ж")}
	Punctuated = Class{"punctuated", false, sprinkle(" ", `"`, "<", "&", `\`, "%", ",", "\t", "\n", "A")}
	Empty      = Class{"empty", false, shorten(0)}
	Single     = Class{"one item long", false, shorten(1)}
)

// As returns the stream with input of a class, or nil if that changes nothing.
func (s *Stream) As(class Class) *Stream {
	out := s.edit(func(subjects []*harness.Value) {
		for _, subject := range subjects {
			s.alter(subject, class)
		}
	})
	if slices.EqualFunc(s.Laps, out.Laps, func(a, b harness.Case) bool { return encoded(a) == encoded(b) }) {
		return nil
	}
	return out
}

func (s *Stream) alter(v *harness.Value, class Class) {
	if s.catalog.shapes[v.Shape].length < 0 && (v.Kind != harness.Text || s.catalog.isFree(v)) {
		class.alter(s, v)
	}
	for i := 0; i < len(v.Elems) && v.Kind < harness.Pick; i++ {
		s.alter(&v.Elems[i], class)
	}
}

func reorder(order func([]harness.Value)) func(*Stream, *harness.Value) {
	return func(s *Stream, v *harness.Value) {
		if s.catalog.shapes[v.Shape].kind == kindSlice {
			order(v.Elems)
		}
	}
}

func compareValues(a, b harness.Value) int {
	return cmp.Or(cmp.Compare(a.Text, b.Text), cmp.Compare(int64(a.Bits), int64(b.Bits)), slices.CompareFunc(a.Elems, b.Elems, compareValues))
}

// sprinkle puts the pieces in place of every fourth letter of a text.
func sprinkle(pieces ...string) func(*Stream, *harness.Value) {
	return func(_ *Stream, v *harness.Value) {
		var out strings.Builder
		letters := 0
		for i, c := range classes(v.Text) {
			if c.first >= 'A' && c.first <= 'a' {
				if letters++; letters%4 == 2 {
					out.WriteString(pieces[letters/4%len(pieces)])
					continue
				}
			}
			out.WriteByte(v.Text[i])
		}
		v.Text = out.String()
	}
}

// shorten cuts lists and texts.
func shorten(n int) func(*Stream, *harness.Value) {
	return func(s *Stream, v *harness.Value) {
		switch s.catalog.shapes[v.Shape].kind {
		case kindSlice:
			v.Elems = v.Elems[:min(n, len(v.Elems))]
		case kindMap:
			v.Elems = v.Elems[:min(2*n, len(v.Elems))]
		default:
			v.Text = v.Text[:min(n, len(v.Text))]
		}
	}
}
