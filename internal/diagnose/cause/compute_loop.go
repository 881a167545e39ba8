package cause

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
)

// loopsOf returns the loops that repeat a frame's line, innermost first.
func loopsOf(f syntax.Frame) []syntax.Cursor {
	at, ok := f.Node()
	if !ok {
		return nil
	}
	loops := syntax.LoopsAround(at)
	if syntax.IsLoop(at.Node()) {
		loops = slices.Insert(loops, 0, at)
	}
	return slices.DeleteFunc(loops, func(loop syntax.Cursor) bool { return !syntax.Repeats(loop, at) })
}

func (d *Finder) loopsAt(p part) []syntax.Cursor {
	if frame, ok := d.frameOf(cost.Hop{Line: p.line}); ok {
		return loopsOf(frame)
	}
	return nil
}

// hotLoop returns the innermost loop that has half of a function's own time, or else the heaviest, if that has much. It may be invalid.
func (f *Finding) hotLoop() (hot syntax.Cursor) {
	const half, much = 0.5, 0.3
	var loops []syntax.Cursor
	parts := map[syntax.Cursor]float64{}
	for _, p := range f.parts {
		for _, loop := range f.finder.loopsAt(p) {
			if parts[loop] == 0 {
				loops = append(loops, loop)
			}
			parts[loop] += p.share / f.Share
		}
	}
	for _, loop := range loops {
		narrows := hot.Valid() && hot.Contains(loop) && parts[loop] >= half
		outweighs := parts[loop] >= much && parts[loop] > parts[hot] && parts[hot] < half
		if narrows || outweighs {
			hot = loop
		}
	}
	return hot
}

// describeLoop words the time that a function spends in one of its own loops.
func describeLoop(f *Finding, frame syntax.Frame, loop syntax.Cursor) {
	inLoop := func(p part) bool { return frame.Covers(loop.Node(), f.finder.Locate(p.line).Line) }
	f.Summary += fmt.Sprintf(", %s of it in %s", report.Percent(f.partOf(inLoop)), frame.NameLoop(loop))
	if frame.Line(loop.Node().Pos()) != frame.At {
		f.Related = append(f.locations([]syntax.Note{frame.Notef(loop.Node(), "the loop that repeats it")}), f.Related...)
	}
	at, _ := frame.Node()
	tests, outer, call := characterTests(frame.Func, loop), syntax.LoopsAround(loop), indirectCall(frame)
	switch over := frame.TypeOf(frame.CollectionOf(loop)); {
	case largestSwitch(loop) >= manyCases:
		f.Summary += fmt.Sprintf(", which has a switch of %d cases", largestSwitch(loop))
		f.Advice = "If one case, or one sequence of them, is by far the commonest, let it deal with a whole run of input before it goes back to the switch."
	case tests > 2:
		f.Summary += ", which tests one character at a time"
		f.Advice = "Where the tests depend only on the character, put their outcomes in one [256] table, so that a look-up replaces them. If ordinary bytes come in runs, deal with each run in one piece."
	case tests > 0 && onlySearches(loop):
		f.Summary += ", which searches for one character"
		f.Advice = "If it searches a long text from the front, IndexByte is many times faster than a loop. If an earlier pass read the same text, keep the place from that."
	case tests > 0:
		f.Summary += ", which takes one character at a time"
		f.Advice = "If few characters matter, skip to the next of them with IndexByte or a tight inner loop, and deal with the run before it in one piece."
	case onlySearches(loop) && isFixedText(frame.Func, frame.CollectionOf(loop)):
		f.Summary += ", which searches a constant set of characters"
		f.Advice = "Mark them in a table once, so that one look-up replaces the loop."
	case triesEach(frame.Func, loop, at):
		f.Advice = tryFewer
	case call != nil:
		f.Advice = indirectAdvice(frame, call)
	case onlySearches(loop):
		f.Summary += ", which only searches"
		f.Advice = "If a cheaper test, such as one of the first element, can rule out most places, make it first. If the same items are searched again, index them once."
	case syntax.Is[*ast.RangeStmt](loop.Node()) && syntax.Is[*types.Basic](over) && syntax.IsText(over):
		f.Summary += ", which decodes one character at a time"
		f.Advice = "If the text is mostly ASCII, index its bytes instead, and decode only from one that is utf8.RuneSelf or more."
	case takesBits(frame.Func, loop):
		f.Summary += ", which takes one bit at a time"
		f.Advice = "If each turn does the same to its bit, shift and mask all that fall in one byte or word at once. To find or count the bits that are set, use package math/bits."
	case divisorOn(frame) != nil:
		f.Advice = fmt.Sprintf("This line divides by %s, which is slow when that is not a constant. If it can be a power of two, shift or mask. If the quotient is small, compare and subtract.", syntax.Text(divisorOn(frame)))
	case len(outer) > 0:
		f.Summary, f.Advice = f.Summary+", inside "+frame.NameLoop(outer[0]), nestedAdvice(frame, loop)
	case slices.Index(loopsOf(frame), loop) > 0:
		f.Summary, f.Advice = f.Summary+" and the loops inside it", nestedAdvice(frame, loop)
	case fieldSteppedIn(frame.Func, loop) != nil:
		f.Advice = fmt.Sprintf("%s is stored to memory as it changes. Keep it in a local during the loop, and store it once afterwards.", syntax.Text(fieldSteppedIn(frame.Func, loop)))
	case isShortArray(over):
		f.Advice = "It takes at most a few turns, which are known: write them out, so that the indexes are constants."
	default:
		f.Advice = "If a turn computes anything that the last one did, move that above the loop. Otherwise take fewer turns: deal with several items in each, or keep the outcome for input that comes again."
	}
}

func nestedAdvice(frame syntax.Frame, loop syntax.Cursor) string {
	const advice = "The turns of the loops multiply. If a cheap test can rule out turns of the outer one, make it first."
	for c, index := range syntax.Within[*ast.IndexExpr](loop) {
		inner := syntax.LoopsAround(c)
		if len(inner) > 0 && stepsEachTurn(frame.Func, inner[0], frame.VarOf(index.Index)) && syntax.Is[*types.Slice](frame.TypeOf(index.X)) {
			return advice + fmt.Sprintf(" If the loop at line %d can know beforehand how far it may read %s, slice that part and range over it, which needs no bounds checks.", frame.Line(inner[0].Node().Pos()), syntax.Text(index.X))
		}
	}
	return advice
}

// stepsEachTurn reports whether a loop, other than a range, has the statement v++ under no condition.
func stepsEachTurn(fn *syntax.Func, loop syntax.Cursor, v *types.Var) bool {
	counting, ok := loop.Node().(*ast.ForStmt)
	return ok && v != nil && slices.ContainsFunc(append(slices.Clip(counting.Body.List), counting.Post), func(stmt ast.Stmt) bool {
		step, ok := stmt.(*ast.IncDecStmt)
		return ok && step.Tok == token.INC && fn.VarOf(step.X) == v
	})
}

// isFixedText reports whether e, which may be nil, is a constant text or a conversion of one.
func isFixedText(fn *syntax.Func, e ast.Expr) bool {
	if call, ok := e.(*ast.CallExpr); ok && convertsText(fn, call) {
		e = call.Args[0]
	}
	return fn.IsConstant(e) && syntax.IsText(fn.TypeOf(e))
}

// onlySearches reports whether a loop's body is one test that ends it.
func onlySearches(loop syntax.Cursor) bool {
	body := syntax.BodyOf(loop.Node()).List
	if len(body) != 1 {
		return false
	}
	guard, ok := body[0].(*ast.IfStmt)
	return ok && guard.Else == nil && syntax.StopsLoop(guard)
}

func isShortArray(t types.Type) bool {
	const mostUnrolled = 32
	array, ok := t.(*types.Array)
	return ok && array.Len() <= mostUnrolled
}

// characterTests counts the comparisons with character constants in some code.
func characterTests(fn *syntax.Func, code syntax.Cursor) (n int) {
	for c, lit := range syntax.Within[*ast.BasicLit](code) {
		compare, isBinary := c.Parent().Node().(*ast.BinaryExpr)
		tested := isBinary && compare.Op.Precedence() == token.EQL.Precedence() || c.ParentEdgeKind() == edge.CaseClause_List
		isCode := strings.HasPrefix(lit.Value, "0x") && types.Identical(fn.Info.TypeOf(lit), types.Typ[types.Byte])
		if tested && (lit.Kind == token.CHAR || isCode) {
			n++
		}
	}
	return n
}

// takesBits reports whether a loop shifts 1 by its counter, or shifts by its counter and keeps the last bit.
func takesBits(fn *syntax.Func, loop syntax.Cursor) bool {
	isOne := func(e ast.Expr) bool { return types.ExprString(e) == "1" }
	counter := fn.CounterOf(loop.Node())
	for c, shift := range syntax.Within[*ast.BinaryExpr](loop) {
		if shift.Op != token.SHL && shift.Op != token.SHR || !slices.Contains(fn.VarsIn(shift.Y), counter) {
			continue
		}
		for _, mask := range syntax.Around[*ast.BinaryExpr](c) {
			if mask.Op == token.AND && (isOne(shift.X) || isOne(mask.Y)) {
				return true
			}
		}
	}
	return false
}

// divisorOn returns the integer, other than a constant, that a line divides by, or nil.
func divisorOn(f syntax.Frame) ast.Expr {
	for _, e := range syntax.On[*ast.BinaryExpr](f) {
		t, _ := f.TypeOf(e).(*types.Basic)
		if divides := e.Op == token.QUO || e.Op == token.REM; divides && t != nil && t.Info()&types.IsInteger != 0 && !f.IsConstant(e.Y) {
			return e.Y
		}
	}
	return nil
}

// fieldSteppedIn returns a field behind a pointer that each turn of a loop adds to, or nil. A loop that calls anything may need it there.
func fieldSteppedIn(fn *syntax.Func, loop syntax.Cursor) ast.Expr {
	for _, call := range syntax.Within[*ast.CallExpr](loop) {
		if fn.Info.Types[call.Fun].IsValue() {
			return nil
		}
	}
	for _, stmt := range syntax.BodyOf(loop.Node()).List {
		field, ok := counterIn(stmt).(*ast.SelectorExpr)
		if ok && syntax.IsParam(fn.VarOf(field.X)) && syntax.Is[*types.Pointer](fn.TypeOf(field.X)) {
			return field
		}
	}
	return nil
}

const tryFewer = "The loop tries one item after another, until one succeeds. If there are many, rule most out with a cheaper test first or, where order does not matter, try the likeliest first. If there is often only one, use that with no loop."

// triesEach reports whether a loop goes through alternatives, and ends with the first for which the code at c succeeds.
func triesEach(fn *syntax.Func, loop, c syntax.Cursor) bool {
	if !loop.Valid() || !c.Valid() || !syntax.Is[*ast.RangeStmt](loop.Node()) {
		return false
	}
	return slices.ContainsFunc(syntax.BodyOf(loop.Node()).List, func(stmt ast.Stmt) bool {
		guard, ok := stmt.(*ast.IfStmt)
		return ok && guard.End() >= c.Node().Pos() && syntax.StopsLoop(guard) && !fn.IsFailure(guard) && !rejects(guard) && dependsOn(fn, guard, c)
	})
}

// rejects reports whether a branch is taken when a test fails, or answers no, as in a loop whose items must all pass.
func rejects(guard *ast.IfStmt) bool {
	for n := range ast.Preorder(guard.Cond) {
		if not, ok := n.(*ast.UnaryExpr); ok && not.Op == token.NOT {
			return true
		}
	}
	ret, ok := guard.Body.List[len(guard.Body.List)-1].(*ast.ReturnStmt)
	return ok && slices.ContainsFunc(ret.Results, func(e ast.Expr) bool { return types.ExprString(e) == "false" || types.ExprString(e) == "-1" })
}

// dependsOn reports whether a branch tests the code at c, or a variable that c's statement sets.
func dependsOn(fn *syntax.Func, guard *ast.IfStmt, c syntax.Cursor) bool {
	if pos := c.Node().Pos(); guard.Pos() <= pos && pos < guard.Body.Pos() {
		return true
	}
	for _, assign := range syntax.Around[*ast.AssignStmt](c) {
		return slices.ContainsFunc(assign.Lhs, func(e ast.Expr) bool { return slices.Contains(fn.VarsIn(guard.Cond), fn.VarOf(e)) })
	}
	return false
}
