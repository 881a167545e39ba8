package parts

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

func (t *text) operands() []ast.Expr {
	var operands []ast.Expr
	for _, p := range t.parts {
		if p.x != nil {
			operands = append(operands, p.x)
		}
	}
	return operands
}

func (t *text) impure(p *part) bool { return p.x != nil && !t.Pure(p.x) }

// readsLate reports whether some operand is a variable that a later operand's call may change.
// The compiler reads such a variable after the calls, so the rewritten code must make them first.
// Where there is no such simple answer, readsLate blocks the edit.
func (t *text) readsLate() (late bool) {
	for i, p := range t.parts {
		if p.x == nil || !slices.ContainsFunc(t.parts[i+1:], t.impure) {
			continue
		}
		switch {
		case p.method != "" || t.fromBytes(p):
			t.e.Block("the later operands are not known to leave alone what " + types.ExprString(p.x) + " prints")
		case t.Sequenced(p.x):
		case p.nested || !t.isVariable(p.x) || t.TypesSizes.Sizeof(t.typeOf(p)) == 1: // one byte is boxed at once
			t.e.Block("the later operands are not known to leave " + types.ExprString(p.x) + " alone")
		default:
			late = true
		}
	}
	return late
}

// keepTiming blocks the edit if it matters whether the chosen operands are read before or after
// the later calls of the statement. Only the operands of a call are sure to be read before.
func (t *text) keepTiming(chosen func(*part) bool) {
	for _, p := range t.parts {
		mayChange := p.x != nil && (t.fromBytes(p) || !t.Sequenced(p.x))
		t.e.BlockIf(mayChange && chosen(p) && !t.NothingFollows(t.at), "the later calls of the statement are not known to leave the operands alone")
	}
}

// isVariable reports whether x is a name, or a field or an element of one, but not of a map.
func (t *text) isVariable(x ast.Expr) bool {
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		return true
	case *ast.SelectorExpr:
		return t.isVariable(x.X)
	case *ast.IndexExpr:
		list := effects.Is[*types.Slice](t.TypeOf(x.X)) || effects.Is[*types.Array](t.TypeOf(x.X))
		return list && t.isVariable(x.X) && t.Settled(x.Index)
	}
	return false
}

// isCheap reports whether x is pure and calls nothing, so that it can be evaluated twice.
func (t *text) isCheap(x ast.Expr) bool {
	for n := range ast.Preorder(x) {
		if call, ok := n.(*ast.CallExpr); ok && !t.Total(call) {
			return false
		}
	}
	return t.Pure(x)
}

func (t *text) needsAddress(p *part) bool {
	return p.x != nil && effects.Is[*types.Array](t.typeOf(p)) && !t.TypesInfo.Types[p.x].Addressable()
}

// evaluate returns the statements that put operands into variables: those that need asks for,
// and as many others as keep the order of effects.
func (t *text) evaluate(need func(*part) bool) []string {
	late := t.readsLate()
	wanted := func(p *part) bool {
		varies := p.x != nil && !t.IsConst(p.x)
		return varies && (need(p) || t.needsAddress(p))
	}
	effects := slices.ContainsFunc(t.parts, t.impure)
	reorders := late || slices.ContainsFunc(t.parts, wanted)
	var calls, reads [2][]string // names and values
	for i, p := range t.parts {
		call := p.x != nil && !t.isVariable(p.x) && !t.Settled(p.x)
		overtaken := reorders && effects || slices.ContainsFunc(t.parts[i:], wanted)
		if !wanted(p) && (!call || !overtaken) {
			continue
		}
		list := &calls
		if effects && t.isVariable(p.x) {
			list = &reads
		}
		p.temp = t.e.Local(t.wishes(p)...)
		list[0], list[1] = append(list[0], p.temp), append(list[1], t.e.Text(p.x))
	}
	return append(define(calls[0], calls[1]), define(reads[0], reads[1])...)
}

// wishes returns names for a variable that holds the operand.
func (t *text) wishes(p *part) []string {
	name := rule.NameOf(p.x)
	wishes := []string{rule.Camel(name)}
	switch x := ast.Unparen(p.x).(type) {
	case *ast.SelectorExpr:
		wishes = append(wishes, rule.Camel(rule.NameOf(x.X), name))
	case *ast.CallExpr:
		wishes = append(wishes, rule.Camel(rule.NameOf(x.Fun)))
	}
	if p.kind == integer {
		return append(wishes, "n", "number")
	}
	return append(wishes, rule.Camel(name, "text"), "text")
}

func define(names, values []string) []string {
	if len(names) <= 3 && len(names) > 0 && len(strings.Join(values, "")) < 50 {
		return []string{strings.Join(names, ", ") + " := " + strings.Join(values, ", ")}
	}
	var lines []string
	for i, name := range names {
		lines = append(lines, name+" := "+values[i])
	}
	return lines
}

// private reports whether dst is a local variable that no operand reads and that nothing can
// look at if an operand panics.
func (t *text) private(dst ast.Expr) bool {
	v := t.Var(dst)
	if v == nil || effects.Is[*types.Pointer](v.Type()) || t.Captured(v) {
		return false
	}
	if v.Kind() == types.PackageVar || rule.Has[*ast.DeferStmt](rule.Body(rule.Function(t.at)).Node()) {
		return false
	}
	if slices.ContainsFunc(t.operands(), func(x ast.Expr) bool { return t.Mentions(x, v) }) {
		return false
	}
	return rule.All(t.Uses(v), func(use rule.Cursor) bool { return t.Access(use) != rule.Addressed || t.lentBriefly(use) })
}

// lentBriefly reports whether the variable's address goes only to its own method or to fmt.
func (t *text) lentBriefly(use rule.Cursor) bool {
	call, ok := use.Parent().Parent().Node().(*ast.CallExpr)
	prints := ok && (strings.HasPrefix(t.Callee(call), "fmt.Fprint") || t.Callee(call) == "io.WriteString")
	return prints || ok && call.Fun == use.Parent().Node()
}
