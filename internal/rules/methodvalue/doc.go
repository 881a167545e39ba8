// Package methodvalue avoids the closure that each bound method value allocates.
//
// Stop allocating a closure for each bound method value.
//
// Before:
//
//	type stateFn func() stateFn
//
//	func (p *Parser) start() stateFn { return p.readName }
//
//	for state := p.start; state != nil; state = state() {
//	}
//
// After:
//
//	type stateFn func(*Parser) stateFn
//
//	func (p *Parser) start() stateFn { return (*Parser).readName }
//
//	for state := (*Parser).start; state != nil; state = state(p) {
//	}
//
// The function type must be private to one file, and its values must only pass between the methods,
// fields and local variables of one receiver, so that each is called on the receiver it was bound to.
//
// A method value that a loop hands on in every pass is bound once, above the loop, if its receiver
// is a pointer that never changes.
package methodvalue
