package inputs

import (
	"hash/crc32"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/change"
)

// isFree reports whether v is a text or a number that could as well be another: no file name, flag or enumeration.
func (c *Catalog) isFree(v *harness.Value) bool {
	s := c.shapes[v.Shape]
	return (v.Kind == harness.Text && v.Text != "" || v.Kind == harness.Number && s.kind != kindBool) && len(s.constants) == 0 && s != c.path
}

// free yields the free texts and numbers in v.
func (c *Catalog) free(v *harness.Value) iter.Seq[*harness.Value] {
	var walk func(v *harness.Value, yield func(*harness.Value) bool) bool
	walk = func(v *harness.Value, yield func(*harness.Value) bool) bool {
		for i := 0; i < len(v.Elems) && v.Kind < harness.Pick; i++ {
			if !walk(&v.Elems[i], yield) {
				return false
			}
		}
		return !c.isFree(v) || yield(v)
	}
	return func(yield func(*harness.Value) bool) { walk(v, yield) }
}

// edit returns a copy of the stream in which change has been given the subjects of each lap.
func (s *Stream) edit(change func(subjects []*harness.Value)) *Stream {
	out := *s
	out.Laps = make([]harness.Case, len(s.Laps))
	for i, lap := range s.Laps {
		out.Laps[i] = clone(lap)
		var subjects []*harness.Value
		for _, step := range out.Laps[i] {
			for slot := range step.Args {
				if s.subjects[parameterOf(step, slot)] {
					subjects = append(subjects, &step.Args[slot])
				}
			}
		}
		change(subjects)
	}
	return &out
}

func (c *Catalog) leaves(subjects []*harness.Value) (leaves []*harness.Value) {
	for _, v := range subjects {
		leaves = slices.AppendSeq(leaves, c.free(v))
	}
	return leaves
}

// A Style says which parts of an input Fresh alters. Some will spoil a keyword or a checksum, and others not.
type Style int

// The styles, most thorough first.
const (
	Everything Style = iota
	Endings
	Digits
	Middles
	Styles // their number
)

// Fresh returns the stream with other values of the same shape. Each round gives
// others, and within a round values that were equal still are.
func (s *Stream) Fresh(style Style, round int) *Stream {
	return s.edit(func(subjects []*harness.Value) { s.catalog.freshen(subjects, style, round) })
}

// FreshApart is like Fresh, but gives each lap a round of its own, so that a part which they share is new in each.
// Laps that call different functions still share a round, since one may take out what another put in.
func (s *Stream) FreshApart(style Style, round int) *Stream {
	last := func(lap harness.Case) int { return lap[len(lap)-1].Func }
	if slices.ContainsFunc(s.Laps, func(lap harness.Case) bool { return last(lap) != last(s.Laps[0]) }) {
		return s.Fresh(style, round)
	}
	return s.edit(func(subjects []*harness.Value) {
		s.catalog.freshen(subjects, style, round)
		round++
	})
}

func (c *Catalog) freshen(subjects []*harness.Value, style Style, round int) {
	leaves := c.leaves(subjects)
	hasText := slices.ContainsFunc(leaves, func(v *harness.Value) bool { return v.Kind == harness.Text })
	for _, v := range leaves {
		if v.Kind == harness.Text {
			v.Text = freshText(v.Text, style, round)
		} else if style == Everything || !hasText {
			c.freshNumber(v, style, round)
		}
	}
}

// A class is the range of characters that one may be replaced from.
type class struct {
	first byte
	size  int
}

// classes returns the class of each byte of a text. Punctuation and spaces have none.
func classes(text string) []class {
	isBinary := !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return r < '\t' })
	letters := 26
	if len(text) >= 8 && !strings.ContainsFunc(strings.ToLower(text), func(r rune) bool { return r > 'f' }) {
		letters = 6 // hexadecimal
	}
	all := make([]class, len(text))
	for i, b := range []byte(text) {
		switch {
		case isBinary:
			all[i] = class{0, 256}
		case b >= '0' && b <= '9':
			all[i] = class{'0', 10}
		case b >= 'a' && b <= 'z':
			all[i] = class{'a', letters}
		case b >= 'A' && b <= 'Z':
			all[i] = class{'A', letters}
		case b >= utf8.RuneSelf && (i+1 == len(text) || utf8.RuneStart(text[i+1])):
			all[i] = class{b &^ 3, 4}
		}
	}
	return all
}

func (c class) rotate(b byte, by int) byte { return c.first + byte((int(b-c.first)+by)%c.size) }

// freshText adds the round to a few characters, as if they were the digits of a number.
func freshText(text string, style Style, round int) string {
	const places = 6
	all := classes(text)
	var positions []int
	for i, c := range slices.Backward(all) {
		if c.size > 0 && (style != Digits || c.first == '0') {
			positions = append(positions, i)
		}
	}
	if style == Middles {
		positions = slices.Concat(positions[len(positions)/2:], positions[:len(positions)/2])
	}
	out := []byte(text)
	rest := round
	for n, i := range positions {
		switch {
		case n < places:
			out[i], rest = all[i].rotate(out[i], rest%all[i].size), rest/all[i].size
		case style == Everything && (i+1 == len(text) || all[i+1].size == 0):
			// The end of each word, for a cache that is kept by word.
			out[i] = all[i].rotate(out[i], int(mix(round, i))%all[i].size)
		}
	}
	return string(out)
}

func mix(a, b int) uint32 { return uint32(rand.NewPCG(uint64(a), uint64(b)).Uint64() >> 40) }

// freshNumber moves a number by up to half its size. Only Everything stays so near: the others count on without end.
func (c *Catalog) freshNumber(v *harness.Value, style Style, round int) {
	s := c.shapes[v.Shape]
	switch n := int64(v.Bits); {
	case s.kind == kindFloat:
		v.Bits = math.Float64bits(math.Float64frombits(v.Bits) * (1 + float64(round)/(1<<20)))
	case style != Everything:
		v.Bits = s.truncate(v.Bits + uint64(round))
	case n > 3 || n < -3:
		v.Bits = s.truncate(uint64(n - int64(mix(round, int(n)))%max(n/2, -n/2)*(n/max(n, -n))))
	}
}

// Nudged returns the stream with the least of changes to each lap: one character or number, and
// those that are equal to it. Each turn makes another. It names the field of the change, if that is in one.
func (s *Stream) Nudged(turn int) (nudged *Stream, field string) {
	nudged = s.edit(func(subjects []*harness.Value) {
		leaves := s.catalog.leaves(subjects)
		if len(leaves) == 0 {
			return
		}
		// The last comes first, since raising it keeps a list in order.
		chosen := *leaves[len(leaves)-1-min(turn, 1)*int(mix(turn, 0))%len(leaves)]
		text, bits := nudgeText(chosen.Text, turn), s.catalog.nudgeNumber(&chosen, turn)
		for _, v := range leaves {
			if v.Shape == chosen.Shape && v.Text == chosen.Text && v.Bits == chosen.Bits {
				v.Text, v.Bits = text, bits
			}
		}
		field = chosen.Field
	})
	return nudged, field
}

func nudgeText(text string, turn int) string {
	all, out := classes(text), []byte(text)
	start := int(mix(turn, int(crc32.ChecksumIEEE(out))))
	for n := range out {
		if i := (start + n) % len(out); all[i].size > 0 {
			out[i] = all[i].rotate(out[i], 1+turn%(all[i].size-1))
			break
		}
	}
	return string(out)
}

func (c *Catalog) nudgeNumber(v *harness.Value, turn int) uint64 {
	switch s, n, f := c.shapes[v.Shape], v.Bits, math.Float64frombits(v.Bits); s.kind {
	case kindFloat:
		return math.Float64bits([]float64{f + 1, f * 2, f * 1.01, f / 2}[turn%4] + float64(turn/4))
	case kindInt, kindUint:
		return s.truncate([]uint64{n + 1, n * 2, n - 1, uint64(int64(n) / 2), n + 2, n * 10, n + 10, n + 3}[turn%8] + uint64(turn/8))
	}
	return v.Bits
}

// Named returns the stream with a text or an integer from the code as its subject, for each that it does not have.
func (s *Stream) Named() (streams []*Stream) {
	seen := map[uint64]bool{}
	for _, lap := range s.Laps {
		seen[Digest(lap)] = true
	}
	one := *s
	one.Laps = s.Laps[:1]
	try := func(put func(*harness.Value, *shape)) {
		named := one.edit(func(subjects []*harness.Value) {
			if len(subjects) > 0 {
				put(subjects[0], s.catalog.shapes[subjects[0].Shape])
			}
		})
		if digest := Digest(named.Laps[0]); !seen[digest] {
			streams, seen[digest] = append(streams, named), true
		}
	}
	d := newDictionary(change.Literals{Code: s.catalog.pkg.Literals(s.Function.Key).Code})
	for _, text := range d.names {
		try(func(v *harness.Value, as *shape) {
			if v.Kind == harness.Text && len(text) > 1 {
				v.Text = as.fit(text)
			}
		})
	}
	for _, n := range d.integers {
		try(func(v *harness.Value, as *shape) {
			if as.kind == kindInt || as.kind == kindUint {
				v.Bits = as.truncate(uint64(n))
			}
		})
	}
	return streams
}

// Resized returns the stream with its long lists and texts cut or extended to size(n) items, or nil if it has none.
func (s *Stream) Resized(size func(n int) int) *Stream {
	const long = 64 // digests, keys and identifiers have a fixed size up to here
	found := false
	out := s.edit(func(subjects []*harness.Value) {
		for _, v := range subjects {
			switch shape := s.catalog.shapes[v.Shape]; {
			case shape.length >= 0:
			case v.Kind == harness.Text && len(v.Text) > long:
				v.Text, found = stretch(v.Text, size(len(v.Text))), true
			case shape.kind == kindSlice && len(v.Elems) > long:
				n := size(len(v.Elems))
				// Repeating the last keeps a list in order.
				v.Elems, found = slices.Concat(v.Elems, slices.Repeat(v.Elems[len(v.Elems)-1:], max(n-len(v.Elems), 0)))[:n], true
			}
		}
	})
	if !found {
		return nil
	}
	return out
}
