// Package behaviortest loads the patches on which behavior and doubt are tested.
package behaviortest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/variant"
)

// A Fixture is a module from testdata. A line that ends in "// old" or "// new" is on that side
// only, and so is a file called old.go or new.go. "// want" gives the verdict on a function.
type Fixture struct {
	Dir           string
	Before, After *variant.Variant
	Want          map[string]string // by the function's own name
}

var wantComment = regexp.MustCompile(`func (?:\(.*?\) )?(\w+).*// want (.*)`)

// Load reads testdata/name.txt through a replacer, for building with the flags. It makes t parallel.
func Load(t *testing.T, name string, fill *strings.Replacer, flags ...string) *Fixture {
	t.Helper()
	if testing.Short() || !harness.Guarded {
		t.Skip("builds programs, and needs the guard")
	}
	t.Parallel()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txt"))
	must(t, err)
	f := &Fixture{Want: map[string]string{}}
	f.Dir, err = filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	patch := map[string][]byte{}
	for _, file := range archive.Files {
		old, updated := f.split(fill.Replace(string(file.Data)))
		path := filepath.Join(f.Dir, file.Name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		switch name := filepath.Base(path); {
		case name == "new.go":
			patch[path] = updated
			continue
		case name == "old.go":
			patch[path] = nil
		case string(old) != string(updated):
			patch[path] = updated
		}
		must(t, os.WriteFile(path, old, 0o600))
	}
	f.Before = variant.WorkTree(gocmd.Go{Dir: f.Dir, Flags: flags, Env: []string{"GOWORK=", "GOFLAGS="}}, t.TempDir())
	f.After = f.Before.With(patch)
	return f
}

func (f *Fixture) split(text string) (old, updated []byte) {
	for line := range strings.Lines(text) {
		line, onlyOld := strings.CutSuffix(strings.TrimSuffix(line, "\n"), " // old")
		line, onlyNew := strings.CutSuffix(line, " // new")
		if match := wantComment.FindStringSubmatch(line); match != nil {
			f.Want[match[1]] = match[2]
		}
		if !onlyNew {
			old = append(old, line+"\n"...)
		}
		if !onlyOld {
			updated = append(updated, line+"\n"...)
		}
	}
	return old, updated
}

// Change compares the old side with another, which as a rule is After.
func (f *Fixture) Change(t *testing.T, after *variant.Variant) *change.Set {
	t.Helper()
	set, err := change.Read(t.Context(), f.Before, after, nil)
	must(t, err)
	return set
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
