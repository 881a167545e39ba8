package avoidsplit

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/rules/rule"
)

const cutSummary = "cut at the first separator instead of splitting"

// cut rewrites a result of which only the first two parts are used. It leaves bytes alone, whose
// Cut does not limit the capacity of the first part as Split does.
//
//	parts := strings.SplitN(s, "=", 2)  =>  before, after, found := strings.Cut(s, "=")
func (s *split) cut() string {
	if !s.canCut() || len(s.loops) > 0 || s.limit == 1 { // SplitN(s, sep, 1) does not split at all
		return ""
	}
	var uses [2][]rule.Cursor
	cutsTwice := false
	for _, index := range s.indexes {
		i, ok := s.ConstInt(index.Node().(*ast.IndexExpr).Index)
		// parts[1] panics if there is one part, and ends at the next separator if there are three.
		counts := s.counts(index)
		second := i == 1 && !slices.Contains(counts, 1)
		cutsTwice = cutsTwice || second && !slices.Equal(counts, []int64{2})
		if !ok || i > 0 && !second {
			return ""
		}
		uses[i] = append(uses[i], index)
	}
	if s.v == nil {
		return s.cutInline()
	}
	if cutsTwice && !rule.InList(s.def) {
		return ""
	}
	var tests []lengthTest
	for _, length := range s.lengths {
		test, ok := s.lengthTest(length)
		if !ok || test.exact && cutsTwice { // it would look for a third part in what was cut off
			return ""
		}
		tests = append(tests, test)
	}
	names := [3]string{"_", "_", "_"}
	for i, wish := range []string{"before", "after"} {
		if len(uses[i]) > 0 {
			names[i] = s.e.Local(destination(uses[i][0]), wish)
		}
		for _, use := range uses[i] {
			s.e.Replace(use.Node(), names[i])
		}
	}
	for _, test := range tests {
		if names[2] == "_" {
			names[2] = s.e.Local("found", "ok")
		}
		if test.exact && names[1] == "_" {
			names[1] = s.e.Local("after")
		}
		s.replaceTest(test, names[1], names[2])
	}
	s.e.Replace(s.def.Node(), names[0]+", "+names[1]+", "+names[2]+" := "+s.cutText())
	if cutsTwice {
		s.e.InsertAfter(s.def.Node(), fmt.Sprintf("%s, _, _ = %s(%[1]s, %[3]s)", names[1], s.cutFunction(), s.separatorAt(s.def.Node().End())))
	}
	return cutSummary
}

func (s *split) canCut() bool { return s.pkg == "strings" && s.separated() }

func (s *split) cutFunction() string {
	if s.GoAtLeast(s.at, "go1.18") {
		return s.e.Import("strings") + ".Cut"
	}
	return s.e.Helper("cutString", cutSource, "strings")
}

func (s *split) cutText() string {
	return s.cutFunction() + "(" + s.e.Text(s.call.Args[0]) + ", " + s.e.Text(s.call.Args[1]) + ")"
}

// cutInline rewrites Split(s, sep)[0].
func (s *split) cutInline() string {
	if len(s.indexes) == 0 {
		return ""
	}
	index := s.indexes[0]
	if assign := rule.Assignment(index.Parent().Node(), token.DEFINE, token.ASSIGN); assign != nil {
		s.e.ReplaceRange(assign.Lhs[0].End(), assign.End(), ", _, _ "+assign.Tok.String()+" "+s.cutText())
		return cutSummary
	}
	stmt, ok := s.Anchor(index)
	if !ok {
		return ""
	}
	first := s.e.Local("first", "before")
	s.e.InsertBefore(stmt, first+", _, _ := "+s.cutText())
	s.e.Replace(index.Node(), first)
	return cutSummary
}

// destination returns the name of the field that a part is stored in, or "".
func destination(part rule.Cursor) string {
	switch parent := part.Parent().Node().(type) {
	case *ast.AssignStmt:
		return rule.Camel(rule.NameOf(parent.Lhs[part.ParentEdgeIndex()]))
	case *ast.KeyValueExpr:
		return rule.Camel(rule.NameOf(parent.Key))
	}
	return ""
}

// A lengthTest is a comparison of the number of parts that Cut can answer.
type lengthTest struct {
	at    rule.Cursor
	two   bool // its value when there are two parts; with one part it has the other
	exact bool // with more parts it has the other value too
}

func (s *split) lengthTest(length rule.Cursor) (lengthTest, bool) {
	test := rule.Binary(length.Parent().Node(), rule.Comparisons...)
	if test == nil || length.Node() != test.X || s.TypeOf(test).Underlying() != s.TypeOf(test) { // found is a plain bool
		return lengthTest{}, false
	}
	n, ok := s.ConstInt(test.Y)
	if !ok || n > 2 {
		return lengthTest{}, false
	}
	two := holds(2, test.Op, n)
	return lengthTest{length.Parent(), two, s.limit != 2 && holds(3, test.Op, n) != two}, holds(1, test.Op, n) != two
}

func holds(x int64, op token.Token, y int64) bool {
	return constant.Compare(constant.MakeInt64(x), op, constant.MakeInt64(y))
}

func (s *split) replaceTest(test lengthTest, after, found string) {
	text := found
	if !test.two {
		text = "!" + found
	}
	if test.exact {
		more := s.e.Import("strings") + ".Contains(" + after + ", " + s.separatorAt(test.at.Node().Pos()) + ")"
		if test.two {
			text += " && !" + more
		} else {
			text += " || " + more
		}
	}
	s.e.ReplaceExpr(test.at, text)
}

// counts returns how many parts there may be when the cursor is reached, where 4 stands for any more.
func (s *split) counts(at rule.Cursor) []int64 {
	possible := []int64{1, 2, 3, 4}
	if s.v == nil {
		return possible
	}
	if s.limit == 2 {
		possible = possible[:2]
	}
	if s.followsContains() {
		possible = possible[1:]
	}
	for _, fact := range s.Facts(at) {
		if n, ok := s.ConstInt(fact.Y); ok && n <= 2 && s.Var(s.Measured(fact.X)) == s.v {
			possible = slices.DeleteFunc(possible, func(parts int64) bool { return !holds(parts, fact.Op, n) })
		}
	}
	return possible
}

// followsContains reports whether the split is the first thing under "if strings.Contains(s, sep)".
func (s *split) followsContains() bool {
	if s.def.ParentEdgeKind() != edge.BlockStmt_List || s.def.ParentEdgeIndex() != 0 || s.def.Parent().ParentEdgeKind() != edge.IfStmt_Body {
		return false
	}
	cond, ok := s.def.Parent().Parent().Node().(*ast.IfStmt).Cond.(*ast.CallExpr)
	if !ok || s.Callee(cond) != "strings.Contains" {
		return false
	}
	for n := range ast.Preorder(cond.Args[0]) {
		switch n.(type) {
		case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.BasicLit:
		default:
			return false
		}
	}
	tested, _ := s.ConstString(cond.Args[1])
	sep, _ := s.ConstString(s.call.Args[1])
	return tested == sep && types.ExprString(cond.Args[0]) == types.ExprString(s.call.Args[0])
}
