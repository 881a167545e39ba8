package continued

import (
	"regexp"
	"strings"
)

// Each pass adds once, by one way or the other.
func Cleaned(names []string) []string {
	var out []string
	for _, name := range names {
		if name == "" {
			out = append(out, "-")
			continue
		}
		out = append(out, strings.ToLower(name))
	}
	return out
}

// These may add nothing, and so must stay nil.
func Filtered(names []string) []string {
	var out []string
	for _, name := range names {
		if len(name) > 1 {
			if name[0] < 'a' {
				continue
			}
			out = append(out, name)
			continue
		}
		out = append(out, "-")
	}
	return out
}

func Spread(rows [][]int) []int {
	var out []int
	for _, row := range rows {
		if len(row) > 1 {
			continue
		}
		out = append(out, row...)
	}
	return out
}

func Outer(rows [][]int, columns []int) []int {
	var out []int
rows:
	for _, row := range rows {
		for _, c := range columns {
			if c > len(row) {
				continue rows
			}
			out = append(out, c)
		}
	}
	return out
}

// The inner continue skips the last addition too.
func Nested(numbers []int) []int {
	var out []int
	for _, n := range numbers {
		if n > 0 {
			if n > 3 {
				out = append(out, 3)
				continue
			}
			out = append(out, n)
		} else {
			out = append(out, 0)
		}
		out = append(out, -1)
	}
	return out
}

var word = regexp.MustCompile(`\pL+`)

func Words(text string) []string {
	var out []string
	for _, w := range word.FindAllString(text, -1) {
		out = append(out, strings.ToLower(w))
	}
	return out
}
