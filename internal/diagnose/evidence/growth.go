package evidence

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/source"
)

// A change is a statement that adds to a collection, or empties it.
type change struct {
	path path
	at   cursor       // in the function that was asked about: the statement, or the call that leads to it
	fn   *source.Func // where the statement itself is
	stmt ast.Node
}

// A changeKind is one way to change a collection.
type changeKind bool

const (
	adding   changeKind = true
	emptying changeKind = false
)

// callDepth bounds the search for changes, which branches at every call.
const callDepth = 2

// additionsOf returns where fn, or one of the user's functions that it calls, may add to a collection.
func additionsOf(fn *source.Func) []change { return changesOf(fn, adding, callDepth) }

// resetsOf returns where fn empties a collection, or calls one of the user's functions that always does.
func resetsOf(fn *source.Func) []change { return changesOf(fn, emptying, callDepth) }

func changesOf(fn *source.Func, kind changeKind, depth int) []change {
	return source.Memo(fn, [2]any{kind, depth}, func() []change {
		find := emptied
		if kind == adding {
			find = addedTo
		}
		var changes []change
		for c := range fn.Cursor.Preorder((*ast.AssignStmt)(nil), (*ast.IncDecStmt)(nil), (*ast.CallExpr)(nil)) {
			if p := find(fn, c.Node()); p.valid() {
				changes = append(changes, change{p, c, fn, c.Node()})
			}
			if is[*ast.CallExpr](c.Node()) && depth > 0 {
				changes = append(changes, changesByCall(fn, c, kind, depth-1)...)
			}
		}
		return changes
	})
}

func changesByCall(fn *source.Func, c cursor, kind changeKind, depth int) []change {
	call := c.Node().(*ast.CallExpr)
	callee := fn.Code.FuncOf(calleeOf(fn, call))
	if callee == nil || callee == fn {
		return nil
	}
	var changes []change
	for _, inner := range changesOf(callee, kind, depth) {
		if p := toCaller(inner.path, callee, fn, call); p.valid() && (kind == adding || alwaysRuns(callee, inner)) {
			changes = append(changes, change{p, c, inner.fn, inner.stmt})
		}
	}
	return changes
}

func addedTo(fn *source.Func, n ast.Node) path {
	var target ast.Expr
	switch n := n.(type) {
	case *ast.IncDecStmt:
		target = n.X
	case *ast.AssignStmt:
		target = n.Lhs[0]
		p := pathOf(fn, target)
		if n.Tok == token.ADD_ASSIGN && isText(fn.Info.TypeOf(target)) {
			return p
		}
		if list := linkedInto(fn, target, n.Rhs[0]); list.valid() {
			return list
		}
		call, ok := n.Rhs[0].(*ast.CallExpr)
		if ok && (builtinCall(fn, call, "append") != nil || hasAnyPrefix(source.CalledName(call), "Append", "Insert") || appendsToParam(fn, call)) && isLengthened(fn, call, p) {
			return p
		}
	case *ast.CallExpr:
		pkg, name := packageOf(fn, n), source.CalledName(n)
		if args := operands(fn, n); len(args) > 0 && ((pkg == "bytes" || pkg == "strings") && hasAnyPrefix(name, "Write") && name != "WriteTo" ||
			pkg == "fmt" && hasAnyPrefix(name, "Fprint") || hasAnyPrefix(pkg, "container/") && hasAnyPrefix(name, "Push")) {
			return pathOf(fn, args[0])
		}
		if isPublishing(fn, n) && isLongerCopy(fn, n.Args[len(n.Args)-1], pathOf(fn, receiverOf(fn, n))) {
			return pathOf(fn, receiverOf(fn, n))
		}
	}
	if index, ok := target.(*ast.IndexExpr); ok && is[*types.Map](underlying(fn.Info.TypeOf(index.X))) {
		return pathOf(fn, index.X)
	}
	return path{}
}

// appendsToParam reports whether a call is to one of the user's functions that appends to a slice which it was given.
func appendsToParam(fn *source.Func, call *ast.CallExpr) bool {
	callee := fn.Code.FuncOf(calleeOf(fn, call))
	return callee != nil && source.Memo(callee, "appends", func() bool {
		for c := range callee.Cursor.Preorder((*ast.CallExpr)(nil)) {
			call := c.Node().(*ast.CallExpr)
			if builtinCall(callee, call, "append") != nil || packageOf(callee, call) == "slices" && source.CalledName(call) == "Insert" {
				if v := varOf(callee, call.Args[0]); v != nil && isParam(v) {
					return true
				}
			}
		}
		return false
	})
}

// linkedInto returns the list to which an assignment adds a node: at the place that a walk has reached, or at the head.
func linkedInto(fn *source.Func, target, value ast.Expr) path {
	if field, ok := target.(*ast.SelectorExpr); ok && !isZero(fn, value) && !is[*ast.SelectorExpr](value) {
		if head, link := listOf(fn, varOf(fn, field.X)); link != nil && link.Sel.Name == field.Sel.Name {
			return pathOf(fn, head)
		}
	}
	if node, ok := value.(*ast.UnaryExpr); ok && is[*ast.CompositeLit](node.X) {
		for n := range ast.Preorder(node.X) {
			if e, ok := n.(*ast.SelectorExpr); ok && pathOf(fn, e).equal(pathOf(fn, target)) {
				return pathOf(fn, target)
			}
		}
	}
	return path{}
}

// isLengthened reports whether an append or insertion takes the whole of p, directly or through an alias.
func isLengthened(fn *source.Func, call *ast.CallExpr, p path) bool {
	return slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return !is[*ast.SliceExpr](arg) && pathOf(fn, arg).equal(p) })
}

func emptied(fn *source.Func, n ast.Node) path {
	switch n := n.(type) {
	case *ast.AssignStmt:
		for i, lhs := range n.Lhs {
			if n.Tok == token.ASSIGN && len(n.Lhs) == len(n.Rhs) && isFresh(fn, n.Rhs[i]) && isCollectionOrHolder(fn.Info.TypeOf(lhs)) && !linkedInto(fn, lhs, n.Rhs[i]).valid() {
				return pathOf(fn, lhs)
			}
		}
	case *ast.CallExpr:
		name := source.CalledName(n)
		foreign := fn.Code.FuncOf(calleeOf(fn, n)) == nil
		if args := operands(fn, n); len(args) > 0 && foreign && (name == "clear" || hasAnyPrefix(name, "Reset", "Truncate", "Init")) {
			return pathOf(fn, args[0])
		}
	}
	return path{}
}

func isCollectionOrHolder(t types.Type) bool {
	return t != nil && !isError(t) && (!is[*types.Basic](underlying(t)) || isText(t))
}

// isFresh reports whether e is an empty or new collection.
func isFresh(fn *source.Func, e ast.Expr) bool {
	if unary, ok := e.(*ast.UnaryExpr); ok {
		e = unary.X
	}
	if call := builtinCall(fn, e, "append"); call != nil {
		return isEmptied(fn, call.Args[0]) && !dropsFirstItems(fn, call)
	}
	return isZero(fn, e) || isEmptied(fn, e) || is[*ast.CompositeLit](e) || builtinCall(fn, e, "make", "new") != nil
}

// dropsFirstItems recognizes append(x[:0], x[1:]...), which keeps nearly all of x.
func dropsFirstItems(fn *source.Func, call *ast.CallExpr) bool {
	rest, ok := call.Args[len(call.Args)-1].(*ast.SliceExpr)
	return ok && rest.Low != nil && rest.High == nil && isConstant(fn, rest.Low) && pathOf(fn, rest).equal(pathOf(fn, call.Args[0]))
}

// alwaysRuns reports whether a function makes a change whenever the collection has items and nothing fails.
func alwaysRuns(fn *source.Func, c change) bool {
	for outer := range c.at.Enclosing((*ast.IfStmt)(nil), (*ast.CaseClause)(nil), (*ast.CommClause)(nil)) {
		guard, ok := outer.Node().(*ast.IfStmt)
		if !ok || holds(guard.Body, c.at.Node().Pos()) && !isRoutineCheck(fn, guard.Cond) {
			return false
		}
	}
	return !canLeaveBetween(fn, fn.Cursor, fn.Cursor.Node().Pos(), c.at.Node().Pos())
}

// isRoutineCheck reports whether a condition only asks whether something is empty or has failed.
func isRoutineCheck(fn *source.Func, cond ast.Expr) bool {
	compare, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if ok && (compare.Op == token.LOR || compare.Op == token.LAND) {
		return isRoutineCheck(fn, compare.X) && isRoutineCheck(fn, compare.Y)
	}
	return ok && isZero(fn, compare.Y)
}

// canLeaveBetween reports whether, for any reason but a routine check, control can jump away between two positions.
func canLeaveBetween(fn *source.Func, within cursor, from, to token.Pos) bool {
	for c := range within.Preorder((*ast.ReturnStmt)(nil), (*ast.BranchStmt)(nil)) {
		if c.Node().Pos() < from || c.Node().End() > to {
			continue
		}
		if loops := loopsAround(c); is[*ast.BranchStmt](c.Node()) && len(loops) > 0 && !holds(loops[0].Node(), to) {
			continue
		}
		guard, ok := c.Parent().Parent().Node().(*ast.IfStmt)
		if !is[*ast.FuncLit](c.Parent().Parent().Node()) && (!ok || !isRoutineCheck(fn, guard.Cond)) {
			return true
		}
	}
	return false
}

// isResetWith reports whether p is emptied each time that the code at c runs,
// before it or after it. Each item is then visited once, however often that is.
func isResetWith(fn *source.Func, p path, c cursor) bool {
	loops := loopsAround(c)
	for _, reset := range resetsOf(fn) {
		if reset.at == c || !reset.path.leadsTo(p) && !p.leadsTo(reset.path) {
			continue
		}
		block := blockOf(reset.at)
		if !block.Contains(c) || len(loops) > 0 && !loops[0].Contains(block) {
			continue
		}
		if !canLeaveBetween(fn, block, c.Node().Pos(), reset.at.Node().Pos()) {
			return true
		}
	}
	return false
}

// blockOf returns the innermost list of statements around c.
func blockOf(c cursor) cursor {
	for block := range c.Enclosing((*ast.BlockStmt)(nil), (*ast.CaseClause)(nil), (*ast.CommClause)(nil)) {
		return block
	}
	return c
}

// isBounded reports whether fn keeps p short: as a sliding window, or by emptying it at a small fixed length.
func isBounded(fn *source.Func, p path) bool {
	for c := range fn.Cursor.Preorder((*ast.IfStmt)(nil)) {
		guard := c.Node().(*ast.IfStmt)
		compare, ok := guard.Cond.(*ast.BinaryExpr)
		if !ok || isZero(fn, compare.Y) {
			continue
		}
		if measured := lengthIn(fn, compare.X); measured == nil || !pathOf(fn, measured).equal(p) || is[*ast.BinaryExpr](compare.X) {
			continue
		}
		if isSmallConstant(fn, compare.Y) && slices.ContainsFunc(resetsOf(fn), func(reset change) bool { return c.Contains(reset.at) && reset.path.leadsTo(p) }) {
			return true
		}
		for inner := range c.Preorder((*ast.SliceExpr)(nil)) {
			if slice := inner.Node().(*ast.SliceExpr); slice.Low != nil && slice.High == nil && pathOf(fn, slice).equal(p) {
				return true
			}
		}
	}
	return false
}

// isAmortized reports whether the code at c runs only when a size has doubled.
func isAmortized(fn *source.Func, c cursor) bool {
	for outer := range c.Enclosing((*ast.IfStmt)(nil)) {
		guard := outer.Node().(*ast.IfStmt)
		watched := types.ExprString(guard.Cond)
		for n := range ast.Preorder(guard) {
			switch n := n.(type) {
			case *ast.CallExpr:
				if builtinCall(fn, n, "cap") != nil && holds(guard.Cond, n.Pos()) {
					return true
				}
			case *ast.BinaryExpr:
				if holds(guard.Cond, n.Pos()) && (n.Op == token.AND && !isConstant(fn, n.Y) || n.Op == token.MUL && lengthIn(fn, guard.Cond) != nil) {
					return true
				}
			case *ast.AssignStmt:
				if isDoubling(n) && containsWord(watched, types.ExprString(n.Lhs[0])) {
					return true
				}
			}
		}
	}
	return false
}

func isDoubling(assign *ast.AssignStmt) bool {
	doubling := assign.Tok == token.MUL_ASSIGN || assign.Tok == token.SHL_ASSIGN
	for n := range ast.Preorder(assign.Rhs[0]) {
		if product, ok := n.(*ast.BinaryExpr); ok && (product.Op == token.MUL || product.Op == token.SHL) {
			doubling = true
		}
	}
	return doubling
}
