package dest

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/hone/hone/services/tcpwatch/internal/format"
)

func openCSV(t *testing.T, path, columns string) Sink {
	f := must(format.New("csv", columns))
	return openSink(t, "file:"+path, Options{Header: f.Header, Whole: f.Whole, Log: slog.New(slog.DiscardHandler)})
}

// holds checks that one file matches a pattern, and is private, and what it holds.
func holds(t *testing.T, pattern, want string) {
	t.Helper()
	paths := must(filepath.Glob(pattern))
	if len(paths) != 1 {
		t.Fatalf("%s matches %v", pattern, paths)
	}
	if got, mode := must(os.ReadFile(paths[0])), must(os.Stat(paths[0])).Mode(); string(got) != want || mode != 0o600 {
		t.Errorf("got %q with mode %v, want %q", got, mode, want)
	}
}

func TestFileStaysOneTable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows")
	first := openCSV(t, path, "tag")
	write(t, first, "a\n", "\"torn\n")
	second := openCSV(t, path, "tag")
	holds(t, path, "tag\na\n")
	write(t, second, "b\n")
	write(t, first, "c\n")
	holds(t, path, "tag\na\nb\nc\n")

	write(t, openCSV(t, path, "label"), "d\n")
	holds(t, path, "label\nd\n")
	holds(t, path+".*.old", "tag\na\nb\nc\n")
}

func TestFileFollowsRotation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows")
	sink := openCSV(t, path, "tag")
	write(t, sink, "a\n")
	must(0, os.Rename(path, path+".1"))
	write(t, sink, "b\n")
	holds(t, path+".1", "tag\na\n")
	holds(t, path, "tag\nb\n")
	must(0, os.Truncate(path, 0))
	write(t, sink, "c\n", "d\n")
	holds(t, path, "tag\nc\nd\n")
}

func TestFolderHoldsOnlyFinishedFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "folder")
	write(t, openSink(t, "dir:"+dir, Options{Header: []byte("already in the file"), Extension: "csv"}), "a")
	holds(t, filepath.Join(dir, "*"), "a")
	holds(t, filepath.Join(dir, "2*Z-*.csv"), "a")

	dir = t.TempDir()
	must(0, writeHidden(filepath.Join(dir, "rows"), []byte("b")))
	holds(t, filepath.Join(dir, "*"), "b")
}
