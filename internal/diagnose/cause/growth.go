package cause

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

var growth = &Cause{Name: report.Growth, Explain: explainGrowth, Patterns: []*cost.Pattern{
	{Names: "runtime.growslice*",
		Summary: "append finds no room in a slice, and allocates a larger one", Advice: "Give the slice more capacity when it is made, or keep it between calls and empty it with [:0]."},
	{Names: "strings.(*Builder).Write* bytes.(*Buffer).Write* bytes.(*Buffer).ReadFrom", Refine: unlessThereWasRoom,
		Summary: "%s fills a buffer that has to grow", Advice: "Where the buffer is made, Grow it to about its final size, or reuse it between calls."},
	{Names: "io.ReadAll slices.Collect", Refine: unlessThereWasRoom,
		Summary: "%s starts with a small slice, which has to grow", Advice: "If the size is known, make the slice first, and fill it with io.ReadFull or slices.AppendSeq."},
	{Depth: 1, Names: "runtime.hashGrow runtime.growWork* internal/runtime/maps.(*table).rehash internal/runtime/maps.(*Map).growTo*", Refine: unlessInLibrary,
		Summary: "a map outgrows its table, and is rebuilt", Advice: "Make the map with room for all its entries, or keep it between calls and clear it."},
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
		if l.Pattern == allocates && !call.Ellipsis.IsValid() && allocatesValue(l) {
			return at, nil
		}
		return c, call.Args[0]
	}
	for c, index := range syntax.On[*ast.IndexExpr](l.Frame) {
		written := c.ParentEdgeKind() == edge.AssignStmt_Lhs || c.ParentEdgeKind() == edge.IncDecStmt_X
		makesValue := l.Pattern == allocates && allocatesValue(l)
		if written && syntax.Is[*types.Map](l.TypeOf(index.X)) && !makesValue {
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
	name, p, size := syntax.Text(target), l.PathOf(target), sizeFor(l, c, target)
	made, local := sizedMake(l.Func, target), syntax.IsLocal(p) && len(p.Steps) == 0
	e := Explanation{Summary: fmt.Sprintf("append finds no room in %s, and allocates a larger slice", name)}
	isMap := syntax.Is[*types.Map](l.TypeOf(target))
	if isMap {
		e.Summary = fmt.Sprintf("the map %s allocates room for its entries as they are added", name)
	}
	switch kind := l.TypeName(l.Info.TypeOf(target)); {
	case made != nil && isMap:
		e.Advice = fmt.Sprintf("It is made with a size already, by %s. Raise that if it is too small; otherwise reuse the map with clear, or keep a few entries in a slice of pairs.", syntax.Text(made))
	case made != nil:
		e.Advice = fmt.Sprintf("It is made by %s: raise that capacity, or keep the slice between uses and empty it with [:0].", syntax.Text(made))
	case isMap && local:
		e.Advice = fmt.Sprintf("Give the map its size, as in make(%s, %s), or keep it between calls and clear it.", kind, size)
	case isMap:
		e.Advice = fmt.Sprintf("See that %s is made with room for all its entries, or reuse it with clear.", name)
	case local:
		e.Advice = fmt.Sprintf("Give it its capacity at the start, as in make(%s, 0, %s), or let the caller pass a slice to append to.", kind, size)
	case syntax.IsParam(p.Root) && len(p.Steps) == 0:
		e.Advice = fmt.Sprintf("Have the first caller pass %s with enough capacity, or pass the same slice again, emptied with [:0].", name)
	default:
		e.Advice = fmt.Sprintf("Give %s enough capacity where it is made, or keep it between uses and empty it with [:0].", name)
	}
	if made == nil && local && size == "n" {
		e.Advice = strings.Replace(e.Advice, ", n)", ", n) with n its usual length", 1)
	}
	if made != nil {
		e.Notes = []syntax.Note{{Position: l.Position(made.Pos()), Text: "makes it"}}
	} else if local && l.Line(p.Root.Pos()) != l.At {
		e.Notes = []syntax.Note{l.Notef(p.Root, "declares %s", p.Root.Name())}
	}
	return e, true
}

// sizeFor returns the length of what the one loop goes through that fills a local, or else "n".
func sizeFor(l Line, at syntax.Cursor, target ast.Expr) string {
	v := l.VarOf(target)
	filling := slices.DeleteFunc(syntax.LoopsAround(at), func(loop syntax.Cursor) bool { return v == nil || syntax.Holds(loop.Node(), v.Pos()) })
	if len(filling) != 1 {
		return "n"
	}
	items := l.CollectionOf(filling[0])
	if items == nil || syntax.Is[*types.Signature](l.TypeOf(items)) || syntax.Is[*types.Pointer](l.TypeOf(items)) || syntax.IsText(l.TypeOf(items)) {
		return "n"
	}
	return "len(" + syntax.Text(items) + ")"
}

// sizedMake returns a call of make, with a size, that gives a variable or a field its value anywhere in fn's package, or nil.
func sizedMake(fn *syntax.Func, target ast.Expr) *ast.CallExpr {
	object := func(e ast.Node) types.Object {
		if sel, ok := e.(*ast.SelectorExpr); ok {
			e = sel.Sel
		}
		id, _ := e.(*ast.Ident)
		return fn.Info.ObjectOf(id)
	}
	grown := object(target)
	for c, call := range syntax.Within[*ast.CallExpr](fn.Cursor.Inspector().Root()) {
		if grown == nil || len(call.Args) < 2 || fn.Builtin(call, "make") == nil || fn.IsZero(call.Args[len(call.Args)-1]) {
			continue
		}
		var given ast.Node
		switch kind, i := c.ParentEdge(); kind {
		case edge.AssignStmt_Rhs:
			given = c.Parent().Node().(*ast.AssignStmt).Lhs[i]
		case edge.ValueSpec_Values:
			given = c.Parent().Node().(*ast.ValueSpec).Names[i]
		case edge.KeyValueExpr_Value:
			given = c.Parent().Node().(*ast.KeyValueExpr).Key
		}
		if object(given) == grown {
			return call
		}
	}
	return nil
}

// allocatesValue reports whether a line allocates something by itself, which is likelier to be its cost than the collection that it is put in.
func allocatesValue(l Line) bool {
	return slices.ContainsFunc(l.On(l.At), func(c syntax.Cursor) bool {
		e, ok := c.Node().(ast.Expr)
		return ok && l.IsNew(e)
	}) || slices.ContainsFunc(l.Escapes, isValue)
}
