package agent

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// maxCopy is the most that is copied for an attempt.
const maxCopy = 2 << 30

// A scratchCopy is the code as it now is, in a git repository of its own that has no tie to the user's.
type scratchCopy struct {
	code *variant.Variant
	// from and to are the tops of the user's tree and of the copy.
	from, to         string
	goWork           string
	ignored, tracked map[string]bool
	// onDisk and given hold the files that decide a proof, as the user has them and as the copy began with them.
	onDisk, given map[string][]byte
}

func newCopy(ctx context.Context, code *variant.Variant, dir string) (*scratchCopy, error) {
	g, err := code.Go()
	if err != nil {
		return nil, err
	}
	env, err := g.Environment(ctx)
	if err != nil {
		return nil, err
	}
	c := &scratchCopy{code: code, from: variant.Root(ctx, code.Dir())}
	// Outside git, the top is that of the module or its workspace.
	for _, file := range []string{env.GOMOD, env.GOWORK} {
		if top := filepath.Dir(file); filepath.IsAbs(file) && file != os.DevNull && within(top, c.from) {
			c.from = top
		}
	}
	c.to, c.goWork = filepath.Join(dir, filepath.Base(c.from)), env.GOWORK

	c.ignored, c.tracked = gitFiles(ctx, c.from, "--others", "--ignored", "--exclude-standard", "--directory"), gitFiles(ctx, c.from)
	if err := cmp.Or(os.RemoveAll(dir), c.fill(ctx)); err != nil {
		return nil, err
	}
	// Agents look at their work with git diff. One that can do without git is not stopped by its absence.
	const commit = "git -c user.name=hone -c user.email=hone@example.com -c commit.gpgsign=false -c core.hooksPath=none commit -qm Start"
	start := c.prepare(gocmd.Shell(ctx, "git init -q && git add -A && "+commit))
	start.Dir = c.to
	_ = gocmd.Run(start)

	if c.onDisk, err = c.sources(c.from); err != nil {
		return nil, err
	}
	c.given, err = c.sources(c.to)
	return c, err
}

// gitFiles returns what git ls-files lists, which outside git is nothing.
func gitFiles(ctx context.Context, dir string, flags ...string) map[string]bool {
	out, _ := gocmd.Output(ctx, gocmd.Command(ctx, "git", append([]string{"-C", dir, "ls-files", "-z"}, flags...)...))
	names := map[string]bool{}
	for name := range strings.SplitSeq(string(out), "\x00") {
		names[strings.TrimSuffix(name, "/")] = true
	}
	return names
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// path returns where a file of the user's is in the copy.
func (c *scratchCopy) path(file string) string {
	rel, _ := filepath.Rel(c.from, file)
	return filepath.Join(c.to, rel)
}

// prepare makes a command run in the copy, with nothing in its environment that leads back to the user's tree.
func (c *scratchCopy) prepare(cmd *exec.Cmd) *exec.Cmd {
	cmd.Dir = c.path(c.code.Dir())
	cmd.Env = slices.DeleteFunc(append(cmd.Environ(), c.code.Env()...), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains([]string{"OLDPWD", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
	})
	if c.code.Getenv("GOWORK") != "" && within(c.from, c.goWork) {
		cmd.Env = append(cmd.Env, "GOWORK="+c.path(c.goWork))
	}
	return cmd
}

// walk visits the files below top that belong in the copy. Of what git ignores, those are the ones that the build may need.
func (c *scratchCopy) walk(top string, visit func(name string, entry fs.DirEntry) error) error {
	temp, _ := filepath.EvalSymlinks(os.TempDir()) // it holds the copy, and may lie in the user's tree
	return fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil // what the user cannot read, the build cannot either
		case entry.IsDir() && name != "." && (entry.Name() == ".git" || filepath.Join(top, name) == temp):
			return fs.SkipDir
		case entry.Name() == ".git", entry.IsDir(), c.isIgnored(name) && !decidesProof(name) && !inFolder("vendor", name):
			return nil
		}
		return visit(name, entry)
	})
}

func (c *scratchCopy) isIgnored(name string) bool {
	return name != "." && (c.ignored[name] || c.isIgnored(path.Dir(name)))
}

func inFolder(folder, name string) bool {
	return strings.Contains("/"+filepath.ToSlash(name), "/"+folder+"/")
}

func isModuleFile(name string) bool {
	return slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum"}, filepath.Base(name))
}

func decidesProof(name string) bool {
	return filepath.Ext(name) == ".go" || isModuleFile(name) || inFolder("testdata", name)
}

func (c *scratchCopy) fill(ctx context.Context) error {
	size := int64(0)
	err := c.walk(c.from, func(name string, _ fs.DirEntry) error {
		from, to := filepath.Join(c.from, name), filepath.Join(c.to, name)
		// A link that leads out of the copy would let an edit reach the user's files, so a file's content takes its place.
		if target, err := os.Readlink(from); err == nil && !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
			return cmp.Or(os.MkdirAll(filepath.Dir(to), 0o700), os.Symlink(target, to))
		}
		info, err := os.Stat(from)
		if err != nil || !info.Mode().IsRegular() {
			return nil
		}
		if size += info.Size(); size > maxCopy {
			return report.Errorf("too-large", "%s holds more than %d GiB that git does not ignore, which is too much to copy for the agent", c.from, maxCopy>>30)
		}
		content, err := os.ReadFile(from)
		if err != nil {
			return nil
		}
		return cmp.Or(ctx.Err(), write(to, content, info.Mode().Perm()|0o600))
	})
	for file, content := range c.code.Files() {
		switch {
		case err != nil, !within(c.from, file):
		case content == nil:
			err = os.RemoveAll(c.path(file))
		default:
			err = write(c.path(file), content, 0o600)
		}
	}
	return err
}

func write(file string, content []byte, mode fs.FileMode) error {
	return cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, mode))
}

// sources reads the files below top that decide a proof. Links are not followed, as an agent could aim one anywhere.
func (c *scratchCopy) sources(top string) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, c.walk(top, func(name string, entry fs.DirEntry) error {
		// Any tracked file may be embedded, or be what a test compares with. Prose is taken to be neither.
		mayMatter := c.tracked[name] && filepath.Ext(name) != ".md"
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxCopy/32 || !decidesProof(name) && !mayMatter {
			return nil
		}
		files[name], _ = os.ReadFile(filepath.Join(top, name))
		if filepath.Ext(name) != ".go" {
			files[name] = new(sha256.Sum256(files[name]))[:] // its text is never needed
		}
		return nil
	})
}

// changedSince returns the files below top that are no longer as in before, by their paths in the user's tree.
func (c *scratchCopy) changedSince(top string, before map[string][]byte) ([]variant.FileChange, error) {
	now, err := c.sources(top)
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(now))
	slices.Sort(names)
	var changes []variant.FileChange
	for _, name := range slices.Compact(names) {
		if old, updated := before[name], now[name]; !bytes.Equal(old, updated) {
			changes = append(changes, variant.FileChange{Path: filepath.Join(c.from, name), Old: old, New: updated})
		}
	}
	return changes, err
}

// checkOriginal makes sure that the checks still see the user's code and tests as they were. The command has the user's rights.
func (c *scratchCopy) checkOriginal() error {
	changes, err := c.changedSince(c.from, c.onDisk)
	if len(changes) > 0 {
		return report.Errorf("changed", "%s changed while the agent ran, so nothing more can be proved: look at that file, then run hone again", changes[0].Path)
	}
	return err
}

// edits returns the changes in the copy that may be kept, and describes those that may not.
func (c *scratchCopy) edits() (edits []variant.FileChange, barred []string, err error) {
	changes, err := c.changedSince(c.to, c.given)
	for _, change := range changes {
		name, _ := filepath.Rel(c.from, change.Path)
		if kind := cmp.Or(protection(name, change.Old), protection(name, change.New)); kind != "" {
			barred = append(barred, filepath.ToSlash(name)+" ("+kind+")")
		} else {
			edits = append(edits, change)
		}
	}
	return edits, barred, err
}

// protection names the kind of file whose edits are never kept, or returns "" for plain Go source.
func protection(name string, content []byte) string {
	switch {
	case strings.HasSuffix(name, "_test.go"), inFolder("testdata", name):
		return "a test"
	case isModuleFile(name):
		return "a module file"
	case inFolder("vendor", name):
		return "vendored"
	case filepath.Ext(name) != ".go":
		return "not Go source"
	}
	if header, err := parser.ParseFile(token.NewFileSet(), name, string(content), parser.PackageClauseOnly|parser.ParseComments); err == nil && ast.IsGenerated(header) {
		return "generated"
	}
	return ""
}
