package quadratic

import (
	"fmt"
	"go/ast"

	"github.com/hone/hone/internal/diagnose/syntax"
)

// calledBack reports a search in a function that a library calls for each item of a collection, as a loop would.
func (s stack) calledBack(w walk, p syntax.Path, depth int, at syntax.Cursor) (syntax.Claim, bool) {
	fn := s[depth].Func
	call, ok := at.Node().(*ast.CallExpr)
	// With keys, each call may search a collection of its own.
	if !ok || depth == 0 || w.kind != searching || w.isText() || len(p.Keys) > 0 {
		return syntax.Claim{}, false
	}
	items := fn.CalledBackFor(call)
	if items == nil || fn.IsSmallTable(items) || isAssignedIn(s[depth-1], p) {
		return syntax.Claim{}, false
	}
	return syntax.Claim{
		Depth: depth, Reach: depth, Line: s[depth].At,
		Summary: fmt.Sprintf("the function that %s calls for each item of %s searches all of %s, so the work is at least the product of their lengths", syntax.Text(call.Fun), syntax.Text(items), p),
		Advice:  indexAdvice(p, "calling "+syntax.Text(call.Fun)),
		Notes:   w.note(depth),
	}, true
}

// isAssignedIn reports whether the closure around a frame gives p other items, so that it is not the same in each call.
func isAssignedIn(f syntax.Frame, p syntax.Path) bool {
	if c, ok := f.Node(); ok {
		for lit := range syntax.Around[*ast.FuncLit](c) {
			return f.ChangesIn(p, lit)
		}
	}
	return false
}
