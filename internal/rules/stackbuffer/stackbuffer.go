package stackbuffer

import (
	"fmt"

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
)

func run(p *rule.Pass) {
	for b := range scratch.All(p) {
		if b.Kind != scratch.Grown || len(rule.Loops(b.Stmt)) > 0 {
			continue
		}
		fate := b.Fate(rule.Function(b.Stmt))
		capacity := min(mostElements, mostBytes/b.ElementSize())
		if !b.FitsStack(fate) || capacity < 4 {
			continue
		}
		e := b.Edit()
		e.Block(b.Obstacle(fate))
		e.Replace(b.Stmt.Node(), fmt.Sprintf("%s := make(%s, 0, %d)", b.Var.Name(), e.Text(b.Type), capacity))
		e.Done("start %s on the stack", b.Var.Name())
	}
}
