package coldescape

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the cold-escape rule.
var Rule = rule.New("cold-escape", report.Escape, run)

// A candidate is a variable whose memory may be on the heap.
type candidate struct {
	*rule.Pass
	v       *types.Var
	def     rule.Cursor
	pointer bool // the memory is what v points to
}

func run(p *rule.Pass) {
	for at, id := range rule.Nodes[*ast.Ident](p.Root()) {
		v, _ := p.TypesInfo.Defs[id].(*types.Var)
		// A result is read when the function returns, so a copy cannot stand in for it.
		if v == nil || !rule.OneOf(v.Kind(), types.LocalVar, types.ParamVar, types.RecvVar) || !rule.Function(at).Valid() {
			continue
		}
		c := candidate{Pass: p, v: v, def: at}
		c.pointer = c.pointsToNew()
		if branches, ok := c.escapingBranches(); ok {
			c.rewrite(branches)
		}
	}
}

// pointsToNew reports whether the variable is, and stays, &T{...} or new(T).
func (c candidate) pointsToNew() bool {
	value, _ := c.Initializer(c.v)
	_, literal := rule.Pointee(value).(*ast.CompositeLit)
	isNew := literal && rule.Pointee(value) != value || c.Callee(value) == "new"
	return isNew && c.Fixed(c.v)
}

// fate follows the memory from some uses of the variable, each with the statement up to it.
func (c candidate) fate(uses ...rule.Cursor) effects.Fate {
	function := rule.Function(c.def)
	q := effects.Query{Scope: function.Node(), Only: func(pos token.Pos) bool {
		return slices.ContainsFunc(uses, func(at rule.Cursor) bool {
			for _, isStmt := at.Parent().Node().(ast.Stmt); !isStmt || rule.Function(at) != function; _, isStmt = at.Parent().Node().(ast.Stmt) {
				at = at.Parent()
			}
			return at.Parent().Node().Pos() <= pos && pos < at.Node().End()
		})
	}}
	if c.pointer {
		return c.FateOfVar(c.v, q)
	}
	return c.FateOfStorage(c.v, q)
}

// escapingBranches returns the branches that make the variable escape, if nothing else does.
func (c candidate) escapingBranches() (branches []rule.Cursor, ok bool) {
	uses := c.Uses(c.v)
	if !c.pointer && !c.Shared(c.v) {
		return nil, false
	}
	for _, use := range uses {
		if fate := c.fate(use); !fate.Escapes && !fate.Aliased && rule.Function(use) == rule.Function(c.def) {
			continue
		}
		branch, ok := c.branchOf(use)
		if !ok {
			return nil, false
		}
		if !slices.ContainsFunc(branches, func(other rule.Cursor) bool { return other.Contains(branch) }) {
			branches = append(slices.DeleteFunc(branches, branch.Contains), branch)
		}
	}
	escapes := func(use rule.Cursor) bool { return c.fate(use).Escapes && !c.callsForeignMethod(use) }
	return branches, slices.ContainsFunc(uses, escapes) && !c.isCopy()
}

// callsForeignMethod reports whether the use is the receiver of another package's method. Few of those keep it.
func (c candidate) callsForeignMethod(use rule.Cursor) bool {
	for ; use.ParentEdgeKind() == edge.SelectorExpr_X; use = use.Parent() {
		if s := c.TypesInfo.Selections[use.Parent().Node().(*ast.SelectorExpr)]; s.Kind() == types.MethodVal {
			return s.Obj().Pkg() != c.Types
		}
	}
	return false
}

// isCopy recognizes what an earlier edit declared: a copy at the top of a branch.
func (c candidate) isCopy() bool {
	value, stmt := c.Initializer(c.v)
	if star, ok := value.(*ast.StarExpr); ok {
		value = star.X
	}
	return c.Var(rule.Pointee(value)) != nil && isBranch(stmt.Parent())
}

// branchOf returns the innermost branch that holds the use and not the declaration.
func (c candidate) branchOf(use rule.Cursor) (rule.Cursor, bool) {
	for at := range use.Enclosing() {
		if at.Contains(c.def) {
			break
		}
		if isBranch(at) && rule.Function(at) == rule.Function(c.def) && statements(at)[0].Pos() <= use.Node().Pos() {
			return at, true
		}
	}
	return rule.Cursor{}, false
}

func isBranch(at rule.Cursor) bool {
	switch at.Node().(type) {
	case *ast.CaseClause:
		return len(statements(at)) > 0
	case *ast.BlockStmt:
		kind := at.ParentEdgeKind()
		return (kind == edge.IfStmt_Body || kind == edge.IfStmt_Else) && len(statements(at)) > 0
	}
	return false
}

func statements(branch rule.Cursor) []ast.Stmt {
	if clause, ok := branch.Node().(*ast.CaseClause); ok {
		return clause.Body
	}
	return branch.Node().(*ast.BlockStmt).List
}

func (c candidate) rewrite(branches []rule.Cursor) {
	e, name := c.Edit(c.def), c.v.Name()
	e.Cost(c.def.Node())
	e.Claim(c.def.Node())
	if c.v.Kind() != types.LocalVar {
		e.Cost(&ast.BadStmt{From: rule.Function(c.def).Node().Pos(), To: c.def.Node().End()})
	}
	t, value := c.v.Type(), name
	if c.pointer {
		t, value = t.Underlying().(*types.Pointer).Elem(), "*"+name
	}
	e.BlockIf(!effects.IsCopyable(t), "the value holds a lock, an atomic or a builder, which must not be copied")
	const why = " // only this copy goes to the heap"
	for _, branch := range branches {
		stmts := statements(branch)
		e.BlockIf(slices.Contains(c.TypesInfo.Scopes[branch.Node()].Names(), name), "the branch declares the name again")
		dead := c.deadAfter(branch)
		if dead && !c.pointer {
			e.InsertBefore(stmts[0], name+" := "+name+why)
			continue
		}
		e.Claim(branch.Node()) // another site might add a use of the original
		copied := e.Local("escaped", rule.Camel(name, "copy"))
		e.InsertBefore(stmts[0], copied+" := "+value+why)
		for _, use := range c.Uses(c.v) {
			if branch.Contains(use) && use.Node().Pos() >= stmts[0].Pos() {
				c.rename(e, use, copied)
			}
		}
		if !dead {
			e.BlockIf(!c.onlyComputesAfter(branch) || len(branches) > 1,
				"the variable is used after the branch, and what got its address is not known to be done with it")
			e.InsertAfter(stmts[len(stmts)-1], value+" = "+copied)
		}
	}
	e.Done("move %s to the heap only in the branch that needs it there", name)
}

func (c candidate) rename(e *rule.Edit, use rule.Cursor, copied string) {
	if c.pointer && use.ParentEdgeKind() != edge.SelectorExpr_X {
		e.ReplaceExpr(use, "&"+copied)
		return
	}
	e.Replace(use.Node(), copied)
}

// repeats reports whether a loop may run the branch again with the same variable.
func (c candidate) repeats(branch rule.Cursor) bool {
	return slices.ContainsFunc(rule.Loops(branch), func(loop rule.Cursor) bool {
		_, isRange := loop.Node().(*ast.RangeStmt)
		perPass := isRange && c.def.Parent() == loop && c.GoAtLeast(loop, "go1.22")
		return !perPass && c.v.Pos() < rule.Body(loop).Node().Pos()
	})
}

// deadAfter reports whether nothing uses the variable once the branch has been taken.
func (c candidate) deadAfter(branch rule.Cursor) bool {
	if slices.ContainsFunc(c.Uses(c.v), func(use rule.Cursor) bool { return !branch.Contains(use) && isDeferred(use) }) {
		return false
	}
	stmts := statements(branch)
	if !rule.Has[*ast.BranchStmt](branch.Node()) && c.leaves(stmts[len(stmts)-1]) {
		return true
	}
	return !c.repeats(branch) && !slices.ContainsFunc(c.Uses(c.v), func(use rule.Cursor) bool { return use.Node().Pos() > branch.Node().End() })
}

func isDeferred(use rule.Cursor) bool { return rule.Inside(use, (*ast.DeferStmt)(nil)) }

func (c candidate) leaves(stmt ast.Stmt) bool {
	if call, ok := stmt.(*ast.ExprStmt); ok {
		return c.Callee(call.X) == "panic"
	}
	_, ok := stmt.(*ast.ReturnStmt)
	return ok
}

// onlyComputesAfter reports whether the branch runs to its end, and all that follows within the
// variable's life only reads it and runs no other code, which might reach the copy.
func (c candidate) onlyComputesAfter(branch rule.Cursor) bool {
	// A jump would skip the writing back, and a deferred call might use the address afterwards.
	if c.repeats(branch) || rule.Has[*ast.BranchStmt](branch.Node()) || rule.Has[*ast.DeferStmt](rule.Body(rule.Function(c.def)).Node()) {
		return false
	}
	if rule.Has[*ast.GoStmt](branch.Node()) {
		return false // writing the copy back would race with the goroutine
	}
	var later []rule.Cursor
	for _, use := range c.Uses(c.v) {
		if use.Node().Pos() > branch.Node().End() {
			later = append(later, use)
		}
	}
	if len(later) == 0 || c.fate(later...).Changed != "" {
		return false
	}
	t := c.v.Type()
	if c.pointer {
		t = t.Underlying().(*types.Pointer).Elem()
	}
	var rest []ast.Stmt
	for at := branch; !at.Contains(c.def); at = at.Parent() {
		for next, ok := at.NextSibling(); ok; next, ok = next.NextSibling() {
			if stmt, isStmt := next.Node().(ast.Stmt); isStmt && stmt.Pos() < later[len(later)-1].Node().End() {
				rest = append(rest, stmt)
			}
		}
	}
	return c.MayWrite(t, c.def.Node(), rest...) == ""
}
