package evidence

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"github.com/hone/hone/internal/source"
)

// calledBack reports a search in a function that a library calls for each item of a collection, as a loop would.
func (s Stack) calledBack(w walk, p path, depth int, at cursor) (Claim, bool) {
	fn := s[depth].Func
	call, ok := at.Node().(*ast.CallExpr)
	// With keys, each call may search a collection of its own.
	if !ok || depth == 0 || w.kind != searching || w.isText() || len(p.keys) > 0 {
		return Claim{}, false
	}
	items := calledBackFor(fn, call)
	if items == nil || isSmallTable(fn, items) || isAssignedIn(s[depth-1], p) {
		return Claim{}, false
	}
	return Claim{
		Depth: depth, Reach: depth, Line: s[depth].At,
		Summary: fmt.Sprintf("the function that %s calls for each item of %s searches all of %s, so the work is at least the product of their lengths", text(call.Fun), text(items), p),
		Advice:  indexAdvice(p, "calling "+text(call.Fun)),
		Notes:   w.note(depth),
	}, true
}

// calledBackFor returns the collection for each of whose items a library calls its last argument, or nil.
func calledBackFor(fn *source.Func, call *ast.CallExpr) ast.Expr {
	pkg, name := packageOf(fn, call), source.CalledName(call)
	each := isCollectionPackage(pkg) && strings.HasSuffix(name, "Func") && name != "BinarySearchFunc" || pkg == "sort" && hasAnyPrefix(name, "Slice")
	if !each || len(call.Args) < 2 {
		return nil
	}
	return call.Args[0]
}

// isAssignedIn reports whether the closure around a frame gives p other items, so that it is not the same in each call.
func isAssignedIn(f Frame, p path) bool {
	c, ok := f.node()
	if !ok {
		return false
	}
	for lit := range c.Enclosing((*ast.FuncLit)(nil)) {
		return changesIn(f.Func, p, lit)
	}
	return false
}

// boundReceiver returns the x of the method value x.M that outer hands to a library, if M is inner's function.
func boundReceiver(outer, inner Frame) ast.Expr {
	c, ok := outer.call()
	if !ok || calledBackFor(outer.Func, c.Node().(*ast.CallExpr)) == nil {
		return nil
	}
	args := c.Node().(*ast.CallExpr).Args
	sel, ok := args[len(args)-1].(*ast.SelectorExpr)
	if !ok {
		return nil
	}
	if method := outer.Info.Selections[sel]; method == nil || method.Kind() != types.MethodVal || outer.Code.FuncOf(method.Obj().(*types.Func)) != inner.Func {
		return nil
	}
	return sel.X
}
