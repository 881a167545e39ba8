// Package growbuilder sizes a builder before it is filled.
//
// Grow a strings.Builder once, to the size that will be written.
//
// Before:
//
//	var sb strings.Builder
//	for _, r := range s {
//		sb.WriteRune(unicode.ToUpper(r))
//	}
//
// After, above the loop:
//
//	sb.Grow(len(s))
//
// The builder, or a bytes.Buffer that is read only by String, must be a local variable. It is filled
// by plain statements, or by one loop that runs to its end. A result that fills little of the room is
// copied, so as not to keep the rest alive.
package growbuilder
