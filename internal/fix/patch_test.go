//go:build unix

package fix

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// twoFiles returns a patch of a private file and of a link to another.
func twoFiles(t *testing.T) (patch Patch, dir string) {
	t.Helper()
	dir = t.TempDir()
	err := errors.Join(
		os.WriteFile(filepath.Join(dir, "a.go"), []byte("old a\n"), 0o640),
		os.WriteFile(filepath.Join(dir, "target"), []byte("old b\n"), 0o755),
		os.Symlink("target", filepath.Join(dir, "b.go")))
	if err != nil {
		t.Fatal(err)
	}
	tree := variant.WorkTree(gocmd.Go{Dir: dir}, t.TempDir())
	patch, err = newPatch(dir, tree, tree.With(map[string][]byte{filepath.Join(dir, "a.go"): []byte("new a\n"), filepath.Join(dir, "b.go"): []byte("new b\n")}))
	if err != nil {
		t.Fatal(err)
	}
	return patch, dir
}

func checkFolder(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if content, _ := os.ReadFile(filepath.Join(dir, entry.Name())); string(content) != want[entry.Name()] {
			t.Errorf("%s holds %q, want %q", entry.Name(), content, want[entry.Name()])
		}
	}
	if len(entries) != len(want) {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestWriteKeepsModesAndLinks(t *testing.T) {
	patch, dir := twoFiles(t)
	before, _ := os.Stat(filepath.Join(dir, "a.go"))
	if err := patch.Write(); err != nil {
		t.Fatal(err)
	}
	checkFolder(t, dir, map[string]string{"a.go": "new a\n", "b.go": "new b\n", "target": "new b\n"})
	if after, _ := os.Stat(filepath.Join(dir, "a.go")); after.Mode() != before.Mode() {
		t.Errorf("the mode went from %v to %v", before.Mode(), after.Mode())
	}
}

func isChanged(err error) bool {
	e, ok := errors.AsType[*report.Error](err)
	return ok && e.Code == "changed"
}

func TestWriteRefusesAllIfOneChanged(t *testing.T) {
	patch, dir := twoFiles(t)
	if err := os.WriteFile(filepath.Join(dir, "target"), []byte("mine\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := patch.Write(); !isChanged(err) {
		t.Errorf("got %v", err)
	}
	checkFolder(t, dir, map[string]string{"a.go": "old a\n", "b.go": "mine\n", "target": "mine\n"})
}

func TestPinRefusesAFileEditedSinceTheStart(t *testing.T) {
	_, dir := twoFiles(t)
	s := newSources(variant.WorkTree(gocmd.Go{Dir: dir}, t.TempDir()))
	s.started = time.Now().Add(-time.Hour)
	if _, err := s.pin([]string{filepath.Join(dir, "a.go")}); !isChanged(err) {
		t.Errorf("got %v", err)
	}
}
