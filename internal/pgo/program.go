package pgo

import (
	"context"
	"go/ast"
	"go/types"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// A program is the part of a main package's source that a profile is held against: the packages of its own
// modules. Calls within the standard library and other dependencies are no edit's doing, and they are so many that
// they would hide a profile gone wholly stale. Maps are keyed by the package as symbols spell it.
type program struct {
	main      *gocmd.Package
	built     map[string]*gocmd.Package
	loaded    map[string]*types.Package
	gone      map[string]bool // packages in the profile that no longer exist
	functions map[profile.Symbol]*function
	inTests   map[profile.Symbol]bool
	values    map[profile.Symbol]bool // the functions that are used as values
	generic   map[profile.Symbol]bool
}

func loadProgram(ctx context.Context, v *variant.Variant, main *gocmd.Package, g *Graph) (*program, error) {
	deps, err := list(ctx, v, "-deps", main.ImportPath)
	if err != nil {
		return nil, err
	}
	p := &program{
		main: main, built: map[string]*gocmd.Package{}, loaded: map[string]*types.Package{}, gone: map[string]bool{},
		functions: map[profile.Symbol]*function{}, inTests: map[profile.Symbol]bool{}, values: map[profile.Symbol]bool{}, generic: map[profile.Symbol]bool{},
	}
	for _, pkg := range deps {
		p.built[symbolPackage(pkg.Name, pkg.ImportPath)] = pkg
	}
	mentioned := map[string]bool{}
	for e := range g.edges {
		mentioned[profile.PackageOf(e.Caller)], mentioned[profile.PackageOf(e.Callee)] = true, true
	}
	mentioned["main"] = mentioned["main"] || mentioned[main.ImportPath]
	if err := p.findGone(ctx, v, mentioned); err != nil {
		return nil, err
	}
	var paths []string
	for name, pkg := range p.built {
		// A package that is gone may have moved anywhere.
		if p.owns(pkg) && (mentioned[name] || len(p.gone) > 0) {
			paths = append(paths, pkg.ImportPath)
			p.scanTests(v, pkg)
		}
	}
	if paths == nil {
		return p, nil
	}
	pkgs, err := source.Load(ctx, v.WithFlags("-pgo=off"), paths...)
	if err != nil {
		return nil, err
	}
	for _, pkg := range pkgs {
		p.loaded[symbolPackage(pkg.Name, pkg.PkgPath)] = pkg.Types
		p.noteUses(pkg)
		for _, f := range functionsOf(pkg) {
			p.functions[f.symbol] = f
		}
	}
	return p, nil
}

// owns reports whether a package is the user's, who may be working on Go's own commands.
func (p *program) owns(pkg *gocmd.Package) bool {
	if pkg.Module != nil {
		return pkg.Module.Main || pkg.ImportPath == p.main.ImportPath
	}
	return !pkg.Standard || p.main.Standard && strings.HasPrefix(pkg.ImportPath, "cmd/")
}

// findGone tells the packages that were deleted or moved from those that this program merely does not import,
// such as the helpers of a benchmark. It looks only at the disk, so that a foreign profile starts no downloads.
func (p *program) findGone(ctx context.Context, v *variant.Variant, mentioned map[string]bool) error {
	var unknown []string
	for name := range mentioned {
		first, _, _ := strings.Cut(name, "/")
		ours := p.main.Module != nil && strings.HasPrefix(name+"/", p.main.Module.Path+"/")
		if p.built[name] == nil && name != p.main.ImportPath && !strings.HasSuffix(name, "_test") && (ours || strings.Contains(first, ".")) {
			unknown = append(unknown, name)
		}
	}
	if unknown == nil {
		return nil
	}
	pkgs, err := list(ctx, v.WithEnv("GOPROXY=off"), append([]string{"-e", "-find", "--"}, unknown...)...)
	for _, pkg := range pkgs {
		if pkg.Name == "" {
			p.gone[pkg.ImportPath] = true
		}
	}
	return err
}

// scanTests notes the functions of a package's tests, which a profile of benchmarks mentions.
func (p *program) scanTests(v *variant.Variant, pkg *gocmd.Package) {
	for _, name := range pkg.TestGoFiles {
		path := filepath.Join(pkg.Dir, name)
		text, _ := v.ReadFile(path) // a file that cannot be read declares nothing
		for _, f := range declaredIn(path, text, symbolPackage(pkg.Name, pkg.ImportPath)) {
			p.inTests[f.symbol] = true
		}
	}
}

// watched reports whether a function should be in the source that was loaded.
func (p *program) watched(s profile.Symbol) bool {
	return p.loaded[s.Package] != nil || p.gone[s.Package] || s.Package == p.main.ImportPath
}

// missing reports whether the source has lost a function.
func (p *program) missing(s profile.Symbol) bool {
	return p.watched(s) && p.functions[s] == nil && !p.untraceable(s)
}

// plainNesting matches the suffixes whose numbers follow from the source alone.
var plainNesting = regexp.MustCompile(`^(\.func\d+(\.\d+)*)?(-range\d+)?$`)

// untraceable reports whether a function has no source of its own to check: it is a test's, a wrapper, a
// package-level closure, or the copy of a closure that inlining made.
func (p *program) untraceable(s profile.Symbol) bool {
	if p.functions[s] != nil {
		return false
	}
	if s.Package == p.main.ImportPath {
		s.Package = "main"
	}
	outer := profile.Symbol{Package: s.Package, Name: s.Receiver}
	switch {
	case s.Name == "init" || s.Receiver == "init" || !plainNesting.MatchString(s.Nested) || p.inTests[declaration(s)] || p.inTests[outer]:
		return true
	case s.Receiver == "" || p.loaded[s.Package] == nil:
		return false
	case p.functions[outer] != nil:
		return true
	}
	receiver, ok := p.loaded[s.Package].Scope().Lookup(s.Receiver).(*types.TypeName)
	if !ok || p.functions[declaration(s)] != nil {
		return false
	}
	method, _, _ := types.LookupFieldOrMethod(receiver.Type(), s.Pointer, receiver.Pkg(), s.Name)
	_, wrapped := method.(*types.Func)
	return wrapped
}

// checkable reports whether an edge stands for a call that is written in the user's source. The compiler decides
// nothing by the others, such as those of the allocator.
func (p *program) checkable(e Edge) bool {
	caller, callee := parse(e.Caller), parse(e.Callee)
	if !p.watched(caller) || p.untraceable(caller) || implicit(callee) || p.watched(callee) && p.untraceable(callee) {
		return false
	}
	f := p.functions[caller]
	return f == nil || p.callsAt(f, e.Offset, callee) || !f.defers(callee)
}

// implicit reports whether the compiler calls a function of its own accord.
func implicit(callee profile.Symbol) bool {
	return callee.Package == "" || strings.HasPrefix(callee.Package, "internal/runtime/") ||
		callee.Package == "runtime" && !ast.IsExported(callee.Name)
}

// matches reports whether the compiler will find the call that an edge names.
func (p *program) matches(e Edge) bool {
	f, callee := p.functions[parse(e.Caller)], parse(e.Callee)
	return f != nil && !p.missing(callee) && !p.erased(e) && p.callsAt(f, e.Offset, callee)
}

// erased reports whether an edge names a generic function without its type arguments, which the compiler needs.
// Pyroscope deletes them, and Go 1.20 wrote F[...].
func (p *program) erased(e Edge) bool {
	return slices.ContainsFunc([]string{e.Caller, e.Callee}, func(name string) bool {
		return strings.Contains(name, "[...]") || !strings.Contains(name, "[") && p.generic[declaration(parse(name))]
	})
}

// sitesOf returns the offsets at which there is reason to think that f calls callee.
func (p *program) sitesOf(f *function, callee profile.Symbol) []int {
	isValue := callee.Nested != "" || p.values[callee]
	return f.sites(func(c call) bool { return c.reaches(callee) && (isValue || !c.anything()) })
}

// callsAt reports whether f can call callee at that offset. If nothing else in f can be that call, any function
// value will do: it may come from code that was not loaded.
func (p *program) callsAt(f *function, offset int, callee profile.Symbol) bool {
	offsets := p.sitesOf(f, callee)
	if offsets == nil {
		offsets = f.sites(call.anything)
	}
	return slices.Contains(offsets, offset)
}

// sortedFunctions returns the functions in a fixed order.
func (p *program) sortedFunctions() []*function {
	return slices.SortedFunc(maps.Values(p.functions), func(a, b *function) int { return strings.Compare(a.symbol.String(), b.symbol.String()) })
}
