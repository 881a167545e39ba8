package plainmatch

import (
	"fmt"
	"go/ast"
	"go/token"
	"strings"
	"unicode"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/rules/charset"
	"github.com/hone/hone/internal/rules/rule"
)

const indexSource = `// %[1]s is %[2]s.IndexAny(s, %[3]s), without building that set on each call.
func %[1]s(s %[4]s) int {
	for i := 0; i < len(s); i++ {
		if c := s[i]; %[5]s {
			return i
		}
	}
	return -1
}`

// anyOf rewrites IndexAny and ContainsAny. A byte of ASCII is never part of another character, valid or not.
func (s site) anyOf() {
	pkg, name, _ := strings.Cut(s.Callee(s.call), ".")
	typ := map[string]string{"strings": "string", "bytes": "[]byte"}[pkg]
	if typ == "" || !rule.OneOf(name, "IndexAny", "ContainsAny") {
		return
	}
	literal, spelled := s.call.Args[1].(*ast.BasicLit)
	chars, _ := s.ConstString(s.call.Args[1])
	set, ascii := charset.Of(chars)
	if single := len(chars) == 1; !spelled || !ascii || single || !set.Readable() { // the library is faster for one
		return
	}
	kind := "Delimiter"
	if strings.TrimSpace(chars) == "" {
		kind = "Space"
	} else if strings.ContainsFunc(chars, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		kind = "Marker"
	}
	index := s.e.Global("index"+kind, rule.Camel("index", rule.FunctionName(s.at), kind))
	s.e.Claim(literal)
	s.e.Declare(fmt.Sprintf(indexSource, index, pkg, rule.Quote(chars), typ, set.Test("c")))
	text := index + "(" + s.e.Text(s.call.Args[0]) + ")"
	switch parent := s.at.Parent(); {
	case name == "IndexAny":
		s.e.ReplaceExpr(s.at, text)
	case rule.Under(s.at, edge.UnaryExpr_X):
		s.e.ReplaceExpr(parent, text+" < 0")
	case rule.Binary(parent.Node(), token.EQL, token.NEQ) != nil:
		s.e.ReplaceExpr(s.at, "("+text+" >= 0)")
	default:
		s.e.ReplaceExpr(s.at, text+" >= 0")
	}
	s.e.Done("look for the characters with plain code")
}
