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
// The function must be of the same package, and do nothing unless one condition holds. Neither that
// nor the arguments may have effects. Calls of log/slog are left alone: a handler that samples can
// tell how often it is asked.
package guardlog
