// Package inlinemapping replaces strings.Map by a loop that calls its function directly.
//
// Give strings.Map's function a loop of its own, where the compiler can inline it.
//
// Before:
//
//	key = strings.Map(clean, key)
//
// After, with that loop in a helper:
//
//	key = mapClean(key)
//
// The function must be a short one of the package, or a self-contained literal.
package inlinemapping
