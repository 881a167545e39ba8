package cause

import (
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

var escape = &Cause{Name: report.Escape, Explain: explainEscape, Patterns: []*cost.Pattern{boxes}}

var boxes = &cost.Pattern{Names: "runtime.convT*",
	Summary: "a value is copied to the heap to be held in an interface", Advice: "If what holds it can have the value's own type, or a type parameter, give it that. If the value is on the heap already, pass a pointer to it."}

// closure is the subject of an explanation about a closure or a variable that it captures.
const closure = "closure"

// AskCompiler reads the compiler's reasons for the hot allocations. Without them those are explained from the syntax alone.
func (d *Finder) AskCompiler(ctx context.Context, progress report.Progress) {
	paths := map[string]bool{}
	for _, b := range d.Breakdowns() {
		for id, c := range b.Charges {
			hot := c.Counts() && c.Claim == nil && b.Share(b.Amounts[id].Value) >= cost.HotShare
			if !hot || c.Pattern != allocates && c.Pattern != boxes {
				continue
			}
			if r, l := d.explain(c.Hop, c.Pattern); l.Func != nil && (r.Cause == report.Allocation || r.Cause == report.Escape || r.Cause == report.Growth) {
				paths[l.Pkg.PkgPath] = true
			}
		}
	}
	if len(paths) == 0 {
		return
	}
	progress.Step("asking the compiler what escapes", 0, 0)
	escapes, err := compilerEscapes(ctx, d.Tree.Variant(), slices.Sorted(maps.Keys(paths)))
	if err != nil && ctx.Err() == nil {
		d.Warnf("no-escapes", "the compiler gave no reasons for what escapes: %v", err)
	}
	d.escapes = map[token.Position][]gocmd.Escape{}
	for _, e := range escapes {
		at := token.Position{Filename: e.File, Line: e.Line}
		d.escapes[at] = append(d.escapes[at], e)
	}
}

func compilerEscapes(ctx context.Context, v *variant.Variant, paths []string) ([]gocmd.Escape, error) {
	g, err := v.Go()
	if err != nil {
		return nil, err
	}
	dir, err := v.TempDir("escapes")
	if err != nil {
		return nil, err
	}
	return g.Escapes(ctx, dir, paths...)
}

// boxedFor returns the function, such as Sprintf, for whose operands a line allocates: that is part of what the call costs.
func (d *Finder) boxedFor(at *cost.Line, l Line, r *reading) *cost.Func {
	boxed := r.Cause == report.Escape && r.Subject != closure || r.Cause == report.Allocation && r.Explanation.Summary == ""
	if !boxed || l.Pattern != allocates && l.Pattern != boxes {
		return nil
	}
	if at.BoxesFor != nil || l.Func == nil {
		return at.BoxesFor
	}
	for _, call := range syntax.On[*ast.CallExpr](l.Frame) {
		if l.PackageOf(call) == "fmt" {
			return d.Func(profile.Function{Name: "fmt." + source.CalledName(call)})
		}
	}
	return nil
}

func explainEscape(l Line) (Explanation, bool) {
	if l.Pattern != allocates && l.Pattern != boxes {
		return Explanation{}, false
	}
	// An object that the line asks for is allocated every time, but what is boxed in it only if that is not a small number.
	isOwnObject := func(e gocmd.Escape) bool {
		return isValue(e) && strings.HasPrefix(e.What, "&") && isAskedFor(l.Frame, e)
	}
	if _, made := madeAt(l.Frame); made != nil && l.Pattern == allocates && slices.ContainsFunc(l.Escapes, isOwnObject) {
		return Explanation{}, false
	}
	for _, escape := range l.Escapes {
		if isValue(escape) && !isAskedFor(l.Frame, escape) {
			e := reasonFor(l.Frame, escape)
			e.Summary += othersEscape(l)
			return e, true
		}
	}
	if len(l.Escapes) > 0 {
		return Explanation{}, false
	}
	return addressTaken(l.Frame)
}

// othersEscape returns the words to add to a summary that names one of several values which a line puts on the heap.
func othersEscape(l Line) string {
	values := map[string]bool{}
	for _, escape := range l.Escapes {
		if isValue(escape) {
			values[escape.What] = true
		}
	}
	if len(values) > 1 {
		return " (other values on this line escape too)"
	}
	return ""
}

func isObject(escape gocmd.Escape) bool {
	return syntax.HasAnyPrefix(escape.What, "&", "new(", "make(", "map[", "[]")
}

func flowHas(escape gocmd.Escape, how string) bool {
	return slices.ContainsFunc(escape.Flow, func(step gocmd.EscapeStep) bool { return strings.Contains(step.How, how) })
}

// isPassed reports whether a value escapes as the argument of a call.
func isPassed(escape gocmd.Escape) bool {
	last := escape.Flow[len(escape.Flow)-1]
	return last.How == "call parameter" && !strings.HasPrefix(last.Expr, "append(")
}

// isAskedFor reports whether an allocation is what the source plainly asks for, rather than what the compiler could not avoid.
func isAskedFor(f syntax.Frame, escape gocmd.Escape) bool {
	if strings.HasPrefix(escape.What, "make(") && !makesConstant(f) {
		return true
	}
	if at, made := madeAt(f); made != nil && strings.HasPrefix(escape.What, "&") && (f.IsReturned(at) || f.IsStored(at)) {
		return true // whatever else it is passed to
	}
	return isObject(escape) && !isPassed(escape) && !flowHas(escape, "too large") && !flowHas(escape, "captured by a closure")
}

func reasonFor(f syntax.Frame, escape gocmd.Escape) (e Explanation) {
	what, last := escape.What, escape.Flow[len(escape.Flow)-1]
	switch {
	case flowHas(escape, "too large"):
		return Explanation{Summary: what + " is too large for the stack", Advice: fmt.Sprintf("If it does not outlive the call, keep one between calls, in %s. If less would do, make it smaller.", keeper(f.Func))}
	case what == "... argument":
		e.Subject, e.Summary = "variadic", "the variadic arguments are put in a new slice on the heap, whether or not the callee uses them"
		e.Advice = "If the callee often does nothing, as a disabled logger does, test for that before the call. Otherwise give it a form with fixed parameters."
	case what == "func literal":
		e.Subject, e.Summary = closure, "a closure is allocated each time, with the variables that it captures"
		e.Advice = "If what varies can be passed to it, make the closure once. Otherwise keep what it captures in a struct that is reused, and call a method of that."
	case bindsMethod(f, what):
		e.Subject, e.Summary = closure, fmt.Sprintf("the method value %s allocates a closure each time, to hold its receiver", what)
		e.Advice = "If the receiver is the same each time, bind it once and keep that in a field. Otherwise use a method expression, and pass the receiver."
	case flowHas(escape, "captured by a closure"):
		e.Subject, e.Summary = closure, what+" moves to the heap because a closure that escapes captures it"
		e.Advice = fmt.Sprintf("If nothing must see the closure's changes to %s, pass it as an argument, or give the closure a copy that is never assigned again.", what)
	case !isObject(escape) && !flowHas(escape, "address-of") && flowHas(escape, "spill"):
		e.Subject, e.Summary = "boxing", what+" is copied to the heap to be held in an interface"
		e.Advice = boxingAdvice(f, escape)
	case isPassed(escape):
		for _, step := range slices.Backward(escape.Flow) {
			if name, _, ok := strings.Cut(step.Expr, " := "); ok && isObject(escape) {
				what = name
			}
		}
		e = explainPassed(f, what, last)
	case flowHas(escape, "slice") && flowHas(escape, "return"):
		e.Summary = what + " moves to the heap because a slice of it is returned"
		e.Advice = "If the hot callers soon drop it, give them a form that appends to a slice of theirs."
	default:
		e.Summary = what + " moves to the heap because its address outlives the call"
		e.Advice = fmt.Sprintf("If a copy will do, return or store %s by value. Otherwise let the caller supply the memory.", what)
	}
	e.Notes = []syntax.Note{{
		Function: f.ID().String(), Position: token.Position{Filename: last.File, Line: last.Line},
		Text: fmt.Sprintf("the compiler: %s escapes to heap: %s", escape.What, describeFlow(escape.Flow)),
	}}
	return e
}

// explainPassed words the escape of an argument. The compiler names the call as it is after inlining, so the source's own name is looked for.
func explainPassed(f syntax.Frame, what string, call gocmd.EscapeStep) Explanation {
	callee, isInterface, inBranch := calledIn(call.Expr), false, false
	for c, written := range syntax.On[*ast.CallExpr](syntax.Frame{Func: f.Func, At: call.Line}) {
		isGiven := func(arg ast.Expr) bool { return effects.Mentions(arg, what) }
		if f.Info.Types[written.Fun].IsValue() && slices.ContainsFunc(f.Operands(written), isGiven) {
			receiver := f.ReceiverOf(written)
			callee, inBranch = syntax.Text(written.Fun), isInBranchAfter(f, c)
			isInterface = receiver != nil && types.IsInterface(f.Info.TypeOf(receiver))
		}
	}
	e := Explanation{
		Summary: fmt.Sprintf("%s moves to the heap each time, because %s may keep it for all that the compiler can tell", what, callee),
		Advice:  fmt.Sprintf("If %s does not keep it, pass memory that is reused, from %s. If it may, and often has nothing to do, test for that before the value is made.", callee, keeper(f.Func)),
	}
	if strings.HasPrefix(what, "&") {
		e.Advice += " If it keeps only some, pass the value itself, and let it allocate a copy of those."
	}
	if isInterface {
		e.Advice += " The compiler cannot see through an interface: a call on the concrete type may need no allocation."
	}
	if inBranch {
		e.Advice += " That call is in a branch, but the allocation is made here, before it: give each branch that passes it on a copy of its own."
	}
	return e
}

// isInBranchAfter reports whether the code at c is under a condition that a frame's line is not.
func isInBranchAfter(f syntax.Frame, c syntax.Cursor) bool {
	for block := range c.Enclosing((*ast.BlockStmt)(nil), (*ast.CaseClause)(nil)) {
		conditional := syntax.Is[*ast.CaseClause](block.Node()) || syntax.Is[*ast.IfStmt](block.Parent().Node())
		if conditional && !f.Covers(block.Node(), f.At) {
			return true
		}
	}
	return false
}

// isValue reports whether an entry of the compiler's log puts something on the heap, other than a constant or what append adds.
func isValue(e gocmd.Escape) bool {
	isConstant := strings.IndexAny(e.What, `"0123456789`) == 0
	return len(e.Flow) > 0 && !isConstant && e.What != "append" && !strings.HasPrefix(e.What, "append(")
}

func boxingAdvice(f syntax.Frame, escape gocmd.Escape) string {
	if v, ok := f.Pkg.Types.Scope().Lookup(escape.What).(*types.Var); ok && !types.IsInterface(v.Type()) {
		return fmt.Sprintf("If %s never changes, declare it with the interface's type, so that it is boxed only once.", v.Name())
	}
	if escape.Flow[len(escape.Flow)-1].How == "return" {
		return "If a few values are common, return those from a table that is boxed once. If the hot callers take it out of the interface again, give them a form that returns the concrete type."
	}
	return "If what holds it can have its own type, give it that. If the same value comes again, box it once; if it often changes, hold a pointer to it, and change it in place."
}

// bindsMethod reports whether the line has a method value with the given text.
func bindsMethod(f syntax.Frame, what string) bool {
	return slices.ContainsFunc(f.On(f.At), func(c syntax.Cursor) bool {
		selector, ok := c.Node().(*ast.SelectorExpr)
		return ok && f.IsMethod(selector) && syntax.Text(selector) == what
	})
}

// makesConstant reports whether the line makes a slice of a constant size, which could have been on the stack.
func makesConstant(f syntax.Frame) bool {
	return slices.ContainsFunc(f.On(f.At), func(c syntax.Cursor) bool {
		call := f.Builtin(c.Node(), "make")
		return call != nil && len(call.Args) > 1 && f.IsConstant(call.Args[len(call.Args)-1])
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

// unprinted matches what the compiler writes for an operation that it has no syntax for.
var unprinted = regexp.MustCompile(`<node ([^>]+)>`)

// describeFlow keeps the ends of a long way to the heap.
func describeFlow(flow []gocmd.EscapeStep) string {
	const longest = 70
	var steps []string
	for _, step := range flow {
		expr := unprinted.ReplaceAllString(step.Expr, "$1(…)")
		if runes := []rune(expr); len(runes) > longest {
			expr = strings.TrimRight(string(runes[:longest]), ".") + "…"
		}
		if step.How != "spill" {
			steps = append(steps, fmt.Sprintf("%s (%s)", expr, step.How))
		}
	}
	if len(steps) > 3 {
		steps = []string{steps[0], "…", steps[len(steps)-1]}
	}
	return strings.Join(steps, " → ")
}

// addressTaken explains an escape where the compiler gave no log, as for generic code.
func addressTaken(f syntax.Frame) (Explanation, bool) {
	for _, name := range syntax.On[*ast.Ident](f) {
		v, ok := f.Info.Defs[name].(*types.Var)
		if !ok {
			continue
		}
		if fate := f.Effects.FateOfStorage(v, effects.Query{Scope: f.Cursor.Node()}); fate.Escapes || fate.Kept != "" {
			return Explanation{
				Summary: v.Name() + " moves to the heap because its address is taken",
				Advice:  fmt.Sprintf("If a copy will do, pass %s by value. If it does not outlive the call, reuse one from %s.", v.Name(), keeper(f.Func)),
			}, true
		}
	}
	return Explanation{}, false
}
