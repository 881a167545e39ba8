package poolcheck

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/effects"
)

// A loan is a pooled object that a function passes to a callback, and puts back before it returns.
type loan struct {
	Made     bool
	Callback int // the input
	Param    int // the callback's
}

// noteLoan notes a call that passes the object to one of the function's parameters.
func (w *walk) noteLoan(s *state, call *ssa.CallCommon) {
	callback, ok := call.Value.(*ssa.Parameter)
	if !ok || call.IsInvoke() {
		return
	}
	if i := slices.IndexFunc(call.Args, func(v ssa.Value) bool { return s.refOf(v).Relation == same }); i >= 0 {
		s.lent = loan{true, inputIndex(w.fn, callback), i}
	}
}

// loansOf returns the loans after which fn puts the object back on every path.
func (c *checker) loansOf(fn *ssa.Function) []loan {
	if !slices.ContainsFunc(fn.Params, func(p *ssa.Parameter) bool { return effects.Is[*types.Signature](p.Type()) }) {
		return nil
	}
	var loans []loan
	for _, start := range c.releasedIn(fn) {
		w := c.follow(fn, start)
		leaks := func(e exit) bool { return e.lent.Made && !e.Released && !e.oversize }
		if w.gaveUp || slices.ContainsFunc(w.exits, leaks) {
			continue
		}
		for _, e := range w.exits {
			if e.lent.Made && !slices.Contains(loans, e.lent) {
				loans = append(loans, e.lent)
			}
		}
	}
	return loans
}

// keptFromLoans returns an origin for each of fn's variables in which a callback leaves a reference to what it was lent.
func (c *checker) keptFromLoans(fn *ssa.Function) []origin {
	var origins []origin
	for instr := range instructions(fn) {
		call, ok := instr.(*ssa.Call)
		if !ok {
			continue
		}
		for _, l := range c.summaryOf(&call.Call).Loans {
			closure, ok := inputsTo(&call.Call)[l.Callback].(*ssa.MakeClosure)
			if !ok {
				continue
			}
			callback := closure.Fn.(*ssa.Function)
			for _, e := range c.summarize(callback).Effects {
				for _, o := range e.Outcomes {
					captured, lent := o.Kept.Input-len(callback.Params), e.Input == l.Param && !e.Indirect
					inVariable := o.Kept.How != "" && o.Kept.Path == ""
					if lent && inVariable && captured >= 0 {
						origins = append(origins, origin{at: call, cell: placeOf(closure.Bindings[captured]), putBack: true})
					}
				}
			}
		}
	}
	return origins
}

// A lease is a pooled object that a function returns together with a func() that puts it back. The zero value is none.
type lease struct{ Object, Release int } // indexes of results

// leaseOf returns the lease that fn gives wherever it returns a function that is not nil.
func (c *checker) leaseOf(fn *ssa.Function) lease {
	var found lease
	for instr := range instructions(fn) {
		ret, ok := instr.(*ssa.Return)
		if !ok {
			continue
		}
		for i, v := range ret.Results {
			if _, isNil := v.(*ssa.Const); isNil || !effects.Is[*types.Signature](v.Type()) {
				continue
			}
			object := slices.IndexFunc(ret.Results, func(object ssa.Value) bool { return c.onlyReleases(v, object) })
			if object < 0 || found != (lease{}) && found != (lease{object, i}) {
				return lease{}
			}
			found = lease{object, i}
		}
	}
	return found
}

// onlyReleases reports whether v is a func() that puts the object back each time that it is called.
func (c *checker) onlyReleases(v, object ssa.Value) bool {
	closure, ok := v.(*ssa.MakeClosure)
	if !ok || effects.Loaded(object) == nil {
		return false
	}
	fn := closure.Fn.(*ssa.Function)
	if len(fn.Params) > 0 || fn.Signature.Results().Len() > 0 {
		return false
	}
	return slices.ContainsFunc(c.summarize(fn).Effects, func(e effect) bool {
		return e.Indirect && e.Path == "" && closure.Bindings[e.Input] == effects.Loaded(object) &&
			!slices.ContainsFunc(e.Outcomes, func(o outcome) bool { return !o.Released || o.Cleared })
	})
}

// leased returns the object that call puts back, if it calls the function of a lease.
func (c *checker) leased(call *ssa.CallCommon) ssa.Value {
	release, ok := call.Value.(*ssa.Extract)
	if !ok || call.IsInvoke() {
		return nil
	}
	if from, ok := release.Tuple.(*ssa.Call); ok {
		if l := c.summaryOf(&from.Call).Lease; l != (lease{}) && l.Release == release.Index {
			return effects.Result(from, l.Object)
		}
	}
	return nil
}

// inputsOfCall is inputsTo, but knows that the one input of a lease's function is its object.
func (c *checker) inputsOfCall(call *ssa.CallCommon) []ssa.Value {
	if object := c.leased(call); object != nil {
		return []ssa.Value{object}
	}
	return inputsTo(call)
}
