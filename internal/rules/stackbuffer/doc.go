// Package stackbuffer starts short-lived slices on the stack.
//
// Start a short-lived slice on the stack.
//
// Before:
//
//	var key []byte
//	key = append(key, tenant...)
//	key = strconv.AppendInt(key, id, 10)
//	return index[string(key)]
//
// After, as the first line:
//
//	key := make([]byte, 0, 256)
//
// It covers slices, bytes.Buffer, and a strings.Builder that is filled byte by byte. The buffer must
// die in the call and go to no interface. Nothing may be able to tell its capacity, or that it was nil.
package stackbuffer
