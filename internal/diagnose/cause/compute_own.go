package cause

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
)

// isInBody reports whether a line is known to have a statement of its own, which a function's first and last have not.
func (d *Finder) isInBody(p part) bool {
	frame, ok := d.frameOf(cost.Hop{Line: p.line})
	if ok {
		_, ok = frame.Node()
	}
	return ok && (frame.Decl() == nil || frame.Line(frame.Decl().Pos()) != frame.At)
}

// describeOwnCode says where in a function its own time goes, and what repeats that.
func describeOwnCode(f *Finding) {
	if leaves := f.main.Innermost(func(*cost.Func) bool { return true }); leaves.Of(nil) < 0.6 && largestOf(leaves) != "" {
		f.Summary = "the time is in this function and in the runtime's work for it: " + largestOf(leaves)
	}
	stack := f.stack()
	if len(stack) == 0 {
		return
	}
	frame := stack[0]
	loop, depth := f.addLoop(stack)
	atEdges := f.partOf(func(p part) bool { return !f.finder.isInBody(p) })
	copied, size := largestByValue(frame.Func)
	switch {
	case size >= largeValue && atEdges >= 0.15:
		f.Summary += fmt.Sprintf(", which is given a copy of %s, %d bytes, on every call", copied.Name(), size)
		f.Advice = fmt.Sprintf("Pass a pointer to %s, if the function does not change it.", copied.Name())
	case depth == 0:
		describeLoop(f, frame, loop)
	case callsItself(frame.Func):
		f.Summary += ", which calls itself"
		f.Advice = "Work out once, when the structure is built, what does not depend on the input, and skip the branches that cannot matter."
	case depth > 0:
		f.Summary += fmt.Sprintf(", which is reached from %s in %s", stack[depth].NameLoop(loop), stack[depth].ID().Local())
		f.Advice = "Settle the commonest case in that loop, without the call, or put it first in this function and move the rest out, so that the compiler can inline it."
	case frame.Decl() != nil && largestSwitch(frame.Cursor) >= manyCases:
		f.Summary += fmt.Sprintf(", which chooses among %d cases", largestSwitch(frame.Cursor))
		f.Advice = "Test for the commonest case before the switch, and do less in it; the lines listed are those to start with."
	}
}

const (
	// largeValue is the size from which a value no longer fits the registers that a call passes it in.
	largeValue = 80
	manyCases  = 8
)

// describeLoop words the time that a function spends in one of its own loops.
func describeLoop(f *Finding, frame syntax.Frame, loop syntax.Cursor) {
	inLoop := func(p part) bool { return frame.Covers(loop.Node(), f.finder.Locate(p.line).Line) }
	outer := syntax.LoopsAround(loop)
	for len(outer) > 0 && f.partOf(inLoop) < 0.5 {
		loop, outer = outer[0], outer[1:]
	}
	f.Summary += fmt.Sprintf(", %s of it in %s", report.Percent(f.partOf(inLoop)), frame.NameLoop(loop))
	at, _ := frame.Node()
	tests := characterTests(loop)
	switch {
	case largestSwitch(loop) >= manyCases:
		f.Summary += fmt.Sprintf(", which chooses among %d cases in each turn", largestSwitch(loop))
		f.Advice = "Take fewer turns: let the commonest cases deal with a whole run of input, or with a common sequence of steps, before they go back to the switch."
	case tests > 2:
		f.Summary += ", which tests one character at a time"
		f.Advice = "Put the class of each byte in a [256] table, so that one look-up replaces the tests, and deal with each run of ordinary bytes in one piece."
	case tests > 0 || syntax.IsText(frame.TypeOf(frame.CollectionOf(loop))):
		f.Summary += ", which takes one character at a time"
		f.Advice = "Skip to the next character that matters, with IndexByte, IndexAny or a tight inner loop, and deal with the run before it in one piece."
	case triesEach(loop, at):
		f.Advice = tryFewer
	case len(outer) > 0:
		f.Summary += ", inside " + frame.NameLoop(outer[0])
		f.Advice = "The turns of the two loops multiply. Rule out turns of the outer one with a cheap test, and leave the inner one as soon as it cannot succeed."
	default:
		f.Advice = "Move out of the loop what is the same in each turn, and leave it as soon as the answer is known. If its input repeats, keep the result."
	}
}

// partOf returns the part of a finding's cost that is on the matching lines.
func (f *Finding) partOf(match func(part) bool) (sum float64) {
	for _, p := range f.parts {
		if match(p) {
			sum += p.share
		}
	}
	return min(sum/f.Share, 1)
}

// largestByValue returns the largest struct or array that a function is passed by value, and its size.
func largestByValue(fn *syntax.Func) (largest *types.Var, size int64) {
	for _, param := range fn.Parameters() {
		t := param.Type().Underlying()
		if !syntax.Is[*types.Struct](t) && !syntax.Is[*types.Array](t) || effects.IsGeneric(t) {
			continue
		}
		if n := fn.Pkg.TypesSizes.Sizeof(t); n > size {
			largest, size = param, n
		}
	}
	return largest, size
}

func callsItself(fn *syntax.Func) bool {
	for _, call := range syntax.Within[*ast.CallExpr](fn.Cursor) {
		if fn.Target(call) == fn {
			return true
		}
	}
	return false
}

// largestSwitch returns the most cases that any switch within c has.
func largestSwitch(c syntax.Cursor) (most int) {
	for clause := range syntax.Within[*ast.CaseClause](c) {
		most = max(most, len(clause.Parent().Node().(*ast.BlockStmt).List))
	}
	return most
}

// characterTests counts a loop's comparisons with character constants.
func characterTests(loop syntax.Cursor) (n int) {
	for c, lit := range syntax.Within[*ast.BasicLit](loop) {
		compare, isBinary := c.Parent().Node().(*ast.BinaryExpr)
		tested := isBinary && compare.Op.Precedence() == token.EQL.Precedence() || c.ParentEdgeKind() == edge.CaseClause_List
		if lit.Kind == token.CHAR && tested {
			n++
		}
	}
	return n
}
