// Package foldcase compares text without regard to case, and without a copy in one case.
//
// Compare text in one case without allocating that copy of it.
//
// Before:
//
//	if strings.ToLower(c.Name) == strings.ToLower(name) {
//
// After:
//
//	if equalLower(c.Name, name) {
//
// It covers ToLower and ToUpper in a comparison, a switch, a map lookup or a search. strings.EqualFold
// differs on letters such as ſ, İ and ς, so it is used only against an ASCII constant that has no such
// twin.
package foldcase
