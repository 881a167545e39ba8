// Package hoistregexp compiles constant regular expressions once.
//
// Compile a constant regular expression once.
//
// Before:
//
//	func valid(sku string) bool {
//		ok, _ := regexp.MatchString("^[A-Z]+-[0-9]+$", sku)
//		return ok
//	}
//
// After:
//
//	var skuPattern = regexp.MustCompile("^[A-Z]+-[0-9]+$")
//
//	func valid(sku string) bool {
//		ok := skuPattern.MatchString(sku)
//		return ok
//	}
//
// It covers Match, MatchString, MatchReader, Compile, MustCompile, their POSIX forms, and a loop over
// a list of constant patterns. The compiled expression must not be stored, returned or changed.
//
// A library compiles it on first use, so that its importers do not pay at start-up.
package hoistregexp
