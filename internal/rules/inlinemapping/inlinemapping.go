package inlinemapping

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the inline-mapping rule.
var Rule = rule.New("inline-mapping", report.Compute, run)

// As in strings.Map, the function is called once for each character, an invalid byte comes out as
// U+FFFD, and an input that does not change is the result.
const source = `// %[1]s is strings.Map with %[2]s, which the compiler can inline here.
func %[1]s(s string) string {
	%[3]sfor i, c := range s {
		r := %[4]s(c)
		if r == c && c != %[6]s.RuneError {
			continue
		}
		var b %[5]s.Builder
		b.Grow(len(s) + %[6]s.UTFMax)
		b.WriteString(s[:i])
		for j, c := range s[i:] {
			if j > 0 { // the first is mapped already
				r = %[4]s(c)
			}
			if r >= %[6]s.RuneSelf {
				b.WriteRune(r)
			} else if r >= 0 {
				b.WriteByte(byte(r))
			}
		}
		return b.String()
	}
	return s
}`

var locals = []string{"s", "b", "i", "j", "c", "r", "mapping"}

// maxNodes is about the largest named function that the compiler inlines.
const maxNodes = 80

func run(p *rule.Pass) {
	for at, call := range p.Calls("strings.Map") {
		if rule.IsDelayed(at) || p.RunsOnce(at) {
			continue
		}
		e := p.Edit(at)
		strings, utf8 := e.Import("strings"), e.Import("unicode/utf8")
		var name string
		switch fn := ast.Unparen(call.Args[0]).(type) {
		case *ast.Ident:
			if !isShort(p, fn) {
				continue
			}
			name = rule.Camel("map", fn.Name)
			name = e.Helper(name, fmt.Sprintf(source, name, fn.Name, "", fn.Name, "strings", "utf8"), "strings", "unicode/utf8")
		case *ast.FuncLit:
			if !p.Movable(fn) {
				continue
			}
			name = e.Global(rule.Camel("map", rule.FunctionName(at), "runes"))
			e.Declare(fmt.Sprintf(source, name, "one fixed function", "mapping := "+e.Text(fn)+"\n", "mapping", strings, utf8))
		default:
			continue
		}
		for _, needed := range append(outerNames(p, call.Args[0]), strings, utf8) {
			e.BlockIf(slices.Contains(locals, needed), "a variable of the new function would hide "+needed)
		}
		e.Needs("go1.10", "strings.Builder")
		e.Cost(call)
		e.ReplaceRange(call.Pos(), call.Args[1].Pos(), name+"(")
		e.Done("call the mapping function directly")
	}
}

// isShort reports whether id names a function of the package that is likely to be inlined.
func isShort(p *rule.Pass, id *ast.Ident) bool {
	fn, _ := p.TypesInfo.Uses[id].(*types.Func)
	decl := p.DeclOf(fn)
	// The type arguments of a generic one may come from the parameter of strings.Map.
	return decl.Valid() && fn.Signature().TypeParams() == nil && len(slices.Collect(decl.Preorder())) <= maxNodes
}

// outerNames returns the names in x that are declared outside it.
func outerNames(p *rule.Pass, x ast.Expr) (names []string) {
	for n := range ast.Preorder(x) {
		id, _ := n.(*ast.Ident)
		if obj := p.TypesInfo.Uses[id]; obj != nil && !rule.Holds(x, obj.Pos()) {
			names = append(names, id.Name)
		}
	}
	return names
}
