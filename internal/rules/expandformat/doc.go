// Package expandformat does the work of fmt at compile time.
//
// Replace fmt by concatenation, strconv or appends.
//
// Before:
//
//	return fmt.Sprintf("%s/%d", region, tenant)
//
// After:
//
//	b := make([]byte, 0, 128) // stays on the stack
//	b = append(b, region...)
//	b = append(b, '/')
//	b = strconv.AppendUint(b, tenant, 10)
//	return string(b)
//
// It covers Sprint, Fprint and Append with their f and ln forms, and Errorf without %w. The format
// must be constant, but for one width or precision. It may have the verbs %s %v %+v %d %+d %q %x %#x
// %X %o %b %t %c %e %f %g, widths, and precisions of floats.
//
// The operands must be strings, bytes, numbers or booleans, or have a String or Error method that
// cannot panic. A lone any gets a type switch. A strings.Builder or bytes.Buffer gets the parts one
// by one. Any other writer still gets one Write.
package expandformat
