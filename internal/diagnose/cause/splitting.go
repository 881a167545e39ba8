package cause

import (
	"fmt"
	"go/ast"
	"go/constant"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/report"
)

var splitting = &Cause{Name: report.Splitting, Explain: explainSplit, Patterns: []*cost.Pattern{
	{Names: "strings.Split strings.SplitN strings.SplitAfter strings.SplitAfterN strings.Fields strings.FieldsFunc bytes.Split bytes.SplitN bytes.SplitAfter bytes.Fields bytes.FieldsFunc regexp.(*Regexp).Split",
		Summary: "%s allocates a slice of the parts", Advice: "If the parts are used one at a time, take them with Cut or Index, which allocate nothing. If they must be in a slice, append them to one that is reused, or cut from a larger one."},
}}

func explainSplit(l Line) (Explanation, bool) {
	if !l.calls(report.Splitting) || l.Callee.Package == "regexp" || len(l.Call.Args) == 0 {
		return Explanation{}, false
	}
	switch l.callAt.Parent().Node().(type) {
	case *ast.RangeStmt:
		return Explanation{Advice: fmt.Sprintf("The parts are only ranged over: from Go 1.24, %sSeq yields them with no slice.", l.Callee)}, !strings.HasSuffix(l.Callee.Name, "N")
	case *ast.IndexExpr:
		return Explanation{Advice: fmt.Sprintf("Only one part is used: %s.Cut finds it with no slice.", l.Callee.Package)}, strings.HasPrefix(l.Callee.Name, "Split")
	}
	if limit := l.Call.Args[len(l.Call.Args)-1]; l.Callee.Name == "SplitN" && l.IsSmallConstant(limit) {
		n := l.Info.Types[limit].Value
		return Explanation{Advice: fmt.Sprintf("Here there are at most %s parts: take them into variables with %s.Cut or Index, which allocate nothing.", n, l.Callee.Package)}, constant.Sign(n) > 0 && !l.IsReturned(l.callAt) && !l.IsStored(l.callAt)
	}
	return Explanation{}, false
}
