package poolcheck

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/effects"
)

// call applies a call to s, and returns a state for each way that it can end.
func (w *walk) call(s *state, instr ssa.CallInstruction) []*state {
	call := instr.Common()
	if b, ok := call.Value.(*ssa.Builtin); ok {
		w.builtin(s, instr, b.Name())
		return []*state{s}
	}
	if neverReturns(call) {
		return nil
	}
	callee, inputs := w.summaryOf(call), w.inputsOfCall(call)
	w.noteLoan(s, call)
	e, r := s.effectOn(callee, inputs)
	if !e.releases() || r.Relation != same {
		w.pass(s, instr, inputs)
	}
	if s.forget(call, callee, inputs) && r.Field != "" && callee.changeTo(r.Field) == replaces {
		r = ref{}
	}
	if r.Relation == unrelated {
		return []*state{s}
	}
	states := make([]*state, len(e.Outcomes))
	for i, o := range e.Outcomes {
		states[i] = s.clone()
		w.conclude(states[i], instr, e, o, r)
	}
	return states
}

// effectOn picks the effect of callee that bears most on the object, and
// returns it with the relation of its input.
func (s *state) effectOn(callee *summary, inputs []ssa.Value) (effect, ref) {
	var picked effect
	var best ref
	for _, e := range callee.Effects {
		input := inputs[e.Input]
		r := s.refOf(input)
		if e.Indirect {
			r = s.cells[placeOf(input).then(e.Path)].ref
		} else if r.Relation == holder && e.releases() && pointsToSlice(input) {
			r = s.cells[placeOf(input)].ref // Put(&b) gives away b
		}
		if r.Relation > best.Relation {
			picked, best = e, r
		}
	}
	return picked, best
}

func pointsToSlice(v ssa.Value) bool {
	if x := converted(v); x != nil {
		v = x
	}
	ptr, ok := v.Type().Underlying().(*types.Pointer)
	return ok && effects.Is[*types.Slice](ptr.Elem())
}

// pass reports the arguments of a call that refer to a released object.
func (w *walk) pass(s *state, instr ssa.CallInstruction, inputs []ssa.Value) {
	for i, v := range inputs {
		r := s.refOf(v)
		reachesInside := effects.Is[*types.Slice](v.Type()) || i == 0 && usesWrapped(instr.Common())
		switch {
		case i == 0 && r.Field == wholeObject && methodName(instr.Common()) == "Reset":
			s.set(v, ref{}) // a reader that moves on to other data
		case calleeName(instr.Common()) == "runtime.KeepAlive":
		case s.put != nil && r.Relation == holder && reachesInside:
			w.report(s, useAfterPut, instr, r, "used")
		default:
			w.use(s, instr, v)
		}
	}
}

// forget drops the references that a call may end. It reports whether the
// callee was given the object.
func (s *state) forget(call *ssa.CallCommon, callee *summary, inputs []ssa.Value) bool {
	if callee.Waits {
		s.wait()
	}
	for cell, r := range s.cells {
		given := slices.ContainsFunc(inputs, func(v ssa.Value) bool { return placeOf(v).contains(cell) })
		switch {
		case callee.changeTo(cell.name())&^grows != 0:
			delete(s.cells, cell)
		case given && (removes(call) || methodName(call) == "Store"):
			delete(s.cells, cell)
		case call.StaticCallee() == nil && r.at == nil && cell.path != "":
			delete(s.cells, cell)
		case given && !r.collection:
			s.excuse(cell) // lent to the callee through a field
		}
	}
	if s.shared.at != nil && s.put == nil && removes(call) {
		s.shared = reference{}
	}
	if s.strongest(inputs).Relation != same {
		return false
	}
	s.detach(func(field string) bool { return callee.changeTo(field) == replaces })
	return true
}

// conclude applies one outcome of a call whose input has relation r to the object.
func (w *walk) conclude(s *state, instr ssa.CallInstruction, e effect, o outcome, r ref) {
	inputs := w.inputsOfCall(instr.Common())
	if o.Released && r.Relation == same {
		if s.put != nil {
			w.report(s, doublePut, instr, r, "goes back again")
		}
		s.put = instr
		// The variable through which an object is released is its owner's.
		for cell := range s.cells {
			if cell.then(loadStep) == placeOf(inputs[e.Input]) || e.Indirect && cell == placeOf(inputs[e.Input]).then(e.Path) {
				s.excuse(cell)
			}
		}
	}
	if o.Cleared {
		s.overwrite(placeOf(inputs[e.Input]).then(e.Path))
	}
	switch kept := o.Kept; {
	case kept.How == "":
	case kept.Input == elsewhere:
		w.share(s, instr, r, kept.How)
	case s.refOf(inputs[kept.Input]).Relation < part:
		s.cells[placeOf(inputs[kept.Input]).then(kept.Path)] = reference{held(r), instr, kept.How, kept.Collection}
	}
	for i, res := range o.Results {
		if v := effects.Result(instr, i); v != nil {
			s.set(v, through(r, res.Ref))
			s.learn(place{base: v}, v.Type(), res.Truth)
		}
	}
}

// through returns the relation to the object of a result, given that of the
// argument to the object and that of the result to the argument.
func through(arg, result ref) ref {
	if arg.Relation == holder && result.Relation != same {
		return ref{}
	}
	return ref{min(arg.Relation, result.Relation), cmp.Or(arg.Field, result.Field)}
}

func (w *walk) builtin(s *state, instr ssa.CallInstruction, name string) {
	args := instr.Common().Args
	if name == "len" || name == "cap" {
		if effects.Is[*types.Slice](args[0].Type()) {
			return // the header is the function's own copy
		}
	}
	for _, v := range args {
		w.use(s, instr, v)
	}
	call := instr.Value()
	switch {
	case name == "delete" || name == "clear":
		s.overwrite(placeOf(args[0]))
		s.overwrite(placeOf(cmp.Or(effects.Loaded(args[0]), args[0])))
	case call == nil:
	case name == "append":
		r := s.refOf(args[0])
		if slice, ok := args[0].(*ssa.Slice); ok && slice.Max != nil {
			r = ref{} // clipped, so that append copies
		}
		if r.Relation == unrelated && len(args) > 1 {
			r = s.elementsOf(args[1])
		}
		s.set(call, r)
	case name == "String" || name == "Slice" || name == "SliceData": // of package unsafe
		s.set(call, inside(s.refOf(args[0])))
	}
}

// elementsOf returns the relation of a slice that gets a copy of v's elements.
func (s *state) elementsOf(v ssa.Value) ref {
	if r, ok := s.cells[placeOf(v).then(elementStep)]; ok {
		return held(r.ref)
	}
	if r := s.refOf(v); r.Relation == holder {
		return r
	}
	return ref{}
}
