package syntax

import (
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/source"
)

// Code is a set of type-checked packages, indexed by file and by function. It is not safe for concurrent use.
type Code struct {
	files map[string][]*Func
	funcs map[source.FuncID]*Func
}

// A Func is a top-level declaration with its types: a function, or a variable that holds closures.
type Func struct {
	Pkg     *packages.Package
	Info    *types.Info
	Effects *effects.Package
	Cursor  Cursor

	code *Code
	memo map[any]any
}

// NewCode indexes the packages that were type-checked without error.
func NewCode(prog *effects.Program, pkgs []*packages.Package) *Code {
	c := &Code{map[string][]*Func{}, map[source.FuncID]*Func{}}
	for _, pkg := range pkgs {
		if pkg.TypesInfo == nil || len(pkg.Errors) > 0 {
			continue
		}
		for file := range inspector.New(pkg.Syntax).Root().Children() {
			path := filepath.Clean(pkg.Fset.Position(file.Node().Pos()).Filename)
			for decl := range file.Children() {
				fn := &Func{pkg, pkg.TypesInfo, prog.Package(pkg), decl, c, map[any]any{}}
				if c.files[path] = append(c.files[path], fn); fn.Decl() != nil && fn.Decl().Body != nil {
					c.funcs[fn.ID()] = fn
				}
			}
		}
	}
	return c
}

// FuncAt returns the declaration that holds a line, or nil.
func (c *Code) FuncAt(path string, line int) *Func {
	for _, fn := range c.files[path] {
		if fn.Covers(fn.Cursor.Node(), line) && Is[ast.Decl](fn.Cursor.Node()) {
			return fn
		}
	}
	return nil
}

// Lookup returns the declaration of a function, or nil if that is not in fn's code.
func (fn *Func) Lookup(other *types.Func) *Func {
	if other == nil {
		return nil
	}
	return fn.code.funcs[source.FuncIDOf(other)]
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

// Decl returns fn's syntax, or nil if it is a variable.
func (fn *Func) Decl() *ast.FuncDecl {
	decl, _ := fn.Cursor.Node().(*ast.FuncDecl)
	return decl
}

// ID identifies fn. A variable counts as its package's init.
func (fn *Func) ID() source.FuncID {
	if decl := fn.Decl(); decl != nil {
		return source.FuncIDOfDecl(fn.Pkg.PkgPath, decl)
	}
	return source.FuncID{Package: fn.Pkg.PkgPath, Name: "init"}
}

// Position returns the file and line of a position in fn's package or its imports.
func (fn *Func) Position(pos token.Pos) token.Position { return fn.Pkg.Fset.Position(pos) }

// Line returns the line of a position.
func (fn *Func) Line(pos token.Pos) int { return fn.Position(pos).Line }

// Covers reports whether a node has a part on a line.
func (fn *Func) Covers(n ast.Node, line int) bool {
	return fn.Line(n.Pos()) <= line && line <= fn.Line(n.End())
}

// On returns the nodes that start on a line, and the calls whose arguments do, outermost first.
func (fn *Func) On(line int) (found []Cursor) {
	fn.Cursor.Inspect(nil, func(c Cursor) bool {
		if call, ok := c.Node().(*ast.CallExpr); fn.Line(c.Node().Pos()) == line || ok && fn.Line(call.Lparen) == line {
			found = append(found, c)
		}
		return fn.Covers(c.Node(), line)
	})
	return found
}
