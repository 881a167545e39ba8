package quadratic

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/source"
)

// reworked is the claim for a walk of which [walk.isReworked] holds.
func (s stack) reworked(w walk, loop syntax.Cursor) syntax.Claim {
	return syntax.Claim{
		Line:    s[0].At,
		Summary: fmt.Sprintf("%s goes over all of %s in each turn, while the loop gets through it a piece at a time, so n pieces cost about n² steps", syntax.Stack(s).Actor(0, w.at), w.path),
		Advice:  fmt.Sprintf("Make one pass over %s: do this once before the loop or to each piece alone, and build any result in a strings.Builder.", w.path),
		Notes:   []syntax.Note{w.fn.Notef(loop.Node(), "the loop")},
	}
}

// isReworked reports whether each turn of a loop goes over the whole of a text, and deals with only one piece of it.
func (w walk) isReworked(loop syntax.Cursor) bool {
	if !w.isText() || !w.readsToTheEnd() || syntax.Holds(loop.Node(), w.path.Root.Pos()) || len(w.path.Keys) > 0 || !runsEachTurn(w.at, loop) {
		return false
	}
	if n, ok := loop.Node().(*ast.ForStmt); (!ok || n.Cond != nil) && !growsWithInput(w.fn, loop.Node()) {
		return false
	}
	advances := false
	for _, assign := range syntax.Within[*ast.AssignStmt](loop) {
		for i, lhs := range assign.Lhs {
			if assign.Tok == token.DEFINE || !w.fn.PathOf(lhs).LeadsTo(w.path) {
				continue
			}
			if advances = takesOnePiece(w.fn, assign.Rhs[min(i, len(assign.Rhs)-1)], w.path); !advances {
				return false // it is filled anew
			}
		}
	}
	return advances
}

// readsToTheEnd reports whether a walk is a call that cannot stop early, as a search can.
func (w walk) readsToTheEnd() bool {
	call, ok := w.at.Node().(*ast.CallExpr)
	if !ok || len(call.Args) == 0 || call.Args[0] != w.over || syntax.Is[*ast.SliceExpr](w.over) {
		return false
	}
	name := source.CalledName(call)
	return w.fn.Info.Types[call.Fun].IsType() || syntax.HasAnyPrefix(name, "ToLower", "ToUpper", "Replace", "RuneCount", "Count", "Clone") ||
		slices.Contains([]string{"Split", "SplitAfter", "Fields"}, name)
}

// runsEachTurn reports whether the code at c is under no condition, in a loop that goes on after it.
func runsEachTurn(c, loop syntax.Cursor) bool {
	body := syntax.BodyOf(loop.Node())
	if block := blockOf(c).Node(); block != body && syntax.Holds(body, c.Node().Pos()) || len(body.List) == 0 {
		return false
	}
	last := body.List[len(body.List)-1]
	return !syntax.Is[*ast.ReturnStmt](last) && !syntax.Is[*ast.BranchStmt](last)
}

// takesOnePiece reports whether a new value for the text at p is the rest of it, or all of it with one piece replaced.
func takesOnePiece(fn *syntax.Func, value ast.Expr, p syntax.Path) bool {
	if defined, ok := fn.OnlyValue(fn.VarOf(value)).(ast.Expr); ok {
		value = defined
	}
	switch value := value.(type) {
	case *ast.SliceExpr:
		return value.Low != nil && value.High == nil && fn.PathOf(value.X).Equal(p)
	case *ast.CallExpr:
		pkg, name := fn.PackageOf(value), source.CalledName(value)
		if pkg != "strings" && pkg != "bytes" || len(value.Args) < 2 || !fn.PathOf(value.Args[0]).Equal(p) {
			return false
		}
		count := fn.Info.Types[value.Args[len(value.Args)-1]].Value
		return name == "Cut" || name == "Replace" && count != nil && count.String() == "1"
	}
	return false
}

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
		Summary: fmt.Sprintf("the function that %s calls for each item of %s searches %s, so the work is at least the product of their lengths", syntax.Text(call.Fun), syntax.Text(items), p),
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
