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
	whole := f.main.Sum(func(c cost.Charge) bool {
		return c.Callee == callee && slices.ContainsFunc(f.parts, func(p part) bool { return p.line == c.Line })
	})
	allocating := f.main.Where(asksForMemory).Amount().Value / whole
	if f.main.Kind == profile.Heap {
		f.Cause, f.Summary = report.Allocation, callee.Short()+" allocates"
	} else if allocating >= 0.5 {
		f.Cause, f.Summary = report.Allocation, callee.Short()+" spends most of its time allocating"
	}
	if parts := largestOf(inside); parts != "" && inside.Of(callee) < 0.5 && (all.Events == 0 || all.Events >= enough) {
		f.Summary += " (of that, " + parts + ")"
	}
	stack := f.stack()
	loop, depth := f.addLoop(stack)
	f.addFork()
	var at syntax.Cursor
	var call *ast.CallExpr
	if len(stack) > 0 {
		at, call = stack[0].Call()
	}
	switch standard := adviceForStandard(callee.FullName); {
	case len(stack) > 0 && callee.Package == f.at.Func.Package:
		f.Advice = generatedAdvice(callee)
	case f.main.Innermost(growsBuffer).Of(nil) < 0.5:
		f.Advice = "Most of that is the growth of a bytes.Buffer that it writes to. If that buffer is yours, Grow it where it is made, or Reset and reuse it."
	case f.main.Innermost(rebuildsTable).Of(nil) < 0.7 && !profile.IsStandard(callee.Package):
		f.Advice = "Much of that is the rebuilding of a table that has grown. If it can be given a size where it is made, give it its usual one."
	case call != nil && searchesSet(stack[0], call):
		set, item := syntax.Text(call.Args[0]), syntax.Text(call.Args[1])
		f.Advice = fmt.Sprintf("It searches %s for %s. If %[1]s is a fixed set of characters, mark them in a table once, and look %[2]s up in that. If it is only a few bytes, a plain loop is faster than the call.", set, item)
	case call != nil && depth == 0 && triesEach(stack[0].Func, loop, at):
		f.Advice = tryFewer
	case call != nil && adviceByOperands(stack[0], call) != "":
		f.Advice = adviceByOperands(stack[0], call)
	case standard != "":
		f.Advice = standard
	case call != nil && stack[0].CalleeOf(call) == nil:
		f.Advice = f.indirectAdvice(stack[0], call, f.at)
	case call != nil:
		f.Advice = cmp.Or(adviceBySignature(stack[0], at, f.Cause), f.Advice)
	}
}

func growsBuffer(fn *cost.Func) bool { return fn.FullName == "bytes.growSlice" }

func rebuildsTable(fn *cost.Func) bool { return strings.EqualFold(fn.Name, "rehash") }

// searchesSet reports whether a call asks if a text has a character that varies.
func searchesSet(f syntax.Frame, call *ast.CallExpr) bool {
	pkg := f.PackageOf(call)
	return (pkg == "strings" || pkg == "bytes") && slices.Contains([]string{"ContainsRune", "IndexRune", "IndexByte"}, f.Callee.Name) && !f.IsConstant(call.Args[1])
}

// generatedAdvice is for a function of the user's package that is not counted as theirs.
func generatedAdvice(fn *cost.Func) string {
	if strings.HasPrefix(fn.Name, "yyParse") {
		return "That is goyacc's parser, with the actions of your grammar. If those allocate many small nodes, hand them out from slices that are allocated in blocks. If the %union is large, make it smaller, as each step copies one."
	}
	return "That code is generated, so change what it is generated from, or keep its result if its input repeats."
}

// asksForMemory leaves out write barriers, which are the collector's time too, but for memory that is already there.
func asksForMemory(c cost.Charge) bool { return c.Allocates() && c.Marks.Has(cost.Growing) }

// adviceBySignature says what can be done about a call of which only the types are known, or returns "".
func adviceBySignature(f syntax.Frame, at syntax.Cursor, cause report.Cause) string {
	call := at.Node().(*ast.CallExpr)
	result, inputs := f.Info.TypeOf(call), strings.Join(varying(f, call), " and ")
	several, _ := result.(*types.Tuple)
	isMethod := f.ReceiverOf(call) != nil
	reset, _, _ := types.LookupFieldOrMethod(result, true, nil, "Reset")
	switch {
	case cause == report.Allocation && reset != nil && strings.HasPrefix(f.Callee.Name, "New"):
		return fmt.Sprintf("If each is done with before the next, keep it in %s, and call its Reset method for each use.", keeper(f.Func))
	case syntax.Is[*ast.ExprStmt](at.Parent().Node()), f.Info.Types[call].IsVoid(), syntax.IsError(result):
		return "It is called for its effect. If nothing reads what it sets, skip it. If the library has a form that takes many items, gather them and use that. If some of its input is the same each time, look for a way to prepare that once."
	case isSpread(f.Func, at) && !profile.IsStandard(f.Callee.Package): // whose appending forms often only wrap the others
		return "Its result is only copied into another slice. If the library has a form that appends, or one that deals with a single item, use that to fill the one slice."
	case len(call.Args) == 1 && inputs != "" && syntax.IsText(result) && types.Identical(result, f.Info.TypeOf(call.Args[0])):
		return fmt.Sprintf("If it often returns %s unchanged, find that out with a loop over the bytes, and skip the call. If the same texts come again, keep their results.", inputs)
	case cause == report.Allocation && (several != nil || !syntax.Is[*types.Basic](f.TypeOf(call))):
		return "If it has a form that fills or appends to what the caller supplies, use that, with memory that is reused. If its result depends only on its operands, and those repeat, keep it."
	case inputs != "" && !isMethod && !profile.IsStandard(f.Callee.Package): // those are mostly cheaper than a look-up
		return fmt.Sprintf("If its result depends only on %s, values repeat, and it costs several times a look-up in a map, keep it by them.", inputs)
	}
	return ""
}

// isSpread reports whether the value at c is the x of append(s, x...).
func isSpread(fn *syntax.Func, c syntax.Cursor) bool {
	outer := fn.Builtin(c.Parent().Node(), "append")
	return outer != nil && outer.Ellipsis.IsValid() && outer.Args[1] == c.Node()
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

// addLoop notes the nearest loop that repeats a stack's first frame, if there is one close by. It returns that loop and its frame, or -1.
func (f *Finding) addLoop(stack syntax.Stack) (loop syntax.Cursor, depth int) {
	const near = 3
	for depth, frame := range stack[:min(len(stack), near)] {
		if loops := loopsOf(frame); len(loops) > 0 {
			f.Related = append(f.locations([]syntax.Note{frame.Notef(loops[0].Node(), "the loop that repeats it")}), f.Related...)
			return loops[0], depth
		}
	}
	return loop, -1
}

// addFork notes the lines that drive a cost: those at which its callers first differ.
func (f *Finding) addFork() {
	const most, least = 3, 0.15
	fork := f.main.Where(func(c cost.Charge) bool { return c.Line == f.at }).Fork()
	lines := slices.SortedFunc(maps.Keys(fork), func(a, b *cost.Line) int { return cmp.Or(cmp.Compare(fork[b], fork[a]), a.ID-b.ID) })
	lines = slices.DeleteFunc(lines, func(l *cost.Line) bool { return fork[l] < least || l.Func.Test })
	if len(lines) < 2 {
		return // the rest may be samples whose stacks were cut short
	}
	for _, l := range lines[:min(len(lines), most)] {
		at := f.finder.Location(l, 0)
		at.Note = fmt.Sprintf("%s of the line's cost comes through this line of %s", report.Percent(fork[l]), report.ShortName(at.Function))
		f.Related = append(f.Related, at)
	}
}
