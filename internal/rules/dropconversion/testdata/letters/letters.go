package letters

import "strings"

func Vowels(s string) (n int) {
	for _, r := range s {
		if strings.Contains("aeioué", string(r)) {
			n++
		}
	}
	return n
}

func Digit(r rune) int { return strings.Index("0123456789abcdef", string(r)) }

// A byte from 0x80 on stands for the character of that number, not for itself.
func Ignored(s, ignore string) (found []bool) {
	for i := range len(s) {
		found = append(found, strings.ContainsAny(string(s[i]), ignore), strings.Contains(ignore, string(s[i])))
	}
	return found
}

func Latin(c byte) int { return strings.Index("\xe9\xff-ÿé", string(c)) }

// As a string, a rune that is not valid is U+FFFD. As a rune, U+FFFD finds any byte that is not valid.
func Replacement(r rune) bool           { return strings.Contains("a\ufffd", string(r)) }
func Invalid(r rune) bool               { return strings.Contains("a\xff", string(r|0xfffd)) }
func Unknown(chars string, r rune) bool { return strings.Contains(chars, string(r)) }

// The first argument panics first.
func Order(s string, sets []string) bool { return strings.ContainsAny(string(s[3]), sets[2]) }

func Haystack(r rune) bool { return strings.Contains(string(r), "") }
