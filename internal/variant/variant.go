// Package variant describes the code under test: the files on disk, plus edits,
// build flags and environment.
//
// Edits reach the go command as an overlay, so the user's files are never
// touched. A git revision is an overlay too, which lets any two variants share
// their paths and their build cache.
package variant

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hone/hone/internal/gocmd"
)

// A Variant is one version of the user's code. It is immutable, and safe for
// concurrent use.
type Variant struct {
	base     gocmd.Go
	scratch  string
	files    map[string][]byte
	revision *revision
	overlay  func() (string, error)
}

// WorkTree returns the files on disk, as g builds them. The variant and those
// derived from it keep their temporary files in scratch, which the caller removes.
func WorkTree(g gocmd.Go, scratch string) *Variant {
	return &Variant{base: g, scratch: scratch}
}

// With returns v with some files replaced, added or, where the content is nil,
// deleted. Paths are absolute, and spelled as go list spells them: the go
// command silently ignores any other spelling.
func (v *Variant) With(files map[string][]byte) *Variant {
	next := *v
	next.files = make(map[string][]byte, len(v.files)+len(files))
	maps.Copy(next.files, v.files)
	maps.Copy(next.files, files)
	next.overlay = sync.OnceValues(next.writeOverlay)
	return &next
}

// WithFlags returns v with more build flags.
func (v *Variant) WithFlags(flags ...string) *Variant {
	next := *v
	next.base.Flags = slices.Concat(v.base.Flags, flags)
	return &next
}

// WithEnv returns v with more KEY=VALUE settings, for building and for running.
func (v *Variant) WithEnv(env ...string) *Variant {
	next := *v
	next.base.Env = slices.Concat(v.base.Env, env)
	return &next
}

// Dir returns the directory in which the go command runs.
func (v *Variant) Dir() string { return v.base.Dir }

// Path returns where the file is that the user calls name.
func (v *Variant) Path(name string) string { return gocmd.Resolve(v.base.Dir, name) }

// Rel is the reverse of Path: it returns a path as reports show it.
func (v *Variant) Rel(path string) string {
	if rel, err := filepath.Rel(v.base.Dir, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}

// Getenv returns a setting of the environment in which v is built and run.
func (v *Variant) Getenv(name string) string {
	for _, setting := range slices.Backward(v.base.Env) {
		if value, ok := strings.CutPrefix(setting, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

// Flags returns v's build flags.
func (v *Variant) Flags() []string { return slices.Clone(v.base.Flags) }

// Env returns what v adds to the environment.
func (v *Variant) Env() []string { return slices.Clone(v.base.Env) }

// Files returns the files in which v differs from the disk. Nil means deleted.
func (v *Variant) Files() map[string][]byte { return maps.Clone(v.files) }

// TempDir makes a new directory that is removed with v's scratch directory.
func (v *Variant) TempDir(name string) (string, error) { return os.MkdirTemp(v.scratch, name) }

// ReadFile returns a file's content in v. The caller must not change it.
func (v *Variant) ReadFile(path string) ([]byte, error) {
	content, ok := v.files[path]
	if !ok {
		return os.ReadFile(path)
	}
	if content == nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return content, nil
}

// Go returns the go command that builds v. Do not add -cover to it: with that
// flag the go command silently builds the files on disk.
func (v *Variant) Go() (gocmd.Go, error) {
	g := v.base
	if len(v.files) == 0 {
		return g, nil
	}
	overlay, err := v.overlay()
	g.Flags = slices.Concat(g.Flags, []string{"-overlay=" + overlay})
	return g, err
}

func (v *Variant) writeOverlay() (string, error) {
	dir, err := v.TempDir("overlay")
	if err != nil {
		return "", err
	}
	replace := make(map[string]string, len(v.files))
	for path, content := range v.files {
		backing := ""
		if content != nil {
			// cgo needs the extension, and vet's messages show the name.
			backing = filepath.Join(dir, strconv.Itoa(len(replace))+"-"+filepath.Base(path))
			if err := os.WriteFile(backing, content, 0o600); err != nil {
				return "", err
			}
		}
		replace[path] = backing
	}
	manifest, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, manifest, 0o600)
}
