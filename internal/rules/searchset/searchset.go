package searchset

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/rules/scratch"
)

// Rule is the search-set rule.
var Rule = rule.New("search-set", report.Quadratic, run)

func run(p *rule.Pass) {
	for at := range p.Root().Preorder((*ast.CallExpr)(nil), (*ast.RangeStmt)(nil)) {
		if loops := rule.Loops(at); len(loops) > 0 {
			if s, ok := searchAt(p, at); ok && s.fitsSet() {
				s.rewrite(loops)
			}
		}
	}
}

// fitsSet reports whether a map compares the key as the search does, and the list is not a short, fixed one.
func (s search) fitsSet() bool {
	list, ok := s.TypeOf(s.list).Underlying().(*types.Slice)
	root := s.RootVar(s.list)
	if !ok || root == nil || root.Kind() == types.PackageVar {
		return false
	}
	value, _ := s.Initializer(root)
	if literal, ok := value.(*ast.CompositeLit); ok && len(literal.Elts) > 0 {
		return false
	}
	return effects.HasInfo(list.Elem(), types.IsString|types.IsInteger) && types.Identical(list.Elem(), s.TypeOf(s.key))
}

func (s search) rewrite(loops []rule.Cursor) {
	e := s.Edit(s.at)
	set := e.Local(rule.Camel("in", rule.NameOf(s.list)), rule.Camel(rule.NameOf(s.list), "set"))
	typ := "map[" + e.Type(s.TypeOf(s.list).Underlying().(*types.Slice).Elem()) + "]bool"
	list, _ := s.at.FindNode(s.list)
	obstacle := types.ExprString(s.list) + " is not known to stay the same in the loop"
	var above rule.Cursor
	for _, loop := range loops {
		loop = rule.Labeled(loop)
		if !s.Harmless(s.list, loop) || s.MayRace(list, loop) {
			obstacle = types.ExprString(s.list) + " is not known to be safe to read above the loop"
			break
		}
		if !s.Steady(s.list, loop.Node().(ast.Stmt)) {
			break
		}
		above = loop
	}
	if above.Valid() {
		list, v := e.Text(s.list), e.Local("v", "item")
		e.InsertBefore(above.Node(), fmt.Sprintf("%s := make(%s, len(%s))", set, typ, list), fmt.Sprintf("for _, %s := range %s {\n%s[%[1]s] = true\n}", v, list, set))
	} else if above = s.follow(e, set); above.Valid() {
		e.InsertBefore(above.Node(), set+" := "+typ+"{}")
	} else if !slices.ContainsFunc(loops, func(loop rule.Cursor) bool { return rule.Holds(loop.Node(), s.RootVar(s.list).Pos()) }) {
		s.Blocked(s.at, obstacle)
	}
	if !above.Valid() || !rule.InList(above) {
		return
	}
	s.replace(e, set+"["+e.Text(s.key)+"]")
	e.Done("look the value up in a set, instead of searching %s for it", types.ExprString(s.list))
}

// follow adds to the set whatever is appended to a list that starts empty, and returns the loop
// that does so. If anything else may happen to the list by the end of that, the result is not valid.
func (s search) follow(e *rule.Edit, set string) rule.Cursor {
	v := s.Var(s.list)
	d, declared := s.Declared(v)
	// A list that a loop's header declares does not start afresh with each pass.
	if !declared || !rule.InList(d.Stmt) || !s.IsEmptySlice(d.Value) || s.Captured(v) {
		return rule.Cursor{}
	}
	loop := rule.OutermostLoop(s.at, v.Pos())
	if !loop.Valid() {
		return loop
	}
	var adds []rule.Cursor
	for _, use := range s.Uses(v) {
		parent, _ := use.Parent().Node().(ast.Expr)
		after := use.Node().Pos() > loop.Node().End()
		if after || use.Node() == s.list || s.Callee(parent) == "len" {
			continue
		}
		stmt := use.Parent()
		if s.Callee(parent) == "append" {
			stmt = stmt.Parent()
		}
		if s.appended(stmt, v) == nil || !loop.Contains(stmt) {
			return rule.Cursor{}
		}
		if s.Access(use) == rule.Assigned {
			adds = append(adds, stmt)
		}
	}
	// A list that is only there to be searched gives way to the set.
	replaced := len(s.Uses(v)) == 2*len(adds)+1 && s.canGo(v)
	if replaced {
		e.Delete(d.Stmt.Node())
	}
	for _, stmt := range adds {
		if add := set + "[" + e.Text(s.appended(stmt, v)) + "] = true"; replaced {
			e.Replace(stmt.Node(), add)
		} else {
			e.InsertBefore(stmt.Node(), add)
		}
	}
	return rule.Labeled(loop)
}

// canGo reports whether nothing is lost with the declaration of the list v.
func (s search) canGo(v *types.Var) bool {
	for b := range scratch.All(s.Pass) {
		if b.Var == v {
			return (b.Size == nil || b.Droppable(b.Size)) && !s.Commented(b.Stmt)
		}
	}
	return false
}

// appended returns x if the statement is "v = append(v, x)", and x can be evaluated twice. Otherwise it returns nil.
func (s search) appended(stmt rule.Cursor, v *types.Var) ast.Expr {
	assign := rule.Assignment(stmt.Node(), token.ASSIGN)
	if assign == nil || !rule.InList(stmt) || s.Var(assign.Lhs[0]) != v || s.Callee(assign.Rhs[0]) != "append" {
		return nil
	}
	call := ast.Unparen(assign.Rhs[0]).(*ast.CallExpr)
	if len(call.Args) != 2 || call.Ellipsis.IsValid() || s.Var(call.Args[0]) != v {
		return nil
	}
	if x := call.Args[1]; s.Pure(x) && !rule.Has[*ast.CallExpr](x) {
		return x
	}
	return nil
}
