package dropmap

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/rules/scratch"
)

// Rule is the drop-map rule.
var Rule = rule.New("drop-map", report.Growth, run)

// A set is a local map, and its uses.
type set struct {
	*scratch.Buffer
	add   rule.Cursor // the statement set[key] = value
	fill  rule.Cursor // the loop around it
	walks []rule.Cursor
}

func run(p *rule.Pass) {
	for b := range scratch.All(p) {
		s := set{Buffer: b}
		sized := b.Size != nil && !b.Droppable(b.Size)
		if b.Kind != scratch.Map || sized || b.Captured(b.Var) {
			continue
		}
		if s.sortUses() && s.hasDistinctKeys() {
			s.rewrite()
		}
	}
}

// sortUses reports whether one statement in one loop fills the map, which is then only counted and walked.
func (s *set) sortUses() bool {
	uses := s.Uses(s.Var)
	if len(uses) < 2 || !rule.Under(uses[0], edge.IndexExpr_X) {
		return false
	}
	s.add = uses[0].Parent().Parent()
	s.fill = rule.OutermostLoop(s.add, s.Var.Pos())
	assign := rule.Assignment(s.add.Node(), token.ASSIGN)
	if assign == nil || assign.Lhs[0] != uses[0].Parent().Node() || !s.fill.Valid() {
		return false
	}
	// An inner loop or a goto would add one key twice.
	once := rule.Loops(s.add)[0] == s.fill && !rule.HasGoto(rule.Function(s.add))
	if !once || !s.isPlain(assign.Rhs[0]) || !rule.InList(s.add) {
		return false
	}
	return rule.All(uses[1:], func(use rule.Cursor) bool {
		parent, _ := use.Parent().Node().(ast.Expr)
		walk, isWalk := use.Parent().Node().(*ast.RangeStmt)
		if isWalk = isWalk && walk.X == use.Node() && walk.Value == nil; isWalk {
			s.walks = append(s.walks, use.Parent())
		}
		return !s.fill.Contains(use) && (isWalk || s.Measured(parent) != nil)
	})
}

// isPlain reports whether the value can be left out: true, or struct{}{}.
func (s *set) isPlain(value ast.Expr) bool {
	literal, ok := value.(*ast.CompositeLit)
	return s.IsConst(value) || ok && len(literal.Elts) == 0
}

func (s *set) key() ast.Expr { return s.add.Node().(*ast.AssignStmt).Lhs[0].(*ast.IndexExpr).Index }

// hasDistinctKeys reports whether each pass adds another key, and one of the type that the map has.
func (s *set) hasDistinctKeys() bool {
	loop, ok := s.fill.Node().(*ast.RangeStmt)
	key := s.Pass.Var(s.key())
	if !ok || key == nil || loop.Tok != token.DEFINE {
		return false
	}
	if !s.Fixed(key) || !types.Identical(key.Type(), s.Var.Type().Underlying().(*types.Map).Key()) {
		return false
	}
	if s.Callee(loop.X) == "(reflect.Value).MapKeys" {
		return s.Pass.Var(loop.Value) == key
	}
	// A key that is deleted and added again may come twice.
	body := s.Of(loop.Body)
	elsewhere := func(w effects.Write) bool { return w.Direct || w.Private && !s.Mentions(loop.X, w.Var) }
	steady := body.Opaque() == "" && rule.All(body.Writes, elsewhere)
	return effects.Is[*types.Map](s.TypeOf(loop.X)) && s.Pass.Var(loop.Key) == key && steady
}

func (s *set) rewrite() {
	e, name, loop := s.Edit(), s.Var.Name(), s.fill.Node().(*ast.RangeStmt)
	for _, at := range s.walks {
		e.Cost(at.Node().(*ast.RangeStmt).X)
		if key := at.Node().(*ast.RangeStmt).Key; key != nil {
			e.Replace(key, "_, "+e.Text(key))
		}
	}
	if s.isWholeList() {
		e.Delete(s.Stmt.Node())
		e.InsertBefore(loop, name+" := "+e.Text(loop.X))
		if len(loop.Body.List) == 1 {
			e.Delete(loop)
		} else {
			e.Replace(loop.X, name)
			e.Delete(s.add.Node())
		}
	} else {
		e.Replace(s.Stmt.Node(), "var "+name+" []"+e.Type(s.TypeOf(s.key())))
		e.Replace(s.add.Node(), fmt.Sprintf("%s = append(%[1]s, %s)", name, e.Text(s.key())))
	}
	e.Done("keep the keys of %s in a slice", name)
}

// isWholeList reports whether the set ends up with just what MapKeys returns, which can then take its place.
func (s *set) isWholeList() bool {
	loop := s.fill.Node().(*ast.RangeStmt)
	always := s.add.Parent() == rule.Body(s.fill) && !rule.Has[*ast.BranchStmt](loop.Body)
	keyStaysUsed := len(loop.Body.List) == 1 || len(s.Uses(s.Pass.Var(s.key()))) > 1
	inPlace := s.fill.Parent() == s.Stmt.Parent() && effects.Is[*types.Slice](s.TypeOf(loop.X))
	return always && keyStaysUsed && inPlace
}
