package hoisttable

import (
	"go/ast"
	"go/types"
	"regexp"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the hoist-table rule.
var Rule = rule.New("hoist-table", report.RepeatedSetup, run)

const (
	// costlyEntries is the size of map that takes more than one small allocation to fill.
	costlyEntries = 8
	// A shorter or a smaller list is built on the stack at next to no cost.
	leastElements, leastBytes = 4, 64
)

func run(p *rule.Pass) {
	for at, literal := range rule.Nodes[*ast.CompositeLit](p.Root()) {
		nested := rule.Under(at, edge.CompositeLit_Elts, edge.KeyValueExpr_Value, edge.KeyValueExpr_Key)
		if !isTable(p, literal) || nested || p.RunsOnce(at) {
			continue
		}
		v, stmt := p.Defines(at)
		if v != nil && !p.Fixed(v) && !effects.Is[*types.Array](p.TypeOf(literal)) {
			continue
		}
		fate := p.SharedFate(at, v)
		if !fate.Escapes && isSmall(p, literal) {
			continue
		}
		e := p.Edit(at)
		if reason := fate.Changed; reason != "" {
			if v == nil {
				continue // a literal that is handed on is a value, not a table
			}
			e.Block("the table " + reason)
		}
		table := e.Hoist(rule.Hoisted{
			Names: names(at, v), Type: e.Text(literal.Type), Value: e.Text(literal),
			Costly: entries(p, literal) > costlyEntries || hasPattern(p, literal),
		})
		e.BlockIf(effects.Is[*types.Array](p.TypeOf(literal)) && strings.HasSuffix(table, "()"),
			"the array is not known to be initialized before the function runs")
		if v != nil && p.Commented(stmt) {
			v = nil // the statement stays, for the comment to describe
		}
		e.Rename(v, stmt, literal, table)
		e.Done("build the table once")
	}
}

func isTable(p *rule.Pass, literal *ast.CompositeLit) bool {
	switch p.TypeOf(literal).Underlying().(type) {
	case *types.Map:
	case *types.Slice, *types.Array:
		if len(literal.Elts) < leastElements && entries(p, literal) == 0 && !hasPattern(p, literal) {
			return false
		}
	default:
		return false
	}
	spelledOut := literal.Type != nil && len(literal.Elts) > 0
	return spelledOut && p.Movable(literal) && isConstant(p, literal)
}

// isSmall reports whether the literal is a list of a few bytes of numbers.
func isSmall(p *rule.Pass, literal *ast.CompositeLit) bool {
	list, ok := p.TypeOf(literal).Underlying().(interface{ Elem() types.Type })
	if !ok || entries(p, literal) > 0 || !effects.HasInfo(list.Elem(), types.IsNumeric) || rule.Has[*ast.KeyValueExpr](literal) {
		return false
	}
	return int64(len(literal.Elts))*p.TypesSizes.Sizeof(list.Elem()) < leastBytes
}

// isConstant reports whether evaluating x has no effect and cannot panic.
func isConstant(p *rule.Pass, x ast.Expr) bool {
	if p.IsConst(x) {
		return true
	}
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident, *ast.SelectorExpr: // nil, a field's name or a function, as it is Movable
		return !rule.Has[*ast.CallExpr](x)
	case *ast.FuncLit: // which captures nothing, as it is Movable
		return true
	case *ast.UnaryExpr:
		return isConstant(p, x.X)
	case *ast.KeyValueExpr:
		return isConstant(p, x.Key) && isConstant(p, x.Value)
	case *ast.CallExpr:
		operand, ok := p.Conversion(x)
		return ok && p.IsConst(operand) || isPattern(p, x)
	case *ast.CompositeLit:
		if m, ok := p.TypeOf(x).Underlying().(*types.Map); ok && effects.HasReferences(m.Key()) {
			return false // the keys have an identity, or may not be hashable
		}
		return rule.All(x.Elts, func(element ast.Expr) bool { return isConstant(p, element) })
	}
	return false
}

// isPattern reports whether the call compiles a constant regular expression that every Go version accepts.
func isPattern(p *rule.Pass, call *ast.CallExpr) bool {
	if p.Callee(call) != "regexp.MustCompile" {
		return false
	}
	pattern, constant := p.ConstString(call.Args[0])
	_, err := regexp.Compile(pattern)
	return constant && err == nil && !strings.Contains(pattern, "(?<")
}

func hasPattern(p *rule.Pass, x ast.Expr) bool {
	for node := range ast.Preorder(x) {
		if call, ok := node.(*ast.CallExpr); ok && isPattern(p, call) {
			return true
		}
	}
	return false
}

// entries counts the map entries in x, which unlike slices are filled in at run time.
func entries(p *rule.Pass, x ast.Expr) int {
	n := 0
	for node := range ast.Preorder(x) {
		if literal, ok := node.(*ast.CompositeLit); ok {
			if _, isMap := p.TypeOf(literal).Underlying().(*types.Map); isMap {
				n += len(literal.Elts)
			}
		}
	}
	return n
}

func names(at rule.Cursor, v *types.Var) []string {
	function := rule.FunctionName(at)
	switch {
	case v == nil || len(v.Name()) <= 2:
		return []string{rule.Camel(function, "table")}
	case strings.Contains(strings.ToLower(v.Name()), strings.ToLower(function)) || strings.Contains(strings.ToLower(function), strings.ToLower(v.Name())):
		return []string{rule.Camel(v.Name(), "table")}
	}
	return []string{rule.Camel(function, v.Name())}
}
