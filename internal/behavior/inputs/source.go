package inputs

import (
	"cmp"
	"fmt"
	"go/format"
	"go/token"
	"go/types"
	"go/version"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A goFile is Go source for the package under test. Until it is finished,
// import paths stand in «guillemets» where their names will be.
type goFile struct {
	c        *Catalog
	decls    map[string]bool
	harness  string // its import path, in a file that may use it
	language string // the oldest version of Go that has what it uses
}

func (c *Catalog) newFile() *goFile { return &goFile{c: c, decls: map[string]bool{}} }

func (f *goFile) qualifier(pkg *types.Package) string {
	if pkg == f.c.pkg.New.Types {
		return ""
	}
	return "«" + pkg.Path() + "»"
}

var anyWord = regexp.MustCompile(`(^|[^\w./«-])any\b`)

func (f *goFile) typ(t types.Type) string {
	text := types.TypeString(t, f.qualifier)
	if f.c.olderThan("go1.18") || f.c.pkg.Declares("any") {
		text = anyWord.ReplaceAllString(text, "${1}interface{}")
	}
	return text
}

func (c *Catalog) olderThan(language string) bool {
	return version.Compare("go"+c.pkg.New.Module.GoVersion, language) < 0
}

// quote leaves no guillemets in a literal.
func quote(text string) string {
	return strings.NewReplacer("«", `\u00ab`, "»", `\u00bb`).Replace(strconv.Quote(text))
}

// name returns the expression for a function or a variable.
func (f *goFile) name(fn *Func) string {
	name := fn.object.Name()
	if prefix := cmp.Or(fn.holder, f.qualifier(fn.object.Pkg())); prefix != "" {
		name = prefix + "." + name
	}
	return name + f.typeArguments(fn)
}

// typeArguments returns what follows the name of a generic function or method, and else "".
func (f *goFile) typeArguments(fn *Func) string {
	if len(fn.typeArgs) == 0 {
		return ""
	}
	var args []string
	for _, arg := range fn.typeArgs {
		args = append(args, f.typ(arg))
	}
	return "[" + strings.Join(args, ", ") + "]"
}

var placeholder = regexp.MustCompile(`\$\d`)

func (f *goFile) cook(r *recipe, args []string) string {
	if r == ending && f.harness == "" {
		return "ctx"
	}
	if r.decl != "" {
		f.decls[r.decl] = true
	}
	if r.context {
		f.decls[contextHelpers] = true
	}
	return placeholder.ReplaceAllStringFunc(strings.Replace(r.expr, "«harness»", "«"+f.harness+"»", 1), func(p string) string { return args[p[1]-'0'] })
}

// signature returns a func's parameters and results, all named, and its arguments.
func (f *goFile) signature(s *shape) (declaration string, args []string) {
	sig := s.typ.Underlying().(*types.Signature)
	var params, results []string
	for i, t := range typesOf(sig.Params()) {
		args = append(args, "p"+strconv.Itoa(i))
		if sig.Variadic() && i == sig.Params().Len()-1 {
			params = append(params, args[i]+" ..."+f.typ(t.(*types.Slice).Elem()))
		} else {
			params = append(params, args[i]+" "+f.typ(t))
		}
	}
	for _, t := range typesOf(sig.Results()) {
		results = append(results, "_ "+f.typ(t))
	}
	declaration = "(" + strings.Join(params, ", ") + ")"
	if len(results) > 0 {
		declaration += " (" + strings.Join(results, ", ") + ")"
	}
	return declaration, args
}

func (f *goFile) declareStub(s *shape) {
	var fields, methods strings.Builder
	for _, field := range s.fields {
		declaration, args := f.signature(field.shape)
		fmt.Fprintf(&fields, "%s func%s\n", field.name, declaration)
		call := "s." + field.name + "(" + strings.Join(args, ", ")
		if field.shape.typ.(*types.Signature).Variadic() {
			call += "..."
		}
		if len(field.shape.results) > 0 {
			call = "return " + call
		}
		fmt.Fprintf(&methods, "\nfunc (s %s) %s%s { %s) }\n", f.typ(s.typ), strings.TrimPrefix(field.name, stubField), declaration, call)
	}
	f.decls[fmt.Sprintf("type %s struct {\n%s}\n%s", f.typ(s.typ), &fields, &methods)] = true
}

var (
	importPath   = regexp.MustCompile(`«[^«»]+»`)
	majorVersion = regexp.MustCompile(`[/.]v\d+$`)
	notInName    = regexp.MustCompile(`\W`)
)

func (c *Catalog) importName(importPath string) string {
	if pkg := c.oldImports[importPath]; pkg != nil && pkg.Name() != "" {
		return pkg.Name()
	}
	return notInName.ReplaceAllString(path.Base(majorVersion.ReplaceAllString(importPath, "")), "")
}

// plain returns source with packages' names in place of their paths.
func (c *Catalog) plain(source string) string {
	return importPath.ReplaceAllStringFunc(source, func(p string) string { return c.importName(strings.Trim(p, "«»")) })
}

// finish puts a package clause, imports and declarations around body.
func (f *goFile) finish(body string) []byte {
	body += "\n" + strings.Join(slices.Sorted(maps.Keys(f.decls)), "\n")
	names, taken := map[string]string{}, map[string]bool{}
	var imports []string
	body = importPath.ReplaceAllStringFunc(body, func(marked string) string {
		if names[marked] == "" {
			p := strings.Trim(marked, "«»")
			name := f.c.importName(p)
			for taken[name] || f.c.pkg.Declares(name) || token.IsKeyword(name) {
				name += "pkg"
			}
			names[marked], taken[name] = name, true
			if name == path.Base(p) && name != HarnessName {
				name = ""
			}
			imports = append(imports, fmt.Sprintf("%s %q\n", name, p))
		}
		return names[marked]
	})
	header := ""
	if f.language != "" && f.c.olderThan(f.language) {
		header = "//go:build " + f.language + "\n\n"
	}
	header += "package " + f.c.pkg.New.Name + "\n\n"
	if len(imports) > 0 {
		header += "import (\n" + strings.Join(imports, "") + ")\n\n"
	}
	source := []byte(header + body)
	if formatted, err := format.Source(source); err == nil {
		return formatted
	}
	return source // for the compiler to explain
}
