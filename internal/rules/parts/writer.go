package parts

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

type writerKind int

const (
	foreign  writerKind = iota // may tell one Write from several
	inMemory                   // strings.Builder or bytes.Buffer
	buffered                   // bufio.Writer
)

func (t *text) writerKind(w ast.Expr) writerKind {
	switch {
	case rule.IsType(t.TypeOf(w), "strings.Builder"), rule.IsType(t.TypeOf(w), "bytes.Buffer"):
		return inMemory
	case rule.IsType(t.TypeOf(w), "bufio.Writer") && t.GoAtLeast(t.at, "go1.18"):
		return buffered
	}
	return foreign
}

// toWriter replaces a call that writes the text to w.
func (t *text) toWriter(w ast.Expr) string {
	kind := t.writerKind(w)
	noGain := kind == foreign && len(t.operands()) == 0
	if len(t.parts) == 0 || t.IsNil(w) || noGain {
		return ""
	}
	// A variable's address never changes, and its methods need no &.
	inPlace := func() bool { return !types.IsInterface(t.TypeOf(w)) && !effects.Is[*types.Pointer](t.TypeOf(w)) }
	steady := t.Stable(w) || t.Var(w) != nil && inPlace()
	if t.isVariable(rule.Pointee(w)) {
		w = rule.Pointee(w)
	}
	if field, ok := w.(*ast.SelectorExpr); ok && inPlace() && t.TypesInfo.Selections[field] != nil {
		steady = t.Stable(field.X) && len(t.TypesInfo.Selections[field].Index()) == 1
	}
	t.e.BlockIf(!t.isCheap(w) || !steady && slices.ContainsFunc(t.parts, t.impure),
		"the writer is not known to be the same for every part")
	receiver := t.e.Operand(w, tightest)
	var b string
	statement := rule.Under(t.at, edge.ExprStmt_X) && rule.InList(t.at.Parent())
	switch {
	case kind == inMemory && statement && !t.mayOverwrite(w):
		t.e.Replace(t.at.Node(), strings.Join(t.writeEach(receiver, t.private(w)), "\n"))
		return "write the parts one by one, without a string between"
	case kind == inMemory:
		b = t.stage()
	case kind == buffered:
		t.e.BlockIf(slices.ContainsFunc(t.operands(), t.mayBeAvailableBuffer), "an operand is not known to lie outside the writer's own buffer")
		b = t.fill(t.impure, func() string { return receiver + ".AvailableBuffer()" })
		if strings.HasSuffix(t.Callee(t.at.Node().(ast.Expr)), "WriteString") {
			t.e.Replace(t.at.Node(), WriteAsString(t.Pass, t.e, w, b))
			return "append the parts to the writer's own buffer"
		}
	default:
		b = t.heapBuffer()
	}
	t.e.Replace(t.at.Node(), receiver+".Write("+b+")")
	return "append the parts to a buffer, and write that"
}

// WriteAsString returns a call that does what w.WriteString(string(b)) does, for a bufio.Writer. Its
// Write would not do: that hands a long text to the writer below in other pieces, by another method.
func WriteAsString(p *rule.Pass, e *rule.Edit, w ast.Expr, b string) string {
	writer := e.Text(w)
	if !effects.Is[*types.Pointer](p.TypeOf(w)) {
		writer = "&" + writer
	}
	return e.Helper("writeText", writeTextSource, "bufio") + "(" + writer + ", " + b + ")"
}

// mayOverwrite reports whether one write might change the bytes of a later part: a bytes.Buffer
// reuses the memory that has been read from it.
func (t *text) mayOverwrite(w ast.Expr) bool {
	isBuilder := rule.IsType(t.TypeOf(w), "strings.Builder")
	return !isBuilder && slices.ContainsFunc(t.parts[1:], t.mayAlias) && !t.OnlyGrows(t.Var(w))
}

// mayBeAvailableBuffer reports whether x uses a writer's spare room, or a variable that is given it.
func (t *text) mayBeAvailableBuffer(x ast.Expr) bool {
	for at, call := range rule.Nodes[*ast.CallExpr](rule.Declaration(t.at)) {
		if t.Callee(call) != "(*bufio.Writer).AvailableBuffer" {
			continue
		}
		if rule.Within(call, x) {
			return true
		}
		for stmt := range at.Enclosing((*ast.AssignStmt)(nil)) {
			if v := t.RootVar(stmt.Node().(*ast.AssignStmt).Lhs[0]); v != nil && t.Mentions(x, v) {
				return true
			}
		}
	}
	return false
}

// Write returns statements that write the string at the cursor to a strings.Builder which nothing
// else can see, and reports whether they do so without making the string.
func Write(p *rule.Pass, e *rule.Edit, at rule.Cursor, builder string) (lines []string, saves bool) {
	t := &text{Pass: p, e: e, at: at}
	if t.flatten(at.Node().(ast.Expr), false); len(t.parts) == 0 {
		return nil, false
	}
	return t.writeEach(builder, true), t.origin != none
}

// writeEach returns one write for each part. Unless the writer is private, the
// operands come first, so that one that panics or looks at the writer finds nothing written.
func (t *text) writeEach(w string, private bool) []string {
	first := t.parts[0]
	lines := t.evaluate(func(p *part) bool {
		harmless := t.isInert(p.x) || t.fromBytes(p) && t.Total(p.x)
		return !private && p != first && !harmless
	})
	for _, p := range t.parts {
		var call string
		switch b, one := oneByte(p); {
		case one:
			call = "WriteByte(" + b + ")"
		case p.kind == verbatim && p.width == 0 && t.fromBytes(p):
			call = "Write(" + t.value(p) + ")"
		case p.isFree():
			call = "WriteString(" + t.asString(p) + ")"
		case p.kind == char && p.width == 0 && t.GoAtLeast(t.at, "go1.18"):
			call = "WriteRune(" + t.asRune(p) + ")"
		case p.width != 0 && !p.zeros:
			call = "Write(" + t.appendTo(t.e.Scratch("[128]byte", "column", "padded")+"[:0]", p) + ")"
		default:
			call = "Write(" + t.appendTo(t.scratch()+"[:0]", p) + ")"
		}
		lines = append(lines, w+"."+call)
	}
	return lines
}

// heapBuffer fills a buffer for a writer that makes it escape. A loop shares one buffer, which is
// no more than fmt does: a Write must not keep its argument.
func (t *text) heapBuffer() string {
	loop := rule.OutermostLoop(t.at, token.NoPos)
	stmt, ok := t.Anchor(t.at)
	if !loop.Valid() || !ok {
		t.e.BlockIf(len(t.operands()) < 2, "a buffer for this writer would be on the heap, and is not known to cost less than fmt's own")
		return t.fillToMeasure()
	}
	b := t.e.LoopBuffer(loop, t.capacity(), "line", "b", "buf")
	t.e.InsertBefore(stmt, append(t.evaluate(func(*part) bool { return false }), t.appendAll(b, b+"[:0]")...)...)
	return b
}
