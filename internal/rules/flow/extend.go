package flow

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/rules/rule"
)

// OnlyExtended reports whether every assignment to v gives it its own memory again, or new memory:
// v = append(v, ...), v = v[:n], or the same through a function.
func OnlyExtended(p *rule.Pass, v *types.Var) bool { return onlyExtended(p, v, nil) }

func onlyExtended(p *rule.Pass, v *types.Var, stack []*types.Func) bool {
	return !slices.ContainsFunc(p.Uses(v), func(use rule.Cursor) bool {
		if p.Access(use) == rule.Read {
			return false
		}
		assign, ok := use.Parent().Node().(*ast.AssignStmt)
		if !ok || use.ParentEdgeKind() != edge.AssignStmt_Lhs {
			return true
		}
		if len(assign.Lhs) != len(assign.Rhs) {
			return use.ParentEdgeIndex() != 0 || !derived(p, assign.Rhs[0], v, stack)
		}
		return !derived(p, assign.Rhs[use.ParentEdgeIndex()], v, stack)
	})
}

// derived reports whether x, or its first result, is v or what became of it.
func derived(p *rule.Pass, x ast.Expr, v *types.Var, stack []*types.Func) bool {
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		return p.Var(x) == v || p.TypesInfo.Types[x].IsNil()
	case *ast.SliceExpr:
		return derived(p, x.X, v, stack)
	case *ast.CallExpr:
		if name := p.Callee(x); name == "make" || Extends(name) {
			return name == "make" || derived(p, x.Args[0], v, stack)
		}
		fn := typeutil.StaticCallee(p.TypesInfo, x)
		i := slices.IndexFunc(x.Args, func(arg ast.Expr) bool { return derived(p, arg, v, stack) })
		if fn == nil || i < 0 || i >= fn.Signature().Params().Len() || p.Callee(x) == "" || p.Body(fn) == nil {
			return false
		}
		return slices.Contains(stack, fn) || returnsExtended(p, fn, fn.Signature().Params().At(i), append(stack, fn))
	}
	return false
}

func returnsExtended(p *rule.Pass, fn *types.Func, param *types.Var, stack []*types.Func) bool {
	ok := onlyExtended(p, param, stack) && fn.Signature().Results().At(0).Name() == ""
	ast.Inspect(p.Body(fn), func(n ast.Node) bool {
		if ret, isReturn := n.(*ast.ReturnStmt); isReturn {
			ok = ok && derived(p, ret.Results[0], param, stack)
		}
		_, closure := n.(*ast.FuncLit)
		return ok && !closure
	})
	return ok
}

// Forks reports whether one of the mentions of the slice x, which are in source order, is appended
// to without being assigned back, while a later one still uses x. Its capacity then decides whether
// the two share memory.
func Forks(p *rule.Pass, x ast.Expr, mentions []rule.Cursor) bool {
	for i, at := range mentions {
		stmt := statementOf(at).Node()
		assign, _ := stmt.(*ast.AssignStmt)
		if p.Access(at) != rule.Read || assign != nil && slices.ContainsFunc(assign.Lhs, func(left ast.Expr) bool { return Same(p, left, x) }) {
			continue
		}
		_, returns := stmt.(*ast.ReturnStmt)
		usedLater := slices.ContainsFunc(mentions[i+1:], func(later rule.Cursor) bool {
			return (at.ParentEdgeKind() != edge.CallExpr_Args || !at.Parent().Contains(later)) && (!returns || Within(later.Node(), stmt))
		})
		if usedLater && OfExpr(p, at, Query{Scope: rule.Function(at), forking: true}).Appended {
			return true
		}
	}
	return false
}

func statementOf(at rule.Cursor) rule.Cursor {
	for {
		if _, ok := at.Node().(ast.Stmt); ok {
			return at
		}
		at = at.Parent()
	}
}
