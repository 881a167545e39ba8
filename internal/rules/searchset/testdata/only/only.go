package only

import "slices"

// The list has no other use, and goes.
func Distinct(names []string) (n int) {
	seen := make([]string, 0, len(names))
	for _, name := range names {
		if !slices.Contains(seen, name) {
			seen = append(seen, name)
			n++
		}
	}
	return n
}
