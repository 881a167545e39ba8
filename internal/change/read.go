package change

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// Read compares two variants, for the packages that match the patterns or,
// without any, for the main modules. Also are patterns to add to either.
func Read(ctx context.Context, before, after *variant.Variant, patterns []string, also ...string) (s *Set, err error) {
	s = &Set{Old: before, New: after, whole: len(patterns) == 0}
	if s.whole {
		if patterns, err = mainModules(ctx, after); err != nil {
			return nil, err
		}
	}
	s.patterns = slices.Concat(patterns, also)
	return s, s.read(func(v *variant.Variant) (map[string]*gocmd.Package, error) { return List(ctx, v, s.patterns) })
}

// Next compares two more variants for the same packages. A search asks about many that differ in a few
// functions, and to list a large module for each would take longer than to build them.
func (s *Set) Next(ctx context.Context, before, after *variant.Variant) (*Set, error) {
	next := &Set{Old: before, New: after, whole: s.whole, patterns: s.patterns}
	return next, next.read(func(v *variant.Variant) (map[string]*gocmd.Package, error) {
		if v == s.Old {
			return s.Before, nil
		}
		return s.relist(ctx, v)
	})
}

func (s *Set) read(list func(*variant.Variant) (map[string]*gocmd.Package, error)) (err error) {
	if s.Files, err = variant.Diff(s.Old, s.New); err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() (err error) { s.Before, err = list(s.Old); return err })
	group.Go(func() (err error) { s.After, err = list(s.New); return err })
	if err := group.Wait(); err != nil {
		return err
	}
	for _, pkg := range s.After {
		if !s.whole && !pkg.DepOnly && pkg.Error != nil && len(pkg.GoFiles) == 0 && !pkg.HasTests() {
			return report.Errorf("load", "cannot load %s: %s", pkg.ImportPath, pkg.Error.Err)
		}
	}
	s.Retested = map[string]bool{}
	s.findAffected(s.sortFiles())
	return nil
}

// relist returns the packages of v. If it differs from the new side only within Go files,
// it lists just their packages, so that the Deps of the others may be out of date.
func (s *Set) relist(ctx context.Context, v *variant.Variant) (map[string]*gocmd.Package, error) {
	files, err := variant.Diff(s.New, v)
	if err != nil {
		return nil, err
	}
	owners := map[string]string{} // by file
	for path, pkg := range s.After {
		for _, name := range slices.Concat(pkg.GoFiles, pkg.TestGoFiles, pkg.XTestGoFiles) {
			owners[filepath.Join(pkg.Dir, name)] = path
		}
	}
	var edited []string
	local := slices.Equal(s.New.Flags(), v.Flags()) && slices.Equal(s.New.Env(), v.Env())
	for _, file := range files {
		local, edited = local && file.New != nil && owners[file.Path] != "", append(edited, owners[file.Path])
	}
	switch {
	case !local:
		return List(ctx, v, s.patterns)
	case len(edited) == 0:
		return s.After, nil
	}
	fresh, err := List(ctx, v, edited)
	all := maps.Clone(s.After)
	for path, pkg := range fresh {
		if known := all[path]; known != nil {
			pkg.DepOnly = known.DepOnly
		}
		all[path] = pkg
	}
	return all, err
}

// mainModules returns patterns for what "work" matches, which older go commands do not know.
func mainModules(ctx context.Context, v *variant.Variant) ([]string, error) {
	g, err := v.Go()
	if err != nil {
		return nil, err
	}
	out, err := g.Output(ctx, "list", "-m", "-f={{.Dir}}")
	if err != nil {
		return nil, report.Errorf("load", "cannot find the main module: %w", err)
	}
	var patterns []string
	for dir := range strings.Lines(string(bytes.TrimSpace(out))) {
		patterns = append(patterns, filepath.Join(strings.TrimSpace(dir), "..."))
	}
	if patterns == nil {
		return nil, report.Errorf("no-module", "%s is not in a Go module: run hone in one, or name it with -C", g.Dir)
	}
	return patterns, nil
}

// List returns the packages that match the patterns, and all that they and their tests import, by import path.
func List(ctx context.Context, v *variant.Variant, patterns []string) (map[string]*gocmd.Package, error) {
	g, err := v.Go()
	if err != nil {
		return nil, err
	}
	// With a default.pgo, each import of a program would be listed once more under another name.
	pkgs, err := g.List(ctx, append([]string{"-e", "-deps", "-test", "-pgo=off"}, patterns...)...)
	byPath := map[string]*gocmd.Package{}
	for _, pkg := range pkgs {
		if testMain := pkg.Name == "main" && strings.HasSuffix(pkg.ImportPath, ".test"); pkg.ForTest == "" && !testMain {
			byPath[pkg.ImportPath] = pkg
		}
	}
	return byPath, err
}
