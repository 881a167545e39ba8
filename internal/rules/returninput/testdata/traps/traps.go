package traps

import "strings"

// A byte beyond ASCII becomes two.
func Latin(s string) string {
	var b strings.Builder
	for i := range len(s) {
		if s[i] != ',' {
			b.WriteRune(rune(s[i]))
		}
	}
	return b.String()
}

// A rune beyond ASCII loses its high bits, or all but its first byte.
func Truncates(s string) string {
	var b strings.Builder
	for i, r := range s {
		if r != ',' {
			b.WriteByte(s[i])
		}
	}
	return b.String()
}

func Accents(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r == 'é' {
			r = 'e'
		}
		b.WriteRune(r)
	}
	return b.String()
}

func Copies(s string) string {
	var b strings.Builder
	for i := range len(s) {
		b.WriteByte(s[i])
	}
	return b.String()
}

func Counts(s string, n *int) string {
	var b strings.Builder
	for _, r := range s {
		*n++
		if r != ',' {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func Limits(s string) string {
	var b strings.Builder
	for i, r := range s {
		if i > 3 || r == ',' {
			continue
		}
		b.WriteRune(r)
	}
	return b.String()
}

func SkipsFirst(s string) string {
	var b strings.Builder
	first := true
	for _, r := range s {
		if first || r == ',' {
			first = false
			continue
		}
		b.WriteRune(r)
	}
	return b.String()
}

func Toggles(s string) string {
	var b strings.Builder
	seen := false
	for _, r := range s {
		if !seen && r != ',' {
			b.WriteRune(r)
		}
		seen = true
	}
	return b.String()
}

func Prefixed(s string) string {
	var b strings.Builder
	b.WriteByte('>')
	for _, r := range s {
		if r != ',' {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func GrowsBy(s string, n int) string {
	var b strings.Builder
	b.Grow(n)
	for _, r := range s {
		if r != ',' {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func EveryOther(s string) string {
	var b strings.Builder
	for i := 0; i < len(s); i += 2 {
		if s[i] != ',' {
			b.WriteByte(s[i])
		}
	}
	return b.String()
}

func clean(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r != '-' {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Each key would keep its whole line alive.
func Keys(lines []string) (keys []string) {
	for _, line := range lines {
		key, _, _ := strings.Cut(line, " ")
		keys = append(keys, clean(key))
	}
	return keys
}

func Accumulates(s string) string {
	all = append(all[:0], '>')
	for _, c := range []byte(s) {
		if c != ',' {
			all = append(all, c)
		}
	}
	return string(all)
}

var all []byte

func set(flag *bool) int { *flag = true; return 0 }

func SetInItsGroup(s string) string {
	var (
		drop = false
		_    = set(&drop)
	)
	var b strings.Builder
	for _, r := range s {
		if !drop && r != ',' {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func Head(line string) string {
	var head = line[:len(line)/2]
	var b strings.Builder
	for _, r := range head {
		if r != ',' {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// With all the rules, use-builder gives s another type.
func QuotedWords(words []string) string {
	s := ""
	for _, w := range words {
		s += w
	}
	var sb strings.Builder
	sb.Grow(8)
	for _, r := range s {
		if r == '"' {
			sb.WriteByte('\\')
		}
		sb.WriteRune(r)
	}
	return sb.String()
}
