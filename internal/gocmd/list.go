package gocmd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
)

// A Package is what "go list" says of one package.
type Package struct {
	ImportPath, Name, Dir string
	Module                *Module
	Standard              bool
	DepOnly               bool   // listed only because of -deps
	ForTest               string // the package whose tests this variant is built for

	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles []string
	IgnoredGoFiles, EmbedFiles                   []string
	CFiles, CXXFiles, HFiles, SFiles, SysoFiles  []string
	TestEmbedFiles, XTestEmbedFiles              []string
	Imports, TestImports, XTestImports, Deps     []string

	Error *struct{ Pos, Err string }
}

// A Module is the module that holds a package.
type Module struct {
	Path, Version, Dir, GoMod, GoVersion string
	Main                                 bool
	Replace                              *Module
}

// HasTests reports whether p has any test file.
func (p *Package) HasTests() bool { return len(p.TestGoFiles)+len(p.XTestGoFiles) > 0 }

// Inputs returns the paths of the files that p is compiled from, or embeds.
func (p *Package) Inputs() []string {
	return p.paths(p.GoFiles, p.CgoFiles, p.CFiles, p.CXXFiles, p.HFiles, p.SFiles, p.SysoFiles, p.EmbedFiles)
}

// TestInputs returns the paths of the files that p's tests add to those.
func (p *Package) TestInputs() []string {
	return p.paths(p.TestGoFiles, p.XTestGoFiles, p.TestEmbedFiles, p.XTestEmbedFiles)
}

func (p *Package) paths(names ...[]string) []string {
	paths := slices.Concat(names...)
	for i, name := range paths {
		paths[i] = Resolve(p.Dir, name)
	}
	return paths
}

// List runs "go list" with the given flags and patterns. A package that cannot
// be loaded is an error unless the flags include -e.
func (g Go) List(ctx context.Context, args ...string) ([]*Package, error) {
	// Naming the fields spares the go command the work of filling in the others.
	var fields []string
	for field := range reflect.TypeFor[Package]().Fields() {
		fields = append(fields, field.Name)
	}
	out, err := g.Output(ctx, "list", slices.Concat([]string{"-json=" + strings.Join(fields, ",")}, args)...)
	if _, ok := errors.AsType[*Failure](err); ok {
		return nil, report.Errorf("load", "cannot load the packages:\n%w", err)
	}
	if err != nil {
		return nil, err
	}
	var pkgs []*Package
	for dec := json.NewDecoder(bytes.NewReader(out)); dec.More(); {
		pkg := new(Package)
		if err := dec.Decode(pkg); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		pkgs = append(pkgs, pkg)
	}
	return pkgs, nil
}
