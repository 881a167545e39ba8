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
// It covers local variables, fields and package variables that nothing else may set during the loop.
// It also covers a string that grows at the front, and a list of strings that is made only to be
// joined.
package usebuilder
