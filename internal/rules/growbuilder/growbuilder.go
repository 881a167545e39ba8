package growbuilder

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the grow-builder rule.
var Rule = rule.New("grow-builder", report.Growth, run)

func run(p *rule.Pass) {
	for v, declared := range p.Locals() {
		// A copy of another builder would share its memory.
		if isBuilder := rule.IsType(v.Type(), "strings.Builder") || rule.IsType(v.Type(), "bytes.Buffer"); !isBuilder || !p.StartsEmpty(v) {
			continue
		}
		f, ok := filling(p, v)
		if !ok {
			continue
		}
		var lines []string
		if f.loop.Valid() {
			lines = f.forLoop()
		} else {
			lines = f.forStatements()
		}
		if lines == nil {
			continue
		}
		for _, write := range slices.Concat(f.inside, f.beside) {
			f.e.Cost(write.Node())
			f.e.Claim(write.Node()) // once it is rewritten, more of the size may be known
		}
		f.e.Claim(declared.Stmt.Node()) // another rule might change the builder's type
		f.unpin()
		f.e.InsertBefore(f.start.Node(), lines...)
		f.e.Done("grow the builder once, before it is filled")
	}
}

// A fill is the writes to one builder.
type fill struct {
	*rule.Pass
	e              *rule.Edit
	v              *types.Var
	loop           rule.Cursor // not valid if there is none
	start          rule.Cursor // the statement before which to grow
	inside, beside []rule.Cursor
	results        []rule.Cursor       // the calls of String
	checked        map[*types.Var]bool // pointers that the writes would dereference first thing anyway
}

// filling finds the writes to v, which must be used only through its plainest methods.
func filling(p *rule.Pass, v *types.Var) (f fill, ok bool) {
	f = fill{Pass: p, v: v, checked: map[*types.Var]bool{}}
	calls, ok := p.MethodCalls(v)
	if !ok {
		return f, false
	}
	for _, c := range calls {
		switch name, call, loop := c.Name, c.At, c.Loop; {
		case name == "Len":
		case name == "String" && !loop.Valid():
			f.results = append(f.results, call)
		case !slices.Contains([]string{"Write", "WriteString", "WriteByte", "WriteRune"}, name), loop.Valid() && f.loop.Valid() && loop != f.loop:
			return f, false
		case loop.Valid():
			f.loop, f.inside = loop, append(f.inside, call)
		default:
			f.beside = append(f.beside, call)
		}
	}
	switch {
	case f.loop.Valid():
		f.start = rule.Labeled(f.loop)
	case len(f.beside) > 1:
		f.start = f.beside[0].Parent()
	default:
		return f, false
	}
	f.e = p.Edit(f.start)
	return f, rule.InList(f.start)
}

// forStatements sizes a builder that no loop fills.
func (f fill) forStatements() []string {
	for stmt, ok := f.start, true; ok && f.isQuiet(stmt.Node()); stmt, ok = stmt.NextSibling() {
		f.noteDereference(stmt.Node())
	}
	var total size
	for _, write := range f.beside {
		if !f.add(&total, write, f.isMeasurable) {
			return nil
		}
	}
	return []string{f.grow(total.String())}
}

func (f fill) grow(n string) string { return f.v.Name() + ".Grow(" + n + ")" }

// isQuiet reports whether the statement does nothing but write to the builder, and can panic only
// on a nil pointer. It then makes no difference if that panic comes a little earlier.
func (f fill) isQuiet(stmt ast.Node) bool {
	switch stmt := stmt.(type) {
	case *ast.BlockStmt:
		return !slices.ContainsFunc(stmt.List, func(s ast.Stmt) bool { return !f.isQuiet(s) })
	case *ast.IfStmt:
		plain := stmt.Init == nil && stmt.Else == nil
		return plain && f.Total(stmt.Cond) && f.isQuiet(stmt.Body)
	}
	arg := f.written(stmt)
	return arg != nil && (f.Total(arg) || f.RootVar(arg) != nil)
}

// written returns what the statement writes to the builder, or nil.
func (f fill) written(stmt ast.Node) ast.Expr {
	for _, write := range slices.Concat(f.inside, f.beside) {
		if write.Parent().Node() == stmt && write.ParentEdgeKind() == edge.ExprStmt_X {
			return write.Node().(*ast.CallExpr).Args[0]
		}
	}
	return nil
}

func (f fill) noteDereference(stmt ast.Node) {
	if sel, ok := f.written(stmt).(*ast.SelectorExpr); ok && f.RootVar(sel) != nil {
		f.checked[f.RootVar(sel)] = true
	}
}

// stopsEarly reports whether the loop can be broken off. A return leaves the builder unread.
func (f fill) stopsEarly() bool {
	return slices.ContainsFunc(slices.Collect(f.loop.Preorder((*ast.BranchStmt)(nil))), func(at rule.Cursor) bool { return f.Ends(at, f.loop) })
}
