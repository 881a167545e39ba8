package inputs

import (
	"math"
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Text on which code that looks equivalent is not.
var (
	words = []string{"a", "b", "key", "Name", "ask", "SKI", "is", "Hello", "Kiss", "Σς", "x1", "two words", "0", "1", "42", "-7", "3.5"}

	awkward = []string{
		" ", "  ", "\t", "\n", "\r\n", "\r", "\v", "\f", "\x00", "\x7f", ",", ";", ":", "=", ".", "/", "-", "_", "+", "*", "?", "#", "@", "|",
		`\`, `"`, "'", "<", ">", "&", "%", "%s", "%d", "$1", "(", ")", "[", "]", "{", "}", "..", "//",
		"é", "É", "ß", "世界", "😀", "\u017f", "\u212a", "\u0130", "\u0131", "Σ", "ς", "ǅ", "٣", "e\u0301",
		"\u00a0", "\u0085", "\u2003", "\u2028", "\ufeff", "\ufffd", "\xff", "\xc3", "\x80",
	}

	spaces = []string{" ", "\n", "\n", "\t", "\r\n", "\v", "\f", "\u0085", "\u00a0", "\u2003"}

	numerals = []string{
		"0", "-0", "+1", "007", "0x1f", "1_000", "1e3", ".5", "255", "256", "65536", "2147483648", "4294967296",
		"9223372036854775807", "9223372036854775808", "-9223372036854775808", "18446744073709551616", "NaN", "Inf", "true",
	}

	// Letters that fold to these but do not lower to them, or the other way round.
	lookalikes = strings.NewReplacer("s", "\u017f", "S", "\u017f", "k", "\u212a", "i", "\u0130", "I", "\u0131", "Σ", "ς", " ", "\u00a0")

	edgeFloats = []float64{
		math.NaN(), math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), math.MaxFloat64, math.SmallestNonzeroFloat64,
		0.1, 1.0 / 3, 0.5, -0.5, 2.5, 1.005, 1e-5, 1e-7, 1e6, 1e20, 1e21, 1 << 53, 123456789.125,
	}
)

// A theme makes one rare kind of value common throughout a case, as many
// faults need two of them to meet.
type theme int

const (
	extremes theme = iota + 1
	twins
	padding
	littles
	keywords // text made of the code's own literals, as for a header and its value
	giants
	runs // of one letter, as long as a byte can count
	few  // keys and sizes
)

// themes is what a case draws from. Giants and runs are rare, as they are slow.
var themes = slices.Concat(slices.Repeat([]theme{0, 0, 0, extremes, twins, padding, littles, keywords}, 4), []theme{giants, runs})

// scalars draws numbers and text. It likes to repeat itself within a case, as
// code mostly branches on whether two inputs match.
type scalars struct {
	*rand.Rand
	*dictionary
	typical bool // keep to values that a working program would see
	theme   theme

	usedTexts    []string
	usedIntegers []int64
	nextTest     int
	hadGiant     bool
}

func pick[T any](r *rand.Rand, list []T) T { return list[r.IntN(len(list))] }

func (s *scalars) chance(percent int) bool { return s.IntN(100) < percent }

// odd is chance, for what a working program would seldom see.
func (s *scalars) odd(percent int) bool { return !s.typical && s.chance(percent) }

func (s *scalars) themed(t theme) bool { return s.theme == t && s.odd(65) }

func (s *scalars) integer(bits int) int64 {
	n := s.drawInteger(bits)
	s.usedIntegers = append(s.usedIntegers, n)
	return n
}

func (s *scalars) drawInteger(bits int) int64 {
	switch {
	case s.theme == few:
		return 1 + s.Int64N(3)
	case s.themed(littles):
		return s.Int64N(5)
	case s.odd(6) || s.themed(extremes):
		lowest := int64(-1) << (bits - 1)
		return pick(s.Rand, []int64{lowest, ^lowest, lowest + 1, ^lowest - 1, -1, int64(s.Uint64()), 1 << 31, 1<<32 + 1, -1<<31 - 1, 1<<53 + 1, 1 << (bits - 2)})
	case s.odd(8):
		return -1 - s.Int64N(4)*s.Int64N(30)
	case len(s.usedIntegers) > 0 && s.odd(15):
		return pick(s.Rand, s.usedIntegers) + pick(s.Rand, []int64{0, 0, 0, 1, -1})
	case len(s.integers) > 0 && s.chance(25):
		if s.odd(40) {
			return pick(s.Rand, s.integers) + pick(s.Rand, []int64{1, -1})
		}
		return pick(s.Rand, s.integers)
	case s.odd(8):
		return 1<<s.IntN(13) - s.Int64N(2)
	case s.typical:
		return 1 + s.Int64N(pick(s.Rand, []int64{10, 100, 1000}))
	case bits == 32 && s.chance(20):
		return int64([]rune(pick(s.Rand, awkward))[0])
	}
	return s.Int64N(pick(s.Rand, []int64{2, 4, 10, 10, 24, 130, 1100}))
}

func (s *scalars) float() float64 {
	switch {
	case s.odd(20) || s.themed(extremes):
		return pick(s.Rand, edgeFloats)
	case len(s.floats) > 0 && s.chance(25):
		return pick(s.Rand, s.floats)
	case s.chance(50):
		return float64(s.integer(64))
	}
	return math.Round(s.NormFloat64()*1e4) / 100
}

func (s *scalars) text() string {
	switch {
	case s.theme == few:
		return string(pick(s.Rand, []rune("abcd")))
	case s.theme == runs && s.odd(80):
		return strings.Repeat(pick(s.Rand, []string{"a", "b"}), s.runLength())
	}
	text := s.drawText()
	for s.theme != twins && s.odd(25) {
		text = s.mutateText(text)
	}
	if s.themed(padding) {
		text = s.pad(text)
	}
	if !s.hadGiant && s.themed(giants) {
		s.hadGiant = true
		return stretch(text+"a", pick(s.Rand, []int{s.threshold(maxTextSize), s.threshold(maxTextSize), maxTextSize}))
	}
	s.usedTexts = append(s.usedTexts, text)
	return text
}

func (s *scalars) drawText() string {
	switch {
	case s.odd(6):
		return ""
	case len(s.names) > 0 && s.theme == keywords && s.odd(90):
		return s.phrase()
	case len(s.usedTexts) == 0 && s.themed(twins):
		if len(s.code) > 0 && s.chance(50) {
			return s.vary(pick(s.Rand, s.code))
		}
		return pick(s.Rand, words)
	case len(s.usedTexts) > 0 && (s.odd(20) || s.themed(twins)):
		return s.vary(pick(s.Rand, s.usedTexts))
	case len(s.tests) > 0 && (s.chance(35) || s.typical && s.chance(80)):
		// Neighbors in a test are often the arguments of one call.
		if s.nextTest++; s.nextTest == 1 || s.chance(30) {
			s.nextTest = 1 + s.IntN(len(s.tests))
		}
		return s.tests[s.nextTest%len(s.tests)]
	case len(s.patterns) > 0 && s.chance(30):
		text := s.match(nil, pick(s.Rand, s.patterns))
		if len(text) > 0 && s.odd(30) {
			text[s.IntN(len(text))] = pick(s.Rand, []byte("0aZ -_.:/@"))
		}
		return string(text)
	case s.typical && s.chance(80):
		return pick(s.Rand, []string{"alpha", "user-1042", "eu-west-1", "Quarterly report", "b7e23ec29af22b0b4e41da31e868d572"})
	case s.odd(8):
		noise := make([]byte, s.length())
		for i := range noise {
			noise[i] = byte(s.Uint32() >> s.IntN(32))
		}
		return string(noise)
	case s.chance(40):
		return s.token()
	}
	separator := ""
	if s.chance(40) {
		separator = s.token()
	}
	parts := make([]string, 2+s.IntN(4))
	for i := range parts {
		parts[i] = s.token()
	}
	return strings.Join(parts, separator)
}

// length returns the size of a run of bytes: mostly small, and at times around a size that code cares about.
func (s *scalars) length() int {
	if n := s.drawInteger(16); s.chance(30) && n >= 0 && n <= 4100 {
		return int(n)
	}
	return s.IntN(34)
}

func (s *scalars) token() string {
	switch {
	case len(s.code) > 0 && s.chance(45):
		// The nearer a literal is to the function, the likelier.
		return s.code[s.IntN(1+s.IntN(2*len(s.code)))%len(s.code)]
	case s.odd(45):
		return pick(s.Rand, awkward)
	case s.odd(12):
		return pick(s.Rand, numerals)
	case len(s.usedTexts) > 0 && s.odd(15):
		return pick(s.Rand, s.usedTexts)
	case s.odd(10):
		return strconv.FormatInt(s.drawInteger(64), 10)
	}
	return pick(s.Rand, words)
}

// phrase returns a name from the code, alone or followed by more with the code's own punctuation between.
func (s *scalars) phrase() string {
	near := func(list []string) string { return list[s.IntN(min(len(list), pick(s.Rand, []int{6, len(list)})))] }
	phrase := near(s.names)
	for separator := near(s.punctuation); s.chance(50); {
		phrase += separator + pick(s.Rand, []string{near(s.names), pick(s.Rand, words)})
	}
	return phrase
}

// vary returns text, or something that a careless comparison would take for it.
func (s *scalars) vary(text string) string {
	switch s.IntN(12) {
	case 0:
		return strings.ToUpper(text)
	case 1:
		return strings.ToLower(text)
	case 2, 3, 4, 5:
		for range 4 {
			i := s.IntN(len(text) + 1)
			j := min(i+2, len(text))
			if varied := text[:i] + lookalikes.Replace(text[i:j]) + text[j:]; varied != text {
				return varied
			}
		}
	case 6:
		if fields := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,;:=/\n", r) }); len(fields) > 0 {
			return pick(s.Rand, fields)
		}
	case 7, 8:
		return text + pick(s.Rand, pick(s.Rand, [][]string{words, numerals, awkward}))
	}
	return text
}

func (s *scalars) pad(text string) string {
	edge := pick(s.Rand, pick(s.Rand, [][]string{awkward, spaces}))
	return pick(s.Rand, []string{text + edge, text + edge, edge + text, edge + text + edge})
}

const maxTextSize = 70000 // past bufio.Scanner's limit

func (s *scalars) mutateText(text string) string {
	i := s.IntN(len(text) + 1)
	j := min(len(text), i+1+s.IntN(3))
	switch s.IntN(12) {
	case 0, 1:
		return text + s.token()
	case 2:
		return s.token() + text
	case 3:
		return text[:i] + s.token() + text[i:]
	case 4:
		return text[:i] + s.token() + text[j:]
	case 5:
		return text[:i] + text[j:]
	case 6:
		return text[:i]
	case 7:
		return text[:j] + text[i:]
	case 8:
		return s.vary(text)
	case 9:
		return text[:i] + string([]byte{byte(s.drawInteger(8))}) + text[min(i+1, len(text)):]
	case 10:
		return s.pad(text)
	}
	return stretch(pick(s.Rand, []string{text, text[i:j], "a"})+pick(s.Rand, []string{"", "", " "}), s.length())
}

func (s *scalars) runLength() int { return pick(s.Rand, []int{0, 128, 256, 256, 256, 257}) }

func stretch(unit string, size int) string {
	if unit == "" {
		return ""
	}
	return strings.Repeat(unit, size/len(unit)+1)[:size]
}

// threshold returns a size just past one that the code may treat specially, up to most.
func (s *scalars) threshold(most int) int {
	const ordinary = 8 // a size that is reached anyway
	sizes := slices.DeleteFunc(slices.Clone(s.integers), func(n int64) bool { return n <= ordinary || n >= int64(most) })
	if len(sizes) > 0 && s.chance(60) {
		return int(pick(s.Rand, sizes)) + s.IntN(3)
	}
	return min(most, pick(s.Rand, []int{13, 20, 33, 65, 130, 260, 1031, 4100, maxTextSize}))
}

// match appends text that a pattern matches, but for its anchors.
func (s *scalars) match(out []byte, re *syntax.Regexp) []byte {
	repeat := func(least, most int) []byte {
		if most < 0 {
			most = least + 3
		}
		for range pick(s.Rand, []int{least, most, least + s.IntN(most-least+1)}) {
			if len(out) < maxLiteralSize {
				out = s.match(out, re.Sub[0])
			}
		}
		return out
	}
	switch re.Op {
	case syntax.OpLiteral:
		return append(out, string(re.Rune)...)
	case syntax.OpCharClass:
		if len(re.Rune) == 0 {
			return out
		}
		i := 2 * s.IntN(1+s.IntN(len(re.Rune)/2))
		if s.chance(50) {
			i = 2 * s.IntN(min(len(re.Rune)/2, 4))
		}
		return append(out, string(re.Rune[i]+s.Int32N(min(re.Rune[i+1]-re.Rune[i], unicode.MaxLatin1)+1))...)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return append(out, string([]rune(pick(s.Rand, slices.Concat(words, awkward[:1])))[0])...)
	case syntax.OpAlternate:
		return s.match(out, pick(s.Rand, re.Sub))
	case syntax.OpStar:
		return repeat(0, -1)
	case syntax.OpPlus:
		return repeat(1, -1)
	case syntax.OpQuest:
		return repeat(0, 1)
	case syntax.OpRepeat:
		return repeat(re.Min, re.Max)
	}
	for _, sub := range re.Sub {
		out = s.match(out, sub)
	}
	return out
}
