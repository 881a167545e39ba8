// Package usebuilder collects a string that grows in a loop in a strings.Builder.
//
// Collect a string that grows in a loop in a strings.Builder.
//
// Before:
//
//	text := site
//	for _, c := range crumbs {
//		text += c.Label
//	}
//	return text
//
// After:
//
//	var text strings.Builder
//	text.WriteString(site)
//	for _, c := range crumbs {
//		text.WriteString(c.Label)
//	}
//	return text.String()
//
// The string must be a local variable whose address is not taken and that no closure assigns. Every
// read sees the text so far. A parameter, a result, or a variable that is also assigned in other ways
// keeps its type, and a builder stands in for it during the loop.
//
// A field or a package variable is set from the builder after each write, if nothing else in the loop
// may set it. A string that grows at the front is joined once, after the loop. Strings that are made
// only to be appended to a list and joined are written to a builder instead.
package usebuilder
