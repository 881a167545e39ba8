// Package cell writes the cells of a Markdown table.
package cell

import "strings"

// Escape returns text that cannot end its cell or its row.
func Escape(text string) string {
	var parts []string
	for i := range len(text) {
		switch text[i] {
		case '|':
			parts = append(parts, `\|`)
		case '\n':
			parts = append(parts, "<br>")
		default:
			parts = append(parts, text[i:i+1])
		}
	}
	return strings.Join(parts, "")
}
