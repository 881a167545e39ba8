package prove

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// A plan says what changed, and which packages that can affect.
type plan struct {
	files []variant.FileChange
	// code are the changed Go files that are compiled into a package, tests aside.
	code []codeChange
	// changed are the packages that are built differently.
	changed map[string]bool
	// opaque means that something changed which no probe can watch, such as go.mod.
	opaque bool
	// affected are the changed packages and their importers, nearest first.
	affected []*gocmd.Package

	// unbuildable is the compiler's complaint about the new code, and
	// oldUnbuildable about the old.
	unbuildable, oldUnbuildable string
}

type codeChange struct {
	variant.FileChange
	pkg *gocmd.Package
}

var (
	moduleFiles = []string{"go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt"}
	sourceKinds = []string{".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".m", ".s", ".S", ".syso"}
)

func (t *trial) makePlan(ctx context.Context) (*plan, error) {
	files, err := variant.Diff(t.Old, t.New)
	if err != nil {
		return nil, err
	}
	// A search only edits files in place, so one listing serves all its questions.
	if t.graph == nil || !t.Quick {
		if t.graph, err = loadGraph(ctx, t.New, t.opts.Packages, t.opts.Also); err != nil {
			return nil, err
		}
	}
	p := &plan{files: files, changed: map[string]bool{}}
	everything := !slices.Equal(t.Old.Flags(), t.New.Flags()) || !slices.Equal(t.Old.Env(), t.New.Env())
	retested := map[string]bool{}
	for _, file := range files {
		if t.graph.definesBuild(file.Path) {
			everything = true
		} else if pkg := p.classify(t.graph, file); pkg != nil {
			retested[pkg.ImportPath] = true
		} else if pkg := t.graph.owner(file.Path); pkg != nil && t.testsName(pkg, file.Path) {
			retested[pkg.ImportPath] = true
		}
	}
	p.opaque = p.opaque || everything

	distance := t.graph.distances(p.changed)
	rank := map[*gocmd.Package]int{}
	for _, pkg := range t.graph.scope {
		if d, ok := testDistance(pkg, distance); ok {
			rank[pkg] = d
		} else if retested[pkg.ImportPath] {
			rank[pkg] = 0
		} else if everything || pkg.Error != nil && len(p.changed) > 0 {
			rank[pkg] = len(t.graph.byPath)
		}
	}
	p.affected = slices.SortedFunc(maps.Keys(rank), func(a, b *gocmd.Package) int {
		return cmp.Or(rank[a]-rank[b], cmp.Compare(a.ImportPath, b.ImportPath))
	})
	return p, nil
}

// definesBuild reports whether a file is the go.mod, or the like, of a module in the graph.
func (g *graph) definesBuild(path string) bool {
	name, dir := filepath.Base(path), filepath.Dir(path)
	if !slices.Contains(moduleFiles, name) {
		return false
	}
	if name == "modules.txt" {
		dir = filepath.Dir(dir)
	}
	for _, pkg := range g.byPath {
		if m := pkg.Module; m != nil && (m.Dir == dir || m.Main && strings.HasPrefix(name, "go.work") && inside(dir, m.Dir)) {
			return true
		}
	}
	return false
}

func inside(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// classify records what one file changes. It returns the package whose tests alone it changes, if any.
func (p *plan) classify(g *graph, file variant.FileChange) (retested *gocmd.Package) {
	name, dir := filepath.Base(file.Path), filepath.Dir(file.Path)
	for _, pkg := range g.byPath {
		if embeds(pkg, file) {
			p.changed[pkg.ImportPath], p.opaque = true, true
		}
	}
	pkg := g.owner(file.Path)
	switch {
	case strings.Contains(filepath.ToSlash(file.Path), "/testdata/") && (pkg == nil || pkg.Dir != dir):
		return pkg
	case pkg == nil || pkg.Dir != dir:
		if file.New == nil && filepath.Ext(name) == ".go" {
			p.markRemoved(g, dir)
		}
	case isTest(name):
		return pkg
	case filepath.Ext(name) == ".go":
		if file.New == nil || slices.Contains(pkg.GoFiles, name) || slices.Contains(pkg.CgoFiles, name) {
			p.changed[pkg.ImportPath] = true
			p.code = append(p.code, codeChange{file, pkg})
		} else if constraintOf(file.Old) != constraintOf(file.New) && file.Old != nil {
			p.changed[pkg.ImportPath], p.opaque = true, true
		}
	case slices.Contains(sourceKinds, filepath.Ext(name)):
		p.changed[pkg.ImportPath], p.opaque = true, true
	}
	return nil
}

// embeds reports whether pkg embeds a file, or did until it was deleted.
func embeds(pkg *gocmd.Package, file variant.FileChange) bool {
	if len(pkg.EmbedPatterns) == 0 || !inside(pkg.Dir, file.Path) {
		return false
	}
	rel, _ := filepath.Rel(pkg.Dir, file.Path)
	name := filepath.ToSlash(rel)
	if file.New != nil {
		return slices.Contains(pkg.EmbedFiles, name)
	}
	for ; name != "."; name = path.Dir(name) {
		for _, pattern := range pkg.EmbedPatterns {
			if ok, _ := path.Match(strings.TrimPrefix(pattern, "all:"), name); ok {
				return true
			}
		}
	}
	return false
}

// testsName reports whether the tests of pkg name a data file, or the folder that it is in.
func (t *trial) testsName(pkg *gocmd.Package, file string) bool {
	if filepath.Ext(file) == ".go" {
		return false
	}
	rel, _ := filepath.Rel(pkg.Dir, file)
	first, _, _ := strings.Cut(filepath.ToSlash(rel), "/")
	return slices.ContainsFunc(slices.Concat(pkg.TestGoFiles, pkg.XTestGoFiles), func(name string) bool {
		src, _ := t.New.ReadFile(filepath.Join(pkg.Dir, name))
		return slices.ContainsFunc([]string{`"`, `"./`, "//go:embed "}, func(lead string) bool { return bytes.Contains(src, []byte(lead+first)) })
	})
}

// markRemoved marks a package that is gone as changed, so that those who still import it are built.
func (p *plan) markRemoved(g *graph, dir string) {
	for _, pkg := range g.scope {
		if m := pkg.Module; m != nil && inside(m.Dir, dir) {
			rel, _ := filepath.Rel(m.Dir, dir)
			if gone := path.Join(m.Path, filepath.ToSlash(rel)); g.byPath[gone] != nil {
				p.changed[gone], p.opaque = true, true
			}
		}
	}
}

func isTest(path string) bool { return strings.HasSuffix(path, "_test.go") }

func constraintOf(src []byte) string {
	for line := range strings.Lines(string(src)) {
		if strings.HasPrefix(line, "//go:build ") {
			return strings.TrimSpace(line)
		}
	}
	return ""
}

// tested returns the affected packages that have tests.
func (p *plan) tested() []*gocmd.Package {
	return slices.DeleteFunc(slices.Clone(p.affected), func(pkg *gocmd.Package) bool { return !pkg.HasTests() })
}

// codePackages returns the import paths of the packages whose Go code changed.
func (p *plan) codePackages() []string {
	var paths []string
	for _, change := range p.code {
		paths = append(paths, change.pkg.ImportPath)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// announce prints the plan.
func (t *trial) announce() {
	p := t.plan
	changed := slices.Sorted(maps.Keys(p.changed))
	others := without(importPaths(p.affected), changed)
	if len(p.files) == 0 {
		t.opts.Progress.Notef("plan: %s on %s", &t.Checks, report.Count(len(p.affected), "package"))
		return
	}
	t.opts.Progress.Notef("plan: %s changed; checks: %s", report.Count(len(p.files), "file"), &t.Checks)
	if len(changed) > 0 {
		t.opts.Progress.Notef("  changed: %s", report.Some(changed))
	}
	if len(others) > 0 {
		t.opts.Progress.Notef("  affected: %s", report.Some(others))
	}
}

// relative returns path as reports show it.
func (t *trial) relative(path string) string {
	if rel, err := filepath.Rel(t.New.Dir(), path); err == nil {
		return filepath.ToSlash(rel)
	}
	return path
}
