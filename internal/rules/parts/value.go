package parts

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"math/bits"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/rules/rule"
)

const stackSummary = "append the parts to a buffer on the stack"

const noAnchor = "a buffer is not known to get the same text if it is filled above the statement"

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
	if wrapper == "%s" && t.isKey() {
		return t.toKey()
	}
	needsBuffer := t.readsLate() && !t.allVerbatim() || t.mayPin() ||
		slices.ContainsFunc(t.parts, func(p *part) bool { return p.needsHelper() || t.needsAddress(p) })
	profits := len(t.parts) > 1 && !t.allFree() && !t.appendsInLoop()
	if needsBuffer || profits && t.hasAnchor() {
		t.e.Replace(t.at.Node(), fmt.Sprintf(wrapper, "string("+t.stage()+")"))
		return stackSummary
	}
	if wrapper == "%s" {
		t.keepTiming(func(*part) bool { return true })
	}
	var terms []string
	for _, p := range t.parts {
		terms = append(terms, t.asString(p))
	}
	if len(terms) == 1 && t.isOperandItself(t.parts[0]) {
		terms[0] = t.e.Detach(t.at, terms[0])
	}
	refused := t.isConstant() && t.constantMatters() || t.assignsItself()
	if wrapper == "%s" && refused {
		return ""
	}
	t.e.ReplaceExpr(t.at, fmt.Sprintf(wrapper, cmp.Or(strings.Join(terms, " + "), `""`)))
	if t.allVerbatim() {
		return "concatenate instead of formatting"
	}
	return "convert with strconv instead of formatting"
}

// isOperandItself reports whether the part is a string that varies, with no copy made.
func (t *text) isOperandItself(p *part) bool {
	return p.kind == verbatim && !t.IsConst(p.x) && !t.fromBytes(p)
}

// mayPin reports whether a concatenation of the parts might keep a longer string alive: if all
// but one are empty, it is that one and no copy.
func (t *text) mayPin() bool {
	if len(t.parts) < 2 || !rule.All(t.parts, t.isOperandItself) {
		return false
	}
	return slices.ContainsFunc(t.operands(), t.IsPart) && t.Fate(t.at).Kept != ""
}

func (t *text) allVerbatim() bool {
	return !slices.ContainsFunc(t.parts, func(p *part) bool { return p.kind > verbatim })
}

func (t *text) isConstant() bool {
	return rule.All(t.operands(), t.IsConst)
}

// constantMatters reports whether the compiler might refuse a constant where it took the call:
// as an index out of range, or a duplicate case or key. Vet looks into what is printed.
func (t *text) constantMatters() bool {
	switch t.at.ParentEdgeKind() {
	case edge.AssignStmt_Rhs, edge.ReturnStmt_Results, edge.ValueSpec_Values, edge.KeyValueExpr_Value:
		return false
	case edge.CallExpr_Args:
		fun := t.TypesInfo.Types[t.at.Parent().Node().(*ast.CallExpr).Fun]
		sig, _ := fun.Type.(*types.Signature)
		variadic := sig != nil && sig.Variadic()
		return fun.IsType() || fun.IsBuiltin() || variadic
	}
	return true
}

// assignsItself recognizes s = Sprint(s), which would become an assignment that vet refuses.
func (t *text) assignsItself() bool {
	assign, ok := t.at.Parent().Node().(*ast.AssignStmt)
	sole := len(t.parts) == 1 && t.parts[0].x != nil
	return ok && assign.Tok == token.ASSIGN && sole &&
		types.ExprString(assign.Lhs[t.at.ParentEdgeIndex()]) == types.ExprString(t.parts[0].x)
}

// stage fills a new buffer of constant size before the statement, and returns its name.
func (t *text) stage() string {
	return t.fill(func(*part) bool { return false }, func() string { return fmt.Sprintf("make([]byte, 0, %d)", t.capacity()) })
}

// capacity leaves room for long strings: unused stack costs little, and growing costs an allocation.
func (t *text) capacity() int {
	size := 0
	for _, p := range t.parts {
		size += t.guess(p)
		if p.kind == verbatim && p.method == "" && !t.IsConst(p.x) {
			size += 48
		}
	}
	if size > 1024 {
		return (size + 255) &^ 255
	}
	return max(32, 1<<bits.Len(uint(max(size, 1)-1)))
}

// fill evaluates the operands that need asks for, and appends the parts to a new variable.
func (t *text) fill(need func(*part) bool, initial func() string) string {
	stmt, ok := t.Anchor(t.at)
	if !ok {
		t.e.Block(noAnchor)
		return ""
	}
	if !t.Sequenced(t.at.Node().(ast.Expr)) {
		t.keepTiming(func(p *part) bool { return !p.nested })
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

// isKey reports whether the text is made to look something up in a map. The compiler does that
// with string(b) and no copy. A variable may have one other use, such as the store after a miss.
func (t *text) isKey() bool {
	if len(t.parts) < 2 || !t.hasAnchor() {
		return false
	}
	v, def := t.Defines(t.at)
	if v == nil {
		return t.IsMapLookup(t.at)
	}
	others := 0
	for _, use := range t.Uses(v) {
		switch {
		case rule.Function(use) != rule.Function(def):
			return false
		case t.IsMapLookup(use):
		case rule.OutermostLoop(use, v.Pos()).Valid():
			return false
		default:
			others++
		}
	}
	lookedUpFirst := len(t.Uses(v)) > 0 && t.IsMapLookup(t.Uses(v)[0])
	removable := t.Fixed(v) && rule.InList(def)
	return lookedUpFirst && removable && others <= 1
}

func (t *text) toKey() string {
	b := t.stage()
	uses := []rule.Cursor{t.at}
	if v, def := t.Defines(t.at); v != nil {
		uses = t.Uses(v)
		t.e.Delete(def.Node())
	}
	for _, use := range uses {
		t.e.Replace(use.Node(), "string("+b+")")
	}
	return "build the key on the stack"
}
