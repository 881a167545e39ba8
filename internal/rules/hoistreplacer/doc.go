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
// The replacer must not be stored or returned.
package hoistreplacer
