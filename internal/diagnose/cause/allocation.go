package cause

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

var allocation = &Cause{Name: report.Allocation, Explain: explainMade, Patterns: []*cost.Pattern{
	allocates, refillsPool,
	{Names: "crypto/md5.New crypto/sha1.New crypto/sha256.New* crypto/sha512.New* hash/fnv.New* hash/crc32.New* hash/crc64.New",
		Summary: "%s makes a new hasher each time", Advice: "Keep them in a sync.Pool, and Reset one for each use. If all of the input is at hand, and the package has a function that sums it in one call, use that."},
	{Names: "strings.(*Builder).Grow bytes.(*Buffer).Grow slices.Grow",
		Summary: "%s allocates room for what will be added", Advice: "If the result often equals an input, or one item of it, return that itself. Otherwise offer a form that appends to the caller's slice, and use that where it is hot."},
}}

var (
	allocates = &cost.Pattern{Names: "runtime.newobject runtime.newarray runtime.makeslice* runtime.mallocgc* runtime.makemap* runtime.makechan internal/runtime/maps.New* internal/runtime/maps.new*", Refine: unlessPooled,
		Summary: "this line allocates", Advice: "If the memory is short-lived, reuse it through a sync.Pool. Otherwise let the caller supply it."}
	refillsPool = &cost.Pattern{Summary: "a sync.Pool was empty, so its New function allocates", Advice: "That is normal while the load grows. If it goes on, check that every path puts the object back; each collection also drops the objects that lay idle."}
)

func unlessPooled(c cost.Charge, _ profile.Kind) *cost.Pattern {
	if c.Marks.Has(cost.Pooled) {
		return refillsPool
	}
	return c.Pattern
}

// seenAllocating returns the way in which the CPU profile saw a line allocate, which a heap profile does not keep.
func seenAllocating(w *cost.Workload, l *cost.Line) *cost.Pattern {
	best, most := allocates, 0.0
	if cpu := w.Of(report.CPU); cpu != nil {
		for id, c := range cpu.Charges {
			known := c.Line == l && c.Allocates() && c.Callee.Package == "runtime" && c.Cause != report.Compute
			if known && cpu.Amounts[id].Value > most {
				best, most = c.Pattern, cpu.Amounts[id].Value
			}
		}
	}
	return best
}

// isSeenAllocating reports whether any profile shows that a line allocates.
func (d *Finder) isSeenAllocating(l *cost.Line) bool {
	return slices.ContainsFunc(d.Breakdowns(), func(b *cost.Breakdown) bool {
		return b.Sum(func(c cost.Charge) bool { return c.Line == l && (b.Kind == profile.Heap || c.Allocates()) }) > 0
	})
}

// explainMade explains an allocation that the source asks for.
func explainMade(l Line) (Explanation, bool) {
	if l.Pattern != allocates {
		return Explanation{}, false
	}
	c, t := madeAt(l.Frame)
	if t == nil {
		return Explanation{Advice: fmt.Sprintf("If the memory does not outlive the call, keep it in %s. Otherwise let the caller supply it.", keeper(l.Func))}, true
	}
	name, loops := l.TypeName(t), loopsRepeating(c)
	e := Explanation{Summary: fmt.Sprintf("allocates a new %s each time", name)}
	if len(loops) > 0 {
		e.Summary = fmt.Sprintf("allocates a new %s, in %s", name, l.NameLoop(loops[0]))
	}
	e.Summary += othersEscape(l)
	isSlice, isMap := syntax.Is[*types.Slice](syntax.Underlying(t)), syntax.Is[*types.Map](syntax.Underlying(t))
	blocks := fmt.Sprintf("If many live and die together, hand them out from a []%s that is allocated in blocks.", name)
	switch {
	case isMap && l.IsReturned(c):
		e.Advice = "It is the result. If it is often empty, and no caller writes to it or tests it for nil, make it only when the first entry arrives. Otherwise let the hot callers pass a map to fill."
	case isMap && l.IsStored(c):
		e.Advice = "It is stored. If it is often left empty, and all that writes to it is your own code, make it only when the first entry arrives. If its keys are few and known, and its type is yours to choose, use a struct. If what holds it is soon dropped, reuse that, and clear the map."
	case isMap:
		e.Advice = "If it is often left empty, and you see every write to it, make it only at the first. If it is done with before the next is made, keep one and clear it. For a few known keys, a struct or a slice needs no map."
	case syntax.Is[*types.Chan](syntax.Underlying(t)):
		e.Advice = fmt.Sprintf("If it is left empty and open, keep the channel in %s.", keeper(l.Func))
	case isSlice && fixedRoom(l.Func, c) >= roomy:
		e.Advice = fmt.Sprintf("It has room for %d items whatever the input. If most need fewer, size it from the input. If it is done with before the next is made, keep it in %s.", fixedRoom(l.Func, c), keeper(l.Func))
	case isSlice && hasSmallForm(l.Func, c):
		e.Advice = fmt.Sprintf("On another path it has a fixed size. If that is a little too small for most input, raise it. If it is only scratch space, keep the large one in %s.", keeper(l.Func))
	case isSlice && len(loops) > 0:
		e.Advice = "If it does not outlive the turn, make it once before the loop and reuse it. If it does, cut each one from a single larger slice."
	case isSlice && l.IsReturned(c):
		e.Advice = "It is the result. If the hot callers soon drop it, let them pass a slice to append to, and reuse that. If they keep it, and it is small, cut many from one larger slice."
	case isSlice && l.IsStored(c):
		e.Advice = "It is stored. If what holds it is made anew for each task, and then dropped, reuse that, through a sync.Pool. If many small ones are kept, cut them from one larger slice."
	case isSlice:
		e.Advice = fmt.Sprintf("If it is only scratch space, start it in an array on the stack, or keep it in %s. If it ends up as a result, let the hot callers pass a slice to append to. If it is small and is kept, cut many from one larger slice.", keeper(l.Func))
	case len(loops) > 0:
		e.Alike, e.Advice = name, blocks+" If each is done with by the end of its turn, make one before the loop and reuse it."
	case l.IsReturned(c):
		e.Alike, e.Advice = Constructors, "It is the result. "+blocks+" If the hot callers soon drop it, give them a form that fills one that they reuse. If it is only read, and the same one is made again, share that."
	default:
		e.Alike, e.Advice = name, blocks+" If one value owns it, hold it there by value. If each is short-lived, reuse them through a sync.Pool (and check that with hone vet)."
	}
	if isNode(t) {
		e.Advice += " If one is often removed as another is added, reuse the removed one."
	}
	return e, true
}

// roomy is the capacity from which an empty slice may be mostly waste.
const roomy = 32

// fixedRoom returns the constant capacity of an empty slice that is made at c, or 0.
func fixedRoom(fn *syntax.Func, c syntax.Cursor) int64 {
	made := fn.Builtin(c.Node(), "make")
	if made == nil || len(made.Args) < 3 || types.ExprString(made.Args[1]) != "0" || !fn.IsConstant(made.Args[2]) {
		return 0
	}
	room, _ := constant.Int64Val(constant.ToInt(fn.Info.Types[made.Args[2]].Value))
	return room
}

// hasSmallForm reports whether the variable that is given the slice at c is elsewhere given one of a constant size.
func hasSmallForm(fn *syntax.Func, c syntax.Cursor) bool {
	return slices.ContainsFunc(fn.ValuesOf(fn.HolderOf(c)), func(value ast.Node) bool {
		made := fn.Builtin(value, "make")
		e, _ := value.(ast.Expr)
		return value != c.Node() && (made != nil && fn.IsConstant(made.Args[len(made.Args)-1]) || slicesArray(fn, e))
	})
}

// isNode reports whether t is a struct that points to another of its kind, as in a list or a tree.
func isNode(t types.Type) bool {
	fields, ok := t.Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool {
		return types.Identical(field.Type(), types.NewPointer(t))
	})
}

// madeAt returns the first thing that a line asks memory for, and its type, which is nil if there is none.
func madeAt(f syntax.Frame) (syntax.Cursor, types.Type) {
	for c, e := range syntax.On[ast.Expr](f) {
		if t := f.Info.TypeOf(e); f.IsNew(e) {
			return c, syntax.Deref(t)
		} else if syntax.Is[*ast.CompositeLit](e) && (syntax.Is[*types.Slice](f.TypeOf(e)) || syntax.Is[*types.Map](f.TypeOf(e))) {
			return c, t
		}
	}
	return syntax.Cursor{}, nil
}
