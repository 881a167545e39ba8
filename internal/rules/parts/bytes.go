package parts

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/rules/rule"
)

// toBytes replaces []byte(text) by a buffer on the stack, or one allocation of about the right size.
func (t *text) toBytes() string {
	fate := t.Fate(t.at)
	roomShows := fate.Measured != "" || fate.Appended // as it may wherever the slice is kept
	if len(t.parts) == 0 {
		return ""
	}
	switch p := t.parts[0]; {
	case !fate.Escapes && !roomShows && t.hasAnchor():
		t.e.Replace(t.at.Node(), t.stage())
		return stackSummary
	case t.allFree():
		return "" // the compiler concatenates straight into the slice
	case roomShows:
		t.e.Replace(t.at.Node(), t.e.Clip(t.fillToMeasure()))
	case len(t.parts) > 1, t.needsAddress(p), p.isMeasured() && !t.isCheap(p.x):
		t.e.Replace(t.at.Node(), t.fillToMeasure())
	default:
		t.e.Replace(t.at.Node(), t.appendTo(t.makeToMeasure(), p))
	}
	return "append the parts to one slice, without a string between"
}

// isMeasured reports whether the length of the part follows from that of its operand.
func (p *part) isMeasured() bool {
	return rule.OneOf(p.kind, verbatim, quoted, hexed, base64ed) && p.method == "" && p.width == 0
}

// fillToMeasure is fill for a buffer on the heap. Its size reads the operands before any part is
// appended, so their effects must come first.
func (t *text) fillToMeasure() string {
	return t.fill(func(p *part) bool { return p.isMeasured() && !t.isCheap(p.x) || t.impure(p) }, t.makeToMeasure)
}

func (t *text) makeToMeasure() string { return "make([]byte, 0, " + t.measure() + ")" }

// hasKnownLength reports whether measure is exact, and slices.Grow at hand to make that room.
func (t *text) hasKnownLength() bool {
	return t.GoAtLeast(t.at, "go1.21") && !slices.ContainsFunc(t.parts, func(p *part) bool {
		return p.kind != literal && (p.kind != verbatim || !p.isMeasured())
	})
}

// measure returns an expression for about the length of the text.
func (t *text) measure() string {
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
	return strings.TrimPrefix(fmt.Sprint(fixed, terms), "0+")
}

// toSlice replaces a call that appends the text to dst.
func (t *text) toSlice(dst ast.Expr) string {
	const summary = "append the parts one by one, without a string between"
	plain := rule.IsBytes(t.TypeOf(dst)) || t.IsNil(dst)
	if len(t.parts) == 0 || !plain || rule.Under(t.at.UnparenEnclosing(), edge.ExprStmt_X) {
		return ""
	}
	t.e.BlockIf(!t.isCheap(dst) || !t.Stable(dst) && slices.ContainsFunc(t.parts, t.impure),
		"the slice that is appended to is not known to be the same for every part")
	target := t.e.Text(dst)
	if t.IsNil(dst) {
		target = "[]byte(nil)"
	}
	// Several appends may leave another capacity than one, and with it, whether later ones share memory.
	fate := t.Fate(t.at)
	roomShows := fate.Measured != "" || fate.Forked != ""
	assign, first := t.assignmentTo(dst), t.parts[0]
	inPlace := !roomShows || first.kind <= integer && !first.needsHelper() // those take one append
	switch {
	case len(t.parts) == 1 && !t.fromBytes(first) && inPlace:
		t.keepTiming(func(*part) bool { return true })
		t.e.BlockIf(!t.Dissolves(t.at, dst), "the later calls of the statement are not known to leave the slice alone")
		t.e.Replace(t.at.Node(), t.appendTo(target, first))
	case slices.ContainsFunc(t.parts, t.mayAlias), // they might lie in the spare room of dst, and be overwritten
		roomShows && (assign == nil || !t.hasKnownLength()):
		t.e.Replace(t.at.Node(), "append("+target+", "+t.stage()+"...)")
	case assign != nil:
		private := t.private(dst)
		lines := t.evaluate(func(p *part) bool {
			staysPut := private && t.isVariable(p.x)
			return t.readsBytes(p.x) || !t.Total(p.x) && !staysPut
		})
		if roomShows {
			lines = append(lines, target+" = "+t.e.Import("slices")+".Grow("+target+", "+t.measure()+")")
		}
		t.e.Replace(assign, strings.Join(append(lines, t.appendAll(target, target)...), "\n"))
	default:
		t.e.Replace(t.at.Node(), t.fill(func(p *part) bool { return !t.isInert(p.x) }, func() string { return target }))
	}
	return summary
}

// assignmentTo returns the statement dst = append(dst, ...) that the text is in, or nil.
func (t *text) assignmentTo(dst ast.Expr) *ast.AssignStmt {
	assign := rule.Assignment(t.at.Parent().Node(), token.ASSIGN)
	if assign == nil || !rule.InList(t.at.Parent()) {
		return nil
	}
	if !t.isVariable(dst) || types.ExprString(assign.Lhs[0]) != types.ExprString(dst) {
		return nil
	}
	return assign
}

// isInert reports whether x cannot panic, and reads no slice, whose length or bytes may be changing.
func (t *text) isInert(x ast.Expr) bool { return !t.readsBytes(x) && t.Total(x) }

func (t *text) readsBytes(x ast.Expr) bool {
	for n := range ast.Preorder(x) {
		if x, ok := n.(ast.Expr); ok && t.TypeOf(x) != nil && isBytes(t.TypeOf(x)) {
			return true
		}
	}
	return false
}
