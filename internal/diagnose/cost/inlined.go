package cost

import (
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/source"
)

// findHomes notes, for each of the user's packages, a function whose file is at hand.
func (p *Program) findHomes(functions []profile.Function) {
	p.homes = map[string]profile.Function{}
	for _, fn := range functions {
		if pkg := profile.PackageOf(fn.Name); p.homes[pkg].Name == "" && p.Resolver.Package(fn) == pkg && p.hasFile(fn) {
			p.homes[pkg] = fn
		}
	}
}

func (p *Program) hasFile(fn profile.Function) bool {
	file := p.Resolver.Path(fn)
	return file != "" && p.Tree.File(file) != nil
}

// correctFile gives one of the user's functions its own file, and then returns its last line too. A profile
// keeps one file for each function, that of the first instruction sampled, which may be an inlined library's.
func (p *Program) correctFile(fn profile.Function, symbol profile.Symbol) (_ profile.Function, lastLine int) {
	home, ok := p.homes[symbol.Package]
	elsewhere := ok && symbol.Nested == "" && path.Dir(fn.File) != path.Dir(home.File)
	if !elsewhere || !strings.HasSuffix(fn.File, ".go") || p.hasFile(fn) {
		return fn, 0
	}
	for file := range p.FilesBeside(home) {
		if decl := file.DeclAt(fn.StartLine); decl != nil && source.FuncIDOfDecl(symbol.Package, decl) == source.FuncIDOfSymbol(symbol) {
			fn.File = path.Join(path.Dir(home.File), filepath.Base(file.Path))
			return fn, file.Line(decl.End())
		}
	}
	return fn, 0
}

// FilesBeside yields the Go files in the folder of one of the user's functions.
func (p *Program) FilesBeside(fn profile.Function) iter.Seq[*source.File] {
	return func(yield func(*source.File) bool) {
		dir, _ := filepath.Split(p.Resolver.Path(fn))
		entries, _ := os.ReadDir(dir) // without the source there are none
		for _, entry := range entries {
			if !strings.HasSuffix(entry.Name(), ".go") {
				continue
			}
			if file := p.Tree.File(filepath.Join(dir, entry.Name())); file != nil && !yield(file) {
				return
			}
		}
	}
}
