package shapes

import (
	"bytes"
	"errors"
	"strings"
	"unicode"
)

func Quote(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r == '"' {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

func Escape(text string) string {
	if text == "" {
		return text
	}
	out := make([]byte, 0, len(text)*2)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '<':
			out = append(out, "&lt;"...)
		case '&', '"':
			out = append(out, '&', c)
		default:
			out = append(out, c)
		}
	}
	return string(out)
}

func Unescape(s string) (string, error) {
	var (
		b    bytes.Buffer
		skip = 0
	)
	b.Grow(len(s))
	for i, c := range s {
		if skip > 0 {
			skip--
			continue
		}
		if c != '\\' {
			b.WriteRune(c)
			continue
		}
		if i+1 == len(s) {
			return "", errors.New("unfinished")
		}
		b.WriteByte(s[i+1] - 1)
		skip = 1
	}
	return b.String(), nil
}

func Snake(name string) string {
	var out []rune
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			out = append(out, '_')
		}
		out = append(out, r)
	}
	return string(out)
}

func Squeeze(s string) string {
	b := new(strings.Builder)
	blank := false
	for _, c := range []byte(s) {
		switch {
		case c > ' ':
			blank = false
			b.WriteByte(c)
		case !blank:
			blank = true
			b.WriteByte(' ')
		}
	}
	return b.String()
}
