package rule

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
)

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
