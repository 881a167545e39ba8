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
// The function type must be private to one file, and its values must stay with one receiver. The rule
// also binds a method value once, above a loop that hands it on in every pass.
package methodvalue
