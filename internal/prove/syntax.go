package prove

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/variant"
)

// A parsed file knows its own text. One that does not parse has what could be read of it.
type parsed struct {
	*ast.File
	tokens *token.File
	src    []byte
}

func parse(src []byte) parsed {
	fset := token.NewFileSet()
	file, _ := parser.ParseFile(fset, "", append([]byte{}, src...), parser.SkipObjectResolution|parser.ParseComments)
	return parsed{file, fset.File(file.FileStart), src}
}

func (p parsed) offset(pos token.Pos) int { return p.tokens.Offset(pos) }

// line ignores //line directives.
func (p parsed) line(pos token.Pos) int { return p.tokens.PositionFor(pos, false).Line }

func (p parsed) text(node ast.Node) string {
	return string(p.src[p.offset(node.Pos()):p.offset(node.End())])
}

func (p parsed) funcs() []*ast.FuncDecl {
	var funcs []*ast.FuncDecl
	for _, decl := range p.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			funcs = append(funcs, fn)
		}
	}
	return funcs
}

// funcName spells a function as profiles do, without its package.
func funcName(fn *ast.FuncDecl) string {
	if fn.Recv == nil || len(fn.Recv.List) == 0 {
		return fn.Name.Name
	}
	receiver, _, generic := strings.Cut(types.ExprString(ast.Unparen(fn.Recv.List[0].Type)), "[")
	if generic {
		receiver += "[...]"
	}
	if strings.HasPrefix(receiver, "*") {
		receiver = "(" + receiver + ")"
	}
	return receiver + "." + fn.Name.Name
}

// testFuncs returns the functions in a package's test files.
func testFuncs(v *variant.Variant, pkg *gocmd.Package) []*ast.FuncDecl {
	var funcs []*ast.FuncDecl
	for _, name := range slices.Concat(pkg.TestGoFiles, pkg.XTestGoFiles) {
		if src, err := v.ReadFile(filepath.Join(pkg.Dir, name)); err == nil {
			funcs = append(funcs, parse(src).funcs()...)
		}
	}
	return funcs
}

func benchmarkNames(funcs []*ast.FuncDecl) []string {
	var names []string
	for _, fn := range funcs {
		if fn.Recv == nil && fn.Type.Params.NumFields() == 1 && strings.HasPrefix(fn.Name.Name, "Benchmark") {
			names = append(names, fn.Name.Name)
		}
	}
	return names
}

// altersDeclarations reports whether the changes give a new meaning to a constant,
// variable, type or imported name, or to a function without a body, or change a
// directive to the compiler. No statement stands for those.
func altersDeclarations(changes []codeChange) bool {
	before, after := map[string]string{}, map[string]string{}
	for _, change := range changes {
		old, updated := parse(change.Old), parse(change.New)
		if swapsImport(old, updated) {
			return true
		}
		addDeclarations(before, change.pkg.ImportPath, old)
		addDeclarations(after, change.pkg.ImportPath, updated)
	}
	for name, old := range before {
		if now, ok := after[name]; ok && now != old {
			return true
		}
	}
	return false
}

// importName finds the name that a package most likely has, as in "example.com/go-json/v2" and "gopkg.in/yaml.v3".
var importName = regexp.MustCompile(`(\w+)(?:[./]v\d+)?"$`)

// swapsImport reports whether a file still uses the name of an import that it has lost.
func swapsImport(old, updated parsed) bool {
	lost := map[string]bool{}
	for _, spec := range old.Imports {
		if slices.ContainsFunc(updated.Imports, func(s *ast.ImportSpec) bool { return s.Path.Value == spec.Path.Value }) {
			continue
		}
		if spec.Name != nil {
			lost[spec.Name.Name] = true
		} else if m := importName.FindStringSubmatch(spec.Path.Value); m != nil {
			lost[m[1]] = true
		}
	}
	for node := range ast.Preorder(updated.File) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok && lost[name.Name] {
				return true
			}
		}
	}
	return false
}

// directives returns a function's comments such as //go:noinline.
func directives(fn *ast.FuncDecl) (text string) {
	if fn.Doc == nil {
		return ""
	}
	for _, comment := range fn.Doc.List {
		if strings.HasPrefix(comment.Text, "//go:") {
			text += comment.Text
		}
	}
	return text
}

func addDeclarations(texts map[string]string, pkg string, file parsed) {
	add := func(node ast.Node, names ...*ast.Ident) {
		for _, name := range names {
			texts[pkg+"."+name.Name] = strings.Join(strings.Fields(file.text(node)), " ")
		}
	}
	for _, fn := range file.funcs() {
		if fn.Body == nil {
			add(fn, fn.Name)
		}
		texts["directives of "+pkg+"."+funcName(fn)] = directives(fn)
	}
	for _, decl := range file.Decls {
		group, ok := decl.(*ast.GenDecl)
		if !ok {
			continue
		}
		for _, spec := range group.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				add(spec, spec.Name)
			case *ast.ValueSpec:
				if group.Tok == token.CONST {
					add(group, spec.Names...) // iota makes each depend on its neighbors
				} else {
					add(spec, spec.Names...)
				}
			}
		}
	}
}

// headEnd returns where a statement ends or its first block begins.
func headEnd(stmt ast.Stmt) token.Pos {
	for node := range ast.Preorder(stmt) {
		if block, ok := node.(*ast.BlockStmt); ok {
			return block.Lbrace
		}
	}
	return stmt.End()
}
