package behavior

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/packages"

	"github.com/hone/hone/internal/behavior/change"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// The sides of a patch, as indexes.
const (
	oldSide = iota
	newSide
)

// both runs f for the two sides at once.
func both[T any](f func(side int) (T, error)) (results [2]T, err error) {
	var group errgroup.Group
	for side := range results {
		group.Go(func() (err error) {
			results[side], err = f(side)
			return err
		})
	}
	err = group.Wait()
	return results, err
}

// A patch is the difference between two variants.
type patch struct {
	variants          [2]*variant.Variant
	packages          []*change.Package   // those with something to check
	testFiles         map[string][]string // of either side, by import path
	unchecked         []report.Unchecked
	editsDependencies bool
}

func readPatch(ctx context.Context, before, after *variant.Variant, patterns []string) (*patch, error) {
	p := &patch{variants: [2]*variant.Variant{before, after}, testFiles: map[string][]string{}, unchecked: []report.Unchecked{}}
	changes, err := variant.Diff(before, after)
	if err != nil || len(changes) == 0 {
		return p, err
	}
	var paths []string
	for _, c := range changes {
		if !strings.HasSuffix(c.Path, "_test.go") {
			paths = append(paths, c.Path)
		}
		p.editsDependencies = p.editsDependencies || filepath.Base(c.Path) == "go.mod" || strings.Contains(filepath.ToSlash(c.Path), "/vendor/")
	}
	if len(patterns) == 0 {
		if patterns, err = mainModules(ctx, after); err != nil {
			return nil, err
		}
	}
	listed, err := both(func(side int) ([]*gocmd.Package, error) {
		g, err := p.variants[side].Go()
		if err != nil {
			return nil, err
		}
		return g.List(ctx, append([]string{"-e", "-find"}, patterns...)...)
	})
	if err != nil {
		return nil, err
	}
	p.noteUnbuilt(listed[newSide], changes)
	touched, others := p.sort(listed, paths)
	analyzed, err := p.analyze(ctx, touched)
	if err != nil {
		return nil, err
	}
	// A constant is compiled into its users, wherever they are.
	users, err := p.importers(ctx, slices.DeleteFunc(analyzed, func(pkg *change.Package) bool { return !pkg.EditsConstants() }), others)
	if err == nil {
		_, err = p.analyze(ctx, users)
	}
	return p, err
}

// mainModules returns patterns for what "work" matches, which older go commands do not know.
func mainModules(ctx context.Context, v *variant.Variant) ([]string, error) {
	g, err := v.Go()
	if err != nil {
		return nil, err
	}
	out, err := g.Output(ctx, "list", "-m", "-f={{.Dir}}")
	var patterns []string
	for dir := range strings.Lines(string(out)) {
		patterns = append(patterns, filepath.Join(strings.TrimSpace(dir), "..."))
	}
	return patterns, err
}

// noteUnbuilt lists the changed files that build constraints leave out.
func (p *patch) noteUnbuilt(listed []*gocmd.Package, changes []variant.FileChange) {
	for _, pkg := range listed {
		for _, c := range changes {
			name := filepath.Base(c.Path)
			if filepath.Dir(c.Path) == pkg.Dir && slices.Contains(pkg.IgnoredGoFiles, name) && !strings.HasSuffix(name, "_test.go") && change.Substantial(c) {
				p.unchecked = append(p.unchecked, report.Unchecked{Function: pkg.ImportPath + "/" + name, Reason: "the file is for another system or other build tags"})
			}
		}
	}
}

// sort returns the packages on both sides that hold one of the files, and the others.
func (p *patch) sort(listed [2][]*gocmd.Package, files []string) (touched, others []string) {
	sides, holds := map[string]int{}, map[string]bool{}
	for _, pkg := range slices.Concat(listed[:]...) {
		if len(pkg.GoFiles)+len(pkg.CgoFiles) == 0 || pkg.Module != nil && !pkg.Module.Main {
			continue
		}
		sides[pkg.ImportPath]++
		holds[pkg.ImportPath] = holds[pkg.ImportPath] || slices.ContainsFunc(files, func(file string) bool {
			rel, _ := filepath.Rel(pkg.Dir, file)
			return filepath.Dir(file) == pkg.Dir && isSource(file) || slices.Contains(pkg.EmbedFiles, filepath.ToSlash(rel))
		})
		for _, name := range slices.Concat(pkg.TestGoFiles, pkg.XTestGoFiles) {
			p.testFiles[pkg.ImportPath] = append(p.testFiles[pkg.ImportPath], filepath.Join(pkg.Dir, name))
		}
	}
	for _, pkg := range listed[oldSide] {
		switch path := pkg.ImportPath; {
		case sides[path] == 2 && holds[path]:
			touched = append(touched, path)
		case sides[path] == 2:
			others = append(others, path)
		case holds[path] && len(pkg.GoFiles) > 0 && !strings.Contains(path+"/", "/internal/"):
			p.unchecked = append(p.unchecked, report.Unchecked{Function: path, Reason: "the package was removed"})
		}
	}
	return touched, others
}

func isSource(file string) bool {
	return slices.Contains([]string{".go", ".s", ".S", ".c", ".h", ".cc", ".cpp", ".hpp", ".syso"}, filepath.Ext(file))
}

func (p *patch) analyze(ctx context.Context, paths []string) ([]*change.Package, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	loaded, err := both(func(side int) ([]*packages.Package, error) {
		return source.LoadConfig(ctx, p.variants[side], packages.Config{Mode: source.Mode | packages.NeedEmbedFiles}, paths...)
	})
	if err != nil {
		return nil, err
	}
	var analyzed []*change.Package
	for _, updated := range loaded[newSide] {
		i := slices.IndexFunc(loaded[oldSide], func(old *packages.Package) bool { return old.PkgPath == updated.PkgPath })
		if i < 0 {
			continue
		}
		pkg, err := change.Analyze(p.variants[oldSide], p.variants[newSide], loaded[oldSide][i], updated)
		if err != nil {
			return nil, err
		}
		analyzed = append(analyzed, pkg)
		if len(pkg.Funcs)+len(pkg.Targets()) > 0 {
			p.packages = append(p.packages, pkg)
		}
	}
	return analyzed, nil
}

// importers returns the candidates that import one of pkgs.
func (p *patch) importers(ctx context.Context, pkgs []*change.Package, candidates []string) ([]string, error) {
	if len(pkgs) == 0 || len(candidates) == 0 {
		return nil, nil
	}
	g, err := p.variants[newSide].Go()
	if err != nil {
		return nil, err
	}
	listed, err := g.List(ctx, append([]string{"-e"}, candidates...)...)
	var paths []string
	for _, candidate := range listed {
		if slices.ContainsFunc(pkgs, func(pkg *change.Package) bool { return slices.Contains(candidate.Imports, pkg.New.PkgPath) }) {
			paths = append(paths, candidate.ImportPath)
		}
	}
	return paths, err
}
