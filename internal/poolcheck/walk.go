package poolcheck

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/effects"
)

// maxStates bounds one walk. Past it, the remaining paths go unchecked.
const maxStates = 4000

// A walk follows one object along every path of one function.
type walk struct {
	*checker
	fn        *ssa.Function
	start     origin
	recurring map[condition]bool
	visited   map[visit]bool
	gaveUp    bool

	misuses []misuse
	exits   []exit
}

type visit struct {
	block *ssa.BasicBlock
	state string
}

func (c *checker) follow(fn *ssa.Function, start origin) *walk {
	w := &walk{checker: c, fn: fn, start: start, recurring: recurringConditions(fn), visited: map[visit]bool{}}
	s := &state{values: map[ssa.Value]ref{}, cells: map[place]reference{}, known: map[condition]decision{}}
	if start.cell.base != nil {
		s.cells[start.cell] = reference{ref: ref{Relation: same}}
	}
	rest := fn.Blocks[0].Instrs
	if start.at != nil {
		s.assumeReached(start.at.Block(), w.recurring)
		rest = start.at.Block().Instrs
		rest = rest[slices.Index(rest, start.at):]
	}
	if start.value != nil {
		s.values[start.value] = ref{Relation: same}
		if start.at != nil {
			rest = rest[1:]
		}
	}
	if start.putBack {
		s.put, rest = start.at, rest[1:]
		s.cells[start.cell] = reference{ref: ref{holder, wholeObject}}
	}
	w.run(s, rest)
	return w
}

// run takes s through the rest of a block, and on to all that follows.
func (w *walk) run(s *state, rest []ssa.Instruction) {
	if w.stopped() {
		w.gaveUp = true
		return
	}
	for i, instr := range rest {
		switch instr := instr.(type) {
		case *ssa.Call:
			for _, next := range w.call(s, instr) {
				w.run(next, rest[i+1:])
			}
			return
		case *ssa.RunDefers:
			w.runDeferred(s, rest[i+1:])
			return
		case *ssa.If:
			w.branch(s, instr)
		case *ssa.Jump:
			w.enter(s, instr.Block(), instr.Block().Succs[0])
		case *ssa.Return:
			w.leave(s, instr)
		default:
			w.step(s, instr)
		}
	}
}

func (w *walk) runDeferred(s *state, rest []ssa.Instruction) {
	if len(s.deferred) == 0 {
		w.run(s, rest)
		return
	}
	last := s.deferred[len(s.deferred)-1]
	s.deferred = slices.Clip(s.deferred[:len(s.deferred)-1])
	for _, next := range w.call(s, last) {
		w.runDeferred(next, rest)
	}
}

func (w *walk) branch(s *state, instr *ssa.If) {
	c, sense := conditionOf(instr.Cond)
	if x := comparedWithNil(instr.Cond); x != nil && s.refOf(x).Relation == same {
		s.known[c] = decision{holds: true} // a nil object cannot be misused
	}
	if d, ok := s.known[c]; ok && d.by == instr {
		delete(s.known, c)
	}
	value := s.truth(instr.Cond)
	for i, to := range instr.Block().Succs {
		taken := i == 0
		if value == truthOf(!taken) {
			continue
		}
		next := s.clone()
		if value == unknown {
			next.oversize = measuresSize(instr.Cond, 5)
			if w.recurring[c] {
				next.known[c] = decision{holds: taken == sense, by: instr}
			}
		}
		if taken {
			w.selectCase(next, instr.Cond)
		}
		w.enter(next, instr.Block(), to)
	}
}

// selectCase performs the case of a select statement that cond picks.
func (w *walk) selectCase(s *state, cond ssa.Value) {
	test, ok := cond.(*ssa.BinOp)
	if !ok {
		return
	}
	index, ok := test.X.(*ssa.Extract)
	if !ok || index.Index != 0 {
		return
	}
	if choice, ok := index.Tuple.(*ssa.Select); ok {
		if picked := choice.States[test.Y.(*ssa.Const).Int64()]; picked.Dir == types.SendOnly {
			w.share(s, choice, s.refOf(picked.Send), sent)
		} else if shared := s.shared; shared.how == spawned && isDeadline(picked.Chan) {
			s.wait()
			s.shared = shared // giving up on a goroutine does not stop it
		} else {
			s.wait()
		}
	}
}

func (w *walk) enter(s *state, from, to *ssa.BasicBlock) {
	edge := slices.Index(to.Preds, from)
	incoming := map[*ssa.Phi]result{}
	for _, instr := range to.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok {
			incoming[phi] = result{s.refOf(phi.Edges[edge]), s.truth(phi.Edges[edge])}
		}
	}
	s.prune(to)
	for phi, r := range incoming {
		s.set(phi, r.Ref)
		if r.Truth != unknown {
			s.known[condition{x: place{base: phi}}] = decision{holds: r.Truth == yes}
		}
	}
	if len(to.Preds) > 1 {
		v := visit{to, s.key()}
		w.gaveUp = w.gaveUp || len(w.visited) >= maxStates
		if w.gaveUp || w.visited[v] {
			return
		}
		w.visited[v] = true
	}
	w.run(s, to.Instrs[len(incoming):])
}

func (w *walk) leave(s *state, instr *ssa.Return) {
	e := exit{oversize: s.oversize, lent: s.lent}
	for _, v := range instr.Results {
		r := result{Ref: s.refOf(v)}
		if isFlag(v.Type()) {
			r.Truth = s.truth(v)
		} else if _, zero := v.(*ssa.Const); zero || s.truth(v) == no {
			r.Truth = no
		}
		e.failed = e.failed || effects.IsError(v.Type()) && r.Truth == yes
		if s.put != nil && r.Ref.Relation != unrelated {
			w.report(s, stillReferenced, instr, r.Ref, "returned")
			r.Ref = ref{}
		}
		e.Results = append(e.Results, r)
	}
	if where, r := s.leftBehind(); r.at != nil {
		e.Kept = keeping{How: r.how, Input: inputIndex(w.fn, where.base), Path: where.path, Collection: r.collection}
		if s.put != nil {
			w.report(s, stillReferenced, r.at, r.ref, r.how)
		}
	}
	e.Released = s.put != nil
	e.Cleared = w.start.cell.base != nil && s.cells[w.start.cell].Relation != same
	w.exits = append(w.exits, e)
}

// use reports instr if it touches the object after its release.
func (w *walk) use(s *state, instr ssa.Instruction, v ssa.Value) {
	if r := s.refOf(v); s.put != nil && r.Relation >= part {
		w.report(s, useAfterPut, instr, r, "used")
	}
}

func (w *walk) report(s *state, k kind, other ssa.Instruction, r ref, what string) {
	m := misuse{kind: k, fn: w.fn, put: position(s.put), other: position(other), what: what, whole: r.Field == ""}
	m.pos = m.other
	if k == stillReferenced {
		m.pos = m.put
	}
	w.misuses = append(w.misuses, m)
}
