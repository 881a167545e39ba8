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
// It covers Match, MatchString, MatchReader, Compile, MustCompile and their POSIX forms. The
// pattern must be constant and valid. The compiled expression must not be stored, returned or
// changed (Longest), in the function or in those that it is passed to.
//
// A loop over a list of constant patterns, in the function or in a private package variable that
// nothing changes, becomes a loop over the compiled list.
//
// A library compiles it on first use, with sync.OnceValue, so that its importers do not pay at start-up.
// So does any package whose initializers might reach the function before the variable is set.
package hoistregexp
