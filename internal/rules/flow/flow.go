// Package flow says what becomes of the memory behind a slice, map or pointer:
// whether anything changes it, and whether anything can still reach it later.
//
// It follows the value through local variables and into the functions of the
// same package. Of other packages it knows only a list of standard functions.
// Whatever it cannot follow is taken to keep and to change the value.
package flow

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/rules/rule"
)

// A Fate is all that may happen to a value. Each string is empty, or says how and where.
type Fate struct {
	Kept    string // something may reach it after its scope has ended
	Changed string // its contents may be written
	// Measured is set if code can tell its capacity or what lies past its length.
	Measured string
	// NilSeen is set if code can tell nil from empty.
	NilSeen string

	Appended bool // it is the first operand of an append
	Aliased  bool // a second variable refers to it
	Escapes  bool // the compiler will put it on the heap, even if nothing keeps it
}

// A Query says how to follow a value.
type Query struct {
	// Scope is the code within which the value has to die.
	Scope rule.Cursor
	// Deep makes the memory that the elements refer to count as part of the value.
	Deep bool

	forking bool // Forks is asking, and must not be asked in turn
}

// OfVar follows the slice, map or pointer in the local variable v.
func OfVar(p *rule.Pass, v *types.Var, q Query) Fate {
	t := newTracker(p, q, v.Type())
	t.variable(v, t.top)
	return t.fate
}

// OfStorage follows the memory of v itself, which is a struct or an array.
func OfStorage(p *rule.Pass, v *types.Var, q Query) Fate {
	return OfAccesses(p, v, p.Uses(v), q)
}

// OfAccesses is like [OfStorage] for some of the uses of v.
func OfAccesses(p *rule.Pass, v *types.Var, uses []rule.Cursor, q Query) Fate {
	t := newTracker(p, q, types.NewPointer(v.Type()))
	for _, use := range uses {
		t.captured(use, v, t.top)
		t.location(use, t.top)
	}
	return t.fate
}

// OfUses is like [OfVar] for some of the uses of v.
func OfUses(p *rule.Pass, v *types.Var, uses []rule.Cursor, q Query) Fate {
	t := newTracker(p, q, v.Type())
	t.seen[visit{v, t.top}] = true
	t.uses(v, uses, t.top)
	return t.fate
}

// OfExpr follows the value of the expression at the cursor.
func OfExpr(p *rule.Pass, at rule.Cursor, q Query) Fate {
	t := newTracker(p, q, p.TypesInfo.TypeOf(at.Node().(ast.Expr)))
	t.value(at, t.top)
	return t.fate
}

type tracker struct {
	*rule.Pass
	deep bool
	root types.Type // of the value that is followed
	top  *frame
	seen map[visit]bool
	fate Fate
	work int

	seenCalls map[callVisit]bool
	forking   bool
	trusting  bool // that every Read and Write keeps the contract of package io
}

// A frame is a scope in which the value is followed: the query's, or a callee's.
type frame struct {
	scope  rule.Cursor
	fn     *types.Func
	call   rule.Cursor // the caller's call
	caller *frame
}

type visit struct {
	v  *types.Var
	in *frame
}

// maxWork bounds the uses that one query looks at.
const maxWork = 5000

func newTracker(p *rule.Pass, q Query, root types.Type) *tracker {
	return &tracker{Pass: p, deep: q.Deep, forking: q.forking, root: root, top: &frame{scope: q.Scope}, seen: map[visit]bool{}, seenCalls: map[callVisit]bool{}}
}

func (t *tracker) note(field *string, at rule.Cursor, what string) {
	if *field == "" {
		*field = fmt.Sprintf("%s at line %d", what, t.Fset.Position(at.Node().Pos()).Line)
	}
}

// lose gives up: from here on, anything may happen to the value.
func (t *tracker) lose(at rule.Cursor, what string) {
	for _, field := range []*string{&t.fate.Kept, &t.fate.Changed, &t.fate.Measured, &t.fate.NilSeen} {
		t.note(field, at, what)
	}
	t.fate.Escapes = true
}

func (t *tracker) change(at rule.Cursor) { t.note(&t.fate.Changed, at, "is changed") }

func (t *tracker) typeAt(at rule.Cursor) types.Type { return t.TypesInfo.TypeOf(at.Node().(ast.Expr)) }

// variable follows a variable that refers to the value.
func (t *tracker) variable(v *types.Var, in *frame) {
	if t.seen[visit{v, in}] {
		return
	}
	t.seen[visit{v, in}] = true
	if def, ok := t.Def(v); ok && v.Kind() == types.ResultVar {
		t.returned(def, rule.Function(def), -1, in)
	}
	t.uses(v, t.Uses(v), in)
}

func (t *tracker) uses(v *types.Var, uses []rule.Cursor, in *frame) {
	for _, use := range uses {
		t.captured(use, v, in)
		switch access := t.Access(use); {
		case access == rule.Addressed:
			t.lose(use, "has its address taken")
		case access == rule.Read || !isAssigned(use):
			t.value(use, in)
		}
	}
}

// isAssigned reports whether the variable at the cursor is given a new value as a whole.
func isAssigned(at rule.Cursor) bool {
	switch at.UnparenEnclosing().ParentEdgeKind() {
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
		return true
	}
	return false
}

// captured checks that no closure around a use of v outlives the scope.
func (t *tracker) captured(use rule.Cursor, v *types.Var, in *frame) {
	for closure := range use.Enclosing((*ast.FuncLit)(nil)) {
		if n := closure.Node(); n.Pos() <= v.Pos() && v.Pos() < n.End() {
			return
		}
		if !t.endsInScope(closure, in) {
			t.lose(closure, "is captured by a function literal")
		}
	}
}

// endsInScope reports whether the function at the cursor is only called, and only before the scope ends.
func (t *tracker) endsInScope(fn rule.Cursor, in *frame) bool {
	fn = fn.UnparenEnclosing()
	switch fn.ParentEdgeKind() {
	case edge.CallExpr_Fun:
		return !outlasts(fn.Parent(), in)
	case edge.CallExpr_Args:
		return callsBackAtOnce(t.Callee(fn.Parent().Node().(ast.Expr))) && !outlasts(fn.Parent(), in)
	}
	v, _ := t.Defines(fn)
	if v == nil {
		return false
	}
	for _, use := range t.Uses(v) {
		if use.ParentEdgeKind() != edge.CallExpr_Fun || outlasts(use.Parent(), in) || rule.Function(use) != rule.Function(fn.Parent()) {
			return false
		}
	}
	return true
}

// outlasts reports whether a call may run after the scope has ended.
func outlasts(call rule.Cursor, in *frame) bool {
	switch call.ParentEdgeKind() {
	case edge.GoStmt_Call:
		return true
	case edge.DeferStmt_Call:
		return !in.scope.Contains(rule.Function(call))
	}
	return false
}

// value follows an expression that refers to the value into its context.
func (t *tracker) value(at rule.Cursor, in *frame) {
	if t.work++; t.work > maxWork {
		t.lose(at, "is used in too many ways to follow")
		return
	}
	at = at.UnparenEnclosing()
	parent := at.Parent()
	switch at.ParentEdgeKind() {
	case edge.IndexExpr_X, edge.StarExpr_X:
		t.location(parent, in)
	case edge.SelectorExpr_X:
		t.selected(parent, in)
	case edge.SliceExpr_X:
		if !WithinLength(t.Pass, parent.Node().(*ast.SliceExpr)) {
			t.note(&t.fate.Measured, at, "is resliced")
		}
		t.value(parent, in)
	case edge.RangeStmt_X:
		t.ranged(parent, in)
	case edge.CallExpr_Args:
		t.argument(parent, at.ParentEdgeIndex(), in)
	case edge.AssignStmt_Rhs:
		t.assigned(parent.ChildAt(edge.AssignStmt_Lhs, at.ParentEdgeIndex()), in)
	case edge.ValueSpec_Values:
		t.assigned(parent.ChildAt(edge.ValueSpec_Names, at.ParentEdgeIndex()), in)
	case edge.ReturnStmt_Results:
		t.returned(at, rule.Function(at), at.ParentEdgeIndex(), in)
	case edge.BinaryExpr_X, edge.BinaryExpr_Y:
		if test := parent.Node().(*ast.BinaryExpr); t.TypesInfo.Types[test.X].IsNil() || t.TypesInfo.Types[test.Y].IsNil() {
			t.note(&t.fate.NilSeen, at, "is compared with nil")
		} else {
			t.lose(at, "is compared")
		}
	case edge.ExprStmt_X, edge.DeferStmt_Call:
	case edge.SendStmt_Value:
		t.lose(at, "is sent")
	default:
		t.lose(at, "is stored")
	}
}

// WithinLength reports whether a slice expression cannot reach past its operand's length.
func WithinLength(p *rule.Pass, x *ast.SliceExpr) bool {
	t := p.TypesInfo.TypeOf(x.X)
	if _, slice := t.Underlying().(*types.Slice); !slice && !isTypeParam(t) || x.High == nil {
		return true
	}
	high := ast.Unparen(x.High)
	if diff, ok := high.(*ast.BinaryExpr); ok && diff.Op == token.SUB {
		if n, ok := p.ConstInt(diff.Y); ok && n >= 0 {
			high = diff.X
		}
	}
	n, constant := p.ConstInt(high)
	return x.Max == nil && (constant && n == 0 || p.Callee(high) == "len" && Same(p, ast.Unparen(high).(*ast.CallExpr).Args[0], x.X))
}

// location follows a variable that lies within the value, such as an element.
func (t *tracker) location(at rule.Cursor, in *frame) {
	at = at.UnparenEnclosing()
	parent, typ := at.Parent(), t.typeAt(at)
	if pair, ok := typ.(*types.Tuple); ok {
		typ = pair.At(0).Type() // v, ok := m[k]
	}
	_, array := typ.Underlying().(*types.Array)
	switch kind := at.ParentEdgeKind(); {
	case isAssigned(at):
		t.change(at)
	case kind == edge.UnaryExpr_X && parent.Node().(*ast.UnaryExpr).Op == token.AND, kind == edge.SliceExpr_X && array:
		t.value(parent, in)
	case kind == edge.IndexExpr_X && array:
		t.location(parent, in)
	case kind == edge.SelectorExpr_X && !isPointer(typ) && t.staysInPlace(parent):
		t.selected(parent, in)
	case rule.IsNamed(typ, "bytes.Buffer"):
		t.lose(at, "is copied") // and the copy shares its bytes
	case t.deep && HasReferences(typ):
		t.value(at, in)
	}
}

// staysInPlace reports whether x.f is a part of the variable x, or a method that gets its address.
func (t *tracker) staysInPlace(selector rule.Cursor) bool {
	s := t.TypesInfo.Selections[selector.Node().(*ast.SelectorExpr)]
	if method, ok := s.Obj().(*types.Func); ok {
		return isPointer(method.Signature().Recv().Type())
	}
	return !s.Indirect()
}

func (t *tracker) selected(selector rule.Cursor, in *frame) {
	s := t.TypesInfo.Selections[selector.Node().(*ast.SelectorExpr)]
	selector = selector.UnparenEnclosing()
	switch {
	case s.Kind() == types.FieldVal:
		t.location(selector, in)
	case selector.ParentEdgeKind() == edge.CallExpr_Fun:
		t.method(selector.Parent(), s, in)
	default:
		t.lose(selector, "is bound to a method")
	}
}

func (t *tracker) ranged(loop rule.Cursor, in *frame) {
	for child := range loop.Children() {
		kind := child.ParentEdgeKind()
		if (kind == edge.RangeStmt_Key || kind == edge.RangeStmt_Value) && t.deep && !rule.IsBlank(child.Node().(ast.Expr)) && HasReferences(t.typeAt(child)) {
			t.assigned(child, in)
		}
	}
}

// assigned follows the value into the left side of an assignment.
func (t *tracker) assigned(left rule.Cursor, in *frame) {
	x := left.Node().(ast.Expr)
	if rule.IsBlank(x) {
		return
	}
	v := t.Var(x)
	if v == nil || !Within(&ast.Ident{NamePos: v.Pos()}, in.scope.Node()) {
		t.lose(left, "is stored in "+types.ExprString(x))
		return
	}
	t.fate.Aliased = t.fate.Aliased || !t.seen[visit{v, in}]
	t.variable(v, in)
}

// returned follows the value out of fn as its i'th result; -1 is any.
func (t *tracker) returned(at, fn rule.Cursor, i int, in *frame) {
	if in.caller == nil || fn != in.scope {
		t.lose(at, "is returned")
		return
	}
	t.result(in.call, i, in.caller)
}

// result follows the i'th result of a call; -1 is any that can refer to something.
func (t *tracker) result(call rule.Cursor, i int, in *frame) {
	results, several := t.typeAt(call).(*types.Tuple)
	if !several {
		t.value(call, in)
		return
	}
	call = call.UnparenEnclosing()
	for j := range results.Len() {
		if typ := results.At(j).Type(); i != j && (i >= 0 || !mayRefer(typ)) {
			continue
		}
		switch call.ParentEdgeKind() {
		case edge.AssignStmt_Rhs:
			t.assigned(call.Parent().ChildAt(edge.AssignStmt_Lhs, j), in)
		case edge.ReturnStmt_Results:
			t.returned(call, rule.Function(call), j, in)
		case edge.ExprStmt_X:
		default:
			t.lose(call, "is passed on")
		}
	}
}
