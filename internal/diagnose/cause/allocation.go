package cause

import (
	"fmt"
	"go/ast"
	"go/types"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

var allocation = &Cause{Name: report.Allocation, Explain: explainMade, Patterns: []*cost.Pattern{
	allocates, refillsPool,
	{Names: "strings.(*Builder).Grow bytes.(*Buffer).Grow slices.Grow",
		Summary: "%s makes room for all that will be added", Advice: "That is one allocation at most. To spare it too, let the caller supply a slice to append to, or reuse the buffer."},
}}

var (
	allocates = &cost.Pattern{Names: "runtime.newobject runtime.newarray runtime.makeslice* runtime.mallocgc* runtime.makemap* runtime.makechan internal/runtime/maps.New* internal/runtime/maps.new*", Refine: unlessPooled,
		Summary: "this line allocates", Advice: "Reuse the memory: keep it in the receiver or a sync.Pool, or let the caller supply it."}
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

// explainMade explains an allocation that the source asks for.
func explainMade(f Line) (e Explanation, ok bool) {
	if f.Pattern != allocates {
		return e, false
	}
	for _, c := range f.On(f.At) {
		var t types.Type
		switch n := c.Node().(type) {
		case *ast.CompositeLit:
			if t = f.Info.TypeOf(n); syntax.Is[*types.Struct](syntax.Underlying(t)) && !syntax.Is[*ast.UnaryExpr](c.Parent().Node()) {
				continue
			}
		case *ast.CallExpr:
			if f.Builtin(n, "make", "new") == nil {
				continue
			}
			t = syntax.Deref(f.Info.TypeOf(n))
		default:
			continue
		}
		when := "on every call"
		loops := syntax.LoopsAround(c)
		if len(loops) > 0 {
			when = "for " + f.DescribeLoop(loops[0])
		}
		name := f.TypeName(t)
		e.Summary = fmt.Sprintf("allocates a new %s %s", name, when)
		switch {
		case syntax.Is[*types.Map](syntax.Underlying(t)):
			e.Advice = "Keep one map and clear it, or make it only when the first entry arrives. For a few known keys, a struct or a slice needs no map."
		case syntax.Is[*types.Slice](syntax.Underlying(t)) && len(loops) > 0:
			e.Advice = "If it does not outlive the turn, make it once before the loop and reuse it. If it does, cut each one from a single larger slice."
		case syntax.Is[*types.Slice](syntax.Underlying(t)):
			e.Advice = "Let the caller pass a slice to append to, or keep one in the receiver or a sync.Pool."
		case len(loops) > 0:
			e.Advice = fmt.Sprintf("Allocate them together, as one []%s, and take the address of each element.", name)
		default:
			e.Advice = fmt.Sprintf("Return the %s by value, fill one that the caller supplies, or reuse them through a sync.Pool (and check that with hone vet).", name)
		}
		break
	}
	return e, true
}
