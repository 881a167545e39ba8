package variant

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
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
	// files is the overlay that turns the work tree into the commit.
	files map[string][]byte
	// tracked holds the commit's regular files, with their permissions.
	tracked map[string]fs.FileMode
	// checkout makes a copy of the commit on first use.
	checkout func() (string, error)
}

// AtRevision returns the code as it was at a git revision, submodules included,
// with v's flags and environment. Files that git ignores stay as they are on disk.
func (v *Variant) AtRevision(ctx context.Context, rev string) (*Variant, error) {
	repo, err := openRepository(ctx, v.Dir(), v.Env())
	if err != nil {
		return nil, err
	}
	r := &revision{repo: repo, files: map[string][]byte{}, tracked: map[string]fs.FileMode{}}
	if r.commit, err = repo.resolveBase(ctx, rev); err != nil {
		return nil, err
	}
	old := WorkTree(v.base, v.scratch)
	if err := r.read(ctx, old, repo, r.commit); err != nil {
		return nil, err
	}
	old = old.With(r.files)
	old.revision, r.checkout = r, sync.OnceValues(old.export)
	return old, nil
}

// Versions reports whether v knows its own content of a file. A revision does
// not for one that git ignores, a symbolic link, or one outside the repository.
func (v *Variant) Versions(path string) bool {
	_, replaced := v.files[path]
	return v.revision == nil || replaced || v.revision.tracked[path] != 0
}

// RunDir returns the directory in which to run the tests of the package in dir.
// An overlay does not reach the files that a test opens, so a revision whose
// data files differ from the disk's runs in a copy of its own.
func (v *Variant) RunDir(dir string) (string, error) {
	if v.revision == nil {
		return dir, nil
	}
	rel, err := filepath.Rel(v.revision.repo.root, dir)
	if _, statErr := os.Stat(dir); err != nil || !filepath.IsLocal(rel) || statErr == nil && !v.changesDataUnder(dir) {
		return dir, nil
	}
	checkout, err := v.revision.checkout()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(checkout, rel)
	return dir, os.MkdirAll(dir, 0o700) // the package may be newer than the revision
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
	if repo, err := openRepository(ctx, dir, nil); err == nil {
		return repo.root
	}
	return dir
}

type repository struct {
	root string
	env  []string
}

func openRepository(ctx context.Context, dir string, env []string) (repository, error) {
	// The way up keeps dir's spelling, where --show-toplevel would resolve its symbolic links.
	out, err := repository{dir, env}.git(ctx, "rev-parse", "--show-toplevel", "--show-cdup")
	if errors.Is(err, exec.ErrNotFound) {
		return repository{}, report.Errorf("no-git", "git is not on PATH, and hone needs it to read a revision: install git")
	}
	// Git names the setting in every language.
	if failure, ok := errors.AsType[*gocmd.Failure](err); ok && strings.Contains(failure.Stderr, "safe.directory") {
		return repository{}, report.Errorf("dubious-ownership",
			"git refuses the repository at %s because another user owns it, as often in a container; if you trust it, do as git says:\n%w", dir, err)
	} else if ok {
		return repository{}, report.Errorf("no-repository",
			"%s is not in a git repository, so it has no revision to compare with: commit the old code first (git says: %w)", dir, err)
	}
	if err != nil {
		return repository{}, err
	}
	top, up, _ := strings.Cut(strings.TrimRight(string(out), "\n"), "\n")
	if root := filepath.Join(dir, up); sameFile(root, top) {
		return repository{root, env}, nil
	}
	return repository{}, report.Errorf("symlink", "%s is a link into the repository %s: run hone from the real folder", dir, top)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (r repository) git(ctx context.Context, args ...string) ([]byte, error) {
	cmd := gocmd.Command(ctx, "git", args...)
	cmd.Dir = r.root
	cmd.Env = append(append(cmd.Environ(), r.env...), "GIT_OPTIONAL_LOCKS=0")
	return gocmd.Output(ctx, cmd)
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
	if _, err := r.git(ctx, "show-ref", "--verify", "--quiet", "refs/remotes/origin/"+rev); err == nil {
		return "", report.Errorf("unknown-revision", "this clone has no branch %q of its own: name origin/%[1]s", rev)
	}
	return "", report.Errorf("unknown-revision", "git knows no revision %q: check its spelling, or run git fetch", rev)
}

func (r repository) shallow(ctx context.Context) bool {
	out, _ := r.git(ctx, "rev-parse", "--is-shallow-repository")
	return bytes.HasPrefix(out, []byte("true"))
}

// read adds a commit of repo, which may be a submodule. It compares the files on disk with an index
// of its own, since the user's may say that a file is unchanged when it is not (assume-unchanged).
func (r *revision) read(ctx context.Context, v *Variant, repo repository, commit string) (err error) {
	scratch, err := v.TempDir("index")
	fresh := repository{repo.root, append(v.Env(), "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))}
	list := func(repo repository, args ...string) []string {
		var out []byte
		if err == nil {
			out, err = repo.git(ctx, append([]string{"-c", "core.ignoreStat=false", "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"}, args...)...)
		}
		return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
	}
	present := list(repo, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
	list(fresh, "read-tree", commit)
	modified := map[string]bool{}
	for _, name := range list(fresh, "ls-files", "-z", "--modified") {
		modified[name] = true
	}
	// Each entry is a letter, a space and the name. Until the commit is seen to have a file, it is new.
	for _, entry := range present {
		path := filepath.Join(repo.root, entry[2:])
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			r.files[path] = nil
		} else if entry[0] == 'S' {
			delete(modified, entry[2:]) // a sparse checkout left it out
		}
	}
	for _, entry := range list(fresh, "ls-files", "-z", "--stage") {
		var mode fs.FileMode
		var object string
		head, name, _ := strings.Cut(entry, "\t")
		path := filepath.Join(repo.root, name)
		delete(r.files, path)
		if _, err = fmt.Sscanf(head, "%o %s", &mode, &object); mode == submoduleMode {
			err = r.readSubmodule(ctx, v, repository{path, repo.env}, object)
		} else if mode != symlinkMode {
			r.tracked[path] = mode.Perm()
		}
		if r.tracked[path] != 0 && modified[name] {
			// The filters give the file the line ends that a checkout would.
			var content []byte
			content, err = repo.git(ctx, "cat-file", "--filters", commit+":"+name)
			r.files[path] = append([]byte{}, content...)
		}
		if err != nil {
			break
		}
	}
	return err
}

// The modes that git gives to what is not a regular file.
const (
	symlinkMode   = 0o120000
	submoduleMode = 0o160000
)

func (r *revision) readSubmodule(ctx context.Context, v *Variant, repo repository, commit string) error {
	if _, err := os.Stat(filepath.Join(repo.root, ".git")); err != nil {
		return nil // it is not checked out, so neither side has it
	}
	if _, err := repo.resolve(ctx, commit); err != nil {
		return fmt.Errorf("in the submodule %s: %w", repo.root, err)
	}
	return r.read(ctx, v, repo, commit)
}

// export copies the revision's files, and links to those that git ignores. A test
// that failed there for want of them would excuse its failure on the new code.
func (v *Variant) export() (string, error) {
	r := v.revision
	tree, err := v.TempDir("revision")
	if err != nil {
		return "", err
	}
	copyOf := func(path string) string { return filepath.Join(tree, strings.TrimPrefix(path, r.repo.root)) }
	for path, mode := range r.tracked {
		content, err := v.ReadFile(path)
		if err != nil {
			continue // a sparse checkout left it out
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(copyOf(path)), 0o700), os.WriteFile(copyOf(path), content, mode)); err != nil {
			return "", err
		}
	}
	// A link to a folder would bring along the files that are new in it.
	own := map[string]bool{}
	for path := range r.files {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			own[path] = true
		}
	}
	return tree, filepath.WalkDir(r.repo.root, func(path string, entry fs.DirEntry, err error) error {
		// The link fails where there is a copy, and a folder with a copy may hold more to link.
		if err == nil && !own[path] && (entry.Name() == ".git" || os.Symlink(path, copyOf(path)) == nil) && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}
