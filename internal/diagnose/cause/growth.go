package cause

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

var growth = &Cause{Name: report.Growth, Explain: explainGrowth, Patterns: []*cost.Pattern{
	{Names: "runtime.growslice*",
		Summary: "a slice outgrows its capacity, and is allocated again and copied", Advice: "Give the slice its capacity when it is made, or keep it between calls and empty it with [:0]."},
	{Names: "strings.(*Builder).Write* bytes.(*Buffer).Write* bytes.(*Buffer).ReadFrom io.ReadAll slices.Collect", Refine: unlessThereWasRoom,
		Summary: "%s fills a buffer that has to grow", Advice: "Start the buffer at its final size with Grow, or reuse it between calls."},
	{Depth: 1, Names: "runtime.hashGrow runtime.growWork* internal/runtime/maps.(*table).rehash internal/runtime/maps.(*Map).growTo*", Refine: unlessInLibrary,
		Summary: "a map outgrows its table, and is rebuilt", Advice: "Give the map its size when it is made, or keep it between calls and clear it."},
}}

func unlessThereWasRoom(c cost.Charge, kind profile.Kind) *cost.Pattern {
	if kind != profile.Heap && !c.Marks.Has(cost.Growing) {
		return nil
	}
	return c.Pattern
}

// unlessInLibrary passes over a library's own maps, which are not the user's to size.
func unlessInLibrary(c cost.Charge, _ profile.Kind) *cost.Pattern {
	if !c.Callee.InRuntime() {
		return nil
	}
	return c.Pattern
}

// grownAt returns the slice that a line appends to, or else the map to which it adds an entry, if that may be its cost.
func grownAt(l Line) (at syntax.Cursor, target ast.Expr) {
	if !l.mayBe(report.Growth) {
		return at, nil
	}
	for c, call := range syntax.On[*ast.CallExpr](l.Frame) {
		if l.Builtin(call, "append") == nil {
			continue
		}
		// Each item that is allocated for the append costs far more often than the slice grows.
		if l.Pattern == allocates && !call.Ellipsis.IsValid() && slices.ContainsFunc(call.Args[1:], l.IsNew) {
			return at, nil
		}
		return c, call.Args[0]
	}
	for c, index := range syntax.On[*ast.IndexExpr](l.Frame) {
		written := c.ParentEdgeKind() == edge.AssignStmt_Lhs || c.ParentEdgeKind() == edge.IncDecStmt_X
		if written && syntax.Is[*types.Map](l.TypeOf(index.X)) {
			return c, index.X
		}
	}
	return at, nil
}

func explainGrowth(l Line) (Explanation, bool) {
	c, target := grownAt(l)
	if target == nil {
		return Explanation{}, false
	}
	e := Explanation{Summary: syntax.Text(target) + " outgrows its capacity, and is allocated again and copied"}
	p, kind, size := l.PathOf(target), l.TypeName(l.Info.TypeOf(target)), "n"
	if loops := syntax.LoopsAround(c); len(loops) > 0 {
		if items := l.CollectionOf(loops[0]); items != nil && !syntax.Is[*types.Signature](l.TypeOf(items)) {
			size = "len(" + syntax.Text(items) + ")"
		}
	}
	switch {
	case syntax.Is[*types.Map](l.TypeOf(target)):
		e.Advice = fmt.Sprintf("Give the map its size at the start, as in make(%s, %s), or keep it between calls and clear it.", kind, size)
	case syntax.IsLocal(p) && len(p.Steps) == 0:
		e.Advice = fmt.Sprintf("Give it its capacity at the start, as in make(%s, 0, %s), or let the caller pass a slice to append to.", kind, size)
		if l.Line(p.Root.Pos()) != l.At {
			e.Notes = []syntax.Note{l.Notef(p.Root, "declares %s", p.Root.Name())}
		}
	default:
		e.Advice = fmt.Sprintf("Give %s enough capacity where it is made, and when it is emptied keep that capacity with [:0].", syntax.Text(target))
	}
	return e, true
}
