package bisect

import (
	"bytes"
	"go/ast"
	"go/token"
	"slices"
	"strconv"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/source"
)

// prune blanks all in a package's test files that the named benchmarks do not need. A test of a new
// function would else keep them from compiling against old code. It goes by names alone, so it keeps
// too much rather than too little, and lines keep their numbers. Listed holds the imported packages.
func prune(files []*source.File, benchmarks []string, listed map[string]*gocmd.Package) map[string][]byte {
	kept := neededDecls(files, benchmarks)
	pruned := map[string][]byte{}
	for _, file := range files {
		content := bytes.Clone(file.Content)
		blank := func(from, to token.Pos) {
			for i := file.Offset(from); i < file.Offset(to); i++ {
				if content[i] != '\n' {
					content[i] = ' '
				}
			}
		}
		qualifiers := map[string]bool{"_": true}
		for _, decl := range file.Syntax.Decls {
			if kept[decl] {
				addQualifiers(qualifiers, decl)
			} else if !isImport(decl) {
				blank(source.Start(decl), decl.End())
			}
		}
		for _, decl := range file.Syntax.Decls {
			if !isImport(decl) {
				break
			}
			imports := decl.(*ast.GenDecl)
			for _, spec := range imports.Specs {
				switch {
				case qualifiers[importName(spec.(*ast.ImportSpec), listed)]:
				case imports.Lparen.IsValid():
					blank(spec.Pos(), spec.End())
				default:
					blank(decl.Pos(), decl.End())
				}
			}
		}
		pruned[file.Path] = content
	}
	return pruned
}

// neededDecls returns the benchmarks, what runs before them, and all that those mention.
func neededDecls(files []*source.File, benchmarks []string) map[ast.Decl]bool {
	declaring := map[string][]ast.Decl{}
	var methods []*ast.FuncDecl
	for _, file := range files {
		for _, decl := range file.Syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv != nil {
				methods = append(methods, fn)
				continue
			}
			for _, name := range source.Declares(decl) {
				declaring[name] = append(declaring[name], decl)
			}
		}
	}
	for _, fn := range methods {
		// A test's own type keeps all its methods, as an interface may need them.
		name := source.FuncIDOfDecl("", fn).Receiver
		if declaring[name] == nil {
			name = fn.Name.Name
		}
		declaring[name] = append(declaring[name], fn)
	}

	kept := map[ast.Decl]bool{}
	for names := slices.Concat(benchmarks, []string{"TestMain", "init", "_"}); len(names) > 0; names = names[1:] {
		for _, decl := range declaring[names[0]] {
			kept[decl] = true
			for node := range ast.Preorder(decl) {
				if ident, ok := node.(*ast.Ident); ok {
					names = append(names, ident.Name)
				}
			}
		}
		delete(declaring, names[0])
	}
	return kept
}

// addQualifiers notes the names before a dot in decl. Any declaration may use a package that is imported as ".".
func addQualifiers(qualifiers map[string]bool, decl ast.Decl) {
	qualifiers["."] = true
	for node := range ast.Preorder(decl) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if ident, ok := selector.X.(*ast.Ident); ok {
				qualifiers[ident.Name] = true
			}
		}
	}
}

func importName(spec *ast.ImportSpec, listed map[string]*gocmd.Package) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	if path, _ := strconv.Unquote(spec.Path.Value); listed[path] != nil {
		return listed[path].Name
	}
	return ""
}

func isImport(decl ast.Decl) bool {
	group, ok := decl.(*ast.GenDecl)
	return ok && group.Tok == token.IMPORT
}
