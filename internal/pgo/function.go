package pgo

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/source"
)

// A function is a declared function, a closure or the body of a range over a function, as the source has it.
type function struct {
	symbol     profile.Symbol
	file       string
	start, end int
	calls      []call

	closures, ranges int // how many have been numbered
}

// A call is a call in the source. With no callee name, it goes through a function value; with a name and no
// package, through an interface.
type call struct {
	offset   int
	callee   profile.Symbol
	deferred bool
}

func (c call) static() bool   { return c.callee.Package != "" }
func (c call) anything() bool { return c.callee.Name == "" }

// reaches reports whether the call can have that callee.
func (c call) reaches(callee profile.Symbol) bool {
	switch {
	case c.static():
		return c.callee == callee
	case c.anything():
		return true
	}
	return callee.Receiver != "" && callee.Nested == "" && callee.Name == c.callee.Name
}

// sitesOf returns the offsets at which f calls callee by name, directly or through an interface.
func (f *function) sitesOf(callee profile.Symbol) []int {
	return f.sites(func(c call) bool { return !c.anything() && c.reaches(callee) })
}

func (f *function) sites(match func(call) bool) []int {
	var offsets []int
	for _, c := range f.calls {
		if !c.deferred && match(c) {
			offsets = append(offsets, c.offset)
		}
	}
	return offsets
}

// defers reports whether f may reach callee through a defer, which a profile places at the function's exit.
func (f *function) defers(callee profile.Symbol) bool {
	return slices.ContainsFunc(f.calls, func(c call) bool {
		return c.deferred && c.reaches(callee) && (!c.anything() || callee.Nested != "")
	})
}

// A scanner finds the functions of one package.
type scanner struct {
	pkg   *packages.Package
	found []*function
}

func functionsOf(pkg *packages.Package) []*function {
	s := scanner{pkg: pkg}
	for _, file := range pkg.Syntax {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && (decl.Name.Name != "init" || decl.Recv != nil) {
				f := s.add(symbolOf(pkg.TypesInfo.Defs[decl.Name].(*types.Func)), decl)
				if decl.Body != nil {
					s.scan(f, f, decl.Body)
				}
			}
		}
	}
	return s.found
}

// noteUses notes the functions that a package uses other than by calling them, and those that are generic.
func (p *program) noteUses(pkg *packages.Package) {
	uses := map[types.Object]int{}
	for _, object := range pkg.TypesInfo.Uses {
		uses[object]++
	}
	for _, file := range pkg.Syntax {
		for n := range ast.Preorder(file) {
			if decl, ok := n.(*ast.FuncDecl); ok {
				uses[pkg.TypesInfo.Defs[decl.Name]] += 0 // a method may be used only through an interface
			}
			if call, ok := n.(*ast.CallExpr); ok {
				uses[typeutil.Callee(pkg.TypesInfo, call)]--
			}
		}
	}
	for object, count := range uses {
		if fn, ok := object.(*types.Func); ok && fn.Pkg() != nil {
			symbol, signature := symbolOf(fn), fn.Origin().Signature()
			p.values[symbol] = p.values[symbol] || count > 0
			p.generic[symbol] = signature.TypeParams().Len()+signature.RecvTypeParams().Len() > 0
		}
	}
}

func (s *scanner) add(symbol profile.Symbol, n ast.Node) *function {
	f := newFunction(s.pkg.Fset, symbol, n)
	s.found = append(s.found, f)
	return f
}

// scan gives f the calls under root. What is nested there is numbered within owner, as the compiler numbers it:
// owner is f itself unless f is the body of a range.
func (s *scanner) scan(f, owner *function, root ast.Node) {
	later := map[*ast.CallExpr]token.Token{}
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			format := ".func%d"
			if owner.symbol.Nested != "" {
				format = ".%d"
			}
			closure := s.add(owner.nested(format, &owner.closures), n)
			s.scan(closure, closure, n.Body)
			return false
		case *ast.RangeStmt:
			if _, overFunc := s.pkg.TypesInfo.TypeOf(n.X).Underlying().(*types.Signature); overFunc {
				s.scan(f, owner, n.X)
				f.calls = append(f.calls, call{offset: s.offset(f, n.For)})
				s.scan(s.add(owner.nested("-range%d", &owner.ranges), n), owner, n.Body)
				return false
			}
		case *ast.DeferStmt:
			later[n.Call] = token.DEFER
		case *ast.GoStmt:
			later[n.Call] = token.GO
		case *ast.CallExpr:
			if callee, ok := s.callee(n); ok && later[n] != token.GO {
				f.calls = append(f.calls, call{s.offset(f, n.Lparen), callee, later[n] == token.DEFER})
			}
		}
		return true
	})
}

func (f *function) nested(format string, count *int) profile.Symbol {
	*count++
	symbol := f.symbol
	symbol.Nested += fmt.Sprintf(format, *count)
	return symbol
}

func (s *scanner) offset(f *function, pos token.Pos) int {
	return s.pkg.Fset.Position(pos).Line - f.start
}

// callee returns false for a conversion or a built-in function.
func (s *scanner) callee(n *ast.CallExpr) (profile.Symbol, bool) {
	if fun := s.pkg.TypesInfo.Types[n.Fun]; fun.IsType() || fun.IsBuiltin() {
		return profile.Symbol{}, false
	}
	fn, ok := typeutil.Callee(s.pkg.TypesInfo, n).(*types.Func)
	if !ok {
		return profile.Symbol{}, true
	}
	if recv := fn.Signature().Recv(); recv != nil && types.IsInterface(recv.Type()) {
		return profile.Symbol{Name: fn.Name()}, true
	}
	return symbolOf(fn), true
}

func symbolOf(fn *types.Func) profile.Symbol {
	return source.FuncIDOf(fn).InProgram(fn.Pkg().Name()).Symbol()
}

// symbolPackage returns what stands for a package in the names of a program's functions.
func symbolPackage(name, importPath string) string {
	if name == "main" {
		return name
	}
	return importPath
}

// parse returns the key under which the source knows a linker name.
var parse = profile.ParseSymbol

// declaration returns the declared function that holds a closure, or the function itself.
func declaration(symbol profile.Symbol) profile.Symbol {
	symbol.Nested = ""
	return symbol
}

// declaredIn returns a file's functions by syntax alone, for code that is not being built.
func declaredIn(path string, text []byte, pkg string) (found []*function) {
	fset := token.NewFileSet()
	file, _ := parser.ParseFile(fset, path, string(text), parser.SkipObjectResolution) // what parses is enough
	for _, decl := range file.Decls {
		if decl, ok := decl.(*ast.FuncDecl); ok {
			found = append(found, newFunction(fset, source.FuncIDOfDecl(pkg, decl).Symbol(), decl))
		}
	}
	return found
}

func newFunction(fset *token.FileSet, symbol profile.Symbol, n ast.Node) *function {
	start := fset.Position(n.Pos())
	return &function{symbol: symbol, file: start.Filename, start: start.Line, end: fset.Position(n.End()).Line}
}
