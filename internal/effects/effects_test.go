package effects_test

import (
	"go/ast"
	"go/types"
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// load returns the analysis of the root package of testdata/module.txt, with some files edited.
func load(t *testing.T, edits map[string]string) *effects.Package {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/module.txt")
	if err != nil {
		t.Fatal(err)
	}
	files, _ := txtar.FS(archive)
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	v := variant.WorkTree(gocmd.Go{Dir: dir, Env: []string{"GOWORK=off"}}, t.TempDir())
	for name, text := range edits {
		v = v.With(map[string][]byte{v.Path(name): []byte(text)})
	}
	pkgs, err := source.Load(t.Context(), v, ".")
	if err != nil {
		t.Fatal(err)
	}
	return effects.New(t.Context(), v, pkgs).Package(pkgs[0])
}

func words(flags map[string]bool, order string) string {
	var set []string
	for word := range strings.FieldsSeq(order) {
		if flags[word] {
			set = append(set, word)
		}
	}
	return strings.Join(set, " ")
}

// fate says what a function does with its first parameter.
func fate(p *effects.Package, decl *ast.FuncDecl) string {
	fn := p.TypesInfo.Defs[decl.Name].(*types.Func)
	f := p.FateOfVar(fn.Signature().Params().At(0), effects.Query{Scope: decl})
	if f.Kept != "" {
		return "kept"
	}
	return words(map[string]bool{"changed": f.Changed != "", "measured": f.Measured != "", "forked": f.Forked != ""}, "changed measured forked")
}

func effectsOf(p *effects.Package, decl *ast.FuncDecl) string {
	e := p.OfFunc(p.TypesInfo.Defs[decl.Name].(*types.Func))
	got := words(map[string]bool{"unknown": e.Unknown != "", "syncs": e.Syncs != "", "outside": e.Outside != "", "total": e.Total()}, "unknown syncs outside total")
	for _, w := range e.Writes {
		got += " writes"
		if w.Var != nil {
			got += " " + w.Var.Name()
		}
	}
	return strings.TrimSpace(got)
}

// Each function of the module has the right answer in its comment.
func TestAnswers(t *testing.T) {
	p := load(t, nil)
	asked := 0
	for _, file := range p.Syntax {
		for _, decl := range file.Decls {
			decl, ok := decl.(*ast.FuncDecl)
			if !ok || decl.Doc == nil {
				continue
			}
			question, want, _ := strings.Cut(decl.Doc.Text(), ":")
			answer := map[string]func(*effects.Package, *ast.FuncDecl) string{"fate": fate, "effects": effectsOf}[question]
			if got := answer(p, decl); got != strings.TrimSpace(want) {
				t.Errorf("%s of %s: got %q, want %q", question, decl.Name, got, strings.TrimSpace(want))
			}
			asked++
		}
	}
	if asked < 30 {
		t.Errorf("only %d functions have an answer", asked)
	}
	for name, want := range map[string]bool{"steady": true, "varying": false} {
		for id, obj := range p.TypesInfo.Uses {
			if obj.Name() == name && p.SameEverywhere(id) != want {
				t.Errorf("SameEverywhere(%s) is not %t", name, want)
			}
		}
	}
}

func TestBreach(t *testing.T) {
	const keeper = "type Q struct{ all [][]byte }\nfunc (q *Q) Write(p []byte) (int, error) { q.all = append(q.all, p); return 0, nil }"
	for name, test := range map[string]struct {
		file, text  string
		read, write bool
	}{
		"none":            {"sink/more.go", "package sink", false, false},
		"another package": {"sink/more.go", "package sink\n" + keeper, true, true},
		"another build":   {"sink/more.go", "//go:build replay\npackage sink\n" + keeper, true, true},
		"a test":          {"sink/more_test.go", "package sink\n" + keeper, false, false},
		"a function":      {"sink/more.go", "package sink\ntype F func([]byte)\nfunc (f F) Read(p []byte) (int, error) { f(p); return 0, nil }", true, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := load(t, map[string]string{test.file: test.text})
			read, write := p.Breach(effects.LendsToRead), p.Breach(effects.LendsToWrite)
			if (read != "") != test.read || (write != "") != test.write {
				t.Errorf("got %q for Read and %q for Write", read, write)
			}
		})
	}
}

func TestChangingStrings(t *testing.T) {
	if got := load(t, nil).ChangingStrings(); got != "" {
		t.Errorf("got %q in a module without unsafe strings", got)
	}
	const cast = "package cast\n\nimport \"unsafe\"\n\nfunc String(b []byte) string { return unsafe.String(&b[0], len(b)) }\n"
	if got := load(t, map[string]string{"cast/cast.go": cast}).ChangingStrings(); !strings.HasSuffix(got, "/cast") {
		t.Errorf("got %q, want the package cast", got)
	}
}
