package evidence

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"github.com/hone/hone/internal/source"
)

// reworked is the claim for a walk of which [walk.isReworked] holds.
func (s Stack) reworked(w walk, loop cursor) Claim {
	return Claim{
		Line:    s[0].At,
		Summary: fmt.Sprintf("%s goes over all of %s in each turn, while the loop gets through it a piece at a time, so n pieces cost about n² steps", s.actor(0, w.at), w.path),
		Advice:  fmt.Sprintf("Make one pass over %s: do this once before the loop or to each piece alone, and build any result in a strings.Builder.", w.path),
		Notes:   []Note{notef(w.fn, loop.Node(), "the loop")},
	}
}

// isReworked reports whether each turn of a loop goes over the whole of a text, and deals with only one piece of it.
func (w walk) isReworked(loop cursor) bool {
	if !w.isText() || !w.readsToTheEnd() || holds(loop.Node(), w.path.root.Pos()) || len(w.path.keys) > 0 || !runsEachTurn(w.at, loop) {
		return false
	}
	if n, ok := loop.Node().(*ast.ForStmt); (!ok || n.Cond != nil) && !growsWithInput(w.fn, loop.Node()) {
		return false
	}
	advances := false
	for c := range loop.Preorder((*ast.AssignStmt)(nil)) {
		assign := c.Node().(*ast.AssignStmt)
		for i, lhs := range assign.Lhs {
			if assign.Tok == token.DEFINE || !pathOf(w.fn, lhs).leadsTo(w.path) {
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
	if !ok || len(call.Args) == 0 || call.Args[0] != w.over || is[*ast.SliceExpr](w.over) {
		return false
	}
	name := source.CalledName(call)
	return w.fn.Info.Types[call.Fun].IsType() || hasAnyPrefix(name, "ToLower", "ToUpper", "Replace", "RuneCount", "Count", "Clone") ||
		slices.Contains([]string{"Split", "SplitAfter", "Fields"}, name)
}

// runsEachTurn reports whether the code at c is under no condition, in a loop that goes on after it.
func runsEachTurn(c, loop cursor) bool {
	body := bodyOf(loop.Node())
	if block := blockOf(c).Node(); block != body && holds(body, c.Node().Pos()) || len(body.List) == 0 {
		return false
	}
	last := body.List[len(body.List)-1]
	return !is[*ast.ReturnStmt](last) && !is[*ast.BranchStmt](last)
}

// takesOnePiece reports whether a new value for the text at p is the rest of it, or all of it with one piece replaced.
func takesOnePiece(fn *source.Func, value ast.Expr, p path) bool {
	if defined, ok := onlyValue(fn, varOf(fn, value)).(ast.Expr); ok {
		value = defined
	}
	switch value := value.(type) {
	case *ast.SliceExpr:
		return value.Low != nil && value.High == nil && pathOf(fn, value.X).equal(p)
	case *ast.CallExpr:
		pkg, name := packageOf(fn, value), source.CalledName(value)
		if pkg != "strings" && pkg != "bytes" || len(value.Args) < 2 || !pathOf(fn, value.Args[0]).equal(p) {
			return false
		}
		count := fn.Info.Types[value.Args[len(value.Args)-1]].Value
		return name == "Cut" || name == "Replace" && count != nil && count.String() == "1"
	}
	return false
}
