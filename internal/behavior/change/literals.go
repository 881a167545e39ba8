package change

import (
	"go/ast"
	"go/constant"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/variant"
)

// A testDecl is a top-level declaration in a test file.
type testDecl struct {
	name     string
	mentions map[string]bool
	literals []constant.Value
}

// readTests passes over what it cannot read: tests are only a source of ideas.
func readTests(v *variant.Variant, dir string) []testDecl {
	var paths []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	var decls []testDecl
	for _, path := range union(paths, slices.Collect(maps.Keys(v.Files()))) {
		if filepath.Dir(path) != dir || !strings.HasSuffix(path, "_test.go") {
			continue
		}
		if f, err := parse(v, path); err == nil {
			for _, node := range f.syntax.Decls {
				decls = append(decls, readTest(node))
			}
		}
	}
	return decls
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
