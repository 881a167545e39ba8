package awkward

import (
	"runtime"
	"strings"
)

const comma = ","

type row struct{ cells string }

type answer bool

func Shadows(comma2 string) (out []string) {
	for i, comma := range strings.Split(comma2, comma) {
		out = append(out, strings.Repeat(comma, i%3))
	}
	return out
}

func Literal(s string) (n int) {
	parts := strings.Split(row{s}.cells, ",")
	for i := range parts {
		n += i
	}
	return n
}

func Jumps(s string) (out []string) {
	defer func() { out = append(out, "end") }()
lines:
	for i, line := range strings.Split(s, "\n") {
		for _, w := range strings.Fields(line) {
			defer func() { out = append(out, w) }()
			if w == "a" {
				continue lines
			}
			if i > 2 {
				break lines
			}
		}
	}
	return out
}

func Skips(s string) (n int) {
	for i, p := range strings.Split(s, ",") {
		i += len(p)
		n += i
	}
	return n
}

func Outlives(s string) (i int, last string) {
	for i, last = range strings.Split(s, ",") {
	}
	return i, last
}

func Previous(lines []string) (out []string) {
	var previous []string
	for _, line := range lines {
		current := strings.Split(line, ",")
		if previous != nil {
			out = append(out, previous[0]+current[0])
		}
		previous = current
	}
	return out
}

func Closures(lines []string) (out []string) {
	var later []func() string
	for _, line := range lines {
		parts := strings.Split(line, ",")
		later = append(later, func() string { return parts[len(parts)-1] })
	}
	for _, f := range later {
		out = append(out, f())
	}
	return out
}

func Reslices(s string) []string {
	parts := strings.SplitN(s, ",", 3)
	return append([]string(nil), parts[:3]...)
}

func Named(s string) answer {
	kv := strings.SplitN(s, "=", 2)
	return len(kv) == 2
}

func Negated(s string) string {
	kv := strings.Split(s, "=")
	if !(len(kv) == 2) || len(kv) != 2 == true {
		return kv[0]
	}
	return "pair"
}

func Target(s string, m map[string]any) {
	var first any
	first = strings.Split(s, ",")[0]
	m[s] = strings.Split(s, ";")[0]
	m["first"] = first
}

func Nested(s string) string {
	return strings.Split(strings.Split(s, "/")[1], strings.Fields(s)[0])[0]
}

func Recovers(s string) (n int) {
	defer func() {
		for range strings.Split(s, ",") {
			if recover() != nil {
				n++
			}
		}
	}()
	panic(s)
}

func CountsFrames(s string) (n int) {
	var frames [64]uintptr
	outside := runtime.Callers(0, frames[:])
	for range strings.Split(s, ",") {
		n += runtime.Callers(0, frames[:]) - outside
	}
	return n
}

func Empty(s string) (n int) {
	for i := range strings.Split(s, ",") {
		n = i
	}
	for range strings.Split(s, "") {
	}
	return n
}

func Again(s string) (out []string) {
	parts := strings.Split(s, ",")
	for range 2 {
		for _, p := range parts {
			out = append(out, p)
		}
	}
	return out
}

func Hidden(s string) string {
	kv := strings.Split(s, comma)
	comma := "x"
	if len(kv) != 2 {
		return comma
	}
	return kv[1]
}
