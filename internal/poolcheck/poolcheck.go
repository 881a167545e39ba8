// Package poolcheck finds objects that are used, put back again or still
// referenced after they were returned to a sync.Pool.
//
// It follows one object at a time along the paths of a function's SSA form.
// What a callee does with its arguments comes from a summary, made by the same
// walk, so wrappers and generic pools need no special case. An alarm fails a
// proof, so every doubt is settled in favor of the code.
package poolcheck

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"
)

// Analyzer reports the misuse of pooled objects.
var Analyzer = &analysis.Analyzer{
	Name: "poolcheck",
	Doc: `report misuse of objects from a sync.Pool

The analyzer reports a use after Put, a second Put, and a Put of an object
that is still referenced: stored, sent, returned or given to a goroutine,
itself or through a slice of its bytes.`,
	Run:       run,
	FactTypes: []analysis.Fact{new(summary), new(recycled)},
}

func run(pass *analysis.Pass) (any, error) {
	c := newChecker(pass.Fset, pass.Pkg, pass.Files, pass.TypesInfo, passFacts{pass}, nil)
	for _, m := range c.misuses() {
		d := analysis.Diagnostic{Pos: m.pos, Category: string(m.kind), Message: m.message(pass.Fset)}
		for _, e := range m.evidence() {
			d.Related = append(d.Related, analysis.RelatedInformation{Pos: e.pos, Message: e.note})
		}
		pass.Report(d)
	}
	if isStandard(pass) {
		return nil, nil // standardEffect speaks for these, as it does under Check
	}
	for _, fn := range c.functions {
		if obj, ok := fn.Object().(*types.Func); ok && obj.Exported() {
			pass.ExportObjectFact(obj, c.summarize(fn))
		}
	}
	for field, reused := range c.recycledFields() {
		if reused && field.Exported() && field.Pkg() == pass.Pkg {
			pass.ExportObjectFact(field, new(recycled))
		}
	}
	return nil, nil
}

func isStandard(pass *analysis.Pass) bool {
	first, _, _ := strings.Cut(pass.Pkg.Path(), "/")
	inModule := pass.Module != nil && pass.Module.Path != "" && pass.Module.Path != "std"
	return !inModule && !strings.Contains(first, ".")
}

// facts tells a checker about the packages that its own imports.
type facts interface {
	summary(*types.Func) *summary // nil if unknown
	recycled(field *types.Var) bool
}

type passFacts struct{ pass *analysis.Pass }

func (f passFacts) summary(fn *types.Func) *summary {
	if s := new(summary); f.pass.ImportObjectFact(fn, s) {
		return s
	}
	return nil
}

func (f passFacts) recycled(field *types.Var) bool {
	return f.pass.ImportObjectFact(field, new(recycled))
}

// A checker analyzes one package.
type checker struct {
	pkg       *ssa.Package
	imported  facts
	functions []*ssa.Function // those of the source, closures included, tests left out
	summaries map[*ssa.Function]*summary
	fields    map[*types.Var]bool
	// done, once closed, ends every walk. What was found by then is worthless.
	done <-chan struct{}
}

func newChecker(fset *token.FileSet, pkg *types.Package, files []*ast.File, info *types.Info, imported facts, done <-chan struct{}) *checker {
	prog := ssa.NewProgram(fset, 0)
	for _, p := range pkg.Imports() {
		prog.CreatePackage(p, nil, nil, true)
	}
	c := &checker{
		pkg:       prog.CreatePackage(pkg, files, info, false),
		imported:  imported,
		done:      done,
		summaries: map[*ssa.Function]*summary{},
	}
	c.pkg.Build()
	for _, file := range files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				c.add(prog.FuncValue(info.Defs[decl.Name].(*types.Func)))
			}
		}
	}
	for _, fn := range c.pkg.Func("init").AnonFuncs {
		c.add(fn)
	}
	return c
}

func (c *checker) add(fn *ssa.Function) {
	// Tests of a pool look at released objects on purpose.
	if fn == nil || strings.HasSuffix(fn.Prog.Fset.Position(fn.Pos()).Filename, "_test.go") {
		return
	}
	c.functions = append(c.functions, fn)
	for _, closure := range fn.AnonFuncs {
		c.add(closure)
	}
}

func (c *checker) stopped() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// misuses returns the first misuse of each Put in the package, in source order.
func (c *checker) misuses() []misuse {
	var all []misuse
	for _, fn := range c.functions {
		if c.stopped() {
			return nil
		}
		for _, start := range slices.Concat(c.releasedIn(fn), c.keptFromLoans(fn)) {
			all = append(all, c.follow(fn, start).misuses...)
		}
	}
	slices.SortStableFunc(all, func(a, b misuse) int {
		return cmp.Or(cmp.Compare(a.put, b.put), cmp.Compare(a.other, b.other))
	})
	return slices.CompactFunc(all, func(a, b misuse) bool { return a.put == b.put })
}
