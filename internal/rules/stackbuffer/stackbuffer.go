package stackbuffer

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/rules/scratch"
)

// Rule is the stack-buffer rule.
var Rule = rule.New("stack-buffer", report.Growth, run)

// A buffer gets room for this many elements, within this many bytes.
const (
	mostElements = 256
	mostBytes    = 512
	// One that a loop of unknown length fills gets room for a few elements, even if they are large.
	loopElements = 32
	loopBytes    = 4096
)

func run(p *rule.Pass) {
	for v, declared := range p.Locals() {
		if rule.IsType(v.Type(), "strings.Builder") {
			replaceBuilder(p, v, declared.Stmt)
		}
	}
	for b := range scratch.All(p) {
		if len(rule.Loops(b.Stmt)) > 0 { // which reuse-buffer does better
			continue
		}
		fate := b.Fate(rule.Function(b.Stmt))
		if fate.Escapes {
			continue
		}
		e := b.Edit()
		if value := onStack(b, e, fate); value != "" {
			e.Block(b.Obstacle(fate))
			e.Replace(b.Stmt.Node(), b.Var.Name()+" := "+value)
			e.Done("start %s on the stack", b.Var.Name())
		}
	}
}

// onStack returns the buffer's new first value, or "" if there is nothing to gain.
func onStack(b *scratch.Buffer, e *rule.Edit, fate effects.Fate) string {
	switch b.Kind {
	case scratch.Array, scratch.Map:
		return ""
	case scratch.Bytes:
		if !b.StartsEmpty(b.Var) {
			return ""
		}
		b.AsPointer(e)
		return fmt.Sprintf("%s.NewBuffer(make([]byte, 0, %d))", e.Import("bytes"), mostElements)
	}
	capacity := min(mostElements, mostBytes/b.ElementSize())
	switch {
	case b.Kind == scratch.Sized && !b.ConstantSize():
		// The compiler leaves the inner make out, and still panics for a negative length.
		if capacity = min(capacity, 64); capacity >= 4 {
			if fate.Measured != "" || fate.Appended { // the spare room would show
				e.InsertAfter(b.Stmt.Node(), b.Var.Name()+" = "+e.Clip(b.Var.Name()))
			}
			return fmt.Sprintf("append(make(%s, 0, %d), %s...)", e.Text(b.Type), capacity, e.Text(b.Value))
		}
	case b.Size != nil, isMadeLater(b):
		return ""
	case growsInOpenLoop(b):
		capacity = max(capacity, min(loopElements, loopBytes/b.ElementSize()))
	case !b.FitsStack(fate):
		return ""
	}
	if capacity < 4 {
		return ""
	}
	return fmt.Sprintf("make(%s, 0, %d)", e.Text(b.Type), capacity)
}

// isMadeLater reports whether the code gives the buffer its memory further down.
func isMadeLater(b *scratch.Buffer) bool {
	return slices.ContainsFunc(b.Uses(b.Var), func(use rule.Cursor) bool {
		assign := rule.Assignment(use.Parent().Node(), token.ASSIGN)
		return assign != nil && b.Callee(assign.Rhs[0]) == "make"
	})
}

// growsInOpenLoop reports whether the buffer grows in a loop that has only a condition. Presize can count any other.
func growsInOpenLoop(b *scratch.Buffer) bool {
	return !b.Recycled() && slices.ContainsFunc(b.Uses(b.Var), func(use rule.Cursor) bool {
		loop := rule.OutermostLoop(use, b.Var.Pos())
		if !loop.Valid() || b.IsRead(use) {
			return false
		}
		open, ok := loop.Node().(*ast.ForStmt)
		return ok && open.Post == nil
	})
}
