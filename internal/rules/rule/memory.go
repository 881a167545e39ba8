package rule

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
)

// Fate follows the value at the cursor within its function.
func (p *Pass) Fate(at Cursor) effects.Fate {
	return p.FateOfExpr(at.Node().(ast.Expr), effects.Query{Scope: cmp.Or(Function(at), Declaration(at)).Node()})
}

// SharedFate follows a value that all calls would share, into the callers that it is returned to
// too. The cursor is the expression that makes it, and v the variable that this initializes, or nil.
// Unless the value is Changed, one copy can serve them all.
func (p *Pass) SharedFate(at Cursor, v *types.Var) effects.Fate {
	q := effects.Query{Scope: Declaration(at).Node(), Deep: true, Callers: true}
	switch {
	case v == nil || v.Name() == "_":
		return p.FateOfExpr(at.Node().(ast.Expr), q)
	case mayBeArray(v.Type()):
		return p.StorageFate(v, q)
	}
	return p.FateOfVar(v, q)
}

// StorageFate follows the memory of the struct or array v, from when it has its first value.
func (p *Pass) StorageFate(v *types.Var, q effects.Query) effects.Fate {
	end := v.Pos()
	if value, _ := p.Initializer(v); value != nil {
		end = value.End()
	}
	q.Only = func(pos token.Pos) bool { return pos < v.Pos() || pos > end }
	return p.FateOfStorage(v, q)
}

// MayWrite says how the statements, or what they call, might change a variable of type t that lies
// on the heap or is reached through one of the named variables. It returns "" if they cannot.
func (p *Pass) MayWrite(t types.Type, named ast.Node, stmts ...ast.Stmt) string {
	nodes := make([]ast.Node, len(stmts))
	for i, stmt := range stmts {
		nodes[i] = stmt
	}
	all := p.Of(nodes...)
	for _, w := range all.Writes {
		w.Private = w.Private && !p.Mentions(named, w.Var)
		if w.Touches(t) && !p.OnlyGrows(w.Var) {
			return w.What
		}
	}
	return all.Opaque()
}

// KeepsBytes reports whether the statements cannot change the bytes that the expression text yields.
func (p *Pass) KeepsBytes(text ast.Node, stmts ...ast.Stmt) bool {
	return p.MayWrite(types.Typ[types.Byte], text, stmts...) == ""
}

// OnlyGrows reports whether v is a local bytes.Buffer that starts empty and is never read or
// reset, so that writing to it overwrites nothing.
func (p *Pass) OnlyGrows(v *types.Var) bool {
	return p.StartsEmpty(v) && IsType(v.Type(), "bytes.Buffer") && All(p.Uses(v), func(use Cursor) bool {
		if sel, ok := use.Parent().Node().(*ast.SelectorExpr); ok {
			return OneOf(sel.Sel.Name, "Write", "WriteString", "WriteByte", "WriteRune", "Grow", "Len", "String", "Bytes")
		}
		if Under(use, edge.UnaryExpr_X) {
			use = use.Parent()
		}
		call, _ := use.Parent().Node().(ast.Expr)
		return strings.HasPrefix(p.Callee(call), "fmt.Fprint")
	})
}

// Clip returns an expression for the named slice with no room to spare.
func (e *Edit) Clip(name string) string {
	if e.pass.GoAtLeast(e.at, "go1.21") {
		return e.Import("slices") + ".Clip(" + name + ")"
	}
	operand := name
	if strings.HasPrefix(name, "*") {
		operand = "(" + name + ")"
	}
	return operand + "[:len(" + name + "):len(" + name + ")]"
}

// Detach returns text, a string that takes the place of a copy at the cursor. If that is kept, it
// stays a copy: a part of a long string would keep all of it alive.
func (e *Edit) Detach(at Cursor, text string) string {
	if e.pass.Fate(at).Kept == "" {
		return text
	}
	e.Needs("go1.18", "strings.Clone")
	return e.Import("strings") + ".Clone(" + text + ")"
}

// IsPart reports whether x is seen to be cut from a longer string, or to be a list of such parts.
func (p *Pass) IsPart(x ast.Expr) bool {
	switch x := ast.Unparen(x).(type) {
	case *ast.SliceExpr:
		return true
	case *ast.IndexExpr:
		return p.IsPart(x.X)
	case *ast.CallExpr:
		name := p.Callee(x)
		cuts := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		trimmed := cuts("strings.Trim") && p.IsPart(x.Args[0])
		return trimmed || slices.ContainsFunc([]string{"strings.Cut", "strings.Split", "strings.Fields", "strings.Lines", "(*regexp.Regexp).Find"}, cuts)
	}
	return p.HoldsPart(p.Var(x))
}

// HoldsPart reports whether a variable is declared with such a part, or is given one by slicing.
func (p *Pass) HoldsPart(v *types.Var) bool {
	def, ok := p.Def(v)
	if !ok || v.Kind() == types.PackageVar {
		return false
	}
	var values []ast.Expr
	switch parent := def.Parent().Node().(type) {
	case *ast.RangeStmt:
		return p.IsPart(parent.X)
	case *ast.AssignStmt:
		values = parent.Rhs
	case *ast.ValueSpec:
		values = parent.Values
	}
	if len(values) > 0 && p.IsPart(values[min(def.ParentEdgeIndex(), len(values)-1)]) {
		return true
	}
	return slices.ContainsFunc(p.Uses(v), func(use Cursor) bool {
		return p.Access(use) == Assigned && Has[*ast.SliceExpr](use.Parent().Node())
	})
}
