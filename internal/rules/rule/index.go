package rule

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"
)

// An index holds what all rules look up in a package.
type index struct {
	root     Cursor
	uses     map[types.Object][]Cursor
	defs     map[types.Object]Cursor
	siblings func() *siblings
	pure     sync.Map // *types.Func to bool
	names    sync.Map // *types.Func to its full name
}

var indexer = &analysis.Analyzer{
	Name:       "honeindex",
	Doc:        "index the names of a package for hone's rules",
	Requires:   []*analysis.Analyzer{inspect.Analyzer},
	ResultType: reflect.TypeFor[*index](),
	Run: func(pass *analysis.Pass) (any, error) {
		x := &index{
			root:     pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root(),
			uses:     map[types.Object][]Cursor{},
			defs:     map[types.Object]Cursor{},
			siblings: sync.OnceValue(func() *siblings { return readSiblings(pass) }),
		}
		for at, id := range Nodes[*ast.Ident](x.root) {
			if obj := origin(pass.TypesInfo.Uses[id]); obj != nil {
				x.uses[obj] = append(x.uses[obj], at)
			}
			if obj := pass.TypesInfo.Defs[id]; obj != nil {
				x.defs[obj] = at
			}
		}
		return x, nil
	},
}

func origin(obj types.Object) types.Object {
	switch obj := obj.(type) {
	case *types.Func:
		return obj.Origin()
	case *types.Var:
		return obj.Origin()
	}
	return obj
}

// Uses returns the identifiers that refer to obj, in source order, without its definition.
func (p *Pass) Uses(obj types.Object) []Cursor { return p.index.uses[origin(obj)] }

// Def returns the identifier that defines obj, if this package has one.
func (p *Pass) Def(obj types.Object) (Cursor, bool) {
	at, ok := p.index.defs[origin(obj)]
	return at, ok
}

// siblings are the files of a package that this build leaves out: its tests, and the files that
// build constraints exclude. An edit must not break them either.
type siblings struct {
	files    map[string]*ast.File // by base name
	declared map[string]bool      // at package level; a method is Type.Method
	imported map[string]bool      // by any file of the package, in this build or not
}

func readSiblings(pass *analysis.Pass) *siblings {
	s := &siblings{files: map[string]*ast.File{}, declared: map[string]bool{}, imported: map[string]bool{}}
	dir, loaded := "", map[string]bool{}
	for _, file := range pass.Files {
		s.addImports(file)
		for _, name := range pass.TypesInfo.Scopes[file].Names() {
			s.imported[name] = true
		}
		if !isCgo(file) {
			name := pass.Fset.File(file.FileStart).Name()
			dir, loaded[filepath.Base(name)] = filepath.Dir(name), true
		}
	}
	entries, _ := os.ReadDir(dir) // a package that exists only in an overlay has no siblings
	for _, entry := range entries {
		if loaded[entry.Name()] || filepath.Ext(entry.Name()) != ".go" {
			continue
		}
		// What parses of a broken file still counts.
		file, _ := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, entry.Name()), nil, parser.SkipObjectResolution)
		if file != nil && file.Name.Name == pass.Pkg.Name() {
			s.files[entry.Name()] = file
			s.addImports(file)
			s.addDeclarations(file)
		}
	}
	return s
}

func (s *siblings) addImports(file *ast.File) {
	for _, spec := range file.Imports {
		if spec.Name != nil {
			s.imported[spec.Name.Name] = true
		} else {
			s.imported[path.Base(importPath(spec))] = true
		}
	}
}

func (s *siblings) addDeclarations(file *ast.File) {
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			if n.Recv == nil {
				s.declared[n.Name.Name] = true
			} else if len(n.Recv.List) > 0 {
				s.declared[NameOf(n.Recv.List[0].Type)+"."+n.Name.Name] = true
			}
		case *ast.TypeSpec:
			s.declared[n.Name.Name] = true
		case *ast.ValueSpec:
			for _, name := range n.Names {
				s.declared[name.Name] = true
			}
		}
		return false
	})
}

// UsedElsewhere reports whether the name appears in a file of the package that this build leaves
// out: a test, or a file for another platform. Such uses are not among [Pass.Uses].
func (p *Pass) UsedElsewhere(name string) bool {
	for _, file := range p.index.siblings().files {
		if mentions(file, name) {
			return true
		}
	}
	return false
}

// OtherFiles returns, by base name, the files of the package that this build leaves out. They have no types.
func (p *Pass) OtherFiles() map[string]*ast.File { return p.index.siblings().files }

// SelectedElsewhere is like [Pass.UsedElsewhere] for a field or method: the name has to follow a
// dot, or be a key in a literal.
func (p *Pass) SelectedElsewhere(name string) bool {
	for _, file := range p.index.siblings().files {
		for n := range ast.Preorder(file) {
			selector, _ := n.(*ast.SelectorExpr)
			pair, _ := n.(*ast.KeyValueExpr)
			if selector != nil && selector.Sel.Name == name || pair != nil && NameOf(pair.Key) == name {
				return true
			}
		}
	}
	return false
}

func mentions(file *ast.File, name string) bool {
	for n := range ast.Preorder(file) {
		if id, ok := n.(*ast.Ident); ok && id.Name == name {
			return true
		}
	}
	return false
}

// Portable reports whether obj is the same in every build of the package.
// It is not if a file that this build leaves out declares the name too.
func (p *Pass) Portable(obj types.Object) bool {
	return obj.Parent() != p.Pkg.Scope() || !p.index.siblings().declared[obj.Name()]
}

// MethodElsewhere reports whether a file that this build leaves out declares t, or gives it one of the methods.
func (p *Pass) MethodElsewhere(t types.Type, methods ...string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() != p.Pkg {
		return false
	}
	return !p.Portable(named.Obj()) || slices.ContainsFunc(methods, func(method string) bool {
		return p.index.siblings().declared[named.Obj().Name()+"."+method]
	})
}

func importPath(spec *ast.ImportSpec) string {
	unquoted, err := strconv.Unquote(spec.Path.Value)
	if err != nil {
		return strings.Trim(spec.Path.Value, `"`)
	}
	return unquoted
}

// fullName remembers the names, for which every rule asks at every call.
func (x *index) fullName(fn *types.Func) string {
	name, ok := x.names.Load(fn)
	if !ok {
		name = fn.FullName()
		x.names.Store(fn, name)
	}
	return name.(string)
}
