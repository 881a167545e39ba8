// Package avoidsplit splits text without allocating a slice of its parts.
//
// Split text without allocating the slice of parts.
//
// Before:
//
//	for _, item := range strings.Split(header, ",") {
//		name := strings.Split(item, ";")[0]
//
// After:
//
//	for item := range strings.SplitSeq(header, ",") {
//		name, _, _ := strings.Cut(item, ";")
//
// It covers Split, SplitN, SplitAfter, Fields and FieldsFunc of strings and bytes. The result becomes
// an iterator, a Count or a Cut where it can. Any other that stays in its function is kept on the
// stack by a small helper. Too few parts still panic where they did.
package avoidsplit
