// Package scratch recognizes local buffers, and says whether their memory may be used again.
package scratch

import (
	"go/ast"
	"go/types"
	"iter"
	"slices"
	"strings"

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
		for v, d := range p.Locals() {
			b := &Buffer{Pass: p, Var: v, Stmt: d.Stmt, Type: d.Type, Value: d.Value}
			plain := rule.InList(d.Stmt) && (d.Type == nil || d.Value == nil)
			if plain && b.classify() && !yield(b) {
				return
			}
		}
	}
}

func (b *Buffer) classify() bool {
	if rule.IsType(b.Var.Type(), "bytes.Buffer") {
		b.Kind = Bytes
		return b.StartsEmpty(b.Var) || b.wrapsNewMemory()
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
		if len(sizes) == 1 && !b.IsZero(sizes[0]) {
			b.Kind = Sized
			return true
		}
		b.Kind = Grown
		return (len(sizes) == 0 || b.IsZero(sizes[0])) && slices.ContainsFunc(b.Uses(b.Var), b.isExtension)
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

// wrapsNewMemory recognizes bytes.NewBuffer(nil) and bytes.NewBuffer(make([]byte, 0, 64)).
func (b *Buffer) wrapsNewMemory() bool {
	if b.Callee(b.Value) != "bytes.NewBuffer" {
		return false
	}
	memory := ast.Unparen(b.Value).(*ast.CallExpr).Args[0]
	if made, ok := memory.(*ast.CallExpr); ok && b.Callee(made) == "make" && len(made.Args) == 3 {
		return b.IsZero(made.Args[1]) && b.IsConst(made.Args[2])
	}
	return b.IsNil(memory)
}

// IsPointer reports whether the variable points to its buffer.
func (b *Buffer) IsPointer() bool { return effects.IsNamed(b.Var.Type(), "*bytes.Buffer") }

// ConstantSize reports whether the buffer is made the same size each time.
func (b *Buffer) ConstantSize() bool { return b.Size != nil && b.IsConst(b.Size) }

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
	// What it is given would be emptied and overwritten next time.
	case b.Kind == Grown && !b.OnlyExtended(b.Var),
		(b.Kind == Map || b.IsPointer()) && !b.Fixed(b.Var):
		return name + " is not known to keep its own memory"
	case b.Kind == Bytes && !b.IsPointer() && slices.ContainsFunc(b.Uses(b.Var), isCopy):
		return name + " is assigned or used as a whole"
	case b.Kind == Map && b.Size != nil && !b.Droppable(b.Size):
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
		return name + " is appended to and has an alias, which is not known to ignore its capacity"
	// With more room, a write after a Reset lands in the array that a held Bytes() still shows.
	case b.Kind == Bytes && fate.Aliased && slices.ContainsFunc(b.Uses(b.Var), mayRewind):
		return name + " is emptied and has an alias, which is not known to be out of use by then"
	case b.Size != nil && !b.ConstantSize() && !b.isRepeatable(b.Size):
		return "the capacity of " + name + " has to be computed"
	}
	return ""
}

func isCopy(use rule.Cursor) bool {
	return use.ParentEdgeKind() != edge.SelectorExpr_X && use.ParentEdgeKind() != edge.UnaryExpr_X
}

// isRepeatable reports whether x can be compared with a capacity, and then be evaluated again.
func (b *Buffer) isRepeatable(x ast.Expr) bool {
	return types.Identical(b.TypeOf(x), types.Typ[types.Int]) && (b.Total(x) || b.IsLength(x))
}

// Droppable reports whether x can be left out without any effect, and without a variable falling out of use.
func (b *Buffer) Droppable(x ast.Expr) bool {
	outsideMake := func(use rule.Cursor) bool {
		for call := range use.Enclosing((*ast.CallExpr)(nil)) {
			if b.Callee(call.Node().(ast.Expr)) == "make" {
				return false
			}
		}
		return b.IsRead(use)
	}
	for n := range ast.Preorder(x) {
		if id, ok := n.(*ast.Ident); ok {
			if v := b.Pass.Var(id); v != nil && v.Kind() == types.LocalVar && !slices.ContainsFunc(b.Uses(v), outsideMake) {
				return false
			}
		}
	}
	// Only a map takes a negative size without a panic.
	return b.Kind == Map && b.Total(x) || b.IsLength(x)
}

// mayRewind reports whether a use of a bytes.Buffer calls a method after which its memory is written again.
func mayRewind(use rule.Cursor) bool {
	method, ok := use.Parent().Node().(*ast.SelectorExpr)
	return ok && (strings.HasPrefix(method.Sel.Name, "Read") || slices.Contains([]string{"Reset", "Truncate", "Next", "WriteTo"}, method.Sel.Name))
}

// Reserve returns the statements that give a Grown buffer called name the capacity that it was made with.
func (b *Buffer) Reserve(e *rule.Edit, name string) []string {
	if b.Size == nil || b.IsZero(b.Size) {
		return nil
	}
	size := e.Text(b.Size)
	test := "cap(" + name + ") < " + size
	if !b.IsLength(b.Size) {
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
		fills := b.setsElement(use) || b.Kind == Map && rule.Under(use, edge.CallExpr_Args)
		if b.Kind == Bytes || !b.IsRead(use) || fills {
			e.Cost(use.Node())
		}
	}
	return e
}

func (b *Buffer) setsElement(use rule.Cursor) bool {
	return use.ParentEdgeKind() == edge.IndexExpr_X && b.Access(use.Parent()) == rule.Assigned
}

// AsPointer adapts the uses of a bytes.Buffer to its variable becoming a pointer.
func (b *Buffer) AsPointer(e *rule.Edit) {
	for _, use := range b.Uses(b.Var) {
		switch {
		case b.IsPointer():
		case rule.Under(use, edge.UnaryExpr_X):
			e.Replace(use.Parent().Node(), b.Var.Name())
		default:
			e.Claim(use.Node()) // another rule might take its address
		}
	}
}

// Recycled reports whether a loop empties the buffer to use it again.
func (b *Buffer) Recycled() bool {
	return slices.ContainsFunc(b.Uses(b.Var), func(use rule.Cursor) bool {
		emptied := false
		switch parent := use.Parent().Node().(type) {
		case *ast.SliceExpr:
			emptied = parent.High != nil && b.IsZero(parent.High)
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
	inLoop := slices.ContainsFunc(b.Uses(b.Var), func(use rule.Cursor) bool { return !b.IsRead(use) && len(rule.Loops(use)) > 0 })
	growsFreely := b.Kind == Grown && b.Size == nil
	return growsFreely && !fate.Escapes && !inLoop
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
