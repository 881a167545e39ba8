package cause

import (
	"fmt"
	"go/ast"
	"go/types"
	"path"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
)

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

// isCalledIndirectly reports whether a frame reached its callee through an interface or a function value.
func isCalledIndirectly(f syntax.Frame) bool {
	_, call := f.Call()
	return call != nil && call == indirectCall(f)
}

// indirectAdvice is for a call through an interface or a function value. It names the target, if the profile shows mostly one.
func (f *Finding) indirectAdvice(frame syntax.Frame, call *ast.CallExpr, at *cost.Line) string {
	const mostly = 0.7
	name, receiver := syntax.Text(call.Fun), frame.ReceiverOf(call)
	said := fmt.Sprintf("Line %d calls %s through an interface", frame.At, name)
	if receiver == nil {
		said = fmt.Sprintf("Line %d calls the function value %s", frame.At, name)
	}
	var target *cost.Func
	if callees := f.main.CalleesAt(at); len(callees) > 0 && callees.Of(callees.Heaviest()[0]) >= mostly {
		target = callees.Heaviest()[0]
		said += ", and most of the time beneath it is in " + plainName(target)
	}
	switch {
	case receiver == nil && target != nil && target.Nested == "":
		return said + ". If most calls reach that too, a build with hone pgo can call it directly."
	case receiver == nil: // PGO never calls a closure directly
		return said + ". If it is one of a few that your code makes, record which, and do their work here, in a switch."
	case len(call.Args) == 0 && !syntax.Is[*types.Tuple](frame.TypeOf(call)):
		return said + fmt.Sprintf(". If the answer is fixed for each %s, ask once and keep it. If most are of one type, assert that, and call it directly.", syntax.Text(receiver))
	}
	return said + fmt.Sprintf(". If %s is mostly of one type, assert that and call it directly, or let a build with hone pgo do so.", syntax.Text(receiver))
}

// plainName names a closure by its place, as its own name is that of one of the functions into which its maker was inlined.
func plainName(fn *cost.Func) string {
	if fn.Nested == "" || fn.Recorded.StartLine == 0 {
		return fn.Short()
	}
	return fmt.Sprintf("the closure at %s:%d", path.Base(fn.Recorded.File), fn.Recorded.StartLine)
}
