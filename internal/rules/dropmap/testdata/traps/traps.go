package traps

import "slices"

// A key that is deleted and added again may come twice.
func Again(n int) int {
	queue := map[int]bool{}
	queue[n] = true
	seen := map[int]bool{}
	for k := range queue {
		if !queue[k] {
			delete(queue, k)
			queue[k] = true
		}
		seen[k] = true
	}
	return len(seen)
}

// With all the rules, presize copies the header of the second loop.
func Letters(all map[string]bool) []byte {
	names := map[string]bool{}
	for name := range all {
		names[name] = true
	}
	letters := []byte{}
	for name := range names {
		letters = append(letters, name...)
	}
	slices.Sort(letters)
	return letters
}
