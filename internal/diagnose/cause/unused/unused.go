// Package unused finds work whose product a caller never reads.
package unused

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/source"
)

// A stack holds the user's frames of a sample, innermost first.
type stack syntax.Stack

// Find reports whether the stack's first line serves only to fill fields
// or results that the stack's callers never read.
func Find(frames syntax.Stack) (syntax.Claim, bool) {
	stack := stack(frames)
	at, ok := stack[0].Node()
	if !ok || len(stack) < 2 {
		return syntax.Claim{}, false
	}
	p := productOf(stack[0].Func, at)
	if p.effect || len(p.fields)+len(p.filled)+len(p.results) == 0 || !stack[1].Calls(stack[0]) {
		return syntax.Claim{}, false
	}
	call, expr := stack[1].Call()
	if expr == nil {
		return syntax.Claim{}, false
	}
	u := syntax.Claim{Reach: 1}
	var names []string
	for _, i := range p.results {
		if !isDiscarded(call, i) || p.signature.Results().Len() < 2 || p.fallible {
			return syntax.Claim{}, false
		}
		name := p.signature.Results().At(i).Name()
		if name == "" || name == "_" {
			name = p.fn.TypeName(p.signature.Results().At(i).Type())
		}
		names = append(names, fmt.Sprintf("result %d (%s)", i+1, name))
	}
	unread := slices.Clone(p.fields)
	for _, f := range p.fields {
		reach, read := stack.reads(f)
		if read {
			return syntax.Claim{}, false
		}
		u.Reach = max(u.Reach, reach)
	}
	for _, f := range p.filled {
		reach, read := stack.readsFilled(f)
		if read {
			return syntax.Claim{}, false
		}
		u.Reach, unread = max(u.Reach, reach), append(unread, f.field)
	}
	for _, f := range unread {
		names = append(names, p.fn.TypeName(f.owner)+"."+f.v.Name())
		if f.store.Position.Line != stack[0].At {
			u.Notes = append(u.Notes, f.store)
		}
	}
	u.Key = strings.Join(names, " and ")
	last, _ := stack[u.Reach].Call()
	u.Notes = append(u.Notes, stack[u.Reach].Notef(last.Node(), "never reads %s", u.Key))
	return u, true
}

func isDiscarded(call syntax.Cursor, result int) bool {
	switch n := call.Parent().Node().(type) {
	case *ast.ExprStmt:
		return true
	case *ast.AssignStmt:
		id, ok := n.Lhs[min(result, len(n.Lhs)-1)].(*ast.Ident)
		return ok && id.Name == "_" && len(n.Rhs) == 1
	}
	return false
}

// reads reports whether a field of what the first frame returns may be read, and how far out the value goes.
func (s stack) reads(f field) (reach int, read bool) {
	r := newReader(f)
	for depth := 1; depth < len(s); depth++ {
		call, expr := s[depth].Call()
		if expr == nil || !s[depth].Calls(s[depth-1]) {
			break
		}
		returned := r.follow(s[depth].Func, call, maxDepth)
		if r.read {
			break
		}
		if !returned {
			return depth, r.escaped && !r.overwritten
		}
	}
	return 0, true
}

// readsFilled is reads for a field that the first frame sets through a pointer. The struct must be a caller's own, and end there.
func (s stack) readsFilled(f filling) (reach int, read bool) {
	v := f.param
	for depth := 1; depth < len(s); depth++ {
		fn, i := s[depth].Func, slices.Index(s[depth-1].Parameters(), v)
		call, expr := s[depth].Call()
		if expr == nil || !s[depth].Calls(s[depth-1]) || i < 0 || i >= len(fn.Operands(call.Node().(*ast.CallExpr))) {
			break
		}
		arg := fn.Operands(call.Node().(*ast.CallExpr))[i]
		if address, ok := arg.(*ast.UnaryExpr); ok {
			arg = address.X
		}
		if v = fn.VarOf(arg); v == nil || slices.ContainsFunc(fn.ValuesOf(v), func(value ast.Node) bool {
			e, ok := value.(ast.Expr)
			return !syntax.Is[*ast.ValueSpec](value) && (!ok || !fn.IsFresh(e))
		}) {
			break
		}
		if syntax.IsParam(v) {
			continue
		}
		r := newReader(f.field, s[0].Func)
		return depth, v.Kind() != types.LocalVar || r.uses(fn, v, maxDepth) || r.read || r.escaped
	}
	return 0, true
}

// A reader follows a value that carries a field, looking for a read of that field.
type reader struct {
	field       field
	makers      []*syntax.Func // their own reads are part of making it
	seen        map[*types.Var]bool
	bound       map[*types.Var]callback // the functions that were passed along with the value
	read        bool
	escaped     bool // the value went where it cannot be followed
	kept        bool // it escaped into a variable or a channel that outlives the call
	overwritten bool // the field was given another value, which is then the one that escapes
}

func newReader(f field, makers ...*syntax.Func) *reader {
	return &reader{field: f, makers: makers, seen: map[*types.Var]bool{}, bound: map[*types.Var]callback{}}
}

// A callback is a function that a parameter stands for. A method value has its receiver already.
type callback struct {
	fn   *types.Func
	skip int
}

// carried reports whether a part of the value, of type t, may have the field. In generic code any part may.
func (r *reader) carried(t types.Type) bool {
	return carries(t, r.field.v, maxDepth+1) || isGeneric(t)
}

func isGeneric(t types.Type) bool {
	if container, ok := t.(interface{ Elem() types.Type }); ok {
		return isGeneric(container.Elem())
	}
	return syntax.Is[*types.TypeParam](t)
}

// bind notes the named functions among a call's arguments.
func (r *reader) bind(fn, callee *syntax.Func, call *ast.CallExpr) {
	for i, arg := range fn.Operands(call) {
		name, skip := ast.Unparen(arg), 0
		if sel, ok := name.(*ast.SelectorExpr); ok {
			if name = sel.Sel; fn.Info.Selections[sel] != nil && fn.Info.Selections[sel].Kind() == types.MethodVal {
				skip = 1
			}
		}
		if id, ok := name.(*ast.Ident); ok && i < len(callee.Parameters()) && syntax.Is[*types.Func](fn.Info.Uses[id]) {
			param, passed := callee.Parameters()[i], callback{fn.Info.Uses[id].(*types.Func), skip}
			// The callee is read only once, so it cannot be read with a second callback.
			if earlier, ok := r.bound[param]; ok && earlier != passed {
				r.read = true
			}
			r.bound[param] = passed
		}
	}
}

// follow looks at what is done with the value at c, and reports whether fn returns it.
func (r *reader) follow(fn *syntax.Func, c syntax.Cursor, depth int) (returned bool) {
	parent := c.Parent()
	kind, i := c.ParentEdge()
	switch n := parent.Node().(type) {
	case *ast.SelectorExpr:
		return r.selected(fn, parent, depth)
	case *ast.ParenExpr, *ast.StarExpr, *ast.UnaryExpr, *ast.SliceExpr, *ast.IndexExpr:
		return r.follow(fn, parent, depth)
	case *ast.KeyValueExpr:
		return r.into(fn, parent.Parent(), depth)
	case *ast.CompositeLit:
		return r.into(fn, parent, depth)
	case *ast.BinaryExpr:
		r.read = r.read || !fn.IsZero(n.X) && !fn.IsZero(n.Y)
	case *ast.CallExpr:
		if kind == edge.CallExpr_Fun {
			r.escaped = true
			return false
		}
		if fn.ReceiverOf(n) != nil {
			i++
		}
		return r.passed(fn, parent, i, depth)
	case *ast.AssignStmt:
		for j, lhs := range n.Lhs {
			tuple, isTuple := fn.Info.TypeOf(c.Node().(ast.Expr)).(*types.Tuple)
			if kind == edge.AssignStmt_Rhs && (isTuple && r.carried(tuple.At(j).Type()) || !isTuple && i == j) {
				returned = r.stored(fn, lhs, depth) || returned
			}
		}
	case *ast.ValueSpec:
		for _, name := range n.Names {
			returned = r.carried(fn.Info.TypeOf(name)) && r.stored(fn, name, depth) || returned
			r.escaped = r.escaped || types.IsInterface(fn.Info.TypeOf(name)) && !syntax.IsError(fn.Info.TypeOf(name))
		}
	case *ast.RangeStmt:
		return n.Value != nil && r.stored(fn, n.Value, depth)
	case *ast.ReturnStmt:
		if inClosure(c) {
			r.escaped = true
			return false
		}
		r.escaped = r.escaped || !r.carried(fn.Info.Defs[fn.Decl().Name].Type().(*types.Signature).Results())
		return true
	case *ast.SendStmt:
		r.escaped, r.kept = true, true
	case *ast.ExprStmt:
	default:
		r.escaped = true
	}
	return returned
}

// into follows a value into a larger one.
func (r *reader) into(fn *syntax.Func, c syntax.Cursor, depth int) bool {
	if !r.carried(fn.Info.TypeOf(c.Node().(ast.Expr))) {
		r.escaped = true
		return false
	}
	return r.follow(fn, c, depth)
}

func (r *reader) selected(fn *syntax.Func, c syntax.Cursor, depth int) bool {
	sel := c.Node().(*ast.SelectorExpr)
	v, isField := fn.Info.Uses[sel.Sel].(*types.Var)
	switch {
	case !isField && c.ParentEdgeKind() == edge.CallExpr_Fun:
		return r.passed(fn, c.Parent(), 0, depth)
	case !isField:
		r.escaped = true
	case sameField(v, r.field.v) && isAssigned(c):
		r.overwritten = true
	case sameField(v, r.field.v):
		r.read = r.read || !slices.Contains(r.makers, fn)
	case r.carried(v.Type()):
		return r.follow(fn, c, depth)
	}
	return false
}

// stored follows a value into a variable.
func (r *reader) stored(fn *syntax.Func, target ast.Expr, depth int) bool {
	if id, ok := target.(*ast.Ident); ok && id.Name == "_" {
		return false
	}
	v := fn.VarOf(target)
	if v == nil {
		if v = fn.PathOf(target).Root; v != nil && (syntax.IsParam(v) || !fn.IsMadeHere(v)) {
			v = nil
		}
	}
	if v == nil || syntax.IsGlobal(v) || !r.carried(v.Type()) {
		r.escaped, r.kept = true, r.kept || v == nil || syntax.IsGlobal(v)
		return false
	}
	return r.uses(fn, v, depth) || v.Kind() == types.ResultVar
}

func (r *reader) uses(fn *syntax.Func, v *types.Var, depth int) (returned bool) {
	if r.seen[v] {
		return false
	}
	r.seen[v] = true
	for c := range fn.Cursor.Preorder((*ast.Ident)(nil)) {
		if fn.Info.Uses[c.Node().(*ast.Ident)] == v {
			returned = r.follow(fn, c, depth) || returned
		}
	}
	return returned
}

// passed follows a value that is operand i of a call.
func (r *reader) passed(fn *syntax.Func, c syntax.Cursor, i, depth int) bool {
	call := c.Node().(*ast.CallExpr)
	pkg, name := fn.PackageOf(call), source.CalledName(call)
	switch {
	case fn.Builtin(call, "len", "cap", "clear", "delete") != nil, pkg == "sync" && name == "Put":
	case fn.Builtin(call, "copy") != nil:
		return r.stored(fn, call.Args[0], depth)
	case fn.Builtin(call, "append") != nil || fn.Info.Types[call.Fun].IsType():
		return r.into(fn, c, depth)
	case pkg == "slices" || pkg == "sort" || pkg == "maps":
		return r.rearranged(fn, c, depth)
	case pkg == "encoding/json" && r.hiddenFromJSON():
	default:
		return r.entered(fn, c, i, depth)
	}
	return false
}

// entered follows operand i of a call into the user's function that it calls.
func (r *reader) entered(fn *syntax.Func, c syntax.Cursor, i, depth int) bool {
	call := c.Node().(*ast.CallExpr)
	target := fn.CalleeOf(call)
	if callback, ok := r.bound[fn.VarOf(call.Fun)]; ok {
		target, i = callback.fn, i+callback.skip
	}
	if i == 0 && target != nil && target.Signature().Recv() != nil {
		if receiver := target.Signature().Recv().Type(); !types.IsInterface(receiver) && !r.carried(receiver) {
			return false // a method of an embedded type, which sees only its own part
		}
	}
	if r.read {
		return false
	}
	callee := syntax.FuncOf(fn.Code.Fetch(target))
	if callee == nil || depth == 0 || i >= len(callee.Parameters()) || !r.carried(callee.Parameters()[i].Type()) {
		r.escaped = true
		return false
	}
	r.bind(fn, callee, call)
	r.uses(callee, callee.Parameters()[i], depth-1)
	return r.carried(fn.Info.TypeOf(call)) && r.follow(fn, c, depth)
}

// rearranged follows a collection through a function such as slices.SortFunc, which looks at items only through its callback.
func (r *reader) rearranged(fn *syntax.Func, c syntax.Cursor, depth int) bool {
	call := c.Node().(*ast.CallExpr)
	lit, hasCallback := call.Args[len(call.Args)-1].(*ast.FuncLit)
	if hasCallback {
		for param := range fn.Info.TypeOf(lit).(*types.Signature).Params().Variables() {
			if r.carried(param.Type()) {
				r.uses(fn, param, depth)
			}
		}
	} else if !slices.Contains([]string{"Clone", "Reverse", "Clip", "Grow", "Delete", "Insert", "Concat"}, source.CalledName(call)) {
		r.escaped = true
	}
	return r.carried(fn.Info.TypeOf(call)) && r.follow(fn, c, depth)
}

func (r *reader) hiddenFromJSON() bool {
	s, ok := syntax.Underlying(r.field.owner).(*types.Struct)
	for i := 0; ok && i < s.NumFields(); i++ {
		if sameField(s.Field(i), r.field.v) {
			return !token.IsExported(r.field.v.Name()) || reflect.StructTag(s.Tag(i)).Get("json") == "-"
		}
	}
	return false
}

const maxDepth = 4
