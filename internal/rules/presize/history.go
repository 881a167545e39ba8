package presize

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

// A history is what happened to the target before the loop.
type history struct {
	private    bool // only this function's own statements can see it until the loop ends
	mayBeNil   bool
	stillEmpty bool
	filled     bool     // it was made with elements
	typ        ast.Expr // its type, as the source spells it

	empty     ast.Expr // the empty, non-nil value that it was last given, if any
	madeBy    rule.Cursor
	untouched bool // that value is all that it has ever held, and nothing has used it
}

// history reports false if the target was sized already, or got a value from elsewhere.
func (f *filling) history() (history, bool) {
	def, ok := f.Def(f.root)
	if !ok {
		return history{}, false
	}
	h := history{mayBeNil: true}
	fresh := f.declared(def, &h)
	if !fresh && f.Var(f.target) != nil && f.root.Kind() != types.ParamVar {
		return h, false
	}
	h.stillEmpty, h.untouched = fresh && h.stillEmpty, true
	for _, at := range f.mentions() {
		switch {
		case at.Node().Pos() > f.loop.Node().End(), slices.ContainsFunc(f.adds, func(add rule.Cursor) bool { return add.Contains(at) }):
		case at.ParentEdgeKind() == edge.AssignStmt_Lhs:
			if f.loop.Contains(at) || !f.reassigned(at, &h) {
				return h, false
			}
		case !f.loop.Contains(at):
			h.untouched = false
		case f.isMap && f.removesFrom(at):
			return h, false // the passes tell nothing of how many entries it holds at once
		}
	}
	h.private = fresh && rule.Function(def) == rule.Function(f.loop) && f.unshared()
	return h, true
}

func (f *filling) removesFrom(target rule.Cursor) bool {
	call, ok := target.Parent().Node().(*ast.CallExpr)
	return ok && (f.Callee(call) == "clear" || f.Callee(call) == "delete")
}

// declared reads the declaration of the root, and reports whether it makes the target anew.
func (f *filling) declared(def rule.Cursor, h *history) bool {
	_, isPointer := f.root.Type().Underlying().(*types.Pointer)
	h.stillEmpty = true
	var value ast.Expr
	switch decl := def.Parent().Node().(type) {
	case *ast.Field:
		return f.root.Kind() == types.ResultVar && f.Var(f.target) != nil && !rule.Has[*ast.DeferStmt](rule.Body(rule.Function(def)).Node())
	case *ast.ValueSpec:
		if len(decl.Values) == 0 {
			if f.Var(f.target) != nil {
				h.typ = decl.Type
			}
			return !isPointer && f.Total(f.target)
		}
		if len(decl.Values) != len(decl.Names) {
			return false
		}
		value = decl.Values[def.ParentEdgeIndex()]
	case *ast.AssignStmt:
		if len(decl.Lhs) != len(decl.Rhs) {
			return false
		}
		value = decl.Rhs[def.ParentEdgeIndex()]
	default:
		return false
	}
	if f.Var(f.target) == nil {
		var ok bool
		if value, ok = f.fieldIn(value); !ok || value == nil {
			return ok
		}
	}
	return f.given(value, def.Parent(), h)
}

// fieldIn returns the target's value in the expression that makes its struct, or nil if it is zero.
func (f *filling) fieldIn(x ast.Expr) (ast.Expr, bool) {
	field, ok := f.target.(*ast.SelectorExpr)
	if !ok || f.Var(field.X) == nil || len(f.TypesInfo.Selections[field].Index()) > 1 {
		return nil, false
	}
	if f.Callee(x) == "new" {
		return nil, f.TypesInfo.Types[ast.Unparen(x).(*ast.CallExpr).Args[0]].IsType()
	}
	literal, ok := rule.Pointee(x).(*ast.CompositeLit)
	if !ok {
		return nil, false
	}
	for _, element := range literal.Elts {
		pair, keyed := element.(*ast.KeyValueExpr)
		if !keyed {
			return nil, false
		}
		if rule.NameOf(pair.Key) == field.Sel.Name {
			return pair.Value, true
		}
	}
	return nil, true
}

// given notes a value of the target, and reports whether it is new and has no spare room.
func (f *filling) given(value ast.Expr, by rule.Cursor, h *history) bool {
	switch x := ast.Unparen(value).(type) {
	case *ast.CompositeLit:
		h.typ, h.stillEmpty = x.Type, h.stillEmpty && len(x.Elts) == 0
		if len(x.Elts) > 0 {
			h.mayBeNil, h.filled = false, true
			return true
		}
	case *ast.CallExpr:
		if operand, ok := f.Conversion(x); ok {
			return f.IsNil(operand)
		}
		if f.Callee(x) != "make" || !rule.All(x.Args[1:], f.IsZero) {
			return false
		}
		h.typ = x.Args[0]
	default:
		return f.IsNil(value)
	}
	h.mayBeNil = false
	if by.ParentEdgeKind() == edge.GenDecl_Specs {
		by = by.Parent().Parent()
	}
	if rule.InList(by) {
		h.empty, h.madeBy = value, by
	}
	return true
}

// reassigned notes an assignment to the target before the loop.
func (f *filling) reassigned(left rule.Cursor, h *history) bool {
	stmt := left.Parent().Node().(*ast.AssignStmt)
	if x, isMap := addsTo(f.Pass, stmt); x != nil && !isMap {
		h.stillEmpty, h.untouched = false, false
		return true
	}
	// Only an assignment that is sure to run tells what the target holds.
	sure := left.Parent().Parent().Contains(f.loop)
	*h = history{mayBeNil: true, stillEmpty: true, untouched: true}
	return sure && len(stmt.Lhs) == 1 && f.given(stmt.Rhs[0], left.Parent(), h)
}

// mentions returns the occurrences of the target, in source order.
func (f *filling) mentions() []rule.Cursor {
	var found []rule.Cursor
	for _, use := range f.Uses(f.root) {
		for at := range use.Enclosing() {
			x, ok := at.Node().(ast.Expr)
			if !ok {
				break
			}
			if f.Same(x, f.target) {
				found = append(found, at.UnparenEnclosing())
				break
			}
		}
	}
	return found
}

// unshared reports whether, until the loop ends, the root is neither captured nor handed on.
func (f *filling) unshared() bool {
	return !slices.ContainsFunc(f.Uses(f.root), func(use rule.Cursor) bool {
		if use.Node().Pos() > f.loop.Node().End() || f.inReturn(use) {
			return false
		}
		if rule.Function(use) != rule.Function(f.loop) {
			return true
		}
		if f.Var(f.target) != nil {
			return f.Access(use) == rule.Addressed
		}
		return f.reachesTarget(use)
	})
}

// reachesTarget reports whether a use of the root takes in the target without spelling it: as part
// of a struct, or by another path of embedded fields.
func (f *filling) reachesTarget(use rule.Cursor) bool {
	chain := use
	for chain.ParentEdgeKind() == edge.SelectorExpr_X && f.Var(chain.Parent().Node().(*ast.SelectorExpr).Sel) != nil {
		chain = chain.Parent()
	}
	selector, ok := chain.Node().(*ast.SelectorExpr)
	target, isField := ast.Unparen(f.target).(*ast.SelectorExpr)
	if !ok || !isField {
		return true
	}
	field := f.Var(target.Sel)
	return !f.Same(selector, target) && hasField(f.Var(selector.Sel), field)
}

// hasField reports whether outer is the field, or is a struct with it somewhere inside.
func hasField(outer, field *types.Var) bool {
	inner, isStruct := outer.Type().Underlying().(*types.Struct)
	return outer.Origin() == field.Origin() ||
		isStruct && slices.ContainsFunc(slices.Collect(inner.Fields()), func(v *types.Var) bool { return hasField(v, field) })
}

// inReturn reports whether the cursor is in a statement that returns from the loop's function.
func (f *filling) inReturn(at rule.Cursor) bool {
	for ret := range at.Enclosing((*ast.ReturnStmt)(nil)) {
		return rule.Function(ret) == rule.Function(f.loop)
	}
	return false
}

// checkCapacityUnseen blocks the edit if the moments at which the slice moves could be noticed.
func (f *filling) checkCapacityUnseen() {
	for _, at := range f.mentions() {
		parent := at.Parent()
		call, _ := parent.Node().(ast.Expr)
		extended := f.Callee(call) == "append" && at.ParentEdgeIndex() == 0
		switch {
		case f.Callee(call) == "cap":
			f.e.Block("the capacity is read")
		case f.mayPassLength(at):
			f.e.Block("the slice is resliced to an end that is not known to be within its length")
		case extended && !f.inReturn(at):
			f.e.BlockIf(!f.isExtended(at),
				"the slice is appended to into another variable, which spare capacity would make an alias")
		case at.Node().Pos() > f.loop.Node().End() || f.inReturn(at) || at.ParentEdgeKind() == edge.AssignStmt_Lhs:
		default:
			fate := f.Fate(at)
			// Another name would go stale when append moves the slice, and no longer would.
			shared := fate.Kept != "" || fate.Aliased || f.Access(at) == rule.Addressed
			f.e.BlockIf(shared || fate.Appended || fate.NilSeen != "", "the slice is not known to stay unshared, and untested for nil, until it is full")
		}
	}
	if slices.ContainsFunc(f.mentions(), func(at rule.Cursor) bool {
		return f.IsRead(at) && f.Fate(at).Forked != "" && !f.isExtended(at)
	}) {
		f.e.Block("the slice is appended to under two names, which spare capacity would make aliases")
	}
}

// mayPassLength reports whether the target is resliced to an end that nothing relates to its length.
func (f *filling) mayPassLength(at rule.Cursor) bool {
	slice, ok := at.Parent().Node().(*ast.SliceExpr)
	measured := slices.ContainsFunc(f.mentions(), func(other rule.Cursor) bool {
		call, _ := other.Parent().Node().(ast.Expr)
		return f.Callee(call) == "len"
	})
	bounded := !ok || slice.High == nil || measured
	return !bounded && f.Fate(at).Measured != ""
}

// between looks at the statements from made to the loop. They are quiet if they only compute.
func (f *filling) between(made rule.Cursor) (quiet, adjacent bool) {
	adjacent = true
	for at, ok := made.NextSibling(); ok; at, ok = at.NextSibling() {
		switch stmt := at.Node().(type) {
		case *ast.DeclStmt:
			quiet = f.Pure(stmt)
		case *ast.AssignStmt:
			quiet = stmt.Tok == token.DEFINE && !slices.ContainsFunc(stmt.Rhs, func(x ast.Expr) bool { return !f.Pure(x) })
		default:
			reached := at == rule.Labeled(f.loop)
			return reached, reached && adjacent
		}
		if adjacent = false; !quiet {
			break
		}
	}
	return false, false
}

// changesBetween reports whether a variable of x is assigned between a statement and the loop.
func (f *filling) changesBetween(x ast.Expr, from ast.Node) bool {
	return f.changesIn(x, &ast.BadStmt{From: from.Pos(), To: f.loop.Node().Pos()})
}

func (f *filling) changesIn(x ast.Expr, within ast.Node) bool {
	for n := range ast.Preorder(x) {
		if id, ok := n.(*ast.Ident); ok && f.Var(id) != nil && f.AssignedIn(within, f.Var(id)) {
			return true
		}
	}
	return false
}

// canLeave reports whether a pass of the loop may end before its last statement.
func (f *filling) canLeave() bool {
	return rule.Has[*ast.ReturnStmt](f.loop.Node()) || rule.Has[*ast.BranchStmt](f.loop.Node())
}

// exposedWhileNil reports whether the loop may return the target before the first addition.
func (f *filling) exposedWhileNil() bool {
	// Additions in branches have surely been passed only after the last of them.
	sure := f.adds[len(f.adds)-1]
	if i := slices.IndexFunc(f.adds, func(add rule.Cursor) bool { return add.Parent() == rule.Body(f.loop) }); i >= 0 {
		sure = f.adds[i]
	}
	for sure.Parent() != rule.Body(f.loop) {
		sure = sure.Parent()
	}
	for _, ret := range rule.Nodes[*ast.ReturnStmt](f.loop) {
		if f.shows(ret) && ret.Pos() < sure.Node().End() {
			return true
		}
	}
	return false
}

// onlyAdds reports whether the loop has no effect but on the target and on local variables.
func (f *filling) onlyAdds() bool {
	body := f.Of(rule.Body(f.loop).Node())
	return body.Opaque() == "" && !slices.ContainsFunc(body.Writes, func(w effects.Write) bool {
		local := w.Direct && w.Var.Kind() != types.PackageVar && len(w.Fields) == 0
		return !local && !slices.ContainsFunc(f.adds, func(add rule.Cursor) bool { return add.Node().Pos() <= w.Pos && w.Pos < add.Node().End() })
	})
}

// isExtended reports whether the mention is the second x of x = append(x, ...).
func (f *filling) isExtended(at rule.Cursor) bool {
	stmt, ok := at.Parent().Parent().Node().(*ast.AssignStmt)
	return ok && f.Same(stmt.Lhs[0], f.target)
}
