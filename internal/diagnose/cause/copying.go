package cause

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
)

var copying = &Cause{Name: report.Copying, Explain: explainCopy, Patterns: []*cost.Pattern{
	{Names: "runtime.memmove runtime.duffcopy runtime.typedmemmove runtime.typedslicecopy runtime.wbMove",
		Summary: "copies a large value or many bytes", Advice: "If the copy is only read, pass a pointer, range by index, or keep a slice of the original."},
	{Names: "maps.Clone maps.Copy",
		Summary: "%s copies a whole map each time", Advice: "If the copy is seldom changed, and you see every change to it and to the original, share the map until the first. If copies are made one from another, gather the changes and copy once."},
	{Names: "slices.Clone bytes.Clone strings.Clone slices.Concat",
		Summary: "%s copies its items each time", Advice: "If nothing changes the original, share it. If the copy is short-lived, copy into a buffer that is reused."},
	{Names: "slices.Insert slices.Delete",
		Summary: "%s moves all the items that follow", Advice: "If there are many such changes, make them in one pass, as slices.DeleteFunc does. If order does not matter, swap with the last item instead."},
}}

func explainCopy(l Line) (Explanation, bool) {
	if original, into, merges := copiedMap(l.Frame); merges {
		return Explanation{
			Subject: "map copy", Summary: "copies the entries of several maps into one each time",
			Advice: "If that map has no size yet, make it with the sum of their lengths. If only your own code reads it, leave it out, and look each key up in the maps themselves, the last one first.",
		}, true
	} else if original != nil && len(l.AssignedTo(into)) > 0 && !isMadeIn(l.Func, into) {
		return Explanation{
			Subject: "map copy", Summary: fmt.Sprintf("adds every entry of %s to %s each time", syntax.Text(original), syntax.Text(into)),
			Advice: fmt.Sprintf("If %s is often empty, put a maps.Clone of the other in its place then, which is several times faster.", syntax.Text(into)),
		}, true
	} else if original != nil {
		return Explanation{
			Subject: "map copy", Summary: fmt.Sprintf("copies the whole map %s each time", syntax.Text(original)),
			Advice: fmt.Sprintf("If %s does not change afterwards, and all that reads the copy is your own code, share it, and keep only the entries that differ in a small map. If the copy starts empty, maps.Clone makes it several times faster.", syntax.Text(original)),
		}, true
	}
	if at, target := grownAt(l); target != nil && !l.PathOf(target).Valid() {
		return Explanation{Summary: "append makes a new slice and copies into it", Advice: "If the result is short-lived, append to a buffer that is kept between calls. If nothing changes the original, share it."}, true
	} else if syntax.Is[*ast.SelectorExpr](target) && syntax.Is[*ast.CallExpr](at.Node()) && !isMadeIn(l.Func, target) && !l.IsReturned(at) {
		return Explanation{
			Summary: fmt.Sprintf("append copies %s, and what it adds, into a new slice that is not stored back", syntax.Text(target)),
			Advice:  fmt.Sprintf("Spare room in %s is no cure, as all such calls would share it. If that is often empty, and the result is only read, use the other part as it is. If the result is short-lived, build it in a slice from a sync.Pool. If more is appended to it, make it with room for all.", syntax.Text(target)),
		}, true
	}
	for _, call := range syntax.On[*ast.CallExpr](l.Frame) {
		copies := l.Builtin(call, "copy") != nil || l.Builtin(call, "append") != nil && call.Ellipsis.IsValid()
		if copies && len(call.Args) == 2 && l.Pattern.Cause == report.Copying && l.Call == nil {
			from, to := syntax.Text(call.Args[1]), syntax.Text(call.Args[0])
			return Explanation{
				Summary: fmt.Sprintf("copies %s into %s", from, to),
				Advice:  "If the data is put together just before, build it in its destination instead. If it stays unchanged, and need not be in one piece with the rest, keep a slice of it rather than a copy.",
			}, true
		}
	}
	return Explanation{}, false
}

// copiedMap recognizes a loop that copies one map's entries into another, and the make before it. It merges if an outer loop brings it several maps.
func copiedMap(f syntax.Frame) (original, into ast.Expr, merges bool) {
	for c, loop := range syntax.Within[*ast.RangeStmt](f.Cursor) {
		if len(loop.Body.List) != 1 || loop.Value == nil || !syntax.Is[*types.Map](f.TypeOf(loop.X)) {
			continue
		}
		assign, ok := loop.Body.List[0].(*ast.AssignStmt)
		if !ok || assign.Tok != token.ASSIGN || f.VarOf(assign.Rhs[0]) != f.VarOf(loop.Value) {
			continue
		}
		entry, ok := assign.Lhs[0].(*ast.IndexExpr)
		if !ok || f.VarOf(entry.Index) != f.VarOf(loop.Key) {
			continue
		}
		made := f.VarOf(entry.X)
		madeHere := made != nil && !syntax.IsParam(made) && f.Line(made.Pos()) == f.At
		if madeHere || f.Covers(loop, f.At) {
			outer := syntax.LoopsAround(c)
			return loop.X, entry.X, made != nil && len(outer) > 0 && !syntax.Holds(outer[0].Node(), made.Pos())
		}
	}
	return nil, nil, false
}

// isMadeIn reports whether a function itself gives a variable or a field a value.
func isMadeIn(fn *syntax.Func, target ast.Expr) bool {
	return slices.ContainsFunc(fn.AssignedTo(target), func(value ast.Expr) bool { return syntax.Holds(fn.Cursor.Node(), value.Pos()) })
}
