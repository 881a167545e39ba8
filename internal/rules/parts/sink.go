package parts

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

// Rewrite makes the sites for the texts of one origin.
func Rewrite(p *rule.Pass, origin Origin) {
	covered := map[ast.Node]bool{} // what a site further out has taken apart
	for at := range p.Root().Preorder((*ast.CallExpr)(nil), (*ast.BinaryExpr)(nil)) {
		if covered[at.Node()] || rule.IsDelayed(at) || !rule.Function(at).Valid() {
			continue
		}
		t := &text{Pass: p, e: p.Edit(at), at: at}
		if isFormat(p, at) {
			t.cover(covered)
			continue
		}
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
		if format, x := t.loneAny(call); x != nil {
			return t.byType(format, x)
		}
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
		return t.length(call.Args[0], func(sum string) { t.e.ReplaceExpr(t.at, sum) })
	case "":
		if _, ok := t.Conversion(call); ok && rule.IsBytes(t.TypeOf(call)) && t.takeApart(call) {
			return t.toBytes()
		}
	default:
		sel, ok := call.Fun.(*ast.SelectorExpr)
		writes := ok && rule.OneOf(sel.Sel.Name, "Write", "WriteString") && t.writerKind(sel.X) != foreign
		if (writes || t.writesInLoop(call)) && t.takeApart(call.Args[0]) {
			return t.toWriter(sel.X)
		}
	}
	return ""
}

// writesInLoop recognizes w.Write([]byte(a + b)) on any io.Writer, where the passes of a loop can share a buffer.
func (t *text) writesInLoop(call *ast.CallExpr) bool {
	fn, _ := typeutil.Callee(t.TypesInfo, call).(*types.Func)
	sel, ok := call.Fun.(*ast.SelectorExpr)
	writes := fn != nil && fn.Name() == "Write" && effects.IsIOMethod(fn)
	if !ok || !writes || len(rule.Loops(t.at)) == 0 {
		return false
	}
	operand, _ := t.Conversion(call.Args[0])
	_, sum := ast.Unparen(operand).(*ast.BinaryExpr)
	trusted := types.IsInterface(fn.Signature().Recv().Type()) || t.IsStandard(fn.Pkg())
	movable := t.isCheap(sel.X) && t.hasAnchor() && trusted
	return sum && movable && t.Breach(effects.LendsToWrite) == ""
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
	if operand, ok := t.Conversion(x); ok && rule.IsBytes(t.TypeOf(x)) {
		x = operand
	}
	if !rule.IsString(t.TypeOf(x)) {
		return false
	}
	t.flatten(x, false)
	return t.origin != none
}

func (t *text) concatenation() string {
	sum := t.at.Node().(*ast.BinaryExpr)
	inner := rule.Binary(t.at.UnparenEnclosing().Parent().Node(), token.ADD) != nil
	if sum.Op != token.ADD || inner || !t.takeApart(sum) {
		return ""
	}
	if t.isKey() {
		return t.toKey()
	}
	if v, def := t.Defines(t.at); v != nil && rule.All(t.Uses(v), t.isMeasured) {
		return t.lengthOfVariable(v, def)
	}
	if t.allFree() {
		return ""
	}
	converts := t.hasNumber() || t.origin == Encoded
	profits := converts && t.hasAnchor() && !t.appendsInLoop()
	if t.origin != Formatted && !profits {
		return ""
	}
	return t.toString("%s")
}

func (t *text) isMeasured(use rule.Cursor) bool {
	call, _ := use.Parent().Node().(ast.Expr)
	return t.Measured(call) != nil
}

// lengthOfVariable rewrites a concatenation that is put in a variable only to be measured.
func (t *text) lengthOfVariable(v *types.Var, def rule.Cursor) string {
	return t.length(t.at.Node().(ast.Expr), func(sum string) {
		name := t.e.Local(rule.Camel(v.Name(), "len"))
		t.e.Replace(def.Node(), name+" := "+sum)
		for _, use := range t.Uses(v) {
			t.e.Replace(use.Parent().Node(), name)
		}
	})
}

// length has put write len(a + b) as len(a) + len(b).
func (t *text) length(x ast.Expr, put func(sum string)) string {
	var terms []string
	var walk func(ast.Expr)
	walk = func(x ast.Expr) {
		if sum, ok := ast.Unparen(x).(*ast.BinaryExpr); ok && !t.IsConst(x) {
			walk(sum.X)
			walk(sum.Y)
			return
		}
		terms = append(terms, "len("+t.e.Text(ast.Unparen(x))+")")
	}
	if !effects.HasInfo(t.TypeOf(x), types.IsString) {
		return ""
	}
	if walk(x); len(terms) < 2 {
		return ""
	}
	t.origin = Concatenated
	t.e.BlockIf(!t.Pure(x) || !t.Dissolves(t.at, x), "the calls of the statement are not known to leave the operands alone")
	put(strings.Join(terms, " + "))
	return "add the lengths instead of the strings"
}
