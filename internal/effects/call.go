package effects

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// call follows r into a call.
func (t *tracker) call(r ref, instr ssa.CallInstruction) {
	if t.outlasts(instr) {
		t.note(&t.fate.Kept, instr, "is passed to a call that runs later")
		t.fate.Escapes = true
	}
	call := instr.Common()
	for i, input := range Inputs(call) {
		if input != r.value {
			continue
		}
		if builtin, ok := call.Value.(*ssa.Builtin); ok {
			t.builtin(r, instr, builtin.Name(), i)
			continue
		}
		r, dynamic := r, types.Type(nil)
		if call.IsInvoke() && i == 0 {
			dynamic, r.dynamic, t.fate.Escapes = r.dynamic, nil, true
		}
		switch c := t.of(instr.Parent()).callee(call, dynamic); {
		case c.body != nil:
			t.enter(r, instr, c.body, i)
		case c.summary != nil && t.fits(r, c.summary.Input(i), i == 0 && call.Signature().Recv() != nil):
			t.apply(r, instr, c.summary.Input(i))
		default:
			t.lose(r, instr, "is passed to "+c.name)
		}
	}
}

// outlasts reports whether a call may run after the scope has ended.
func (t *tracker) outlasts(instr ssa.CallInstruction) bool {
	fn := instr.Parent()
	for isLoopBody(fn) {
		fn = fn.Parent()
	}
	switch instr.(type) {
	case *ssa.Go:
		return true
	case *ssa.Defer:
		return t.surroundsScope(fn) && fn.Syntax() != t.Scope
	}
	return false
}

// enter follows r into the i'th parameter of fn. What fn returns of it goes back to this call.
func (t *tracker) enter(r ref, call ssa.CallInstruction, fn *ssa.Function, i int) {
	t.entries[fn] = append(t.entries[fn], call)
	t.handed = append(t.handed, handover{call, r.value, fn.Params[i]})
	t.flow(r, fn.Params[i])
	for _, e := range t.exits[fn] {
		t.result(e, call)
	}
}

// isNested reports whether the elements of r lead to the memory too, so that a copy of them does.
func (t *tracker) isNested(r ref) bool {
	return r.depth > 0 || t.Deep && HasReferences(element(r.value.Type()))
}

func (t *tracker) builtin(r ref, instr ssa.CallInstruction, name string, i int) {
	switch {
	case name == "len":
	case name == "cap":
		t.observe(r, &t.fate.Measured, instr, "has its capacity read")
	case name == "append" && i == 0:
		t.apply(r, instr, appends)
	case slices.Contains([]string{"append", "copy"}, name) && i == 1 && !t.isNested(r):
	case i == 0 && name == "copy":
		t.apply(r, instr, Writes)
	case i == 0 && (name == "clear" || name == "delete"):
		t.apply(r, instr, Writes|Deletes)
	case name == "ssa:wrapnilchk":
		t.apply(r, instr, Shares)
	default:
		t.lose(r, instr, "is passed to "+name)
	}
}

// fits reports whether a use tells all that a library function does with r.
func (t *tracker) fits(r ref, use Use, receiver bool) bool {
	typ := r.value.Type()
	if types.IsInterface(element(typ)) && r.dynamic != nil {
		typ = r.dynamic
	}
	switch {
	case use&(Keeps|Stores) != 0:
		return false
	case isFunc(r.value.Type()):
		return r.closure || !t.Deep
	case use&Prints != 0:
		return r.depth <= 1 && IsPlain(typ)
	case use&Streams != 0:
		named, ok := types.Unalias(pointee(typ)).(*types.Named)
		concrete := ok && !types.IsInterface(named)
		return concrete && r.depth == 0 && t.IsStandard(named.Obj().Pkg())
	}
	return !t.isNested(r) || receiver && r.depth == 0
}

func (t *tracker) apply(r ref, instr ssa.CallInstruction, use Use) {
	if use&Extends != 0 {
		t.observe(r, &t.fate.Changed, instr, "is appended to")
	} else if use&Writes != 0 {
		t.observe(r, &t.fate.Changed, instr, "is changed")
	}
	if use&SeesNil != 0 {
		t.note(&t.fate.NilSeen, instr, "goes to a call that tells nil from empty")
	}
	if use&SeesRoom != 0 {
		t.note(&t.fate.Measured, instr, "has its capacity used")
	}
	if use&Extends != 0 && r.depth == 0 {
		t.fate.Appended = true
		t.handed = append(t.handed, handover{instr, r.value, nil})
	}
	for _, loan := range []Use{LendsToRead, LendsToWrite} {
		if use&loan != 0 && t.lent[loan] == nil {
			t.lent[loan] = instr
		}
	}
	t.fate.Escapes = t.fate.Escapes || use&Escapes != 0
	t.fate.Deleted = t.fate.Deleted || use&Deletes != 0
	if use&Splits != 0 {
		r.depth++
	}
	// Any string that comes back may be a part of the one that went in.
	if use&(Shares|Splits|Wraps) == 0 && (!t.text || use&Prints != 0) {
		return
	}
	results := instr.Common().Signature().Results()
	for i := range results.Len() {
		typ := results.At(i).Type()
		switch {
		case t.text && !isString(typ) && t.mayRefer(typ):
			t.lose(r, instr, "is passed on")
		case t.mayRefer(typ) && !IsError(typ):
			t.result(exit{ref{depth: r.depth}, i}, instr)
		}
	}
}

// withinLength reports whether a slice expression cannot reach past its operand's length.
func (p *Package) withinLength(s *ssa.Slice) bool {
	if s.High == nil || isPointer(s.X.Type()) || isString(s.X.Type()) {
		return true
	}
	isLength := func(v ssa.Value) bool {
		if diff, ok := v.(*ssa.BinOp); ok && diff.Op == token.SUB && atLeast(diff.Y, 0) {
			v = diff.X
		}
		return lengthOf(v) != nil && sameAddress(lengthOf(v), s.X)
	}
	isZero := atLeast(s.High, 0) && !atLeast(s.High, 1)
	ends := isZero || isLength(s.High)
	return ends && (s.Max == nil || isLength(s.Max))
}

// atLeast reports whether v is a constant of at least n.
func atLeast(v ssa.Value, n int64) bool {
	c, ok := v.(*ssa.Const)
	isInteger := ok && c.Value != nil && c.Value.Kind() == constant.Int
	return isInteger && constant.Compare(c.Value, token.GEQ, constant.MakeInt64(n))
}

// lengthOf returns x if v is len(x).
func lengthOf(v ssa.Value) ssa.Value {
	if args := Builtin(v, "len"); args != nil {
		return args[0]
	}
	return nil
}

// Builtin returns the arguments of v if it is a call of the named built-in.
func Builtin(v ssa.Value, name string) []ssa.Value {
	if call, ok := v.(*ssa.Call); ok {
		if b, ok := call.Call.Value.(*ssa.Builtin); ok && b.Name() == name {
			return call.Call.Args
		}
	}
	return nil
}

// findForks looks for a variable that is read again after its slice has gone on to an append:
//
//	a := append(common, "x")
//	b := append(common, "y") // overwrites "x" if common has room for it
func (t *tracker) findForks() {
	appended := map[ssa.Value]bool{nil: true}
	var queue []ssa.Value
	for _, h := range t.handed {
		if h.to == nil {
			queue = append(queue, h.slice)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if !appended[queue[0]] {
			appended[queue[0]], queue = true, append(queue, t.sources[queue[0]]...)
		}
	}
	for _, h := range t.handed {
		v := h.slice
		for s, ok := v.(*ssa.Slice); ok && s.Max == nil; s, ok = v.(*ssa.Slice) {
			v = s.X
		}
		variable := Loaded(v)
		another := variable != nil && variable != h.to
		if !another || !appended[h.to] || isPointer(v.Type()) {
			continue
		}
		reads := func(instr ssa.Instruction) bool {
			v, ok := instr.(ssa.Value)
			return ok && Loaded(v) != nil && sameAddress(Loaded(v), variable)
		}
		replaces := func(instr ssa.Instruction) bool {
			store, ok := instr.(*ssa.Store)
			return ok && sameAddress(store.Addr, variable) || any(instr) == any(variable)
		}
		if mayFollow(h.instr, reads, replaces) {
			t.note(&t.fate.Forked, h.instr, "is appended to under two names")
		}
	}
}

// UsedElsewhere reports whether the name appears in one of [Package.OtherFiles].
func (p *Package) UsedElsewhere(name string) bool {
	for _, file := range p.OtherFiles() {
		if Mentions(file, name) {
			return true
		}
	}
	return false
}

// Mentions reports whether there is an identifier of the given name within n.
func Mentions(n ast.Node, name string) bool {
	for n := range ast.Preorder(n) {
		if id, ok := n.(*ast.Ident); ok && id.Name == name {
			return true
		}
	}
	return false
}
