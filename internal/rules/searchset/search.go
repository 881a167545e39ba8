package searchset

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/rules/rule"
)

// A search asks whether a list has a key. It is a call, or a loop:
//
//	for _, item := range list {
//		if item == key {
//			found...
//			break
//		}
//	}
type search struct {
	*rule.Pass
	at        rule.Cursor
	list, key ast.Expr
	found     *ast.BlockStmt // nil for a call
}

func searchAt(p *rule.Pass, at rule.Cursor) (search, bool) {
	call, ok := at.Node().(*ast.CallExpr)
	if !ok {
		return loopAt(p, at)
	}
	if p.Callee(call) == "" || len(call.Args) != 2 || rule.IsDelayed(at) || !types.Identical(p.TypeOf(call), types.Typ[types.Bool]) {
		return search{}, false
	}
	list := 0
	if p.Callee(call) != "slices.Contains" {
		if list = searchedParam(p, typeutil.StaticCallee(p.TypesInfo, call)); list < 0 {
			return search{}, false
		}
	}
	s := search{Pass: p, at: at, list: call.Args[list], key: call.Args[1-list]}
	// A call reads the key and the list in its turn among the other calls of its statement.
	return s, p.Pure(s.key) && p.NothingFollows(at)
}

// searchedParam returns which of its two parameters a function searches for the other, or -1 if it does anything else.
func searchedParam(p *rule.Pass, fn *types.Func) int {
	decl := p.DeclOf(fn)
	if !decl.Valid() || fn.Signature().Recv() != nil || fn.Signature().Variadic() {
		return -1
	}
	body := rule.Body(decl)
	first, ok := body.FirstChild()
	stmts := body.Node().(*ast.BlockStmt).List
	if !ok || len(stmts) != 2 || !returns(p, stmts[1], "false") {
		return -1
	}
	s, ok := loopAt(p, first)
	if !ok || len(s.found.List) != 1 || !returns(p, s.found.List[0], "true") {
		return -1
	}
	params := slices.Collect(fn.Origin().Signature().Params().Variables())
	if !slices.Contains(params, p.Var(s.key)) {
		return -1
	}
	return slices.Index(params, p.Var(s.list))
}

func returns(p *rule.Pass, stmt ast.Stmt, constant string) bool {
	leave, ok := stmt.(*ast.ReturnStmt)
	if !ok || len(leave.Results) != 1 {
		return false
	}
	result := p.TypesInfo.Types[leave.Results[0]]
	return result.Value != nil && result.Value.String() == constant && p.SameEverywhere(leave)
}

func loopAt(p *rule.Pass, at rule.Cursor) (s search, ok bool) {
	loop, ok := at.Node().(*ast.RangeStmt)
	if !ok || !rule.InList(at) || loop.Tok != token.DEFINE || !rule.IsBlank(loop.Key) || len(loop.Body.List) != 1 {
		return s, false
	}
	test, ok := loop.Body.List[0].(*ast.IfStmt)
	if !ok || test.Init != nil || test.Else != nil || len(test.Body.List) == 0 {
		return s, false
	}
	equal, item := rule.Binary(test.Cond, token.EQL), p.Var(loop.Value)
	if equal == nil || item == nil || len(p.Uses(item)) != 1 {
		return s, false
	}
	s = search{Pass: p, at: at, list: loop.X, key: equal.X, found: test.Body}
	if p.Var(equal.X) == item {
		s.key = equal.Y
	} else if p.Var(equal.Y) != item {
		return s, false
	}
	// The key was not evaluated for an empty list.
	return s, p.Harmless(s.key, at) && s.stopsAtFirst()
}

// stopsAtFirst reports whether the last statement for a match leaves the search, and no other jumps within it.
func (s search) stopsAtFirst() bool {
	last := s.found.List[len(s.found.List)-1]
	for _, branch := range rule.Nodes[*ast.BranchStmt](s.at) {
		if branch.Label == nil && (branch != last || branch.Tok != token.BREAK) {
			return false
		}
	}
	switch last.(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	}
	return false
}

// replace puts a lookup in the place of the search.
func (s search) replace(e *rule.Edit, lookup string) {
	if s.found == nil {
		e.ReplaceExpr(s.at, lookup)
		return
	}
	e.ReplaceRange(s.at.Node().Pos(), s.found.Lbrace, "if "+lookup+" ")
	e.ReplaceRange(s.found.End(), s.at.Node().End(), "")
	if last, ok := s.found.List[len(s.found.List)-1].(*ast.BranchStmt); ok && last.Label == nil {
		e.Delete(last)
	}
}
