package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
)

// A File is a source file, parsed but not type-checked.
type File struct {
	Path    string
	Content []byte
	Syntax  *ast.File // nil if the file is not Go
	fset    *token.FileSet
	lines   []string
	decls   map[string]*ast.FuncDecl
}

// File returns one of t's files, or nil if it cannot be read.
func (t *Tree) File(path string) *File {
	f, ok := t.files[path]
	if !ok {
		if content, err := t.variant.ReadFile(path); err == nil {
			f = ParseFile(path, content)
		}
		t.files[path] = f
	}
	return f
}

// ParseFile reads as much of a file as is well formed.
func ParseFile(path string, content []byte) *File {
	f := &File{
		Path:    path,
		Content: content,
		fset:    token.NewFileSet(),
		lines:   strings.Split(strings.TrimPrefix(string(content), "\ufeff"), "\n"),
		decls:   map[string]*ast.FuncDecl{},
	}
	if !strings.HasSuffix(path, ".go") {
		return f
	}
	f.Syntax, _ = parser.ParseFile(f.fset, path, content, parser.ParseComments|parser.SkipObjectResolution)
	for _, decl := range f.Syntax.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			f.decls[DeclaredName(fn)] = fn
		}
	}
	return f
}

// Text returns a line without its line end, or "" if there is no such line.
func (f *File) Text(line int) string {
	if line < 1 || line > len(f.lines) {
		return ""
	}
	return strings.TrimRight(f.lines[line-1], "\r")
}

// Line returns the line of a position in f.
func (f *File) Line(pos token.Pos) int { return f.fset.Position(pos).Line }

// TrueLine is [File.Line] without regard to //line directives.
func (f *File) TrueLine(pos token.Pos) int { return f.fset.PositionFor(pos, false).Line }

// Offset returns the index in f's content of a position.
func (f *File) Offset(pos token.Pos) int { return f.fset.PositionFor(pos, false).Offset }

// Source returns the text of a node of f.
func (f *File) Source(n ast.Node) []byte { return f.Content[f.Offset(n.Pos()):f.Offset(n.End())] }

// Covers reports whether a node of f has a part on the line.
func (f *File) Covers(n ast.Node, line int) bool {
	return f.Line(n.Pos()) <= line && line <= f.Line(n.End())
}

// DeclAt returns the function declaration that holds the line, or nil.
func (f *File) DeclAt(line int) *ast.FuncDecl {
	if f.Syntax == nil {
		return nil
	}
	for _, decl := range f.Syntax.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && f.Covers(fn, line) {
			return fn
		}
	}
	return nil
}

// DeclaredName returns [FuncID.Local] for a declaration whose package does not matter.
func DeclaredName(fn *ast.FuncDecl) string { return FuncIDOfDecl("", fn).Local() }

// CalledName returns the last name in what a call calls: Println for fmt.Println(x). It is "" if there is none.
func CalledName(call *ast.CallExpr) string {
	for fun := call.Fun; ; {
		switch f := ast.Unparen(fun).(type) {
		case *ast.IndexExpr:
			fun = f.X
		case *ast.IndexListExpr:
			fun = f.X
		case *ast.SelectorExpr:
			return f.Sel.Name
		case *ast.Ident:
			return f.Name
		default:
			return ""
		}
	}
}
