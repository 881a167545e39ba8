package effects

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A Fate is all that may happen to the memory behind a slice, map, pointer or string. Each string is
// empty, or says how and where, as in "is stored in last at line 12".
type Fate struct {
	Kept     string // something may reach it after its scope has ended
	Changed  string // its contents may be written
	Measured string // code can tell its capacity, or what lies past its length
	Forked   string // it is appended to and then used again, so its capacity decides what the two share
	NilSeen  string // code can tell nil from empty

	Appended bool // it is the first operand of an append
	Deleted  bool // keys may be taken out of it
	Aliased  bool // a second variable refers to it
	Escapes  bool // the compiler will put it on the heap, even if nothing keeps it
}

// A Query says how to follow a value.
type Query struct {
	// Scope is the function or block within which the value has to die.
	Scope ast.Node
	// Deep makes the memory that the elements refer to count as part of the value.
	Deep bool
	// Callers follows a result into the callers of its function, if they are all known.
	Callers bool
	// Only, if it is set, picks by their positions the uses of a variable that count.
	Only func(token.Pos) bool
}

// FateOfVar follows what the local variable v refers to.
func (p *Package) FateOfVar(v *types.Var, q Query) Fate { return p.fateOfCells(v, 1, q) }

// FateOfStorage follows the memory of the local variable v itself.
func (p *Package) FateOfStorage(v *types.Var, q Query) Fate { return p.fateOfCells(v, 0, q) }

func (p *Package) fateOfCells(v *types.Var, depth int, q Query) Fate {
	t := p.newTracker(q, v.Type())
	for _, cell := range p.ssa().cells[v.Pos()] {
		t.start(ref{value: cell, depth: depth}, func(user ssa.Instruction) bool { return q.Only == nil || q.Only(p.code.positions[user]) })
	}
	return t.finish()
}

// FateOfExpr follows the value of x.
func (p *Package) FateOfExpr(x ast.Expr, q Query) Fate {
	t := p.newTracker(q, p.TypesInfo.TypeOf(x))
	for _, v := range p.ssa().values[ast.Unparen(x)] {
		t.start(ref{value: v}, func(user ssa.Instruction) bool {
			_, fills := user.(*ssa.MapUpdate)
			return !fills || !holds(x, user.Pos()) // the entries of a literal are no change to it
		})
	}
	return t.finish()
}

// A ref is a value that leads to the memory which is followed.
type ref struct {
	value   ssa.Value
	depth   int        // the loads that lie between it and a reference to the memory
	dynamic types.Type // the type behind the last interface that it was put in
	closure bool       // it leads there only through a function whose body is followed already
}

// maxDepth keeps the number of refs finite.
const maxDepth = 3

// A tracker visits each ref once. It takes no account of the order of statements, nor of which
// field holds a reference, and so errs on the side of too many.
type tracker struct {
	*Package
	Query
	text    bool // the memory is that of a string
	fate    Fate
	started bool
	queue   []ref
	seen    map[ref]bool
	from    ref // the one that is being visited

	entries map[*ssa.Function][]ssa.CallInstruction // the calls by which the value came in
	exits   map[*ssa.Function][]exit
	sources map[ssa.Value][]ssa.Value // the flow, backwards
	handed  []handover
	lent    map[Use]ssa.Instruction // where it first relies on the promise of package io
}

// An exit is a result that leads to the memory.
type exit struct {
	ref
	index int
}

// A handover is an instruction that passes a slice to an append, or to a parameter or variable.
type handover struct {
	instr     ssa.Instruction
	slice, to ssa.Value // to is nil for an append
}

func (p *Package) newTracker(q Query, root types.Type) *tracker {
	return &tracker{
		Package: p, Query: q, text: isString(root), seen: map[ref]bool{}, sources: map[ssa.Value][]ssa.Value{}, lent: map[Use]ssa.Instruction{},
		entries: map[*ssa.Function][]ssa.CallInstruction{}, exits: map[*ssa.Function][]exit{},
	}
}

// start visits the users of r that counts accepts, or all of them if that is nil.
func (t *tracker) start(r ref, counts func(ssa.Instruction) bool) {
	t.started, t.seen[r] = true, true
	t.visitUsers(r, counts)
}

func (t *tracker) visitUsers(r ref, counts func(ssa.Instruction) bool) {
	if t.from = r; r.value.Referrers() == nil {
		return // a constant
	}
	for _, user := range *r.value.Referrers() {
		if counts == nil || counts(user) {
			t.visit(r, user)
		}
	}
}

// drain follows the value to its end, trusting the promise of package io.
func (t *tracker) drain() {
	for ; len(t.queue) > 0; t.queue = t.queue[1:] {
		t.visitUsers(t.queue[0], nil)
	}
}

func (t *tracker) finish() Fate {
	if !t.started {
		const why = "cannot be followed"
		return Fate{Kept: why, Changed: why, Measured: why, Forked: why, NilSeen: why, Escapes: true}
	}
	t.drain()
	t.findForks()
	for _, use := range []Use{LendsToWrite, LendsToRead} {
		if instr := t.lent[use]; instr != nil {
			if breach := t.Breach(use); breach != "" {
				t.lose(ref{}, instr, "is lent to a Read or Write, perhaps "+breach+", which is not known to only borrow it,")
			}
		}
	}
	return t.fate
}

// flow notes that v leads to the memory as r does.
func (t *tracker) flow(r ref, v ssa.Value) {
	r.value = v
	t.sources[v] = append(t.sources[v], t.from.value)
	if !t.seen[r] {
		t.seen[r], t.queue = true, append(t.queue, r)
	}
}

func (t *tracker) note(field *string, instr ssa.Instruction, what string) {
	if *field == "" {
		*field = what + " at " + t.line(instr, t.Scope.Pos())
	}
}

// lose gives up on r: from here on, anything may happen to it.
func (t *tracker) lose(r ref, instr ssa.Instruction, what string) {
	if t.fate.Escapes = true; r.closure {
		t.note(&t.fate.Kept, instr, "is captured by a function that "+what)
		return
	}
	for _, field := range []*string{&t.fate.Kept, &t.fate.Changed, &t.fate.Measured, &t.fate.NilSeen} {
		t.note(field, instr, what)
	}
}

// observe notes something that is done to r, if that refers to the memory itself.
func (t *tracker) observe(r ref, field *string, instr ssa.Instruction, what string) {
	if r.depth == 0 && !r.closure {
		t.note(field, instr, what)
	}
}

func (t *tracker) mayRefer(typ types.Type) bool {
	sharesText := t.text && anyPart(typ, isString)
	return HasReferences(typ) || anyPart(typ, isFunc) || sharesText
}

func (t *tracker) visit(r ref, instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.DebugRef:
	case *ssa.FieldAddr, *ssa.IndexAddr, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.Phi, *ssa.Range:
		t.flow(r, instr.(ssa.Value))
	case *ssa.Field, *ssa.Index, *ssa.Extract:
		if v := instr.(ssa.Value); t.mayRefer(v.Type()) {
			t.flow(r, v)
		}
	case *ssa.TypeAssert:
		if !types.IsInterface(instr.AssertedType) {
			r.dynamic = nil // an interface within it has something else behind it
		}
		if t.mayRefer(instr.Type()) {
			t.flow(r, instr)
		}
	case *ssa.MakeInterface:
		r.dynamic = instr.X.Type()
		t.flow(r, instr)
	case *ssa.Slice:
		if !t.withinLength(instr) {
			t.observe(r, &t.fate.Measured, instr, "is resliced")
		}
		t.flow(r, instr)
	case *ssa.SliceToArrayPointer:
		t.flow(r, instr)
	case *ssa.UnOp, *ssa.Next:
		t.load(r, instr)
	case *ssa.Lookup:
		if instr.X == r.value {
			t.load(r, instr)
		} else if !t.text {
			t.lose(r, instr, "is compared")
		}
	case *ssa.Convert:
		if !isString(instr.Type()) && !isString(instr.X.Type()) { // those are copies
			t.lose(r, instr, "is converted")
		}
	case *ssa.BinOp:
		if isNil(instr.X) || isNil(instr.Y) {
			t.observe(r, &t.fate.NilSeen, instr, "is compared with nil")
		} else if !t.text {
			t.lose(r, instr, "is compared")
		}
	case *ssa.Store:
		if instr.Addr == r.value {
			t.observe(r, &t.fate.Changed, instr, "is changed")
		}
		if instr.Val == r.value {
			t.store(r, instr)
		}
	case *ssa.MapUpdate:
		if instr.Key == r.value || instr.Value == r.value {
			t.lose(r, instr, "is stored in "+nameOf(instr.Map))
		}
		t.observe(r, &t.fate.Changed, instr, "is changed")
	case *ssa.MakeClosure:
		t.capture(r, instr)
	case *ssa.Return:
		t.leave(r, instr)
	case ssa.CallInstruction:
		t.call(r, instr)
	case *ssa.Send, *ssa.Select:
		t.lose(r, instr, "is sent")
	default:
		t.lose(r, instr, "is passed on")
	}
}

func isNil(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.IsNil()
}

// load follows what instr reads from behind r.
func (t *tracker) load(r ref, instr ssa.Instruction) {
	v := instr.(ssa.Value)
	switch {
	case r.depth > 0:
		if r.depth--; t.mayRefer(v.Type()) {
			t.flow(r, v)
		}
	case r.closure:
	case isBuffer(v.Type()):
		t.lose(r, instr, "is copied") // and the copy shares its bytes
	case t.Deep && HasReferences(v.Type()):
		t.flow(ref{}, v)
	}
}

// store follows r into a variable, which has to end with the scope.
func (t *tracker) store(r ref, store *ssa.Store) {
	homes := []ssa.Value{base(store.Addr)}
	if phi, ok := homes[0].(*ssa.Phi); ok {
		homes = phi.Edges // each pass of a loop has a variable of its own
	}
	r.depth++
	for _, home := range homes {
		cell := t.cell(home)
		switch {
		case cell == nil || r.depth > maxDepth:
			t.lose(r, store, "is stored in "+nameOf(store.Addr))
		case !t.surroundsScope(cell.Parent()) || holds(t.Scope, cell.Pos()) || cell.Comment == "":
			_, passed := store.Val.(*ssa.Parameter)
			if v := t.variableOf(cell); v != nil && !passed && !r.closure {
				t.fate.Aliased = t.fate.Aliased || !t.seen[ref{value: cell, depth: r.depth}]
			}
			t.handed = append(t.handed, handover{store, store.Val, cell})
			t.flow(r, cell)
		default:
			t.lose(r, store, "is stored in "+cell.Comment)
		}
	}
}

// surroundsScope reports whether the scope is fn or a part of it.
func (t *tracker) surroundsScope(fn *ssa.Function) bool {
	return t.of(fn) == t.Package && fn.Syntax() != nil && holds(fn.Syntax(), t.Scope.Pos())
}

// capture follows r into the body of a closure, and then the closure itself.
func (t *tracker) capture(r ref, closure *ssa.MakeClosure) {
	fn := closure.Fn.(*ssa.Function)
	t.flow(r, fn.FreeVars[slices.Index(closure.Bindings, r.value)])
	t.fate.Aliased = t.fate.Aliased || fn.Parent() == nil // a bound method holds its receiver under no name that shows
	if !isLoopBody(fn) {                                  // which cannot run once its loop has ended
		t.flow(ref{closure: true}, closure)
	}
}

// isLoopBody reports whether fn is the body of a loop over a function.
func isLoopBody(fn *ssa.Function) bool {
	_, ok := fn.Syntax().(*ast.RangeStmt)
	return ok
}

// leave follows r out of its function.
func (t *tracker) leave(r ref, ret *ssa.Return) {
	fn := ret.Parent()
	if t.Callers && t.hasKnownCallers(fn) {
		t.entries[fn] = append(t.entries[fn], t.code.callers[fn]...)
	} else if t.surroundsScope(fn) || len(t.entries[fn]) == 0 || len(fn.FreeVars) > 0 {
		t.lose(r, ret, "is returned")
		return
	}
	for i, result := range ret.Results {
		if result == r.value {
			t.exits[fn] = append(t.exits[fn], exit{r, i})
			for _, call := range t.entries[fn] {
				t.result(exit{r, i}, call)
			}
		}
	}
}

// hasKnownCallers reports whether fn is only ever called by name, in this build of this package.
func (t *tracker) hasKnownCallers(fn *ssa.Function) bool {
	obj := fn.Object()
	if obj == nil || obj.Parent() != t.Types.Scope() || obj.Exported() {
		return false
	}
	return len(t.code.callers[fn]) > 0 && !slices.Contains(t.code.callers[fn], nil) && !t.UsedElsewhere(obj.Name())
}

// result follows one result of a call.
func (t *tracker) result(e exit, instr ssa.CallInstruction) {
	if v := Result(instr, e.index); v != nil {
		t.flow(e.ref, v)
	}
}

// Result returns the value that receives the i'th result of a call, or nil.
func Result(instr ssa.CallInstruction, i int) ssa.Value {
	call := instr.Value()
	if call == nil {
		return nil
	}
	if !Is[*types.Tuple](call.Type()) {
		return call
	}
	for _, user := range *call.Referrers() {
		if extract, ok := user.(*ssa.Extract); ok && extract.Index == i {
			return extract
		}
	}
	return nil
}
