package growbuilder

import (
	"go/ast"
	"slices"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

const fittedSource = `
// fittedString returns the text of b. It copies one that would keep a far larger array alive.
func fittedString(b *strings.Builder) string {
	if b.Len() < b.Cap()/4 {
		return string([]byte(b.String()))
	}
	return b.String()
}`

// unpin sees to it that a short result does not hold on to all the room that was made. The String
// of a bytes.Buffer is a copy anyway.
func (f fill) unpin() {
	for _, result := range f.results {
		call := result.Node().(*ast.CallExpr)
		if f.Callee(call) != "(*strings.Builder).String" || !f.mayFallShort() || f.Fate(result).Kept == "" {
			continue
		}
		builder := f.v.Name()
		if effects.IsNamed(f.v.Type(), "strings.Builder") {
			builder = "&" + builder
		}
		f.e.Replace(call, f.e.Helper("fittedString", fittedSource, "strings")+"("+builder+")")
	}
}

// mayFallShort reports whether far less may be written than there is room for: a pass may write
// nothing, or a write whose length was counted may be left out.
func (f fill) mayFallShort() bool {
	if f.loop.Valid() && (rule.Has[*ast.BranchStmt](f.loop.Node()) || !f.alwaysWrites(rule.Body(f.loop).Node())) {
		return true
	}
	return slices.ContainsFunc(f.results, func(result rule.Cursor) bool {
		return slices.ContainsFunc(slices.Concat(f.inside, f.beside), func(write rule.Cursor) bool {
			block := write.Parent().Parent()
			sure := block.Contains(f.start) || f.loop.Valid() && block == rule.Body(f.loop)
			early := result.Node().Pos() < write.Node().Pos()
			return early || !sure && !f.add(&size{}, write, func(ast.Expr) bool { return false })
		})
	})
}

func (f fill) alwaysWrites(stmt ast.Node) bool {
	writes := func(stmt ast.Stmt) bool { return f.alwaysWrites(stmt) }
	switch stmt := stmt.(type) {
	case *ast.BlockStmt:
		return slices.ContainsFunc(stmt.List, writes)
	case *ast.IfStmt:
		return stmt.Else != nil && writes(stmt.Body) && writes(stmt.Else)
	case *ast.SwitchStmt:
		total := false
		for _, clause := range stmt.Body.List {
			if !slices.ContainsFunc(clause.(*ast.CaseClause).Body, writes) {
				return false
			}
			total = total || clause.(*ast.CaseClause).List == nil
		}
		return total
	}
	return f.written(stmt) != nil
}
