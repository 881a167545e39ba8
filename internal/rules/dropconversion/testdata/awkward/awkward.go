package awkward

import (
	"bytes"
	"strings"
)

type raw []byte

func Named(r raw) bool { return strings.HasPrefix(string(r), "a") }

func Deferred(out *bytes.Buffer, b []byte) {
	defer out.WriteString(string(b))
	clear(b)
}

func Switch(b []byte) int {
	blank := func() string { clear(b); return "a" }
	switch strings.TrimSpace(string(b)) {
	case blank():
		return 1
	case "b":
		return 2
	}
	return 0
}

func Later(b []byte, known map[string]int) (int, bool, int) {
	wipe := func() int { clear(b); return 0 }
	return known[strings.TrimSpace(string(b))], strings.TrimSpace(string(b)) == "a", wipe()
}

func Element(b []byte) bool {
	text := string(b)
	if len(b) > 0 {
		b[0] = 'a'
	}
	return text == "a"
}

func Resliced(b []byte) bool {
	text := string(b)
	b = nil
	return strings.Contains(text, "a") && b == nil
}

func Twice(b []byte) bool {
	text := string(b)
	return strings.HasPrefix(text, text[:1]) || strings.Contains(text, text)
}

func Overlaps(b []byte) ([]byte, int) {
	return append(b[:0], strings.TrimSpace(string(b))...), copy(b, strings.TrimLeft(string(b), "a"))
}

func CopiesTwice(b []byte) []byte {
	text := string(b)
	copy(b, "zz")
	return append(b, text...)
}

func Modified(s string) string {
	b := []byte(s)
	if bytes.HasPrefix(b, []byte("a")) {
		b[0] = 'b'
	}
	return string(b)
}

func Unused(s string, b []byte) {
	bytes.Equal([]byte(s), b)
	_ = []byte(string(b))
}

func Interface(b []byte, v any) bool { return v == strings.TrimSpace(string(b)) }

func Loop(b []byte) (n int) {
	text := string(b)
	for i := range b {
		n += strings.Count(text, "a")
		b[i] = 'a'
	}
	return n
}

func EqualThenEffect(s string, b []byte) (bool, int) {
	wipe := func() int { clear(b); return 0 }
	return bytes.Equal([]byte(s), b), wipe()
}
