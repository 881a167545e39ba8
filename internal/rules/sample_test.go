package rules

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/go/packages"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/variant"
)

// A sample is source code in memory.
type sample struct {
	Go    string            // the module's version, such as "1.26"
	Files map[string]string // by absolute path
}

var releaseSuffix = regexp.MustCompile(`go(1\.\d+)$`)

// readSample reads the files that a build of dir would compile.
func readSample(t *testing.T, dir string) sample {
	t.Helper()
	p := sample{Go: "1.26", Files: map[string]string{}}
	if m := releaseSuffix.FindStringSubmatch(dir); m != nil {
		p.Go = m[1]
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		t.Fatal(err)
	}
	listed, err := build.ImportDir(dir, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range listed.GoFiles {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		p.Files[filepath.Join(dir, name)] = string(text)
	}
	return p
}

// Apply returns the package with the sites rewritten.
func (p sample) Apply(t *testing.T, sites ...rule.Site) sample {
	t.Helper()
	changed, _, err := rule.Apply(func(path string) ([]byte, error) { return []byte(p.Files[path]), nil }, sites)
	if err != nil {
		t.Fatal(err)
	}
	p.Files = maps.Clone(p.Files)
	for path, text := range changed {
		p.Files[path] = string(text)
	}
	return p
}

// Variant returns the package as a variant that reads files, and cannot run the go command.
func (p sample) Variant() *variant.Variant { return variant.WorkTree(gocmd.Go{}, "") }

// Load type-checks the package, and ends the test if it does not compile.
func (p sample) Load(t *testing.T) *packages.Package {
	t.Helper()
	const path = "example.com/sample"
	pkg := &packages.Package{
		ID: path, PkgPath: path, Fset: fset, TypesSizes: types.SizesFor("gc", "amd64"),
		Module:  &packages.Module{Path: path, GoVersion: p.Go, Main: true},
		GoFiles: slices.Sorted(maps.Keys(p.Files)),
		TypesInfo: &types.Info{
			Types:        map[ast.Expr]types.TypeAndValue{},
			Instances:    map[*ast.Ident]types.Instance{},
			Defs:         map[*ast.Ident]types.Object{},
			Uses:         map[*ast.Ident]types.Object{},
			Implicits:    map[ast.Node]types.Object{},
			Selections:   map[*ast.SelectorExpr]*types.Selection{},
			Scopes:       map[ast.Node]*types.Scope{},
			FileVersions: map[*ast.File]string{},
		},
	}
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(fset, name, p.Files[name], parser.ParseComments)
		if err != nil {
			t.Fatalf("%v\n%s", err, p)
		}
		pkg.Syntax = append(pkg.Syntax, file)
	}
	config := types.Config{Importer: standardLibrary, GoVersion: "go" + p.Go, Sizes: pkg.TypesSizes}
	var err error
	if pkg.Types, err = config.Check(path, fset, pkg.Syntax, pkg.TypesInfo); err != nil {
		t.Fatalf("%v\n%s", err, p.around(err))
	}
	pkg.Name, pkg.CompiledGoFiles = pkg.Types.Name(), pkg.GoFiles
	return pkg
}

// around returns the lines near a type error.
func (p sample) around(err error) string {
	at := fset.Position(err.(types.Error).Pos) //nolint:errorlint // Check returns nothing else
	lines := strings.Split(p.Files[at.Filename], "\n")
	return strings.Join(lines[max(at.Line-8, 0):min(at.Line+5, len(lines))], "\n")
}

func (p sample) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		fmt.Fprintf(&text, "-- %s --\n%s", filepath.Base(name), p.Files[name])
	}
	return text.String()
}

func diff(want, got string) string { return udiff.Unified("want", "got", want, got) }

var (
	fset            = token.NewFileSet()
	standardLibrary = importer.ForCompiler(fset, "gc", openExportData)
	exportFiles     = map[string]string{}
)

// openExportData asks the go command for a package, and for the usual ones while it is at it.
func openExportData(path string) (io.ReadCloser, error) {
	if exportFiles[path] == "" {
		out, err := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", path, "net/http", "regexp").Output()
		if err != nil {
			return nil, fmt.Errorf("go list %s: %w", path, err)
		}
		for line := range strings.Lines(string(out)) {
			name, file, _ := strings.Cut(strings.TrimSpace(line), " ")
			exportFiles[name] = file
		}
	}
	return os.Open(exportFiles[path])
}
