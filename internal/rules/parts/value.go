package parts

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/rules/rule"
)

const noAnchor = "the text is not made once at the start of a statement, where a buffer could be filled"

func (t *text) allFree() bool {
	return !slices.ContainsFunc(t.parts, func(p *part) bool { return !p.isFree() })
}

func (t *text) hasNumber() bool {
	return slices.ContainsFunc(t.parts, func(p *part) bool { return p.kind == integer || p.kind == float })
}

func (t *text) hasAnchor() bool {
	_, ok := t.Anchor(t.at)
	return ok
}

// appendsInLoop reports whether the text is added to a string in a loop. Once that string is a
// strings.Builder the parts can go straight into it, so a buffer would be in the way.
func (t *text) appendsInLoop() bool {
	c := t.at
	for c.ParentEdgeKind() == edge.BinaryExpr_X || c.ParentEdgeKind() == edge.BinaryExpr_Y {
		c = c.Parent()
	}
	assign, ok := c.Parent().Node().(*ast.AssignStmt)
	if !ok || t.Var(assign.Lhs[0]) == nil || !rule.OutermostLoop(c, t.Var(assign.Lhs[0]).Pos()).Valid() {
		return false
	}
	return assign.Tok == token.ADD_ASSIGN || t.parts[0].x != nil && t.Var(t.parts[0].x) == t.Var(assign.Lhs[0])
}

// toString replaces the text by a string expression, which is put into the format wrapper.
func (t *text) toString(wrapper string) string {
	if t.at.UnparenEnclosing().ParentEdgeKind() == edge.ExprStmt_X {
		return ""
	}
	needsBuffer := t.readsLate() && !t.allVerbatim() ||
		slices.ContainsFunc(t.parts, func(p *part) bool { return p.width != 0 || p.format == 'X' || t.needsAddress(p) })
	profits := len(t.parts) > 1 && !t.allFree() && !t.appendsInLoop()
	if needsBuffer || profits && t.hasAnchor() {
		t.e.Replace(t.at.Node(), fmt.Sprintf(wrapper, "string("+t.stage()+")"))
		return "append the parts to a buffer on the stack"
	}
	if wrapper == "%s" && !t.Dissolves(t.at, t.operands()...) {
		t.e.Block("a later call in the statement might change an operand")
	}
	var terms []string
	for _, p := range t.parts {
		terms = append(terms, t.asString(p))
	}
	if t.isConstant() && wrapper == "%s" && t.constantMatters() {
		return ""
	}
	t.e.ReplaceExpr(t.at, fmt.Sprintf(wrapper, cmp.Or(strings.Join(terms, " + "), `""`)))
	if t.allVerbatim() {
		return "concatenate instead of formatting"
	}
	return "convert with strconv instead of formatting"
}

func (t *text) allVerbatim() bool {
	return !slices.ContainsFunc(t.parts, func(p *part) bool { return p.kind > verbatim })
}

func (t *text) isConstant() bool {
	return !slices.ContainsFunc(t.operands(), func(x ast.Expr) bool { return t.TypesInfo.Types[x].Value == nil })
}

// constantMatters reports whether the compiler might refuse a constant where it took the call:
// as an index out of range, or a duplicate case or key.
func (t *text) constantMatters() bool {
	switch t.at.ParentEdgeKind() {
	case edge.AssignStmt_Rhs, edge.ReturnStmt_Results, edge.ValueSpec_Values, edge.KeyValueExpr_Value:
		return false
	case edge.CallExpr_Args:
		fun := t.TypesInfo.Types[t.at.Parent().Node().(*ast.CallExpr).Fun]
		return fun.IsType() || fun.IsBuiltin()
	}
	return true
}

// stage fills a new buffer of constant size before the statement, and returns its name.
func (t *text) stage() string {
	return t.fill(func(*part) bool { return false }, func() string { return fmt.Sprintf("make([]byte, 0, %d)", t.capacity()) })
}

func (t *text) capacity() int {
	size := 0
	for _, p := range t.parts {
		size += t.guess(p)
	}
	return (size + 31) &^ 31
}

// fill evaluates the operands that need asks for, and appends the parts to a new variable.
func (t *text) fill(need func(*part) bool, initial func() string) string {
	stmt, ok := t.Anchor(t.at)
	if !ok {
		t.e.Block(noAnchor)
		return ""
	}
	b := t.bufferName()
	lines := append(t.evaluate(need), b+" := "+initial())
	t.e.InsertBefore(stmt, append(lines, t.appendAll(b, b)...)...)
	return b
}

func (t *text) bufferName() string {
	if assign, ok := t.at.Parent().Node().(*ast.AssignStmt); ok && len(assign.Rhs) == len(assign.Lhs) {
		return t.e.Local("b", "buf", rule.Camel(rule.NameOf(assign.Lhs[t.at.ParentEdgeIndex()]), "buf"))
	}
	return t.e.Local("b", "buf")
}

// appendAll returns the statements that set b to first and the parts.
func (t *text) appendAll(b, first string) []string {
	var lines []string
	for _, p := range t.parts {
		lines, first = append(lines, b+" = "+t.appendTo(first, p)), b
	}
	return lines
}

// toBytes replaces []byte(text) by one allocation of about the right size.
func (t *text) toBytes() string {
	if t.allFree() {
		return "" // the compiler concatenates straight into the slice
	}
	measured := func(p *part) bool { return p.kind == verbatim || p.kind >= quoted }
	need := func(p *part) bool { return measured(p) && p.method == "" && !t.isCheap(p.x) }
	initial := func() string {
		fixed, terms := 0, ""
		for _, p := range t.parts {
			if !measured(p) || p.method != "" || p.width != 0 {
				fixed += t.guess(p)
				continue
			}
			switch length := "len(" + t.value(p) + ")"; p.kind {
			case hexed:
				terms += "+2*" + length
			case base64ed:
				terms += "+" + t.e.Operand(p.enc, tightest) + ".EncodedLen(" + length + ")"
			case quoted:
				terms, fixed = terms+"+"+length, fixed+8
			default:
				terms += "+" + length
			}
		}
		return "make([]byte, 0, " + strings.TrimPrefix(fmt.Sprint(fixed, terms), "0+") + ")"
	}
	if p := t.parts[0]; len(t.parts) == 1 && !need(p) && !t.needsAddress(p) {
		t.e.Replace(t.at.Node(), t.appendTo(initial(), p))
	} else {
		// The size reads the operands before any part is appended, so effects must come first.
		t.e.Replace(t.at.Node(), t.fill(func(p *part) bool { return need(p) || t.impure(p) }, initial))
	}
	return "append the parts to one slice, without a string between"
}

// toSlice replaces a call that appends the text to dst.
func (t *text) toSlice(dst ast.Expr) string {
	const summary = "append the parts one by one, without a string between"
	if len(t.parts) == 0 || !rule.IsBytes(t.TypesInfo.TypeOf(dst)) && !t.TypesInfo.Types[dst].IsNil() ||
		t.at.UnparenEnclosing().ParentEdgeKind() == edge.ExprStmt_X {
		return ""
	}
	if !t.isCheap(dst) || !t.Stable(dst) && slices.ContainsFunc(t.parts, t.impure) {
		t.e.Block("an operand might change the slice that is appended to")
	}
	target := t.e.Text(dst)
	if t.TypesInfo.Types[dst].IsNil() {
		target = "[]byte(nil)"
	}
	assign, _ := t.at.Parent().Node().(*ast.AssignStmt)
	switch p := t.parts[0]; {
	case len(t.parts) == 1 && !t.fromBytes(p):
		if !t.Dissolves(t.at, dst) {
			t.e.Block("a later call in the statement might change the slice")
		}
		t.e.Replace(t.at.Node(), t.appendTo(target, p))
	case slices.ContainsFunc(t.parts, t.fromBytes):
		// The bytes might lie in the spare capacity of dst, where appending would overwrite them.
		t.e.Replace(t.at.Node(), "append("+target+", "+t.stage()+"...)")
	case assign != nil && assign.Tok == token.ASSIGN && len(assign.Lhs) == 1 && rule.InList(t.at.Parent()) &&
		t.isVariable(dst) && types.ExprString(assign.Lhs[0]) == types.ExprString(dst):
		private := t.private(dst)
		lines := t.evaluate(func(p *part) bool { return !t.isVariable(p.x) && !t.isInert(p.x) || !private && !t.Total(p.x) })
		t.e.Replace(assign, strings.Join(append(lines, t.appendAll(target, target)...), "\n"))
	default:
		t.e.Replace(t.at.Node(), t.fill(func(p *part) bool { return !t.isInert(p.x) }, func() string { return target }))
	}
	return summary
}

// isInert reports whether x cannot panic, and reads no slice, whose length or bytes may be changing.
func (t *text) isInert(x ast.Expr) bool {
	for n := range ast.Preorder(x) {
		if x, ok := n.(ast.Expr); ok && t.TypesInfo.TypeOf(x) != nil && isBytes(t.TypesInfo.TypeOf(x)) {
			return false
		}
	}
	return t.Total(x)
}
