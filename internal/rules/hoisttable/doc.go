// Package hoisttable builds constant tables once.
//
// Build a constant table once.
//
// Before:
//
//	func digits(currency string) int {
//		minor := map[string]int{"JPY": 0, "KWD": 3}
//		return minor[currency]
//	}
//
// After:
//
//	var digitsMinor = map[string]int{"JPY": 0, "KWD": 3}
//
//	func digits(currency string) int {
//		return digitsMinor[currency]
//	}
//
// It covers map, slice and array literals, nested ones too, of constants, of compiled regular
// expressions, and of function literals that use no variable or function of the package. It also
// covers a function that only returns one, if all its callers only read it.
//
// Nothing may change, keep or return the table or a part of it that is shared, in the function or in
// those that it is passed to.
//
// A library builds a map of more than eight entries, or a table of regular expressions, on first use.
// So does any package whose initializers might reach the function before the variable is set.
package hoisttable
