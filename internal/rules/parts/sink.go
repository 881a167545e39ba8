package parts

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

// Rewrite makes the sites for the texts of one origin.
func Rewrite(p *rule.Pass, origin Origin) {
	covered := map[ast.Node]bool{} // what a site further out has taken apart
	for at := range p.Root().Preorder((*ast.CallExpr)(nil), (*ast.BinaryExpr)(nil)) {
		if kind := at.ParentEdgeKind(); covered[at.Node()] || kind == edge.DeferStmt_Call || kind == edge.GoStmt_Call || !rule.Function(at).Valid() {
			continue
		}
		t := &text{Pass: p, e: p.Edit(at), at: at}
		summary := t.rewrite()
		if summary == "" || t.origin == none {
			continue
		}
		// A fmt call that cannot be sent on may still be rewritten where it stands.
		if !t.e.IsBlocked() {
			t.cover(covered)
		} else if t.origin == Formatted && !strings.HasPrefix(p.Callee(at.Node().(ast.Expr)), "fmt.") {
			continue
		}
		if t.origin == origin {
			t.e.Done("%s", summary)
		}
	}
}

func (t *text) cover(covered map[ast.Node]bool) {
	kept := map[ast.Node]bool{}
	for _, x := range t.operands() {
		kept[x] = true
	}
	ast.Inspect(t.at.Node(), func(n ast.Node) bool {
		covered[n] = !kept[n]
		return !kept[n]
	})
}

// rewrite recognizes where a text goes, and returns a summary of the edit or "" if there is none.
func (t *text) rewrite() string {
	call, ok := t.at.Node().(*ast.CallExpr)
	if !ok {
		return t.concatenation()
	}
	switch name := t.Callee(call); name {
	case "fmt.Sprint", "fmt.Sprintf", "fmt.Sprintln":
		return t.formatted(call, call.Args, func() string { return t.toString("%s") })
	case "fmt.Errorf":
		if format, _ := t.ConstString(call.Args[0]); strings.Contains(format, "%w") || len(call.Args) == 1 {
			return ""
		}
		return t.formatted(call, call.Args, func() string { return t.toString(t.e.Import("errors") + ".New(%s)") })
	case "fmt.Append", "fmt.Appendf", "fmt.Appendln":
		return t.formatted(call, call.Args[1:], func() string { return t.toSlice(call.Args[0]) })
	case "fmt.Fprint", "fmt.Fprintf", "fmt.Fprintln":
		return t.formatted(call, call.Args[1:], func() string { return t.toWriter(call.Args[0]) })
	case "append":
		if call.Ellipsis.IsValid() && t.takeApart(call.Args[1]) {
			return t.toSlice(call.Args[0])
		}
	case "io.WriteString":
		if t.writerKind(call.Args[0]) != foreign && t.takeApart(call.Args[1]) {
			return t.toWriter(call.Args[0])
		}
	case "len":
		return t.length(call.Args[0])
	case "":
		if _, ok := t.Conversion(call); ok && rule.IsBytes(t.TypesInfo.TypeOf(call)) && t.takeApart(call) {
			return t.toBytes()
		}
	default:
		sel, ok := call.Fun.(*ast.SelectorExpr)
		if ok && ((sel.Sel.Name == "Write" || sel.Sel.Name == "WriteString") && t.writerKind(sel.X) != foreign || t.writesInLoop(call)) && t.takeApart(call.Args[0]) {
			return t.toWriter(sel.X)
		}
	}
	return ""
}

// writesInLoop recognizes w.Write([]byte(a + b)) on any io.Writer, where the passes of a loop can share a buffer.
func (t *text) writesInLoop(call *ast.CallExpr) bool {
	fn, _ := typeutil.Callee(t.TypesInfo, call).(*types.Func)
	if fn == nil || fn.Name() != "Write" || len(call.Args) != 1 || !effects.IsIOMethod(fn) || !rule.OutermostLoop(t.at, token.NoPos).Valid() || !t.hasAnchor() {
		return false
	}
	operand, _ := t.Conversion(call.Args[0])
	_, sum := ast.Unparen(operand).(*ast.BinaryExpr)
	trusted := types.IsInterface(fn.Signature().Recv().Type()) || t.IsStandard(fn.Pkg())
	return sum && trusted && t.isCheap(call.Fun.(*ast.SelectorExpr).X) && t.Breach(effects.LendsToWrite) == ""
}

func (t *text) formatted(call *ast.CallExpr, args []ast.Expr, send func() string) string {
	if !t.format(call, args, false) {
		t.origin = Formatted
		t.e.Block(t.refusal)
		return "do without fmt"
	}
	return send()
}

// takeApart flattens a string, or []byte of one, and reports whether anything is gained.
func (t *text) takeApart(x ast.Expr) bool {
	if operand, ok := t.Conversion(x); ok && rule.IsBytes(t.TypesInfo.TypeOf(x)) {
		x = operand
	}
	if !rule.IsString(t.TypesInfo.TypeOf(x)) {
		return false
	}
	t.flatten(x, false)
	return t.origin != none
}

func (t *text) concatenation() string {
	sum := t.at.Node().(*ast.BinaryExpr)
	outer, _ := t.at.UnparenEnclosing().Parent().Node().(*ast.BinaryExpr)
	if sum.Op != token.ADD || outer != nil && outer.Op == token.ADD || !t.takeApart(sum) {
		return ""
	}
	if t.isKey() {
		return t.toKey()
	}
	if t.allFree() {
		return ""
	}
	if t.origin != Formatted && (t.appendsInLoop() || !t.hasAnchor() || !t.hasNumber() && t.origin != Encoded) {
		return ""
	}
	return t.toString("%s")
}

func (t *text) length(x ast.Expr) string {
	var terms []string
	var walk func(ast.Expr)
	walk = func(x ast.Expr) {
		if sum, ok := ast.Unparen(x).(*ast.BinaryExpr); ok && t.TypesInfo.Types[x].Value == nil {
			walk(sum.X)
			walk(sum.Y)
			return
		}
		terms = append(terms, "len("+t.e.Text(ast.Unparen(x))+")")
	}
	if !hasInfo(t.TypesInfo.TypeOf(x), types.IsString) {
		return ""
	}
	if walk(x); len(terms) < 2 {
		return ""
	}
	t.origin = Concatenated
	if !t.Pure(x) || !t.Dissolves(t.at, x) {
		t.e.Block("a call in the statement might change an operand")
	}
	t.e.ReplaceExpr(t.at, strings.Join(terms, " + "))
	return "add the lengths instead of the strings"
}
