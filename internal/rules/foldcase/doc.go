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
// strings.EqualFold is not the same test: it differs on letters such as ſ, İ and ς. It is used only
// against an ASCII constant for which no such letter exists; otherwise a small helper maps one rune at
// a time. For a switch, a map lookup or a search, the text is mapped into a buffer on the stack.
// ToUpper is treated like ToLower, and bytes.Equal like ==.
package foldcase
