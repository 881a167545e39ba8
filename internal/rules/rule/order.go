package rule

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
)

// Anchor returns the statement before which the expression at the cursor can be evaluated
// instead, with no visible difference: it is evaluated exactly once whenever the statement runs,
// and nothing that is evaluated earlier can affect it or be affected by it.
func (p *Pass) Anchor(at Cursor) (ast.Stmt, bool) {
	pure := p.Pure(at.Node())
	for c := at; ; c = c.Parent() {
		if stmt, ok := c.Node().(ast.Stmt); ok && InList(c) {
			return stmt, true
		}
		x, _ := c.Node().(ast.Expr)
		if neverRuns := c != at && p.IsConst(x); neverRuns || !runsOnceWithParent(c) {
			return nil, false
		}
		for sibling := range c.Parent().Children() {
			if sibling == c {
				break
			}
			if !p.commutes(sibling, pure) {
				return nil, false
			}
		}
	}
}

func runsOnceWithParent(c Cursor) bool {
	switch parent := c.Parent().Node().(type) {
	case *ast.BinaryExpr:
		return c.Node() == parent.X || parent.Op != token.LAND && parent.Op != token.LOR
	case *ast.IfStmt:
		return c.Node() == parent.Init || c.Node() == parent.Cond && parent.Init == nil
	case *ast.SwitchStmt:
		return c.Node() == parent.Init || c.Node() == parent.Tag && parent.Init == nil
	case *ast.ForStmt:
		return c.Node() == parent.Init
	case *ast.RangeStmt:
		return c.Node() == parent.X
	case *ast.GenDecl:
		return c.ParentEdgeKind() == edge.GenDecl_Specs && c.ParentEdgeIndex() == 0
	case *ast.DeferStmt, *ast.GoStmt, *ast.LabeledStmt, *ast.AssignStmt, *ast.ExprStmt, *ast.ReturnStmt,
		*ast.SendStmt, *ast.IncDecStmt, *ast.DeclStmt, *ast.ValueSpec:
		return true
	case *ast.FuncLit:
		return false
	case ast.Expr:
		return true
	}
	return false
}

// commutes reports whether earlier code may as well be evaluated after an expression.
func (p *Pass) commutes(earlier Cursor, pure bool) bool {
	x, ok := earlier.Node().(ast.Expr)
	if !ok {
		return true // a comment
	}
	if pure {
		return p.Pure(x)
	}
	switch earlier.ParentEdgeKind() {
	case edge.AssignStmt_Lhs, edge.ValueSpec_Names, edge.RangeStmt_Key, edge.RangeStmt_Value, edge.KeyValueExpr_Key:
		if id, ok := x.(*ast.Ident); ok {
			assign, _ := earlier.Parent().Node().(*ast.AssignStmt)
			updates := assign != nil && !OneOf(assign.Tok, token.ASSIGN, token.DEFINE)
			mapKey := Under(earlier, edge.KeyValueExpr_Key) && (p.Var(id) == nil || !p.Var(id).IsField())
			return !updates && !mapKey || p.Stable(x)
		}
		if assign, ok := earlier.Parent().Node().(*ast.AssignStmt); ok && assign.Tok == token.ASSIGN {
			return p.stableTarget(x)
		}
	case edge.CallExpr_Fun:
		return p.stableCallee(x)
	}
	return p.Settled(x)
}

// stableTarget reports whether no call can change which variable is assigned. A nil pointer or an
// index out of range panics only once the right side has been evaluated.
func (p *Pass) stableTarget(x ast.Expr) bool {
	switch x := x.(type) {
	case *ast.SelectorExpr:
		s := p.TypesInfo.Selections[x]
		return s != nil && len(s.Index()) == 1 && p.Settled(x.X)
	case *ast.IndexExpr:
		return p.Settled(x.X) && p.Settled(x.Index)
	}
	return false
}

func (p *Pass) stableCallee(fun ast.Expr) bool {
	switch fun := ast.Unparen(fun).(type) {
	case *ast.Ident:
		return p.Var(fun) == nil || p.Stable(fun)
	case *ast.SelectorExpr:
		s := p.TypesInfo.Selections[fun]
		if s == nil {
			return p.Var(fun.Sel) == nil
		}
		method, ok := s.Obj().(*types.Func)
		if !ok || len(s.Index()) > 1 {
			return false
		}
		byPointer := effects.Is[*types.Pointer](method.Signature().Recv().Type())
		if byPointer && !effects.Is[*types.Pointer](s.Recv()) {
			return p.Var(fun.X) != nil // the address of a variable
		}
		return (byPointer || !effects.Is[*types.Pointer](s.Recv())) && p.Settled(fun.X)
	}
	return p.Stable(fun)
}

// Independent reports whether the operands give the same values in whatever order the variables
// among them are read, given that their calls are still made from left to right. Go leaves that
// order open, and the compiler's choice depends on the shape of the code.
func (p *Pass) Independent(operands ...ast.Expr) bool {
	impure := slices.IndexFunc(operands, func(x ast.Expr) bool { return !p.Pure(x) })
	return impure < 0 || !slices.ContainsFunc(operands, func(x ast.Expr) bool { return !p.Sequenced(x) })
}

// Sequenced reports whether the language fixes the value of x among the calls around it.
func (p *Pass) Sequenced(x ast.Expr) bool {
	if call, ok := ast.Unparen(x).(*ast.CallExpr); ok {
		if tv := p.TypesInfo.Types[call.Fun]; !tv.IsType() && !tv.IsBuiltin() {
			return true
		}
	}
	return p.Stable(x)
}

// Dissolves reports whether the call at the cursor can become a plain expression of the operands.
// A call reads them before any later call of its statement is made; an expression need not.
func (p *Pass) Dissolves(at Cursor, operands ...ast.Expr) bool {
	return !slices.ContainsFunc(operands, func(x ast.Expr) bool { return !p.Sequenced(x) }) || p.NothingFollows(at)
}

// NothingFollows reports whether no call with effects can come between the place of the expression
// at the cursor and the use of its value, so that it does not matter when it reads memory.
func (p *Pass) NothingFollows(at Cursor) bool {
	for c := at; ; c = c.Parent() {
		if _, ok := c.Node().(ast.Stmt); ok || c.ParentEdgeKind() == edge.File_Decls {
			return true
		}
		for later, ok := c.NextSibling(); ok; later, ok = later.NextSibling() {
			if x, isExpr := later.Node().(ast.Expr); isExpr && !p.Pure(x) {
				return false
			}
		}
		if call, ok := c.Parent().Node().(*ast.CallExpr); ok && p.Sequenced(call) && !p.Stable(call) {
			return true // the enclosing call reads them in its turn
		}
	}
}

// A Fact is a comparison that was true when it was evaluated.
type Fact struct {
	X, Y ast.Expr
	Op   token.Token
}

var (
	negated = map[token.Token]token.Token{
		token.LSS: token.GEQ, token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR, token.EQL: token.NEQ, token.NEQ: token.EQL,
	}
	swapped = map[token.Token]token.Token{
		token.LSS: token.GTR, token.GTR: token.LSS, token.GEQ: token.LEQ, token.LEQ: token.GEQ, token.EQL: token.EQL, token.NEQ: token.NEQ,
	}
)

// Facts returns the comparisons of integers that must have held for the code at the cursor to be
// reached, each both ways round. It is for the caller to show that their operands have not changed.
func (p *Pass) Facts(at Cursor) []Fact {
	if HasGoto(Declaration(at)) {
		return nil
	}
	var facts []Fact
	for c := range at.Enclosing() {
		switch parent := c.Parent().Node().(type) {
		case *ast.IfStmt:
			if kind := c.ParentEdgeKind(); kind == edge.IfStmt_Body || kind == edge.IfStmt_Else {
				facts = p.learn(facts, parent.Cond, kind == edge.IfStmt_Body)
			}
		case *ast.BinaryExpr:
			if c.Node() == parent.Y && (parent.Op == token.LAND || parent.Op == token.LOR) {
				facts = p.learn(facts, parent.X, parent.Op == token.LAND)
			}
		}
		if !InList(c) {
			continue
		}
		for above, ok := c.PrevSibling(); ok; above, ok = above.PrevSibling() {
			if guard, isIf := above.Node().(*ast.IfStmt); isIf && p.leaves(guard.Body) {
				facts = p.learn(facts, guard.Cond, false)
			}
		}
	}
	return facts
}

// leaves reports whether the block ends by jumping away.
func (p *Pass) leaves(block *ast.BlockStmt) bool {
	if len(block.List) == 0 {
		return false
	}
	switch last := block.List[len(block.List)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	case *ast.ExprStmt:
		return p.Callee(last.X) == "panic"
	}
	return false
}

func (p *Pass) learn(facts []Fact, cond ast.Expr, holds bool) []Fact {
	binary, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if !ok {
		return facts
	}
	op := binary.Op
	if both := map[bool]token.Token{true: token.LAND, false: token.LOR}; op == both[holds] {
		return p.learn(p.learn(facts, binary.X, holds), binary.Y, holds)
	}
	if !effects.HasInfo(p.TypeOf(binary.X), types.IsInteger) || negated[op] == 0 {
		return facts
	}
	if !holds {
		op = negated[op]
	}
	return append(facts, Fact{binary.X, binary.Y, op}, Fact{binary.Y, binary.X, swapped[op]})
}

// Negated returns the comparison of integers that holds when op does not, or 0 if op is no comparison.
func Negated(op token.Token) token.Token { return negated[op] }
