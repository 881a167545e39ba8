package quadratic

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/source"
)

// A change is a statement that adds to a collection, or empties it.
type change struct {
	path syntax.Path
	at   syntax.Cursor // in the function that was asked about: the statement, or the call that leads to it
	fn   *syntax.Func  // where the statement itself is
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
func additionsOf(fn *syntax.Func) []change { return changesOf(fn, adding, callDepth) }

// resetsOf returns where fn empties a collection, or calls one of the user's functions that always does.
func resetsOf(fn *syntax.Func) []change { return changesOf(fn, emptying, callDepth) }

func changesOf(fn *syntax.Func, kind changeKind, depth int) []change {
	return syntax.Memo(fn, [2]any{kind, depth}, func() []change {
		find := emptied
		if kind == adding {
			find = addedTo
		}
		var changes []change
		for c := range fn.Cursor.Preorder((*ast.AssignStmt)(nil), (*ast.IncDecStmt)(nil), (*ast.CallExpr)(nil)) {
			if p := find(fn, c.Node()); p.Valid() {
				changes = append(changes, change{p, c, fn, c.Node()})
			}
			if syntax.Is[*ast.CallExpr](c.Node()) && depth > 0 {
				changes = append(changes, changesByCall(fn, c, kind, depth-1)...)
			}
		}
		return changes
	})
}

func changesByCall(fn *syntax.Func, c syntax.Cursor, kind changeKind, depth int) []change {
	call := c.Node().(*ast.CallExpr)
	callee := fn.Target(call)
	if callee == nil || callee == fn {
		return nil
	}
	var changes []change
	for _, inner := range changesOf(callee, kind, depth) {
		lasts := kind == adding && !refills(callee, inner) || kind == emptying && alwaysRuns(callee, inner)
		if p := syntax.ToCaller(inner.path, callee, fn, call); p.Valid() && lasts {
			changes = append(changes, change{p, c, inner.fn, inner.stmt})
		}
	}
	return changes
}

// refills reports whether a function empties a collection before it makes an addition, so that calls do not add up.
func refills(fn *syntax.Func, added change) bool {
	return slices.ContainsFunc(resetsOf(fn), func(reset change) bool {
		return reset.path.LeadsTo(added.path) && reset.at.Node().End() <= added.at.Node().Pos() && blockOf(reset.at).Contains(added.at)
	})
}

func addedTo(fn *syntax.Func, n ast.Node) syntax.Path {
	var target ast.Expr
	switch n := n.(type) {
	case *ast.IncDecStmt:
		target = n.X
	case *ast.AssignStmt:
		target = n.Lhs[0]
		p := fn.PathOf(target)
		if n.Tok == token.ADD_ASSIGN && syntax.IsText(fn.Info.TypeOf(target)) {
			return p
		}
		if list := linkedInto(fn, target, n.Rhs[0]); list.Valid() {
			return list
		}
		call, ok := n.Rhs[0].(*ast.CallExpr)
		if ok && (fn.Builtin(call, "append") != nil || syntax.HasAnyPrefix(source.CalledName(call), "Append", "Insert") || appendsToParam(fn, call)) && isLengthened(fn, call, p) {
			return p
		}
	case *ast.CallExpr:
		pkg, name := fn.PackageOf(n), source.CalledName(n)
		if args := fn.Operands(n); len(args) > 0 && ((pkg == "bytes" || pkg == "strings") && syntax.HasAnyPrefix(name, "Write") && name != "WriteTo" ||
			pkg == "fmt" && syntax.HasAnyPrefix(name, "Fprint") || syntax.HasAnyPrefix(pkg, "container/") && syntax.HasAnyPrefix(name, "Push")) {
			return fn.PathOf(args[0])
		}
		if isPublishing(fn, n) && isLongerCopy(fn, n.Args[len(n.Args)-1], fn.PathOf(fn.ReceiverOf(n))) {
			return fn.PathOf(fn.ReceiverOf(n))
		}
	}
	if index, ok := target.(*ast.IndexExpr); ok && syntax.Is[*types.Map](fn.TypeOf(index.X)) && isNewKey(fn, index) {
		return fn.PathOf(index.X)
	}
	return syntax.Path{}
}

// isNewKey reports whether writing m[k] can add ever more entries. It cannot if k is fixed, or comes from ranging over m.
func isNewKey(fn *syntax.Func, entry *ast.IndexExpr) bool {
	key := entry.Index
	switch value := fn.OnlyValue(fn.VarOf(key)).(type) {
	case *ast.RangeStmt:
		return !fn.PathOf(value.X).Equal(fn.PathOf(entry.X)) && !fn.IsSmallTable(value.X)
	case ast.Expr:
		key = value
	}
	v := fn.PathOf(key).Root
	return !fn.IsConstant(key) && (v == nil || !syntax.IsGlobal(v) || !syntax.IsText(fn.TypeOf(key)))
}

// appendsToParam reports whether a call is to one of the user's functions that appends to a slice which it was given.
func appendsToParam(fn *syntax.Func, call *ast.CallExpr) bool {
	callee := fn.Target(call)
	return callee != nil && syntax.Memo(callee, "appends", func() bool {
		for _, call := range syntax.Within[*ast.CallExpr](callee.Cursor) {
			if callee.Builtin(call, "append") != nil || callee.PackageOf(call) == "slices" && source.CalledName(call) == "Insert" {
				if v := callee.VarOf(call.Args[0]); v != nil && syntax.IsParam(v) {
					return true
				}
			}
		}
		return false
	})
}

// linkedInto returns the list to which an assignment adds a node: at the place that a walk has reached, or at the head.
func linkedInto(fn *syntax.Func, target, value ast.Expr) syntax.Path {
	if field, ok := target.(*ast.SelectorExpr); ok && !fn.IsZero(value) && !syntax.Is[*ast.SelectorExpr](value) {
		if head, link := fn.ListOf(fn.VarOf(field.X)); link != nil && link.Sel.Name == field.Sel.Name {
			return fn.PathOf(head)
		}
	}
	if node, ok := value.(*ast.UnaryExpr); ok && syntax.Is[*ast.CompositeLit](node.X) {
		for n := range ast.Preorder(node.X) {
			if e, ok := n.(*ast.SelectorExpr); ok && fn.PathOf(e).Equal(fn.PathOf(target)) {
				return fn.PathOf(target)
			}
		}
	}
	return syntax.Path{}
}

// isLengthened reports whether an append or insertion takes the whole of p, directly or through an alias.
func isLengthened(fn *syntax.Func, call *ast.CallExpr, p syntax.Path) bool {
	return slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return !syntax.Is[*ast.SliceExpr](arg) && fn.PathOf(arg).Equal(p) })
}

func emptied(fn *syntax.Func, n ast.Node) syntax.Path {
	switch n := n.(type) {
	case *ast.AssignStmt:
		for i, lhs := range n.Lhs {
			if n.Tok == token.ASSIGN && len(n.Lhs) == len(n.Rhs) && fn.IsFresh(n.Rhs[i]) && syntax.IsCollectionOrHolder(fn.Info.TypeOf(lhs)) && !linkedInto(fn, lhs, n.Rhs[i]).Valid() {
				return fn.PathOf(lhs)
			}
		}
	case *ast.CallExpr:
		name := source.CalledName(n)
		foreign := fn.Target(n) == nil
		if args := fn.Operands(n); len(args) > 0 && foreign && (name == "clear" || syntax.HasAnyPrefix(name, "Reset", "Truncate", "Init")) {
			return fn.PathOf(args[0])
		}
	}
	return syntax.Path{}
}

// alwaysRuns reports whether a function makes a change whenever the collection has items and nothing fails.
func alwaysRuns(fn *syntax.Func, c change) bool {
	for outer := range c.at.Enclosing((*ast.IfStmt)(nil), (*ast.CaseClause)(nil), (*ast.CommClause)(nil)) {
		guard, ok := outer.Node().(*ast.IfStmt)
		if !ok || syntax.Holds(guard.Body, c.at.Node().Pos()) && !fn.IsRoutineCheck(guard.Cond) {
			return false
		}
	}
	return !canLeaveBetween(fn, fn.Cursor, fn.Cursor.Node().Pos(), c)
}

// canLeaveBetween reports whether, for any reason but a routine check, control can jump away between a position and a reset, with no reset of its own.
func canLeaveBetween(fn *syntax.Func, within syntax.Cursor, from token.Pos, reset change) bool {
	to := reset.at.Node().Pos()
	for c := range within.Preorder((*ast.ReturnStmt)(nil), (*ast.BranchStmt)(nil)) {
		if c.Node().Pos() < from || c.Node().End() > to {
			continue
		}
		if loops := syntax.LoopsAround(c); syntax.Is[*ast.BranchStmt](c.Node()) && len(loops) > 0 && !syntax.Holds(loops[0].Node(), to) {
			continue
		}
		if before, ok := c.PrevSibling(); ok && emptied(fn, before.Node()).Equal(reset.path) {
			continue
		}
		guard, ok := c.Parent().Parent().Node().(*ast.IfStmt)
		if !syntax.Is[*ast.FuncLit](c.Parent().Parent().Node()) && (!ok || !fn.IsRoutineCheck(guard.Cond)) {
			return true
		}
	}
	return false
}

// isResetWith reports whether p is emptied each time that the code at c runs,
// before it or after it. Each item is then visited once, however often that is.
func isResetWith(fn *syntax.Func, p syntax.Path, c syntax.Cursor) bool {
	loops := syntax.LoopsAround(c)
	for _, reset := range resetsOf(fn) {
		if reset.at == c || !reset.path.LeadsTo(p) && !p.LeadsTo(reset.path) {
			continue
		}
		block := blockOf(reset.at)
		if !block.Contains(c) || len(loops) > 0 && !loops[0].Contains(block) {
			continue
		}
		if !canLeaveBetween(fn, block, c.Node().Pos(), reset) {
			return true
		}
	}
	return false
}

// blockOf returns the innermost list of statements around c.
func blockOf(c syntax.Cursor) syntax.Cursor {
	for block := range c.Enclosing((*ast.BlockStmt)(nil), (*ast.CaseClause)(nil), (*ast.CommClause)(nil)) {
		return block
	}
	return c
}

// isBounded reports whether fn keeps p short: as a sliding window, or by emptying it at a small fixed length.
func isBounded(fn *syntax.Func, p syntax.Path) bool {
	for c, guard := range syntax.Within[*ast.IfStmt](fn.Cursor) {
		compare, ok := guard.Cond.(*ast.BinaryExpr)
		if !ok || fn.IsZero(compare.Y) {
			continue
		}
		if measured := fn.LengthIn(compare.X); measured == nil || !fn.PathOf(measured).Equal(p) || syntax.Is[*ast.BinaryExpr](compare.X) {
			continue
		}
		if fn.IsSmallConstant(compare.Y) && slices.ContainsFunc(resetsOf(fn), func(reset change) bool { return c.Contains(reset.at) && reset.path.LeadsTo(p) }) {
			return true
		}
		for inner := range c.Preorder((*ast.SliceExpr)(nil)) {
			if slice := inner.Node().(*ast.SliceExpr); slice.Low != nil && slice.High == nil && fn.PathOf(slice).Equal(p) {
				return true
			}
		}
	}
	return false
}

// isPopped reports whether fn takes items off the end of p too. A stack is as long as its input is deep, not large.
func isPopped(fn *syntax.Func, p syntax.Path) bool {
	for _, assign := range syntax.Within[*ast.AssignStmt](fn.Cursor) {
		if !slices.ContainsFunc(assign.Lhs, func(e ast.Expr) bool { return fn.PathOf(e).Equal(p) }) {
			continue
		}
		if slices.ContainsFunc(assign.Rhs, func(value ast.Expr) bool {
			if call, ok := value.(*ast.CallExpr); ok {
				return syntax.HasAnyPrefix(source.CalledName(call), "pop", "Pop")
			}
			rest, ok := value.(*ast.SliceExpr)
			return ok && rest.Low == nil && syntax.Is[*ast.BinaryExpr](rest.High) && fn.PathOf(fn.LengthIn(rest.High)).Equal(p)
		}) {
			return true
		}
	}
	return false
}

// isAmortized reports whether the code at c runs only when a size has doubled.
func isAmortized(fn *syntax.Func, c syntax.Cursor) bool {
	for _, guard := range syntax.Around[*ast.IfStmt](c) {
		watched := types.ExprString(guard.Cond)
		for n := range ast.Preorder(guard) {
			switch n := n.(type) {
			case *ast.CallExpr:
				if fn.Builtin(n, "cap") != nil && syntax.Holds(guard.Cond, n.Pos()) {
					return true
				}
			case *ast.BinaryExpr:
				if syntax.Holds(guard.Cond, n.Pos()) && (n.Op == token.AND && !fn.IsConstant(n.Y) || n.Op == token.MUL && fn.LengthIn(guard.Cond) != nil) {
					return true
				}
			case *ast.AssignStmt:
				if isDoubling(n) && syntax.ContainsWord(watched, types.ExprString(n.Lhs[0])) {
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

// isMadeHere reports whether a local starts as a new value rather than as one that was looked up.
func isMadeHere(fn *syntax.Func, v *types.Var) bool {
	switch value := fn.OnlyValue(v).(type) {
	case *ast.CallExpr:
		return syntax.HasAnyPrefix(source.CalledName(value), "New", "new", "make")
	case ast.Expr:
		return fn.IsFresh(value)
	}
	return true
}

// isPublishing reports whether n gives an atomic.Pointer or atomic.Value a new value.
func isPublishing(fn *syntax.Func, n ast.Node) bool {
	call, ok := n.(*ast.CallExpr)
	return ok && fn.PackageOf(call) == "sync/atomic" && fn.ReceiverOf(call) != nil && len(call.Args) > 0 &&
		slices.Contains([]string{"Store", "Swap", "CompareAndSwap"}, source.CalledName(call))
}

// isLongerCopy reports whether a value is a local that is filled from the collection at p, and then added to.
func isLongerCopy(fn *syntax.Func, value ast.Expr, p syntax.Path) bool {
	if address, ok := value.(*ast.UnaryExpr); ok {
		value = address.X
	}
	local := fn.VarOf(value)
	if local == nil || local.Kind() != types.LocalVar {
		return false
	}
	whole := func(e ast.Expr) bool { return !syntax.Is[*ast.SliceExpr](e) && fn.PathOf(e).Equal(p) }
	copied, added := false, false
	for c := range fn.Cursor.Preorder((*ast.AssignStmt)(nil), (*ast.ExprStmt)(nil)) {
		if stmt, ok := c.Node().(*ast.ExprStmt); ok { // maps.Copy(local, old)
			call, ok := stmt.X.(*ast.CallExpr)
			copied = copied || ok && len(call.Args) == 2 && fn.VarOf(call.Args[0]) == local && whole(call.Args[1])
			continue
		}
		assign := c.Node().(*ast.AssignStmt)
		loops := syntax.LoopsAround(c)
		if entry, ok := assign.Lhs[0].(*ast.IndexExpr); ok && fn.VarOf(entry.X) == local {
			if len(loops) > 0 && whole(fn.CollectionOf(loops[0])) {
				copied = true
			} else if syntax.Is[*types.Map](syntax.Underlying(local.Type())) || fn.LengthIn(entry.Index) != nil {
				added = true
			}
		}
		if fn.VarOf(assign.Lhs[0]) != local {
			continue
		}
		for n := range ast.Preorder(assign.Rhs[0]) {
			if call, ok := n.(*ast.CallExpr); ok && fn.Builtin(call, "len", "cap") == nil {
				copied = copied || slices.ContainsFunc(call.Args, whole)
				added = added || fn.Builtin(call, "append") != nil && !call.Ellipsis.IsValid() && len(loops) == 0
			}
		}
	}
	return copied && added
}
