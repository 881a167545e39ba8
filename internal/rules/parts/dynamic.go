package parts

import (
	"fmt"
	"go/ast"
	"go/types"

	"github.com/hone/hone/internal/rules/rule"
)

const switchSource = `
// %[1]s is %[2]s, with a short cut for the commonest types.
func %[1]s(v %[3]s) string {
	switch v := v.(type) {
	%[4]sdefault:
		return %[2]s
	}
}`

// A type that is defined from one of these may have methods, and is left to fmt.
const (
	integerCases = "case int:\nreturn strconv.Itoa(v)\ncase int64:\nreturn strconv.FormatInt(v, 10)\n"
	otherCases   = "case float64:\nreturn strconv.FormatFloat(v, 'g', -1, 64)\ncase bool:\nreturn strconv.FormatBool(v)\n"
)

// loneAny recognizes a call that formats only x, which may hold a value of any type. Otherwise x is nil.
func (t *text) loneAny(call *ast.CallExpr) (format string, x ast.Expr) {
	switch name := t.Callee(call); {
	case name == "fmt.Sprint" && len(call.Args) == 1:
		format, x = "%v", call.Args[0]
	case name == "fmt.Sprintf" && len(call.Args) == 2:
		if literal, ok := call.Args[0].(*ast.BasicLit); ok {
			format, _ = t.ConstString(literal)
		}
		x = call.Args[1]
	}
	// Within a type switch, as in the helper itself, the common types have had their turn.
	if !rule.OneOf(format, "%v", "%s", "%d") || call.Ellipsis.IsValid() || rule.Inside(t.at, (*ast.TypeSwitchStmt)(nil)) {
		return "", nil
	}
	if set, ok := t.TypeOf(x).Underlying().(*types.Interface); !ok || set.NumMethods() > 0 {
		return "", nil
	}
	return format, x
}

// byType hands x to a function that needs fmt only for unusual types.
func (t *text) byType(format string, x ast.Expr) string {
	t.origin = Formatted
	t.add(part{kind: verbatim, x: x})
	stringCase := func() string { return "case string:\nreturn " + t.e.Detach(t.at, "v") + "\n" }
	var name, fallback, cases string
	switch format {
	case "%v":
		name, fallback, cases = "sprint", "fmt.Sprint(v)", stringCase()+integerCases+otherCases
	case "%s":
		name, fallback, cases = "sprintText", `fmt.Sprintf("%s", v)`, stringCase()
	case "%d":
		name, fallback, cases = "sprintDecimal", `fmt.Sprintf("%d", v)`, integerCases
	}
	param := "any"
	if !t.GoAtLeast(t.at, "go1.18") {
		param = "interface{}"
	}
	name = t.e.Helper(name, fmt.Sprintf(switchSource, name, fallback, param, cases), "fmt", "strconv")
	t.e.ReplaceRange(t.at.Node().Pos(), x.Pos(), name+"(")
	return "convert the commonest types without fmt"
}
