package flow

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/rules/rule"
)

// HasReferences reports whether a copy of a value of type t may share changeable memory with it.
func HasReferences(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.UnsafePointer
	case *types.Signature:
		return false // what a closure captures is followed where it is made
	case *types.Array:
		return HasReferences(t.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return HasReferences(f.Type()) })
	}
	return true
}

// mayRefer is like HasReferences for a result, which may also be an iterator over the value.
func mayRefer(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Signature:
		return true
	case *types.Tuple:
		return slices.ContainsFunc(slices.Collect(t.Variables()), func(v *types.Var) bool { return mayRefer(v.Type()) })
	}
	return HasReferences(t)
}

func elementsHaveReferences(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Map:
		return HasReferences(t.Key()) || HasReferences(t.Elem())
	case interface{ Elem() types.Type }:
		return HasReferences(t.Elem())
	}
	return HasReferences(t)
}

// isPlain reports whether t is a slice or map of basic values, with no methods anywhere.
func isPlain(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return true
	case *types.Slice:
		return isPlain(t.Elem())
	case *types.Map:
		return isPlain(t.Key()) && isPlain(t.Elem())
	}
	return false
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

func isTypeParam(t types.Type) bool {
	_, ok := types.Unalias(t).(*types.TypeParam)
	return ok
}

// Contains reports whether a variable of type outer may have one of type inner within it, or be one.
func Contains(outer, inner types.Type) bool {
	if isTypeParam(outer) || isTypeParam(inner) || mayBeAlike(outer, inner) {
		return true
	}
	switch outer := outer.Underlying().(type) {
	case *types.Array:
		return Contains(outer.Elem(), inner)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(outer.Fields()), func(f *types.Var) bool { return Contains(f.Type(), inner) })
	}
	return false
}

// mayBeAlike reports whether a and b have one underlying type, or might for some type arguments:
// the body of a generic function speaks of List[T] where its caller has a List[int].
func mayBeAlike(a, b types.Type) bool {
	a, b = a.Underlying(), b.Underlying()
	switch {
	case types.Identical(a, b):
		return true
	case reflect.TypeOf(a) != reflect.TypeOf(b) || !hasTypeParam(a) && !hasTypeParam(b):
		return false
	}
	x, ok := a.(*types.Struct)
	return !ok || slices.EqualFunc(slices.Collect(x.Fields()), slices.Collect(b.(*types.Struct).Fields()),
		func(f, g *types.Var) bool { return f.Name() == g.Name() })
}

// hasTypeParam reports whether t may be spelled with a type parameter.
func hasTypeParam(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return false
	case *types.Named:
		local := t.Obj().Pkg() != nil && t.Obj().Parent() != t.Obj().Pkg().Scope() // perhaps to a generic function
		return local || slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), hasTypeParam)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return hasTypeParam(f.Type()) })
	case *types.Map:
		return hasTypeParam(t.Key()) || hasTypeParam(t.Elem())
	case interface{ Elem() types.Type }:
		return hasTypeParam(t.Elem())
	}
	return true
}

// Same reports whether x and y spell the same variable, or the same field of one.
func Same(p *rule.Pass, x, y ast.Expr) bool {
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		return p.Var(x) != nil && p.Var(x) == p.Var(y)
	case *ast.SelectorExpr:
		y, ok := ast.Unparen(y).(*ast.SelectorExpr)
		return ok && p.Var(x.Sel) != nil && p.Var(x.Sel) == p.Var(y.Sel) && (p.TypesInfo.Selections[x] == nil || Same(p, x.X, y.X))
	case *ast.StarExpr:
		y, ok := ast.Unparen(y).(*ast.StarExpr)
		return ok && Same(p, x.X, y.X)
	}
	return false
}

// Root returns the variable at the start of a chain of fields, or nil.
func Root(p *rule.Pass, x ast.Expr) *types.Var {
	switch x := ast.Unparen(x).(type) {
	case *ast.SelectorExpr:
		if p.TypesInfo.Selections[x] == nil {
			return p.Var(x.Sel)
		}
		return Root(p, x.X)
	case *ast.StarExpr:
		return Root(p, x.X)
	}
	return p.Var(x)
}

// Loops returns the loops of its own function whose bodies hold the cursor, innermost first.
func Loops(at rule.Cursor) []rule.Cursor {
	var loops []rule.Cursor
	for c := range at.Enclosing() {
		if _, closure := c.Node().(*ast.FuncLit); closure && c != at {
			break
		}
		if kind := c.ParentEdgeKind(); kind == edge.ForStmt_Body || kind == edge.RangeStmt_Body {
			loops = append(loops, c.Parent())
		}
	}
	return loops
}

// Body returns the body of a loop.
func Body(loop rule.Cursor) rule.Cursor {
	body, _ := loop.LastChild()
	return body
}

// WithLabels returns a statement together with its labels: the node that others can go beside.
func WithLabels(stmt rule.Cursor) rule.Cursor {
	for stmt.ParentEdgeKind() == edge.LabeledStmt_Stmt {
		stmt = stmt.Parent()
	}
	return stmt
}

// Mentions reports whether the variable is used within n.
func Mentions(p *rule.Pass, n ast.Node, v *types.Var) bool {
	return slices.ContainsFunc(p.Uses(v), func(use rule.Cursor) bool { return Within(use.Node(), n) })
}

// Within reports whether inner is a part of outer.
func Within(inner, outer ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}

// MeansTheSame reports whether every name in x means at pos what it means in x.
func MeansTheSame(p *rule.Pass, x ast.Node, at ast.Node) bool {
	same := true
	ast.Inspect(x, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			same = same && MeansTheSame(p, n.X, at)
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
func AssignedIn(p *rule.Pass, n ast.Node, v *types.Var) bool {
	return slices.ContainsFunc(p.Uses(v), func(use rule.Cursor) bool { return Within(use.Node(), n) && p.Access(use) != rule.Read })
}

// Has reports whether there is a node of type N within n, outside function literals.
func Has[N ast.Node](n ast.Node) bool {
	found := false
	ast.Inspect(n, func(n ast.Node) bool {
		_, match := n.(N)
		_, closure := n.(*ast.FuncLit)
		found = found || match
		return !found && !closure
	})
	return found
}

// IsGeneric reports whether the size of t depends on a type parameter.
func IsGeneric(t types.Type) bool { return Contains(t, types.Typ[types.Invalid]) }
