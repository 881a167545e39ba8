package reusebuffer

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/rules/scratch"
)

// Rule is the reuse-buffer rule.
var Rule = rule.New("reuse-buffer", report.Allocation, run)

// largestWalkedMap is the most entries after which a map that is ranged over is cleared, and not made anew.
const largestWalkedMap = 4096

func run(p *rule.Pass) {
	builders(p)
	for b := range scratch.All(p) {
		loops := rule.Loops(b.Stmt)
		if len(loops) == 0 {
			continue
		}
		fate := b.Fate(rule.Body(loops[0]))
		if isResult := fate.Kept != "" && !rule.OneOf(b.Kind, scratch.Sized, scratch.Bytes); isResult || b.OnStack(fate) {
			continue // a slice or map that is built and kept is a result, not a buffer
		}
		e, above := b.Edit(), rule.Labeled(loops[len(loops)-1]).Node()
		e.Block(b.Obstacle(fate))
		moved := []ast.Expr{b.Type}
		if b.ConstantSize() || b.Kind == scratch.Bytes {
			moved = append(moved, b.Value)
		}
		e.BlockIf(!rule.All(moved, func(x ast.Expr) bool { return x == nil || p.MeansTheSame(x, above) }),
			"the buffer's type or size is declared within the loop")
		declaration, reset := parts(b, e, fate)
		e.InsertBefore(above, declaration)
		e.Replace(b.Stmt.Node(), strings.Join(reset, "\n"))
		e.Done("reuse %s in every pass of the loop", b.Var.Name())
	}
}

// parts returns the declaration that goes above the loop, and what takes its place within.
func parts(b *scratch.Buffer, e *rule.Edit, fate effects.Fate) (declaration string, reset []string) {
	canClear := b.GoAtLeast(b.Stmt, "go1.21")
	madeOnce := b.ConstantSize() && canClear
	// Spare room from an earlier, longer pass must not show.
	roomShows := !madeOnce && (fate.Measured != "" || fate.Appended)
	if b.Kind == scratch.Sized && (!b.Fixed(b.Var) || roomShows) {
		storage := e.Local(rule.Camel(b.Var.Name(), "storage"))
		return storage + " := " + e.Text(b.Type) + "{}", []string{refill(b, e, storage), b.Var.Name() + " := " + e.Clip(storage)}
	}
	name := hoistedName(b, e)
	same := "var " + name + " " + typeText(b, e)
	if b.Value != nil && (b.Size == nil || b.ConstantSize()) {
		same = name + " := " + e.Text(b.Value)
	}
	switch b.Kind {
	case scratch.Bytes:
		return same, []string{name + ".Reset()"}
	case scratch.Array:
		return same, []string{name + " = " + e.Text(b.Type) + "{}"}
	case scratch.Map:
		e.Needs("go1.21", "clear")
		if b.Size != nil && !b.ConstantSize() {
			same = name + " := make(" + e.Text(b.Type) + ")"
		}
		if !mayBeWalked(b) {
			return same, []string{"clear(" + name + ")"}
		}
		return same, []string{fmt.Sprintf("if len(%s) > %d {\n%[1]s = make(%[3]s) // walking it would stay slow\n}\nclear(%[1]s)", name, largestWalkedMap, e.Text(b.Type))}
	case scratch.Grown:
		if b.ConstantSize() {
			return same, []string{name + " = " + name + "[:0]"}
		}
		return same, append(b.Reserve(e, name), name+" = "+name+"[:0]")
	}
	if madeOnce {
		return same, []string{"clear(" + name + ")"}
	}
	if fate.NilSeen != "" {
		return name + " := " + e.Text(b.Type) + "{}", []string{refill(b, e, name)}
	}
	return "var " + name + " " + e.Text(b.Type), []string{refill(b, e, name)}
}

// mayBeWalked reports whether a map is ranged over or handed on. A walk takes as long as the most
// entries that the map has ever held, so one large pass would slow all that follow.
func mayBeWalked(b *scratch.Buffer) bool {
	return slices.ContainsFunc(b.Uses(b.Var), func(use rule.Cursor) bool {
		parent, _ := use.Parent().Node().(ast.Expr)
		return use.ParentEdgeKind() != edge.IndexExpr_X && b.Callee(parent) != "len" && b.Callee(parent) != "delete"
	})
}

func typeText(b *scratch.Buffer, e *rule.Edit) string {
	if b.Type == nil {
		return ""
	}
	return e.Text(b.Type)
}

// refill gives a slice the buffer's length and zeroes it. The compiler knows the form, and leaves the make out.
func refill(b *scratch.Buffer, e *rule.Edit, name string) string {
	return name + " = append(" + name + "[:0], " + e.Text(b.Value) + "...)"
}

// hoistedName returns the buffer's own name, unless that means something else in its function.
func hoistedName(b *scratch.Buffer, e *rule.Edit) string {
	if !b.HasNamesake(b.Var) {
		return b.Var.Name()
	}
	name := e.Local(b.Var.Name())
	e.ReplaceUses(b.Var, name)
	return name
}

// builders gives the passes of a loop one bytes.Buffer in the place of a strings.Builder each, which
// grows from nothing every time. The text is then allocated once, by String.
func builders(p *rule.Pass) {
	for v, d := range p.Locals() {
		loops := rule.Loops(d.Stmt)
		isBuilder := effects.IsNamed(v.Type(), "strings.Builder") && p.StartsEmpty(v)
		if !isBuilder || len(loops) == 0 || !rule.InList(d.Stmt) {
			continue
		}
		e, name := p.Edit(d.Stmt), v.Name()
		if p.HasNamesake(v) {
			name = e.Local(name)
			e.ReplaceUses(v, name)
		}
		e.Cost(d.Stmt.Node())
		for _, use := range p.Uses(v) {
			e.Cost(use.Node())
			e.BlockIf(!suitsBuffer(p, use, v), v.Name()+" has a use that a shared bytes.Buffer is not known to suit")
		}
		e.BlockIf(p.Captured(v), v.Name()+" is captured by a function literal")
		e.InsertBefore(rule.Labeled(loops[len(loops)-1]).Node(), "var "+name+" "+e.Import("bytes")+".Buffer")
		e.Replace(d.Stmt.Node(), name+".Reset()")
		e.Done("reuse %s in every pass of the loop", v.Name())
	}
}

// suitsBuffer reports whether a bytes.Buffer does the same at a use of the builder v, at no more cost.
func suitsBuffer(p *rule.Pass, use rule.Cursor, v *types.Var) bool {
	call := use.Parent().Parent()
	x, ok := call.Node().(*ast.CallExpr)
	if !ok || rule.IsDelayed(call) {
		return false
	}
	switch method := strings.TrimPrefix(p.Callee(x), "(*strings.Builder)."); method {
	case "String": // which now copies
		return !rule.OutermostLoop(use, v.Pos()).Valid() && rule.Under(use.Parent(), edge.CallExpr_Fun)
	case "Write", "WriteString", "WriteByte", "WriteRune", "Len", "Reset":
		return rule.Under(use.Parent(), edge.CallExpr_Fun)
	case "fmt.Fprint", "fmt.Fprintf", "fmt.Fprintln":
		return x.Args[0] == use.Parent().Node() && rule.Under(use, edge.UnaryExpr_X)
	}
	return false
}
