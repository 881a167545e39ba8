package cause

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/effects"
)

// floatSumIn returns the floating-point variable that a loop only adds to, or nil.
func floatSumIn(fn *syntax.Func, loop syntax.Cursor) ast.Expr {
	if body := syntax.BodyOf(loop.Node()).List; len(body) == 1 && syntax.Is[*ast.Ident](counterIn(body[0])) && effects.HasInfo(fn.TypeOf(counterIn(body[0])), types.IsFloat) {
		return counterIn(body[0])
	}
	return nil
}

// arraySumIn returns a local array to whose items, at constant indexes, a loop adds. It may be nil.
func arraySumIn(fn *syntax.Func, loop syntax.Cursor) ast.Expr {
	for _, assign := range syntax.Within[*ast.AssignStmt](loop) {
		item, ok := counterIn(assign).(*ast.IndexExpr)
		if !ok || !fn.IsConstant(item.Index) || fn.VarOf(item.X) == nil || fn.VarOf(item.X).Kind() != types.LocalVar {
			continue
		}
		if array, ok := fn.TypeOf(item.X).(*types.Array); ok && array.Len() > 1 {
			return item.X
		}
	}
	return nil
}

// carriesDigits reports whether each turn of a loop multiplies an item by a constant and stores it again, as long arithmetic does.
func carriesDigits(fn *syntax.Func, loop syntax.Cursor) bool {
	var scaled []string
	for _, product := range syntax.Within[*ast.BinaryExpr](loop) {
		if product.Op != token.MUL || !effects.HasInfo(fn.TypeOf(product), types.IsUnsigned) || !fn.IsConstant(product.X) && !fn.IsConstant(product.Y) {
			continue
		}
		for n := range ast.Preorder(product) {
			if item, ok := n.(*ast.IndexExpr); ok {
				scaled = append(scaled, syntax.Text(item))
			}
		}
	}
	body := syntax.BodyOf(loop.Node()).List
	return len(body) > 2 && slices.ContainsFunc(body, func(stmt ast.Stmt) bool {
		assign, ok := stmt.(*ast.AssignStmt)
		return ok && slices.Contains(scaled, syntax.Text(assign.Lhs[0]))
	})
}

// takesBits reports whether a loop shifts 1 by its counter, or shifts by its counter and keeps the last bit.
func takesBits(fn *syntax.Func, loop syntax.Cursor) bool {
	isOne := func(e ast.Expr) bool { return types.ExprString(e) == "1" }
	counter := fn.CounterOf(loop.Node())
	for c, shift := range syntax.Within[*ast.BinaryExpr](loop) {
		if shift.Op != token.SHL && shift.Op != token.SHR || !slices.Contains(fn.VarsIn(shift.Y), counter) {
			continue
		}
		for _, mask := range syntax.Around[*ast.BinaryExpr](c) {
			if mask.Op == token.AND && (isOne(shift.X) || isOne(mask.Y)) {
				return true
			}
		}
	}
	return false
}

// divisionAt returns the division by a variable that a frame's samples are of, or nil.
func divisionAt(f syntax.Frame) *ast.BinaryExpr {
	for _, e := range syntax.OnOrBefore[*ast.BinaryExpr](f) {
		if (e.Op == token.QUO || e.Op == token.REM) && effects.HasInfo(f.TypeOf(e), types.IsInteger) && !f.IsConstant(e.Y) {
			return e
		}
	}
	return nil
}

// floatDivisorIn returns a number, other than a constant or an integer, that a loop divides by, or nil.
func floatDivisorIn(fn *syntax.Func, loop syntax.Cursor) ast.Expr {
	for _, e := range syntax.Within[*ast.BinaryExpr](loop) {
		if e.Op == token.QUO && effects.HasInfo(fn.TypeOf(e), types.IsFloat) && !fn.IsConstant(e.Y) {
			return e.Y
		}
	}
	return nil
}

// fieldSteppedIn returns a field behind a pointer that each turn of a loop adds to, or nil. A loop that calls anything may need it there.
func fieldSteppedIn(fn *syntax.Func, loop syntax.Cursor) ast.Expr {
	for _, call := range syntax.Within[*ast.CallExpr](loop) {
		if fn.Info.Types[call.Fun].IsValue() {
			return nil
		}
	}
	for _, stmt := range syntax.BodyOf(loop.Node()).List {
		field, ok := counterIn(stmt).(*ast.SelectorExpr)
		if ok && syntax.IsParam(fn.VarOf(field.X)) && syntax.Is[*types.Pointer](fn.TypeOf(field.X)) {
			return field
		}
	}
	return nil
}
