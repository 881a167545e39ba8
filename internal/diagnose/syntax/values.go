package syntax

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
)

// AssignedTo returns the expressions that fn's package gives to the variable or field that e names.
func (fn *Func) AssignedTo(e ast.Expr) (values []ast.Expr) {
	if sel, ok := e.(*ast.SelectorExpr); ok {
		e = sel.Sel
	}
	name, _ := e.(*ast.Ident)
	v, ok := fn.Info.ObjectOf(name).(*types.Var)
	if !ok {
		return nil
	}
	scope := fn.Cursor
	if v.IsField() || IsGlobal(v) {
		scope = scope.Inspector().Root()
	}
	return Memo(fn, v, func() []ast.Expr {
		for c, id := range Within[*ast.Ident](scope) {
			if id.Name != name.Name {
				continue
			}
			if other, ok := fn.Info.ObjectOf(id).(*types.Var); ok && other.Origin() == v.Origin() && valueGivenAt(c) != nil {
				values = append(values, valueGivenAt(c))
			}
		}
		return values
	})
}

// valueGivenAt returns what the name at c is set to there, or nil.
func valueGivenAt(c Cursor) ast.Expr {
	if c.ParentEdgeKind() == edge.SelectorExpr_Sel {
		c = c.Parent()
	}
	var values []ast.Expr
	kind, i := c.ParentEdge()
	switch kind {
	case edge.AssignStmt_Lhs:
		values = c.Parent().Node().(*ast.AssignStmt).Rhs
	case edge.ValueSpec_Names:
		values = c.Parent().Node().(*ast.ValueSpec).Values
	case edge.KeyValueExpr_Key:
		return c.Parent().Node().(*ast.KeyValueExpr).Value
	}
	if len(values) == 0 {
		return nil
	}
	return values[min(i, len(values)-1)]
}

// Passed follows a parameter of the first frame out through the callers that hand it down. It
// returns the last frame that it reached, and the argument there, without any &.
func (s Stack) Passed(e ast.Expr) (depth int, arg ast.Expr) {
	for ; depth+1 < len(s); depth++ {
		inner, outer := s[depth], s[depth+1]
		at := slices.Index(inner.Parameters(), inner.VarOf(e))
		_, call := outer.Call()
		if at < 0 || call == nil || !outer.Calls(inner) || len(outer.Operands(call)) != len(inner.Parameters()) {
			break
		}
		if signature, ok := outer.TypeOf(call.Fun).(*types.Signature); !ok || signature.Variadic() && at == len(inner.Parameters())-1 {
			break
		}
		e = outer.Operands(call)[at]
		if address, ok := e.(*ast.UnaryExpr); ok {
			e = address.X
		}
	}
	return depth, e
}

// IsFailure reports whether a branch is taken for an error, or ends with one or with a panic.
func (fn *Func) IsFailure(branch *ast.IfStmt) bool {
	if test, ok := branch.Cond.(*ast.BinaryExpr); ok && test.Op == token.NEQ && IsError(fn.Info.TypeOf(test.X)) && fn.IsZero(test.Y) {
		return true
	}
	if len(branch.Body.List) == 0 {
		return false
	}
	switch last := branch.Body.List[len(branch.Body.List)-1].(type) {
	case *ast.ExprStmt:
		return fn.Builtin(last.X, "panic") != nil
	case *ast.ReturnStmt:
		return slices.ContainsFunc(last.Results, fn.isNewError)
	}
	return false
}

// isNewError reports whether e is an error that cannot be nil: one that is made here, or declared by a package.
func (fn *Func) isNewError(e ast.Expr) bool {
	if call, ok := e.(*ast.CallExpr); ok {
		return IsError(fn.Info.TypeOf(e)) && slices.Contains([]string{"errors", "fmt"}, fn.PackageOf(call))
	}
	t := fn.Info.TypeOf(e)
	return t != nil && types.Implements(t, types.Universe.Lookup("error").Type().Underlying().(*types.Interface)) && (IsGlobal(fn.PathOf(e).Root) || fn.IsConstant(e) || fn.IsNew(e))
}

// MayWrite reports whether some code may change what other code can see.
func (fn *Func) MayWrite(code ...ast.Node) bool {
	does := fn.Effects.Of(code...)
	return does.Unknown != "" || slices.ContainsFunc(does.Writes, func(w effects.Write) bool { return !w.Private })
}

// OnErrorPath reports whether the code at c runs only once something has failed.
func (fn *Func) OnErrorPath(c Cursor) bool {
	for _, branch := range Around[*ast.IfStmt](c) {
		if Holds(branch.Body, c.Node().Pos()) && fn.IsFailure(branch) {
			return true
		}
	}
	return false
}
