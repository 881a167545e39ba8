package quadratic

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/source"
)

// isPublishing reports whether n gives an atomic.Pointer or atomic.Value a new value.
func isPublishing(fn *syntax.Func, n ast.Node) bool {
	call, ok := n.(*ast.CallExpr)
	return ok && fn.PackageOf(call) == "sync/atomic" && fn.ReceiverOf(call) != nil && len(call.Args) > 0 &&
		slices.Contains([]string{"Store", "Swap", "CompareAndSwap"}, source.CalledName(call))
}

// isLongerCopy reports whether a value is a local that is filled from the collection at p, and then added to.
func isLongerCopy(fn *syntax.Func, value ast.Expr, p syntax.Path) bool {
	if address, ok := value.(*ast.UnaryExpr); ok {
		value = address.X
	}
	local := fn.VarOf(value)
	if local == nil || local.Kind() != types.LocalVar {
		return false
	}
	whole := func(e ast.Expr) bool { return !syntax.Is[*ast.SliceExpr](e) && fn.PathOf(e).Equal(p) }
	copied, added := false, false
	for c := range fn.Cursor.Preorder((*ast.AssignStmt)(nil), (*ast.ExprStmt)(nil)) {
		if stmt, ok := c.Node().(*ast.ExprStmt); ok { // maps.Copy(local, old)
			call, ok := stmt.X.(*ast.CallExpr)
			copied = copied || ok && len(call.Args) == 2 && fn.VarOf(call.Args[0]) == local && whole(call.Args[1])
			continue
		}
		assign := c.Node().(*ast.AssignStmt)
		loops := syntax.LoopsAround(c)
		if entry, ok := assign.Lhs[0].(*ast.IndexExpr); ok && fn.VarOf(entry.X) == local {
			if len(loops) > 0 && whole(fn.CollectionOf(loops[0])) {
				copied = true
			} else if syntax.Is[*types.Map](syntax.Underlying(local.Type())) || fn.LengthIn(entry.Index) != nil {
				added = true
			}
		}
		if fn.VarOf(assign.Lhs[0]) != local {
			continue
		}
		for n := range ast.Preorder(assign.Rhs[0]) {
			if call, ok := n.(*ast.CallExpr); ok && fn.Builtin(call, "len", "cap") == nil {
				copied = copied || slices.ContainsFunc(call.Args, whole)
				added = added || fn.Builtin(call, "append") != nil && !call.Ellipsis.IsValid() && len(loops) == 0
			}
		}
	}
	return copied && added
}
