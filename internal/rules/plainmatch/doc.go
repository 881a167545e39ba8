// Package plainmatch replaces simple patterns by the loops that they stand for.
//
// Match a simple pattern, or a set of characters, with plain code.
//
// Before:
//
//	var digits = regexp.MustCompile(`^[0-9]+$`)
//
//	if digits.MatchString(id) {
//
// After, with a loop over the bytes in a helper:
//
//	if matchDigits(id) {
//
// It covers IndexAny and ContainsAny, a Match of a literal or of a short anchored pattern that never
// backtracks, and Match, ReplaceAllString or FindAllString of one class. Only ASCII characters may be
// named, and the pattern must be in a private package variable that nothing changes.
package plainmatch
