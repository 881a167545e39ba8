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
// It covers map, slice and array literals of constants, compiled regular expressions and
// self-contained function literals, and a function that only returns such a table. Nothing may change
// or keep the table.
//
// A library builds a map of more than eight entries, or a table of regular expressions, on first use.
package hoisttable
