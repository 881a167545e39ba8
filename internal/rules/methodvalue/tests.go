package methodvalue

import (
	"go/ast"
	"go/token"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/hone/hone/internal/rules/rule"
)

// onlyTested reports whether, outside this build, only tests use the method, and they do no more
// with the state that it returns than look at it. Those files have no types, so names have to do.
func (m *machine) onlyTested(method string) bool {
	for name, file := range m.OtherFiles() {
		for at, selector := range rule.Nodes[*ast.SelectorExpr](inspector.New([]*ast.File{file}).Root()) {
			if selector.Sel.Name != method {
				continue
			}
			if !strings.HasSuffix(name, "_test.go") || at.ParentEdgeKind() != edge.CallExpr_Fun || !m.onlyLookedAt(at.Parent()) {
				return false
			}
		}
	}
	return true
}

func (m *machine) onlyLookedAt(call rule.Cursor) bool {
	assign, ok := call.Parent().Node().(*ast.AssignStmt)
	if !ok {
		return m.looksAt(call)
	}
	for _, left := range assign.Lhs {
		variable, ok := left.(*ast.Ident)
		if !ok {
			return false
		}
		for use, id := range rule.Nodes[*ast.Ident](rule.Declaration(call)) {
			sameVariable := id.Name == variable.Name && !rule.IsBlank(id) && !isDeclared(use)
			if sameVariable && id != variable && !m.looksAt(use) {
				return false
			}
		}
	}
	return true
}

// isDeclared reports whether the name at the cursor is that of another, new variable.
func isDeclared(at rule.Cursor) bool {
	return rule.Under(at, edge.AssignStmt_Lhs) && rule.Assignment(at.Parent().Node(), token.DEFINE) != nil
}

// looksAt reports whether a state is dropped, compared, or passed to a function that cannot
// name its signature without naming the type.
func (m *machine) looksAt(at rule.Cursor) bool {
	switch at.ParentEdgeKind() {
	case edge.ExprStmt_X, edge.BinaryExpr_X, edge.BinaryExpr_Y:
		return true
	case edge.CallExpr_Args:
		return m.returnsState(m.typ.Underlying())
	}
	return false
}
