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
// copies whole. The loop must not change or keep its copy, and no element may change while the copy is
// in use.
package rangecopy
