// Package guardlog keeps a disabled log call from building its arguments.
//
// Test a logger's own condition before building its arguments.
//
// Before:
//
//	s.debugf("got %v", header)
//
// After:
//
//	if s.verbose {
//		s.debugf("got %v", header)
//	}
//
// The function must be of the same package, and do nothing unless one condition holds. That condition
// and the arguments must have no effects, and the arguments must be unable to panic. Calls of log/slog
// are left alone: a handler that samples can tell how often it is asked.
package guardlog
