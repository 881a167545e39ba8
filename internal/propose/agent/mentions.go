package agent

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"

	"github.com/hone/hone/internal/linediff"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// hunksOf returns a file's hunks. Names are matched by their spelling, as tying too much together is safe.
func hunksOf(change variant.FileChange) []*hunk {
	old, updated := source.ParseFile(change.Path, change.Old), source.ParseFile(change.Path, change.New)
	var hunks []*hunk
	for _, lines := range linediff.Between(linediff.Split(string(change.Old)), linediff.Split(string(change.New))) {
		h := &hunk{Diff: lines, file: change.Path, declares: map[string]bool{}, calls: map[string]bool{}, uses: map[string]bool{}}
		h.describe(old, h.Start, h.End)
		h.describe(updated, h.ReplStart, h.ReplEnd)
		h.imports = h.imports && len(h.declares) == 0
		hunks = append(hunks, h)
	}
	if !slices.ContainsFunc(hunks, func(h *hunk) bool { return !h.imports }) {
		for _, h := range hunks {
			h.imports = false // they follow from nothing else
		}
	}
	return hunks
}

// describe adds to h what some lines of the file lie in, and mention.
func (h *hunk) describe(file *source.File, start, end int) {
	touches := func(from, to token.Pos) bool {
		return start < end && file.TrueLine(from) <= end && file.TrueLine(to) > start
	}
	for _, decl := range file.Syntax.Decls {
		names := source.Declares(decl)
		if !touches(source.Start(decl), decl.End()) {
			continue
		}
		if names == nil {
			h.imports = true
			continue
		}
		for _, name := range names {
			h.declares[name] = true
		}
		mentions(file.Syntax, decl, func(name *ast.Ident, called bool) {
			switch {
			case !touches(name.Pos(), name.Pos()):
			case called:
				h.calls[name.Name] = true
			default:
				h.uses[name.Name] = true
			}
		})
	}
}

// mentions visits the names in a declaration that may be the package's own: its fields, and all but locals, imports and builtins.
func mentions(file *ast.File, decl ast.Decl, visit func(name *ast.Ident, called bool)) {
	foreign := localNames(decl)
	imported := map[string]bool{}
	for _, spec := range file.Imports {
		imported[importName(spec)] = true
	}
	ast.PreorderStack(decl, nil, func(n ast.Node, stack []ast.Node) bool {
		isCalled := func() bool {
			call, ok := stack[len(stack)-1].(*ast.CallExpr)
			return ok && call.Fun == n
		}
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if qualifier, ok := n.X.(*ast.Ident); ok && imported[qualifier.Name] && !foreign[qualifier.Name] {
				visit(n.Sel, true) // it matters only if the patch declares it
				return false
			}
			visit(n.Sel, isCalled())
		case *ast.Ident:
			selector, ok := stack[len(stack)-1].(*ast.SelectorExpr)
			if selected := ok && selector.Sel == n; !selected && !foreign[n.Name] && n.Name != "_" && types.Universe.Lookup(n.Name) == nil {
				visit(n, isCalled())
			}
		}
		return true
	})
}

// localNames returns the parameters and variables of a function.
func localNames(decl ast.Decl) map[string]bool {
	locals := map[string]bool{}
	if _, ok := decl.(*ast.FuncDecl); !ok {
		return locals
	}
	add := func(exprs ...ast.Expr) {
		for _, e := range exprs {
			if name, ok := e.(*ast.Ident); ok {
				locals[name.Name] = true
			}
		}
	}
	for n := range ast.Preorder(decl) {
		var names []*ast.Ident
		switch n := n.(type) {
		case *ast.Field:
			names = n.Names
		case *ast.ValueSpec:
			names = n.Names
		case *ast.AssignStmt:
			if n.Tok == token.DEFINE {
				add(n.Lhs...)
			}
		case *ast.RangeStmt:
			if n.Tok == token.DEFINE {
				add(n.Key, n.Value)
			}
		}
		for _, name := range names {
			add(name)
		}
	}
	return locals
}

// importName guesses the name of an import. A wrong guess makes a part fail to compile, and the patch then stays whole.
func importName(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	imported, _ := strconv.Unquote(spec.Path.Value)
	return path.Base(imported)
}

// qualifies reports whether a file has a name of the form qualifier.X.
func qualifies(file *ast.File, qualifier string) bool {
	for n := range ast.Preorder(file) {
		if selector, ok := n.(*ast.SelectorExpr); ok && types.ExprString(selector.X) == qualifier {
			return true
		}
	}
	return false
}
