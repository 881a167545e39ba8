package parts

import (
	"go/ast"
	"go/token"
	"go/types"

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
	for _, fact := range p.Facts(at) {
		if p.Var(p.widened(fact.X)) != index {
			continue
		}
		limit, constant := p.ConstInt(fact.Y)
		switch fact.Op {
		case token.GEQ, token.GTR:
			above = above || constant && limit >= 0
		case token.LEQ:
			below = below || isArray && constant && limit < array.Len()
		case token.LSS:
			length, _ := p.widened(fact.Y).(*ast.CallExpr)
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
