package cause

import (
	"fmt"
	"go/ast"
	"go/token"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
)

var stringBuilding = &Cause{Name: report.StringBuilding, Explain: explainConcatenation, Patterns: []*cost.Pattern{
	{Names: "runtime.concatstring* runtime.concatbyte*",
		Summary: "concatenation allocates a new string each time", Advice: "Append the parts to a reused []byte, or write them one by one to where they are going. As a map key, a struct of the parts needs no string."},
	{Names: "strings.Join strings.Repeat strings.Replace* strings.(*Replacer).Replace strings.Map bytes.Join bytes.Replace* path.Join path/filepath.Join",
		Summary: "%s builds a new string each time", Advice: "Write the result straight into its destination, or work on the original in one pass without making the copy."},
}}

func explainConcatenation(l Line) (Explanation, bool) {
	if !l.mayBe(report.StringBuilding) {
		return Explanation{}, false
	}
	for _, n := range syntax.On[*ast.AssignStmt](l.Frame) {
		if n.Tok == token.ADD_ASSIGN && syntax.IsText(l.TypeOf(n.Lhs[0])) {
			return Explanation{
				Summary: fmt.Sprintf("each += allocates a new string and copies all of %s into it", syntax.Text(n.Lhs[0])),
				Advice:  fmt.Sprintf("Build %s in a strings.Builder, and take its String once at the end.", syntax.Text(n.Lhs[0])),
			}, true
		}
	}
	for _, n := range syntax.On[*ast.BinaryExpr](l.Frame) {
		if n.Op == token.ADD && syntax.IsText(l.TypeOf(n)) && !l.IsConstant(n) {
			return Explanation{Subject: "+", Summary: syntax.Text(n) + " allocates a new string each time"}, true
		}
	}
	return Explanation{}, false
}
