// Package varianttest makes variants for tests.
package varianttest

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/variant"
)

// Module writes a txtar archive to a temporary folder, and returns its work tree.
func Module(t *testing.T, archive string) *variant.Variant {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	if err != nil || os.CopyFS(dir, files) != nil {
		t.Fatal("cannot write the module:", err)
	}
	return variant.WorkTree(gocmd.Go{Dir: dir, Env: []string{"GOWORK=off"}}, t.TempDir())
}

// Replace returns v with a text replaced in the files that have it.
func Replace(t *testing.T, v *variant.Variant, old, updated string) *variant.Variant {
	files := map[string][]byte{}
	err := filepath.WalkDir(v.Dir(), func(path string, _ fs.DirEntry, err error) error {
		if content, _ := v.ReadFile(path); bytes.Contains(content, []byte(old)) {
			files[path] = bytes.ReplaceAll(content, []byte(old), []byte(updated))
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("no file has %q: %v", old, err)
	}
	return v.With(files)
}
