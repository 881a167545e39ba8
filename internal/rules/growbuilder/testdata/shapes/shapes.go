package shapes

import (
	"bytes"
	"strings"
	"unicode"
)

type header struct{ name, value string }

func Upper(s string) string {
	var sb strings.Builder
	for _, r := range s {
		if r != ' ' {
			sb.WriteRune(unicode.ToUpper(r))
		}
	}
	return sb.String()
}

func Hex(data []byte) string {
	var buf bytes.Buffer
	for i := 0; i < len(data); i++ {
		buf.WriteByte("0123456789abcdef"[data[i]>>4])
		buf.WriteByte("0123456789abcdef"[data[i]&15])
	}
	return buf.String()
}

func Headers(headers []header, eol string) string {
	sb := strings.Builder{}
	for _, h := range headers {
		sb.WriteString(h.name)
		sb.WriteString(": ")
		sb.WriteString(h.value)
		sb.WriteString(eol)
	}
	sb.WriteString(eol)
	return sb.String()
}

func NilWhenEmpty(s string) []byte {
	var buf bytes.Buffer
	for _, r := range s {
		if r == 'a' {
			buf.WriteRune(r)
		}
	}
	return buf.Bytes()
}

func Pointers(headers []*header) string {
	var sb strings.Builder
	for _, h := range headers {
		sb.WriteString(h.name)
	}
	return sb.String()
}

func FirstWord(s string) string {
	var sb strings.Builder
	for _, r := range s {
		if r == ' ' {
			break
		}
		sb.WriteRune(r)
	}
	return sb.String()
}
