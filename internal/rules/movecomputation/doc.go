// Package movecomputation moves a computation to where it runs no more often than it has to.
//
// Compute a value once above its loop, or only in the branch that uses it.
//
// Before:
//
//	for _, u := range users {
//		if u.Login == strings.ToLower(name) {
//
// After:
//
//	lowerName := strings.ToLower(name)
//	for _, u := range users {
//		if u.Login == lowerName {
//
// The computation must have no effects, be unable to panic, and be sure to end. It may read numbers,
// strings and slices of them, which nothing on the way may change. A slice that the passes of a loop
// come to share must only be read.
package movecomputation
