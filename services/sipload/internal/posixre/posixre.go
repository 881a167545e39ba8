// Package posixre compiles POSIX extended regular expressions as glibc reads them.
//
// Neither [regexp.Compile] nor [regexp.CompilePOSIX] does so unaided. In glibc a dot
// crosses line ends, the longest alternative wins, a backslash in brackets is itself,
// no repetition is lazy, \< and \> are word edges, and \d is the letter d.
//
// Three things still differ: back-references are refused, \< and \> each match both
// edges of a word, and bytes that are not UTF-8 all match one another.
package posixre

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Compile translates and compiles pattern.
func Compile(pattern string) (*regexp.Regexp, error) {
	translated, err := translate(string([]rune(pattern))) // stray bytes become U+FFFD, as they do in the text
	if err != nil {
		return nil, err
	}
	re, err := regexp.Compile("(?s)" + translated)
	if err != nil {
		return nil, err
	}
	re.Longest()
	return re, nil
}

var (
	escapes = map[byte]string{
		'w': `\w`, 'W': `\W`, 's': `[[:space:]]`, 'S': `[^[:space:]]`,
		'b': `\b`, 'B': `\B`, '<': `\b`, '>': `\b`, '`': `\A`, '\'': `\z`,
	}
	repetition = regexp.MustCompile(`^(?:[*+?]|\{\d*,\d*\}|\{\d+\})`)
	className  = regexp.MustCompile(`^\[:[a-z]+:\]`)
	collating  = regexp.MustCompile(`^\[[.=](.)[.=]\]`)
)

func translate(pattern string) (string, error) {
	var (
		out      []byte
		groups   []int // where each open group starts in out
		atom     int   // where the last atom starts in out
		repeated bool  // whether that atom is already repeated
	)
	for pattern != "" {
		if op := repetition.FindString(pattern); op != "" {
			if len(out) == 0 || len(groups) > 0 && groups[len(groups)-1] == len(out)-1 {
				return "", fmt.Errorf("nothing to repeat before %q", op)
			}
			if repeated { // x*? is (x*)?, not a lazy star
				out = append(slices.Insert(out, atom, []byte("(?:")...), ')')
			}
			out = append(out, strings.Replace(op, "{,", "{0,", 1)...)
			pattern, repeated = pattern[len(op):], true
			continue
		}
		text, n, err := translateAtom(pattern)
		if err != nil {
			return "", err
		}
		atom, repeated = len(out), false
		switch {
		case text == "(":
			groups = append(groups, atom)
		case text == ")" && len(groups) == 0:
			text = `\)`
		case text == ")":
			atom, groups = groups[len(groups)-1], groups[:len(groups)-1]
		}
		out, pattern = append(out, text...), pattern[n:]
	}
	return string(out), nil
}

// translateAtom returns the Go form of what starts pattern, and its length there.
func translateAtom(pattern string) (text string, n int, err error) {
	if pattern[0] == '[' {
		return translateBrackets(pattern)
	}
	if pattern[0] != '\\' {
		r := firstRune(pattern)
		return r, len(r), nil
	}
	if len(pattern) == 1 {
		return "", 0, errors.New("trailing backslash")
	}
	if c := pattern[1]; '1' <= c && c <= '9' {
		return "", 0, fmt.Errorf(`back-reference \%c is not supported`, c)
	}
	if text, ok := escapes[pattern[1]]; ok {
		return text, 2, nil
	}
	r := firstRune(pattern[1:])
	return regexp.QuoteMeta(r), 1 + len(r), nil
}

func translateBrackets(pattern string) (text string, n int, err error) {
	n = 1
	if strings.HasPrefix(pattern, "[^") {
		n = 2
	}
	var out strings.Builder
	out.WriteString(pattern[:n])
	for first := n; n < len(pattern); {
		rest := pattern[n:]
		if rest[0] == ']' && n > first {
			return out.String() + "]", n + 1, nil
		}
		if class := className.FindString(rest); class != "" {
			out.WriteString(class)
			n += len(class)
			continue
		}
		if m := collating.FindStringSubmatch(rest); m != nil {
			fmt.Fprintf(&out, `\x{%x}`, []rune(m[1])[0])
			n += len(m[0])
			continue
		}
		r := firstRune(rest)
		out.WriteString(regexp.QuoteMeta(r))
		n += len(r)
	}
	return "", 0, errors.New("missing ]")
}

func firstRune(s string) string {
	for i := range s {
		if i > 0 {
			return s[:i]
		}
	}
	return s
}
