// Package scratch recognizes local buffers, and says whether their memory may be used again.
package scratch

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

// A Kind is a shape of buffer.
type Kind int

// The kinds.
const (
	Sized Kind = iota + 1 // make([]T, n)
	Grown                 // an empty slice that is appended to
	Map
	Bytes // a bytes.Buffer, or a pointer to one
	Array
)

// A Buffer is a local variable that starts out with new, empty memory.
type Buffer struct {
	*rule.Pass
	Kind  Kind
	Var   *types.Var
	Stmt  rule.Cursor // its declaration
	Type  ast.Expr    // nil for Bytes
	Value ast.Expr    // nil if it is the zero value
	Size  ast.Expr    // the length if Sized, or else the capacity, if any is given
}

// All yields the buffers of a package.
func All(p *rule.Pass) iter.Seq[*Buffer] {
	return func(yield func(*Buffer) bool) {
		for at := range p.Root().Preorder((*ast.AssignStmt)(nil), (*ast.DeclStmt)(nil)) {
			if b := declaredBy(p, at); b != nil && rule.InList(at) && b.classify() && !yield(b) {
				return
			}
		}
	}
}

func declaredBy(p *rule.Pass, at rule.Cursor) *Buffer {
	b := &Buffer{Pass: p, Stmt: at}
	switch stmt := at.Node().(type) {
	case *ast.AssignStmt:
		if stmt.Tok == token.DEFINE && len(stmt.Lhs) == 1 {
			b.Var, b.Value = p.Var(stmt.Lhs[0]), stmt.Rhs[0]
		}
	case *ast.DeclStmt:
		decl := stmt.Decl.(*ast.GenDecl)
		if decl.Tok != token.VAR || len(decl.Specs) != 1 {
			break
		}
		if spec := decl.Specs[0].(*ast.ValueSpec); len(spec.Names) == 1 && (spec.Type == nil || spec.Values == nil) {
			b.Var, b.Type = p.Var(spec.Names[0]), spec.Type
			if spec.Values != nil {
				b.Value = spec.Values[0]
			}
		}
	}
	if b.Var == nil {
		return nil
	}
	return b
}

func (b *Buffer) classify() bool {
	if t := b.Var.Type(); effects.IsNamed(t, "bytes.Buffer") || effects.IsNamed(t, "*bytes.Buffer") {
		b.Kind = Bytes
		return b.isEmptyBytes()
	}
	var sizes []ast.Expr
	switch value := b.Value.(type) {
	case nil:
	case *ast.CompositeLit:
		if b.Type = value.Type; len(value.Elts) > 0 {
			return false
		}
	case *ast.CallExpr:
		if b.Callee(value) != "make" {
			return false
		}
		b.Type, sizes = value.Args[0], value.Args[1:]
	default:
		return false
	}
	if len(sizes) > 0 {
		b.Size = sizes[len(sizes)-1]
	}
	switch b.Var.Type().Underlying().(type) {
	case *types.Array:
		b.Kind = Array
	case *types.Map:
		b.Kind = Map
		return b.Value != nil
	case *types.Slice:
		if len(sizes) == 1 && !b.isZero(sizes[0]) {
			b.Kind = Sized
			return true
		}
		b.Kind = Grown
		return (len(sizes) == 0 || b.isZero(sizes[0])) && slices.ContainsFunc(b.Uses(b.Var), b.isExtension)
	}
	return b.Kind != 0
}

// isExtension reports whether the use is the left side of v = f(..., v, ...).
func (b *Buffer) isExtension(use rule.Cursor) bool {
	assign, ok := use.Parent().Node().(*ast.AssignStmt)
	if !ok || use.ParentEdgeKind() != edge.AssignStmt_Lhs {
		return false
	}
	_, call := assign.Rhs[0].(*ast.CallExpr)
	return call && b.Mentions(assign.Rhs[0], b.Var)
}

func (b *Buffer) isZero(x ast.Expr) bool {
	n, ok := b.ConstInt(x)
	return ok && n == 0
}

func (b *Buffer) isEmptyBytes() bool {
	value := b.Value
	if address, ok := value.(*ast.UnaryExpr); ok && address.Op == token.AND {
		value = address.X
	}
	switch value := value.(type) {
	case nil:
		return !b.IsPointer()
	case *ast.CompositeLit:
		return true
	case *ast.CallExpr:
		switch b.Callee(value) {
		case "new":
			return b.TypesInfo.Types[value.Args[0]].IsType()
		case "bytes.NewBuffer":
			if made, ok := value.Args[0].(*ast.CallExpr); ok && b.Callee(made) == "make" && len(made.Args) == 3 {
				return b.isZero(made.Args[1]) && b.TypesInfo.Types[made.Args[2]].Value != nil
			}
			return b.TypesInfo.Types[value.Args[0]].IsNil()
		}
	}
	return false
}

// IsPointer reports whether the variable points to its buffer.
func (b *Buffer) IsPointer() bool { return effects.IsNamed(b.Var.Type(), "*bytes.Buffer") }

// ConstantSize reports whether the buffer is made the same size each time.
func (b *Buffer) ConstantSize() bool { return b.Size != nil && b.TypesInfo.Types[b.Size].Value != nil }

// Fate follows the buffer's memory, which has to die within scope.
func (b *Buffer) Fate(scope rule.Cursor) effects.Fate {
	if b.Kind == Array || b.Kind == Bytes && !b.IsPointer() {
		return b.StorageFate(b.Var, effects.Query{Scope: scope.Node()})
	}
	return b.FateOfVar(b.Var, effects.Query{Scope: scope.Node()})
}

// Obstacle says why memory that was used before, and is emptied, cannot stand in for the buffer's.
// For a Sized buffer that assumes its capacity is clipped. It returns "" if there is no reason.
func (b *Buffer) Obstacle(fate effects.Fate) string {
	name := b.Var.Name()
	switch {
	case fate.Kept != "":
		return name + " " + fate.Kept
	case b.Kind == Sized || b.Kind == Array:
		return ""
	case b.Kind == Grown && !b.OnlyExtended(b.Var), (b.Kind == Map || b.IsPointer()) && !b.Fixed(b.Var):
		return name + " is given other memory"
	case b.Kind == Bytes && !b.IsPointer() && slices.ContainsFunc(b.Uses(b.Var), isCopy):
		return name + " is copied"
	case b.Kind == Map && b.Size != nil && !b.droppable(b.Size):
		return "the size of " + name + " has to be computed"
	case b.Kind == Map:
		return ""
	case fate.Measured != "":
		return name + " " + fate.Measured
	case fate.NilSeen != "":
		return name + " " + fate.NilSeen
	case fate.Forked != "":
		return name + " " + fate.Forked
	case fate.Appended && fate.Aliased:
		return name + " is appended to and has an alias, so its capacity matters"
	case b.Size != nil && !b.ConstantSize() && (!b.Total(b.Size) && !b.isLength(b.Size) || !b.isInt(b.Size)):
		return "the capacity of " + name + " has to be computed"
	}
	return ""
}

func isCopy(use rule.Cursor) bool {
	return use.ParentEdgeKind() != edge.SelectorExpr_X && use.ParentEdgeKind() != edge.UnaryExpr_X
}

func (b *Buffer) isInt(x ast.Expr) bool {
	return types.Identical(b.TypesInfo.TypeOf(x), types.Typ[types.Int])
}

// isLength reports whether x is a sum or product of lengths and constants, and so is not negative.
func (b *Buffer) isLength(x ast.Expr) bool {
	if n, ok := b.ConstInt(x); ok {
		return n >= 0
	}
	if op, ok := ast.Unparen(x).(*ast.BinaryExpr); ok {
		return (op.Op == token.ADD || op.Op == token.MUL) && b.isLength(op.X) && b.isLength(op.Y)
	}
	return b.Callee(x) == "len" && b.RootVar(ast.Unparen(x).(*ast.CallExpr).Args[0]) != nil
}

// droppable reports whether x can be left out without any effect, and without a variable falling out of use.
func (b *Buffer) droppable(x ast.Expr) bool {
	outsideMake := func(use rule.Cursor) bool {
		for _, call := range enclosingCalls(use) {
			if b.Callee(call) == "make" {
				return false
			}
		}
		return b.Access(use) == rule.Read
	}
	for n := range ast.Preorder(x) {
		if id, ok := n.(*ast.Ident); ok {
			if v := b.Pass.Var(id); v != nil && v.Kind() == types.LocalVar && !slices.ContainsFunc(b.Uses(v), outsideMake) {
				return false
			}
		}
	}
	return b.Total(x) || b.isLength(x)
}

func enclosingCalls(at rule.Cursor) (calls []*ast.CallExpr) {
	for c := range at.Enclosing((*ast.CallExpr)(nil)) {
		calls = append(calls, c.Node().(*ast.CallExpr))
	}
	return calls
}

// Reserve returns the statements that give a Grown buffer called name the capacity that it was made with.
func (b *Buffer) Reserve(e *rule.Edit, name string) []string {
	if b.Size == nil || b.isZero(b.Size) {
		return nil
	}
	size := e.Text(b.Size)
	test := "cap(" + name + ") < " + size
	if !b.isLength(b.Size) {
		test = size + " < 0 || " + test // make still has to panic
	}
	return []string{"if " + test + " {\n" + name + " = " + e.Text(b.Value) + "\n}"}
}

// Edit begins a site whose cost is the making of the buffer and its growth.
func (b *Buffer) Edit() *rule.Edit {
	e := b.Pass.Edit(b.Stmt)
	e.Cost(b.Stmt.Node())
	if b.Kind == Sized || b.Kind == Array {
		return e
	}
	for _, use := range b.Uses(b.Var) {
		if b.Kind == Bytes || b.Access(use) != rule.Read || b.setsElement(use) || use.ParentEdgeKind() == edge.CallExpr_Args && b.Kind == Map {
			e.Cost(use.Node())
		}
	}
	return e
}

func (b *Buffer) setsElement(use rule.Cursor) bool {
	return use.ParentEdgeKind() == edge.IndexExpr_X && b.Access(use.Parent()) == rule.Assigned
}

// Recycled reports whether a loop empties the buffer to use it again.
func (b *Buffer) Recycled() bool {
	return slices.ContainsFunc(b.Uses(b.Var), func(use rule.Cursor) bool {
		emptied := false
		switch parent := use.Parent().Node().(type) {
		case *ast.SliceExpr:
			emptied = parent.High != nil && b.isZero(parent.High)
		case *ast.SelectorExpr:
			emptied = parent.Sel.Name == "Reset"
		case *ast.CallExpr:
			emptied = b.Callee(parent) == "clear"
		}
		return emptied && len(rule.Loops(use)) > 0
	})
}

// FitsStack reports whether the buffer is a slice that grows by a few appends and need not be on the heap.
func (b *Buffer) FitsStack(fate effects.Fate) bool {
	return b.Kind == Grown && b.Size == nil && !fate.Escapes &&
		!slices.ContainsFunc(b.Uses(b.Var), func(use rule.Cursor) bool { return b.Access(use) != rule.Read && len(rule.Loops(use)) > 0 })
}

// OnStack reports whether the compiler already keeps the buffer off the heap.
func (b *Buffer) OnStack(fate effects.Fate) bool {
	const largestOnStack = 64 << 10
	if fate.Escapes || b.Kind == Map || b.Kind == Bytes {
		return false
	}
	if b.Kind == Array {
		return true
	}
	if !b.ConstantSize() {
		return false
	}
	n, _ := b.ConstInt(b.Size)
	return n > 0 && n*b.ElementSize() <= largestOnStack
}

// ElementSize returns the size in bytes of a slice's element, or a guess if that is a type parameter.
func (b *Buffer) ElementSize() int64 {
	elem := b.Var.Type().Underlying().(*types.Slice).Elem()
	if effects.IsGeneric(elem) {
		return 16
	}
	return max(b.TypesSizes.Sizeof(elem), 1)
}
