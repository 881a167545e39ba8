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
		Summary: "concatenation builds a new string each time", Advice: "Use the parts where they are, or append them to a reused []byte. As a map key, a struct of the parts needs no string."},
	{Names: "strings.Join strings.Repeat bytes.Join path.Join path/filepath.Join",
		Summary: "%s builds a new string each time", Advice: "Write the parts straight to where the result is going."},
	{Names: "strings.Replace* strings.(*Replacer).Replace strings.Map bytes.Replace* bytes.Map",
		Summary: "%s goes over all of its input, and builds a copy with any changes", Advice: "Make all of the changes in one pass, into the destination. If most inputs need none, find that out first with a plain loop over the bytes."},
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
	for _, n := range syntax.On[*ast.BinaryExpr](l.Frame) {
		if n.Op == token.ADD && syntax.IsText(l.TypeOf(n)) && !l.IsConstant(n) {
			return Explanation{Subject: "+", Summary: syntax.Text(n) + " builds a new string each time"}, true
		}
	}
	return Explanation{}, false
}
