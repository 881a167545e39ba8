package methodvalue

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the method-value rule.
var Rule = rule.New("method-value", report.Escape, run)

func run(p *rule.Pass) {
	for at, spec := range rule.Nodes[*ast.TypeSpec](p.Root()) {
		if _, isFunc := spec.Type.(*ast.FuncType); isFunc && spec.TypeParams == nil && !spec.Assign.IsValid() {
			unbind(p, at)
		}
	}
	for at := range rule.Nodes[*ast.SelectorExpr](p.Root()) {
		if receiver := boundReceiver(p, at); receiver != nil {
			bindOnce(p, at, receiver)
		}
	}
}

// boundReceiver returns x if the cursor is x.m, not called, where x is a variable and m is its
// own method with a pointer receiver. Binding such a method copies nothing and cannot panic.
func boundReceiver(p *rule.Pass, at rule.Cursor) *types.Var {
	selector, ok := at.Node().(*ast.SelectorExpr)
	if !ok || at.UnparenEnclosing().ParentEdgeKind() == edge.CallExpr_Fun {
		return nil
	}
	s := p.TypesInfo.Selections[selector]
	if s == nil || s.Kind() != types.MethodVal || len(s.Index()) != 1 {
		return nil
	}
	if _, pointer := s.Obj().(*types.Func).Signature().Recv().Type().(*types.Pointer); !pointer {
		return nil
	}
	return p.Var(selector.X)
}

func bindOnce(p *rule.Pass, at rule.Cursor, receiver *types.Var) {
	loop := rule.OutermostLoop(at, receiver.Pos())
	// A receiver that changes, or that is copied, would be bound too early.
	steady := effects.Is[*types.Pointer](receiver.Type()) && p.Fixed(receiver)
	if !loop.Valid() || !steady || rule.Under(at, edge.ReturnStmt_Results) {
		return
	}
	e, selector := p.Edit(at), at.Node().(*ast.SelectorExpr)
	name := e.Local(rule.Camel(selector.Sel.Name), rule.Camel(selector.Sel.Name, "func"))
	e.InsertBefore(rule.Labeled(loop).Node(), name+" := "+e.Text(selector))
	e.Replace(selector, name)
	e.Done("bind the method once, above the loop")
}
