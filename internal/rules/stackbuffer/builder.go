package stackbuffer

import (
	"fmt"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/rules/rule"
)

// replaceBuilder turns a strings.Builder that a loop fills byte by byte into a slice on the stack. Each
// write to a builder goes through a pointer, which costs more than one copy of the whole text.
// One that is not grown at the start is grow-builder's.
func replaceBuilder(p *rule.Pass, v *types.Var, declared rule.Cursor) {
	_, isValue := types.Unalias(v.Type()).(*types.Named)
	calls, onlyCalled := p.MethodCalls(v)
	if !isValue || !onlyCalled || !p.StartsEmpty(v) || !rule.InList(declared) || len(rule.Loops(declared)) > 0 || p.Commented(declared) {
		return
	}
	e, name := p.Edit(declared), v.Name()
	next, _ := declared.NextSibling()
	grown, byBytes := false, false
	for _, c := range calls {
		at, inLoop := c.At, c.Loop.Valid()
		call, alone := at.Node().(*ast.CallExpr), rule.Under(at, edge.ExprStmt_X)
		write := func(open, end string) {
			e.Cost(call)
			e.ReplaceRange(call.Pos(), call.Args[0].Pos(), fmt.Sprintf("%s = %s(%[1]s, ", name, open))
			e.ReplaceRange(call.Args[0].End(), call.End(), end)
		}
		switch method := c.Name; {
		case method == "Len" && !alone:
			e.Replace(call, "len("+name+")")
		case method == "String" && !alone && !inLoop:
			e.Replace(call, "string("+name+")")
		case !alone:
			return
		case method == "Grow" && at.Parent() == next && p.IsLength(call.Args[0]) && p.Total(call.Args[0]) && !p.Mentions(call.Args[0], v):
			grown = true
			e.Replace(call, fmt.Sprintf("if %s > cap(%s) {\n%[2]s = make([]byte, 0, %[1]s)\n}", e.Text(call.Args[0]), name))
		case method == "WriteByte":
			byBytes = byBytes || inLoop
			write("append", ")")
		case method == "WriteRune" && p.GoAtLeast(at, "go1.18"):
			write(e.Import("unicode/utf8")+".AppendRune", ")")
		case method == "Write" || method == "WriteString":
			write("append", "...)")
		default:
			return
		}
	}
	if grown && byBytes {
		e.Replace(declared.Node(), fmt.Sprintf("%s := make([]byte, 0, %d) // stays on the stack", name, mostElements))
		e.Done("collect the bytes in a slice on the stack, which is faster to append to than a builder")
	}
}
