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
// may have the verbs %s %v %+v %d %+d %q %x %#x %X %o %b %t %c %e %f %g, widths, and precisions of floats.
// A width adds a small helper function to the package.
//
// The format must be constant, but for one width or precision: it may be chosen among constants that
// differ in that number, or be built around it, as by Sprintf("%%.%df", digits). The old code then stays
// for a number that fmt would refuse.
//
// The operands must be strings, bytes, numbers or booleans. A String or Error method is called
// directly only if it cannot panic and the value cannot be nil, because fmt prints both as text.
//
// A strings.Builder or bytes.Buffer gets the parts one by one. Any other writer still gets one Write.
package expandformat
