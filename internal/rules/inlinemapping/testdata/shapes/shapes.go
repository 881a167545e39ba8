package shapes

import (
	"strings"
	"unicode"
)

func clean(r rune) rune {
	if r <= ' ' || r == '=' || r == unicode.ReplacementChar {
		return -1
	}
	return r
}

func Key(key string) string { return strings.Map(clean, key) }

func Pair(key, value string) string { return strings.Map(clean, key) + "=" + strings.Map(clean, value) }

func Slug(title string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return '-' // and never two
		}
		return unicode.ToLower(r)
	}, strings.TrimSpace(title))
}
