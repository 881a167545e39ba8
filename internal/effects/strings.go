package effects

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// stringCast matches the ways to make a string of memory that can still be written.
var stringCast = regexp.MustCompile(`unsafe\.String\(|\(\*string\)\(|reflect\.StringHeader`)

// ChangingStrings names a package of the module, or one that it depends on, that may make a string
// whose bytes change later, as some web frameworks do. It returns "" if there is none.
func (p *Package) ChangingStrings() string {
	if p.Module == nil || p.Module.Dir == "" {
		return ""
	}
	found, searched := p.prog.casts[p.Module.Dir]
	if !searched {
		found = p.findStringCast()
		p.prog.casts[p.Module.Dir] = found
	}
	return found
}

func (p *Package) findStringCast() string {
	const unknown = "one that cannot be listed"
	g, err := p.prog.variant.Go()
	if err != nil {
		return unknown
	}
	pkgs, err := g.List(p.prog.ctx, "-e", "-deps", p.Module.Path+"/...")
	if err != nil {
		return unknown
	}
	for _, pkg := range pkgs {
		if pkg.Standard {
			continue
		}
		for _, name := range slices.Concat(pkg.GoFiles, pkg.CgoFiles, pkg.IgnoredGoFiles) {
			text, _ := p.prog.variant.ReadFile(filepath.Join(pkg.Dir, name)) // what cannot be read cannot be compiled
			if !strings.HasSuffix(name, "_test.go") && strings.Contains(string(text), `"unsafe"`) && stringCast.Match(text) {
				return pkg.ImportPath
			}
		}
	}
	return ""
}
