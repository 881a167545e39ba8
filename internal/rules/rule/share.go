package rule

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"
)

// OnlyReceives reports whether the value at the cursor, or v if that is the variable which it
// initializes, is only ever the receiver of methods that allow accepts. It follows the value into
// the functions of this package that it is passed to. Such a value is never kept or compared, so
// one copy can serve every call.
func (p *Pass) OnlyReceives(at Cursor, v *types.Var, allow func(method string) bool) bool {
	seen := map[*types.Var]bool{}
	var harmless func(use Cursor) bool
	allHarmless := func(v *types.Var) bool {
		if seen[v] {
			return true
		}
		seen[v] = true
		return !slices.ContainsFunc(p.Uses(v), func(use Cursor) bool { return !harmless(use) })
	}
	harmless = func(use Cursor) bool {
		use = use.UnparenEnclosing()
		if use.ParentEdgeKind() == edge.SelectorExpr_X {
			return allow(use.Parent().Node().(*ast.SelectorExpr).Sel.Name)
		}
		param := p.Parameter(use)
		return param != nil && allHarmless(param)
	}
	if v != nil {
		return allHarmless(v)
	}
	return harmless(at)
}

// Parameter returns the parameter of a function of this package that receives the argument.
func (p *Pass) Parameter(arg Cursor) *types.Var {
	kind, i := arg.ParentEdge()
	if kind != edge.CallExpr_Args {
		return nil
	}
	call := arg.Parent().Node().(*ast.CallExpr)
	fn := typeutil.StaticCallee(p.TypesInfo, call)
	if fn == nil || p.Callee(call) == "" || p.Body(fn) == nil {
		return nil
	}
	params := fn.Signature().Params()
	if fn.Signature().Variadic() && i >= params.Len()-1 || !types.Identical(params.At(i).Type(), p.TypesInfo.TypeOf(call.Args[i])) {
		return nil
	}
	return params.At(i)
}

// Constant returns the value of a string that never varies, and source for it that is valid at
// package level. Besides constants it accepts local variables that are set once, to such a string:
// the edit removes a variable that has no other use.
func (e *Edit) Constant(x ast.Expr) (source, value string, ok bool) {
	p := e.pass
	if tv := p.TypesInfo.Types[x]; tv.Value != nil {
		if value, ok = p.ConstString(x); !ok || tv.Value.Kind() != constant.String {
			return "", "", false
		}
		if p.Movable(x) {
			return e.Text(x), value, true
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
		init, stmt := p.Initializer(v)
		if init == nil || !p.Fixed(v) || !InList(stmt) || len(p.Uses(v)) != 1 {
			return "", "", false
		}
		e.Delete(stmt.Node())
		return e.Constant(init)
	}
	return "", "", false
}

// Initializer returns the expression and the statement that declare v as [Pass.Defines] has it, or nil.
func (p *Pass) Initializer(v *types.Var) (ast.Expr, Cursor) {
	if v == nil {
		return nil, Cursor{}
	}
	def, ok := p.Def(v)
	if !ok {
		return nil, Cursor{}
	}
	value, _ := def.Parent().LastChild()
	if spec, ok := def.Parent().Node().(*ast.ValueSpec); ok && len(spec.Values) == 1 {
		value = def.Parent().Child(spec.Values[0])
	}
	if defined, stmt := p.Defines(value); defined == v && value != def {
		return value.Node().(ast.Expr), stmt
	}
	return nil, Cursor{}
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
