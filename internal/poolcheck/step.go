package poolcheck

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/effects"
)

// The ways in which a reference gets beyond a function's reach.
const (
	sent    = "sent on a channel"
	spawned = "given to a goroutine"
)

// step applies an instruction that neither calls nor branches.
func (w *walk) step(s *state, instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Store:
		w.store(s, instr)
	case *ssa.MapUpdate:
		w.use(s, instr, instr.Map)
		if s.refOf(instr.Map).Relation < part {
			w.keep(s, instr, placeOf(instr.Map).then(elementStep), stronger(s.refOf(instr.Key), s.refOf(instr.Value)))
		}
	case *ssa.Send:
		w.use(s, instr, instr.Chan)
		w.share(s, instr, s.refOf(instr.X), sent)
	case *ssa.Go:
		w.share(s, instr, s.strongest(inputsTo(&instr.Call)), spawned)
	case *ssa.Defer:
		if !slices.Contains(s.deferred, instr) {
			s.deferred = append(s.deferred, instr)
		}
	case *ssa.Extract:
		// The results of a call are set by the call.
		if x := converted(instr); x != nil {
			s.set(instr, s.values[x])
		}
	case *ssa.BinOp:
		if len(*instr.Referrers()) == 0 {
			w.selectCase(s, instr) // an empty case has no branch of its own
		}
	case ssa.Value:
		s.set(instr, w.evaluate(s, instr))
	}
}

// evaluate returns the relation of a newly computed value to the object.
func (w *walk) evaluate(s *state, v ssa.Value) ref {
	if x := converted(v); x != nil {
		return s.values[x]
	}
	switch v := v.(type) {
	case *ssa.FieldAddr:
		return inside(s.values[v.X])
	case *ssa.IndexAddr:
		return inside(s.values[v.X])
	case *ssa.Slice:
		if effects.Is[*types.Slice](v.X.Type()) || effects.HasInfo(v.X.Type(), types.IsString) {
			return s.values[v.X]
		}
		return inside(s.values[v.X])
	case *ssa.Convert:
		if effects.HasInfo(v.Type(), types.IsString) != effects.HasInfo(v.X.Type(), types.IsString) {
			w.use(s, v, v.X) // a copy
		}
	case *ssa.Lookup:
		w.use(s, v, v.X)
	case *ssa.Range:
		w.use(s, v, v.X)
	case *ssa.MakeClosure:
		return held(s.strongest(v.Bindings))
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return w.load(s, v)
		}
		if v.Op == token.ARROW {
			w.use(s, v, v.X)
			s.wait()
		}
	}
	return ref{}
}

func (w *walk) load(s *state, load *ssa.UnOp) ref {
	w.use(s, load, load.X)
	if from := s.values[load.X]; from.Relation >= part {
		if field := w.storageAt(load.X, from); field != "" {
			return ref{part, field}
		}
		return ref{}
	}
	cell := placeOf(load.X)
	if cell.isElement() {
		return ref{} // which element is anyone's guess
	}
	if r, ok := s.cells[cell]; ok {
		return r.ref
	}
	if isAggregate(load.Type()) && !cell.outlivesCall() {
		for within, r := range s.cells {
			if cell.contains(within) {
				return held(r.ref)
			}
		}
	}
	return ref{}
}

// storageAt names the object's reusable storage that the variable at addr,
// which is within the object, points to. It returns "" for any other variable.
func (w *walk) storageAt(addr ssa.Value, r ref) string {
	if field, ok := addr.(*ssa.FieldAddr); ok && r.Relation == part {
		if w.isRecycled(effects.Field(field)) {
			return effects.Field(field).Name()
		}
		return ""
	}
	if ptr, ok := addr.Type().Underlying().(*types.Pointer); ok && r.Relation == same && effects.Is[*types.Slice](ptr.Elem()) {
		return wholeObject
	}
	return ""
}

func (w *walk) store(s *state, store *ssa.Store) {
	w.use(s, store, store.Addr)
	value := s.refOf(store.Val)
	if target := s.values[store.Addr]; target.Relation >= part {
		w.storeInside(s, store, target, value)
		return
	}
	cell, truth := placeOf(store.Addr), s.truth(store.Val)
	if changeBy(store) != grows && (!cell.isElement() || cell.outlivesCall()) {
		s.overwrite(cell)
	}
	if !cell.isElement() {
		s.learn(cell.then(loadStep), store.Val.Type(), truth)
	}
	w.keep(s, store, cell, value)
}

// storeInside applies a store to the object itself, which may trade its storage for another.
func (w *walk) storeInside(s *state, store *ssa.Store, target, value ref) {
	cell, truth := placeOf(store.Addr), s.truth(store.Val)
	s.overwrite(cell)
	s.learn(cell.then(loadStep), store.Val.Type(), truth)
	if value.Relation != unrelated {
		return
	}
	field := w.storageAt(store.Addr, target)
	s.detach(func(f string) bool { return f == field || isAggregate(store.Val.Type()) && target.Field == "" })
	if _, constant := store.Val.(*ssa.Const); field != "" && !constant {
		s.set(store.Val, ref{part, field})
	}
}

// keep notes that instr put a reference in cell.
func (w *walk) keep(s *state, instr ssa.Instruction, cell place, r ref) {
	if r.Relation != unrelated {
		store, ok := instr.(*ssa.Store)
		collection := cell.isElement() || ok && r.Relation == holder && effects.Is[*types.Slice](store.Val.Type())
		s.cells[cell] = reference{r, instr, "stored in " + cell.name(), collection}
	}
}

// share notes that instr put a reference where the function cannot take it back.
func (w *walk) share(s *state, instr ssa.Instruction, r ref, how string) {
	switch {
	case r.Relation == unrelated:
	case s.put != nil:
		w.report(s, useAfterPut, instr, r, how)
	case s.shared.at == nil:
		s.shared = reference{ref: r, at: instr, how: how}
	}
}

func (s *state) strongest(values []ssa.Value) ref {
	var r ref
	for _, v := range values {
		r = stronger(r, s.refOf(v))
	}
	return r
}

func stronger(a, b ref) ref {
	if b.Relation > a.Relation {
		return b
	}
	return a
}

// inside returns the relation of an address within a value whose relation is r.
func inside(r ref) ref {
	if r.Relation < part {
		return ref{}
	}
	return ref{part, r.Field}
}

// held returns the relation of a container of a value whose relation is r.
func held(r ref) ref {
	r.Relation = min(r.Relation, holder)
	return r
}
