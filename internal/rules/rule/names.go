package rule

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/build"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"
	"unicode"
)

// Import returns the name by which the edit can refer to a package of the standard library,
// importing it if need be, and under another name if its own is taken.
func (e *Edit) Import(pkg string) string {
	info := e.pass.TypesInfo
	for _, spec := range e.file.Imports {
		name := info.PkgNameOf(spec)
		usable := name != nil && !OneOf(name.Name(), "_", ".")
		if usable && importPath(spec) == pkg && !e.declaresLocally(name.Name()) {
			return name.Name()
		}
	}
	e.BlockIf(e.pass.wouldCycle(pkg), "importing "+pkg+" would make a cycle")
	name := path.Base(pkg)
	for n := 1; e.declaresLocally(name) || e.pass.Types.Scope().Lookup(name) != nil ||
		info.Scopes[e.file].Lookup(name) != nil || e.pass.DeclaredElsewhere(name); n++ {
		name = numbered("std"+path.Base(pkg), n)
	}
	e.patch.imports = append(e.patch.imports, importSpec{name, pkg})
	return name
}

// wouldCycle reports whether pkg depends on this package, which is then in the standard library too.
func (p *Pass) wouldCycle(pkg string) bool {
	if inModule := p.Module != nil && p.Module.Path != "std"; inModule || strings.Contains(p.PkgPath, ".") {
		return false
	}
	queue := []string{pkg}
	for i := 0; i < len(queue); i++ {
		found, _ := build.Import(queue[i], "", 0)
		for _, next := range found.Imports {
			if !slices.Contains(queue, next) && next != "C" {
				queue = append(queue, next)
			}
		}
	}
	return slices.Contains(queue, p.Types.Path())
}

// Type spells t for the edit's file, and blocks the edit if that cannot be done.
func (e *Edit) Type(t types.Type) string {
	e.BlockIf(!e.nameable(t), "the type "+types.TypeString(t, (*types.Package).Name)+" cannot be named here")
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg == e.pass.Types {
			return ""
		}
		imported := slices.ContainsFunc(e.file.Imports, func(spec *ast.ImportSpec) bool { return importPath(spec) == pkg.Path() })
		importable := e.pass.IsStandard(pkg) && path.Base(pkg.Path()) == pkg.Name() && !strings.Contains(pkg.Path(), "internal")
		e.BlockIf(!imported && !importable, "the file does not import "+pkg.Path())
		return e.Import(pkg.Path())
	})
}

func (e *Edit) nameable(t types.Type) bool {
	switch t := t.(type) {
	case interface{ Obj() *types.TypeName }:
		if generic, ok := t.(interface{ TypeArgs() *types.TypeList }); ok {
			for arg := range generic.TypeArgs().Types() {
				if !e.nameable(arg) {
					return false
				}
			}
		}
		if obj := t.Obj(); obj.Pkg() != nil && obj.Pkg() != e.pass.Types {
			return obj.Exported()
		}
		return e.pass.Visible(t.Obj(), e.at.Node().Pos())
	case *types.Map:
		return e.nameable(t.Key()) && e.nameable(t.Elem())
	case interface{ Elem() types.Type }:
		return e.nameable(t.Elem())
	case *types.Struct:
		return t.NumFields() == 0
	case *types.Interface:
		return t.Empty()
	case *types.Basic:
		return t.Info()&types.IsUntyped == 0 && t.Kind() != types.UnsafePointer
	}
	return false
}

// Visible reports whether the name of obj means obj at pos.
func (p *Pass) Visible(obj types.Object, pos token.Pos) bool {
	scope := p.Types.Scope().Innermost(pos)
	if scope == nil {
		return false
	}
	_, found := scope.LookupParent(obj.Name(), pos)
	return found == obj
}

func (e *Edit) declaresLocally(name string) bool {
	for _, id := range Nodes[*ast.Ident](e.decl) {
		if id.Name != name {
			continue
		}
		// The variable of a type switch is defined with no object. Fields and methods have no scope.
		if obj, defines := e.pass.TypesInfo.Defs[id]; defines && (obj == nil || obj.Parent() != nil) {
			return true
		}
	}
	return false
}

// Local returns a name for a new local variable: the first of the wishes that is free, or else
// the first with a number. The result is a placeholder, to be used only in the edit's text.
func (e *Edit) Local(wishes ...string) string {
	e.locals = true
	return e.fresh(wishes, false)
}

// Global is like [Edit.Local] for a new package-level name.
func (e *Edit) Global(wishes ...string) string { return e.fresh(wishes, true) }

func (e *Edit) fresh(wishes []string, global bool) string {
	wishes = slices.DeleteFunc(slices.Clone(wishes), func(name string) bool { return !token.IsIdentifier(name) || token.IsExported(name) })
	if len(wishes) == 0 {
		wishes = []string{"value"}
	}
	placeholder := fmt.Sprintf("ǃhone%dǃ", len(e.patch.names)) // an identifier, so that text still parses
	e.patch.names = append(e.patch.names, freshName{placeholder: placeholder, wishes: wishes, global: global})
	return placeholder
}

// takenNames returns the test for names that a new declaration would hide or be hidden by.
func (e *Edit) takenNames() func(string) bool {
	nearby := map[string]bool{}
	for at, id := range Nodes[*ast.Ident](e.decl) {
		if !isSelected(at) {
			nearby[id.Name] = true
		}
	}
	p := e.pass
	return func(name string) bool {
		_, visible := p.Types.Scope().LookupParent(name, token.NoPos)
		reserved := visible != nil || OneOf(name, "init", "main", "_")
		return nearby[name] || reserved || p.takenByAFile(name)
	}
}

// takenByAFile reports whether any file of the package, in this build or not, imports or declares the name.
func (p *Pass) takenByAFile(name string) bool {
	for _, file := range p.OtherFiles() {
		for _, spec := range file.Imports {
			if cmp.Or(spec.Name, ast.NewIdent(path.Base(importPath(spec)))).Name == name {
				return true
			}
		}
	}
	return p.DeclaredElsewhere(name) || slices.ContainsFunc(p.Syntax, func(file *ast.File) bool { return p.TypesInfo.Scopes[file].Lookup(name) != nil })
}

func numbered(name string, n int) string {
	if n == 1 {
		return name
	}
	return fmt.Sprint(name, n)
}

// Camel joins identifiers into an unexported one: Camel("HTTPHost", "pattern") is "httpHostPattern".
func Camel(words ...string) string {
	var name []rune
	for _, word := range words {
		letters := []rune(strings.Trim(word, "_"))
		switch {
		case len(letters) == 0:
		case len(name) > 0:
			letters[0] = unicode.ToUpper(letters[0])
		default:
			for i := 0; i < len(letters) && unicode.IsUpper(letters[i]); i++ {
				if i > 0 && i+1 < len(letters) && unicode.IsLower(letters[i+1]) {
					break
				}
				letters[i] = unicode.ToLower(letters[i])
			}
		}
		name = append(name, letters...)
	}
	return string(name)
}

// NameOf returns the word that best describes x, such as "Title" for p.Title[1:], or "".
func NameOf(x ast.Expr) string {
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		return x.Name
	case *ast.SelectorExpr:
		return x.Sel.Name
	case *ast.StarExpr:
		return NameOf(x.X)
	case *ast.IndexExpr:
		return NameOf(x.X)
	case *ast.SliceExpr:
		return NameOf(x.X)
	case *ast.CallExpr:
		if len(x.Args) > 0 {
			return NameOf(x.Args[0])
		}
		return NameOf(x.Fun)
	}
	return ""
}

// FunctionName returns the bare name of the function or variable whose declaration holds the cursor.
func FunctionName(at Cursor) string {
	for c := range at.Enclosing((*ast.FuncDecl)(nil)) {
		return c.Node().(*ast.FuncDecl).Name.Name
	}
	name := ""
	for c := range at.Enclosing((*ast.ValueSpec)(nil)) {
		name = c.Node().(*ast.ValueSpec).Names[0].Name
	}
	return name
}

// PatternSubject returns the name of a regular expression without the words that say it is one: "Email" for reEmail.
func PatternSubject(name string) string {
	for _, kind := range []string{"Regexp", "RegExp", "Regex", "Pattern", "Finder", "Re", "RE", "Rx"} {
		name = strings.TrimSuffix(name, kind)
	}
	for _, kind := range []string{"regexp", "regex", "re", "rx"} {
		if rest, ok := strings.CutPrefix(name, kind); ok && token.IsExported(rest) {
			return rest
		}
	}
	return name
}
