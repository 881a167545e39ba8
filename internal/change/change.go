// Package change is the one account of what differs between two variants: the
// files, the packages that are built from them or import those, and in each
// such package the functions, their statements, and who reaches them.
//
// What the go command compiles and embeds decides what a file belongs to. A
// function has changed when its text has, or a constant, variable or type that
// it uses. Comments, layout and moves between files are no change.
package change

import (
	"bytes"
	"cmp"
	"context"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/packages"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// A Set is the difference between two variants, as some packages and their tests see it.
type Set struct {
	Old, New *variant.Variant
	Files    []variant.FileChange
	// Before and After hold those packages and all that they import, by import path.
	Before, After map[string]*gocmd.Package

	// Rebuilt are the import paths of the packages that are compiled from a changed file, sorted.
	Rebuilt []string
	// Global reports a change that all packages feel: to the flags, the environment or a go.mod.
	Global bool
	// Retested holds the packages whose tests, or the data of those, changed.
	Retested map[string]bool
	// Affected are the packages whose tests may end otherwise, nearest to the change first.
	Affected []*gocmd.Package
	// Unversioned are the compiled or embedded files whose old content is not known, so
	// that both sides have the one on disk. Unsure holds the packages that depend on them.
	Unversioned []string
	Unsure      map[string]bool

	patterns []string
	whole    bool // no pattern of the caller's limits the packages
	mu       sync.Mutex
	typed    []*Package
}

// testsOf names a package's tests in the graph of imports.
func testsOf(importPath string) string { return importPath + " [tests]" }

// sortFiles returns the packages and tests that are built from a changed file, and those built from an unversioned one.
func (s *Set) sortFiles() (edited, unsure []string) {
	changed := map[string]bool{}
	for _, file := range s.Files {
		changed[file.Path] = true
		s.Global = s.Global || filepath.Base(file.Path) == "go.work"
	}
	s.Global = s.Global || !slices.Equal(s.Old.Flags(), s.New.Flags()) || !slices.Equal(s.Old.Env(), s.New.Env())
	isChanged := func(path string) bool { return changed[path] }
	for _, listed := range []map[string]*gocmd.Package{s.Before, s.After} {
		for path, pkg := range listed {
			// The module cache never changes; its folders have a version in their names.
			if pkg.Module == nil || strings.Contains(filepath.Base(pkg.Module.Dir), "@v") {
				continue
			}
			s.Global = s.Global || changed[filepath.Join(pkg.Module.Dir, "go.mod")]
			if slices.ContainsFunc(pkg.Inputs(), isChanged) {
				s.Rebuilt = append(s.Rebuilt, path)
			}
			if !pkg.DepOnly && (slices.ContainsFunc(pkg.TestInputs(), isChanged) || s.ChangesData(pkg)) {
				edited, s.Retested[path] = append(edited, testsOf(path)), true
			}
			if unknown := slices.DeleteFunc(pkg.Inputs(), s.Old.Versions); len(unknown) > 0 {
				s.Unversioned, unsure = append(s.Unversioned, unknown...), append(unsure, path)
			}
		}
	}
	s.Rebuilt, s.Unversioned = union(s.Rebuilt, nil), union(s.Unversioned, nil)
	return append(edited, s.Rebuilt...), unsure
}

// ChangesData reports whether a changed file is in pkg's testdata, or its tests name the file or its folder.
func (s *Set) ChangesData(pkg *gocmd.Package) bool {
	return slices.ContainsFunc(s.Files, func(file variant.FileChange) bool {
		rel, err := filepath.Rel(pkg.Dir, file.Path)
		first, _, _ := strings.Cut(filepath.ToSlash(rel), "/")
		if err != nil || first == ".." || first == "testdata" || filepath.Ext(rel) == ".go" {
			return first == "testdata"
		}
		return slices.ContainsFunc(pkg.TestInputs(), func(test string) bool {
			src, _ := s.New.ReadFile(test)
			return bytes.Contains(src, []byte(`"`+first)) || bytes.Contains(src, []byte(`"./`+first))
		})
	})
}

func (s *Set) findAffected(edited, unsure []string) {
	importers := map[string][]string{}
	for path, pkg := range s.After {
		for _, imported := range pkg.Imports {
			importers[imported] = append(importers[imported], path)
		}
		for _, imported := range slices.Concat(pkg.TestImports, pkg.XTestImports, []string{path}) {
			importers[imported] = append(importers[imported], testsOf(path))
		}
	}
	distance, doubtful := reach(importers, edited...), reach(importers, unsure...)
	rank := map[*gocmd.Package]int{}
	s.Unsure = map[string]bool{}
	for path, pkg := range s.After {
		_, s.Unsure[path] = doubtful[testsOf(path)]
		switch d, reached := distance[testsOf(path)]; {
		case pkg.DepOnly:
		case s.Rebuilds(path):
			rank[pkg] = -1
		case reached:
			rank[pkg] = d
		case s.Global || s.Unsure[path] || pkg.Error != nil && len(s.Rebuilt) > 0:
			rank[pkg] = len(s.After)
		}
	}
	s.Affected = slices.SortedFunc(maps.Keys(rank), func(a, b *gocmd.Package) int {
		return cmp.Or(rank[a]-rank[b], cmp.Compare(a.ImportPath, b.ImportPath))
	})
}

// Strays returns the changed Go files that lie in no listed package, though all were asked for: those of
// a nested module, or of a package for another system. Their names start from the working directory.
func (s *Set) Strays() (names []string) {
	listed := map[string]bool{}
	for _, pkgs := range []map[string]*gocmd.Package{s.Before, s.After} {
		for _, pkg := range pkgs {
			listed[pkg.Dir] = true
		}
	}
	for _, file := range s.Files {
		name, _ := filepath.Rel(s.New.Dir(), file.Path)
		isCode := filepath.Ext(name) == ".go" && !IsTest(name) && !strings.Contains("/"+filepath.ToSlash(name), "/testdata/")
		if s.whole && isCode && !listed[filepath.Dir(file.Path)] && Substantial(file) {
			names = append(names, filepath.ToSlash(name))
		}
	}
	return names
}

// Rebuilds reports whether a package is compiled from a changed file.
func (s *Set) Rebuilds(importPath string) bool { return slices.Contains(s.Rebuilt, importPath) }

// Mix returns one side's code under the other side's tests and their data.
func (s *Set) Mix(code, tests *variant.Variant) *variant.Variant {
	files := map[string][]byte{}
	for _, file := range s.Files {
		builds := func(path string) bool {
			return s.Before[path] != nil && slices.Contains(s.Before[path].Inputs(), file.Path) || s.After[path] != nil && slices.Contains(s.After[path].Inputs(), file.Path)
		}
		if slices.Contains(moduleFiles, filepath.Base(file.Path)) || slices.ContainsFunc(s.Rebuilt, builds) {
			files[file.Path], _ = code.ReadFile(file.Path)
		}
	}
	return tests.With(files)
}

var moduleFiles = []string{"go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt"}

// Compiled returns those of the import paths that have code in a listing, which is Before or After.
func Compiled(listed map[string]*gocmd.Package, importPaths ...string) []string {
	return slices.DeleteFunc(slices.Clone(importPaths), func(path string) bool {
		return listed[path] == nil || len(listed[path].GoFiles)+len(listed[path].CgoFiles) == 0
	})
}

// Packages type-checks both sides of the rebuilt packages, once, and compares their declarations.
// It adds the importers of a changed constant, since that is compiled into them.
func (s *Set) Packages(ctx context.Context) ([]*Package, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.typed != nil {
		return s.typed, nil
	}
	pkgs, err := s.analyze(ctx, s.Rebuilt)
	if err != nil {
		return nil, err
	}
	var users []string
	for path, user := range s.After {
		uses := func(pkg *Package) bool {
			return slices.Contains(user.Imports, pkg.New.PkgPath) && slices.ContainsFunc(pkg.Revalued(), pkg.Exported)
		}
		if !s.Rebuilds(path) && slices.ContainsFunc(pkgs, uses) {
			users = append(users, path)
		}
	}
	more, err := s.analyze(ctx, union(users, nil))
	if err == nil {
		s.typed = append(pkgs, more...)
	}
	return s.typed, err
}

func (s *Set) analyze(ctx context.Context, paths []string) ([]*Package, error) {
	load := func(v *variant.Variant, paths []string) ([]*packages.Package, error) {
		if len(paths) == 0 {
			return nil, nil
		}
		return source.LoadConfig(ctx, v, packages.Config{Mode: source.Mode | packages.NeedEmbedFiles}, paths...)
	}
	var before []*packages.Package
	var group errgroup.Group
	group.Go(func() (err error) {
		if before, err = load(s.Old, Compiled(s.Before, paths...)); before != nil {
			return nil // old code need not compile
		}
		return err
	})
	after, err := load(s.New, Compiled(s.After, paths...))
	if err := cmp.Or(err, group.Wait()); err != nil {
		return nil, err
	}
	analyzed := make([]*Package, len(after))
	for i, updated := range after {
		old := &packages.Package{Types: types.NewPackage(updated.PkgPath, updated.Name), TypesInfo: &types.Info{}}
		if i := slices.IndexFunc(before, func(p *packages.Package) bool { return p.PkgPath == updated.PkgPath && !p.IllTyped }); i >= 0 {
			old = before[i]
		}
		if analyzed[i], err = s.compare(old, updated); err != nil {
			return nil, err
		}
	}
	return analyzed, nil
}
