package returninput

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

// A pass is the loop's body, followed for one character. As it may change nothing but out, each
// pass finds the state as the first one did.
type pass struct {
	*copier
	value   rune         // utf8.RuneSelf stands for all beyond ASCII
	names   []*types.Var // that hold it
	written int
}

// An end is how some statements end.
type end int

const (
	unknown end = iota // they do more than write the character, or cannot be followed
	fallsOff
	continues
)

// copies reports whether the body writes the character once, and does nothing else.
func (c *copier) copies(value rune) bool {
	p := &pass{copier: c, value: value, names: []*types.Var{c.char}}
	return p.statements(c.body.List) != unknown && p.written == 1
}

func (p *pass) statements(list []ast.Stmt) end {
	for _, stmt := range list {
		if how := p.statement(stmt); how != fallsOff {
			return how
		}
	}
	return fallsOff
}

func (p *pass) statement(stmt ast.Stmt) end {
	switch stmt := stmt.(type) {
	case nil:
		return fallsOff
	case *ast.BlockStmt:
		return p.statements(stmt.List)
	case *ast.BranchStmt:
		if stmt.Tok == token.CONTINUE && stmt.Label == nil {
			return continues
		}
	case *ast.ExprStmt:
		if write, ok := p.methodOfOut(stmt.X, "WriteByte", "WriteRune"); ok {
			return p.write(write.Args[0])
		}
	case *ast.AssignStmt:
		return p.assign(stmt)
	case *ast.IfStmt:
		if p.statement(stmt.Init) == unknown {
			return unknown
		}
		if holds, known := p.test(stmt.Cond); known && holds {
			return p.statement(stmt.Body)
		} else if known {
			return p.statement(stmt.Else)
		}
	case *ast.SwitchStmt:
		if p.statement(stmt.Init) != unknown {
			return p.choose(stmt)
		}
	}
	return unknown
}

// methodOfOut returns x if it calls one of the named methods of out.
func (c *copier) methodOfOut(x ast.Expr, names ...string) (*ast.CallExpr, bool) {
	call, ok := x.(*ast.CallExpr)
	if !ok || c.Callee(call) == "" || !c.isBuilder() {
		return nil, false
	}
	sel, ok := call.Fun.(*ast.SelectorExpr)
	return call, ok && c.Var(sel.X) == c.out && slices.Contains(names, sel.Sel.Name)
}

func (p *pass) write(x ast.Expr) end {
	if !p.isChar(x) {
		return unknown
	}
	p.written++
	return fallsOff
}

// assign follows a new name for the character, an append of it, or a setting of the state to what it is.
func (p *pass) assign(stmt *ast.AssignStmt) end {
	v, value := p.Var(stmt.Lhs[0]), stmt.Rhs[0]
	if len(stmt.Lhs) > 1 || v == nil {
		return unknown
	}
	switch call, _ := value.(*ast.CallExpr); {
	case stmt.Tok == token.DEFINE && p.isChar(value):
		p.names = append(p.names, v)
		return fallsOff
	case stmt.Tok != token.ASSIGN:
	case v == p.out && call != nil && p.Callee(call) == "append":
		if len(call.Args) == 2 && p.Var(call.Args[0]) == p.out {
			return p.write(call.Args[1])
		}
	case p.state[v] != nil:
		if same, known := p.compare(stmt.Lhs[0], token.EQL, value); known && same {
			return fallsOff
		}
	}
	return unknown
}

func (p *pass) choose(stmt *ast.SwitchStmt) end {
	if stmt.Tag != nil && p.constant(stmt.Tag) == nil {
		return unknown
	}
	var otherwise []ast.Stmt
	for _, s := range stmt.Body.List {
		clause := s.(*ast.CaseClause)
		if clause.List == nil {
			otherwise = clause.Body
		}
		for _, x := range clause.List {
			holds, known := p.test(x)
			if stmt.Tag != nil {
				holds, known = p.compare(stmt.Tag, token.EQL, x)
			}
			if !known {
				return unknown
			}
			if holds {
				return p.statements(clause.Body)
			}
		}
	}
	return p.statements(otherwise)
}

// isChar reports whether x has the character's value. Only ASCII is the same as a byte and as a rune.
func (p *pass) isChar(x ast.Expr) bool {
	ascii := p.value < utf8.RuneSelf
	if operand, ok := p.Conversion(x); ok {
		return ascii && effects.HasInfo(p.TypeOf(x), types.IsInteger) && p.isChar(operand)
	}
	if element, ok := ast.Unparen(x).(*ast.IndexExpr); ok {
		indexed := p.Var(element.X) == p.text && p.index != nil && p.Var(element.Index) == p.index
		return indexed && (ascii || !p.runes)
	}
	return p.Var(x) != nil && slices.Contains(p.names, p.Var(x))
}

// constant returns the value of a boolean or an integer, or nil if it is not known.
func (p *pass) constant(x ast.Expr) constant.Value {
	switch {
	case p.isChar(x):
		return constant.MakeInt64(int64(p.value))
	case p.IsConst(x) && p.SameEverywhere(x) && effects.HasInfo(p.TypeOf(x), types.IsBoolean|types.IsInteger):
		return p.TypesInfo.Types[x].Value
	}
	return p.state[p.Var(x)]
}

func (p *pass) compare(x ast.Expr, op token.Token, y ast.Expr) (holds, known bool) {
	a, b := p.constant(x), p.constant(y)
	if a == nil || b == nil || a.Kind() != b.Kind() {
		return false, false
	}
	// One value stands for all beyond ASCII only against values that are not.
	isWide := func(v constant.Value) bool { return constant.Compare(v, token.GEQ, constant.MakeInt64(utf8.RuneSelf)) }
	if (p.isChar(x) || p.isChar(y)) && isWide(a) && isWide(b) {
		return false, false
	}
	return constant.Compare(a, op, b), true
}

var predicates = map[string]func(rune) bool{
	"unicode.IsUpper": unicode.IsUpper, "unicode.IsLower": unicode.IsLower, "unicode.IsLetter": unicode.IsLetter, "unicode.IsDigit": unicode.IsDigit,
	"unicode.IsSpace": unicode.IsSpace, "unicode.IsControl": unicode.IsControl, "unicode.IsPrint": unicode.IsPrint, "unicode.IsPunct": unicode.IsPunct,
}

// test returns the value of a condition. If that is known, evaluating it has no effect.
func (p *pass) test(x ast.Expr) (holds, known bool) {
	if value := p.constant(x); value != nil && value.Kind() == constant.Bool {
		return constant.BoolVal(value), true
	}
	switch x := ast.Unparen(x).(type) {
	case *ast.UnaryExpr:
		holds, known = p.test(x.X)
		return !holds, known && x.Op == token.NOT
	case *ast.CallExpr:
		if is := predicates[p.Callee(x)]; is != nil && p.value < utf8.RuneSelf && p.isChar(x.Args[0]) {
			return is(p.value), true
		}
	case *ast.BinaryExpr:
		if slices.Contains(rule.Comparisons, x.Op) {
			return p.compare(x.X, x.Op, x.Y)
		}
		if !rule.OneOf(x.Op, token.LAND, token.LOR) {
			return false, false
		}
		decisive := x.Op == token.LOR
		left, leftKnown := p.test(x.X)
		if leftKnown && left == decisive {
			return left, true
		}
		// As in "i > 0 && unicode.IsUpper(r)", the right side may decide alone.
		holds, known = p.test(x.Y)
		return holds, known && (leftKnown || holds == decisive && p.Total(x.X))
	}
	return false, false
}
