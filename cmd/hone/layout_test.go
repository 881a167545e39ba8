package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestLayout holds the code to the table in ARCHITECTURE.md: it lists every package, and each imports only those above it.
func TestLayout(t *testing.T) {
	const internal = `"github.com/hone/hone/internal/`
	text, err := os.ReadFile("../../ARCHITECTURE.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(text), "| `internal/` |")
	table, _, _ = strings.Cut(table, "\n\n")
	var order []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)`").FindAllStringSubmatch(table, -1) {
		order = append(order, row[1])
	}
	order = append(order, "cmd")

	top := regexp.MustCompile(`^\w+`)
	err = fs.WalkDir(os.DirFS("../../internal"), ".", func(path string, entry fs.DirEntry, err error) error {
		if entry.Name() == "testdata" {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		place := slices.Index(order, top.FindString(path))
		if place < 0 {
			t.Errorf("ARCHITECTURE.md does not list the package of %s", path)
			return fs.SkipDir
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../internal/"+path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if imported, ours := strings.CutPrefix(spec.Path.Value, internal); ours && slices.Index(order, top.FindString(imported)) > place {
				t.Errorf("%s imports %s, which ARCHITECTURE.md lists after it", path, top.FindString(imported))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
