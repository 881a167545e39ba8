// Package growbuilder sizes a builder before the loop that fills it.
package growbuilder

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

const doc = `
Grow a strings.Builder once, to the size that its loop will write.

Before:

	var sb strings.Builder
	for _, r := range s {
		sb.WriteRune(unicode.ToUpper(r))
	}

After:

	var sb strings.Builder
	sb.Grow(len(s))
	for _, r := range s {
		sb.WriteRune(unicode.ToUpper(r))
	}

The builder, or a bytes.Buffer that is read only by String, must be a local variable that one loop
fills. The loop must run over a string or a slice to its end. Where it writes the elements of a
slice, a first pass adds up their lengths.
`

// Rule is the grow-builder rule.
var Rule = rule.New("grow-builder", report.Growth, doc, run)

func run(p *rule.Pass) {
	for def, id := range rule.Nodes[*ast.Ident](p.Root()) {
		v, ok := p.TypesInfo.Defs[id].(*types.Var)
		if !ok || v.Kind() != types.LocalVar || !rule.IsNamed(v.Type(), "strings.Builder") && !rule.IsNamed(v.Type(), "bytes.Buffer") {
			continue
		}
		if f, ok := filling(p, v, def); ok {
			f.grow()
		}
	}
}

// A fill is the writes to one builder.
type fill struct {
	*rule.Pass
	v              *types.Var
	loop           rule.Cursor
	source         ast.Expr // what the loop runs over
	inside, beside []rule.Cursor
}

// filling finds the one loop that writes to v, which must be used only through its plainest methods.
func filling(p *rule.Pass, v *types.Var, def rule.Cursor) (f fill, ok bool) {
	f = fill{Pass: p, v: v}
	for _, use := range p.Uses(v) {
		sel, isSelector := use.Parent().Node().(*ast.SelectorExpr)
		if !isSelector || use.Parent().ParentEdgeKind() != edge.CallExpr_Fun || rule.Function(use) != rule.Function(def) {
			return f, false
		}
		call, loop := use.Parent().Parent(), rule.OutermostLoop(use, v.Pos())
		switch name := sel.Sel.Name; {
		case name == "Len" || name == "String" && !loop.Valid():
		case !slices.Contains([]string{"Write", "WriteString", "WriteByte", "WriteRune"}, name), loop.Valid() && f.loop.Valid() && loop != f.loop:
			return f, false
		case loop.Valid():
			f.loop, f.inside = loop, append(f.inside, call)
		default:
			f.beside = append(f.beside, call)
		}
	}
	if !f.loop.Valid() || !rule.InList(rule.Labeled(f.loop)) || f.stopsEarly() {
		return f, false
	}
	f.source = f.runsOver()
	return f, f.source != nil
}

// stopsEarly reports whether the loop can be broken off. A return leaves the builder unread.
func (f fill) stopsEarly() bool {
	for at, branch := range rule.Nodes[*ast.BranchStmt](f.loop) {
		for target := range at.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil), (*ast.SwitchStmt)(nil)) {
			if branch.Label != nil || branch.Tok == token.BREAK && target == f.loop {
				return true
			}
			break
		}
	}
	return false
}

// runsOver returns the string or slice that the loop visits, if naming it again costs nothing.
func (f fill) runsOver() ast.Expr {
	var source ast.Expr
	switch loop := f.loop.Node().(type) {
	case *ast.RangeStmt:
		source = loop.X
	case *ast.ForStmt:
		cond, _ := loop.Cond.(*ast.BinaryExpr)
		init, _ := loop.Init.(*ast.AssignStmt)
		if _, steps := loop.Post.(*ast.IncDecStmt); !steps || cond == nil || init == nil || cond.Op != token.LSS || f.Callee(cond.Y) != "len" ||
			len(init.Rhs) != 1 || f.TypesInfo.Types[init.Rhs[0]].Value == nil {
			return nil
		}
		source = cond.Y
	}
	if f.Callee(source) == "len" {
		source = ast.Unparen(source).(*ast.CallExpr).Args[0]
	}
	for n := range ast.Preorder(source) {
		switch n.(type) {
		case *ast.Ident, *ast.SelectorExpr:
		default:
			return nil
		}
	}
	if _, slice := f.TypesInfo.TypeOf(source).Underlying().(*types.Slice); !slice && !rule.IsString(f.TypesInfo.TypeOf(source).Underlying()) {
		return nil
	}
	return source
}

func (f fill) grow() {
	e := f.Edit(f.loop)
	for _, write := range slices.Concat(f.inside, f.beside) {
		e.Cost(write.Node())
	}
	each, ok := f.perElement(e)
	if !ok {
		return
	}
	once := f.once(e)
	source := e.Text(f.source)
	var lines []string
	if len(each.terms) == 0 {
		once.terms = append(once.terms, strings.TrimPrefix(fmt.Sprintf("%d*len(%s)", each.fixed, source), "1*"))
		lines = []string{f.v.Name() + ".Grow(" + once.String() + ")"}
	} else {
		total := e.Local("size", "total")
		lines = []string{
			total + " := " + once.String(),
			"for _, " + e.Text(f.loop.Node().(*ast.RangeStmt).Value) + " := range " + source + " {",
			total + " += " + each.String(),
			"}",
			f.v.Name() + ".Grow(" + total + ")",
		}
	}
	e.InsertBefore(rule.Labeled(f.loop).Node(), lines...)
	e.Claim(f.loop.Node())
	e.Done("grow the builder once, before the loop")
}

// A size is a number of bytes.
type size struct {
	fixed int
	terms []string
}

func (s size) String() string {
	if s.fixed == 0 && len(s.terms) > 0 {
		return strings.Join(s.terms, " + ")
	}
	return strings.Join(append(s.terms, fmt.Sprint(s.fixed)), " + ")
}

// add counts one write, if its size is constant or is the length of an operand that known accepts.
func (f fill) add(e *rule.Edit, s *size, write rule.Cursor, known func(ast.Expr) bool) bool {
	call := write.Node().(*ast.CallExpr)
	arg := call.Args[0]
	text, constant := f.ConstString(arg)
	switch name := call.Fun.(*ast.SelectorExpr).Sel.Name; {
	case name == "WriteByte" || name == "WriteRune":
		s.fixed++
	case constant:
		s.fixed += len(text)
	case f.Total(arg) && known(arg):
		s.terms = append(s.terms, "len("+e.Text(arg)+")")
	default:
		return false
	}
	return true
}

// perElement returns what one turn of the loop writes: for text the least, and for a slice the most.
func (f fill) perElement(e *rule.Edit) (each size, ok bool) {
	typ := f.TypesInfo.TypeOf(f.source).Underlying()
	loop, _ := f.loop.Node().(*ast.RangeStmt)
	if rule.IsString(typ) || rule.IsBytes(typ) {
		for _, write := range f.inside {
			if write.Parent().Parent().Parent() == f.loop {
				f.add(e, &each, write, func(ast.Expr) bool { return false })
			}
		}
		return size{fixed: max(each.fixed, 1)}, true
	}
	ofElement := func(x ast.Expr) bool {
		return loop != nil && loop.Tok == token.DEFINE && loop.Value != nil && f.root(x) != nil && f.root(x) == f.Var(loop.Value)
	}
	for _, write := range f.inside {
		if rule.OutermostLoop(write, f.loop.Node().Pos()).Valid() || !f.add(e, &each, write, func(x ast.Expr) bool { return ofElement(x) || f.isOutside(x) }) {
			return each, false
		}
	}
	// The first pass needs the element, even if only for the lengths of other strings.
	return each, len(each.terms) == 0 || slices.ContainsFunc(f.inside, func(write rule.Cursor) bool {
		return ofElement(write.Node().(*ast.CallExpr).Args[0])
	})
}

// once returns what is written after the loop, as far as that is known before it.
func (f fill) once(e *rule.Edit) (s size) {
	for _, write := range f.beside {
		if write.Node().Pos() > f.loop.Node().Pos() {
			f.add(e, &s, write, f.isOutside)
		}
	}
	return s
}

func (f fill) isOutside(x ast.Expr) bool {
	return f.root(x) != nil && f.Visible(f.root(x), f.loop.Node().Pos())
}

// root returns the variable that x is, or is a field of.
func (f fill) root(x ast.Expr) *types.Var {
	if sel, ok := x.(*ast.SelectorExpr); ok {
		return f.root(sel.X)
	}
	return f.Var(x)
}
