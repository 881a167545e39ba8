package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"

	"github.com/hone/hone/internal/profile"
)

func TestEverySpellingGivesOneFuncID(t *testing.T) {
	const path = "example.com/box.v2"
	const src = `package box
type Plain int
type Box[K, V any] struct{}
func F[T any]()              {}
func (Plain) M()             {}
func (b (*Box[K, _])) Sum()  {}
`
	want := []struct{ linker, name, selector string }{
		{"example.com/box%2ev2.F[go.shape.int].func1", path + ".F", "F"},
		{"example.com/box%2ev2.Plain.M-fm", path + ".Plain.M", "Plain.M"},
		{"example.com/box%2ev2.(*Box[go.shape.int,go.shape.[]uint8]).Sum", path + ".(*Box).Sum", "Box.Sum"},
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "box.go", src, 0)
	if err != nil {
		t.Fatal(err)
	}
	info := &types.Info{Defs: map[*ast.Ident]types.Object{}}
	if _, err := new(types.Config).Check(path, fset, []*ast.File{file}, info); err != nil {
		t.Fatal(err)
	}
	for i, w := range want {
		decl := file.Decls[i+2].(*ast.FuncDecl)
		id := FuncIDOfDecl(path, decl)
		typed, profiled := FuncIDOf(info.Defs[decl.Name].(*types.Func)), FuncIDOfSymbol(profile.ParseSymbol(w.linker))
		if id != typed || id != profiled || id.String() != w.name || id.Selector() != w.selector {
			t.Errorf("%s: the source gives %#v, go/types %#v and the profile %#v", w.name, id, typed, profiled)
		}
	}
}
