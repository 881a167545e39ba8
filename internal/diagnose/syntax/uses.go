package syntax

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// HolderOf returns the variable that is given the value at c, or nil.
func (fn *Func) HolderOf(c Cursor) *types.Var {
	switch kind, i := c.ParentEdge(); kind {
	case edge.AssignStmt_Rhs:
		return fn.VarOf(c.Parent().Node().(*ast.AssignStmt).Lhs[i])
	case edge.ValueSpec_Values:
		return fn.VarOf(c.Parent().Node().(*ast.ValueSpec).Names[i])
	}
	return nil
}

// UsesOf returns the places where the value at c is used: c itself or, if a variable is given it, those that read the variable.
func (fn *Func) UsesOf(c Cursor) (uses []Cursor) {
	v := fn.HolderOf(c)
	if v == nil {
		return []Cursor{c}
	}
	for use, id := range Within[*ast.Ident](fn.Cursor) {
		if fn.Info.Uses[id] == v && use.ParentEdgeKind() != edge.AssignStmt_Lhs {
			uses = append(uses, use)
		}
	}
	return uses
}

// IsReturned reports whether the value at c is a result of the function.
func (fn *Func) IsReturned(c Cursor) bool {
	if v := fn.HolderOf(c); v != nil && v.Kind() == types.ResultVar {
		return true
	}
	return slices.ContainsFunc(fn.UsesOf(c), func(use Cursor) bool { return use.ParentEdgeKind() == edge.ReturnStmt_Results })
}

// IsStored reports whether the value at c is put in a field, an element or a literal.
func (fn *Func) IsStored(c Cursor) bool {
	return slices.ContainsFunc(fn.UsesOf(c), func(use Cursor) bool {
		kind := use.ParentEdgeKind()
		return kind == edge.CompositeLit_Elts || kind == edge.KeyValueExpr_Value || kind == edge.AssignStmt_Rhs && fn.HolderOf(use) == nil
	})
}
