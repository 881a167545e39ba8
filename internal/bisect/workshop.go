package bisect

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// A workshop builds one package at any commit. It builds nothing twice, as links are most of a search's cost.
type workshop struct {
	tree *variant.Variant
	// pkg is named by its folder, which outlasts a change of the module's path.
	pkg     *gocmd.Package
	program bool

	commits      map[string]*variant.Variant
	listings     map[string]map[string]*gocmd.Package
	harnesses    map[[sha256.Size]byte]*harness
	fingerprints map[*variant.Variant]string

	mu       sync.Mutex
	binaries map[link]built
}

type link struct {
	variant *variant.Variant
	layout  int
}

type built struct {
	*workload.TestBinary
	err error
}

func newWorkshop(tree *variant.Variant, dir string, program bool) *workshop {
	return &workshop{
		tree: tree, pkg: &gocmd.Package{ImportPath: dir, Dir: dir}, program: program,
		commits: map[string]*variant.Variant{}, listings: map[string]map[string]*gocmd.Package{},
		harnesses: map[[sha256.Size]byte]*harness{}, fingerprints: map[*variant.Variant]string{}, binaries: map[link]built{},
	}
}

// close removes the binaries, so that those of many packages do not fill the disk.
func (w *workshop) close() {
	for _, b := range w.binaries {
		if b.err == nil {
			os.Remove(b.Path)
		}
	}
}

func (w *workshop) at(ctx context.Context, commit string) (v *variant.Variant, err error) {
	if w.commits[commit] == nil {
		w.commits[commit], err = w.tree.AtRevision(ctx, commit)
	}
	return w.commits[commit], err
}

// list returns the package and all that it and its tests import at a commit, by import path. It is empty where go list fails.
func (w *workshop) list(ctx context.Context, commit string) (map[string]*gocmd.Package, error) {
	if listed, ok := w.listings[commit]; ok {
		return listed, nil
	}
	v, err := w.at(ctx, commit)
	if err != nil {
		return nil, err
	}
	w.listings[commit], _ = change.List(ctx, v, []string{w.pkg.Dir})
	return w.listings[commit], ctx.Err()
}

// build returns a variant's binary in a layout. It is safe for concurrent use.
func (w *workshop) build(ctx context.Context, v *variant.Variant, layout int) (*workload.TestBinary, error) {
	w.mu.Lock()
	b, ok := w.binaries[link{v, layout}]
	w.mu.Unlock()
	if ok {
		return b.TestBinary, b.err
	}
	// Even the first layout is a shuffled one, lest the commits all share the luck of the linker's own.
	flags := workload.LinkerFlags(v, "-randlayout="+strconv.Itoa(layout+1))
	if w.program {
		b.TestBinary = new(workload.TestBinary)
		b.Path, b.err = workload.BuildProgram(ctx, v, w.pkg, flags)
	} else {
		b.TestBinary, b.err = workload.BuildTests(ctx, v, w.pkg, flags)
	}
	if b.err == nil || workload.IsBuildFailure(b.err) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.binaries[link{v, layout}] = b
	}
	return b.TestBinary, b.err
}

// sameCode reports whether two variants link to the same code and data, so that there is nothing to measure.
func (w *workshop) sameCode(ctx context.Context, old, updated *variant.Variant) (bool, error) {
	for _, v := range []*variant.Variant{old, updated} {
		binary, err := w.build(ctx, v, 0)
		if err == nil && w.fingerprints[v] == "" {
			w.fingerprints[v], err = fingerprint(binary.Path)
		}
		if err != nil {
			return false, err
		}
	}
	return w.fingerprints[old] == w.fingerprints[updated], nil
}

// A harness is the benchmarks of one commit, with their data, to be run on the code of others.
type harness struct {
	*variant.Variant
	dir   string
	codes map[string]*variant.Variant
}

// harness returns a commit's test files, cut down to what the named benchmarks
// need, or whole if none is named. It is nil if the package has none there.
func (w *workshop) harness(ctx context.Context, commit string, benchmarks []string) (*harness, error) {
	listed, err := w.list(ctx, commit)
	if err != nil {
		return nil, err
	}
	v := w.commits[commit]
	tests := change.TestFiles(v, inFolder(listed, w.pkg.Dir))
	if len(tests) == 0 {
		return nil, nil
	}
	files := map[string][]byte{}
	for _, file := range tests {
		files[file.Path] = file.Content
	}
	if benchmarks != nil {
		files = prune(tests, benchmarks, listed)
	}
	// Harnesses that differ only in what was blanked are one, and share their binaries.
	var text []byte
	for _, path := range slices.Sorted(maps.Keys(files)) {
		text = fmt.Appendln(text, path, strings.Fields(string(files[path])))
	}
	digest := sha256.Sum256(text)
	if w.harnesses[digest] == nil {
		w.harnesses[digest] = &harness{v.With(files), w.pkg.Dir, map[string]*variant.Variant{}}
	}
	return w.harnesses[digest], nil
}

// under returns a commit's code under a harness, as the same variant each time.
func (w *workshop) under(ctx context.Context, h *harness, commit string) (*variant.Variant, error) {
	if v := h.codes[commit]; v != nil {
		return v, nil
	}
	code, err := w.at(ctx, commit)
	if err != nil {
		return nil, err
	}
	h.codes[commit], err = h.over(code)
	return h.codes[commit], err
}

// over returns some code with h's test files and data in place of its own.
func (h *harness) over(code *variant.Variant) (*variant.Variant, error) {
	changes, err := variant.Diff(h.Variant, code)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, c := range changes {
		predatesModules := c.New == nil && isModuleFile(c.Path) && within(filepath.Dir(c.Path), h.dir)
		if !h.owns(c.Path) && !predatesModules {
			files[c.Path] = c.New
		}
	}
	return h.With(files), nil
}

func (h *harness) owns(path string) bool {
	return filepath.Dir(path) == h.dir && change.IsTest(path) || within(filepath.Join(h.dir, "testdata"), path)
}

func inFolder(listed map[string]*gocmd.Package, dir string) *gocmd.Package {
	for _, pkg := range listed {
		if pkg.Dir == dir {
			return pkg
		}
	}
	return nil
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

func isModuleFile(path string) bool {
	return slices.Contains([]string{"go.mod", "go.sum", "go.work", "modules.txt"}, filepath.Base(path))
}

// reaches says which commits change a file that the package is built from, at either end of their line.
func (w *workshop) reaches(ctx context.Context, commits []variant.Commit) ([]bool, error) {
	dirs, inputs := map[string]bool{}, map[string]bool{}
	for _, end := range []variant.Commit{commits[0], commits[len(commits)-1]} {
		listed, err := w.list(ctx, end.Hash)
		if err != nil {
			return nil, err
		}
		for _, pkg := range listed {
			dirs[pkg.Dir] = true
			for _, path := range pkg.Inputs() {
				inputs[path] = true
			}
		}
	}
	reaches := make([]bool, len(commits))
	for i, c := range commits {
		reaches[i] = slices.ContainsFunc(c.Files, func(path string) bool {
			isCode := filepath.Ext(path) == ".go" && !change.IsTest(path)
			return inputs[path] || isModuleFile(path) || isCode && dirs[filepath.Dir(path)]
		})
	}
	return reaches, nil
}
