package cause

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/diagnose/syntax"
)

// stepsEachTurn reports whether a loop, other than a range, has the statement v++ under no condition.
func stepsEachTurn(fn *syntax.Func, loop syntax.Cursor, v *types.Var) bool {
	counting, ok := loop.Node().(*ast.ForStmt)
	return ok && v != nil && slices.ContainsFunc(append(slices.Clip(counting.Body.List), counting.Post), func(stmt ast.Stmt) bool {
		step, ok := stmt.(*ast.IncDecStmt)
		return ok && step.Tok == token.INC && fn.VarOf(step.X) == v
	})
}

// isFixedText reports whether e, which may be nil, is a constant text or a conversion of one.
func isFixedText(fn *syntax.Func, e ast.Expr) bool {
	if call, ok := e.(*ast.CallExpr); ok && convertsText(fn, call) {
		e = call.Args[0]
	}
	return fn.IsConstant(e) && syntax.IsText(fn.TypeOf(e))
}

// onlySearches reports whether a loop's body is one test that ends it.
func onlySearches(fn *syntax.Func, loop syntax.Cursor) bool {
	return len(syntax.BodyOf(loop.Node()).List) == 1 && onlyScans(fn, loop) && fn.StopsLoop(syntax.BodyOf(loop.Node()).List[0].(*ast.IfStmt))
}

// onlyScans reports whether a loop's body has nothing but tests that leave it.
func onlyScans(fn *syntax.Func, loop syntax.Cursor) bool {
	return !slices.ContainsFunc(syntax.BodyOf(loop.Node()).List, func(stmt ast.Stmt) bool {
		guard, ok := stmt.(*ast.IfStmt)
		if !ok || guard.Else != nil || len(guard.Body.List) == 0 {
			return true
		}
		return !fn.StopsLoop(guard) && !syntax.Is[*ast.ReturnStmt](guard.Body.List[len(guard.Body.List)-1])
	})
}

// soughtRune returns the character for which a loop over a string only searches, or nil.
func soughtRune(fn *syntax.Func, loop syntax.Cursor) ast.Expr {
	over, ok := loop.Node().(*ast.RangeStmt)
	if !ok || over.Value == nil || !onlySearches(fn, loop) || fn.TypeOf(over.X) != types.Typ[types.String] {
		return nil
	}
	if same, ok := over.Body.List[0].(*ast.IfStmt).Cond.(*ast.BinaryExpr); ok && same.Op == token.EQL {
		switch fn.VarOf(over.Value) {
		case fn.VarOf(same.X):
			return same.Y
		case fn.VarOf(same.Y):
			return same.X
		}
	}
	return nil
}

// filters reports whether a loop's body ends with a test, as one does that picks some items.
func filters(loop syntax.Cursor) bool {
	body := syntax.BodyOf(loop.Node()).List
	return len(body) > 0 && syntax.Is[*ast.IfStmt](body[len(body)-1])
}

// readsPieces reports whether each turn of a loop has one of the user's functions read on, and so takes more than one character.
func readsPieces(fn *syntax.Func, loop syntax.Cursor) bool {
	for c, assign := range syntax.Within[*ast.AssignStmt](loop) {
		call, ok := assign.Rhs[0].(*ast.CallExpr)
		if !ok || fn.Target(call) == nil || len(assign.Lhs) < 2 || c.Parent().Node() != syntax.BodyOf(loop.Node()) && !calls(fn.Target(call), fn) {
			continue
		}
		if slices.ContainsFunc(assign.Lhs, func(e ast.Expr) bool { return slices.Contains(fn.VarsIn(call), fn.VarOf(e)) }) {
			return true
		}
	}
	return false
}

// mostCasesReturn reports whether most of the cases within c end with a return.
func mostCasesReturn(c syntax.Cursor) bool {
	lead := 0
	for _, clause := range syntax.Within[*ast.CaseClause](c) {
		if lead--; len(clause.Body) > 0 && syntax.Is[*ast.ReturnStmt](clause.Body[len(clause.Body)-1]) {
			lead += 2
		}
	}
	return lead > 0
}

// walksOwnPart reports whether an inner loop has other items in each turn of an outer one, so that their turns add up, and do not multiply.
func walksOwnPart(fn *syntax.Func, inner, outer syntax.Cursor) bool {
	p := fn.PathOf(fn.CollectionOf(inner))
	return p.Valid() && (fn.ChangesIn(p, outer) || slices.Contains(p.Steps, syntax.AnyElement))
}

const mostUnrolled = 32

// hasFewTurns reports whether a loop counts from one constant to another, a little larger.
func hasFewTurns(fn *syntax.Func, loop syntax.Cursor) bool {
	isFew := func(e ast.Expr) bool {
		return fn.IsSmallConstant(e) && constant.Compare(fn.Info.Types[e].Value, token.LEQ, constant.MakeInt64(mostUnrolled))
	}
	if over, ok := loop.Node().(*ast.RangeStmt); ok {
		return isFew(over.X)
	}
	counting := loop.Node().(*ast.ForStmt)
	start, starts := counting.Init.(*ast.AssignStmt)
	end, ends := counting.Cond.(*ast.BinaryExpr)
	return starts && ends && isFew(start.Rhs[0]) && end.Op == token.LSS && isFew(end.Y)
}

func isShortArray(t types.Type) bool {
	array, ok := t.(*types.Array)
	return ok && array.Len() <= mostUnrolled
}

// characterTests counts the different constants with which some code compares characters.
func characterTests(fn *syntax.Func, code syntax.Cursor) int {
	seen, spelled := map[string]bool{}, false
	for c, lit := range syntax.Within[*ast.BasicLit](code) {
		compare, isBinary := c.Parent().Node().(*ast.BinaryExpr)
		tested := isBinary && compare.Op.Precedence() == token.EQL.Precedence() || c.ParentEdgeKind() == edge.CaseClause_List
		if tested && (lit.Kind == token.CHAR || lit.Value != "0" && types.Identical(fn.Info.TypeOf(lit), types.Typ[types.Byte])) {
			seen[lit.Value], spelled = true, spelled || lit.Kind == token.CHAR || strings.HasPrefix(lit.Value, "0x")
		}
	}
	if !spelled && len(seen) <= 2 {
		return 0 // a small count is kept in a byte too
	}
	return len(seen)
}

// halves reports whether a loop starts by taking the middle of two variables that it moves, as a binary search does.
func halves(fn *syntax.Func, loop syntax.Cursor) bool {
	search, ok := loop.Node().(*ast.ForStmt)
	if !ok || search.Cond == nil || search.Post != nil || len(search.Body.List) < 2 {
		return false
	}
	ends := fn.VarsIn(search.Cond)
	for n := range ast.Preorder(search.Body.List[0]) {
		if half, ok := n.(*ast.BinaryExpr); ok && len(ends) == 2 && slices.Contains([]string{"/2", ">>1"}, half.Op.String()+types.ExprString(half.Y)) {
			return slices.Contains(fn.VarsIn(half.X), ends[0]) && slices.Contains(fn.VarsIn(half.X), ends[1])
		}
	}
	return false
}

// comparedInStep returns the two texts or slices that a loop with no other work reads until they differ, or nil.
func comparedInStep(fn *syntax.Func, loop syntax.Cursor) (a, b ast.Expr) {
	for _, stmt := range syntax.BodyOf(loop.Node()).List {
		guard, ok := stmt.(*ast.IfStmt)
		if !ok && counterIn(stmt) == nil || ok && !fn.StopsLoop(guard) {
			return nil, nil
		}
	}
	moves := func(v *types.Var) bool {
		steps := func(stmt ast.Stmt) bool { return fn.VarOf(counterIn(stmt)) == v }
		counting, _ := loop.Node().(*ast.ForStmt)
		return v == fn.CounterOf(loop.Node()) || counting != nil && (steps(counting.Post) || slices.ContainsFunc(counting.Body.List, steps))
	}
	stepped := func(e ast.Expr) ast.Expr {
		item, ok := e.(*ast.IndexExpr)
		if !ok || syntax.Is[*types.Map](fn.TypeOf(item.X)) || !syntax.Is[*types.Basic](fn.TypeOf(item)) || !slices.ContainsFunc(fn.VarsIn(item.Index), moves) {
			return nil
		}
		return item.X
	}
	for _, differ := range syntax.Within[*ast.BinaryExpr](loop) {
		if a, b = stepped(differ.X), stepped(differ.Y); differ.Op == token.NEQ && a != nil && b != nil {
			return a, b
		}
	}
	return nil, nil
}

// countsDown reports whether a loop's last clause is a decrement.
func countsDown(loop syntax.Cursor) bool {
	counting, _ := loop.Node().(*ast.ForStmt)
	if counting == nil {
		return false
	}
	step, ok := counting.Post.(*ast.IncDecStmt)
	return ok && step.Tok == token.DEC
}

// triesEach reports whether a loop goes through alternatives, and ends with the first for which the code at c succeeds.
func triesEach(fn *syntax.Func, loop, c syntax.Cursor) bool {
	if !loop.Valid() || !c.Valid() || !syntax.Is[*ast.RangeStmt](loop.Node()) {
		return false
	}
	return slices.ContainsFunc(syntax.BodyOf(loop.Node()).List, func(stmt ast.Stmt) bool {
		guard, ok := stmt.(*ast.IfStmt)
		return ok && guard.End() >= c.Node().Pos() && fn.StopsLoop(guard) && !fn.IsFailure(guard) && !rejects(guard) && dependsOn(fn, guard, c)
	})
}

// rejects reports whether a branch is taken when a test fails, or answers no, as in a loop whose items must all pass.
func rejects(guard *ast.IfStmt) bool {
	for n := range ast.Preorder(guard.Cond) {
		if syntax.IsNegation(n) {
			return true
		}
	}
	ret, ok := guard.Body.List[len(guard.Body.List)-1].(*ast.ReturnStmt)
	return ok && slices.ContainsFunc(ret.Results, func(e ast.Expr) bool { return types.ExprString(e) == "false" || types.ExprString(e) == "-1" })
}

// dependsOn reports whether a branch tests the code at c, or a variable that c's statement sets.
func dependsOn(fn *syntax.Func, guard *ast.IfStmt, c syntax.Cursor) bool {
	if pos := c.Node().Pos(); guard.Pos() <= pos && pos < guard.Body.Pos() {
		return true
	}
	for _, assign := range syntax.Around[*ast.AssignStmt](c) {
		return slices.ContainsFunc(assign.Lhs, func(e ast.Expr) bool { return slices.Contains(fn.VarsIn(guard.Cond), fn.VarOf(e)) })
	}
	return false
}
