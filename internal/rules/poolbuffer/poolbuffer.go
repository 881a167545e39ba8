package poolbuffer

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/rules/scratch"
)

// Rule is the pool-buffer rule.
var Rule = rule.New("pool-buffer", report.Allocation, run)

// The largest buffers that go back to their pool.
const (
	mostBytes   = 64 << 10
	mostEntries = 1024
)

type site struct {
	*scratch.Buffer
	e *rule.Edit
}

func run(p *rule.Pass) {
	for b := range scratch.All(p) {
		reused := len(rule.Loops(b.Stmt)) > 0 || b.Recycled() // which reuse-buffer does without a pool
		poolable := b.Kind != scratch.Array && (b.Type == nil || p.Movable(b.Type))
		if reused || p.RunsOnce(b.Stmt) || !poolable {
			continue
		}
		fn := rule.Function(b.Stmt)
		fate := b.Fate(fn)
		if fate.Kept != "" || b.OnStack(fate) || b.FitsStack(fate) {
			continue
		}
		s := site{b, b.Edit()}
		s.e.Block(b.Obstacle(fate))
		// The buffer goes back before the calls that were deferred earlier are run.
		s.e.BlockIf(fate.Aliased && rule.Has[*ast.DeferStmt](rule.Body(fn).Node()),
			"a deferred call might use the buffer under another name")
		var lines []string
		switch b.Kind {
		case scratch.Bytes:
			lines = s.bytes()
		case scratch.Map:
			lines = s.table()
		default:
			lines = s.slice()
		}
		s.e.Replace(b.Stmt.Node(), strings.Join(lines, "\n"))
		s.e.Done("take %s from a pool", b.Var.Name())
	}
}

// pool declares a pool whose New returns value, and returns the expression that yields it.
func (s site) pool(value string) string {
	result, sync := "any", s.e.Import("sync")
	if !s.GoAtLeast(s.Stmt, "go1.18") {
		result = "interface{}"
	}
	function := rule.FunctionName(s.Stmt)
	return s.e.Hoist(rule.Hoisted{
		Names: []string{rule.Camel(function, "pool"), rule.Camel(function, s.Var.Name(), "pool")},
		Type:  "*" + sync + ".Pool",
		Value: fmt.Sprintf("&%s.Pool{New: func() %s { return %s }}", sync, result, value),
	})
}

func putBack(test string, stmts ...string) string {
	return "defer func() {\nif " + test + " {\n" + strings.Join(stmts, "\n") + "\n}\n}()"
}

func (s site) bytes() []string {
	name, typ := s.Var.Name(), s.e.Import("bytes")+".Buffer"
	pool := s.pool("new(" + typ + ")")
	s.AsPointer(s.e)
	return []string{
		name + " := " + pool + ".Get().(*" + typ + ")",
		name + ".Reset()",
		putBack(name+".Cap() <= 64<<10", pool+".Put("+name+")"),
	}
}

func (s site) table() []string {
	name, typ := s.Var.Name(), s.e.Text(s.Type)
	pool := s.pool("make(" + typ + ")")
	s.e.Needs("go1.21", "clear")
	return []string{
		name + " := " + pool + ".Get().(" + typ + ")",
		putBack(fmt.Sprintf("len(%s) <= %d", name, mostEntries), "clear("+name+")", pool+".Put("+name+")"),
	}
}

func (s site) slice() []string {
	name, typ, pooled := s.Var.Name(), s.e.Text(s.Type), s.e.Local("pooled", rule.Camel("pooled", s.Var.Name()))
	pool := s.pool("&" + typ + "{}")
	limit := "64<<10"
	if s.ElementSize() > 1 {
		limit = fmt.Sprint(mostBytes / s.ElementSize())
	}
	if n, _ := s.ConstInt(s.Size); n*s.ElementSize() > mostBytes {
		limit = fmt.Sprint(2 * n) // it is never smaller than n
	}
	put := []string{pool + ".Put(" + pooled + ")"}
	if effects.HasReferences(s.Var.Type().Underlying().(*types.Slice).Elem()) && s.GoAtLeast(s.Stmt, "go1.21") {
		put = append([]string{"clear(*" + pooled + ")"}, put...) // or the pool would keep what they point to
	}
	get := pooled + " := " + pool + ".Get().(*" + typ + ")"
	if s.Kind == scratch.Sized {
		return []string{
			get,
			putBack("cap(*"+pooled+") <= "+limit, put...),
			"*" + pooled + " = append((*" + pooled + ")[:0], " + s.e.Text(s.Value) + "...)",
			name + " := " + s.e.Clip("*"+pooled),
		}
	}
	s.e.BlockIf(s.Size != nil && !s.MeansTheSame(s.Value, &ast.BadStmt{From: s.Stmt.Node().End() + 1}),
		"the buffer hides a name in its own capacity")
	lines := append([]string{get, name + " := (*" + pooled + ")[:0]"}, s.Reserve(s.e, name)...)
	return append(lines, putBack("cap("+name+") <= "+limit, append([]string{"*" + pooled + " = " + name}, put...)...))
}
