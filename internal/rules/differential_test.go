package rules

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

//go:embed testdata/twin/twin.go
var twinSource string

// A pair is one package before and after its rewriting.
type pair struct {
	name          string
	before, after sample
}

// A workspace is a program that holds many packages, each in a module of its own Go version.
type workspace struct {
	t       *testing.T
	dir     string
	names   map[string]string // import names by source
	modules map[string]bool
	imports strings.Builder
}

func differential(t *testing.T, pairs []pair) {
	w := &workspace{t: t, dir: t.TempDir(), names: map[string]string{}, modules: map[string]bool{}}
	var calls strings.Builder
	for _, p := range pairs {
		if maps.Equal(p.before.Files, p.after.Files) {
			continue
		}
		functions := exportedFunctions(p.before.Load(t).Syntax)
		if len(functions) == 0 {
			t.Errorf("%s has no exported function to call", p.name)
		}
		for _, fn := range functions {
			fmt.Fprintf(&calls, "twin.Compare(%q, %s.%s, %s.%[3]s, %#[5]v)\n",
				p.name+": "+fn.Name.Name, w.add(p.before), fn.Name.Name, w.add(p.after), stringsIn(fn))
		}
	}
	if calls.Len() == 0 {
		t.Skip("nothing was rewritten")
	}
	w.write("main/go.mod", "module main\ngo 1.26\n")
	w.write("main/twin/twin.go", twinSource)
	w.write("main/main.go", "package main\nimport \"main/twin\"\n"+w.imports.String()+"func main() {\n"+calls.String()+"}\n")
	work := "go 1.26\nuse ./main\n"
	for module := range w.modules {
		work += "use ./" + module + "\n"
	}
	w.write("go.work", work)

	run := exec.CommandContext(t.Context(), "go", "run", "./main")
	run.Dir, run.Env = w.dir, append(os.Environ(), "GOWORK="+filepath.Join(w.dir, "go.work"), "GOFLAGS=", "PWD="+w.dir)
	if out, err := run.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("the rewritten code does not behave as before (%v):\n%s", err, out)
	}
}

// add writes the package, once, and returns the name that it is imported under.
func (w *workspace) add(p sample) string {
	key := p.Go + p.String()
	if name, ok := w.names[key]; ok {
		return name
	}
	name, module := fmt.Sprint("p", len(w.names)), "go"+p.Go
	w.names[key], w.modules[module] = name, true
	w.write(module+"/go.mod", fmt.Sprintf("module %s\ngo %s\n", module, p.Go))
	for path, text := range p.Files {
		w.write(module+"/"+name+"/"+filepath.Base(path), text)
	}
	fmt.Fprintf(&w.imports, "import %s %q\n", name, module+"/"+name)
	return name
}

func (w *workspace) write(name, text string) {
	path := filepath.Join(w.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		w.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		w.t.Fatal(err)
	}
}

func exportedFunctions(files []*ast.File) []*ast.FuncDecl {
	var functions []*ast.FuncDecl
	for _, file := range files {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.IsExported() && fn.Recv == nil && fn.Type.TypeParams == nil {
				functions = append(functions, fn)
			}
		}
	}
	return functions
}

// stringsIn returns the string and character literals of a function, which make telling inputs.
func stringsIn(fn *ast.FuncDecl) []string {
	var found []string
	for n := range ast.Preorder(fn) {
		if literal, ok := n.(*ast.BasicLit); ok && (literal.Kind == token.STRING || literal.Kind == token.CHAR) {
			if text, err := strconv.Unquote(literal.Value); err == nil {
				found = append(found, text)
			}
		}
	}
	return found
}
