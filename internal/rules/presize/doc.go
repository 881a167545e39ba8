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
// After, above the same loop:
//
//	names := make([]string, 0, len(users))
//
// It covers range loops and counted loops, nested ones too. A loop that filters gets room for all its
// input. A size that could waste much memory is capped at 4,096 elements.
//
// A nil slice stays nil until its first element, and one that leaves the function gains no spare
// capacity. A result that fills under a quarter of its room is copied, so as not to keep the rest
// alive.
package presize
