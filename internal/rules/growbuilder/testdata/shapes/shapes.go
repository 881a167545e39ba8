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

func Plain(h *header, tag string) string {
	sb := new(strings.Builder)
	sb.WriteByte('<')
	sb.WriteString(h.name)
	if tag != "" {
		sb.WriteString(tag)
	}
	sb.WriteString(h.value)
	return sb.String()
}

func MaybeNil(h *header, tag string) string {
	var sb strings.Builder
	sb.WriteString(tag)
	if h != nil {
		sb.WriteString(h.name)
	}
	return sb.String()
}

func SkipsNil(headers []*header) string {
	var sb strings.Builder
	for _, h := range headers {
		if h != nil {
			sb.WriteString(h.name)
		}
	}
	return sb.String()
}

func Indexed(headers []header) string {
	var sb strings.Builder
	for i := 0; i < len(headers); i++ {
		sb.WriteString(headers[i].name)
	}
	return sb.String()
}

func Repeat(s string, n int) string {
	var sb strings.Builder
	for range n {
		sb.WriteString(s)
		sb.WriteByte(' ')
	}
	return sb.String()
}
