package slicessort

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the slices-sort rule. Packages sort and slices use one algorithm, so equal elements end up in the same order.
var Rule = rule.New("slices-sort", report.Reflection, run)

const compareKeys = `
// compareKeys is like cmp.Compare, but agrees with < that NaN is less than nothing.
func compareKeys[T cmp.Ordered](x, y T) int {
	switch {
	case x < y:
		return -1
	case x > y:
		return 1
	}
	return 0
}`

type site struct {
	*rule.Pass
	e     *rule.Edit
	slice ast.Expr
	names map[*types.Var]string // of the elements, by index parameter
}

func run(p *rule.Pass) {
	for at, call := range p.Calls("sort.Slice", "sort.SliceStable", "sort.Sort", "sort.Stable") {
		s := site{Pass: p, e: p.Edit(at), slice: call.Args[0]}
		s.e.Needs("go1.21", "package slices")
		rewrite := s.rewrite
		if len(call.Args) == 1 {
			rewrite = s.rewriteAdapter
		}
		if rewrite(at) {
			s.e.Done("sort without reflection or interfaces")
		}
	}
}

// rewriteAdapter handles sort.Sort(sort.IntSlice(x)), with or without sort.Reverse.
func (s *site) rewriteAdapter(at rule.Cursor) bool {
	reversed := s.Callee(s.slice) == "sort.Reverse"
	if reversed {
		s.slice = ast.Unparen(s.slice).(*ast.CallExpr).Args[0]
	}
	t := s.TypeOf(s.slice)
	operand, ok := s.Conversion(s.slice)
	// Float64Slice is left out, since 0 and -0 are equal and can be told apart.
	total := effects.IsNamed(t, "sort.IntSlice") || effects.IsNamed(t, "sort.StringSlice")
	if !ok || !total || s.IsNil(operand) {
		return false
	}
	s.slice = operand
	return s.sortPlainly(at, reversed)
}

// sortPlainly sorts integers or strings, among which equal ones cannot be told apart.
func (s *site) sortPlainly(at rule.Cursor, reversed bool) bool {
	pkg, slice := s.e.Import("slices"), s.e.Text(s.slice)
	if reversed {
		if at.ParentEdgeKind() != edge.ExprStmt_X || !rule.InList(at.Parent()) || !s.Same(s.slice, s.slice) {
			return false
		}
		s.e.InsertAfter(at.Parent().Node(), pkg+".Reverse("+slice+")")
	}
	s.e.Replace(at.Node(), pkg+".Sort("+slice+")")
	return true
}

func (s *site) rewrite(at rule.Cursor) bool {
	call, lessAt := at.Node().(*ast.CallExpr), rule.Arg(at, 1)
	less, isLiteral := lessAt.Node().(*ast.FuncLit)
	slice, isSlice := s.TypeOf(s.slice).Underlying().(*types.Slice)
	named := isSlice && s.RootVar(s.slice) != nil // so that the comparison can be seen to index the same slice
	if !isLiteral || !named || !rule.Under(at, edge.ExprStmt_X) {
		return false
	}
	sig := s.TypeOf(less).(*types.Signature)
	i, j := sig.Params().At(0), sig.Params().At(1)
	left, right, ok := s.onlyComparison(less)
	byValue := ok && rule.OneOf([2]*types.Var{left, right}, [2]*types.Var{i, j}, [2]*types.Var{j, i})
	if byValue && isOrdered(slice.Elem()) && s.sortPlainly(at, left == j) {
		return true
	}

	a, b := s.e.Local("a", "x"), s.e.Local("b", "y")
	s.names = map[*types.Var]string{i: a, j: b}
	s.checkIndexes(i)
	s.checkIndexes(j)
	s.e.BlockIf(sig.Results().At(0).Name() != "" || !s.Pure(less.Body) || slices.ContainsFunc(less.Body.List, hasFuncLit),
		"the comparison is not known to be free of effects")
	name := map[string]string{"sort.Slice": "SortFunc", "sort.SliceStable": "SortStableFunc"}[s.Callee(call)]
	s.e.Replace(call.Fun, s.e.Import("slices")+"."+name)
	s.e.Replace(less.Type, "func("+a+", "+b+" "+s.e.Type(slice.Elem())+") int")
	s.rewriteBody(lessAt)
	return true
}

// onlyComparison returns x and y if less is "return slice[x] < slice[y]", or the same with >.
func (s *site) onlyComparison(less *ast.FuncLit) (x, y *types.Var, ok bool) {
	ret, ok := less.Body.List[0].(*ast.ReturnStmt)
	if !ok || len(ret.Results) != 1 {
		return nil, nil, false
	}
	left, right, ok := ordering(ret.Results[0])
	return s.indexOf(left), s.indexOf(right), ok
}

// ordering returns the operands of x < y or y > x.
func ordering(test ast.Expr) (x, y ast.Expr, ok bool) {
	op, ok := ast.Unparen(test).(*ast.BinaryExpr)
	switch {
	case ok && op.Op == token.LSS:
		return op.X, op.Y, true
	case ok && op.Op == token.GTR:
		return op.Y, op.X, true
	}
	return nil, nil, false
}

// indexOf returns i if x is slice[i].
func (s *site) indexOf(x ast.Node) *types.Var {
	if index, ok := x.(*ast.IndexExpr); ok && s.Same(index.X, s.slice) {
		return s.Var(index.Index)
	}
	return nil
}

func (s *site) checkIndexes(index *types.Var) {
	for _, use := range s.Uses(index) {
		s.e.BlockIf(s.indexOf(use.Parent().Node()) != index || s.Access(use.Parent()) != rule.Read,
			"the comparison uses an index other than to read the value of its element")
	}
}

func (s *site) rewriteBody(less rule.Cursor) {
	body := less.Node().(*ast.FuncLit).Body
	ast.Inspect(body, func(n ast.Node) bool {
		if name := s.names[s.indexOf(n)]; name != "" {
			s.e.Replace(n, name)
			return false
		}
		ret, ok := n.(*ast.ReturnStmt)
		if ok && len(ret.Results) == 1 {
			s.e.Replace(ret.Results[0], s.threeWay(ret.Results[0], ret == body.List[len(body.List)-1]))
		}
		return !ok
	})
}

// threeWay returns an expression that is negative exactly when test is true.
func (s *site) threeWay(test ast.Expr, last bool) string {
	if value := s.TypesInfo.Types[test].Value; value != nil {
		switch {
		case constant.BoolVal(value):
			return "-1"
		case last:
			return "0"
		}
		return "1"
	}
	if name := s.Callee(test); name == "(time.Time).Before" || name == "(time.Time).After" {
		call := ast.Unparen(test).(*ast.CallExpr)
		x, y := ast.Unparen(call.Fun).(*ast.SelectorExpr).X, call.Args[0]
		if _, pointed := y.(*ast.StarExpr); pointed || !effects.IsNamed(s.TypeOf(x), "time.Time") {
			s.e.Block("the key only embeds or points to a time")
		}
		if name == "(time.Time).After" {
			x, y = y, x
		}
		return s.text(x) + ".Compare(" + s.text(y) + ")"
	}
	x, y, ok := ordering(test)
	if !ok {
		s.e.Block("the comparison is not made of < and >")
		return ""
	}
	if zero, ok := s.ConstInt(y); ok && zero == 0 && types.Identical(s.TypeOf(x), types.Typ[types.Int]) {
		return s.text(x)
	}
	if !isOrdered(s.TypeOf(x)) {
		return s.e.Helper("compareKeys", compareKeys, "cmp") + "(" + s.text(x) + ", " + s.text(y) + ")"
	}
	if rule.IsString(s.TypeOf(x)) {
		return s.e.Import("strings") + ".Compare(" + s.text(x) + ", " + s.text(y) + ")"
	}
	return s.e.Import("cmp") + ".Compare(" + s.text(x) + ", " + s.text(y) + ")"
}

// text returns the source of x, with the elements called by their new names.
func (s *site) text(x ast.Expr) string {
	var elements []string
	occurrences := map[string]int{}
	for n := range ast.Preorder(x) {
		if name := s.names[s.indexOf(n)]; name != "" {
			elements = append(elements, s.e.Text(n), name)
			occurrences[s.e.Text(n)]++
		}
	}
	text := s.e.Text(x)
	for element, n := range occurrences {
		if strings.Count(text, element) != n { // as s[i] is found in keys[i]
			s.e.Block("the comparison is too intricate to rewrite")
		}
	}
	return strings.NewReplacer(elements...).Replace(text)
}

// isOrdered reports whether t is an integer or string type, whose order is total.
func isOrdered(t types.Type) bool { return effects.HasInfo(t, types.IsInteger|types.IsString) }

// hasFuncLit reports whether stmt has a function of its own, whose returns must not be rewritten.
func hasFuncLit(stmt ast.Stmt) bool { return rule.Has[*ast.FuncLit](stmt) }
