// Package rangecopy stops range loops from copying large elements.
//
// Point at a large element in a range loop instead of copying it.
//
// Before:
//
//	for _, v := range vehicles {
//		total += v.Speeds[slot]
//	}
//
// After:
//
//	for i := range vehicles {
//		v := &vehicles[i]
//		total += v.Speeds[slot]
//	}
//
// It covers slices and arrays whose elements have 128 bytes or more, and large arrays, which range
// copies whole. The loop must not change or keep its copy. Up to the last use of the copy, nothing
// in the loop or in what it calls may write to memory that could be an element, or synchronize with
// another goroutine.
package rangecopy
