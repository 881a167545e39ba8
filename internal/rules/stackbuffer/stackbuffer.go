// Package stackbuffer starts short-lived slices on the stack.
package stackbuffer

import (
	"fmt"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/rules/scratch"
)

const doc = `
Start a short-lived slice on the stack.

Before:

	var key []byte
	key = append(key, tenant...)
	key = strconv.AppendInt(key, id, 10)
	return index[string(key)]

After:

	key := make([]byte, 0, 256)
	key = append(key, tenant...)
	key = strconv.AppendInt(key, id, 10)
	return index[string(key)]

The compiler keeps a slice of constant capacity on the stack, and a longer content still moves
to the heap. The slice must die in the call, go to no interface, and not be appended to in a
loop. Nothing may be able to tell its capacity, or that it was nil.
`

// Rule is the stack-buffer rule.
var Rule = rule.New("stack-buffer", report.Growth, doc, run)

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
