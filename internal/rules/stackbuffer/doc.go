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
// After:
//
//	key := make([]byte, 0, 256)
//	key = append(key, tenant...)
//	key = strconv.AppendInt(key, id, 10)
//	return index[string(key)]
//
// The compiler keeps a slice of constant capacity on the stack, and a longer content still moves
// to the heap. It covers a bytes.Buffer, a slice that is made with a length, and one that grows by a few
// appends or in a loop that cannot be counted.
//
// The buffer must die in the call and go to no interface. Nothing may be able to tell its capacity, or
// that it was nil.
package stackbuffer
