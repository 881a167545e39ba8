// Package returninput returns a string as it is, where a loop would only copy it.
//
// Return the input when a loop would change nothing in it.
//
// Before:
//
//	var b strings.Builder
//	for _, r := range s {
//		if r == '"' {
//			b.WriteByte('\\')
//		}
//		b.WriteRune(r)
//	}
//	return b.String()
//
// After, above the same code:
//
//	if !strings.Contains(s, `"`) && utf8.ValidString(s) {
//		return s
//	}
//
// The result then shares the memory of the input, as that of strings.Map does. So neither the module
// nor a dependency may make strings with unsafe, and the result must not be kept for a part of a
// longer string.
package returninput
