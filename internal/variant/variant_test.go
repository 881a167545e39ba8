package variant

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
)

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("HONE_REQUIRE_PEERS") == "" {
		t.Skip("git is not installed")
	}
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func TestAtRevision(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{
		".gitignore": "ignored\n", "p/edited.go": "old", "p/deleted.go": "gone", "p/empty.go": "", "p/same.go": "same", "p/testdata/in put": "old data",
	})
	git(t, dir, "init", "-q")
	git(t, dir, "add", "-A")
	git(t, dir, "commit", "-qm", "base")
	write(t, dir, map[string]string{
		"p/edited.go": "new", "p/empty.go": "filled", "p/same.go": "same", "p/staged.go": "s", "p/untracked.go": "u", "p/ignored": "i", "p/testdata/in put": "new data",
	})
	git(t, dir, "add", "p/staged.go")
	git(t, dir, "rm", "-q", "p/deleted.go")
	status := git(t, dir, "status", "--porcelain")

	tree := WorkTree(gocmd.Go{Dir: filepath.Join(dir, "p")}, t.TempDir())
	old, err := tree.AtRevision(t.Context(), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	changes, err := Diff(old, tree)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range changes {
		show := func(content []byte) string {
			if content == nil {
				return "absent"
			}
			return string(content)
		}
		got = append(got, filepath.Base(c.Path)+":"+show(c.Old)+">"+show(c.New))
	}
	want := []string{"deleted.go:gone>absent", "edited.go:old>new", "empty.go:>filled", "staged.go:absent>s", "in put:old data>new data", "untracked.go:absent>u"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}

	runDir, err := old.RunDir(tree.Dir())
	if err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(filepath.Join(runDir, "testdata", "in put")); string(data) != "old data" {
		t.Errorf("the old tests would read %q", data)
	}
	if now := git(t, dir, "status", "--porcelain"); now != status {
		t.Errorf("the checkout changed from\n%s to\n%s", status, now)
	}

	_, err = tree.AtRevision(t.Context(), "--output=x")
	if e, ok := errors.AsType[*report.Error](err); !ok || e.Code != "unknown-revision" {
		t.Errorf("a revision that looks like a flag gave %v", err)
	}
	git(t, dir, "update-ref", "refs/remotes/origin/release", "HEAD")
	if _, err = tree.AtRevision(t.Context(), "release..."); !strings.Contains(fmt.Sprint(err), "name origin/release") {
		t.Errorf("a branch of the remote gave %v", err)
	}
}

func TestRevisionGoesByTheFilesOnDisk(t *testing.T) {
	dir := t.TempDir()
	commit := func(dir string) {
		git(t, dir, "init", "-q")
		git(t, dir, "add", "-A")
		git(t, dir, "commit", "-qm", "a commit")
	}
	write(t, dir, map[string]string{".gitignore": "*.gen.go\n", "assumed.go": "old", "skipped.go": "old", "sparse.go": "old", "sub/s.go": "old"})
	commit(filepath.Join(dir, "sub"))
	commit(dir)
	git(t, dir, "update-index", "--assume-unchanged", "assumed.go")
	git(t, dir, "update-index", "--skip-worktree", "skipped.go", "sparse.go")
	write(t, dir, map[string]string{"assumed.go": "new", "skipped.go": "new", "sub/s.go": "new", "forced.gen.go": "new", "ignored.gen.go": "new"})
	git(t, dir, "add", "-f", "forced.gen.go")
	commit(filepath.Join(dir, "sub"))
	if err := os.Remove(filepath.Join(dir, "sparse.go")); err != nil {
		t.Fatal(err)
	}

	tree := WorkTree(gocmd.Go{Dir: dir}, t.TempDir())
	old, err := tree.AtRevision(t.Context(), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	changes, err := Diff(old, tree)
	var got []string
	for _, c := range changes {
		got = append(got, filepath.Base(c.Path)+":"+string(c.Old))
	}
	if want := []string{"assumed.go:old", "forced.gen.go:", "skipped.go:old", "s.go:old"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if old.Versions(filepath.Join(dir, "ignored.gen.go")) || !old.Versions(filepath.Join(dir, ".gitignore")) {
		t.Error("only the ignored file has no version")
	}

	// Git's own switch for testing stands in for another user.
	_, err = tree.WithEnv("GIT_TEST_ASSUME_DIFFERENT_OWNER=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1").AtRevision(t.Context(), "HEAD")
	if e, ok := errors.AsType[*report.Error](err); !ok || e.Code != "dubious-ownership" {
		t.Errorf("another user's repository gave %v", err)
	}
}

func TestUnchangedLinesMapToThemselves(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "c\n", "\n", "d\r\n"}), 0, 12)
		old, updated := lines.Draw(t, "old"), lines.Draw(t, "new")
		c := FileChange{Old: []byte(strings.Join(old, "")), New: []byte(strings.Join(updated, ""))}
		last := 0
		for i, line := range old {
			if mapped, exact := c.MapLine(i + 1); exact && (updated[mapped-1] != line || mapped <= last) {
				t.Fatalf("line %d maps to line %d", i+1, mapped)
			} else if exact {
				last = mapped
			}
		}
		if slices.Equal(old, updated) && last != len(old) {
			t.Fatalf("only %d equal lines were kept", last)
		}
	})
}
