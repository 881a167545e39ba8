package cause

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/source"
)

// atomicAt returns the atomic operation that a frame's samples are of, or nil. It has no frame of its own.
func atomicAt(f syntax.Frame) *ast.CallExpr {
	for _, call := range syntax.OnOrBefore[*ast.CallExpr](f) {
		if f.PackageOf(call) == "sync/atomic" && !strings.HasPrefix(source.CalledName(call), "Load") {
			return call
		}
	}
	return nil
}

// clearedOn returns the size of the array, or the slice of a constant size, that a line declares.
func clearedOn(f syntax.Frame) int64 {
	for _, c := range f.On(f.At) {
		if spec, ok := c.Node().(*ast.ValueSpec); ok && spec.Values == nil && syntax.Is[*types.Array](f.TypeOf(spec.Type)) {
			return f.Sizeof(f.TypeOf(spec.Type))
		}
		if made := f.Builtin(c.Node(), "make"); made != nil && syntax.Is[*types.Slice](f.TypeOf(made)) {
			return fixedRoom(f.Func, c) * f.Sizeof(f.TypeOf(made).(*types.Slice).Elem())
		}
	}
	return 0
}

// byteStores counts the statements, under no condition, that set a byte at a constant index.
func byteStores(fn *syntax.Func) (n int) {
	for c, index := range syntax.Within[*ast.IndexExpr](fn.Cursor) {
		stored := c.ParentEdgeKind() == edge.AssignStmt_Lhs && c.Parent().Parent().Parent() == fn.Cursor
		if stored && fn.IsConstant(index.Index) && types.Identical(fn.Info.TypeOf(index), types.Typ[types.Byte]) {
			n++
		}
	}
	return n
}

func hasBranch(fn *syntax.Func) bool {
	for range fn.Cursor.Preorder((*ast.IfStmt)(nil), (*ast.CaseClause)(nil), (*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		return true
	}
	return false
}

// returnsSuccess reports whether a function has several results, of which one says whether it worked.
func returnsSuccess(fn *syntax.Func) bool {
	return fn.Decl() != nil && fn.Decl().Type.Results.NumFields() > 1 && slices.ContainsFunc(fn.Decl().Type.Results.List, func(result *ast.Field) bool {
		return syntax.IsError(fn.Info.TypeOf(result.Type)) || types.ExprString(result.Type) == "bool"
	})
}

// characterParam returns a function's first parameter that is a byte or a rune, or nil.
func characterParam(fn *syntax.Func) *types.Var {
	for _, param := range fn.Parameters() {
		if t := param.Type(); types.Identical(t, types.Typ[types.Byte]) || types.Identical(t, types.Typ[types.Rune]) {
			return param
		}
	}
	return nil
}

func assertsType(f syntax.Frame) bool {
	for range syntax.On[*ast.TypeAssertExpr](f) {
		return true
	}
	return false
}

// largestByValue returns the largest struct or array that a function is passed by value, and its size.
func largestByValue(fn *syntax.Func) (largest *types.Var, size int64) {
	for _, param := range fn.Parameters() {
		t := param.Type().Underlying()
		if n := fn.Sizeof(t); n > size && (syntax.Is[*types.Struct](t) || syntax.Is[*types.Array](t)) {
			largest, size = param, n
		}
	}
	return largest, size
}

// largeAssigned returns a large struct in memory that a line assigns, or nil.
func largeAssigned(f syntax.Frame) ast.Expr {
	for _, assign := range syntax.On[*ast.AssignStmt](f) {
		for _, value := range assign.Rhs {
			if t := f.TypeOf(value); syntax.Is[*types.Struct](t) && f.Info.Types[value].Addressable() && f.Sizeof(t) >= largeValue {
				return value
			}
		}
	}
	return nil
}

func callsItself(fn *syntax.Func) bool { return calls(fn, fn) }

func calls(fn, callee *syntax.Func) bool {
	for _, call := range syntax.Within[*ast.CallExpr](fn.Cursor) {
		if fn.Target(call) == callee {
			return true
		}
	}
	return false
}

// largestSwitch returns the most cases that any switch within c has.
func largestSwitch(c syntax.Cursor) (most int) {
	for clause := range syntax.Within[*ast.CaseClause](c) {
		most = max(most, len(clause.Parent().Node().(*ast.BlockStmt).List))
	}
	for _, branch := range syntax.Within[*ast.BranchStmt](c) {
		if branch.Tok == token.FALLTHROUGH && most > 0 {
			most-- // it is one case with the next
		}
	}
	return most
}
