package foldcase

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the fold-case rule.
var Rule = rule.New("fold-case", report.Conversion, run)

const equalSource = `
// equalLower reports whether strings.ToLower(a) == strings.ToLower(b), which EqualFold does not.
func equalLower(a, b string) bool {
	for a != "" && b != "" {
		ra, na := utf8.DecodeRuneInString(a)
		rb, nb := utf8.DecodeRuneInString(b)
		if ra != rb && unicode.ToLower(ra) != unicode.ToLower(rb) {
			return false
		}
		a, b = a[na:], b[nb:]
	}
	return a == b
}`

const intoSource = `
// lowerInto is strings.ToLower with the result in buf, if it fits.
func lowerInto(buf []byte, s string) []byte {
	if len(s) > cap(buf) {
		buf = make([]byte, 0, len(s))
	}
	for _, r := range s {
		switch {
		case r >= utf8.RuneSelf:
			buf = utf8.AppendRune(buf, unicode.ToLower(r))
		case 'A' <= r && r <= 'Z':
			buf = append(buf, byte(r-'A'+'a'))
		default:
			buf = append(buf, byte(r))
		}
	}
	return buf
}`

var forBytes = strings.NewReplacer(
	"equalLower", "equalLowerBytes", "strings.ToLower(a) == strings.ToLower(b)", "a and b are equal after bytes.ToLower", "which EqualFold does not", "unlike EqualFold", "b string", "b []byte",
	`a != "" && b != ""`, "len(a) > 0 && len(b) > 0", "InString", "", "return a == b", "return len(a) == len(b)")

var inUpperCase = strings.NewReplacer("Lower", "Upper", "lower", "upper", "'A'", "'a'", "'Z'", "'z'", "'a'", "'A'")

var searches = []string{"strings.Contains", "strings.HasPrefix", "strings.HasSuffix", "strings.Index", "strings.Count"}

// A mapping is one call of ToLower or ToUpper.
type mapping struct {
	*rule.Pass
	e     *rule.Edit
	at    rule.Cursor
	call  *ast.CallExpr
	upper bool
}

func run(p *rule.Pass) {
	done := map[rule.Cursor]bool{}
	for at, call := range p.Calls("strings.ToLower", "strings.ToUpper", "bytes.ToLower", "bytes.ToUpper") {
		m := mapping{p, p.Edit(at), at.UnparenEnclosing(), call, strings.HasSuffix(p.Callee(call), "Upper")}
		if done[m.at.Parent()] {
			continue
		}
		text := rule.IsString(p.TypeOf(call))
		if m.compareBytes() || text && (m.compare() || m.search()) {
			done[m.at.Parent()] = true
			m.e.Cost(m.at.Parent().Node())
		} else if !text || !m.onStack() {
			continue
		}
		m.e.Done("compare the text without allocating a copy in one case")
	}
}

func (m mapping) helper(name, source string) string {
	if m.upper {
		name, source = inUpperCase.Replace(name), inUpperCase.Replace(source)
	}
	return m.e.Helper(name, source, "unicode", "unicode/utf8")
}

// mapped returns the operand of x if x is a call like this one.
func (m mapping) mapped(x ast.Expr) (ast.Expr, bool) {
	if m.Callee(x) != m.Callee(m.call) {
		return nil, false
	}
	return ast.Unparen(x).(*ast.CallExpr).Args[0], true
}

// compare rewrites a test for equality with another mapped string, or with a constant in that case.
func (m mapping) compare() bool {
	test := rule.Binary(m.at.Parent().Node(), token.EQL, token.NEQ)
	if test == nil || !types.Identical(types.Default(m.TypeOf(test)), types.Typ[types.Bool]) { // a call is no named bool
		return false
	}
	other := test.Y
	if other == m.at.Node() {
		other = test.X
	}
	convert, odd := strings.ToLower, "si" // ſ folds to s but is lower case; İ lowers to i but does not fold to it
	if m.upper {
		convert, odd = strings.ToUpper, "KI"
	}
	operand, isMapped := m.mapped(other)
	constant, isConstant := m.ConstString(other)
	var function string
	switch {
	case isMapped && m.Independent(m.call.Args[0], operand):
		function, other = m.helper("equalLower", equalSource), operand
	case !isConstant || convert(constant) != constant: // ToLower(s) == "Go" is never true
		return false
	case strings.ContainsAny(constant, odd) || strings.ContainsFunc(constant, func(r rune) bool { return r > '~' }):
		function = m.helper("equalLower", equalSource)
	default:
		function = m.e.Import("strings") + ".EqualFold"
	}
	if test.Op == token.NEQ {
		function = "!" + function
	}
	m.e.Replace(test, function+"("+m.e.Text(m.call.Args[0])+", "+m.e.Text(other)+")")
	return true
}

// compareBytes rewrites bytes.Equal of two mapped slices.
func (m mapping) compareBytes() bool {
	test, ok := m.at.Parent().Node().(*ast.CallExpr)
	if !ok || m.Callee(test) != "bytes.Equal" || test.Args[0] != m.at.Node() || rule.IsDelayed(m.at.Parent()) {
		return false
	}
	// The first slice was copied before the second was evaluated.
	other, isMapped := m.mapped(test.Args[1])
	if !isMapped || !m.Pure(other) {
		return false
	}
	equal := m.helper("equalLowerBytes", forBytes.Replace(equalSource))
	m.e.Replace(test, equal+"("+m.e.Text(m.call.Args[0])+", "+m.e.Text(other)+")")
	return true
}

func (m mapping) into(x ast.Expr, size string) string {
	return m.helper("lowerInto", intoSource) + "(make([]byte, 0, " + size + "), " + m.e.Text(x) + ")"
}

// search rewrites Contains and the like as their twins for bytes.
func (m mapping) search() bool {
	call, ok := m.at.Parent().Node().(*ast.CallExpr)
	searched := ok && slices.Contains(searches, m.Callee(call)) && call.Args[0] == m.at.Node()
	if !searched || !m.GoAtLeast(m.at, "go1.18") {
		return false
	}
	needle := "[]byte(" + m.e.Text(call.Args[1]) + ")"
	if operand, ok := m.mapped(call.Args[1]); ok {
		needle = m.into(operand, "64")
	} else if !m.Dissolves(m.at.Parent(), call.Args[1]) {
		return false
	}
	m.e.Replace(call, m.e.Import("bytes")+strings.TrimPrefix(m.Callee(call), "strings")+"("+m.into(m.call.Args[0], "256")+", "+needle+")")
	return true
}

// onStack rewrites a result that is only compared or looked up. The compiler converts the bytes
// without a copy there, or on the stack if a variable holds a short result.
func (m mapping) onStack() bool {
	uses := []rule.Cursor{m.at}
	if v, _ := m.Defines(m.at); v != nil {
		uses = m.Uses(v)
	}
	if !m.GoAtLeast(m.at, "go1.18") || slices.ContainsFunc(uses, func(use rule.Cursor) bool { return !m.onlyReads(use) }) {
		return false
	}
	m.e.Replace(m.call, "string("+m.into(m.call.Args[0], "64")+")")
	return true
}

func (m mapping) onlyReads(use rule.Cursor) bool {
	switch parent := use.Parent().Node().(type) {
	case *ast.BinaryExpr:
		return parent.Op.Precedence() == token.EQL.Precedence()
	case *ast.CallExpr:
		return use != m.at && slices.Contains(searches, m.Callee(parent))
	}
	return use.ParentEdgeKind() == edge.SwitchStmt_Tag || m.IsMapLookup(use)
}
