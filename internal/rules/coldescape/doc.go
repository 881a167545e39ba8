// Package coldescape keeps a value off the heap when only one branch needs it there.
//
// Move a value to the heap only in the branch that needs it there.
//
// Before:
//
//	span := Span{Start: start, End: end}
//	if span.End < span.Start {
//		return 0, &RangeError{&span}
//	}
//	return span.End - span.Start, nil
//
// After, at the top of the branch:
//
//	span := span // only this copy goes to the heap
//
// It covers variables, parameters, and pointers to a new struct, whose address goes nowhere outside
// such branches. A value with a lock is never copied.
package coldescape
