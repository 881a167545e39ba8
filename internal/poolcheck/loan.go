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
		if w.gaveUp || slices.ContainsFunc(w.exits, func(e exit) bool { return e.lent.Made && !e.Released && !e.oversize }) {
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
					if captured := o.Kept.Input - len(callback.Params); e.Input == l.Param && !e.Indirect && o.Kept.How != "" && o.Kept.Path == "" && captured >= 0 {
						origins = append(origins, origin{at: call, cell: placeOf(closure.Bindings[captured]), putBack: true})
					}
				}
			}
		}
	}
	return origins
}
