package prove

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// A graph is the packages whose tests may run, and all that they import.
type graph struct {
	patterns []string // they match the scope
	scope    []*gocmd.Package
	byPath   map[string]*gocmd.Package
	byDir    map[string]*gocmd.Package
}

func loadGraph(ctx context.Context, v *variant.Variant, patterns, also []string) (*graph, error) {
	g, err := v.Go()
	if err != nil {
		return nil, err
	}
	named := len(patterns) > 0
	if !named {
		if patterns, err = mainModules(ctx, g); err != nil {
			return nil, err
		}
	}
	patterns = slices.Concat(patterns, also)
	pkgs, err := g.List(ctx, append([]string{"-e", "-deps", "-test"}, patterns...)...)
	if err != nil {
		return nil, err
	}
	gr := &graph{patterns: patterns, byPath: map[string]*gocmd.Package{}, byDir: map[string]*gocmd.Package{}}
	for _, pkg := range pkgs {
		if pkg.ForTest != "" || pkg.Name == "main" && strings.HasSuffix(pkg.ImportPath, ".test") {
			continue
		}
		if named && !pkg.DepOnly && pkg.Error != nil && len(pkg.GoFiles) == 0 && !pkg.HasTests() {
			return nil, report.Errorf("load", "cannot load %s: %s", pkg.ImportPath, pkg.Error.Err)
		}
		gr.byPath[pkg.ImportPath], gr.byDir[pkg.Dir] = pkg, pkg
		if !pkg.DepOnly {
			gr.scope = append(gr.scope, pkg)
		}
	}
	return gr, nil
}

// mainModules returns a pattern for each module of the workspace.
func mainModules(ctx context.Context, g gocmd.Go) ([]string, error) {
	out, err := g.Output(ctx, "list", "-m", "-f={{.Dir}}")
	if err != nil {
		return nil, report.Errorf("load", "cannot find the main module: %w", err)
	}
	var patterns []string
	for dir := range strings.Lines(string(out)) {
		if dir = strings.TrimRight(dir, "\r\n"); dir != "" {
			patterns = append(patterns, filepath.Join(dir, "..."))
		}
	}
	if patterns == nil {
		return nil, report.Errorf("no-module", "%s is not in a Go module: run hone in one, or name it with -C", g.Dir)
	}
	return patterns, nil
}

// distances returns how many imports separate each package from the nearest changed one.
// Packages that import none of them are left out.
func (g *graph) distances(changed map[string]bool) map[string]int {
	importers := map[string][]string{}
	for _, pkg := range g.byPath {
		for _, path := range pkg.Imports {
			importers[path] = append(importers[path], pkg.ImportPath)
		}
	}
	distance := map[string]int{}
	var queue []string
	for path := range changed {
		distance[path], queue = 0, append(queue, path)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, importer := range importers[queue[0]] {
			if _, seen := distance[importer]; !seen {
				distance[importer], queue = distance[queue[0]]+1, append(queue, importer)
			}
		}
	}
	return distance
}

// testDistance is a package's distance when its tests' imports count too.
func testDistance(pkg *gocmd.Package, distance map[string]int) (int, bool) {
	best, found := distance[pkg.ImportPath]
	for _, path := range slices.Concat(pkg.TestImports, pkg.XTestImports) {
		if d, ok := distance[path]; ok && (!found || d+1 < best) {
			best, found = d+1, true
		}
	}
	return best, found
}

// owner returns the nearest package whose directory holds a file.
func (g *graph) owner(path string) *gocmd.Package {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if pkg := g.byDir[dir]; pkg != nil {
			return pkg
		}
	}
	return nil
}
