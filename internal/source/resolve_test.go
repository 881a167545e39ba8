package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/variant"
)

const boxSource = `package box

type Box[T any] struct{}

func (b *Box[T]) Count() int {
	return mk()()
}

func mk() func() int {
	return func() int {
		return 1
	}
}
`

// treeOf returns the tree of a module, example.com/m, that has the given files.
func treeOf(t *testing.T, files map[string]string) *Tree {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return &Tree{variant: variant.WorkTree(gocmd.Go{Dir: dir}, dir), modules: []gocmd.Module{{Path: "example.com/m", Dir: dir}}, files: map[string]*File{}}
}

func TestSourceIsFoundWhereverTheProgramWasBuilt(t *testing.T) {
	tree := treeOf(t, map[string]string{
		"box.v2/box.go":      "\ufeff" + strings.ReplaceAll(boxSource, "\n", "\r\n"),
		"cmd/app/main.go":    "package main\n\nfunc main() {\n\trun()\n}\n",
		"nested/go.mod":      "module example.com/m/nested\n",
		"nested/nested.go":   "package nested\n\nfunc F() {}\n",
		"vendor/dep.io/x.go": "package dep\n\nfunc F() {}\n",
	})
	for _, root := range []string{"/home/me/m/", "/app/", "example.com/m/", "example.com/m@v1.2.3/", "C:/Users/me/m/", `C:\src\m\`} {
		file := func(name string) string {
			if strings.Contains(root, `\`) {
				name = strings.ReplaceAll(name, "/", `\`)
			}
			return root + name
		}
		const box = "example.com/m/box%2ev2."
		tests := []struct {
			fn         profile.Function
			line       int
			name, text string // empty if the function is not the user's
		}{
			{profile.Function{Name: box + "(*Box[go.shape.struct { a.b int }]).Count", File: file("box.v2/box.go"), StartLine: 5}, 6, "example.com/m/box.v2.(*Box).Count", "\treturn mk()()"},
			{profile.Function{Name: "main.main.mk.func1", File: file("box.v2/box.go"), StartLine: 10}, 11, "example.com/m/box.v2.mk.func1", "\t\treturn 1"},
			{profile.Function{Name: "main.main", File: file("cmd/app/main.go"), StartLine: 3}, 4, "main.main", "\trun()"},
			{fn: profile.Function{Name: "main.main.SplitSeq.func1", File: "/usr/local/go/src/strings/iter.go"}},
			{fn: profile.Function{Name: "example.com/m/nested.F", File: file("nested/nested.go")}},
			{fn: profile.Function{Name: "dep%2eio.F", File: file("vendor/dep.io/x.go")}},
			{fn: profile.Function{Name: box + "(*Row).SizeVT", File: file("box.v2/row_vtproto.pb.go")}},
		}
		var functions []profile.Function
		for _, test := range tests {
			functions = append(functions, test.fn)
		}
		r := tree.Resolve(functions)
		for _, test := range tests {
			if owns := r.Owns(test.fn); owns != (test.name != "") {
				t.Errorf("%s: %s: owned is %v", root, test.fn.Name, owns)
			} else if p := r.Locate(test.fn, test.line, ""); owns && (p.Fit != Exact || p.Function != test.name || p.File.Text(p.Line) != test.text) {
				t.Errorf("%s: %s: got %+v", root, test.fn.Name, p)
			}
		}
	}
}

func TestChangedSource(t *testing.T) {
	count := profile.Function{Name: "example.com/m.(*Box[...]).Count", File: "/app/box.go", StartLine: 5}
	for name, test := range map[string]struct {
		old, new string
		fit      Fit
		line     int
	}{
		"unchanged":        {"", "", Exact, 6},
		"lines above":      {"type Box", "\n\ntype Box", Moved, 8},
		"lines inside":     {"	return mk", "	println()\n	return mk", Moved, 7},
		"a comment now":    {"	return mk()()", "	// gone\n	return 0", Stale, 6},
		"function renamed": {"Count", "Len", Stale, 6},
	} {
		r := treeOf(t, map[string]string{"box.go": strings.Replace(boxSource, test.old, test.new, 1)}).Resolve([]profile.Function{count})
		if p := r.Locate(count, 6, "mk"); p.Fit != test.fit || p.Line != test.line {
			t.Errorf("%s: got fit %d at line %d, want %d at %d", name, p.Fit, p.Line, test.fit, test.line)
		}
	}
}

func TestAnotherProgramsCodeIsInferred(t *testing.T) {
	tree := treeOf(t, map[string]string{"main.go": "package main\n\nfunc main() {}\n"})
	for _, version := range []string{"", "@v1.0.0"} {
		own := map[profile.Function]bool{
			{Name: "main.main", File: "other.org/app" + version + "/main.go", StartLine: 3}:  true,
			{Name: "main.serve", File: "other.org/app" + version + "/main.go", StartLine: 9}: true,
			{Name: "other.org/app/db.Open", File: "other.org/app" + version + "/db/db.go"}:   true,
			{Name: "dep.org/lib.F", File: "/go/pkg/mod/dep.org/lib@v0.1.0/lib.go"}:           false,
			{Name: "dep.org/old.F", File: "/build/vendor/dep.org/old/old.go"}:                false,
			{Name: "net/http.Serve", File: "/nix/store/go/src/net/http/server.go"}:           false,
		}
		var functions []profile.Function
		for fn := range own {
			functions = append(functions, fn)
		}
		r := tree.Resolve(functions)
		for fn, want := range own {
			if r.Owns(fn) != want || r.HasSource() {
				t.Errorf("%s: owned is %v, and source at hand is %v", fn.File, !want, r.HasSource())
			}
		}
	}
}
