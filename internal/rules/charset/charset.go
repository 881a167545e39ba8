// Package charset holds sets of characters that one byte of UTF-8 is enough to test for, and spells those tests.
package charset

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Set has some of the ASCII characters, and either all others or none.
type Set struct {
	ASCII [utf8.RuneSelf]bool
	Wide  bool // it has all others, and every byte that is not valid UTF-8
}

// OfRanges returns the set of sorted pairs of first and last characters, as package regexp/syntax has them.
// It fails if they hold only some of the characters beyond ASCII.
func OfRanges(pairs []rune) (s Set, ok bool) {
	for ; len(pairs) > 0; pairs = pairs[2:] {
		first, last := pairs[0], pairs[1]
		s.Wide = first <= utf8.RuneSelf && last == unicode.MaxRune
		if last >= utf8.RuneSelf && !s.Wide {
			return s, false
		}
		for c := first; c <= min(last, unicode.MaxASCII); c++ {
			s.ASCII[c] = true
		}
	}
	return s, true
}

// Of returns the set of the characters in text. It fails unless they are ASCII.
func Of(text string) (s Set, ok bool) {
	for _, c := range text {
		if c >= utf8.RuneSelf {
			return s, false
		}
		s.ASCII[c] = true
	}
	return s, true
}

// Not returns the set of all other characters.
func (s Set) Not() Set {
	for c := range s.ASCII {
		s.ASCII[c] = !s.ASCII[c]
	}
	s.Wide = !s.Wide
	return s
}

// Overlaps reports whether some character is in both sets.
func (s Set) Overlaps(other Set) bool {
	return s.Wide && other.Wide || strings.ContainsAny(s.Chars(), other.Chars())
}

// Chars returns the ASCII characters of the set.
func (s Set) Chars() string {
	var chars []byte
	for c, has := range s.ASCII {
		if has {
			chars = append(chars, byte(c))
		}
	}
	return string(chars)
}

// maxTerms is the most comparisons and ranges that a readable test has.
const maxTerms = 8

// Readable reports whether the set's test is short, and needs its character.
func (s Set) Readable() bool {
	n := len(s.terms("c"))
	return 0 < n && n <= maxTerms
}

// Test returns the condition under which c, a byte or a rune, is in the set. It must be [Set.Readable].
func (s Set) Test(c string) string {
	terms := s.terms(c)
	if !s.byExclusion() || len(terms) == 1 {
		return strings.Join(terms, " || ")
	}
	for i, term := range terms {
		terms[i] = enclose(term)
	}
	return strings.Join(terms, " && ")
}

// Operand is [Set.Test] for a place beside &&.
func (s Set) Operand(c string) string {
	if s.byExclusion() && len(s.terms(c)) > 1 {
		return s.Test(c)
	}
	return enclose(s.Test(c))
}

func enclose(test string) string {
	if strings.Contains(test, " || ") {
		return "(" + test + ")"
	}
	return test
}

// byExclusion reports whether the set is best told by what it lacks.
func (s Set) byExclusion() bool { return s.ASCII[0] && s.ASCII[unicode.MaxASCII] }

// terms tests for each run of characters that the set has, or against each that it lacks.
func (s Set) terms(c string) (terms []string) {
	one, run, upTo, wide := "%s == %q", "%[2]q <= %[1]s && %[1]s <= %[3]q", "%s <= %q", "%s >= 0x80"
	if s.byExclusion() {
		s, one, run, wide = s.Not(), "%s != %q", "%[1]s < %[2]q || %[1]s > %[3]q", "%s < 0x80"
	}
	for chars := s.Chars(); chars != ""; {
		n := 1
		for n < len(chars) && chars[n] == chars[n-1]+1 {
			n++
		}
		switch {
		case n < 3:
			terms, n = append(terms, fmt.Sprintf(one, c, chars[0])), 1
		case chars[0] == 0:
			terms = append(terms, fmt.Sprintf(upTo, c, chars[n-1]))
		default:
			terms = append(terms, fmt.Sprintf(run, c, chars[0], chars[n-1]))
		}
		chars = chars[n:]
	}
	if s.Wide {
		terms = append(terms, fmt.Sprintf(wide, c))
	}
	return terms
}
