package kinds

import (
	"bytes"
	"strings"
)

func quote(buf *bytes.Buffer, s string) { buf.WriteString(s); buf.WriteByte('"') }

func Buffer(words []string) string {
	var buf bytes.Buffer
	for _, w := range words {
		quote(&buf, w)
	}
	return buf.String()
}

func NilShows(s string) bool {
	buf := &bytes.Buffer{}
	if s != "" {
		buf.WriteString(s)
	}
	return buf.Bytes() == nil
}

func Sized(s string, n int) string {
	cell := make([]byte, n)
	copy(cell, s)
	return string(cell)
}

func Resliced(s string, n int) string {
	cell := make([]byte, n)
	copy(cell, s)
	return string(cell[:4])
}

func OpenLoop(s string) string {
	var lines []string
	for len(s) > 2 {
		lines, s = append(lines, s[:2]), s[2:]
	}
	return strings.Join(lines, "\n")
}
