package evidence

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/hone/hone/internal/source"
)

// A Lock is a mutex or channel that a line waits for or releases.
type Lock struct {
	Name string // such as "Counter.mu": the same wherever the lock is used
	Line int    // where the function takes it
	// Advice suits what this function does while it holds the lock.
	Advice string
}

// LockAt returns the lock or channel that a frame's line uses.
func LockAt(f Frame) (Lock, bool) {
	for _, c := range f.On(f.At) {
		switch n := c.Node().(type) {
		case *ast.SendStmt:
			return channelLock(f, n.Chan), true
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return channelLock(f, n.X), true
			}
		case *ast.RangeStmt:
			if is[*types.Chan](underlying(f.Info.TypeOf(n.X))) {
				return channelLock(f, n.X), true
			}
		}
	}
	if f.Callee.Package != "sync" {
		return Lock{}, false
	}
	return LockAbove(f) // a deferred unlock is sampled where the function returns
}

// LockAbove returns the last lock that a frame's function takes on its line or before.
func LockAbove(f Frame) (Lock, bool) {
	var taken cursor
	for c := range f.Cursor.Preorder((*ast.CallExpr)(nil)) {
		call := c.Node().(*ast.CallExpr)
		if name := source.CalledName(call); (name == "Lock" || name == "RLock") && receiverOf(f.Func, call) != nil && f.Line(call.Pos()) <= f.At {
			taken = c
		}
	}
	if !taken.Valid() {
		return Lock{}, false
	}
	name := nameOf(f.Func, receiverOf(f.Func, taken.Node().(*ast.CallExpr)))
	return Lock{name, f.Line(taken.Node().Pos()), lockAdvice(f.Func, taken, name)}, true
}

func channelLock(f Frame, channel ast.Expr) Lock {
	name := nameOf(f.Func, channel)
	return Lock{"channel " + name, f.At, fmt.Sprintf("Each value on %s takes the channel's lock and may wake a goroutine: send items in batches. If senders wait for room, the receiver is the limit: make it faster, or run several.", name)}
}

// nameOf names a field by its type, and anything else as it is written.
func nameOf(fn *source.Func, e ast.Expr) string {
	if field, owner := lastField(fn, e); field != nil {
		if _, isNamed := types.Unalias(owner).(*types.Named); isNamed {
			name, _, _ := strings.Cut(typeName(fn, owner), "[")
			return name + "." + field.Name()
		}
	}
	if v := varOf(fn, e); v != nil && v.Kind() == types.RecvVar {
		return typeName(fn, deref(v.Type()))
	}
	return text(e)
}

// lockAdvice reads the statements between a Lock and its Unlock.
func lockAdvice(fn *source.Func, taken cursor, name string) string {
	var counters []string
	var slowCall *ast.CallExpr
	writes := false
	for stmt, ok := taken.Parent().NextSibling(); ok && !isUnlock(stmt.Node()); stmt, ok = stmt.NextSibling() {
		for n := range ast.Preorder(stmt.Node()) {
			var target ast.Expr
			counts := true
			switch n := n.(type) {
			case *ast.IncDecStmt:
				target = n.X
			case *ast.AssignStmt:
				target, counts = n.Lhs[0], n.Tok == token.ADD_ASSIGN || n.Tok == token.SUB_ASSIGN
			case *ast.CallExpr:
				writes = writes || builtinCall(fn, n, "delete", "clear") != nil
				if slowCall == nil && calleeOf(fn, n) != nil && packageOf(fn, n) != "sync" {
					slowCall = n
				}
			}
			if v := varOf(fn, target); target == nil || v != nil && !isGlobal(v) || is[*ast.Ident](target) && v == nil {
				continue
			}
			if counts && !is[*ast.IndexExpr](target) {
				counters = append(counters, text(target))
			} else {
				writes = true
			}
		}
	}
	switch {
	case slowCall != nil:
		return fmt.Sprintf("%s runs while %s is held. Do that work outside the lock: copy what it needs, unlock, and lock again only to store the result.", text(slowCall.Fun), name)
	case writes:
		return fmt.Sprintf("Split what %s guards into shards with a lock each, or let each goroutine gather its updates and merge them under the lock now and then.", name)
	case len(counters) == 1:
		return fmt.Sprintf("The lock guards only the counter %s here: make that an atomic.Int64, if nothing must change together with it.", counters[0])
	case len(counters) > 1:
		return fmt.Sprintf("The lock guards only the counters %s here. Atomics will do if readers need not see them change together; if they must, keep a set for each shard and add them up on reading.", strings.Join(counters, " and "))
	}
	return fmt.Sprintf("This code only reads under %s: publish an unchanging copy through an atomic.Pointer, or use a sync.RWMutex if the reads are long.", name)
}

func isUnlock(n ast.Node) bool {
	stmt, ok := n.(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := stmt.X.(*ast.CallExpr)
	return ok && strings.HasSuffix(source.CalledName(call), "Unlock")
}
