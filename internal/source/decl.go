package source

import (
	"go/ast"
	"go/build"
	"go/token"
	"io"
	"strings"
)

// Declares returns the names that a top-level declaration gives. Imports give none.
func Declares(decl ast.Decl) (names []string) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		return []string{decl.Name.Name}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					names = append(names, name.Name)
				}
			}
		}
	}
	return names
}

// Start returns where a declaration begins, with its comment, which may be a directive that needs it.
func Start(decl ast.Node) token.Pos {
	var doc *ast.CommentGroup
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		doc = decl.Doc
	case *ast.GenDecl:
		doc = decl.Doc
	}
	if doc != nil {
		return doc.Pos()
	}
	return decl.Pos()
}

// BuildsEverywhere reports whether the name of a file lets it be built on any system and processor.
func BuildsEverywhere(name string) bool {
	nowhere := build.Context{OpenFile: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("package p")), nil }}
	matches, err := nowhere.MatchFile("", name)
	return matches && err == nil
}
