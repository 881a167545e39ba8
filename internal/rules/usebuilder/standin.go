package usebuilder

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/rules/rule"
)

// obstacle says why a builder cannot stand in for the string during the loop, which is only right
// if nothing can see the string again before the statement after the loop sets it.
func (g growth) obstacle(loop rule.Cursor, inside []rule.Cursor) string {
	function := rule.Function(loop)
	if g.Captured(g.v) {
		return "a closure reads the string while it grows"
	}
	if !g.convertible(inside) {
		return "the loop also assigns the string in other ways"
	}
	whole := rule.Labeled(loop)
	for _, branch := range rule.Nodes[*ast.BranchStmt](loop) {
		if branch.Label != nil && g.TypesInfo.Uses[branch.Label].Pos() < whole.Node().Pos() {
			return "the loop can be left for an outer one"
		}
	}
	if g.v.Kind() == types.ResultVar {
		for range rule.Nodes[*ast.DeferStmt](function) {
			return "the string is a result, and a deferred call might recover from a panic in the loop"
		}
		for at, ret := range rule.Nodes[*ast.ReturnStmt](loop) {
			if len(ret.Results) == 0 && rule.Function(at) == function {
				return "the loop returns the string without naming it"
			}
		}
	}
	endless, _ := loop.Node().(*ast.ForStmt)
	_, followed := whole.NextSibling()
	if terminates := !followed && endless != nil && endless.Cond == nil; terminates || !rule.InList(whole) {
		return "no statement can follow the loop"
	}
	return ""
}

func (g growth) standIn(loop rule.Cursor, inside []rule.Cursor) {
	name, whole := g.v.Name(), rule.Labeled(loop)
	builder := g.e.Local("sb", rule.Camel(name, "builder"))
	lines := []string{"var " + builder + " " + g.e.Import("strings") + ".Builder"}
	if !g.emptyAt(whole) {
		lines = append(lines, builder+".WriteString("+name+")")
	}
	g.e.InsertBefore(whole.Node(), lines...)
	g.convert(inside, builder)
	g.e.InsertAfter(whole.Node(), name+" = "+builder+".String()")
	g.e.Claim(loop.Node()) // the statements around the loop must stay around it
}

// emptyAt reports whether the variable is sure to be empty when the loop starts.
func (g growth) emptyAt(loop rule.Cursor) bool {
	_, init, alone := g.declaration()
	blank := init == nil || g.isEmpty(init)
	startsEmpty := g.v.Kind() == types.ResultVar || alone && blank
	untouched := g.Uses(g.v)[0].Node().Pos() > loop.Node().Pos() && !rule.OutermostLoop(loop, g.v.Pos()).Valid()
	// Without the first write, the variable needs another read to count as used.
	return startsEmpty && untouched && slices.ContainsFunc(g.Uses(g.v), func(use rule.Cursor) bool { return !loop.Contains(use) && g.IsRead(use) })
}
