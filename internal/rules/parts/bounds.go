package parts

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/rules/rule"
)

// inBounds reports whether table[i] follows checks that i is at least 0 and below len(table).
func (p *prover) inBounds(at rule.Cursor, n *ast.IndexExpr) bool {
	array, isArray := p.TypesInfo.TypeOf(n.X).Underlying().(*types.Array)
	if isArray && p.TypesInfo.Types[n.Index].Value != nil {
		return true
	}
	table, index := p.Var(n.X), p.Var(p.widened(n.Index))
	_, isSlice := p.TypesInfo.TypeOf(n.X).Underlying().(*types.Slice)
	if table == nil || index == nil || !p.Fixed(index) || !isArray && (!isSlice || table.Kind() != types.PackageVar && !p.Fixed(table)) {
		return false
	}
	above, below := hasInfo(index.Type(), types.IsUnsigned), false
	for fact := range facts(at) {
		if p.Var(p.widened(fact.x)) != index {
			continue
		}
		limit, constant := p.ConstInt(fact.y)
		switch fact.op {
		case token.GEQ, token.GTR:
			above = above || constant && limit >= 0
		case token.LEQ:
			below = below || isArray && constant && limit < array.Len()
		case token.LSS:
			length, _ := p.widened(fact.y).(*ast.CallExpr)
			below = below || isArray && constant && limit <= array.Len() ||
				length != nil && p.Callee(length) == "len" && p.Var(length.Args[0]) == table
		}
	}
	return above && below
}

// widened strips the conversions between integers that keep every value on every platform.
func (p *prover) widened(x ast.Expr) ast.Expr {
	operand, ok := p.Conversion(x)
	if !ok || !hasInfo(p.TypesInfo.TypeOf(x), types.IsInteger) || !hasInfo(p.TypesInfo.TypeOf(operand), types.IsInteger) {
		return ast.Unparen(x)
	}
	to, from := p.TypesInfo.TypeOf(x).Underlying().(*types.Basic).Kind(), p.TypesInfo.TypeOf(operand).Underlying().(*types.Basic).Kind()
	small := from == types.Int8 || from == types.Int16 || from == types.Int32 || from == types.Uint8 || from == types.Uint16
	if to == from || small && (to == types.Int || to == types.Int64) {
		return p.widened(operand)
	}
	return ast.Unparen(x)
}

// A fact is a comparison that is known to hold.
type fact struct {
	x, y ast.Expr
	op   token.Token
}

var (
	negated = map[token.Token]token.Token{token.LSS: token.GEQ, token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR}
	swapped = map[token.Token]token.Token{token.LSS: token.GTR, token.GTR: token.LSS, token.GEQ: token.LEQ, token.LEQ: token.GEQ}
)

// facts returns what the enclosing conditions, and the early returns above, say at the cursor.
func facts(at rule.Cursor) map[fact]bool {
	known := map[fact]bool{}
	for c := range at.Enclosing() {
		if c.ParentEdgeKind() == edge.IfStmt_Body {
			learn(known, c.Parent().Node().(*ast.IfStmt).Cond, true)
		}
		if !rule.InList(c) {
			continue
		}
		for above, ok := c.PrevSibling(); ok; above, ok = above.PrevSibling() {
			if guard, isIf := above.Node().(*ast.IfStmt); isIf && len(guard.Body.List) > 0 {
				if _, returns := guard.Body.List[len(guard.Body.List)-1].(*ast.ReturnStmt); returns {
					learn(known, guard.Cond, false)
				}
			}
		}
	}
	return known
}

func learn(known map[fact]bool, cond ast.Expr, holds bool) {
	binary, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if !ok {
		return
	}
	op := binary.Op
	if op == token.LAND && holds || op == token.LOR && !holds {
		learn(known, binary.X, holds)
		learn(known, binary.Y, holds)
		return
	}
	if !holds {
		op = negated[op]
	}
	known[fact{binary.X, binary.Y, op}] = true
	known[fact{binary.Y, binary.X, swapped[op]}] = true
}
