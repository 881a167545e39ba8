package cause

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

const tryFewer = "The loop tries one item after another, until one succeeds. Rule most of them out with a cheaper test first or, where order does not matter, try the likeliest first."

// describeC names the C functions that have the time, which the line may reach through a library.
func describeC(f *Finding) {
	callee, inside := f.parts[0].charge().Callee, f.main.Innermost(func(fn *cost.Func) bool { return fn.CName() != "" })
	if callee.CName() != "" {
		f.Summary = "the time is in " + callee.Short() + ", and in crossing into C and back"
	} else if parts := largestOf(inside); parts != "" {
		f.Summary += ": " + parts
	}
	f.addLoop(f.stack())
}

// describeLibrary says what is hot inside the function that a line calls, and what repeats the call.
func describeLibrary(f *Finding) {
	const enough = 15 // samples, for shares of them to mean something
	callee, all := f.parts[0].charge().Callee, f.main.Amount()
	inside := f.main.Innermost(func(fn *cost.Func) bool {
		return !fn.InRuntime() && !strings.HasPrefix(fn.Package, "internal/") && !strings.HasPrefix(fn.Package, "sync")
	})
	allocating := f.main.Where(cost.Charge.Allocates).Amount().Value / all.Value
	if f.main.Kind == profile.Heap {
		f.Cause, f.Summary = report.Allocation, callee.Short()+" allocates"
	} else if allocating >= 0.5 {
		f.Cause, f.Summary = report.Allocation, "most of the time in "+callee.Short()+" goes into allocating"
	}
	if parts := largestOf(inside); parts != "" && inside.Of(callee) < 0.5 && (all.Events == 0 || all.Events >= enough) {
		f.Summary += " (" + parts + ")"
	}
	stack := f.stack()
	loop, depth := f.addLoop(stack)
	f.addFork()
	if len(stack) == 0 {
		return
	}
	at, call := stack[0].Call()
	switch {
	case callee.Package == f.at.Func.Package:
		f.Advice = "That code is generated, so change what it is generated from, or keep its result if its input repeats."
	case syntax.HasAnyPrefix(callee.FullName, "bytes.(*Buffer).Write", "strings.(*Builder).Write", "bufio.(*Writer).Write"):
		f.Advice = "Each write has a fixed cost. Write longer pieces, such as a whole run of text that needs no change, or append to a []byte, which the compiler inlines."
	case call != nil && depth == 0 && triesEach(loop, at):
		f.Advice = tryFewer
	case f.Cause == report.Allocation:
		f.Advice = "Look for a form of it that fills or appends to what the caller supplies, and reuse that; or keep its result, if its arguments repeat."
	case call != nil && len(varying(stack[0], call)) > 0:
		f.Advice = fmt.Sprintf("Skip the call where a cheap look at %s shows that it is not needed. If the result depends on nothing else, and values repeat, keep it by them.", strings.Join(varying(stack[0], call), " and "))
	}
}

// largestOf lists the few functions with the largest parts of a cost.
func largestOf(shares cost.Shares) string {
	const most, least = 3, 0.1
	var parts []string
	for _, fn := range shares.Heaviest() {
		if len(parts) < most && shares.Of(fn) >= least {
			parts = append(parts, report.Percent(shares.Of(fn))+" in "+fn.Short())
		}
	}
	return strings.Join(parts, ", ")
}

// varying returns the arguments of a call that are not constant, if all are plain values.
func varying(f syntax.Frame, call *ast.CallExpr) (names []string) {
	for _, arg := range call.Args {
		if !syntax.Is[*types.Basic](f.TypeOf(arg)) && !syntax.IsText(f.TypeOf(arg)) {
			return nil
		}
		if slices.ContainsFunc(f.VarsIn(arg), func(v *types.Var) bool { return !syntax.IsGlobal(v) }) {
			names = append(names, syntax.Text(arg))
		}
	}
	return names
}

// triesEach reports whether a loop goes through alternatives, and ends with the first for which the code at c succeeds.
func triesEach(loop, c syntax.Cursor) bool {
	if !loop.Valid() || !syntax.Is[*ast.RangeStmt](loop.Node()) {
		return false
	}
	return slices.ContainsFunc(syntax.BodyOf(loop.Node()).List, func(stmt ast.Stmt) bool {
		guard, ok := stmt.(*ast.IfStmt)
		if !ok || guard.End() < c.Node().Pos() || !syntax.StopsLoop(guard) {
			return false
		}
		cond := types.ExprString(guard.Cond)
		return !strings.HasPrefix(cond, "!") && !strings.Contains(cond, "err != nil")
	})
}

// addLoop notes the nearest loop that repeats a stack's first frame, if there is one close by. It returns that loop and its frame, or -1.
func (f *Finding) addLoop(stack syntax.Stack) (loop syntax.Cursor, depth int) {
	const near = 3
	for depth, frame := range stack[:min(len(stack), near)] {
		at, ok := frame.Node()
		if !ok {
			break
		}
		loops := syntax.LoopsAround(at)
		if syntax.IsLoop(at.Node()) {
			loops = slices.Insert(loops, 0, at)
		}
		for _, loop := range loops {
			if syntax.Repeats(loop, at) {
				f.Related = append(f.locations([]syntax.Note{frame.Notef(loop.Node(), "the loop that repeats it")}), f.Related...)
				return loop, depth
			}
		}
	}
	return loop, -1
}

// addFork notes the lines that drive a cost: those at which its callers first differ.
func (f *Finding) addFork() {
	const most, least = 3, 0.15
	fork := f.main.Where(func(c cost.Charge) bool { return c.Line == f.at }).Fork()
	lines := slices.SortedFunc(maps.Keys(fork), func(a, b *cost.Line) int { return cmp.Or(cmp.Compare(fork[b], fork[a]), a.ID-b.ID) })
	for _, l := range lines[:min(len(lines), most)] {
		if at := f.finder.Location(l, 0); fork[l] >= least {
			at.Note = fmt.Sprintf("%s of the line's cost comes through %s", report.Percent(fork[l]), cost.ShortName(at.Function))
			f.Related = append(f.Related, at)
		}
	}
}
