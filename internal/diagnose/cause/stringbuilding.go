package cause

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

var stringBuilding = &Cause{Name: report.StringBuilding, Explain: explainConcatenation, Patterns: []*cost.Pattern{
	{Names: "runtime.concatstring* runtime.concatbyte*",
		Summary: "concatenation builds a new string each time", Advice: "Use the parts where they are, or append them to a reused []byte."},
	{Names: "strings.Join strings.Repeat bytes.Join path.Join path/filepath.Join",
		Summary: "%s builds a new string each time", Advice: "Write the parts straight to where the result is going."},
	{Names: "strings.Replace* strings.(*Replacer).Replace bytes.Replace*",
		Summary: "%s goes over all of its input, and builds a copy with any changes", Advice: "Make the changes while the text is put together, or make all of them in one pass, straight into the destination."},
	{Names: "strings.Map bytes.Map",
		Summary: "%s calls a function for each character, and builds a copy with any changes", Advice: "If most inputs need no change, find that out first with a plain loop over the bytes, and use the input as it is."},
}}

func explainConcatenation(l Line) (Explanation, bool) {
	if !l.mayBe(report.StringBuilding) {
		return Explanation{}, false
	}
	for _, n := range syntax.On[*ast.AssignStmt](l.Frame) {
		if n.Tok == token.ADD_ASSIGN && syntax.IsText(l.TypeOf(n.Lhs[0])) {
			return Explanation{
				Summary: fmt.Sprintf("each += builds a new string and copies all of %s into it", syntax.Text(n.Lhs[0])),
				Advice:  fmt.Sprintf("Build %s in a strings.Builder, and take its String once at the end.", syntax.Text(n.Lhs[0])),
			}, true
		}
	}
	for c, n := range syntax.On[*ast.BinaryExpr](l.Frame) {
		if n.Op == token.ADD && syntax.IsText(l.TypeOf(n)) && !l.IsConstant(n) {
			return Explanation{Subject: "+", Summary: syntax.Text(n) + " builds a new string each time", Advice: concatenationAdvice(l.Func, c)}, true
		}
	}
	return Explanation{}, false
}

// concatenationAdvice suits the advice to what becomes of the string that is built at c.
func concatenationAdvice(fn *syntax.Func, c syntax.Cursor) string {
	uses := []syntax.Cursor{c}
	var v *types.Var
	if kind, i := c.ParentEdge(); kind == edge.AssignStmt_Rhs {
		v = fn.VarOf(c.Parent().Node().(*ast.AssignStmt).Lhs[i])
	}
	for use, id := range syntax.Within[*ast.Ident](fn.Cursor) {
		if v != nil && fn.Info.Uses[id] == v {
			uses = append(uses, use)
		}
	}
	for _, use := range uses {
		call, _ := use.Parent().Node().(*ast.CallExpr)
		switch kind := use.ParentEdgeKind(); {
		case kind == edge.IndexExpr_Index:
			return "It is a map's key: a struct of the parts is a key too, and needs no string."
		case kind == edge.ReturnStmt_Results:
			return "It is the result. To spare it, offer a form of this function that appends to the caller's []byte, and use that where it is hot."
		case call != nil && source.CalledName(call) == "WriteString":
			return "It is copied again when it is written: write the parts one after another."
		}
	}
	if v != nil {
		return fmt.Sprintf("Let what reads %s take the parts as they are, or build it once and keep it, if the same parts come again.", v.Name())
	}
	return ""
}
