package effects

import (
	"cmp"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/source"
)

// builds is what the files that this build leaves out say of a package. They have no types, so it
// goes by names: "f" for what a package declares, "T.m" for a member of T, and ".m" for one of any type.
type builds struct {
	files    map[string]*ast.File // by base name; the tests too
	declared map[string]bool
	twinned  map[string]bool // declared there by other than a test, or perhaps not at all
	retyped  map[string]bool // declared there with another type than here
	replaced map[string]bool // the names of the types that such a declaration has here
}

func (p *Package) otherBuilds() *builds {
	if p.builds != nil {
		return p.builds
	}
	b := &builds{files: p.readOtherFiles(), declared: map[string]bool{}, twinned: map[string]bool{}, retyped: map[string]bool{}, replaced: map[string]bool{}}
	here, everywhere := map[string]string{}, map[string]bool{}
	for _, file := range p.Syntax {
		constrained := p.Constrained(file)
		declarations(file, func(name, typ string) { here[name], everywhere[name] = typ, !constrained })
	}
	for name := range here {
		owner, _, member := strings.Cut(name, ".")
		b.twinned[name] = member && everywhere[owner] && !everywhere[name] // without it, an embedded type's may count
	}
	for base, file := range b.files {
		declarations(file, func(name, typ string) {
			if b.declared[name] = true; strings.HasSuffix(base, "_test.go") {
				return
			}
			member := name[max(0, strings.IndexByte(name, '.')):]
			b.twinned[name], b.twinned[member] = true, true
			if own, ok := here[name]; ok && own != typ {
				b.retyped[name], b.retyped[member] = true, true
				b.replaced[name] = true
				for word := range strings.FieldsFuncSeq(own, func(r rune) bool { return !token.IsIdentifier("_" + string(r)) }) {
					b.replaced[word] = true
				}
			}
		})
	}
	p.builds = b
	return b
}

func (p *Package) readOtherFiles() map[string]*ast.File {
	files := map[string]*ast.File{}
	if len(p.GoFiles) == 0 {
		return files
	}
	for _, path := range p.prog.goFiles(filepath.Dir(p.GoFiles[0])) {
		if slices.Contains(p.GoFiles, path) {
			continue
		}
		if text, err := p.prog.variant.ReadFile(path); err == nil {
			// What parses of a broken file still counts.
			file, _ := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
			if file.Name.Name == p.Name {
				files[filepath.Base(path)] = file
			}
		}
	}
	return files
}

// goFiles lists the Go files in dir, with those that the variant adds or deletes.
func (prog *Program) goFiles(dir string) []string {
	var paths []string
	entries, _ := os.ReadDir(dir) // a package may exist only in the variant
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	for path := range prog.variant.Files() {
		paths = append(paths, path)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return filepath.Dir(path) != dir || filepath.Ext(path) != ".go" })
}

// declarations calls add for each name that the file declares, with the spelling of its type or its results.
func declarations(file *ast.File, add func(name, typ string)) {
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			results := types.ExprString(&ast.FuncType{Params: &ast.FieldList{}, Results: n.Type.Results})
			if n.Recv.NumFields() == 0 {
				add(n.Name.Name, results)
			} else {
				owner, _, _ := strings.Cut(strings.TrimPrefix(types.ExprString(n.Recv.List[0].Type), "*"), "[")
				add(owner+"."+n.Name.Name, results)
			}
		case *ast.TypeSpec:
			fields, isStruct := n.Type.(*ast.StructType)
			if !isStruct {
				add(n.Name.Name, types.ExprString(n.Type))
				break
			}
			embedded := "struct"
			for _, field := range fields.Fields.List {
				for _, name := range field.Names {
					add(n.Name.Name+"."+name.Name, types.ExprString(field.Type))
				}
				if field.Names == nil {
					embedded += " " + types.ExprString(field.Type)
				}
			}
			add(n.Name.Name, embedded)
		case *ast.ValueSpec:
			for i, name := range n.Names {
				add(name.Name, spelledType(n, i))
			}
		}
		return false
	})
}

// spelledType returns what decides the type of the i'th name that spec declares.
func spelledType(spec *ast.ValueSpec, i int) string {
	switch {
	case spec.Type != nil:
		return types.ExprString(spec.Type)
	case i >= len(spec.Values):
		return ""
	}
	if literal, ok := spec.Values[i].(*ast.BasicLit); ok {
		return literal.Kind.String()
	}
	return strings.Replace(types.ExprString(spec.Values[i]), "false", "true", 1)
}

// key returns the name by which builds knows obj, or "" if it is local.
func key(obj types.Object) string {
	switch owner := receiver(obj); {
	case obj.Pkg() == nil:
		return ""
	case owner != nil:
		return owner.Name() + "." + obj.Name()
	case obj.Parent() == nil:
		return "." + obj.Name()
	case obj.Parent() == obj.Pkg().Scope():
		return obj.Name()
	}
	return ""
}

// OtherFiles returns, by base name, the files of the package that this build leaves out: its
// tests, and those that build constraints exclude. They have no types.
func (p *Package) OtherFiles() map[string]*ast.File { return p.otherBuilds().files }

// DeclaredElsewhere reports whether one of [Package.OtherFiles] declares the name at package level.
func (p *Package) DeclaredElsewhere(name string) bool { return p.otherBuilds().declared[name] }

// HasTwin reports whether another build of the module may mean something else by the name of obj.
func (p *Package) HasTwin(obj types.Object) bool { return p.buildsOf(obj).twinned[key(obj)] }

// Retyped reports whether obj may have another type in another build of the module.
func (p *Package) Retyped(obj types.Object) bool { return p.buildsOf(obj).retyped[key(obj)] }

// MayGain reports whether another build may give the named type a method of this name.
func (p *Package) MayGain(t *types.Named, method string) bool {
	return p.buildsOf(t.Obj()).twinned[t.Obj().Name()+"."+method]
}

func (p *Package) buildsOf(obj types.Object) *builds {
	if key(obj) != "" {
		if home := p.home(obj); home != nil {
			return home.otherBuilds()
		}
	}
	return &builds{}
}

// receiver returns the type whose method obj is, or nil.
func receiver(obj types.Object) *types.TypeName {
	if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil {
		if named, ok := types.Unalias(pointee(fn.Signature().Recv().Type())).(*types.Named); ok {
			return named.Obj()
		}
	}
	return nil
}

// varies reports whether a call of fn in this package may run other code in another build: fn has
// a twin there, or its receiver is of another type.
func (p *Package) varies(fn *types.Func) bool {
	owner := receiver(fn)
	replaced := owner != nil && (p.otherBuilds().replaced[owner.Name()] || p.buildsOf(fn).replaced[owner.Name()])
	return replaced || p.HasTwin(fn)
}

// mayBeOverridden reports whether the call is of a promoted method, which the outer type may have itself in another build.
func (p *Package) mayBeOverridden(call *ssa.CallCommon) bool {
	if call.Signature().Recv() == nil || call.StaticCallee() == nil {
		return false
	}
	field, ok := cmp.Or(Loaded(call.Args[0]), call.Args[0]).(*ssa.FieldAddr)
	return ok && Field(field).Embedded() && p.buildsOf(Field(field)).twinned["."+call.StaticCallee().Name()]
}

// Constrained reports whether some builds of the package leave the file out.
func (p *Package) Constrained(file *ast.File) bool {
	for _, group := range file.Comments {
		for _, c := range group.List {
			if c.Pos() < file.Package && (constraint.IsGoBuild(c.Text) || constraint.IsPlusBuild(c.Text)) {
				return true
			}
		}
	}
	path := p.Fset.File(file.FileStart).Name() // not among GoFiles if cgo made it
	name := filepath.Base(path)
	return !source.BuildsEverywhere(name) || !slices.Contains(p.GoFiles, path) || strings.HasSuffix(name, "_test.go")
}

// SameEverywhere reports whether no constant in x is known to vary with the platform or the build tags.
func (p *Package) SameEverywhere(x ast.Node) bool {
	for n := range ast.Preorder(x) {
		id, _ := n.(*ast.Ident)
		c, ok := p.TypesInfo.Uses[id].(*types.Const)
		if !ok || c.Pkg() == nil {
			continue
		}
		if slices.Contains([]string{"os", "runtime", "syscall", "path/filepath", "golang.org/x/sys/unix"}, c.Pkg().Path()) || p.HasTwin(c) {
			return false
		}
		// The type checker has refused constants that are defined in a circle.
		if home := p.home(c); home != nil && !home.IllTyped && !home.SameEverywhere(home.definition(c)) {
			return false
		}
	}
	return true
}

// definition returns the expression that gives a constant of this package its value.
func (p *Package) definition(c types.Object) ast.Node {
	if key(c) != "" {
		c = cmp.Or(p.Types.Scope().Lookup(c.Name()), c) // it may have been seen through an import
	}
	for _, file := range p.Syntax {
		if !holds(file, c.Pos()) {
			continue
		}
		path, _ := astutil.PathEnclosingInterval(file, c.Pos(), c.Pos())
		if spec, ok := path[min(1, len(path)-1)].(*ast.ValueSpec); ok && len(spec.Values) == len(spec.Names) {
			return spec.Values[slices.Index(spec.Names, path[0].(*ast.Ident))]
		}
	}
	return &ast.BadExpr{}
}
