package wiped

import "strings"

// The pool must not keep the strings alive.
func Joined(text string) string {
	var words []string
	for _, word := range strings.Fields(text) {
		if len(word) > 1 {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

// Nor those that lie past the end.
func Resolved(path string) string {
	var stack []string
	for _, name := range strings.Split(path, "/") {
		if name == "." && len(stack) > 0 {
			stack = stack[:len(stack)-1]
		} else {
			stack = append(stack, name)
		}
	}
	return strings.Join(stack, "/")
}
