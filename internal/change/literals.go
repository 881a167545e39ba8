package change

import (
	"cmp"
	"go/ast"
	"go/constant"
	"slices"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// A testDecl is a top-level declaration in a test file.
type testDecl struct {
	name     string
	mentions map[string]bool
	literals []constant.Value
}

// IsTest reports whether a path names a Go test file.
func IsTest(path string) bool { return strings.HasSuffix(path, "_test.go") }

// TestFiles returns what can be read of the tests that v has in pkg, which may be nil.
func TestFiles(v *variant.Variant, pkg *gocmd.Package) []*source.File {
	var files []*source.File
	for _, path := range cmp.Or(pkg, &gocmd.Package{}).TestInputs() {
		if content, err := v.ReadFile(path); err == nil && IsTest(path) {
			files = append(files, source.ParseFile(path, content))
		}
	}
	return files
}

func readTest(node ast.Decl) testDecl {
	d := testDecl{mentions: map[string]bool{}}
	ast.Inspect(node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ImportSpec:
			return false
		case *ast.CallExpr:
			method, ok := n.Fun.(*ast.SelectorExpr)
			return !ok || !slices.Contains([]string{"Errorf", "Fatalf", "Fatal", "Logf", "Skip"}, method.Sel.Name)
		case *ast.Ident:
			d.mentions[n.Name] = true
			if d.name == "" {
				d.name = n.Name
			}
		case *ast.BasicLit:
			d.literals = append(d.literals, constant.MakeFromLiteral(n.Value, n.Kind, 0))
		}
		return true
	})
	return d
}

// Literals holds the constants that bear on a function.
type Literals struct {
	Code  []constant.Value // in it and what it uses, on either side, nearest first
	Tests []constant.Value // in the tests that name it or, failing those, in all; in source order
}

// Literals returns the constants that bear on a declaration.
func (p *Package) Literals(key string) Literals {
	var l Literals
	if p.inner != nil {
		for _, f := range p.inner.Funcs {
			l.Code = append(l.Code, p.inner.Literals(f.Key).Code...)
		}
	}
	for _, used := range nearestFirst(reach(p.uses, key)) {
		for _, side := range []*Side{p.Old, p.New} {
			if d := side.decls[used]; d != nil {
				l.Code = append(l.Code, d.literals...)
			}
		}
	}
	name := key[strings.Index(key, ".")+1:]
	for _, test := range p.tests {
		if !test.mentions[name] {
			continue
		}
		l.Tests = append(l.Tests, test.literals...)
		for _, table := range p.tests {
			if table.name != test.name && test.mentions[table.name] {
				l.Tests = append(l.Tests, table.literals...)
			}
		}
	}
	if len(l.Tests) == 0 {
		for _, test := range p.tests {
			l.Tests = append(l.Tests, test.literals...)
		}
	}
	return l
}

// Declares reports whether a name is taken in the package or its tests.
func (p *Package) Declares(name string) bool {
	return p.object(name) != nil || slices.ContainsFunc(p.tests, func(d testDecl) bool { return d.name == name })
}
