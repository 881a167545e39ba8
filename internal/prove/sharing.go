package prove

import (
	"go/ast"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
)

var (
	synchronizes = regexp.MustCompile(`\.R?Lock\(\)|\batomic\.|\bsync\.`)
	// mutator matches the usual names of what changes its receiver or first argument.
	mutator = regexp.MustCompile(`^(Reset|Write|Grow|Set|Add|Store|Swap|Push|Pop|Insert|Delete|Remove|Put|Get$|Truncate|clear$|copy$|delete$)`)
)

// sharedState returns a test of whether a changed function shares state with its
// other callers: it synchronizes or used to, or it writes a package-level variable.
func (t *trial) sharedState(change codeChange) func(parsed, *ast.FuncDecl) bool {
	if t.Quick {
		return func(parsed, *ast.FuncDecl) bool { return false }
	}
	globals := map[string]bool{}
	for _, name := range slices.Concat(change.pkg.GoFiles, change.pkg.CgoFiles) {
		if src, err := t.New.ReadFile(filepath.Join(change.pkg.Dir, name)); err == nil {
			addVariables(globals, parse(src).File)
		}
	}
	synchronized := map[string]bool{}
	if change.Old != nil {
		old := parse(change.Old)
		for _, fn := range old.funcs() {
			synchronized[funcName(fn)] = synchronizes.MatchString(old.text(fn))
		}
	}
	return func(file parsed, fn *ast.FuncDecl) bool {
		if fn.Name.Name == "init" || fn.Name.Name == "main" {
			return false
		}
		return synchronized[funcName(fn)] || synchronizes.MatchString(file.text(fn)) || writesAny(fn, globals)
	}
}

func addVariables(names map[string]bool, file *ast.File) {
	for _, decl := range file.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.VAR {
			for _, spec := range decl.Specs {
				for _, name := range spec.(*ast.ValueSpec).Names {
					names[name.Name] = name.Name != "_"
				}
			}
		}
	}
}

// writesAny reports whether fn may write one of the variables. It goes by names, since it only leads to a warning.
func writesAny(fn *ast.FuncDecl, variables map[string]bool) bool {
	local := map[string]bool{}
	for node := range ast.Preorder(fn) {
		var written []ast.Expr
		switch node := node.(type) {
		case *ast.Field:
			for _, name := range node.Names {
				local[name.Name] = true
			}
		case *ast.AssignStmt:
			written = node.Lhs
			if node.Tok == token.DEFINE {
				for _, name := range node.Lhs {
					local[rootName(name)] = true
				}
			}
		case *ast.IncDecStmt:
			written = []ast.Expr{node.X}
		case *ast.SliceExpr:
			written = []ast.Expr{node.X}
		case *ast.UnaryExpr:
			if node.Op == token.AND {
				written = []ast.Expr{node.X}
			}
		case *ast.CallExpr:
			written = mutated(node)
		}
		if slices.ContainsFunc(written, func(e ast.Expr) bool { return variables[rootName(e)] && !local[rootName(e)] }) {
			return true
		}
	}
	return false
}

func mutated(call *ast.CallExpr) []ast.Expr {
	switch callee := call.Fun.(type) {
	case *ast.SelectorExpr:
		if mutator.MatchString(callee.Sel.Name) {
			return []ast.Expr{callee.X}
		}
	case *ast.Ident:
		if mutator.MatchString(callee.Name) {
			return call.Args[:min(1, len(call.Args))]
		}
	}
	return nil
}

// rootName returns x for x, x.f, x[i] and the like.
func rootName(e ast.Expr) string {
	for node := range ast.Preorder(e) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}
