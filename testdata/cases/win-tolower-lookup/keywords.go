// Package keywords finds the reserved words of a query.
package keywords

import "strings"

var reserved = map[string]bool{"select": true, "from": true, "where": true, "like": true}

// Count returns how many of the words are reserved.
func Count(words []string) int {
	n := 0
	for _, w := range words {
		if reserved[strings.ToLower(w)] {
			n++
		}
	}
	return n
}
