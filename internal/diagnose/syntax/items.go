package syntax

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

	loop Cursor
}

// PerItem finds the nearest loop around the stack's first frame that goes
// through items one at a time. It passes over loops that retry, and stops at one
// that serves requests or that works in batches already.
func PerItem(stack Stack) (ItemLoop, bool) {
	for depth, f := range stack {
		at, ok := f.Node()
		if !ok {
			break
		}
		for _, loop := range LoopsAround(at) {
			switch {
			case isRetry(f.Func, loop) || depth < len(stack)-1 && readsOneReply(f.Func, loop, at):
				continue
			case isBatched(f.Func, loop, at) || !takesItems(f.Func, loop.Node(), at):
				return ItemLoop{}, false
			}
			return ItemLoop{depth, f.DescribeLoop(loop), stack.Actor(depth, at), f.Notef(loop.Node(), "the loop"), loop}, true
		}
	}
	return ItemLoop{}, false
}

// OpensSameFile reports whether the stack's first frame names the same file in each turn of the loop that [PerItem] finds.
func (s Stack) OpensSameFile() bool {
	l, _ := PerItem(s)
	_, call := s[0].Call()
	if call == nil || s[0].Callee.Package != "os" || len(call.Args) == 0 {
		return false
	}
	name := call.Args[0]
	if s[0].IsConstant(name) {
		return true
	}
	p := s[0].PathOf(name)
	for depth := 0; depth < l.Depth && p.Valid(); depth++ {
		if len(s[depth].ValuesOf(p.Root)) > 0 {
			return false
		}
		p = s.Outward(p, depth)
	}
	return p.Valid() && !s[l.Depth].ChangesIn(p, l.loop)
}

// takesItems reports whether a loop has a list to get through.
func takesItems(fn *Func, loop ast.Node, at Cursor) bool {
	const few = 3
	switch n := loop.(type) {
	case *ast.RangeStmt:
		if lit, ok := n.X.(*ast.CompositeLit); ok {
			return len(lit.Elts) > few
		}
		return !Is[*types.Chan](fn.TypeOf(n.X))
	case *ast.ForStmt:
		if cond, ok := n.Cond.(*ast.CallExpr); ok { // for rows.Next()
			return Holds(n.Body, at.Node().Pos()) && HasAnyPrefix(source.CalledName(cond), "Next", "Scan", "More")
		}
		return n.Cond != nil && (n.Post != nil || fn.LengthIn(n.Cond) != nil)
	}
	return false
}

// readsOneReply reports whether a loop only goes on until it has enough bytes, as a reader's does.
func readsOneReply(fn *Func, loop, at Cursor) bool {
	n, isFor := loop.Node().(*ast.ForStmt)
	call, isCall := at.Node().(*ast.CallExpr)
	return isFor && isCall && n.Post == nil && HasAnyPrefix(source.CalledName(call), "Read", "read") && len(fn.Parameters()) > 0 &&
		HasAnyPrefix(strings.ToLower(fn.Decl().Name.Name), "read", "recv")
}

// isRetry reports whether a loop repeats one call until it succeeds.
func isRetry(fn *Func, loop Cursor) bool {
	var header []ast.Node
	switch n := loop.Node().(type) {
	case *ast.RangeStmt:
		header = []ast.Node{n.Key, n.X}
	case *ast.ForStmt:
		header = []ast.Node{n.Cond}
	}
	for _, part := range header {
		if e, ok := part.(ast.Expr); ok && e != nil {
			if words := strings.ToLower(types.ExprString(e)); strings.Contains(words, "attempt") || strings.Contains(words, "retr") || ContainsWord(words, "try") || ContainsWord(words, "tries") {
				return true
			}
		}
	}
	body := BodyOf(loop.Node()).List
	for i, stmt := range body {
		if guard, ok := stmt.(*ast.IfStmt); ok && fn.StopsLoop(guard) {
			if cond, ok := guard.Cond.(*ast.BinaryExpr); ok && cond.Op == token.EQL && IsError(fn.Info.TypeOf(cond.X)) && fn.IsZero(cond.Y) {
				return true
			}
		}
		if i == len(body)-1 && Is[*ast.ReturnStmt](stmt) {
			return true
		}
	}
	return false
}

// isBatched reports whether each of a loop's calls carries many items: it strides, ranges over chunks, or waits for a buffer to fill.
func isBatched(fn *Func, loop, at Cursor) bool {
	switch n := loop.Node().(type) {
	case *ast.RangeStmt:
		if call, ok := n.X.(*ast.CallExpr); ok && strings.Contains(strings.ToLower(source.CalledName(call)), "chunk") {
			return true
		}
		if n.Value != nil && !IsFlat(fn.Info.TypeOf(n.X)) && !writesRecord(fn, loop, fn.VarOf(n.Value)) {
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
				return ok && n.Post == nil && slice.Low != nil && !fn.IsConstant(slice.Low)
			}) {
				return true
			}
		}
	}
	for c, guard := range Around[*ast.IfStmt](at) {
		if loop.Contains(c) && Holds(guard.Body, at.Node().Pos()) && !fn.IsRoutineCheck(guard.Cond) && fn.LengthIn(guard.Cond) != nil {
			return true
		}
	}
	return false
}

// writesRecord reports whether a loop writes v as one line of CSV: a slice, but no batch.
func writesRecord(fn *Func, loop Cursor, v *types.Var) bool {
	for c := range loop.Preorder((*ast.CallExpr)(nil)) {
		if call := c.Node().(*ast.CallExpr); fn.PackageOf(call) == "encoding/csv" && source.CalledName(call) == "Write" && fn.VarOf(call.Args[len(call.Args)-1]) == v {
			return true
		}
	}
	return false
}
