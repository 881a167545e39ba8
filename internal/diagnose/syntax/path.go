package syntax

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/hone/hone/internal/source"
)

// A Path names a piece of data by the way to it from a variable, such as b.events or t.rows[i].
type Path struct {
	Root  *types.Var
	Steps []string     // ".field", AnyElement and anyEntry
	Keys  []*types.Var // the variables that choose those elements and entries
}

const (
	// AnyElement is the step into a slice or array.
	AnyElement = "[…]"
	anyEntry   = "[key]"
)

// maxDepth bounds how many aliases or calls a question is followed through.
const maxDepth = 4

// Valid reports whether p names anything.
func (p Path) Valid() bool { return p.Root != nil }

func (p Path) String() string { return p.Root.Name() + strings.Join(p.Steps, "") }

func (p Path) then(steps []string, keys ...*types.Var) Path {
	if !p.Valid() {
		return p
	}
	return Path{p.Root, slices.Concat(p.Steps, steps), slices.Concat(p.Keys, keys)}
}

// LeadsTo reports whether q is p or lies within it.
func (p Path) LeadsTo(q Path) bool {
	return p.Valid() && p.Root == q.Root && len(p.Steps) <= len(q.Steps) && slices.Equal(p.Steps, q.Steps[:len(p.Steps)])
}

// Equal reports whether two paths name the same data, whatever their keys.
func (p Path) Equal(q Path) bool { return p.LeadsTo(q) && len(p.Steps) == len(q.Steps) }

// PathOf returns the data that an expression stands for. It sees through aliases, getters and reslicing.
func (fn *Func) PathOf(e ast.Expr) Path { return pathWithin(fn, e, maxDepth) }

func pathWithin(fn *Func, e ast.Expr, depth int) Path {
	switch e := e.(type) {
	case *ast.Ident:
		return pathOfVar(fn, fn.VarOf(e), depth)
	case *ast.ParenExpr:
		return pathWithin(fn, e.X, depth)
	case *ast.StarExpr:
		return pathWithin(fn, e.X, depth)
	case *ast.SliceExpr:
		return pathWithin(fn, e.X, depth)
	case *ast.TypeAssertExpr:
		if call, ok := e.X.(*ast.CallExpr); ok && fn.PackageOf(call) == "sync/atomic" {
			return pathOfCall(fn, call, depth)
		}
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return pathWithin(fn, e.X, depth)
		}
	case *ast.SelectorExpr:
		if selection := fn.Info.Selections[e]; selection == nil {
			return pathOfVar(fn, fn.VarOf(e.Sel), 0)
		} else if selection.Kind() == types.FieldVal {
			return pathWithin(fn, e.X, depth).then([]string{"." + e.Sel.Name})
		}
	case *ast.IndexExpr:
		return pathWithin(fn, e.X, depth).then(elementStep(fn, e.X), fn.VarsIn(e.Index)...)
	case *ast.CallExpr:
		return pathOfCall(fn, e, depth)
	}
	return Path{}
}

func elementStep(fn *Func, collection ast.Expr) []string {
	if Is[*types.Map](fn.TypeOf(collection)) {
		return []string{anyEntry}
	}
	return []string{AnyElement}
}

func pathOfVar(fn *Func, v *types.Var, depth int) Path {
	if v == nil {
		return Path{}
	}
	if v.Kind() != types.LocalVar || depth == 0 {
		return Path{Root: v}
	}
	var alias Path
	switch value := fn.OnlyValue(v).(type) {
	case *ast.RangeStmt:
		if fn.VarOf(value.Value) == v {
			alias = pathWithin(fn, value.X, depth-1).then(elementStep(fn, value.X), v)
		}
	case *ast.SliceExpr: // a part is not the whole
	case ast.Expr:
		alias = pathWithin(fn, value, depth-1)
	}
	if alias.Valid() {
		return alias
	}
	return Path{Root: v}
}

// OnlyValue returns the expression or range statement that gives a local its value, if nothing else assigns to it.
func (fn *Func) OnlyValue(v *types.Var) ast.Node {
	if values := fn.ValuesOf(v); len(values) == 1 {
		return values[0]
	}
	return nil
}

// ValuesOf returns all that gives a local a value, in the order of the source.
func (fn *Func) ValuesOf(v *types.Var) []ast.Node {
	return Memo(fn, "values", func() map[*types.Var][]ast.Node { return valuesIn(fn) })[v]
}

func valuesIn(fn *Func) map[*types.Var][]ast.Node {
	values := map[*types.Var][]ast.Node{}
	add := func(target ast.Expr, value ast.Node) {
		if v := fn.VarOf(target); v != nil {
			values[v] = append(values[v], value)
		}
	}
	for c := range fn.Cursor.Preorder((*ast.AssignStmt)(nil), (*ast.RangeStmt)(nil), (*ast.IncDecStmt)(nil), (*ast.ValueSpec)(nil)) {
		switch n := c.Node().(type) {
		case *ast.AssignStmt:
			for i, lhs := range n.Lhs {
				add(lhs, n.Rhs[min(i, len(n.Rhs)-1)])
			}
		case *ast.ValueSpec:
			for i, name := range n.Names {
				if i < len(n.Values) {
					add(name, n.Values[i])
				} else {
					add(name, n)
				}
			}
		case *ast.RangeStmt:
			add(n.Key, n)
			add(n.Value, n)
		case *ast.IncDecStmt:
			add(n.X, n)
		}
	}
	return values
}

// pathOfCall sees through conversions, views such as maps.Keys(m) and buf.Bytes(), and getters.
func pathOfCall(fn *Func, call *ast.CallExpr, depth int) Path {
	args, name := fn.Operands(call), source.CalledName(call)
	if len(args) != 1 || depth == 0 {
		return Path{}
	}
	pkg := fn.PackageOf(call)
	switch {
	case fn.Info.Types[call.Fun].IsType(),
		(pkg == "slices" || pkg == "maps") && slices.Contains([]string{"All", "Keys", "Values", "Backward"}, name),
		(pkg == "bytes" || pkg == "strings") && (name == "Bytes" || name == "String"),
		pkg == "sync/atomic" && name == "Load" && IsCollectionOrHolder(fn.Info.TypeOf(call)),
		pkg == "container/list" && (name == "Front" || name == "Back"):
		return pathWithin(fn, args[0], depth)
	}
	getter := fn.Target(call)
	if getter == nil {
		return Path{}
	}
	var result Path
	for c, ret := range Within[*ast.ReturnStmt](getter.Cursor) {
		if len(ret.Results) != 1 {
			return Path{}
		}
		value := ret.Results[0]
		if getter.IsConstant(value) {
			continue
		}
		if iterator, ok := value.(*ast.FuncLit); ok {
			return ToCaller(iterated(getter, c, iterator), getter, fn, call)
		}
		p := pathWithin(getter, value, depth-1)
		if !p.Valid() || result.Valid() && !result.Equal(p) {
			return Path{}
		}
		result = p
	}
	return ToCaller(result, getter, fn, call)
}

// iterated returns the collection that an iterator, returned at c, goes through in a single loop.
func iterated(fn *Func, c Cursor, iterator *ast.FuncLit) Path {
	if len(iterator.Body.List) != 1 {
		return Path{}
	}
	loop, _ := c.FindNode(iterator.Body.List[0])
	if over, ok := loop.Node().(*ast.RangeStmt); ok && Is[*ast.CallExpr](over.X) {
		return Path{}
	}
	return fn.PathOf(fn.CollectionOf(loop))
}

// ToCaller rewrites a callee's path in its caller's terms. It is invalid if the data is the callee's own.
func ToCaller(p Path, callee, caller *Func, call *ast.CallExpr) Path {
	if !p.Valid() {
		return p
	}
	params, args := callee.Parameters(), caller.Operands(call)
	passed := map[*types.Var]ast.Expr{}
	for i := range min(len(params), len(args)) {
		passed[params[i]] = args[i]
	}
	var keys []*types.Var
	for _, key := range p.Keys {
		if arg := passed[key]; arg != nil {
			keys = append(keys, caller.VarsIn(arg)...)
		} else {
			keys = append(keys, key)
		}
	}
	if IsGlobal(p.Root) {
		return Path{p.Root, p.Steps, keys}
	}
	return caller.PathOf(passed[p.Root]).then(p.Steps, keys...)
}

// IsTail reports whether e, used at c, is only the part of a collection that
// follows some mark, as in rows[b.measured:]. Walking that is incremental work.
func (fn *Func) IsTail(e ast.Expr, at Cursor) bool {
	slice, ok := ast.Unparen(e).(*ast.SliceExpr)
	if !ok {
		return false
	}
	if slice.High != nil && fn.IsConstant(slice.High) || slice.Low != nil && slice.High != nil && !fn.IsConstant(slice.Low) {
		return true
	}
	return slice.Low != nil && !fn.IsConstant(slice.Low) && (!followsLoop(fn, slice.Low, at) || IsText(fn.Info.TypeOf(e)))
}

// IsText reports whether t is a string or a slice of bytes.
func IsText(t types.Type) bool {
	switch t := Underlying(t).(type) {
	case *types.Basic:
		return t.Info()&types.IsString != 0
	case *types.Slice:
		return types.Identical(t.Elem(), types.Typ[types.Byte])
	}
	return false
}

// IsLocal reports whether p starts at a local variable.
func IsLocal(p Path) bool { return p.Valid() && !IsParam(p.Root) && !IsGlobal(p.Root) }
