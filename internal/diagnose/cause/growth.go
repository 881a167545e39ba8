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
	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

var growth = &Cause{Name: report.Growth, Explain: explainGrowth, Describe: describeGrowth, Patterns: []*cost.Pattern{
	{Names: "runtime.growslice*",
		Summary: "append finds no room in a slice, and allocates a larger one", Advice: "If its final length is known, give the slice that capacity when it is made. If its items are not kept, reuse it, emptied with [:0]."},
	fillsBuffer, appendsText,
	{Names: "io.ReadAll slices.Collect", Refine: unlessThereWasRoom,
		Summary: "%s starts with a small slice, which has to grow", Advice: "If the size is known, make the slice first, and fill it with io.ReadFull or slices.AppendSeq."},
	{Depth: 1, Names: "runtime.hashGrow runtime.growWork* internal/runtime/maps.(*table).rehash internal/runtime/maps.(*Map).growTo*", Refine: unlessInLibrary,
		Summary: "a map outgrows its table, and is rebuilt", Advice: "If the number of entries is about known, make the map with that size. If they are not kept, reuse it with clear."},
}}

var (
	fillsBuffer = &cost.Pattern{Names: "strings.(*Builder).Write* bytes.(*Buffer).Write* bytes.(*Buffer).ReadFrom", Refine: unlessThereWasRoom,
		Summary: "%s fills a buffer that has to grow", Advice: "If it grows more than once, and its final size is about known, Grow it where it is made. If its bytes are not kept, Reset and reuse it. If a benchmark passes it in and never empties it, the cost is that benchmark's own."}
	appendsText = &cost.Pattern{Names: "strconv.Append* unicode/utf8.AppendRune time.Time.AppendFormat", Refine: unlessThereWasRoom,
		Summary: "%s appends to a slice that has to grow", Advice: "If its final length is about known, give the slice that capacity when it is made."}
)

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
		if l.Builtin(call.Args[len(call.Args)-1], "append") != nil {
			continue // to the append that makes the item
		}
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

// allocatesValue reports whether a line allocates something by itself, which is likelier to be its cost than the collection that it is put in.
func allocatesValue(l Line) bool {
	return slices.ContainsFunc(l.On(l.At), func(c syntax.Cursor) bool {
		e, ok := c.Node().(ast.Expr)
		return ok && l.IsNew(e)
	}) || slices.ContainsFunc(l.Escapes, isValue)
}

func explainGrowth(l Line) (e Explanation, ok bool) {
	at, target := grownAt(l)
	switch {
	case l.Pattern == fillsBuffer && l.Call != nil && isBuffer(l.Info.TypeOf(l.ReceiverOf(l.Call))):
		at, target, e.Subject = l.callAt, l.ReceiverOf(l.Call), "buffer"
		e.Summary = fmt.Sprintf("the buffer %s has no room for what is written, and allocates more", syntax.Text(target))
	case l.Pattern == appendsText && l.Call != nil && len(l.Call.Args) > 1 && l.PathOf(l.Call.Args[0]).Valid():
		at, target = l.callAt, l.Call.Args[0]
		e.Summary = fmt.Sprintf("%s finds no room in %s, and allocates a larger slice", syntax.Text(l.Call.Fun), syntax.Text(target))
	case target == nil:
		return e, false
	case syntax.Is[*types.Map](l.TypeOf(target)):
		e.Summary = fmt.Sprintf("the map %s allocates room for its entries as they are added", syntax.Text(target))
	default:
		e.Summary = fmt.Sprintf("append finds no room in %s, and allocates a larger slice", syntax.Text(target))
	}
	e.filled = target
	e.Advice, e.Notes = filling{l.Frame, target, sizeFor(l, at, target)}.advice()
	return e, true
}

// describeGrowth follows a parameter that grows to the caller that makes it, as that is where it can be given room.
func describeGrowth(f *Finding) {
	filled, stack := f.parts[0].filled, f.stack()
	if filled != nil && len(stack) > 0 && f.onlyFirstAllocates(stack[0]) {
		f.Summary = strings.Replace(f.Summary, f.parts[0].Explanation.Summary, syntax.Text(filled)+" allocates when it is first given something, and seldom grows after that", 1)
		f.Advice = fmt.Sprintf("More room at the start would be allocated just the same. If its contents do not outlive the call, start in an array on the stack, or reuse one from %s. If they do, cut many from one larger slice.", keeper(stack[0].Func))
		if syntax.Is[*types.Map](stack[0].TypeOf(filled)) {
			f.Advice = "Its first entry takes room for eight, so a size would change nothing. If it mostly has one or two, and its type is yours to choose, use a struct or a slice of pairs. If it is soon dropped, reuse it with clear."
			f.Rule = ""
		}
		f.Related = f.Related[len(f.locations(f.parts[0].Notes)):] // which say where it could be given room
		return
	}
	if filled == nil || len(stack) == 0 || sizingOf(stack[0].Func, filled) != nil || emptyValueOf(stack[0].Func, filled) != nil {
		return
	}
	depth, passed := stack.Passed(filled)
	caller := stack[depth]
	switch {
	case depth == 0:
	case caller.IsZero(passed) && syntax.Is[*types.Slice](stack[0].TypeOf(filled)):
		f.Advice = fmt.Sprintf("%s passes nil for %s. If the result need not be nil when it is empty, pass a slice with capacity there. If it is not kept, pass the same one each time, emptied with [:0].", caller.ID().Local(), syntax.Text(filled))
		f.Related = append(f.locations([]syntax.Note{caller.Notef(passed, "passes nil")}), f.Related...)
	case caller.PathOf(passed).Valid() && !syntax.IsParam(caller.VarOf(passed)):
		advice, notes := filling{caller, passed, ""}.advice()
		f.Advice = fmt.Sprintf("The caller %s passes its %s for that. %s", caller.ID().Local(), syntax.Text(passed), advice)
		f.Related = append(f.locations(notes), f.Related...)
	}
}

// onlyFirstAllocates reports whether the objects of a finding are about the size of the first that its slice or buffer gets.
func (f *Finding) onlyFirstAllocates(frame syntax.Frame) bool {
	const smallBuffer, mapGroup = 64, 8 // the bytes and the entries that each starts with
	const slack = 1.15                  // for the allocator's sizes
	first, least := 0.0, 0.0
	t := frame.Info.TypeOf(f.parts[0].filled)
	if slice, ok := t.Underlying().(*types.Slice); ok {
		first = float64(frame.Sizeof(slice.Elem()))
	} else if m, ok := t.Underlying().(*types.Map); ok {
		first = float64(mapGroup * (1 + frame.Sizeof(m.Key()) + frame.Sizeof(m.Elem())))
		least = first // a map that grows makes small objects too
	} else if effects.IsNamed(syntax.Deref(t), "bytes.Buffer") {
		first = smallBuffer
	}
	objects, bytes := f.group.In(f.main.Workload.Of(report.AllocObjects)), f.group.In(f.main.Workload.Of(report.AllocSpace))
	mean := bytes.Amount().Value / objects.Amount().Value
	return mean >= least && mean <= max(first*slack, 8)
}

// A filling is a slice, a map or a buffer that grows.
type filling struct {
	syntax.Frame
	target ast.Expr
	size   string // that it will reach, as source; empty if that is not known
}

// advice says how to give it room, and notes where.
func (g filling) advice() (string, []syntax.Note) {
	name, t, v := syntax.Text(g.target), g.Info.TypeOf(g.target), g.VarOf(g.target)
	isMap := syntax.Is[*types.Map](syntax.Underlying(t))
	if sizing := sizingOf(g.Func, g.target); sizing != nil {
		return g.sizedAdvice(sizing), []syntax.Note{{Position: g.Position(sizing.Pos()), Text: "gives it its size"}}
	}
	var notes []syntax.Note
	empty := emptyValueOf(g.Func, g.target)
	if empty != nil && g.Line(empty.Pos()) != g.At {
		notes = []syntax.Note{{Position: g.Position(empty.Pos()), Text: "makes " + name + " with no room"}}
	}
	size, unknown := g.size, ""
	if size == "" {
		size, unknown = "size", ", with size its usual length"
	}
	switch local := empty != nil && v != nil && v.Kind() != types.PackageVar; {
	case isBuffer(t) && local:
		return fmt.Sprintf("If it grows more than once, call %s.Grow(%s) where it is declared%s. If its bytes do not outlive the call, append to a slice of an array on the stack, or keep a bytes.Buffer in a sync.Pool.", name, size, unknown), notes
	case isBuffer(t):
		return fmt.Sprintf("If its final size is about known, Grow %s before the first write. If its bytes are not kept, Reset and reuse it.", name), notes
	case isMap && local:
		return fmt.Sprintf("If it gets more than eight entries, give the map its size, as in make(%s, %s)%s. If its entries are not kept, reuse it between calls, with clear.", g.TypeName(t), size, unknown), notes
	case isMap:
		return fmt.Sprintf("If the number of its entries is about known, make %s with that size. If they are not kept, reuse it with clear.", name), notes
	case local:
		return fmt.Sprintf("If it gets several items, give it its capacity before the first, as in make(%s, 0, %s)%s. If they are not kept, append to a slice that is reused.", g.TypeName(t), size, unknown), notes
	case v == nil && slices.ContainsFunc(g.AssignedTo(g.target), g.IsEmptied):
		return fmt.Sprintf("%s is emptied and reused already. If the value that has it is made anew for each task, keep that in a sync.Pool, or give the slice room for its usual number of items there.", name), notes
	case syntax.IsParam(v):
		return fmt.Sprintf("If its final length is about known, have the first caller pass %s with that capacity. If its items are not kept, pass the same slice again, emptied with [:0].", name), notes
	}
	return fmt.Sprintf("If it gets several items, give %s room for its usual number before the first append. If they are not kept, reuse it, emptied with [:0].", name), notes
}

// sizedAdvice is for what has been given room already.
func (g filling) sizedAdvice(sizing *ast.CallExpr) string {
	const noTable = "If its entries are not kept, reuse it with clear; if they are few, a slice of pairs needs no table."
	by := syntax.Text(sizing)
	switch t := g.Info.TypeOf(g.target); {
	case isBuffer(t):
		return fmt.Sprintf("It outgrows the room that %s gives it: raise that.", by)
	case !syntax.Is[*types.Map](syntax.Underlying(t)) && len(sizing.Args) < 3:
		return fmt.Sprintf("It is made by %s, with no room to spare: if it is known about how much is added, give that call a capacity too.", by)
	case !syntax.Is[*types.Map](syntax.Underlying(t)):
		return fmt.Sprintf("It is made by %s: if that is usually too small, raise it. If its items are not kept, reuse the slice, emptied with [:0].", by)
	case g.size != "" && strings.HasSuffix(by, " "+g.size+")"):
		return fmt.Sprintf("It is made with its full size already, by %s. %s", by, noTable)
	}
	return fmt.Sprintf("It is made with a size already, by %s: if that is too small, raise it. %s", by, noTable)
}
