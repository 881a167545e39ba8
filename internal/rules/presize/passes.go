package presize

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

// passes returns how often a loop runs, at most. It is positive only if the loop runs at all.
func (f *filling) passes(loop rule.Cursor) (size, bool) {
	if stmt, ok := loop.Node().(*ast.ForStmt); ok {
		n, ok := f.counted(stmt)
		// The end is read again for each pass, and the loop may bring it nearer.
		n.generous = n.generous || ok && !f.isFixed(stmt.Cond.(*ast.BinaryExpr).Y) && !f.onlyAdds()
		return n, ok
	}
	x := ast.Unparen(loop.Node().(*ast.RangeStmt).X)
	if operand, ok := f.Conversion(x); ok && rule.IsString(f.TypeOf(operand).Underlying()) {
		x = operand
	}
	switch f.Callee(x) {
	case "strings.Split", "strings.SplitSeq":
		args := x.(*ast.CallExpr).Args
		if sep, _ := f.ConstString(args[1]); sep != "" && f.readable(args[0]) {
			text := fmt.Sprintf("%s.Count(%s, %s)+1", f.e.Import("strings"), f.e.Text(args[0]), f.e.Text(args[1]))
			return size{text: text, loose: true, operands: args, bounded: true, isInt: true}, true
		}
	}
	switch t := f.TypeOf(x).Underlying().(type) {
	case *types.Basic:
		if t.Info()&types.IsInteger != 0 {
			return f.upTo(x), f.readable(x)
		}
	case *types.Slice, *types.Map, *types.Array, *types.Pointer:
	case *types.Interface:
		if !isCollection(t) {
			return size{}, false
		}
	default:
		return size{}, false
	}
	runes := rule.IsString(f.TypeOf(x).Underlying()) // there may be fewer than bytes
	if f.readable(x) {
		n := f.length(x)
		n.generous = runes || effects.Is[*types.Map](f.TypeOf(x)) && !f.onlyAdds() // the loop may delete keys
		return n, true
	}
	_, isCall := x.(*ast.CallExpr)
	if !isCall || loop != f.loop || f.IsConst(x) {
		return size{}, false
	}
	name := rule.Camel(rule.NameOf(x.(*ast.CallExpr).Fun))
	if strings.HasPrefix(name, "findAll") {
		name = "matches"
	}
	items := f.e.Local(name, "items")
	n := size{text: "len(" + items + ")", prelude: []string{items + " := " + f.e.Text(x)}, generous: runes, bounded: true, isInt: true}
	f.e.Replace(x, items)
	f.e.BlockIf(f.Mentions(x, f.root), "the loop's range uses "+f.root.Name()+", which it fills")
	return n, true
}

// isFixed reports whether no call can change the count x.
func (f *filling) isFixed(x ast.Expr) bool {
	return f.Stable(x) || strings.HasSuffix(f.Callee(x), ").NumField")
}

// isCollection reports whether a constraint is a single slice or map type, as in S ~[]E.
func isCollection(constraint *types.Interface) bool {
	if constraint.NumEmbeddeds() != 1 {
		return false
	}
	t := constraint.EmbeddedType(0)
	if union, ok := t.(*types.Union); ok && union.Len() == 1 {
		t = union.Term(0).Type()
	}
	switch t.(type) {
	case *types.Slice, *types.Map:
		return true
	}
	return false
}

// readable reports whether x may be evaluated once more: it is cheap, and has no effects.
func (f *filling) readable(x ast.Expr) bool {
	for n := range ast.Preorder(x) {
		switch n := n.(type) {
		case *ast.CompositeLit, *ast.FuncLit:
			return false
		case *ast.CallExpr:
			cheap := f.TypesInfo.Types[n.Fun].IsType() || f.Callee(n) == "min" || f.measures(n)
			if !cheap || !effects.Is[*types.Basic](f.TypeOf(n)) {
				return false
			}
		}
	}
	return f.Pure(x)
}

func (f *filling) length(x ast.Expr) size {
	return size{text: "len(" + f.e.Text(x) + ")", operands: []ast.Expr{x}, bounded: true, isInt: true}
}

// upTo returns the number of integers from zero to x.
func (f *filling) upTo(x ast.Expr) size {
	_, binary := ast.Unparen(x).(*ast.BinaryExpr)
	t := types.Default(f.TypeOf(x))
	n := size{text: f.e.Text(x), loose: binary, operands: []ast.Expr{x}, bounded: f.isLength(x), isInt: types.Identical(t, types.Typ[types.Int])}
	value, constant := f.ConstInt(x)
	basic, _ := t.Underlying().(*types.Basic)
	switch {
	case constant && value > 0:
		n.bounded = value <= uncheckedCount
	case f.measures(x):
	default:
		n.guard, n.clamped = n.text+" > 0", "max("+n.text+", 0)"
		n.bounded = n.bounded || basic != nil && f.TypesSizes.Sizeof(basic) <= 2
	}
	return n
}

// isLength reports whether x is at most the length of something, give or take a constant.
func (f *filling) isLength(x ast.Expr) bool {
	if op := rule.Binary(ast.Unparen(x), token.ADD, token.SUB, token.QUO); op != nil {
		_, constant := f.ConstInt(op.Y)
		return constant && f.isLength(op.X)
	}
	if value, _ := f.Initializer(f.Var(x)); value != nil && f.Fixed(f.Var(x)) {
		return f.isLength(value)
	}
	return f.measures(x)
}

// measures reports whether x is the length of something, or the number of its fields.
func (f *filling) measures(x ast.Expr) bool {
	return rule.OneOf(f.Callee(x), "len", "(reflect.Value).Len", "(reflect.Value).NumField", "(reflect.Type).NumField")
}

// counted returns the passes of "for i := from; i < to; i += step", and of its reverse.
func (f *filling) counted(loop *ast.ForStmt) (size, bool) {
	init, test := rule.Assignment(loop.Init, token.DEFINE), rule.Binary(loop.Cond, rule.Comparisons...)
	if init == nil || test == nil {
		return size{}, false
	}
	i, from, to := f.Var(init.Lhs[0]), init.Rhs[0], test.Y
	counts := i != nil && f.Var(test.X) == i && !f.AssignedIn(loop.Body, i)
	fixedEnd := f.readable(to) && !f.Mentions(to, i) && !f.changesIn(to, loop.Body)
	if !counts || !fixedEnd || !f.readable(from) {
		return size{}, false
	}
	basic, _ := i.Type().Underlying().(*types.Basic)
	step := f.step(loop.Post, i)
	inclusive := test.Op == token.LEQ || test.Op == token.GEQ
	switch {
	case basic == nil || basic.Info()&types.IsInteger == 0:
		return size{}, false
	case step < 0 && (test.Op == token.GTR || test.Op == token.GEQ):
		from, to, step = to, from, -step
	case step <= 0 || test.Op != token.LSS && test.Op != token.LEQ:
		return size{}, false
	}
	start, constant := f.ConstInt(from)
	if diff := rule.Binary(ast.Unparen(to), token.SUB); diff != nil && inclusive && !f.IsConst(to) {
		if one, _ := f.ConstInt(diff.Y); one == 1 {
			to, inclusive = diff.X, false
		}
	}
	if first := map[bool]int64{false: 0, true: 1}[inclusive]; constant && step == 1 && start == first {
		return f.upTo(to), true
	}
	if basic.Kind() != types.Int && basic.Kind() != types.Int64 && basic.Info()&types.IsUnsigned == 0 {
		return size{}, false // the difference might wrap around
	}
	return f.span(from, to, inclusive, step, i.Type()), true
}

// span returns the number of steps between two bounds, or one more.
func (f *filling) span(from, to ast.Expr, inclusive bool, step int64, t types.Type) size {
	start, constant := f.ConstInt(from)
	n := size{
		text: f.e.Operand(to, token.ADD.Precedence()), loose: true, operands: []ast.Expr{from, to},
		guard:   f.e.Text(from) + " < " + f.e.Text(to),
		bounded: constant && f.isLength(to), isInt: types.Identical(t, types.Typ[types.Int]),
	}
	if inclusive {
		n.guard = f.e.Text(from) + " <= " + f.e.Text(to)
	}
	if f.IsConst(from) && f.IsConst(to) {
		end, _ := f.ConstInt(to)
		if n.guard, n.bounded = "", end-start <= uncheckedCount; end <= start {
			f.e.Block("the loop hardly runs")
		}
	}
	switch {
	case !constant || start != 0:
		n.text += " - " + f.e.Operand(from, token.MUL.Precedence())
	case step > 1:
		n.text, n.loose = f.e.Operand(to, token.MUL.Precedence()), false
	}
	if step > 1 {
		n.text, n.loose, n.generous = fmt.Sprintf("%s/%d+1", n.factor(), step), true, true
	} else if inclusive {
		n.text += "+1"
	}
	return n
}

// step returns what post adds to i, or zero.
func (f *filling) step(post ast.Stmt, i *types.Var) int64 {
	switch post := post.(type) {
	case *ast.IncDecStmt:
		if f.Var(post.X) == i {
			return map[token.Token]int64{token.INC: 1, token.DEC: -1}[post.Tok]
		}
	case *ast.AssignStmt:
		if n, ok := f.ConstInt(post.Rhs[0]); ok && f.Var(post.Lhs[0]) == i {
			return map[token.Token]int64{token.ADD_ASSIGN: n, token.SUB_ASSIGN: -n}[post.Tok]
		}
	}
	return 0
}
