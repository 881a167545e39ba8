package diagnose

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/source"
)

// findHomes notes, for each of the user's packages, a function whose file is at hand.
func (a *atlas) findHomes(functions []profile.Function) {
	a.homes = map[string]profile.Function{}
	for _, fn := range functions {
		if pkg := profile.PackageOf(fn.Name); a.homes[pkg].Name == "" && a.resolver.Package(fn) == pkg && a.hasFile(fn) {
			a.homes[pkg] = fn
		}
	}
}

func (a *atlas) hasFile(fn profile.Function) bool {
	file := a.resolver.Path(fn)
	return file != "" && a.tree.File(file) != nil
}

// refile gives one of the user's functions its own file, and then returns its last line too. A profile
// keeps one file for each function, that of the first instruction sampled, which may be an inlined library's.
func (a *atlas) refile(fn profile.Function, symbol profile.Symbol) (_ profile.Function, lastLine int) {
	home, ok := a.homes[symbol.Package]
	if !ok || symbol.Nested != "" || path.Dir(fn.File) == path.Dir(home.File) || !strings.HasSuffix(fn.File, ".go") || a.hasFile(fn) {
		return fn, 0
	}
	dir := filepath.Dir(a.resolver.Path(home))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".go") {
			continue
		}
		file := a.tree.File(filepath.Join(dir, entry.Name()))
		if file == nil || file.Syntax == nil {
			continue
		}
		if decl := file.DeclAt(fn.StartLine); decl != nil && source.DeclaredName(decl) == symbol.Declared() {
			fn.File = path.Join(path.Dir(home.File), entry.Name())
			return fn, file.Line(decl.End())
		}
	}
	return fn, 0
}
