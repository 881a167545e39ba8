package cause

import (
	"fmt"
	"go/ast"
	"go/types"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
)

const (
	// largeValue is the size from which a value no longer fits the registers that a call passes it in.
	largeValue = 80
	manyCases  = 8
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
	describeFunction(f)
	leaves := f.main.Innermost(func(*cost.Func) bool { return true })
	if leaves.Of(nil) >= 0.6 || largestOf(leaves) == "" {
		return
	}
	f.Summary += "; that includes the runtime's work for it (" + largestOf(leaves) + ")"
	for _, fn := range leaves.Heaviest() {
		if advice := adviceForStandard(fn.FullName); advice != "" && leaves.Of(fn) >= 0.2 {
			f.Advice = advice
			break
		}
	}
}

// describeFunction suits the words to the shape of a function's code.
func describeFunction(f *Finding) {
	stack := f.stack()
	if len(stack) == 0 {
		return
	}
	frame := stack[0]
	atEdges := f.partOf(func(p part) bool { return !f.finder.isInBody(p) })
	if copied, size := largestByValue(frame.Func); size >= largeValue && atEdges >= 0.15 {
		f.Summary += fmt.Sprintf(", which is given a copy of %s, %d bytes, on every call", copied.Name(), size)
		f.Advice = fmt.Sprintf("If the function does not change %s, and its signature is yours to change, pass a pointer.", copied.Name())
		return
	}
	if loop := f.hotLoop(); loop.Valid() {
		describeLoop(f, frame, loop)
		return
	}
	const inline = "put it first in this function and move the rest out, so that the compiler can inline it."
	if loops := loopsOf(frame); len(loops) > 0 {
		describeLoop(f, frame, loops[0])
		return
	}
	loop, depth := f.addLoop(stack)
	switch call, character := indirectCall(frame), characterParam(frame.Func); {
	case call != nil:
		f.Advice = indirectAdvice(frame, call)
	case callsItself(frame.Func):
		f.Summary += ", which calls itself"
		f.Advice = "Each call has a fixed cost. If many only reach a leaf, or a branch that cannot matter, settle those in the caller. If the same structure is walked again, flatten it once into a list of steps."
	case frame.Decl() != nil && largestSwitch(frame.Cursor) >= manyCases:
		f.Summary += fmt.Sprintf(", which chooses among %d cases", largestSwitch(frame.Cursor))
		f.Advice = "If one case is by far the commonest, test for it before the switch, or in the caller, which then need not make the call."
	case character != nil && characterTests(frame.Func, frame.Cursor) > 2:
		f.Summary += ", which tests a character against several others"
		f.Advice = fmt.Sprintf("If its answer depends only on %s, put that for each byte in a [256] table, and look it up in the loop that reads the text.", character.Name())
	case depth > 0:
		f.Summary += fmt.Sprintf(", which is reached from %s in %s", stack[depth].NameLoop(loop), stack[depth].ID().Local())
		f.Advice = "If one case is by far the commonest, settle it in that loop, without the call, or " + inline
		if f.main.IsInlined() {
			f.Advice = "It is inlined already, so the call costs nothing. If that loop tests each result for failure, combine those and test once, after it. If turns repeat work, do that before it."
		}
	case assertsType(frame):
		f.Advice = "This line tests the dynamic type of a value. If the same value is tested again, here or further on, hand the concrete one on instead. If one type is by far the commonest, test for it first."
	case atEdges >= 0.2 && !f.main.IsInlined():
		f.Summary += fmt.Sprintf(", %s of it in entering and leaving it", report.Percent(atEdges))
		f.Advice = "If callers have many items at a time, let one call deal with them all. If the commonest case is simple, " + inline
	}
}

// characterParam returns a function's first parameter that is a byte or a rune, or nil.
func characterParam(fn *syntax.Func) *types.Var {
	for _, param := range fn.Parameters() {
		if t := param.Type(); types.Identical(t, types.Typ[types.Byte]) || types.Identical(t, types.Typ[types.Rune]) {
			return param
		}
	}
	return nil
}

func assertsType(f syntax.Frame) bool {
	for range syntax.On[*ast.TypeAssertExpr](f) {
		return true
	}
	return false
}

// indirectCall returns a line's call through an interface or a function value, or nil.
func indirectCall(f syntax.Frame) *ast.CallExpr {
	for _, call := range syntax.On[*ast.CallExpr](f) {
		receiver := f.ReceiverOf(call)
		isValue := f.CalleeOf(call) == nil && f.Info.Types[call.Fun].IsValue() && !syntax.Is[*ast.FuncLit](call.Fun)
		if isValue || receiver != nil && types.IsInterface(f.Info.TypeOf(receiver)) {
			return call
		}
	}
	return nil
}

func indirectAdvice(f syntax.Frame, call *ast.CallExpr) string {
	name, receiver := syntax.Text(call.Fun), f.ReceiverOf(call)
	switch {
	case receiver == nil:
		return fmt.Sprintf("This line calls the function value %s. If most calls reach one function, a build with hone pgo can call that directly; if that function only passes the call on, store what it calls instead.", name)
	case len(call.Args) == 0 && !syntax.Is[*types.Tuple](f.TypeOf(call)):
		return fmt.Sprintf("This line calls %s through an interface. If the answer is fixed for each %s, ask once and keep it. If most are of one type, assert that, and call it directly.", name, syntax.Text(receiver))
	}
	return fmt.Sprintf("This line calls %s through an interface. If %s is mostly of one type, assert that and call it directly, or let a build with hone pgo do so.", name, syntax.Text(receiver))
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
