package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"
)

// Code is a set of type-checked packages, indexed by file and by function. It is not safe for concurrent use.
type Code struct {
	// More, if set, loads one more package for [Code.Fetch]. It returns nothing for a package that is not the user's.
	More func(importPath string) []*packages.Package

	known map[string]bool // the packages that were loaded or asked for
	files map[string]*typedFile
	funcs map[FuncID]funcDecl // not by object, as packages that were loaded apart share none
}

type typedFile struct {
	pkg    *packages.Package
	syntax *ast.File
	decls  map[ast.Node]*Func // made on first use
}

type funcDecl struct {
	file *typedFile
	decl *ast.FuncDecl
}

// NewCode indexes the packages that were type-checked without error.
func NewCode(pkgs []*packages.Package) *Code {
	c := &Code{known: map[string]bool{}, files: map[string]*typedFile{}, funcs: map[FuncID]funcDecl{}}
	c.add(pkgs)
	return c
}

func (c *Code) add(pkgs []*packages.Package) {
	for _, pkg := range pkgs {
		c.known[pkg.PkgPath] = true
		if pkg.TypesInfo == nil || len(pkg.Errors) > 0 {
			continue
		}
		for _, syntax := range pkg.Syntax {
			file := &typedFile{pkg: pkg, syntax: syntax}
			c.files[filepath.Clean(pkg.Fset.Position(syntax.Package).Filename)] = file
			for _, decl := range syntax.Decls {
				fn, ok := decl.(*ast.FuncDecl)
				if !ok || fn.Body == nil {
					continue
				}
				if obj, ok := pkg.TypesInfo.Defs[fn.Name].(*types.Func); ok {
					c.funcs[FuncIDOf(obj)] = funcDecl{file, fn}
				}
			}
		}
	}
}

// A Func is a top-level declaration with its types: a function, or a variable that holds closures.
type Func struct {
	Code   *Code
	Pkg    *packages.Package
	Info   *types.Info
	Cursor inspector.Cursor
	memo   map[any]any
}

// Memo returns a fact about fn, which it works out only the first time that it is asked with that key.
func Memo[T any](fn *Func, key any, compute func() T) T {
	fact, ok := fn.memo[key].(T)
	if !ok {
		fact = compute()
		fn.memo[key] = fact
	}
	return fact
}

func (c *Code) funcFor(file *typedFile, decl ast.Decl) *Func {
	if file.decls == nil {
		file.decls = map[ast.Node]*Func{}
		root, _ := inspector.New([]*ast.File{file.syntax}).Root().FirstChild()
		for cursor := range root.Children() {
			file.decls[cursor.Node()] = &Func{c, file.pkg, file.pkg.TypesInfo, cursor, map[any]any{}}
		}
	}
	return file.decls[decl]
}

// FuncAt returns the declaration that holds a line, or nil.
func (c *Code) FuncAt(path string, line int) *Func {
	file := c.files[path]
	if file == nil {
		return nil
	}
	for _, decl := range file.syntax.Decls {
		if file.pkg.Fset.Position(decl.Pos()).Line <= line && line <= file.pkg.Fset.Position(decl.End()).Line {
			return c.funcFor(file, decl)
		}
	}
	return nil
}

// FuncOf returns the declaration of a function, or nil if its package is not among c's.
func (c *Code) FuncOf(fn *types.Func) *Func {
	if fn == nil {
		return nil
	}
	found, ok := c.funcs[FuncIDOf(fn)]
	if !ok {
		return nil
	}
	return c.funcFor(found.file, found.decl)
}

// Fetch is [Code.FuncOf] that loads the function's package if need be. That
// takes a run of the go command, and the package shares no types with the others.
func (c *Code) Fetch(fn *types.Func) *Func {
	if fn != nil && fn.Pkg() != nil && c.More != nil && !c.known[fn.Pkg().Path()] {
		c.known[fn.Pkg().Path()] = true
		c.add(c.More(fn.Pkg().Path()))
	}
	return c.FuncOf(fn)
}

// Decl returns f's syntax, or nil if f is a variable.
func (f *Func) Decl() *ast.FuncDecl {
	decl, _ := f.Cursor.Node().(*ast.FuncDecl)
	return decl
}

// ID returns f's identity. A variable's closures belong to init.
func (f *Func) ID() FuncID {
	if decl := f.Decl(); decl != nil {
		return FuncIDOfDecl(f.Pkg.PkgPath, decl)
	}
	return FuncID{Package: f.Pkg.PkgPath, Name: "init"}
}

// Name returns f's name within its package, as profiles spell it.
func (f *Func) Name() string { return f.ID().Local() }

// Position returns the file and line of a position in f's package or its imports.
func (f *Func) Position(pos token.Pos) token.Position { return f.Pkg.Fset.Position(pos) }

// Line returns the line of a position.
func (f *Func) Line(pos token.Pos) int { return f.Position(pos).Line }

// On returns the nodes that start on a line, and the calls whose arguments do, outermost first.
func (f *Func) On(line int) []inspector.Cursor {
	var found []inspector.Cursor
	f.Cursor.Inspect(nil, func(c inspector.Cursor) bool {
		n := c.Node()
		if f.Line(n.Pos()) > line || f.Line(n.End()) < line {
			return false
		}
		if call, ok := n.(*ast.CallExpr); f.Line(n.Pos()) == line || ok && f.Line(call.Lparen) == line {
			found = append(found, c)
		}
		return true
	})
	return found
}
