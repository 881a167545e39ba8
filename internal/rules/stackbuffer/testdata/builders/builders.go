package builders

import (
	"fmt"
	"strings"
)

func Snake(s string, tail []byte) string {
	b := strings.Builder{}
	b.Grow(len(s) + 2) // room for two marks
	for _, c := range []byte(s) {
		if 'A' <= c && c <= 'Z' && b.Len() > 0 {
			b.WriteByte('_')
			b.WriteString(strings.Repeat("-", b.Len()%3))
		}
		b.WriteByte(c | 0x20)
	}
	b.WriteRune(rune(len(s) - 1))
	b.Write(tail)
	return b.String()
}

func Twice(s string) (first, second string) {
	var b strings.Builder
	b.Grow(len(s))
	for i := range len(s) {
		b.WriteByte(s[i] ^ 1)
	}
	first = b.String()
	b.WriteString(s)
	return first, b.String()
}

func MayBeNegative(s string, room int8) string {
	var b strings.Builder
	b.Grow(int(room))
	for i := range len(s) {
		b.WriteByte(s[i] ^ 1)
	}
	return b.String()
}

func ReadInTheLoop(s string) (prefixes []string) {
	var b strings.Builder
	b.Grow(len(s))
	for i := range len(s) {
		b.WriteByte(s[i] ^ 1)
		prefixes = append(prefixes, b.String())
	}
	return prefixes
}

func Lent(s string, extra any) string {
	var b strings.Builder
	b.Grow(len(s))
	for i := range len(s) {
		b.WriteByte(s[i] ^ 1)
	}
	fmt.Fprint(&b, extra)
	return b.String()
}

func Measured(s string) (string, bool) {
	var b strings.Builder
	b.Grow(len(s))
	for i := range len(s) {
		b.WriteByte(s[i] ^ 1)
	}
	return b.String(), b.Cap() > 200
}

func Captured(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	mark := func() byte { b.WriteByte('<'); return '>' }
	for range s {
		b.WriteByte(mark())
	}
	return b.String()
}

func InPieces(words []string) string {
	var b strings.Builder
	b.Grow(len(words))
	for _, word := range words {
		b.WriteString(word)
	}
	return b.String()
}
