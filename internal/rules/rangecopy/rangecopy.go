package rangecopy

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the range-copy rule.
var Rule = rule.New("range-copy", report.Copying, run)

// The sizes in bytes from which a copy is worth avoiding.
const (
	largeElement = 128
	largeArray   = 1024
)

func run(p *rule.Pass) {
	for at, loop := range rule.Nodes[*ast.RangeStmt](p.Root()) {
		if loop.Tok != token.DEFINE || loop.Value == nil || rule.IsBlank(loop.Value) {
			continue
		}
		v, t := p.Var(loop.Value), p.TypeOf(loop.X).Underlying()
		_, isSlice := t.(*types.Slice)
		_, isArray := t.(*types.Array)
		isArray = isArray && p.TypesInfo.Types[loop.X].Addressable()
		large := (isSlice || isArray) && sizeOf(p, v.Type()) >= largeElement
		if !large && (!isArray || sizeOf(p, t) < largeArray) {
			continue
		}
		e := p.Edit(at)
		e.Cost(loop.X)
		checked := loop.Body.List
		if isSlice { // the next element is copied only after this pass
			for len(checked) > 0 && !p.Mentions(checked[len(checked)-1], v) {
				checked = checked[:len(checked)-1]
			}
		}
		// To synchronize with another goroutine counts as a write.
		if reason := p.MayWrite(v.Type(), loop.X, checked...); reason != "" {
			e.Block("the elements are not known to stay the same while the loop reads them: " + reason)
		}
		if large {
			pointAtElement(p, e, at, isArray)
		} else {
			e.Replace(loop.X, "&"+e.Operand(loop.X, token.UnaryPrec))
		}
		e.Done("range without copying")
	}
}

// sizeOf returns zero for a type whose size depends on a type parameter.
func sizeOf(p *rule.Pass, t types.Type) int64 {
	if effects.IsGeneric(t) {
		return 0
	}
	return p.TypesSizes.Sizeof(t)
}

func pointAtElement(p *rule.Pass, e *rule.Edit, at rule.Cursor, isArray bool) {
	loop := at.Node().(*ast.RangeStmt)
	v := p.Var(loop.Value)
	fate := p.StorageFate(v, effects.Query{Scope: loop.Body})
	switch {
	case fate.Kept != "":
		e.Block("the copy " + fate.Kept)
	case fate.Changed != "":
		e.Block("the copy " + fate.Changed)
	case fate.Aliased:
		e.Block("the copy has its address stored")
	}
	items := e.Operand(loop.X, token.HighestPrec)
	// Range evaluates its operand once. If that may not be the same in each pass, it gets a variable.
	root := p.RootVar(loop.X)
	steady := root != nil && p.Settled(loop.X) && !p.AssignedIn(loop, root)
	if !steady || !p.MeansTheSame(loop.X, loop.Body.List[0]) {
		value := e.Text(loop.X)
		if isArray {
			value = "&" + e.Operand(loop.X, token.UnaryPrec)
		}
		items = e.Local(rule.Camel(rule.NameOf(loop.X)), "items")
		e.InsertBefore(rule.Labeled(at).Node(), items+" := "+value)
		e.Replace(loop.X, items)
	}
	e.Claim(loop.X)
	index := e.Text(loop.Key)
	if rule.IsBlank(loop.Key) {
		index = e.Local("i", "j", "k")
	}
	e.ReplaceRange(loop.Key.Pos(), loop.Value.End(), index)
	e.InsertAfter(&ast.BadStmt{From: loop.Body.Lbrace, To: loop.Body.Lbrace + 1}, v.Name()+" := &"+items+"["+index+"];")
	e.BlockIf(p.Captured(v), "the copy is captured by a function literal") // which might see the element change
	for _, use := range p.Uses(v) {
		dereference(e, use)
	}
	e.BlockIf(p.TypesInfo.Scopes[loop.Body].Lookup(v.Name()) != nil, "the loop declares the name again")
}

// dereference makes a use of the copy a use of the pointer.
func dereference(e *rule.Edit, use rule.Cursor) {
	name := use.Node().(*ast.Ident).Name
	switch use.ParentEdgeKind() {
	case edge.SelectorExpr_X, edge.IndexExpr_X, edge.SliceExpr_X:
		e.Claim(use.Node())
	case edge.UnaryExpr_X:
		e.Replace(use.Parent().Node(), name)
	default:
		e.ReplaceExpr(use, "*"+name)
	}
}
