package rule

import (
	"go/ast"
	"go/constant"
	"go/types"
	"strconv"
	"strings"
)

// Constant returns the value of a string that never varies, and source for it that is valid at
// package level. Besides constants it accepts variables that are set once, to such a string.
// The edit removes a local variable or constant that has no other use.
func (e *Edit) Constant(x ast.Expr) (source, value string, ok bool) {
	p := e.pass
	if tv := p.TypesInfo.Types[x]; tv.Value != nil {
		if value, ok = p.ConstString(x); !ok || tv.Value.Kind() != constant.String {
			return "", "", false
		}
		if p.Movable(x) {
			return e.Text(x), value, true
		}
		if init, stmt := e.soleConstant(x); init != nil {
			e.Delete(stmt)
			return e.Constant(init)
		}
		return Quote(value), value, true
	}
	switch x := ast.Unparen(x).(type) {
	case *ast.BinaryExpr:
		left, a, leftOK := e.Constant(x.X)
		right, b, rightOK := e.Constant(x.Y)
		return left + " + " + right, a + b, leftOK && rightOK
	case *ast.Ident:
		v := p.Var(x)
		if value, ok := p.ConstString(e.Unchanging(v)); ok {
			return x.Name, value, true
		}
		init, stmt := p.SoleUse(v)
		if init == nil {
			return "", "", false
		}
		e.Delete(stmt.Node())
		return e.Constant(init)
	}
	return "", "", false
}

// soleConstant returns the value and the declaration of the local constant x, if x is its only use.
func (e *Edit) soleConstant(x ast.Expr) (ast.Expr, ast.Stmt) {
	id, _ := x.(*ast.Ident)
	obj := e.pass.TypesInfo.Uses[id]
	def, ok := e.pass.Def(obj)
	if !ok || len(e.pass.Uses(obj)) != 1 {
		return nil, nil
	}
	spec, decl := def.Parent().Node().(*ast.ValueSpec), def.Parent().Parent()
	stmt, local := decl.Parent().Node().(*ast.DeclStmt)
	alone := len(spec.Values) == 1 && len(decl.Node().(*ast.GenDecl).Specs) == 1
	if !local || !alone || !InList(decl.Parent()) {
		return nil, nil
	}
	return spec.Values[0], stmt
}

// Unchanging returns the initializer of a private package variable that nothing assigns, or nil.
// A value that the edit hoists may use the variable.
func (e *Edit) Unchanging(v *types.Var) ast.Expr {
	p := e.pass
	private := v != nil && v.Kind() == types.PackageVar && !v.Exported()
	if !private || p.UsedElsewhere(v.Name()) || !All(p.Uses(v), p.IsRead) {
		return nil
	}
	def, _ := p.Def(v)
	spec := def.Parent().Node().(*ast.ValueSpec)
	if len(spec.Values) != len(spec.Names) {
		return nil
	}
	e.needs = append(e.needs, v)
	return spec.Values[def.ParentEdgeIndex()]
}

// Quote returns the more readable of the two literals for s.
func Quote(s string) string {
	if strings.ContainsAny(s, `"\`) && strconv.CanBackquote(s) && !strings.Contains(s, "\t") {
		return "`" + s + "`"
	}
	return strconv.Quote(s)
}

// HasComments reports whether there is a comment within the node at the cursor.
func (p *Pass) HasComments(at Cursor) bool {
	for range p.Edit(at).comments(at.Node().Pos(), at.Node().End()) {
		return true
	}
	return false
}

// Commented reports whether a comment above or beside stmt would be left with nothing to describe.
func (p *Pass) Commented(stmt Cursor) bool {
	first, last := p.Fset.Position(stmt.Node().Pos()).Line, p.Fset.Position(stmt.Node().End()).Line
	for _, group := range File(stmt).Comments {
		if line := p.Fset.Position(group.End()).Line; line == last || line == first-1 {
			return true
		}
	}
	return false
}
