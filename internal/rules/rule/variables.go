package rule

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
)

// Pure reports whether evaluating x changes nothing that other code could see. It may still panic or allocate.
func (p *Pass) Pure(x ast.Node) bool { return p.Of(x).Pure() }

// localRoot returns the local variable that x is, or is a field or array element of.
func (p *Pass) localRoot(x ast.Expr) *types.Var {
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		if v := p.Var(x); v != nil && !v.IsField() && v.Kind() != types.PackageVar {
			return v
		}
	case *ast.SelectorExpr:
		if isDirectField(p.TypesInfo.Selections[x]) {
			return p.localRoot(x.X)
		}
	case *ast.IndexExpr:
		if _, array := p.TypeOf(x.X).Underlying().(*types.Array); array {
			return p.localRoot(x.X)
		}
	}
	return nil
}

// Total reports whether x is pure and cannot panic, so that it may be evaluated more or less
// often than it was. It is also cheap: it calls nothing but len, cap, min and max.
func (p *Pass) Total(x ast.Expr) bool {
	if p.IsConst(x) {
		return true
	}
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		return true
	case *ast.SelectorExpr:
		s := p.TypesInfo.Selections[x]
		return s == nil || isDirectField(s) && p.Total(x.X)
	case *ast.UnaryExpr:
		return x.Op != token.ARROW && p.Total(x.X)
	case *ast.BinaryExpr:
		basic := effects.Is[*types.Basic](p.TypeOf(x.X)) && effects.Is[*types.Basic](p.TypeOf(x.Y)) // comparing interfaces may panic
		return basic && !p.MayFault(x) && All([]ast.Expr{x.X, x.Y}, p.Total)
	case *ast.CallExpr:
		_, conversion := p.Conversion(x)
		harmless := conversion && effects.Is[*types.Basic](p.TypeOf(x)) || OneOf(p.Callee(x), "len", "cap", "min", "max")
		return harmless && All(x.Args, p.Total)
	}
	return false
}

// Stable reports whether no call can change the value of x: it is computed from constants and
// from local variables that only their own function's statements assign.
func (p *Pass) Stable(x ast.Expr) bool {
	if tv := p.TypesInfo.Types[x]; p.IsConst(x) || p.IsNil(x) || isName(tv) {
		return true
	}
	unstable := func(x ast.Expr) bool { return x != nil && !p.Stable(x) }
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident, *ast.SelectorExpr:
		v := p.localRoot(x)
		if sel, ok := x.(*ast.SelectorExpr); ok && v != nil {
			return p.Stable(sel.X)
		}
		return v != nil && !p.Shared(v)
	case *ast.IndexExpr:
		byValue := effects.Is[*types.Array](p.TypeOf(x.X)) || IsString(p.TypeOf(x.X).Underlying())
		return byValue && p.Stable(x.X) && p.Stable(x.Index)
	case *ast.SliceExpr:
		return IsString(p.TypeOf(x.X).Underlying()) && !slices.ContainsFunc([]ast.Expr{x.X, x.Low, x.High}, unstable)
	case *ast.UnaryExpr:
		address := x.Op == token.AND && p.Var(x.X) != nil
		return address || x.Op != token.ARROW && p.Stable(x.X)
	case *ast.BinaryExpr:
		return p.Stable(x.X) && p.Stable(x.Y)
	case *ast.CallExpr:
		if _, conversion := p.Conversion(x); !conversion && p.Callee(x) != "len" {
			return false
		}
		from := p.TypeOf(x.Args[0])
		byValue := effects.Is[*types.Basic](from) || effects.Is[*types.Slice](from) && p.Callee(x) == "len"
		return byValue && p.Stable(x.Args[0])
	}
	return false
}

// Shared reports whether the local variable v can change behind its function's back: its address
// is taken, or a closure assigns to it. A closure's view of a variable that its parent assigns
// counts too.
func (p *Pass) Shared(v *types.Var) bool {
	def, known := p.Def(v)
	captured, assigned := false, false
	for _, use := range p.Uses(v) {
		access := p.Access(use)
		outside := !known || Function(use) != Function(def)
		if access == Addressed || access == Assigned && outside {
			return true
		}
		captured, assigned = captured || outside, assigned || access == Assigned
	}
	return captured && assigned
}

// An Access is what an expression's context does to the variable that it denotes.
type Access int

// The kinds of access. Changing a field or an array element changes the variable; changing an
// element of a slice or map only reads it.
const (
	Read Access = iota
	Assigned
	Addressed // with &, by slicing an array, or by calling a method that has a pointer receiver
)

// Access says what is done to the variable at the cursor.
func (p *Pass) Access(at Cursor) Access {
	at = at.UnparenEnclosing()
	parent := at.Parent()
	t := p.TypeOf(at.Node().(ast.Expr))
	switch at.ParentEdgeKind() {
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
		return Assigned
	case edge.UnaryExpr_X:
		if parent.Node().(*ast.UnaryExpr).Op == token.AND {
			return Addressed
		}
	case edge.SliceExpr_X:
		if mayBeArray(t) {
			return Addressed
		}
	case edge.IndexExpr_X:
		if mayBeArray(t) {
			return p.Access(parent)
		}
	case edge.SelectorExpr_X:
		s := p.TypesInfo.Selections[parent.Node().(*ast.SelectorExpr)]
		if s == nil || effects.Is[*types.Pointer](t) {
			return Read
		}
		if method, ok := s.Obj().(*types.Func); ok && effects.Is[*types.Pointer](method.Signature().Recv().Type()) {
			return Addressed
		}
		if isDirectField(s) {
			return p.Access(parent)
		}
	}
	return Read
}

// Fixed reports whether the local variable v keeps the value that it was declared with.
func (p *Pass) Fixed(v *types.Var) bool {
	return !OneOf(v.Kind(), types.PackageVar, types.ResultVar, types.FieldVar) && All(p.Uses(v), p.IsRead)
}

// Same reports whether x and y spell the same variable, or the same field of one.
func (p *Pass) Same(x, y ast.Expr) bool {
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		return p.Var(x) != nil && p.Var(x) == p.Var(y)
	case *ast.SelectorExpr:
		y, ok := ast.Unparen(y).(*ast.SelectorExpr)
		return ok && p.Same(x.Sel, y.Sel) && (p.TypesInfo.Selections[x] == nil || p.Same(x.X, y.X))
	case *ast.StarExpr:
		y, ok := ast.Unparen(y).(*ast.StarExpr)
		return ok && p.Same(x.X, y.X)
	}
	return false
}

// RootVar returns the variable at the start of a chain of fields, or nil.
func (p *Pass) RootVar(x ast.Expr) *types.Var {
	switch x := ast.Unparen(x).(type) {
	case *ast.SelectorExpr:
		if p.TypesInfo.Selections[x] == nil {
			return p.Var(x.Sel)
		}
		return p.RootVar(x.X)
	case *ast.StarExpr:
		return p.RootVar(x.X)
	}
	return p.Var(x)
}

// Mentions reports whether the variable is used within n.
func (p *Pass) Mentions(n ast.Node, v *types.Var) bool {
	return slices.ContainsFunc(p.Uses(v), func(use Cursor) bool { return Within(use.Node(), n) })
}

// Within reports whether inner is a part of outer.
func Within(inner, outer ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}

// MeansTheSame reports whether every name in x means at pos what it means in x.
func (p *Pass) MeansTheSame(x ast.Node, at ast.Node) bool {
	same := true
	ast.Inspect(x, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			same = same && p.MeansTheSame(n.X, at)
			return false
		case *ast.Ident:
			if obj := p.TypesInfo.Uses[n]; obj != nil && obj.Parent() != nil {
				same = same && p.Visible(obj, at.Pos())
			}
		}
		return same
	})
	return same
}

// AssignedIn reports whether v may be given a new value within n.
func (p *Pass) AssignedIn(n ast.Node, v *types.Var) bool {
	return slices.ContainsFunc(p.Uses(v), func(use Cursor) bool { return Within(use.Node(), n) && p.Access(use) != Read })
}

// IsRead reports whether the variable at the cursor is only read there.
func (p *Pass) IsRead(at Cursor) bool { return p.Access(at) == Read }

// Settled reports whether x has one value and no effect, whenever and however often it is evaluated among calls.
func (p *Pass) Settled(x ast.Expr) bool { return p.Stable(x) && p.Total(x) }

// MayFault reports whether the operation may divide by zero, or shift by a negative count.
func (p *Pass) MayFault(x *ast.BinaryExpr) bool {
	return OneOf(x.Op, token.QUO, token.REM, token.SHL, token.SHR) && !p.IsConst(x.Y)
}

func isName(tv types.TypeAndValue) bool { return tv.IsType() || tv.IsBuiltin() }

func isDirectField(s *types.Selection) bool {
	return s != nil && s.Kind() == types.FieldVal && !s.Indirect()
}

// mayBeArray takes in a type parameter, whose underlying type is an interface.
func mayBeArray(t types.Type) bool {
	return effects.Is[*types.Array](t) || effects.Is[*types.Interface](t)
}

// IsLength reports whether x is a sum or product of lengths and constants, and so is not negative.
func (p *Pass) IsLength(x ast.Expr) bool {
	if n, ok := p.ConstInt(x); ok {
		return n >= 0
	}
	if op := Binary(ast.Unparen(x), token.ADD, token.MUL); op != nil {
		return p.IsLength(op.X) && p.IsLength(op.Y)
	}
	return p.RootVar(p.Measured(x)) != nil
}
