package rule

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"

	"github.com/hone/hone/internal/effects"
)

// A Declared is a statement that declares one local variable and nothing else:
// "v := Value", "var v = Value" or "var v Type".
type Declared struct {
	Stmt        Cursor
	Type, Value ast.Expr // either may be nil
}

// Declared returns the declaration of v, if it has a statement to itself.
func (p *Pass) Declared(v *types.Var) (d Declared, ok bool) {
	def, ok := p.Def(v)
	if !ok || v.Name() == "_" {
		return d, false
	}
	if assign := Assignment(def.Parent().Node(), token.DEFINE); assign != nil {
		return Declared{Stmt: def.Parent(), Value: assign.Rhs[0]}, true
	}
	spec, ok := def.Parent().Node().(*ast.ValueSpec)
	if !ok || len(spec.Names) > 1 {
		return d, false
	}
	decl := def.Parent().Parent()
	if d = (Declared{Stmt: decl.Parent(), Type: spec.Type}); spec.Values != nil {
		d.Value = spec.Values[0]
	}
	return d, len(decl.Node().(*ast.GenDecl).Specs) == 1 && Under(decl, edge.DeclStmt_Decl)
}

// Locals yields the local variables that have a statement to themselves, in source order.
func (p *Pass) Locals() iter.Seq2[*types.Var, Declared] {
	return func(yield func(*types.Var, Declared) bool) {
		for _, id := range Nodes[*ast.Ident](p.Root()) {
			v, _ := p.TypesInfo.Defs[id].(*types.Var)
			if d, ok := p.Declared(v); ok && !yield(v, d) {
				return
			}
		}
	}
}

// Initializer returns the expression that gives v its type and its first value, and the statement, or nil.
func (p *Pass) Initializer(v *types.Var) (ast.Expr, Cursor) {
	if d, ok := p.Declared(v); ok && d.Type == nil {
		return d.Value, d.Stmt
	}
	return nil, Cursor{}
}

// Defines returns the variable of which the expression at the cursor is the [Pass.Initializer], and the statement, or nil.
func (p *Pass) Defines(at Cursor) (*types.Var, Cursor) {
	at = at.UnparenEnclosing()
	if !Under(at, edge.AssignStmt_Rhs, edge.ValueSpec_Values) {
		return nil, Cursor{}
	}
	for _, name := range Nodes[*ast.Ident](at.Parent()) {
		v := p.Var(name)
		if value, stmt := p.Initializer(v); value == at.Node() {
			return v, stmt
		}
		break
	}
	return nil, Cursor{}
}

// SoleUse returns the initializer of a variable that is used once and whose statement can be deleted, or nil.
func (p *Pass) SoleUse(v *types.Var) (ast.Expr, Cursor) {
	if value, stmt := p.Initializer(v); value != nil && len(p.Uses(v)) == 1 && InList(stmt) {
		return value, stmt
	}
	return nil, Cursor{}
}

// StartsEmpty reports whether v is declared as the zero value of a struct, or as a pointer to a new one.
func (p *Pass) StartsEmpty(v *types.Var) bool {
	d, ok := p.Declared(v)
	if !ok || d.Value == nil {
		return ok && !effects.Is[*types.Pointer](v.Type())
	}
	if literal, ok := Pointee(d.Value).(*ast.CompositeLit); ok {
		return len(literal.Elts) == 0
	}
	return p.Callee(d.Value) == "new" && p.TypesInfo.Types[ast.Unparen(d.Value).(*ast.CallExpr).Args[0]].IsType()
}

// HasNamesake reports whether the name of v means something else somewhere in its function.
func (p *Pass) HasNamesake(v *types.Var) bool {
	def, _ := p.Def(v)
	for at, id := range Nodes[*ast.Ident](Declaration(def)) {
		if id.Name == v.Name() && p.Var(id) != v && !isSelected(at) {
			return true
		}
	}
	return false
}

// Captured reports whether a function literal uses v, which is declared outside it.
func (p *Pass) Captured(v *types.Var) bool {
	def, ok := p.Def(v)
	return !ok || slices.ContainsFunc(p.Uses(v), func(use Cursor) bool { return Function(use) != Function(def) })
}

// A MethodCall is a call of a method on a local variable.
type MethodCall struct {
	Name string
	At   Cursor
	Loop Cursor // the outermost that repeats it within the variable's life; not valid if there is none
}

// MethodCalls returns the uses of v. It fails unless each is a call of a method, made in its turn by v's own function.
func (p *Pass) MethodCalls(v *types.Var) (calls []MethodCall, ok bool) {
	for _, use := range p.Uses(v) {
		sel, isSelector := use.Parent().Node().(*ast.SelectorExpr)
		call := use.Parent().Parent()
		if !isSelector || !Under(use.Parent(), edge.CallExpr_Fun) || IsDelayed(call) {
			return nil, false
		}
		calls = append(calls, MethodCall{sel.Sel.Name, call, OutermostLoop(use, v.Pos())})
	}
	return calls, !p.Captured(v)
}

// ReplaceUses puts text in the place of each use of v.
func (e *Edit) ReplaceUses(v *types.Var, text string) {
	for _, use := range e.pass.Uses(v) {
		e.Replace(use.Node(), text)
	}
}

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

// IsEmptySlice reports whether x, the value that a slice is declared with, gives it no elements and no
// memory but its own. It is nil if there is no value.
func (p *Pass) IsEmptySlice(x ast.Expr) bool {
	if literal, ok := x.(*ast.CompositeLit); ok {
		return len(literal.Elts) == 0
	}
	made, ok := x.(*ast.CallExpr)
	return x == nil || ok && p.Callee(made) == "make" && len(made.Args) > 1 && p.IsZero(made.Args[1])
}
