package prove

import (
	"go/ast"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/source"
)

// testCode holds the declarations in a package's test files, by name. It has no types, since it need not compile.
type testCode map[string][]testDecl

type testDecl struct {
	file *source.File
	node ast.Node
}

func (t *trial) testCode(side measure.Side, importPath string) testCode {
	listed := t.change.After
	if side == measure.Before {
		listed = t.change.Before
	}
	return readTestCode(change.TestFiles(t.side(side), listed[importPath])...)
}

func readTestCode(files ...*source.File) testCode {
	code := testCode{}
	for _, file := range files {
		ast.Inspect(file.Syntax, func(node ast.Node) bool {
			var names []*ast.Ident
			switch node := node.(type) {
			case *ast.FuncDecl:
				names = append(names, node.Name)
			case *ast.ValueSpec:
				names = node.Names
			}
			for _, name := range names {
				code[name.Name] = append(code[name.Name], testDecl{file, node})
			}
			return names == nil
		})
	}
	delete(code, "_")
	return code
}

func isBenchmark(name string) bool { return strings.HasPrefix(name, "Benchmark") }

// benchmarks returns the names of the top-level benchmarks.
func (code testCode) benchmarks() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(code)), func(name string) bool {
		fn, ok := code[name][0].node.(*ast.FuncDecl)
		return !ok || fn.Recv != nil || fn.Type.Params.NumFields() != 1 || !isBenchmark(name)
	})
}

// behind yields the declarations of some names, and of all that they mention.
func (code testCode) behind(names ...string) iter.Seq[testDecl] {
	return func(yield func(testDecl) bool) {
		for i := 0; i < len(names); i++ {
			for _, decl := range code[names[i]] {
				for node := range ast.Preorder(decl.node) {
					if name, ok := node.(*ast.Ident); ok && code[name.Name] != nil && !slices.Contains(names, name.Name) {
						names = append(names, name.Name)
					}
				}
				if !yield(decl) {
					return
				}
			}
		}
	}
}

// text returns all the test code that a benchmark depends on, without comments or layout.
func (code testCode) text(benchmark string) string {
	var text strings.Builder
	for decl := range code.behind(benchmark, "TestMain", "init") {
		text.WriteString(change.Tokens(decl.file.Source(decl.node)) + " ")
	}
	return text.String()
}

// uses reports whether a benchmark's code mentions a name that the tests neither declare nor assign to.
func (code testCode) uses(benchmark, name string) bool {
	mentioned := slices.ContainsFunc(slices.Collect(code.behind(benchmark)), func(decl testDecl) bool { return mentions(decl.node, name) })
	return mentioned && code[name] == nil && code.work(benchmark, nil).assigned[name] == 0
}

var (
	usesLoop         = regexp.MustCompile(`\. Loop \( \)`)
	startsGoroutines = regexp.MustCompile(`[ ;]go |\. (Go|RunParallel) \(`)
)

// parallelBenchmarks returns the benchmarks that start goroutines, themselves or through a helper.
func (code testCode) parallelBenchmarks() []string {
	return slices.DeleteFunc(code.benchmarks(), func(name string) bool {
		return !slices.ContainsFunc(slices.Collect(code.behind(name)), func(decl testDecl) bool {
			return startsGoroutines.MatchString(change.Tokens(decl.file.Source(decl.node)))
		})
	})
}

// work describes what a benchmark does, apart from how it calls the functions whose names are in api.
type work struct {
	// values counts the largest expressions that mention none of them: the inputs, their sizes, and the bounds of loops.
	values map[string]int
	// assigned counts the assignments to each variable.
	assigned map[string]int
}

func (code testCode) work(benchmark string, api []string) work {
	w := work{map[string]int{}, map[string]int{}}
	for decl := range code.behind(benchmark) {
		text := func(node ast.Node) string { return strings.TrimSpace(change.Tokens(decl.file.Source(node))) }
		var visit func(ast.Node) bool
		visit = func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.AssignStmt:
				for _, target := range node.Lhs {
					w.assigned[text(target)]++
				}
				for _, value := range node.Rhs {
					ast.Inspect(value, visit)
				}
				return false
			case *ast.ForStmt:
				return node.Cond == nil || !mentions(node.Cond, "N", "Loop") || inspect(node.Body, visit)
			case *ast.RangeStmt:
				return !mentions(node.X, "N") || inspect(node.Body, visit)
			case ast.Expr:
				if !mentions(node, api...) {
					w.values[text(node)]++
					return false
				}
			}
			return true
		}
		ast.Inspect(decl.node, visit)
	}
	return w
}

// inspect is [ast.Inspect] for a visitor that has no more to do with the node around this one.
func inspect(node ast.Node, visit func(ast.Node) bool) bool {
	ast.Inspect(node, visit)
	return false
}

func mentions(node ast.Node, names ...string) bool {
	for node := range ast.Preorder(node) {
		if name, ok := node.(*ast.Ident); ok && slices.Contains(names, name.Name) {
			return true
		}
	}
	return false
}

var number = regexp.MustCompile(`\b\d[\d_]*\b`)

// keptIn reports whether updated has all of w's values, and assigns to none of w's variables more
// often. If not, and a value has become the same but for a smaller number, it says which.
func (w work) keptIn(updated work) (kept bool, shrunk string) {
	kept = true
	for target, count := range w.assigned {
		kept = kept && (target == "_" || updated.assigned[target] <= count)
	}
	digits := func(value string) string {
		return strings.ReplaceAll(strings.Join(number.FindAllString(value, -1), ""), "_", "")
	}
	for _, value := range slices.Sorted(maps.Keys(w.values)) {
		if updated.values[value] >= w.values[value] {
			continue
		}
		kept = false
		for other, count := range updated.values {
			old, now := digits(value), digits(other)
			alike := count > w.values[other] && number.ReplaceAllString(other, "0") == number.ReplaceAllString(value, "0")
			if alike && (len(now) < len(old) || len(now) == len(old) && now < old) {
				return false, strings.ReplaceAll(value, " ", "") + " became " + strings.ReplaceAll(other, " ", "")
			}
		}
	}
	return kept, ""
}
