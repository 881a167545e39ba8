package effects

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/hone/hone/internal/profile"
)

// promised is what package io promises of each method: it only borrows the bytes.
var promised = map[string]*Summary{
	"Read": borrowsToRead, "ReadAt": borrowsToRead,
	"Write": borrowsToWrite, "WriteAt": borrowsToWrite,
}

var (
	borrowsToRead  = &Summary{Relays, []Use{Keeps, Writes | Escapes | LendsToRead}}
	borrowsToWrite = &Summary{Relays, []Use{Keeps, Escapes | LendsToWrite}}
)

// IsIOMethod reports whether fn has the name and the signature of a method of package io. A
// store's Write(key, value []byte) promises nothing.
func IsIOMethod(fn *types.Func) bool {
	sig := fn.Signature()
	if promised[fn.Name()] == nil || sig.Recv() == nil {
		return false
	}
	want := []types.Type{types.NewSlice(types.Typ[types.Byte]), types.Typ[types.Int], types.Universe.Lookup("error").Type()}
	if strings.HasSuffix(fn.Name(), "At") {
		want = slices.Insert(want, 1, types.Type(types.Typ[types.Int64]))
	}
	got := slices.AppendSeq(slices.Collect(sig.Params().Variables()), sig.Results().Variables())
	return sig.Results().Len() == 2 && slices.EqualFunc(got, want, func(v *types.Var, t types.Type) bool { return types.Identical(v.Type(), t) })
}

// breaches names a Read and a Write method that may break the promise, if there are any.
type breaches struct{ read, write string }

func (b *breaches) add(method, where string) {
	if strings.HasPrefix(method, "Read") {
		b.read = cmp.Or(b.read, "the "+method+" method in "+where)
	} else {
		b.write = cmp.Or(b.write, "the "+method+" method in "+where)
	}
}

// Breach names a method of the module, in any build, that may keep the bytes which it is lent by
// LendsToRead or LendsToWrite, or change those that it should write. It returns "" if there is none.
func (p *Package) Breach(loan Use) string {
	own, others := p.ownBreaches(), p.moduleBreaches()
	write := cmp.Or(own.write, others.write)
	if loan == LendsToRead {
		return cmp.Or(own.read, others.read, write) // a Read may pass its bytes to a Write
	}
	return write
}

func (p *Package) ownBreaches() *breaches {
	if b := p.prog.breaches[p]; b != nil {
		return b
	}
	b := &breaches{}
	p.prog.breaches[p] = b
	for _, file := range p.Syntax {
		name := filepath.Base(p.Fset.File(file.FileStart).Name())
		for _, decl := range methods(name, file) {
			if fn := p.TypesInfo.Defs[decl.Name].(*types.Func); IsIOMethod(fn) && !p.onlyBorrows(fn, decl) {
				b.add(fn.Name(), name)
			}
		}
	}
	for name, file := range p.OtherFiles() {
		for _, decl := range doubtful(name, file) {
			b.add(decl.Name.Name, name)
		}
	}
	return b
}

// onlyBorrows reports whether a method keeps the promise, given that those which it calls do.
func (p *Package) onlyBorrows(fn *types.Func, decl *ast.FuncDecl) bool {
	param := fn.Signature().Params().At(0)
	t := p.newTracker(Query{Scope: decl}, param.Type())
	for _, cell := range p.ssa().cells[param.Pos()] {
		t.start(ref{value: cell, depth: 1}, nil)
	}
	t.drain()
	scribbles := t.fate.Changed != "" && strings.HasPrefix(fn.Name(), "Write")
	return t.started && t.fate.Kept == "" && !scribbles
}

var ioMethod = regexp.MustCompile(`\)\s*(Read|Write)(At)?\s*\(`)

// moduleBreaches searches the text of the module. Only a package with a method in doubt is loaded.
func (p *Package) moduleBreaches() *breaches {
	if p.Module == nil || p.Module.Dir == "" || p.linksOnlyItself() {
		return &breaches{}
	}
	root := p.Module.Dir
	if b := p.prog.modules[root]; b != nil {
		return b
	}
	b := &breaches{}
	p.prog.modules[root] = b
	var paths []string
	doubts := map[string]*breaches{} // by import path
	_ = filepath.WalkDir(root, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil // what cannot be read cannot be compiled
		}
		if name := entry.Name(); dir != root && (name == "testdata" || name == "vendor" || strings.ContainsAny(name[:1], "._")) {
			return fs.SkipDir
		}
		if _, err := p.prog.variant.ReadFile(filepath.Join(dir, "go.mod")); err == nil && dir != root {
			return fs.SkipDir // another module, whose code is trusted as a dependency's is
		}
		if found := p.prog.doubtsIn(dir); *found != (breaches{}) {
			importPath := path.Join(p.Module.Path, filepath.ToSlash(strings.TrimPrefix(dir, root)))
			paths, doubts[importPath] = append(paths, importPath), found
		}
		return nil
	})
	p.prog.load(slices.Clone(paths))
	for _, importPath := range paths {
		found := doubts[importPath]
		if pkg := p.prog.byPath[importPath]; pkg != nil && !pkg.IllTyped && len(pkg.Syntax) > 0 {
			found = pkg.ownBreaches()
		}
		b.read, b.write = cmp.Or(b.read, found.read), cmp.Or(b.write, found.write)
	}
	return b
}

// linksOnlyItself reports whether p is a program that, in any build, imports only the standard
// library. Nothing can import a program, so no other package of the module ever runs with it.
func (p *Package) linksOnlyItself() bool {
	for _, file := range slices.AppendSeq(slices.Clone(p.Syntax), maps.Values(p.OtherFiles())) {
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, "\"`")
			inModule := strings.HasPrefix(imported+"/", p.Module.Path+"/")
			if inModule || imported == "plugin" || !profile.IsStandard(imported) {
				return false
			}
		}
	}
	return p.Name == "main"
}

func (prog *Program) doubtsIn(dir string) *breaches {
	b := &breaches{}
	for _, name := range prog.goFiles(dir) {
		if text, _ := prog.variant.ReadFile(name); ioMethod.Match(text) {
			file, _ := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
			for _, decl := range doubtful(name, file) {
				b.add(decl.Name.Name, filepath.Base(name))
			}
		}
	}
	return b
}

// methods returns those of a file that have the names of package io's. A test's do not count.
func methods(name string, file *ast.File) (found []*ast.FuncDecl) {
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv != nil && promised[fn.Name.Name] != nil {
			found = append(found, fn)
		}
	}
	return slices.DeleteFunc(found, func(fn *ast.FuncDecl) bool {
		return strings.HasSuffix(name, "_test.go") || fn.Type.Params.NumFields() == 0
	})
}

// doubtful returns the methods whose text does not show that they keep the promise. It needs no
// types, which the files of other builds lack.
func doubtful(name string, file *ast.File) []*ast.FuncDecl {
	return slices.DeleteFunc(methods(name, file), func(fn *ast.FuncDecl) bool {
		param := fn.Type.Params.List[0]
		if _, isSlice := param.Type.(*ast.ArrayType); len(param.Names) != 1 || !isSlice && fn.Type.Results.NumFields() != 2 {
			return true
		}
		root := inspector.New([]*ast.File{{Name: file.Name, Decls: []ast.Decl{fn}}}).Root()
		for at := range root.Preorder((*ast.Ident)(nil)) {
			if id := at.Node().(*ast.Ident); id != param.Names[0] && id.Name == param.Names[0].Name && !looksBorrowed(at, fn.Name.Name) {
				return false
			}
		}
		return true
	})
}

// looksBorrowed reports whether the bytes at the cursor are only measured, copied, or lent to a like method.
func looksBorrowed(at inspector.Cursor, method string) bool {
	for at.ParentEdgeKind() == edge.SliceExpr_X {
		at = at.Parent()
	}
	call, ok := at.Parent().Node().(*ast.CallExpr)
	if !ok {
		return at.ParentEdgeKind() == edge.RangeStmt_X
	}
	if kind := at.Parent().ParentEdgeKind(); kind == edge.GoStmt_Call {
		return false
	}
	for range at.Enclosing((*ast.FuncLit)(nil)) {
		return false // it may run later
	}
	switch fun := call.Fun.(type) {
	case *ast.SelectorExpr:
		return fun.Sel.Name == method && len(call.Args) == 1
	case *ast.Ident:
		source := at.ParentEdgeIndex() == 1
		switch fun.Name {
		case "len", "string":
			return true
		case "copy":
			return source || strings.HasPrefix(method, "Read")
		case "append":
			return source && call.Ellipsis.IsValid()
		}
	}
	return false
}
