package hoistregexp

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/rules/rule"
)

// hoistList compiles the whole list, if the pattern is the variable of a loop over constants. It returns
// the name of that variable, which then holds the compiled expression, or "" for any other pattern.
func (s site) hoistList() string {
	pattern := s.Var(s.call.Args[0])
	if pattern == nil || len(s.Uses(pattern)) != 1 {
		return ""
	}
	def, ok := s.Def(pattern)
	if !ok || def.ParentEdgeKind() != edge.RangeStmt_Value {
		return ""
	}
	loop := def.Parent().Node().(*ast.RangeStmt)
	list, declaration := s.constantList(loop.X)
	if list == nil {
		return ""
	}
	typ := "[]*" + s.e.Import("regexp") + ".Regexp"
	values := make([]string, len(list.Elts))
	for i, x := range list.Elts {
		values[i] = s.compiled(x) + ",\n"
	}
	s.e.Replace(loop.X, s.e.Hoist(rule.Hoisted{
		Names:  []string{rule.Camel(rule.FunctionName(s.at), "Patterns")},
		Type:   typ,
		Value:  typ + "{\n" + strings.Join(values, "") + "}",
		Costly: true,
	}))
	if declaration.Valid() {
		s.e.Delete(declaration.Node())
	}
	return pattern.Name()
}

// constantList returns the literal that x is, or that the variable x is declared with for this one use.
func (s site) constantList(x ast.Expr) (list *ast.CompositeLit, declaration rule.Cursor) {
	if v := s.Var(x); v != nil {
		x, declaration = s.SoleUse(v)
	}
	list, ok := x.(*ast.CompositeLit)
	if !ok || len(list.Elts) == 0 || !rule.All(list.Elts, s.IsConst) {
		return nil, declaration
	}
	// The elements that an array leaves out are empty patterns.
	if array, ok := s.TypeOf(list).Underlying().(*types.Array); ok && array.Len() != int64(len(list.Elts)) {
		return nil, declaration
	}
	if at, _ := s.Root().FindNode(list); s.HasComments(at) {
		s.e.Block("the list of patterns has comments, which would be lost")
	}
	return list, declaration
}

// standsFor reports whether the loop's variable can take the place of v wherever that is used.
func (s site) standsFor(pattern, v *types.Var) bool {
	def, _ := s.Def(pattern)
	return !slices.ContainsFunc(s.Uses(v), func(use rule.Cursor) bool {
		return rule.Function(use) != rule.Function(def) || !s.Visible(pattern, use.Node().Pos())
	})
}
