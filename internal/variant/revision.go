package variant

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
)

// A revision is the commit that a variant was read from.
type revision struct {
	repo   repository
	commit string

	mu       sync.Mutex
	checkout string // made on first use
}

// AtRevision returns the code as it was at a git revision, with v's flags and
// environment. Files that git ignores, and submodules, stay as they are on disk.
func (v *Variant) AtRevision(ctx context.Context, rev string) (*Variant, error) {
	repo, err := openRepository(ctx, v.Dir())
	if err != nil {
		return nil, err
	}
	commit, err := repo.resolveBase(ctx, rev)
	if err != nil {
		return nil, err
	}
	files, err := repo.filesAt(ctx, commit)
	if err != nil {
		return nil, err
	}
	old := WorkTree(v.base, v.scratch).With(files)
	old.revision = &revision{repo: repo, commit: commit}
	return old, nil
}

// RunDir returns the directory in which to run the tests of the package in dir.
// An overlay does not reach the files that a test opens, so a revision whose
// data files differ from the disk's runs in a copy of its own.
func (v *Variant) RunDir(ctx context.Context, dir string) (string, error) {
	r := v.revision
	if r == nil {
		return dir, nil
	}
	rel, err := filepath.Rel(r.repo.root, dir)
	if _, statErr := os.Stat(dir); err != nil || !filepath.IsLocal(rel) || statErr == nil && !v.changesDataUnder(dir) {
		return dir, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.checkout == "" {
		scratch, err := v.TempDir("revision")
		if err != nil {
			return "", err
		}
		if r.checkout, err = r.repo.export(ctx, r.commit, scratch); err != nil {
			return "", err
		}
	}
	return filepath.Join(r.checkout, rel), nil
}

func (v *Variant) changesDataUnder(dir string) bool {
	for path, old := range v.files {
		inTestdata := strings.Contains(filepath.ToSlash(path), "/testdata/")
		near := filepath.Dir(path) == dir || old != nil && strings.HasPrefix(path, dir+string(filepath.Separator))
		if inTestdata || near && filepath.Ext(path) != ".go" {
			return true
		}
	}
	return false
}

// Root returns the top of the git repository that holds dir, or else dir. It is
// the directory that the paths in a patch must start from.
func Root(ctx context.Context, dir string) string {
	if repo, err := openRepository(ctx, dir); err == nil {
		return repo.root
	}
	return dir
}

type repository struct{ root string }

func openRepository(ctx context.Context, dir string) (repository, error) {
	// The way up keeps dir's spelling, where --show-toplevel would resolve its symbolic links.
	out, err := repository{dir}.git(ctx, "rev-parse", "--show-toplevel", "--show-cdup")
	if errors.Is(err, exec.ErrNotFound) {
		return repository{}, report.Errorf("no-git", "git is not on PATH, and hone needs it to read a revision: install git")
	}
	if _, ok := errors.AsType[*gocmd.Failure](err); ok {
		return repository{}, report.Errorf("no-repository",
			"%s is not in a git repository, so it has no revision to compare with: commit the old code first (git says: %w)", dir, err)
	}
	if err != nil {
		return repository{}, err
	}
	top, up, _ := strings.Cut(strings.TrimRight(string(out), "\n"), "\n")
	if root := filepath.Join(dir, up); sameFile(root, top) {
		return repository{root}, nil
	}
	return repository{}, report.Errorf("symlink", "%s is a link into the repository %s: run hone from the real folder", dir, top)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (r repository) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := gocmd.Command(ctx, "git", args...)
	cmd.Dir = r.root
	cmd.Env = append(cmd.Environ(), "GIT_OPTIONAL_LOCKS=0")
	return cmd
}

func (r repository) git(ctx context.Context, args ...string) ([]byte, error) {
	return gocmd.Output(ctx, r.command(ctx, args...))
}

func (r repository) resolve(ctx context.Context, rev string) (string, error) {
	out, err := r.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if _, ok := errors.AsType[*gocmd.Failure](err); !ok {
		return string(bytes.TrimSpace(out)), err
	}
	if r.shallow(ctx) {
		return "", report.Errorf("shallow-clone",
			"revision %q is not in this shallow clone: fetch it with git fetch --unshallow, or check out with fetch-depth: 0", rev)
	}
	if rev == "HEAD" {
		return "", report.Errorf("unknown-revision", "this repository has no commit yet: commit the old code first")
	}
	return "", report.Errorf("unknown-revision", "git knows no revision %q: check its spelling, or run git fetch", rev)
}

func (r repository) shallow(ctx context.Context) bool {
	out, _ := r.git(ctx, "rev-parse", "--is-shallow-repository")
	return bytes.HasPrefix(out, []byte("true"))
}

// filesAt returns the overlay that turns the work tree into commit.
func (r repository) filesAt(ctx context.Context, commit string) (map[string][]byte, error) {
	untracked, err := r.git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	changed, err := r.git(ctx, "diff-index", "-z", "--no-renames", "--ignore-submodules", commit, "--")
	if err != nil {
		return nil, err
	}
	edited, err := r.edited(ctx, commit)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	set := func(name string, content []byte) {
		path := filepath.Join(r.root, name)
		if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
			files[path] = content
		}
	}
	for _, name := range splitNUL(untracked) {
		set(name, nil)
	}
	// Each entry is ":OLDMODE NEWMODE OLDHASH NEWHASH STATUS", then the name.
	for entries := splitNUL(changed); len(entries) >= 2; entries = entries[2:] {
		switch entry, name := entries[0], entries[1]; {
		case strings.HasPrefix(entry, ":000000"):
			set(name, nil)
		case strings.HasPrefix(entry, ":100") && edited[name]:
			// The filters give the file the line ends that a checkout would.
			content, err := r.git(ctx, "cat-file", "--filters", commit+":"+name)
			if err != nil {
				return nil, err
			}
			set(name, append([]byte{}, content...))
		}
	}
	return files, nil
}

// edited returns the tracked files whose content may differ from commit's. Alone,
// diff-index goes by times, and so names every file of a tree that was copied.
func (r repository) edited(ctx context.Context, commit string) (map[string]bool, error) {
	names := map[string]bool{}
	for _, args := range [][]string{
		{"ls-files", "-z", "--modified"},
		{"diff-index", "-z", "--no-renames", "--cached", "--name-only", commit, "--"},
	} {
		out, err := r.git(ctx, args...)
		if err != nil {
			return nil, err
		}
		for _, name := range splitNUL(out) {
			names[name] = true
		}
	}
	return names, nil
}

func splitNUL(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}

// export writes commit's files under scratch, through an index of its own.
func (r repository) export(ctx context.Context, commit, scratch string) (string, error) {
	tree := filepath.Join(scratch, "tree")
	if err := os.Mkdir(tree, 0o700); err != nil {
		return "", err
	}
	for _, args := range [][]string{
		{"read-tree", commit},
		{"checkout-index", "--all", "--prefix=" + filepath.ToSlash(tree) + "/"},
	} {
		cmd := r.command(ctx, args...)
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
		if _, err := gocmd.Output(ctx, cmd); err != nil {
			return "", err
		}
	}
	return tree, r.linkShared(ctx, tree)
}

// linkShared gives an exported tree the ignored files and the submodules. A test
// that failed there for want of them would excuse its failure on the new code.
func (r repository) linkShared(ctx context.Context, tree string) error {
	ignored, err := r.git(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return err
	}
	tracked, err := r.git(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(tree)
	if err != nil {
		return err
	}
	defer root.Close()
	var names []string
	for _, entry := range splitNUL(tracked) {
		if mode, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(mode, "160000") {
			_ = root.Remove(name) // the empty folder that stands for it
			names = append(names, name)
		}
	}
	for _, name := range append(names, splitNUL(ignored)...) {
		// This fails where the revision has a file of that name or lacks the folder, and then no link is wanted.
		_ = root.Symlink(filepath.Join(r.root, name), filepath.Clean(name))
	}
	return nil
}
