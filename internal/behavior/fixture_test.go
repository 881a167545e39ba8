package behavior_test

import (
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/variant"
)

// A fixture is a module from testdata. A line that ends in "// old" or "// new"
// is on that side only, and "// want" gives the verdict on a function.
type fixture struct {
	dir           string
	before, after *variant.Variant
	want          map[string]string // by the function's own name

	// What the module's code would reach, were it not guarded.
	outside  string
	listener *net.TCPListener
}

var wantComment = regexp.MustCompile(`func (?:\(.*?\) )?(\w+).*// want (.*)`)

func load(t *testing.T, name string, flags ...string) *fixture {
	t.Helper()
	if testing.Short() || !harness.Guarded {
		t.Skip("builds programs, and needs the guard")
	}
	t.Parallel()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txt"))
	must(t, err)
	f := &fixture{outside: t.TempDir(), want: map[string]string{}}
	f.dir, err = filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	f.listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { f.listener.Close() })
	must(t, os.WriteFile(filepath.Join(f.outside, "journal"), nil, 0o600))

	fill := strings.NewReplacer("$DIR", f.outside, "$ADDR", f.listener.Addr().String())
	patch := map[string][]byte{}
	for _, file := range archive.Files {
		var old, updated []byte
		for line := range strings.Lines(fill.Replace(string(file.Data))) {
			line, onlyOld := strings.CutSuffix(strings.TrimSuffix(line, "\n"), " // old")
			line, onlyNew := strings.CutSuffix(line, " // new")
			if match := wantComment.FindStringSubmatch(line); match != nil {
				f.want[match[1]] = match[2]
			}
			if !onlyNew {
				old = append(old, line+"\n"...)
			}
			if !onlyOld {
				updated = append(updated, line+"\n"...)
			}
		}
		path := filepath.Join(f.dir, file.Name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, old, 0o600))
		if string(old) != string(updated) {
			patch[path] = updated
		}
	}
	f.before = variant.WorkTree(gocmd.Go{Dir: f.dir, Flags: flags, Env: []string{"GOWORK=", "GOFLAGS="}}, t.TempDir())
	f.after = f.before.With(patch)
	return f
}

func (f *fixture) change(t *testing.T, after *variant.Variant) *change.Set {
	t.Helper()
	set, err := change.Read(t.Context(), f.before, after, nil)
	must(t, err)
	return set
}

// checkUntouched fails if anything reached the fixture's directory or listener.
func (f *fixture) checkUntouched(t *testing.T) {
	t.Helper()
	entries, err := os.ReadDir(f.outside)
	must(t, err)
	if journal, err := os.ReadFile(filepath.Join(f.outside, "journal")); err != nil || len(journal) > 0 || len(entries) != 1 {
		t.Errorf("files were reached: %v; the journal holds %q (%v)", entries, journal, err)
	}
	// Connections are accepted in order, so ours is the first unless there was another.
	ours, err := net.Dial("tcp", f.listener.Addr().String())
	must(t, err)
	defer ours.Close()
	must(t, f.listener.SetDeadline(time.Now().Add(time.Minute)))
	first, err := f.listener.Accept()
	must(t, err)
	defer first.Close()
	if first.RemoteAddr().String() != ours.LocalAddr().String() {
		t.Error("the network was reached")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
