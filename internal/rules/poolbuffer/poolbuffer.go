package poolbuffer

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
			"the buffer has an alias, which the deferred calls are not known to leave alone")
		s.e.BlockIf(b.Kind != scratch.Sized && !p.MeansTheSame(b.Stmt.Node(), &ast.BadStmt{From: b.Stmt.Node().End() + 1}),
			"the buffer hides a name in its own declaration")
		s.e.BlockIf(b.Kind == scratch.Map && fate.Deleted,
			"keys are deleted from the map, so its length does not tell whether it has grown too large for a pool")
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

// take declares a pool, and returns its name and the statements that set a new variable to what
// it has of the type, or else to value.
func (s site) take(name, typ, value string) (pool string, lines []string) {
	function, sync := rule.FunctionName(s.Stmt), s.e.Import("sync")
	names := []string{rule.Camel(function, "pool"), rule.Camel(function, s.Var.Name(), "pool")}
	if !s.e.HoistsInTime() {
		pool = s.e.Global(names...)
		s.e.DeclareZero("var " + pool + " " + sync + ".Pool")
		return pool, []string{fmt.Sprintf("%s, _ := %s.Get().(%s)\nif %[1]s == nil {\n%[1]s = %[4]s\n}", name, pool, typ, value)}
	}
	result := "any"
	if !s.GoAtLeast(s.Stmt, "go1.18") {
		result = "interface{}"
	}
	pool = s.e.Hoist(rule.Hoisted{Names: names, Value: fmt.Sprintf("&%s.Pool{New: func() %s { return %s }}", sync, result, value)})
	return pool, []string{name + " := " + pool + ".Get().(" + typ + ")"}
}

func putBack(test string, stmts ...string) string {
	return "defer func() {\nif " + test + " {\n" + strings.Join(stmts, "\n") + "\n}\n}()"
}

func (s site) bytes() []string {
	name, typ := s.Var.Name(), s.e.Import("bytes")+".Buffer"
	pool, get := s.take(name, "*"+typ, "new("+typ+")")
	s.AsPointer(s.e)
	return append(get, name+".Reset()", putBack(name+".Cap() <= 64<<10", pool+".Put("+name+")"))
}

func (s site) table() []string {
	name, typ := s.Var.Name(), s.e.Text(s.Type)
	pool, get := s.take(name, typ, "make("+typ+")")
	s.e.Needs("go1.21", "clear")
	return append(get, putBack(fmt.Sprintf("len(%s) <= %d", name, mostEntries), "clear("+name+")", pool+".Put("+name+")"))
}

func (s site) slice() []string {
	name, typ, pooled := s.Var.Name(), s.e.Text(s.Type), s.e.Local("pooled", rule.Camel("pooled", s.Var.Name()))
	pool, get := s.take(pooled, "*"+typ, "&"+typ+"{}")
	limit := "64<<10"
	if s.ElementSize() > 1 {
		limit = fmt.Sprint(mostBytes / s.ElementSize())
	}
	if n, _ := s.ConstInt(s.Size); n*s.ElementSize() > mostBytes {
		limit = fmt.Sprint(2 * n) // it is never smaller than n
	}
	put := append(s.wipe(pooled), pool+".Put("+pooled+")")
	if s.Kind == scratch.Sized {
		deferred := putBack("cap(*"+pooled+") <= "+limit, put...)
		if s.ConstantSize() && len(put) == 1 { // it cannot grow, and needs no wiping
			deferred = "defer " + put[0]
		}
		return append(get, deferred, "*"+pooled+" = append((*"+pooled+")[:0], "+s.e.Text(s.Value)+"...)", name+" := "+s.e.Clip("*"+pooled))
	}
	lines := slices.Concat(get, []string{name + " := (*" + pooled + ")[:0]"}, s.Reserve(s.e, name))
	return append(lines, putBack("cap("+name+") <= "+limit, append([]string{"*" + pooled + " = " + name}, put...)...))
}

// wipe returns the statements that zero the elements of *pooled, or the pool would keep alive what they point to.
func (s site) wipe(pooled string) []string {
	if !effects.HasPointers(s.Var.Type().Underlying().(*types.Slice).Elem()) {
		return nil
	}
	used, length := "*"+pooled, "len"
	shortened := slices.ContainsFunc(s.Uses(s.Var), func(use rule.Cursor) bool {
		slice, sliced := use.Parent().Node().(*ast.SliceExpr)
		return sliced && slice.High != nil || rule.Under(use, edge.CallExpr_Args) && s.yieldsSlice(use.Parent())
	})
	if s.Kind == scratch.Grown && shortened {
		used, length = fmt.Sprintf("(*%s)[:cap(*%[1]s)]", pooled), "cap"
	}
	if s.GoAtLeast(s.Stmt, "go1.21") {
		return []string{"clear(" + used + ")"}
	}
	return []string{fmt.Sprintf("*%s = append((*%[1]s)[:0], make(%s, %s(*%[1]s))...) // zero it", pooled, s.e.Text(s.Type), length)}
}

// yieldsSlice reports whether the call at the cursor, other than append, gives a slice of the buffer's type.
func (s site) yieldsSlice(at rule.Cursor) bool {
	call := at.Node().(ast.Expr)
	return s.Callee(call) != "append" && types.Identical(s.TypeOf(call), s.Var.Type())
}
