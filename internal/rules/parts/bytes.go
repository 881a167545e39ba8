package parts

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/rules/rule"
)

// toBytes replaces []byte(text) by a buffer on the stack, or one allocation of about the right size.
func (t *text) toBytes() string {
	if user, ok := t.at.Parent().Node().(*ast.CallExpr); ok && onlyRead.MatchString(t.Callee(user)) && t.hasAnchor() {
		t.e.Replace(t.at.Node(), t.stage())
		return stackSummary
	}
	if t.allFree() {
		return "" // the compiler concatenates straight into the slice
	}
	if p := t.parts[0]; len(t.parts) == 1 && (!p.isMeasured() || t.isCheap(p.x)) && !t.needsAddress(p) {
		t.e.Replace(t.at.Node(), t.appendTo(t.makeToMeasure(), p))
	} else {
		t.e.Replace(t.at.Node(), t.fillToMeasure())
	}
	return "append the parts to one slice, without a string between"
}

// onlyRead matches the functions whose argument can stay on the stack.
var onlyRead = regexp.MustCompile(`^(crypto/(md5|sha1|sha256|sha512)\.Sum\w*|hash/adler32\.Checksum|hash/maphash\.Bytes|bytes\.(Equal|Contains|Index|HasPrefix|HasSuffix))$`)

// isMeasured reports whether the length of the part follows from that of its operand.
func (p *part) isMeasured() bool {
	return (p.kind == verbatim || p.kind >= quoted) && p.method == "" && p.width == 0
}

// fillToMeasure is fill for a buffer on the heap. Its size reads the operands before any part is
// appended, so their effects must come first.
func (t *text) fillToMeasure() string {
	return t.fill(func(p *part) bool { return p.isMeasured() && !t.isCheap(p.x) || t.impure(p) }, t.makeToMeasure)
}

func (t *text) makeToMeasure() string {
	fixed, terms := 0, ""
	for _, p := range t.parts {
		if !p.isMeasured() {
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
		t.keepTiming(func(*part) bool { return true })
		if !t.Dissolves(t.at, dst) {
			t.e.Block("a later call in the statement might change the slice")
		}
		t.e.Replace(t.at.Node(), t.appendTo(target, p))
	case slices.ContainsFunc(t.parts, t.mayAlias):
		// The bytes might lie in the spare capacity of dst, where appending would overwrite them.
		t.e.Replace(t.at.Node(), "append("+target+", "+t.stage()+"...)")
	case assign != nil && assign.Tok == token.ASSIGN && len(assign.Lhs) == 1 && rule.InList(t.at.Parent()) &&
		t.isVariable(dst) && types.ExprString(assign.Lhs[0]) == types.ExprString(dst):
		private := t.private(dst)
		lines := t.evaluate(func(p *part) bool { return t.readsBytes(p.x) || !t.Total(p.x) && (!private || !t.isVariable(p.x)) })
		t.e.Replace(assign, strings.Join(append(lines, t.appendAll(target, target)...), "\n"))
	default:
		t.e.Replace(t.at.Node(), t.fill(func(p *part) bool { return !t.isInert(p.x) }, func() string { return target }))
	}
	return summary
}

// isInert reports whether x cannot panic, and reads no slice, whose length or bytes may be changing.
func (t *text) isInert(x ast.Expr) bool { return !t.readsBytes(x) && t.Total(x) }

func (t *text) readsBytes(x ast.Expr) bool {
	for n := range ast.Preorder(x) {
		if x, ok := n.(ast.Expr); ok && t.TypesInfo.TypeOf(x) != nil && isBytes(t.TypesInfo.TypeOf(x)) {
			return true
		}
	}
	return false
}
