package source

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/variant"
)

// A Tree is the source that is the user's own: the main modules, or the
// packages that the user named. It is not safe for concurrent use.
type Tree struct {
	variant *variant.Variant
	modules []gocmd.Module    // the main modules, longest path first
	named   map[string]string // directories by import path; nil if no package was named
	files   map[string]*File
}

// OpenTree returns the packages that match the patterns or, with no pattern,
// the main modules. Outside a module, or without the go command, those are none.
func OpenTree(ctx context.Context, v *variant.Variant, patterns ...string) (*Tree, error) {
	t := &Tree{variant: v, files: map[string]*File{}}
	if v == nil {
		return t, nil
	}
	g, err := v.Go()
	if err != nil {
		return nil, err
	}
	t.modules = mainModules(ctx, g)
	if len(patterns) == 0 {
		return t, ctx.Err()
	}
	pkgs, err := g.List(ctx, append([]string{"-find"}, patterns...)...)
	if err != nil {
		return nil, err
	}
	t.named = map[string]string{}
	for _, pkg := range pkgs {
		t.named[pkg.ImportPath] = pkg.Dir
	}
	return t, nil
}

func mainModules(ctx context.Context, g gocmd.Go) []gocmd.Module {
	out, err := g.Output(ctx, "list", "-m", "-json=Path,Dir")
	if err != nil {
		return nil
	}
	var modules []gocmd.Module
	for dec := json.NewDecoder(bytes.NewReader(out)); dec.More(); {
		var module gocmd.Module
		if dec.Decode(&module) != nil {
			break
		}
		if module.Dir != "" {
			modules = append(modules, module)
		}
	}
	slices.SortFunc(modules, func(a, b gocmd.Module) int { return cmp.Compare(len(b.Path), len(a.Path)) })
	return modules
}

// Variant returns the code that t reads. It is nil for a tree with no source.
func (t *Tree) Variant() *variant.Variant { return t.variant }

// Include adds a package that may lie outside the main modules, such as one whose benchmarks were run.
func (t *Tree) Include(ctx context.Context, importPath string) {
	if t.variant == nil || t.named != nil || t.dirOf(importPath) != "" {
		return
	}
	g, err := t.variant.Go()
	if err != nil {
		return
	}
	if pkgs, err := g.List(ctx, "-find", importPath); err == nil && len(pkgs) == 1 {
		t.modules = slices.Insert(t.modules, 0, gocmd.Module{Path: importPath, Dir: pkgs[0].Dir})
	}
}

// dirOf returns the directory of one of t's packages, or "".
func (t *Tree) dirOf(importPath string) string {
	if t.named != nil {
		return t.named[importPath]
	}
	for _, module := range t.modules {
		rest, ok := strings.CutPrefix(importPath+"/", module.Path+"/")
		if module.Path == "std" {
			rest, ok = importPath, !strings.HasPrefix(importPath, "runtime") && !strings.HasPrefix(importPath, "internal/")
		}
		if dir := filepath.Join(module.Dir, rest); ok && t.isPackageDir(module.Dir, dir) {
			return dir
		}
	}
	return ""
}

// isPackageDir reports whether dir exists, and belongs to the module at root rather than to one nested in it.
func (t *Tree) isPackageDir(root, dir string) bool {
	for parent := dir; len(parent) > len(root); parent = filepath.Dir(parent) {
		if _, err := os.Stat(filepath.Join(parent, "go.mod")); err == nil {
			return false
		}
	}
	if info, err := os.Stat(dir); err == nil {
		return info.IsDir()
	}
	for file, content := range t.variant.Files() {
		if content != nil && filepath.Dir(file) == dir {
			return true
		}
	}
	return false
}

// mainCandidates returns the directories that may hold a program whose source
// was recorded in the given directory, likeliest first.
func (t *Tree) mainCandidates(recorded string) []string {
	var dirs []string
	parts := strings.Split(recorded, "/")
	for i := range len(parts) + 1 {
		for _, module := range t.modules {
			dirs = append(dirs, filepath.Join(module.Dir, path.Join(parts[i:]...)))
		}
	}
	if t.variant != nil {
		dirs = append(dirs, t.variant.Dir())
	}
	if t.named == nil {
		return dirs
	}
	var named []string
	for _, dir := range t.named {
		named = append(named, dir)
	}
	slices.Sort(named)
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return !slices.Contains(named, dir) })
	return append(dirs, named...)
}

// ImportPath returns the import path of the package in dir.
func (t *Tree) ImportPath(dir string) string {
	for importPath, named := range t.named {
		if named == dir {
			return importPath
		}
	}
	best, bestRel := "", ""
	for _, module := range t.modules {
		rel, err := filepath.Rel(module.Dir, dir)
		if err == nil && filepath.IsLocal(rel) && (best == "" || len(rel) < len(bestRel)) {
			best, bestRel = module.Path, rel
		}
	}
	return strings.TrimPrefix(path.Join(best, filepath.ToSlash(bestRel)), "std/")
}

// Relative returns a file's path from the working directory, with forward slashes.
func (t *Tree) Relative(file string) string {
	if rel, err := filepath.Rel(t.variant.Dir(), file); err == nil {
		file = rel
	}
	return filepath.ToSlash(file)
}
