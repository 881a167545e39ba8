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
// It covers Split, SplitN, SplitAfter, Fields and FieldsFunc of strings and bytes. A result that is
// ranged over becomes an iterator, or a loop over Cut before Go 1.24. One that is only counted
// becomes Count, and one of which two parts are used becomes Cut, or a copy of it before Go 1.18.
//
// Any other result that stays in its function is kept on the stack by a small helper, which falls
// back to the library when there are too many parts. Too few parts still panic where they did. An
// Errorf that prints them gets a copy.
package avoidsplit
