package flow

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/rules/rule"
)

// MayWrite says how the statements, or what they call, might change a variable of type t that
// lies in a slice or array. It judges by types, and returns "" if they cannot.
func MayWrite(p *rule.Pass, t types.Type, stmts []ast.Stmt) string {
	w := writeFinder{Pass: p, guarded: t, entered: map[*types.Func]bool{}}
	for _, stmt := range stmts {
		w.stmt, _ = p.Root().FindNode(stmt)
		ast.Inspect(stmt, w.visit)
	}
	return w.found
}

type writeFinder struct {
	*rule.Pass
	guarded types.Type
	stmt    rule.Cursor // the one that is being checked
	entered map[*types.Func]bool
	found   string
}

func (w *writeFinder) report(n ast.Node, what string) {
	if w.found == "" {
		w.found = fmt.Sprintf("line %d %s", w.Fset.Position(n.Pos()).Line, what)
	}
}

func (w *writeFinder) visit(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.AssignStmt:
		for _, left := range n.Lhs {
			w.store(left)
		}
	case *ast.IncDecStmt:
		w.store(n.X)
	case *ast.RangeStmt:
		switch w.TypesInfo.TypeOf(n.X).Underlying().(type) {
		case *types.Chan, *types.Signature, *types.Interface:
			w.report(n, "runs other code")
		}
		if n.Tok == token.ASSIGN {
			w.store(n.Key)
			w.store(n.Value)
		}
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			w.report(n, "waits for another goroutine")
		}
	case *ast.GoStmt, *ast.SendStmt, *ast.SelectStmt:
		w.report(n, "involves another goroutine")
	case *ast.CallExpr:
		w.call(n)
	}
	return w.found == ""
}

// store checks an assignment by the type of the outermost variable that x is known to lie in.
func (w *writeFinder) store(x ast.Expr) {
	if x == nil || rule.IsBlank(x) {
		return
	}
	if w.overlaps(x, w.TypesInfo.TypeOf(x)) {
		w.report(x, "assigns to "+types.ExprString(x))
	}
}

// overlaps reports whether writing to the variable x, or to a part of it, may touch an element.
// The widest type that is written is given.
func (w *writeFinder) overlaps(x ast.Expr, written types.Type) bool {
	own := w.TypesInfo.TypeOf(x)
	if own == nil {
		return false // the variable of a type switch
	}
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		v := w.Var(x)
		_, array := v.Type().Underlying().(*types.Array)
		alone := v.Kind() != types.PackageVar && !w.Shared(v) && !array && types.Identical(v.Type(), w.guarded)
		return !alone && Contains(written, w.guarded)
	case *ast.SelectorExpr:
		s := w.TypesInfo.Selections[x]
		if s == nil {
			return Contains(written, w.guarded)
		}
		if pointer, ok := s.Recv().Underlying().(*types.Pointer); ok && len(s.Index()) == 1 {
			return Contains(written, w.guarded) || Contains(w.guarded, pointer.Elem())
		}
		if !s.Indirect() {
			return w.within(x.X, written)
		}
	case *ast.IndexExpr:
		switch w.TypesInfo.TypeOf(x.X).Underlying().(type) {
		case *types.Map:
			return false
		case *types.Array:
			return w.within(x.X, written)
		case *types.Slice:
			return Contains(written, w.guarded) || w.inArray(w.guarded, own) && !w.fresh(x.X)
		}
	}
	return Contains(written, w.guarded) || Contains(w.guarded, own)
}

// within is overlaps for a write to a part of outer.
func (w *writeFinder) within(outer ast.Expr, written types.Type) bool {
	if t := w.TypesInfo.TypeOf(outer); mayBeAlike(t, w.guarded) {
		written = t
	}
	return w.overlaps(outer, written)
}

// inArray reports whether a slice of elem could point into a variable of type t.
func (w *writeFinder) inArray(t, elem types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Array:
		return Contains(t.Elem(), elem)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return w.inArray(f.Type(), elem) })
	}
	return false
}

// fresh reports whether x is a local slice that has only ever held new memory, and has lent it to no other.
func (w *writeFinder) fresh(x ast.Expr) bool {
	v := w.Var(x)
	if v == nil || v.Kind() != types.LocalVar || w.Shared(v) {
		return false
	}
	def, ok := w.Def(v)
	if !ok {
		return false
	}
	switch decl := def.Parent().Node().(type) {
	case *ast.ValueSpec:
		ok = len(decl.Values) == 0
	case *ast.AssignStmt:
		_, literal := decl.Rhs[0].(*ast.CompositeLit)
		ok = len(decl.Lhs) == 1 && (literal || w.Callee(decl.Rhs[0]) == "make")
	default:
		ok = false
	}
	return ok && OnlyExtended(w.Pass, v) && !w.lentEarlier(v)
}

// lentEarlier reports whether the memory of the slice v may have another name by the time that the
// innermost loop around the statement begins.
func (w *writeFinder) lentEarlier(v *types.Var) bool {
	def, _ := w.Def(v)
	function, loops := rule.Declaration(w.stmt), Loops(w.stmt)
	if !function.Contains(def) || len(loops) == 0 || Body(loops[0]).Contains(def) {
		return false
	}
	end := Body(loops[0]).Node().Pos()
	for _, outer := range loops[1:] {
		if outer.Node().Pos() > v.Pos() {
			end = outer.Node().End()
		}
	}
	for _, jump := range rule.Nodes[*ast.BranchStmt](function) {
		if jump.Tok == token.GOTO {
			end = function.Node().End()
		}
	}
	if !rule.Function(w.stmt).Contains(def) {
		end = function.Node().End() // the function literal may run again
	}
	return slices.ContainsFunc(w.Uses(v), func(use rule.Cursor) bool { return use.Node().Pos() < end && w.lends(use, v) })
}

// lends reports whether a use of the slice v may give its memory another name.
func (w *writeFinder) lends(use rule.Cursor, v *types.Var) bool {
	parent, _ := use.Parent().Node().(ast.Expr)
	switch kind := use.ParentEdgeKind(); {
	case kind == edge.AssignStmt_Lhs, w.Callee(parent) == "len", w.Callee(parent) == "cap":
		return false
	case kind == edge.AssignStmt_Rhs:
		return w.Var(use.Parent().Node().(*ast.AssignStmt).Lhs[use.ParentEdgeIndex()]) != v
	case kind == edge.IndexExpr_X:
		return w.Access(use.Parent()) == rule.Addressed
	case kind == edge.SliceExpr_X, Extends(w.Callee(parent)) && use.ParentEdgeIndex() == 0:
		return w.lends(use.Parent(), v)
	}
	return true
}

func (w *writeFinder) call(call *ast.CallExpr) {
	name := w.Callee(call)
	fn := typeutil.StaticCallee(w.TypesInfo, call)
	switch {
	case w.TypesInfo.Types[call.Fun].IsType(), name == "delete", name == "panic":
	case name == "append" || name == "copy" || name == "clear":
		t := w.TypesInfo.TypeOf(call.Args[0])
		if slice, ok := t.Underlying().(*types.Slice); isTypeParam(t) || ok && !w.fresh(call.Args[0]) &&
			(Contains(slice.Elem(), w.guarded) || w.inArray(w.guarded, slice.Elem())) {
			w.report(call, "writes to "+types.ExprString(call.Args[0]))
		}
	case fn != nil && w.Body(fn) != nil:
		if !w.entered[fn] {
			w.entered[fn] = true
			ast.Inspect(w.Body(fn), w.visit)
		}
	case matches([]string{"(*strings.Builder).Write*"}, name):
		if Contains(w.guarded, fn.Signature().Recv().Type().(*types.Pointer).Elem()) {
			w.report(call, "calls "+types.ExprString(call.Fun))
		}
	case matches([]string{"(time.Time).Before", "(time.Time).After", "(time.Time).Equal", "(time.Time).Sub"}, name):
	case !w.Pure(call):
		w.report(call, "calls "+types.ExprString(call.Fun))
	}
}
