package awkward

import (
	"bytes"
	format "fmt"
	"io"
	"strings"
	"unsafe"
)

type (
	text       = string
	blob       []byte
	id         [4]byte
	wrapped    struct{ tier }
	tier       int
	lazy       int
	box[T any] struct {
		label string
		value T
	}
	logger struct {
		strings.Builder
		w io.Writer
	}
)

var calls int

func (t tier) String() string { return "tier" }

func (l lazy) String() string {
	calls++
	return "lazy"
}

func (b box[T]) describe(n int) string { return format.Sprintf("%s[%d]", b.label, n) }

func Generic(s string, n int) string { return box[bool]{label: s}.describe(n) }

func Aliases(t text, b blob, k id, m map[int]id) string {
	return format.Sprintf("%s %s %x %s %x", t, b, k, k, m[0])
}

func Promoted(w wrapped, l lazy) (string, string, int) {
	calls = 0
	return format.Sprintf("%v.", w), format.Sprintf("%v.", l), calls
}

func two() (string, int) { return "%d", 2 }

func Tuple() string { return format.Sprintf(two()) + format.Sprint(two()) }

func Constants(n uint8) string {
	const big, half = 1 << 40, 0.5
	return format.Sprintf("%d %v %v %c %d %t %s %v", int64(big), half, 'x', 'x', n<<1, n > 3, "lit", 1e3)
}

func Empty() (string, string, string) { return format.Sprint(), format.Sprintln(), format.Sprintf("") }

func Parenthesized(a, b string, n int) (string, int) {
	return (format.Sprintf)(("%s-%s"), (a), (a + b))[1:], len((format.Sprintf("%d.", n)))
}

func Positions(n int, ch []string) (out []string) {
	switch format.Sprintf("k%d", n) {
	case format.Sprintf("k%d", len(ch)):
		out = append(out, "same")
		fallthrough
	default:
		out = append(out, format.Sprintf("d%d", n))
	}
	for s := format.Sprintf("i%d", n); len(s) < 6 && s != format.Sprintf("x%d", n); s = format.Sprintf("%s%d", s, len(s)) {
		out = append(out, s)
	}
	if n > 5 {
		return out
	} else if s := format.Sprintf("e%d", 10/n); s != "" {
		out = append(out, s)
	}
	var (
		first  = n + 1
		second = format.Sprintf("s%d", first)
	)
	c := make(chan string, 1)
	select {
	case c <- format.Sprintf("c%d", n):
	default:
	}
	defer func(s string) { out = append(out, s) }(format.Sprintf("late%d", n))
	n++
	return append(out, second, format.Sprintf("%s%d", <-c, n))
}

func Unevaluated(next func() int) uintptr { return unsafe.Sizeof(format.Sprintf("n%d", next())) }

func Redeclared(s string, n int) string {
	{
		s := format.Sprintf("%s%d", s, n)
		n := format.Sprintf("%d%s", n, s)
		return s + n
	}
}

func TwoInOne(next func() int, p *int) string {
	bump := func() int { *p++; return next() }
	return strings.Join([]string{format.Sprintf("a%d", *p), format.Sprintf("b%d", bump()), format.Sprintf("c%d", *p)}, "")
}

func Embedded(w io.Writer, s string, n int) string {
	l := &logger{w: w}
	format.Fprintf(l, "%s%d", s, n)
	format.Fprintf(&l.Builder, "%s%d", s, l.Len())
	format.Fprintf(l.w, "%s%d", s, n)
	return l.String()
}

func Recovered(names []string, i int) (out string) {
	var buf bytes.Buffer
	defer func() {
		recover()
		out = buf.String()
	}()
	format.Fprintf(&buf, "before %s after", names[i])
	return ""
}

func Swapped(s string) (string, string) {
	a, b := new(bytes.Buffer), new(bytes.Buffer)
	w := a
	format.Fprintf(w, "<%s>", func() string { w = b; return s }())
	return a.String(), b.String()
}

func Reenters(depth uint8) string {
	var sb strings.Builder
	var walk func(n int) int
	walk = func(n int) int {
		if n > 0 {
			format.Fprintf(&sb, "(%d %d)", n*1000, walk(n-1))
		}
		return n
	}
	walk(int(depth % 4))
	return sb.String()
}

func Multiline(s string, n int) string {
	return format.Sprintf(`first %s
	second "%d"`+"\xff\x00",
		strings.Map(func(r rune) rune {
			// Comments stay.
			return r + 1
		}, s),
		n,
	)
}

func OneLine(n int) string {
	if n > 0 {
		return format.Sprintf("n%d", n)
	}
	return ""
}

func BytesThenEffect(b []byte) (string, int) {
	wipe := func() int { clear(b); return 0 }
	return format.Sprintf("<%s>", b), wipe()
}

func SumThenEffect(s *string, n int) (string, int) {
	grow := func() int { *s += "!"; return 0 }
	return *s + format.Sprintf("%d", n), grow()
}
