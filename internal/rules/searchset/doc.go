// Package searchset replaces a search that a loop repeats by a set.
//
// Look a value up in a set, where a loop searches a list for it.
//
// Before:
//
//	for _, o := range orders {
//		if slices.Contains(blocked, o.Customer) {
//
// After:
//
//	inBlocked := make(map[string]bool, len(blocked))
//	for _, v := range blocked {
//		inBlocked[v] = true
//	}
//	for _, o := range orders {
//		if inBlocked[o.Customer] {
//
// It covers slices.Contains, a function that does the same, and an inner loop that stops at its first
// match. The list must hold strings or integers. The loop may not change it, unless it starts empty
// and is only appended to, one value at a time.
package searchset
