package poolcheck

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/effects"
)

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
