package parts

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"strings"

	"github.com/hone/hone/internal/rules/rule"
)

// A template is a format that may have one width or precision which is known only at run time.
type template struct {
	format string // with hole in the place of that number
	count  string // the source that yields it
	adopt  func() // makes the edits without which count is not valid, or the old format is left unused
}

const hole = "\x00"

const notConstant = "the format is not known to be constant"

// template works out the format x. That of a nested call must be the same each time.
func (t *text) template(x ast.Expr, nested bool) (found template, refusal string) {
	if _, imported := ast.Unparen(x).(*ast.SelectorExpr); imported && t.IsConst(x) {
		return found, "the format belongs to another package"
	}
	value, def := t.SoleUse(t.Var(x))
	if format, ok := t.ConstString(x); ok {
		return template{format: format, adopt: func() {}}, ""
	}
	if format, ok := t.ConstString(value); ok {
		return template{format: format, adopt: func() { t.e.Delete(def.Node()) }}, ""
	}
	ok := false
	switch {
	case nested:
	case value != nil:
		found, ok = t.built(value, def)
	case t.Var(x) != nil:
		found, ok = t.chosen(t.Var(x))
	default:
		found, ok = t.built(x, rule.Cursor{})
	}
	if !ok || strings.Count(found.format, hole) != 1 {
		return found, notConstant
	}
	return found, ""
}

// chosen recognizes a variable that is given formats which differ only in one number, and makes it hold that:
//
//	f := "%.0f %s"            precision := 0
//	if small {          =>    if small {
//		f = "%.1f %s"             precision = 1
//	}                         }
func (t *text) chosen(v *types.Var) (template, bool) {
	first, def := t.Initializer(v)
	if first == nil || t.Shared(v) {
		return template{}, false
	}
	stmts, values := []ast.Node{def.Node()}, []ast.Expr{first}
	for _, use := range t.Uses(v) {
		if assign := rule.Assignment(use.Parent().Node(), token.ASSIGN); assign != nil && !t.IsRead(use) {
			stmts, values = append(stmts, assign), append(values, assign.Rhs[0])
		}
	}
	format, _ := t.ConstString(first)
	if len(stmts) != len(t.Uses(v)) { // it is used for something else too
		return template{}, false
	}
	for _, number := range verbNumber.FindAllStringSubmatchIndex(format, -1) {
		before, after := format[:number[2]], format[number[3]:]
		alike := regexp.MustCompile("^" + regexp.QuoteMeta(strings.ToValidUTF8(before, "")) + "(0|[1-9][0-9]?)" + regexp.QuoteMeta(strings.ToValidUTF8(after, "")) + "$")
		numberIn := func(x ast.Expr) []string { s, _ := t.ConstString(x); return alike.FindStringSubmatch(s) }
		if !rule.All(values, func(x ast.Expr) bool { return numberIn(x) != nil }) {
			continue
		}
		name := t.e.Local(map[bool]string{true: "precision", false: "width"}[strings.HasSuffix(before, ".")], "digits")
		return template{before + hole + after, name, func() {
			t.e.Replace(stmts[0], name+" := "+numberIn(first)[1])
			for i := 1; i < len(stmts); i++ {
				t.e.Replace(stmts[i], name+" = "+numberIn(values[i])[1])
			}
		}}, true
	}
	return template{}, false
}

// verbNumber matches what may be a width or a precision.
var verbNumber = regexp.MustCompile(`[-%.]0??(0|[1-9][0-9]*)(?:\b|[a-zA-Z])`)

// built recognizes a format that is made around one number, there or by the statement def just above:
//
//	f := fmt.Sprintf("%%.%df", digits)
//	return fmt.Sprintf(f, x)
//
// fmt prints an error for a number that is negative or huge, so the old code stays for those.
func (t *text) built(x ast.Expr, def rule.Cursor) (template, bool) {
	stmt := t.at
	for !rule.InList(stmt) {
		stmt = stmt.Parent()
	}
	_, returns := stmt.Node().(*ast.ReturnStmt)
	_, calls := stmt.Node().(*ast.ExprStmt)
	branches := returns || calls || rule.Assignment(stmt.Node(), token.ASSIGN, token.ADD_ASSIGN) != nil
	above, _ := stmt.PrevSibling()
	adjacent := !def.Valid() || above == def // so the number is still the same
	if !branches || !adjacent || isFallback(stmt) {
		return template{}, false
	}
	maker := &text{Pass: t.Pass, e: t.Edit(t.at), at: t.at} // whose edits are dropped
	maker.flatten(x, true)
	var found template
	for _, p := range maker.parts {
		constant, isConstant := t.ConstString(p.x)
		decimal := *p == part{kind: integer, x: p.x, number: 10, nested: p.nested}
		switch {
		case p.kind == literal, isConstant && *p == part{kind: verbatim, x: p.x, nested: p.nested}:
			found.format += p.text + constant
		case decimal && t.Settled(p.x) && t.TypeOf(p.x) == types.Typ[types.Int]:
			found.format, found.count = found.format+hole, t.e.Operand(p.x, token.UnaryPrec)
		default:
			return found, false
		}
	}
	found.adopt = func() {
		lines := []string{fmt.Sprintf("if %s < 0 || %[1]s > 1e6 { // fmt prints an error for such a number", found.count)}
		if def.Valid() {
			lines = append(lines, t.e.Text(def.Node()))
			t.e.Delete(def.Node())
		}
		if lines = append(lines, t.e.Text(stmt.Node()), "}"); !returns {
			lines[len(lines)-1] = "} else {"
			t.e.CloseBlock(stmt.Node())
		}
		t.e.InsertBefore(stmt.Node(), lines...)
	}
	return found, found.count != ""
}

// isFallback recognizes the old code that an earlier edit kept.
func isFallback(stmt rule.Cursor) bool {
	guard, ok := stmt.Parent().Parent().Node().(*ast.IfStmt)
	return ok && strings.HasSuffix(types.ExprString(guard.Cond), "> 1e6")
}

// isFormat reports whether the text at the cursor is made only to be a format. It is left as it is,
// to be read with the call that it is for.
func isFormat(p *rule.Pass, at rule.Cursor) bool {
	if v, _ := p.Defines(at); len(p.Uses(v)) == 1 {
		at = p.Uses(v)[0]
	}
	call, _ := at.Parent().Node().(ast.Expr)
	switch p.Callee(call) {
	case "fmt.Sprintf", "fmt.Errorf":
		return at.ParentEdgeIndex() == 0
	case "fmt.Fprintf", "fmt.Appendf":
		return at.ParentEdgeIndex() == 1
	}
	return false
}
