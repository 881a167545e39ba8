package rule

import (
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/packages"

	"golang.org/x/tools/go/ast/inspector"
)

// An index holds what all rules look up in a package.
type index struct {
	root  Cursor
	uses  map[types.Object][]Cursor
	defs  map[types.Object]Cursor
	names map[*types.Func]string // in full; every rule asks for them at every call
}

func newIndex(pkg *packages.Package) *index {
	x := &index{root: inspector.New(pkg.Syntax).Root(), uses: map[types.Object][]Cursor{}, defs: map[types.Object]Cursor{}, names: map[*types.Func]string{}}
	for at, id := range Nodes[*ast.Ident](x.root) {
		if obj := origin(pkg.TypesInfo.Uses[id]); obj != nil {
			x.uses[obj] = append(x.uses[obj], at)
		}
		if obj := pkg.TypesInfo.Defs[id]; obj != nil {
			x.defs[obj] = at
		}
	}
	return x
}

func origin(obj types.Object) types.Object {
	switch obj := obj.(type) {
	case *types.Func:
		return obj.Origin()
	case *types.Var:
		if obj != nil {
			return obj.Origin()
		}
	}
	return obj
}

// Uses returns the identifiers that refer to obj, in source order, without its definition.
func (p *Pass) Uses(obj types.Object) []Cursor { return p.index.uses[origin(obj)] }

// Def returns the identifier that defines obj, if this package has one.
func (p *Pass) Def(obj types.Object) (Cursor, bool) {
	at, ok := p.index.defs[origin(obj)]
	return at, ok
}

// SelectedElsewhere is like [Pass.UsedElsewhere] for a field or method: the name has to follow a
// dot, or be a key in a literal.
func (p *Pass) SelectedElsewhere(name string) (found bool) {
	for _, file := range p.OtherFiles() {
		for n := range ast.Preorder(file) {
			switch n := n.(type) {
			case *ast.SelectorExpr:
				found = found || n.Sel.Name == name
			case *ast.KeyValueExpr:
				found = found || NameOf(n.Key) == name
			}
		}
	}
	return found
}

func importPath(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, "\"`") }

func (x *index) fullName(fn *types.Func) string {
	if x.names[fn] == "" {
		x.names[fn] = fn.FullName()
	}
	return x.names[fn]
}
