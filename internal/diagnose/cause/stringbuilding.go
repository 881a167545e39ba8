package cause

import (
	"fmt"
	"go/ast"
	"go/token"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

var stringBuilding = &Cause{Name: report.StringBuilding, Explain: explainConcatenation, Patterns: []*cost.Pattern{
	{Names: "runtime.concatstring* runtime.concatbyte*",
		Summary: "concatenation builds a new string each time", Advice: "If the string is soon dropped, use the parts where they are, or append them to a reused []byte. If the same parts come again, keep it."},
	{Names: "strings.Join strings.Repeat bytes.Join path.Join path/filepath.Join",
		Summary: "%s builds a new string each time", Advice: "If the result is only written out or copied on, write the parts straight to where it is going. If the same parts come again, keep it."},
	{Names: "strings.Replace* strings.(*Replacer).Replace bytes.Replace*",
		Summary: "%s goes over all of its input, and builds a copy with any changes", Advice: "If the text is changed several times, or copied on afterwards, make all the changes in one pass, straight into the destination."},
	{Names: "strings.Map bytes.Map",
		Summary: "%s calls a function for each character, and builds a copy with any changes", Advice: "If most inputs need no change, find that out first with a plain loop over the bytes. If the copy is only written out, write the runs between the changes straight to their destination."},
}}

func explainConcatenation(l Line) (Explanation, bool) {
	if !l.mayBe(report.StringBuilding) {
		return Explanation{}, false
	}
	for _, n := range syntax.On[*ast.AssignStmt](l.Frame) {
		if n.Tok == token.ADD_ASSIGN && syntax.IsText(l.TypeOf(n.Lhs[0])) {
			return Explanation{
				Summary: fmt.Sprintf("each += builds a new string and copies all of %s into it", syntax.Text(n.Lhs[0])),
				Advice:  fmt.Sprintf("If it is added to more than once, build %s in a strings.Builder, and take its String at the end.", syntax.Text(n.Lhs[0])),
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
	for _, use := range fn.UsesOf(c) {
		call, _ := use.Parent().Node().(*ast.CallExpr)
		switch kind := use.ParentEdgeKind(); {
		case kind == edge.IndexExpr_Index:
			return "It is a map's key. If the map is your own, a struct of the parts is a key too, and needs no string."
		case kind == edge.ReturnStmt_Results:
			return "It is the result. If the hot callers only copy it on, give them a form that appends to a []byte of theirs."
		case call != nil && source.CalledName(call) == "WriteString":
			return "It is copied again when it is written: write the parts one after another."
		}
	}
	if v := fn.HolderOf(c); v != nil {
		return fmt.Sprintf("If the same parts come again, build %s once and keep it. If what reads it can take the parts one after another, leave them apart.", v.Name())
	}
	return ""
}
