// Package presize gives slices and maps the capacity that a loop will fill.
//
// Give a slice or map the capacity that a loop will fill.
//
// Before:
//
//	names := []string{}
//	for _, u := range users {
//		names = append(names, u.Name)
//	}
//
// After:
//
//	names := make([]string, 0, len(users))
//	for _, u := range users {
//		names = append(names, u.Name)
//	}
//
// It covers range loops and counted loops, several appends in one pass, and a loop within a loop.
// A loop that filters gets room for all its input, or for 4,096 elements if they are far larger than the
// input's. A nil slice stays nil until its first element, and a caller's slice is grown only if it is full.
// A count that may be negative is tested first. One that is not the length of anything, in a loop
// that may fail or repeat the keys of a map, is capped, since it may be far more than is added.
//
// Nothing may read the capacity, append to the slice into another variable, or hold on to it or
// to one of its elements before the loop ends. A slice that leaves the function has no spare
// capacity, which two appends to it would share. If it fills under a quarter of its room it is copied
// first, and so is such a map, so that a small result does not keep a large allocation alive.
package presize
