package rule

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/effects"
)

// Harmless reports whether it makes no difference if x is evaluated just before the statement, or
// not at all: it changes nothing, it cannot panic there, and it ends.
func (p *Pass) Harmless(x ast.Expr, stmt Cursor) bool {
	all := p.Of(x)
	if !all.Pure() || all.Panics != "" {
		return false
	}
	for n := range ast.Preorder(x) {
		switch n := n.(type) {
		case *ast.CallExpr:
			if !p.returns(n, maxCallDepth) {
				return false
			}
		case *ast.SelectorExpr:
			s := p.TypesInfo.Selections[n]
			if follows := s != nil && !isDirectField(s); follows && all.Derefs != "" && !p.followedBefore(n, stmt) {
				return false
			}
		case *ast.IndexExpr:
			// An index is safe only under the test that shows it to be, which may not come along.
			if !effects.Is[*types.Map](p.TypeOf(n.X)) {
				return false
			}
		case *ast.StarExpr, *ast.SliceExpr:
			if all.Derefs != "" {
				return false
			}
		}
	}
	return true
}

// maxCallDepth is how far returns follows calls, which is what stops it in a recursion.
const maxCallDepth = 3

// returns reports whether a pure call is sure to return: it is of the standard library, or of a
// function of this package that cannot panic, and loops only over what is in memory.
func (p *Pass) returns(call *ast.CallExpr, depth int) bool {
	if isName(p.TypesInfo.Types[call.Fun]) {
		return true
	}
	fn := typeutil.StaticCallee(p.TypesInfo, call)
	decl := p.DeclOf(fn)
	if !decl.Valid() {
		return fn != nil && fn.Pkg() != p.Types && p.IsStandard(fn.Pkg())
	}
	if depth == 0 || !p.OfFunc(fn).Total() || Has[*ast.ForStmt](decl.Node()) || HasGoto(decl) {
		return false
	}
	for _, loop := range Nodes[*ast.RangeStmt](decl) {
		if effects.HasInfo(p.TypeOf(loop.X), types.IsInteger) && !p.IsLength(loop.X) {
			return false
		}
	}
	for _, inner := range Nodes[*ast.CallExpr](decl) {
		if !p.returns(inner, depth-1) {
			return false
		}
	}
	return true
}

// DeclOf returns the declaration of a function of this package that is the same in every build.
// For any other, or nil, the result is not valid.
func (p *Pass) DeclOf(fn *types.Func) Cursor {
	if fn == nil || fn.Pkg() != p.Types || p.Body(fn) == nil {
		return Cursor{}
	}
	def, _ := p.Def(fn)
	return def.Parent()
}

// followedBefore reports whether sel is a field behind a pointer that cannot be nil when the
// statement is reached, because the way there has followed it already.
func (p *Pass) followedBefore(sel *ast.SelectorExpr, stmt Cursor) bool {
	isField := func(sel *ast.SelectorExpr) bool {
		s := p.TypesInfo.Selections[sel]
		return s.Kind() == types.FieldVal && len(s.Index()) == 1
	}
	v := p.Var(sel.X)
	if v == nil || !isField(sel) || !p.Fixed(v) || HasGoto(Declaration(stmt)) {
		return false
	}
	return slices.ContainsFunc(p.Uses(v), func(use Cursor) bool {
		earlier, ok := use.Parent().Node().(*ast.SelectorExpr)
		if !ok || !isField(earlier) || earlier.End() > stmt.Node().Pos() || Function(use) != Function(stmt) {
			return false
		}
		anchor, always := p.Anchor(use.Parent())
		if !always {
			return false
		}
		for c := range use.Enclosing() {
			if Under(c, edge.RangeStmt_X) && p.isArrayOrPointer(c.Node().(ast.Expr)) { // which range need not evaluate
				return false
			}
		}
		at, _ := Function(use).FindNode(anchor)
		return at.Parent().Contains(stmt)
	})
}

func (p *Pass) isArrayOrPointer(x ast.Expr) bool {
	return mayBeArray(p.TypeOf(x)) || effects.Is[*types.Pointer](p.TypeOf(x))
}

// MayRace reports whether the expression at the cursor reads memory that may be shared, and only in some passes of the loop.
// Whatever decides that may be what says that no other goroutine is writing there.
func (p *Pass) MayRace(at, loop Cursor) bool {
	if p.Of(at.Node()).Derefs == "" && (!p.hasSlice(at) || p.Of(Function(at).Node()).Syncs == "") {
		return false
	}
	if InBranch(at, loop) {
		return true
	}
	for jump := range loop.Preorder((*ast.BranchStmt)(nil), (*ast.ReturnStmt)(nil)) {
		return jump.Node().End() < at.Node().Pos()
	}
	return false
}

// InBranch reports whether a test within the loop decides if a pass evaluates the cursor.
func InBranch(at, loop Cursor) bool {
	for c := at; c != loop; c = c.Parent() {
		shortCut := Under(c, edge.BinaryExpr_Y) && Binary(c.Parent().Node(), token.LAND, token.LOR) != nil
		if shortCut || Under(c, edge.IfStmt_Body, edge.IfStmt_Else, edge.SwitchStmt_Body, edge.TypeSwitchStmt_Body, edge.CommClause_Body) {
			return true
		}
	}
	return false
}

func (p *Pass) hasSlice(at Cursor) bool {
	for _, id := range Nodes[*ast.Ident](at) {
		if v := p.Var(id); v != nil && effects.Is[*types.Slice](v.Type()) {
			return true
		}
	}
	return false
}

// Steady reports whether the pure expression x has one value before, among and after the statements.
// It must be computed from numbers, strings and slices of them, in local variables and their fields.
func (p *Pass) Steady(x ast.Expr, stmts ...ast.Stmt) bool {
	steady := len(p.Of(x).Reads) == 0
	ast.Inspect(x, func(n ast.Node) bool {
		operand, _ := n.(ast.Expr)
		if _, closure := n.(*ast.FuncLit); closure {
			steady = false
		}
		root := p.RootVar(operand)
		if root != nil {
			steady = steady && p.keepsValue(operand, root, stmts)
		}
		return steady && root == nil
	})
	return steady
}

// keepsValue is Steady for a variable, or a chain of its fields.
func (p *Pass) keepsValue(x ast.Expr, root *types.Var, stmts []ast.Stmt) bool {
	changes := func(stmt ast.Stmt) bool { return Holds(stmt, root.Pos()) || p.AssignedIn(stmt, root) }
	if root.IsField() || p.Shared(root) || slices.ContainsFunc(stmts, changes) {
		return false
	}
	t := p.TypeOf(x)
	if list, ok := t.Underlying().(*types.Slice); ok {
		if t = list.Elem(); p.MayWrite(t, x, stmts...) != "" {
			return false
		}
	}
	if effects.HasReferences(t) || effects.Is[*types.Signature](t) {
		return false
	}
	for link := ast.Unparen(x); !p.Stable(link); {
		sel, ok := link.(*ast.SelectorExpr)
		if !ok {
			return false
		}
		s := p.TypesInfo.Selections[sel]
		if s == nil || len(s.Index()) > 1 || p.MayWrite(s.Type(), x, stmts...) != "" {
			return false
		}
		link = ast.Unparen(sel.X)
	}
	return true
}
