package prove

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/measure"
)

// testFuncs are the functions in a package's test files.
type testFuncs []*ast.FuncDecl

func (t *trial) testFuncs(side measure.Side, importPath string) testFuncs {
	listed := t.change.After
	if side == measure.Before {
		listed = t.change.Before
	}
	var funcs testFuncs
	for _, file := range change.TestFiles(t.side(side), listed[importPath]) {
		for _, decl := range file.Syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok {
				funcs = append(funcs, fn)
			}
		}
	}
	return funcs
}

func (funcs testFuncs) benchmarks() []string {
	var names []string
	for _, fn := range funcs {
		if fn.Recv == nil && fn.Type.Params.NumFields() == 1 && strings.HasPrefix(fn.Name.Name, "Benchmark") {
			names = append(names, fn.Name.Name)
		}
	}
	return names
}

// benchmarksUsing returns the benchmarks that use one of the names, themselves or through a helper. A go statement uses "go".
func (funcs testFuncs) benchmarksUsing(names ...string) []string {
	for i := 0; i < len(names); i++ {
		for _, fn := range funcs {
			if !slices.Contains(names, fn.Name.Name) && uses(fn, names[i]) {
				names = append(names, fn.Name.Name)
			}
		}
	}
	return slices.DeleteFunc(funcs.benchmarks(), func(name string) bool { return !slices.Contains(names, name) })
}

func uses(fn *ast.FuncDecl, name string) bool {
	for node := range ast.Preorder(fn) {
		_, starts := node.(*ast.GoStmt)
		if ident, ok := node.(*ast.Ident); ok && ident.Name == name || starts && name == "go" {
			return true
		}
	}
	return false
}

// parallelBenchmarks returns the benchmarks that start goroutines.
func (t *trial) parallelBenchmarks(side measure.Side, pkg *gocmd.Package) []string {
	return t.testFuncs(side, pkg.ImportPath).benchmarksUsing("go", "Go", "RunParallel")
}
