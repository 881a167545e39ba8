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
// must be constant, with the verbs %s %v %d %q %x %X %o %b %t %c %e %f %g, widths, and precisions
// of floats. A width adds a small helper function to the package.
//
// The operands must be strings, bytes, numbers or booleans. A String or Error method is called
// directly only if it cannot panic and the value cannot be nil, because fmt prints both as text.
//
// A strings.Builder or bytes.Buffer gets the parts one by one. Any other writer still gets one Write.
package expandformat
