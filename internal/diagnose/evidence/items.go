package evidence

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/hone/hone/internal/source"
)

// An ItemLoop is a loop that reaches a stack's first frame once for each item.
type ItemLoop struct {
	Depth int    // the index of the frame that has the loop
	Each  string // the words for one turn, such as "each item of ids"
	Call  string // the call that the loop makes
	Note  Note

	loop cursor
}

// PerItem finds the nearest loop around the stack's first frame that goes
// through items one at a time. It passes over loops that retry, and stops at one
// that serves requests or that works in batches already.
func PerItem(stack Stack) (ItemLoop, bool) {
	for depth, f := range stack {
		at, ok := f.node()
		if !ok {
			break
		}
		for _, loop := range loopsAround(at) {
			switch {
			case isRetry(f.Func, loop) || depth < len(stack)-1 && readsOneReply(f.Func, loop, at):
				continue
			case isBatched(f.Func, loop, at) || !takesItems(f.Func, loop.Node(), at):
				return ItemLoop{}, false
			}
			return ItemLoop{depth, describeLoop(f.Func, loop), stack.actor(depth, at), notef(f.Func, loop.Node(), "the loop"), loop}, true
		}
	}
	return ItemLoop{}, false
}

// OpensSameFile reports whether the stack's first frame names the same file in each turn of the loop.
func (s Stack) OpensSameFile(l ItemLoop) bool {
	c, ok := s[0].call()
	if !ok || s[0].Callee.Package != "os" || len(c.Node().(*ast.CallExpr).Args) == 0 {
		return false
	}
	name := c.Node().(*ast.CallExpr).Args[0]
	if isConstant(s[0].Func, name) {
		return true
	}
	p := pathOf(s[0].Func, name)
	for depth := 0; depth < l.Depth && p.valid(); depth++ {
		if len(valuesOf(s[depth].Func, p.root)) > 0 {
			return false
		}
		p = s.outward(p, depth)
	}
	return p.valid() && !changesIn(s[l.Depth].Func, p, l.loop)
}

// takesItems reports whether a loop has a list to get through.
func takesItems(fn *source.Func, loop ast.Node, at cursor) bool {
	const few = 3
	switch n := loop.(type) {
	case *ast.RangeStmt:
		if lit, ok := n.X.(*ast.CompositeLit); ok {
			return len(lit.Elts) > few
		}
		return !is[*types.Chan](underlying(fn.Info.TypeOf(n.X)))
	case *ast.ForStmt:
		if cond, ok := n.Cond.(*ast.CallExpr); ok { // for rows.Next()
			return holds(n.Body, at.Node().Pos()) && hasAnyPrefix(source.CalledName(cond), "Next", "Scan", "More")
		}
		return n.Cond != nil && (n.Post != nil || lengthIn(fn, n.Cond) != nil)
	}
	return false
}

// readsOneReply reports whether a loop only goes on until it has enough bytes, as a reader's does.
func readsOneReply(fn *source.Func, loop, at cursor) bool {
	n, isFor := loop.Node().(*ast.ForStmt)
	call, isCall := at.Node().(*ast.CallExpr)
	return isFor && isCall && n.Post == nil && hasAnyPrefix(source.CalledName(call), "Read", "read") && len(parameters(fn)) > 0 &&
		hasAnyPrefix(strings.ToLower(fn.Decl().Name.Name), "read", "recv")
}

// isRetry reports whether a loop repeats one call until it succeeds.
func isRetry(fn *source.Func, loop cursor) bool {
	var header []ast.Node
	switch n := loop.Node().(type) {
	case *ast.RangeStmt:
		header = []ast.Node{n.Key, n.X}
	case *ast.ForStmt:
		header = []ast.Node{n.Cond}
	}
	for _, part := range header {
		if e, ok := part.(ast.Expr); ok && e != nil {
			if words := strings.ToLower(types.ExprString(e)); strings.Contains(words, "attempt") || strings.Contains(words, "retr") || containsWord(words, "try") || containsWord(words, "tries") {
				return true
			}
		}
	}
	body := bodyOf(loop.Node()).List
	for i, stmt := range body {
		if guard, ok := stmt.(*ast.IfStmt); ok && stopsLoop(guard) {
			if cond, ok := guard.Cond.(*ast.BinaryExpr); ok && cond.Op == token.EQL && isError(fn.Info.TypeOf(cond.X)) && isZero(fn, cond.Y) {
				return true
			}
		}
		if i == len(body)-1 && is[*ast.ReturnStmt](stmt) {
			return true
		}
	}
	return false
}

// isBatched reports whether each of a loop's calls carries many items: it strides, ranges over chunks, or waits for a buffer to fill.
func isBatched(fn *source.Func, loop, at cursor) bool {
	switch n := loop.Node().(type) {
	case *ast.RangeStmt:
		if call, ok := n.X.(*ast.CallExpr); ok && strings.Contains(strings.ToLower(source.CalledName(call)), "chunk") {
			return true
		}
		if n.Value != nil && !isFlat(fn.Info.TypeOf(n.X)) && !writesRecord(fn, loop, varOf(fn, n.Value)) {
			return true
		}
	case *ast.ForStmt:
		if post, ok := n.Post.(*ast.AssignStmt); ok && post.Tok == token.ADD_ASSIGN {
			return true
		}
		for c := range loop.Preorder((*ast.AssignStmt)(nil)) { // rest = rest[n:]
			assign := c.Node().(*ast.AssignStmt)
			if slices.ContainsFunc(assign.Rhs, func(e ast.Expr) bool {
				slice, ok := e.(*ast.SliceExpr)
				return ok && n.Post == nil && slice.Low != nil && !isConstant(fn, slice.Low)
			}) {
				return true
			}
		}
	}
	for c := range at.Enclosing((*ast.IfStmt)(nil)) {
		guard := c.Node().(*ast.IfStmt)
		if loop.Contains(c) && holds(guard.Body, at.Node().Pos()) && !isRoutineCheck(fn, guard.Cond) && lengthIn(fn, guard.Cond) != nil {
			return true
		}
	}
	return false
}

// writesRecord reports whether a loop writes v as one line of CSV: a slice, but no batch.
func writesRecord(fn *source.Func, loop cursor, v *types.Var) bool {
	for c := range loop.Preorder((*ast.CallExpr)(nil)) {
		if call := c.Node().(*ast.CallExpr); packageOf(fn, call) == "encoding/csv" && source.CalledName(call) == "Write" && varOf(fn, call.Args[len(call.Args)-1]) == v {
			return true
		}
	}
	return false
}
