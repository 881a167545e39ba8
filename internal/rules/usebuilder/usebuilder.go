package usebuilder

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the use-builder rule.
var Rule = rule.New("use-builder", report.StringBuilding, run)

const summary = "collect the string in a strings.Builder"

// A growth is one string variable that grows in a loop.
type growth struct {
	*rule.Pass
	e *rule.Edit
	v *types.Var
}

func run(p *rule.Pass) {
	joins(p)
	prepends(p)
	done := map[rule.Cursor]bool{}
	for at, assign := range rule.Nodes[*ast.AssignStmt](p.Root()) {
		if done[at] || addition(p, assign) == nil {
			continue
		}
		g := growth{Pass: p, e: p.Edit(at), v: p.Var(assign.Lhs[0])}
		if g.v == nil || g.v.Kind() == types.PackageVar {
			g.shadow(at, done)
			continue
		}
		loop := rule.OutermostLoop(at, g.v.Pos())
		if !loop.Valid() {
			continue
		}
		uses := g.rewrite(at, loop)
		for _, use := range uses {
			if stmt, ok := use.Parent().Node().(*ast.AssignStmt); ok && addition(p, stmt) != nil && use.ParentEdgeKind() == edge.AssignStmt_Lhs {
				done[use.Parent()] = true
				g.e.Cost(stmt)
			}
		}
		g.e.Done(summary)
	}
}

// addition returns the first operand that the statement adds to the end of a string, or nil.
func addition(p *rule.Pass, assign *ast.AssignStmt) ast.Expr {
	if len(assign.Lhs) != 1 || !rule.IsString(p.TypeOf(assign.Lhs[0])) {
		return nil
	}
	if assign.Tok == token.ADD_ASSIGN {
		return assign.Rhs[0]
	}
	for sum, ok := assign.Rhs[0].(*ast.BinaryExpr); ok && assign.Tok == token.ASSIGN; sum, ok = sum.X.(*ast.BinaryExpr) {
		if p.Same(sum.X, assign.Lhs[0]) {
			return sum.Y
		}
	}
	return nil
}

// rewrite makes the edit, and returns the uses of the variable that it covers.
func (g growth) rewrite(at, loop rule.Cursor) []rule.Cursor {
	uses := g.Uses(g.v)
	def, _ := g.Def(g.v)
	if !def.Valid() {
		g.e.Block("the string is the variable of a type switch")
		return uses
	}
	if slices.ContainsFunc(uses, func(use rule.Cursor) bool {
		return g.Access(use) == rule.Addressed || g.Access(use) == rule.Assigned && rule.Function(use) != rule.Function(def)
	}) {
		g.e.Block("the string's address is taken, or a closure assigns it")
		return uses
	}
	if decl, init, ok := g.declaration(); ok && g.convertible(uses) {
		lines := "var " + g.v.Name() + " " + g.e.Import("strings") + ".Builder"
		if value, constant := g.ConstString(init); init != nil && (!constant || value != "") {
			lines += "\n" + g.v.Name() + ".WriteString(" + g.e.Text(init) + ")"
		}
		g.e.Replace(decl, lines)
		g.convert(uses, g.v.Name())
		return uses
	}
	for outermost := loop; ; {
		inside := slices.DeleteFunc(slices.Clone(uses), func(use rule.Cursor) bool { return !loop.Contains(use) })
		reason := g.obstacle(loop)
		if reason == "" && !g.convertible(inside) {
			reason = "the loop also assigns the string in other ways"
		}
		if reason == "" {
			g.standIn(loop, inside)
			return inside
		}
		if loop = rule.OutermostLoop(at, loop.Node().Pos()); !loop.Valid() {
			g.e.Block(reason)
			return slices.DeleteFunc(slices.Clone(uses), func(use rule.Cursor) bool { return !outermost.Contains(use) })
		}
	}
}

// declaration returns the statement that declares the variable alone, and its initial value if any.
func (g growth) declaration() (decl ast.Node, init ast.Expr, ok bool) {
	d, ok := g.Declared(g.v)
	if !ok {
		return nil, nil, false
	}
	for at, id := range rule.Nodes[*ast.Ident](d.Stmt) {
		// In s := s + "x", the builder would hide the outer s from its own first write.
		hidden := id.Name == g.v.Name() && g.Var(id) != g.v && !rule.Under(at, edge.SelectorExpr_Sel)
		ok = ok && !hidden
	}
	return d.Stmt.Node(), d.Value, ok && rule.InList(d.Stmt)
}

// convertible reports whether each use is a read, an addition or an emptying.
func (g growth) convertible(uses []rule.Cursor) bool {
	return rule.All(uses, func(use rule.Cursor) bool {
		assign, ok := use.Parent().Node().(*ast.AssignStmt)
		if !ok || g.IsRead(use) || rule.Under(use.Parent(), edge.CommClause_Comm) {
			return g.IsRead(use)
		}
		return addition(g.Pass, assign) != nil || g.empties(assign)
	})
}

func (g growth) empties(assign *ast.AssignStmt) bool {
	return len(assign.Lhs) == 1 && assign.Tok == token.ASSIGN && g.isEmpty(assign.Rhs[0])
}

func (g growth) isEmpty(x ast.Expr) bool {
	_, literal := x.(*ast.BasicLit)
	value, ok := g.ConstString(x)
	return literal && ok && value == ""
}

// convert makes the uses of the string uses of the builder.
func (g growth) convert(uses []rule.Cursor, builder string) {
	var done token.Pos
	for _, use := range uses {
		if use.Node().Pos() < done {
			continue // the second s of s = s + x
		}
		switch parent := use.Parent().Node().(type) {
		case *ast.AssignStmt:
			if use.ParentEdgeKind() == edge.AssignStmt_Lhs {
				done = g.convertAssignment(parent, builder)
				continue
			}
		case *ast.CallExpr:
			if g.Callee(parent) == "len" {
				g.e.Replace(parent, builder+".Len()")
				continue
			}
		case *ast.BinaryExpr:
			if test := map[token.Token]string{token.EQL: " == 0", token.NEQ: " > 0"}[parent.Op]; test != "" && g.isEmpty(parent.Y) {
				g.e.Replace(parent, builder+".Len()"+test)
				continue
			}
		}
		g.e.Replace(use.Node(), builder+".String()")
	}
}

// convertAssignment returns where the part that it replaces ends.
func (g growth) convertAssignment(assign *ast.AssignStmt, builder string) token.Pos {
	added := addition(g.Pass, assign)
	if added == nil {
		g.e.Replace(assign, builder+".Reset()")
		return assign.End()
	}
	g.e.ReplaceRange(assign.Pos(), added.Pos(), builder+".WriteString(")
	g.e.ReplaceRange(assign.End(), assign.End(), ")")
	return added.Pos()
}

// obstacle says why a builder cannot stand in for the string during the loop, which is only right
// if nothing can see the string again before the statement after the loop sets it.
func (g growth) obstacle(loop rule.Cursor) string {
	function := rule.Function(loop)
	if g.Captured(g.v) {
		return "a closure uses the string, and is not known to wait for the end of the loop"
	}
	whole := rule.Labeled(loop)
	for _, branch := range rule.Nodes[*ast.BranchStmt](loop) {
		if branch.Label != nil && g.TypesInfo.Uses[branch.Label].Pos() < whole.Node().Pos() {
			return "the loop can be left for an outer one"
		}
	}
	if g.v.Kind() == types.ResultVar {
		for range rule.Nodes[*ast.DeferStmt](function) {
			return "the string is a result, and its function defers a call, which would see it after a panic in the loop"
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
