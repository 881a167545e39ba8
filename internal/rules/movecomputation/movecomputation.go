package movecomputation

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the move-computation rule.
var Rule = rule.New("move-computation", report.RepeatedSetup, run)

func run(p *rule.Pass) {
	var found []invariant
	var moved token.Pos // the end of the last call, whose parts go with it
	for at, call := range rule.Nodes[*ast.CallExpr](p.Root()) {
		if call.Pos() < moved || !isWork(p, call) {
			continue
		}
		if above := placeFor(p, at, call); above.Valid() {
			found, moved = append(found, invariant{at, call, above}), call.End()
		}
	}
	for len(found) > 0 {
		first := found[0]
		hoist(p, slices.DeleteFunc(slices.Clone(found), func(other invariant) bool { return !first.equals(other) }))
		found = slices.DeleteFunc(found, first.equals)
	}
	for v, d := range p.Locals() {
		if d.Value != nil && d.Type == nil && rule.InList(d.Stmt) && hasWork(p, d.Value) {
			sink(p, v, d)
		}
	}
}

// isWork reports whether x itself takes time: it calls a function, decodes runes, or joins strings.
func isWork(p *rule.Pass, x ast.Expr) bool {
	if p.IsConst(x) {
		return false
	}
	if _, converts := p.Conversion(x); converts {
		return types.Identical(p.TypeOf(x), types.NewSlice(types.Typ[types.Rune]))
	}
	return strings.Contains(p.Callee(x), ".") || rule.Binary(x, token.ADD) != nil && rule.IsString(p.TypeOf(x))
}

func hasWork(p *rule.Pass, x ast.Expr) bool {
	for n := range ast.Preorder(x) {
		if part, ok := n.(ast.Expr); ok && isWork(p, part) {
			return true
		}
	}
	return false
}

// repeatedBy returns the loops that evaluate the cursor in each pass, innermost first.
func repeatedBy(at rule.Cursor) []rule.Cursor {
	for c := range at.Enclosing() {
		if rule.Under(c, edge.ForStmt_Cond) && rule.Function(c) == rule.Function(at) {
			return append([]rule.Cursor{c.Parent()}, rule.Loops(at)...)
		}
	}
	return rule.Loops(at)
}

// An invariant is a call that has the same value above a loop.
type invariant struct {
	at    rule.Cursor
	call  *ast.CallExpr
	above rule.Cursor
}

func (i invariant) equals(other invariant) bool {
	abridged := rule.Has[*ast.CompositeLit](i.call) // by ExprString
	return i == other || i.above == other.above && !abridged && types.ExprString(i.call) == types.ExprString(other.call)
}

// placeFor returns the outermost loop that does not change the value of a call. If there is none the result is not valid.
func placeFor(p *rule.Pass, at rule.Cursor, call *ast.CallExpr) (above rule.Cursor) {
	if rule.IsDelayed(at) || rule.Under(at.UnparenEnclosing(), edge.ExprStmt_X) || isReturned(at) {
		return above
	}
	for _, loop := range repeatedBy(at) {
		loop = rule.Labeled(loop)
		stmt := loop.Node().(ast.Stmt)
		movable := rule.InList(loop) && p.Harmless(call, loop) && p.Steady(call, stmt) && p.MeansTheSame(call, stmt)
		// Input that never takes a branch would pay for what is moved out of it.
		if !movable || rule.InBranch(at, loop) || p.MayRace(at, loop) || !canShare(p, at) {
			break
		}
		above = loop
	}
	return above
}

// isReturned reports whether the cursor is in a return statement, which no loop repeats.
func isReturned(at rule.Cursor) bool {
	for leave := range at.Enclosing((*ast.ReturnStmt)(nil)) {
		return rule.Function(leave) == rule.Function(at)
	}
	return false
}

// hoist moves equal calls above their loop.
func hoist(p *rule.Pass, calls []invariant) {
	first := calls[0]
	e := p.Edit(first.at)
	// A statement of its own moves as it is, if its name is not in the way there.
	v, stmt := p.Defines(first.at)
	if alone := v != nil && len(calls) == 1 && rule.InList(stmt); alone && p.Fixed(v) && !p.HasNamesake(v) && !p.Commented(stmt) {
		e.InsertBefore(first.above.Node(), e.Text(stmt.Node()))
		e.Delete(stmt.Node())
	} else {
		name := e.Local(names(p, first.call)...)
		e.InsertBefore(first.above.Node(), name+" := "+e.Text(first.call))
		for _, each := range calls {
			e.Cost(each.call)
			e.Replace(each.call, name)
		}
	}
	e.Done("compute %s once, above the loop", types.ExprString(first.call))
}

// canShare reports whether the passes of a loop can do with one result among them.
func canShare(p *rule.Pass, at rule.Cursor) bool {
	t := p.TypeOf(at.Node().(ast.Expr))
	list, isSlice := t.Underlying().(*types.Slice)
	if !isSlice {
		return effects.Is[*types.Basic](t) // an error, say, is equal only to itself
	}
	fate := p.Fate(at)
	return effects.Is[*types.Basic](list.Elem()) && fate.Kept == "" && fate.Changed == "" && !fate.Appended
}

// names returns wishes for the result: lowerName for strings.ToLower(name).
func names(p *rule.Pass, call *ast.CallExpr) []string {
	if _, converts := p.Conversion(call); converts {
		return []string{"runes", rule.Camel(rule.NameOf(call), "runes")}
	}
	function := strings.TrimPrefix(rule.NameOf(call.Fun), "To")
	if len(call.Args) == 0 || strings.HasPrefix(p.Callee(call), "fmt.") {
		return []string{rule.Camel(function, "result")}
	}
	return []string{rule.Camel(function, rule.NameOf(call)), rule.Camel(function, "result")}
}

// sink moves a variable's declaration into the one if statement, further down its block, whose body uses it.
func sink(p *rule.Pass, v *types.Var, d rule.Declared) {
	uses := p.Uses(v)
	var between []ast.Stmt
	for next, ok := d.Stmt.NextSibling(); ok && len(uses) > 0; next, ok = next.NextSibling() {
		if !next.Contains(uses[0]) {
			between = append(between, next.Node().(ast.Stmt))
			continue
		}
		test, ok := next.Node().(*ast.IfStmt)
		if !ok || !rule.All(uses, func(use rule.Cursor) bool { return rule.Within(use.Node(), test.Body) }) {
			return
		}
		if between = append(between, &ast.ExprStmt{X: test.Cond}); test.Init != nil {
			between = append(between, test.Init)
		}
		first := test.Body.List[0]
		redeclared := slices.Contains(p.TypesInfo.Scopes[test.Body].Names(), v.Name())
		movable := p.Harmless(d.Value, d.Stmt) && p.Steady(d.Value, between...) && p.MeansTheSame(d.Value, first)
		if !movable || redeclared || p.Commented(d.Stmt) {
			return
		}
		e := p.Edit(d.Stmt)
		e.InsertBefore(first, e.Text(d.Stmt.Node()))
		e.Delete(d.Stmt.Node())
		e.ReplaceUses(v, v.Name()) // so that a site waits which would copy one out of the branch
		e.Done("compute %s only in the branch that uses it", v.Name())
		return
	}
}
