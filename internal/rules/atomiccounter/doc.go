// Package atomiccounter replaces a mutex that guards one integer with an atomic.
//
// Replace a mutex that guards one integer with an atomic.
//
// Before:
//
//	var visitors struct {
//		sync.Mutex
//		n int
//	}
//
//	visitors.Lock()
//	visitors.n++
//	number := visitors.n
//	visitors.Unlock()
//
// After:
//
//	var visitors struct {
//		n atomic.Int64
//	}
//
//	number := int(visitors.n.Add(1))
//
// Everything done under the lock must be one load, store, swap or addition of that integer. Neither
// the mutex nor the integer may be exported, or be used by another file. It needs Go 1.19.
package atomiccounter
