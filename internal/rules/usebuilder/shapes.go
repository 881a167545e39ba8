package usebuilder

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/parts"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/rules/scratch"
)

// shadow rewrites a field or a package variable that grows in a loop. It is set again after each
// write, which copies nothing, so whatever reads it still sees the text so far:
//
//	r.text += line  =>  sb.WriteString(line); r.text = sb.String()
func (g growth) shadow(at rule.Cursor, done map[rule.Cursor]bool) {
	target := at.Node().(*ast.AssignStmt).Lhs[0]
	root, place := g.RootVar(target), g.Var(target)
	if field, ok := target.(*ast.SelectorExpr); ok && g.Var(field.X) != nil && len(g.TypesInfo.Selections[field].Index()) == 1 {
		place = g.Var(field.Sel).Origin()
	}
	if place == nil {
		return
	}
	start := root.Pos()
	if root.Kind() == types.PackageVar {
		start = token.NoPos
	}
	loop := rule.OutermostLoop(at, start)
	if !loop.Valid() {
		return
	}
	name, builder := g.e.Text(target), g.e.Local("sb", rule.Camel(place.Name(), "builder"))
	g.e.InsertBefore(rule.Labeled(loop).Node(), "var "+builder+" "+g.e.Import("strings")+".Builder")
	var own []token.Pos
	for stmt, assign := range rule.Nodes[*ast.AssignStmt](rule.Body(loop)) {
		inTurn := rule.InList(stmt) && rule.Function(stmt) == rule.Function(loop) // a closure may run after the loop
		if addition(g.Pass, assign) == nil || !g.Same(assign.Lhs[0], target) || !inTurn {
			continue
		}
		done[stmt], own = true, append(own, assign.Lhs[0].Pos(), assign.Lhs[0].End()-token.Pos(len(place.Name())))
		g.e.Cost(assign)
		g.e.InsertBefore(assign, "if "+builder+".Len() == 0 {", builder+".WriteString("+name+")", "}")
		g.convertAssignment(assign, builder)
		g.e.ReplaceRange(assign.End(), assign.End(), "\n"+name+" = "+builder+".String()")
	}
	// The builder would overwrite what anything else puts there, or go on with the text of another struct.
	all := g.Of(loop.Node())
	reason := all.Opaque()
	for _, w := range all.Writes {
		if mayChange(w, root, place) && !slices.Contains(own, w.Pos) {
			reason = cmp.Or(reason, w.What)
		}
	}
	g.e.BlockIf(reason != "" || own == nil, "the string is not known to be left alone while it grows: "+cmp.Or(reason, "it is set in a header"))
	g.e.Done(summary)
}

// mayChange reports whether a write may change the string in place, or which struct root leads to.
func mayChange(w effects.Write, root, place *types.Var) bool {
	switch {
	case len(w.Fields) > 0 && rule.IsString(w.Fields[0].Type()):
		return w.Fields[0].Name() == place.Name() // a struct of another type may be converted to this one
	case w.Var == root && w.Direct:
		return true
	}
	return w.Touches(place.Type()) || root != place && w.Touches(root.Type())
}

// prepends rewrites each string that a loop only adds to at the front:
//
//	path = name + "/" + path  =>  pieces = append(pieces, name+"/"), and one Join after the loop
func prepends(p *rule.Pass) {
	done := map[rule.Cursor]bool{}
	for at, assign := range rule.Nodes[*ast.AssignStmt](p.Root()) {
		if done[at] || front(p, at) == nil {
			continue
		}
		g := growth{Pass: p, e: p.Edit(at), v: p.Var(assign.Lhs[0])}
		loop := rule.OutermostLoop(at, g.v.Pos())
		if !loop.Valid() {
			continue
		}
		name, pieces := g.v.Name(), g.e.Local("pieces", rule.Camel(g.v.Name(), "pieces"))
		mentions := 0
		for _, use := range g.Uses(g.v) {
			if loop.Contains(use) {
				mentions++
			}
			if stmt := use.Parent(); loop.Contains(use) && rule.Under(use, edge.AssignStmt_Lhs) && front(p, stmt) != nil {
				done[stmt], mentions = true, mentions-2
				g.e.Cost(stmt.Node())
				g.e.Replace(stmt.Node(), fmt.Sprintf("%s = append(%[1]s, %s)", pieces, g.e.Text(front(p, stmt))))
			}
		}
		g.e.BlockIf(mentions > 0 || g.Shared(g.v), "the string is not known to be left alone while it grows at the front")
		g.e.Block(g.obstacle(loop))
		g.e.Needs("go1.21", "slices.Reverse")
		whole := rule.Labeled(loop).Node()
		g.e.InsertBefore(whole, "var "+pieces+" []string")
		g.e.InsertAfter(whole, g.e.Import("slices")+".Reverse("+pieces+")", fmt.Sprintf(`%s = %s.Join(%s, "") + %[1]s`, name, g.e.Import("strings"), pieces))
		g.e.Claim(loop.Node())
		g.e.Done("collect the pieces, and join them once")
	}
}

// front returns x if the statement is s = x + s, for a local string s.
func front(p *rule.Pass, stmt rule.Cursor) ast.Expr {
	assign := rule.Assignment(stmt.Node(), token.ASSIGN)
	if assign == nil || addition(p, assign) != nil {
		return nil
	}
	v, sum := p.Var(assign.Lhs[0]), rule.Binary(assign.Rhs[0], token.ADD)
	local := v != nil && v.Kind() != types.PackageVar && rule.IsString(v.Type())
	if !local || sum == nil || p.Var(sum.Y) != v {
		return nil
	}
	return sum.X
}

// joins rewrites each list of strings that are made only to be joined:
//
//	parts = append(parts, strconv.Itoa(id))  =>  parts.WriteString(sep); parts.Write(strconv.AppendInt(...)); sep = ","
//	return strings.Join(parts, ",")          =>  return parts.String()
func joins(p *rule.Pass) {
	for b := range scratch.All(p) {
		adds, join, ok := joined(b)
		if !ok {
			continue
		}
		e := p.Edit(b.Stmt)
		name, separator := e.Local("sb", rule.Camel(b.Var.Name(), "builder")), join.Args[1]
		declaration, saves := "var "+name+" "+e.Import("strings")+".Builder", false
		var before, after []string
		if value, _ := p.ConstString(separator); value != "" {
			sep := e.Local("sep", "separator")
			declaration += "\n" + sep + ` := ""`
			before, after = []string{name + ".WriteString(" + sep + ")"}, []string{sep + " = " + rule.Quote(value)}
		}
		for _, add := range adds {
			lines, saved := parts.Write(p, e, rule.Arg(add, 1), name)
			saves = saves || saved
			e.Cost(add.Node())
			e.Replace(add.Parent().Node(), strings.Join(slices.Concat(before, lines, after), "\n"))
		}
		e.Cost(join)
		e.Replace(b.Stmt.Node(), declaration)
		e.Replace(join, name+".String()")
		if saves { // Join itself is as good as a builder
			e.Done("write the strings to a strings.Builder, instead of joining them")
		}
	}
}

// joined returns the appends and the Join of a list that has no other use.
func joined(b *scratch.Buffer) (adds []rule.Cursor, join *ast.CallExpr, ok bool) {
	unsized := b.Size == nil || b.Droppable(b.Size)
	if b.Kind != scratch.Grown || b.Captured(b.Var) || !unsized {
		return nil, nil, false
	}
	for _, use := range b.Uses(b.Var) {
		call, _ := use.Parent().Node().(*ast.CallExpr)
		switch {
		case call == nil:
		case b.Callee(call) == "strings.Join":
			join = call
		case b.Callee(call) == "append" && len(call.Args) == 2 && !call.Ellipsis.IsValid():
			stmt := use.Parent().Parent()
			if assign := rule.Assignment(stmt.Node(), token.ASSIGN); assign != nil && b.Var == b.Pass.Var(assign.Lhs[0]) && rule.InList(stmt) {
				adds = append(adds, use.Parent())
			}
		}
	}
	if join == nil || len(b.Uses(b.Var)) != 2*len(adds)+1 {
		return nil, nil, false
	}
	_, literal := join.Args[1].(*ast.BasicLit)
	nested := slices.ContainsFunc(adds, func(add rule.Cursor) bool { return rule.Within(join, add.Node()) })
	return adds, join, literal && !nested
}
