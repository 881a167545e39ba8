package effects

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Effects are all that running some code may do, in what it calls too. Each string is empty, or
// says where and how, as in "line 12 calls flush".
type Effects struct {
	Writes []Write      // to memory that was there before
	Reads  []*types.Var // the package variables that it uses

	Syncs   string // it may wait for another goroutine, or let one go on
	Outside string // it reaches files, the network, the clock or a source of chance
	Unknown string // it runs code that cannot be followed, and so may do anything

	Panics string // it may panic, other than on a nil pointer
	Derefs string // it may panic on a nil pointer
}

// Opaque returns the first reason why more may change than Writes lists, or "".
func (e *Effects) Opaque() string { return cmp.Or(e.Unknown, e.Syncs, e.Outside) }

// Pure reports whether the code changes nothing that other code could see. It may panic or allocate.
func (e *Effects) Pure() bool { return len(e.Writes) == 0 && e.Opaque() == "" }

// Total reports whether the code is pure and cannot panic.
func (e *Effects) Total() bool { return e.Pure() && e.Panics == "" && e.Derefs == "" }

// A Write is a change to memory.
type Write struct {
	Pos    token.Pos    // where it is, if that is in the code in question and not in a callee
	What   string       // as in "line 12 writes to total"
	Var    *types.Var   // the variable through which the memory is reached, if any
	Fields []*types.Var // the fields on the way from there, last first
	Direct bool         // the memory is Var or a part of it, and not something that it refers to
	Zero   bool         // it sets a number to zero

	// Private is set if Var is local, and the memory has no other name so far.
	Private bool

	types  []types.Type // that of the memory, and then of each variable known to be around it; nil if unknown
	inside types.Type   // the pointer, slice or map that leads to the last of them, unless it is Direct
}

// Touches reports whether the write may change a variable of type t that is reached other than by
// the name of Var. It judges by types.
func (w Write) Touches(t types.Type) bool {
	if w.types == nil {
		return true
	}
	outermost := w.types[len(w.types)-1]
	switch {
	case w.Private, w.inside != nil && Is[*types.Map](w.inside):
		return false
	case Contains(w.types[0], t), slices.ContainsFunc(w.types, func(around types.Type) bool { return mayBeAlike(around, t) }):
		return true
	case isBuffer(w.types[0]) && Contains(t, types.Typ[types.Byte]):
		return true // it reuses the memory that was read from it, or that it was made with
	case w.Direct:
		return false
	case isPointer(w.inside):
		return Contains(t, outermost)
	}
	// A slice can point only into an array.
	return anyPart(t, func(part types.Type) bool { return Is[*types.Array](part) && Contains(part, outermost) })
}

// Of returns the effects of running some statements or expressions of one function. What they do
// to the variables that they declare does not count, nor does a function that they only make.
func (p *Package) Of(nodes ...ast.Node) *Effects {
	s := &survey{Package: p, nodes: nodes, entered: map[*ssa.Function]bool{}}
	steps := p.ssa().steps
	if len(steps) == 0 {
		return &Effects{Unknown: "the package has errors"}
	}
	for _, n := range nodes {
		s.from = n.Pos()
		_, isExpr := n.(ast.Expr)
		first, _ := slices.BinarySearchFunc(steps, n.Pos(), func(s step, pos token.Pos) int { return cmp.Compare(s.pos, pos) })
		for _, step := range steps[first:] {
			if step.pos >= n.End() {
				break
			}
			if ofStatement := isExpr && assigns(step.instr); runsWith(n, step.instr.Parent()) && !ofStatement {
				s.step(step.instr, true)
			}
		}
	}
	return s.finish()
}

// OfFunc returns the effects of a call of fn.
func (p *Package) OfFunc(fn *types.Func) *Effects {
	s := &survey{Package: p, from: fn.Pos(), entered: map[*ssa.Function]bool{}}
	switch c := p.declared(fn.Origin()); {
	case c.body != nil:
		s.enter(c.body)
	case c.summary == nil || c.summary.Traits != Total:
		s.Unknown = c.name + " cannot be followed"
	}
	return s.finish()
}

// runsWith reports whether the code of fn runs as part of n, and is not a function literal within it.
func runsWith(n ast.Node, fn *ssa.Function) bool {
	for isLoopBody(fn) {
		fn = fn.Parent()
	}
	return fn.Parent() == nil || fn.Syntax().Pos() < n.Pos()
}

// assigns reports whether instr is the work of a statement, though it is placed at one of its expressions.
func assigns(instr ssa.Instruction) bool {
	switch instr.(type) {
	case *ssa.Store, *ssa.MapUpdate:
		return true
	}
	return false
}

// A survey gathers effects. It enters each function once.
type survey struct {
	*Package
	Effects
	nodes   []ast.Node
	from    token.Pos
	entered map[*ssa.Function]bool
	queue   []*ssa.Function
}

// maxEntered bounds the functions that one question enters. The rest are unknown.
const maxEntered = 300

func (s *survey) enter(fn *ssa.Function) {
	switch {
	case s.entered[fn]:
	case len(s.entered) == maxEntered:
		s.Unknown = cmp.Or(s.Unknown, "it calls too many functions to follow")
	default:
		s.entered[fn], s.queue = true, append(s.queue, fn)
	}
}

func (s *survey) finish() *Effects {
	for ; len(s.queue) > 0; s.queue = s.queue[1:] {
		for _, block := range s.queue[0].Blocks {
			for _, instr := range block.Instrs {
				s.step(instr, false)
			}
		}
	}
	return &s.Effects
}

func (s *survey) note(field *string, instr ssa.Instruction, what string) {
	if *field == "" {
		*field = s.line(instr, s.from) + " " + what
	}
}

// step adds one instruction, which is at the top if the question was about its own code.
func (s *survey) step(instr ssa.Instruction, top bool) {
	s.notePanic(instr)
	switch instr := instr.(type) {
	case *ssa.DebugRef:
		return
	case *ssa.Store:
		s.write(instr, instr.Addr, top)
	case *ssa.MapUpdate:
		s.write(instr, instr.Map, top)
	case *ssa.Go, *ssa.Send, *ssa.Select:
		s.note(&s.Syncs, instr, "involves another goroutine")
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			s.note(&s.Syncs, instr, "waits for another goroutine")
		}
	}
	if call, ok := instr.(ssa.CallInstruction); ok {
		s.call(call, top)
	}
	for _, operand := range instr.Operands(nil) {
		if global, ok := (*operand).(*ssa.Global); ok {
			if v := s.variableOf(global); v != nil && !slices.Contains(s.Reads, v) {
				s.Reads = append(s.Reads, v)
			}
		}
	}
}

func (s *survey) call(instr ssa.CallInstruction, top bool) {
	call := instr.Common()
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		switch builtin.Name() {
		case "append", "copy", "clear", "delete":
			s.write(instr, call.Args[0], top)
		case "close":
			s.note(&s.Syncs, instr, "closes a channel")
		case "print", "println", "recover":
			s.note(&s.Unknown, instr, "calls "+builtin.Name())
		}
		return
	}
	c := s.of(instr.Parent()).callee(call, nil)
	if s.run(instr, c); c.summary == nil {
		return
	}
	for i, input := range Inputs(call) {
		use := c.summary.Input(i)
		if boxed, ok := input.(*ssa.MakeInterface); ok {
			input = boxed.X
		}
		inMemory := IsNamed(input.Type(), "*bytes.Buffer") || IsNamed(input.Type(), "*strings.Builder")
		switch {
		case isFunc(input.Type()):
			s.callBack(instr, input)
		case use&Streams != 0 && !inMemory, use&Prints != 0 && !printsPlainly(input):
			s.note(&s.Unknown, instr, "calls "+c.name)
		case use&Writes != 0:
			s.write(instr, input, top)
		}
	}
}

// run adds what a callee does apart from its inputs.
func (s *survey) run(instr ssa.Instruction, c callee) {
	if c.body != nil {
		s.enter(c.body)
		return
	}
	traits := Relays
	if c.summary != nil {
		traits = c.summary.Traits
	}
	for trait, field := range map[Trait]*string{Relays: &s.Unknown, Syncs: &s.Syncs, Outside: &s.Outside, Total: &s.Panics} {
		if has := traits&trait != 0; has != (trait == Total) {
			s.note(field, instr, "calls "+c.name)
		}
	}
}

// callBack adds a function that the standard library is given to call.
func (s *survey) callBack(instr ssa.Instruction, fn ssa.Value) {
	c := s.of(instr.Parent()).function(fn)
	if c.summary != nil && slices.ContainsFunc(c.summary.inputs, func(use Use) bool { return use&(Writes|Prints) != 0 }) {
		c.summary = nil // what it is given is not known
	}
	s.run(instr, c)
}

// printsPlainly reports whether printing v, or the variadic arguments in it, calls no method.
func printsPlainly(v ssa.Value) bool {
	list, ok := v.(*ssa.Slice)
	if !ok || IsPlain(v.Type()) {
		return IsPlain(v.Type()) || isNil(v)
	}
	array, ok := list.X.(*ssa.Alloc)
	if !ok || array.Comment != "varargs" {
		return false
	}
	for _, user := range *array.Referrers() {
		if element, ok := user.(*ssa.IndexAddr); ok {
			boxed, ok := (*element.Referrers())[0].(*ssa.Store).Val.(*ssa.MakeInterface)
			if !ok || !IsPlain(boxed.X.Type()) {
				return false
			}
		}
	}
	return true
}

// owns reports whether the code in question makes the variable or the memory itself.
func (s *survey) owns(made ssa.Instruction, top bool) bool {
	if cell, ok := made.(*ssa.Alloc); ok && !cell.Heap && s.variableOf(cell) == nil {
		return true // a result without a name, or the counter of a range
	}
	if s.of(made.Parent()) == s.Package {
		pos := s.code.positions[made]
		if slices.ContainsFunc(s.nodes, func(n ast.Node) bool { return holds(n, pos) }) {
			return true
		}
		if len(s.nodes) > 0 && made.Parent().Syntax() != nil && holds(made.Parent().Syntax(), s.from) {
			return false
		}
	}
	return top || s.entered[made.Parent()]
}

// write adds a change to what the pointer, slice or map target refers to.
func (s *survey) write(instr ssa.Instruction, target ssa.Value, top bool) {
	owns := func(made ssa.Instruction) bool { return s.owns(made, top) }
	if s.isFresh(target, func(cell *ssa.Alloc) bool { return owns(cell) }, owns) && !s.mayWrap(target) {
		return
	}
	w := Write{What: s.line(instr, s.from) + " writes to " + nameOf(target), types: []types.Type{element(target.Type())}}
	if store, ok := instr.(*ssa.Store); ok {
		w.Zero = atLeast(store.Val, 0) && !atLeast(store.Val, 1)
	}
	for v := target; v != nil; {
		var outer ssa.Value
		switch step := v.(type) {
		case *ssa.FieldAddr:
			outer, w.Fields = step.X, append(w.Fields, Field(step))
		case *ssa.IndexAddr:
			outer = step.X
		case *ssa.Slice:
			outer = step.X
		case *ssa.Lookup:
			outer = step.X
		case *ssa.UnOp:
			outer = step.X
		default:
			w.Var = s.variableOf(v)
		}
		_, looksUp := v.(*ssa.Lookup)
		switch {
		case w.inside != nil:
		case w.Var != nil:
			w.Direct = true
		case outer == nil || Loaded(v) != nil || looksUp:
			w.inside = v.Type()
		case isPointer(outer.Type()):
			w.types = append(w.types, element(outer.Type()))
		}
		v = outer
	}
	if s.of(instr.Parent()).late || w.inside != nil && types.IsInterface(w.inside) {
		w.types = nil
	}
	if top {
		w.Pos, w.Private = s.code.positions[instr], s.isPrivate(instr, target)
	}
	s.Writes = append(s.Writes, w)
}

// mayWrap reports whether target is a bytes.Buffer that is a copy of another, and so has its memory.
func (s *survey) mayWrap(target ssa.Value) bool {
	cell := s.cell(base(target))
	if cell == nil || !isBuffer(element(target.Type())) {
		return false
	}
	return slices.ContainsFunc(*cell.Referrers(), func(user ssa.Instruction) bool {
		store, ok := user.(*ssa.Store)
		if !ok {
			return false
		}
		_, zero := store.Val.(*ssa.Const)
		return store.Addr == cell && !zero
	})
}

// isPrivate reports whether target lies in a local variable whose address is never taken, or in a
// slice or map that only one such variable has had by the time that instr runs.
func (s *survey) isPrivate(instr ssa.Instruction, target ssa.Value) bool {
	if cell, ok := base(target).(*ssa.Alloc); ok {
		return !cell.Heap
	}
	cell, ok := Loaded(base(target)).(*ssa.Alloc)
	if !ok || cell.Heap || isPointer(base(target).Type()) {
		return false
	}
	v := s.variableOf(cell)
	if v == nil || !s.OnlyExtended(v) {
		return false
	}
	t := s.newTracker(Query{Scope: cell.Parent().Syntax()}, v.Type())
	t.start(ref{value: cell, depth: 1}, func(user ssa.Instruction) bool {
		return mayFollow(user, func(next ssa.Instruction) bool { return next == instr }, func(next ssa.Instruction) bool { return next == cell })
	})
	t.drain()
	return t.fate.Kept == "" && !t.fate.Aliased
}
