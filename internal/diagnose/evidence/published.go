package evidence

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/source"
)

// isPublishing reports whether n gives an atomic.Pointer or atomic.Value a new value.
func isPublishing(fn *source.Func, n ast.Node) bool {
	call, ok := n.(*ast.CallExpr)
	return ok && packageOf(fn, call) == "sync/atomic" && receiverOf(fn, call) != nil && len(call.Args) > 0 &&
		slices.Contains([]string{"Store", "Swap", "CompareAndSwap"}, source.CalledName(call))
}

// isLongerCopy reports whether a value is a local that is filled from the collection at p, and then added to.
func isLongerCopy(fn *source.Func, value ast.Expr, p path) bool {
	if address, ok := value.(*ast.UnaryExpr); ok {
		value = address.X
	}
	local := varOf(fn, value)
	if local == nil || local.Kind() != types.LocalVar {
		return false
	}
	whole := func(e ast.Expr) bool { return !is[*ast.SliceExpr](e) && pathOf(fn, e).equal(p) }
	copied, added := false, false
	for c := range fn.Cursor.Preorder((*ast.AssignStmt)(nil), (*ast.ExprStmt)(nil)) {
		if stmt, ok := c.Node().(*ast.ExprStmt); ok { // maps.Copy(local, old)
			call, ok := stmt.X.(*ast.CallExpr)
			copied = copied || ok && len(call.Args) == 2 && varOf(fn, call.Args[0]) == local && whole(call.Args[1])
			continue
		}
		assign := c.Node().(*ast.AssignStmt)
		loops := loopsAround(c)
		if entry, ok := assign.Lhs[0].(*ast.IndexExpr); ok && varOf(fn, entry.X) == local {
			if len(loops) > 0 && whole(collectionOf(fn, loops[0])) {
				copied = true
			} else if is[*types.Map](underlying(local.Type())) || lengthIn(fn, entry.Index) != nil {
				added = true
			}
		}
		if varOf(fn, assign.Lhs[0]) != local {
			continue
		}
		for n := range ast.Preorder(assign.Rhs[0]) {
			if call, ok := n.(*ast.CallExpr); ok && builtinCall(fn, call, "len", "cap") == nil {
				copied = copied || slices.ContainsFunc(call.Args, whole)
				added = added || builtinCall(fn, call, "append") != nil && !call.Ellipsis.IsValid() && len(loops) == 0
			}
		}
	}
	return copied && added
}
