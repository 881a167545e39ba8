// Package hoistreplacer builds constant string replacers once.
//
// Build a constant strings.Replacer once.
//
// Before:
//
//	func escape(title string) string {
//		return strings.NewReplacer("&", "&amp;", "<", "&lt;").Replace(title)
//	}
//
// After:
//
//	var titleReplacer = strings.NewReplacer("&", "&amp;", "<", "&lt;")
//
//	func escape(title string) string {
//		return titleReplacer.Replace(title)
//	}
//
// The strings must be constant and come in pairs, and the replacer must not be stored or returned.
// A Replacer builds its tables on first use, so the variable costs next to nothing at start-up.
package hoistreplacer
