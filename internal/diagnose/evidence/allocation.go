package evidence

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
)

// Closure is the subject of an explanation about a closure or a variable that it captures.
const Closure = "closure"

// Allocation explains a line that allocates by itself. Heap profiles leave out
// the runtime's frames, so only the syntax and the compiler's log can say how.
// Escapes are the log's entries for the line. If onlyValues is set, the line is
// known to allocate a variable or a box, and not to build or grow anything.
func Allocation(f Frame, escapes []gocmd.Escape, onlyValues bool) Explanation {
	explainers := []func(Frame) (Explanation, bool){mapCopy, concatenation, conversion, growth}
	if onlyValues {
		explainers = explainers[:1]
	} else if appendsNewObject(f) {
		explainers = explainers[:len(explainers)-1]
	}
	for _, explain := range explainers {
		if e, ok := explain(f); ok {
			return e
		}
	}
	for _, escape := range escapes {
		if e, ok := explainEscape(f, escape); ok {
			return e
		}
	}
	if e, ok := addressTaken(f); ok && len(escapes) == 0 {
		return e
	}
	return made(f)
}

func explainEscape(f Frame, escape gocmd.Escape) (Explanation, bool) {
	if len(escape.Flow) == 0 {
		return Explanation{}, false
	}
	has := func(how string) bool {
		return slices.ContainsFunc(escape.Flow, func(step gocmd.EscapeStep) bool { return strings.Contains(step.How, how) })
	}
	last := escape.Flow[len(escape.Flow)-1]
	what, object := escape.What, hasAnyPrefix(escape.What, "&", "new(", "make(", "map[", "[]")
	passed := last.How == "call parameter" && !strings.HasPrefix(last.Expr, "append(")
	e := Explanation{Cause: report.Escape}
	switch {
	case hasAnyPrefix(what, "make(") && !makesConstant(f), hasAnyPrefix(what, "append(") || what == "append" || what == "... argument":
		return Explanation{}, false
	case has("too large"):
		e.Summary = fmt.Sprintf("%s is too large for the stack", what)
		e.Advice = "Keep one between calls, in the receiver or a sync.Pool, or make it smaller."
		return e, true
	case what == "func literal":
		e.Subject, e.Summary = Closure, "a closure is allocated each time, with the variables that it captures"
		e.Advice = "Make the closure once and pass it what varies, or use a method on a value that already exists."
	case bindsMethod(f, what):
		e.Subject, e.Summary = Closure, fmt.Sprintf("the method value %s allocates a closure each time, to hold its receiver", what)
		e.Advice = "Bind it once and keep it in a field, or use a method expression and pass the receiver."
	case has("captured by a closure"):
		e.Subject, e.Summary = Closure, fmt.Sprintf("%s moves to the heap because a closure that escapes captures it", what)
		e.Advice = fmt.Sprintf("Pass %s to the closure as an argument, or give the closure a copy that is never assigned again.", what)
	case object && !passed:
		e = made(f)
	case !object && !has("address-of") && has("spill"):
		e.Subject, e.Summary = "boxing", fmt.Sprintf("%s is copied to the heap to be held in an interface", what)
		e.Advice = "Give the parameter or field a concrete type or a type parameter, or pass a pointer to a value that is on the heap already."
	case passed:
		for _, step := range escape.Flow {
			if name, _, ok := strings.Cut(step.Expr, " := "); ok && object {
				what = name
				break
			}
		}
		e.Summary = fmt.Sprintf("%s moves to the heap on every call, because %s may keep it for all that the compiler can tell", what, calledIn(last.Expr))
		e.Advice = fmt.Sprintf("Pass a copy by value, or keep %s in the receiver and reuse it. If the call is on a rare branch, make the copy that escapes inside that branch: the allocation happens where the variable is declared.", strings.TrimPrefix(what, "&"))
	default:
		e.Summary = fmt.Sprintf("%s moves to the heap because its address outlives the call", what)
		e.Advice = fmt.Sprintf("Return or store %s by value, or let the caller supply the memory.", what)
	}
	e.Notes = append(e.Notes, Note{
		Function: f.Pkg.PkgPath + "." + f.Name(),
		Position: token.Position{Filename: last.File, Line: last.Line},
		Text:     fmt.Sprintf("the compiler: %s escapes to heap: %s", escape.What, describeFlow(escape.Flow)),
	})
	return e, true
}

// bindsMethod reports whether the line has a method value with the given text.
func bindsMethod(f Frame, what string) bool {
	return slices.ContainsFunc(f.On(f.At), func(c cursor) bool {
		selector, ok := c.Node().(*ast.SelectorExpr)
		return ok && f.Info.Selections[selector] != nil && f.Info.Selections[selector].Kind() == types.MethodVal && text(selector) == what
	})
}

// Formatter returns the name of the function of package fmt that a line calls, or "".
func Formatter(f Frame) string {
	for _, c := range f.On(f.At) {
		if call, ok := c.Node().(*ast.CallExpr); ok && packageOf(f.Func, call) == "fmt" {
			return calleeOf(f.Func, call).FullName()
		}
	}
	return ""
}

// appendsNewObject reports whether a line allocates each item that it appends, which happens far more often than the slice grows.
func appendsNewObject(f Frame) bool {
	return slices.ContainsFunc(f.On(f.At), func(c cursor) bool {
		call := builtinCall(f.Func, c.Node(), "append")
		return call != nil && !call.Ellipsis.IsValid() && slices.ContainsFunc(call.Args[1:], func(item ast.Expr) bool {
			address, ok := item.(*ast.UnaryExpr)
			return ok && is[*ast.CompositeLit](address.X) || builtinCall(f.Func, item, "make", "new") != nil
		})
	})
}

// makesConstant reports whether the line makes a slice of a constant size, which could have been on the stack.
func makesConstant(f Frame) bool {
	return slices.ContainsFunc(f.On(f.At), func(c cursor) bool {
		call := builtinCall(f.Func, c.Node(), "make")
		return call != nil && len(call.Args) > 1 && isConstant(f.Func, call.Args[len(call.Args)-1])
	})
}

func calledIn(call string) string {
	depth := 0
	for i := len(call) - 1; i > 0; i-- {
		switch call[i] {
		case ')':
			depth++
		case '(':
			if depth--; depth == 0 {
				return call[:i]
			}
		}
	}
	return call
}

// describeFlow keeps the ends of a long way to the heap.
func describeFlow(flow []gocmd.EscapeStep) string {
	const longest = 70
	var steps []string
	for _, step := range flow {
		if expr := []rune(step.Expr); step.How != "spill" {
			steps = append(steps, fmt.Sprintf("%s (%s)", string(expr[:min(len(expr), longest)]), step.How))
		}
	}
	if len(steps) > 3 {
		steps = []string{steps[0], "…", steps[len(steps)-1]}
	}
	return strings.Join(steps, " → ")
}

// addressTaken guesses at an escape where the compiler gave no log, as for generic code.
func addressTaken(f Frame) (Explanation, bool) {
	for c := range f.Cursor.Preorder((*ast.UnaryExpr)(nil), (*ast.SliceExpr)(nil)) {
		var v *types.Var
		switch n := c.Node().(type) {
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				v = varOf(f.Func, n.X)
			}
		case *ast.SliceExpr:
			if is[*types.Array](underlying(f.Info.TypeOf(n.X))) {
				v = varOf(f.Func, n.X)
			}
		}
		if v != nil && !isGlobal(v) && f.Line(v.Pos()) == f.At {
			return Explanation{
				Cause:   report.Escape,
				Summary: fmt.Sprintf("%s moves to the heap because its address is taken", v.Name()),
				Advice:  fmt.Sprintf("Pass %s by value, or keep it in the receiver and reuse it.", v.Name()),
				Notes:   []Note{notef(f.Func, c.Node(), "takes the address of %s", v.Name())},
			}, true
		}
	}
	return Explanation{}, false
}

// made explains an allocation that the source asks for.
func made(f Frame) Explanation {
	e := Explanation{Cause: report.Allocation}
	for _, c := range f.On(f.At) {
		var t types.Type
		switch n := c.Node().(type) {
		case *ast.CompositeLit:
			if t = f.Info.TypeOf(n); is[*types.Struct](underlying(t)) && !is[*ast.UnaryExpr](c.Parent().Node()) {
				continue
			}
		case *ast.CallExpr:
			if builtinCall(f.Func, n, "make", "new") == nil {
				continue
			}
			t = deref(f.Info.TypeOf(n))
		default:
			continue
		}
		when := "on every call"
		loops := loopsAround(c)
		if len(loops) > 0 {
			when = "for " + describeLoop(f.Func, loops[0])
		}
		name := typeName(f.Func, t)
		e.Summary = fmt.Sprintf("allocates a new %s %s", name, when)
		switch {
		case is[*types.Map](underlying(t)):
			e.Advice = "Keep one map and clear it, or make it only when the first entry arrives. For a few known keys, a struct or a slice needs no map."
		case is[*types.Slice](underlying(t)) && len(loops) > 0:
			e.Advice = "If it does not outlive the turn, make it once before the loop and reuse it. If it does, cut each one from a single larger slice."
		case is[*types.Slice](underlying(t)):
			e.Advice = "Let the caller pass a slice to append to, or keep one in the receiver or a sync.Pool."
		case len(loops) > 0:
			e.Advice = fmt.Sprintf("Allocate them together, as one []%s, and take the address of each element.", name)
		default:
			e.Advice = fmt.Sprintf("Return the %s by value, fill one that the caller supplies, or reuse them through a sync.Pool (and check that with hone vet).", name)
		}
		break
	}
	return e
}
