package evidence

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/hone/hone/internal/source"
)

// A path names a piece of data by the way to it from a variable, such as b.events or t.rows[i].
type path struct {
	root  *types.Var
	steps []string     // field names, anyElement and anyEntry
	keys  []*types.Var // the variables that choose those elements and entries
}

const (
	anyElement = "[…]" // of a slice or array
	anyEntry   = "[key]"
)

// maxDepth bounds how many aliases or calls a question is followed through.
const maxDepth = 4

func (p path) valid() bool { return p.root != nil }

func (p path) String() string {
	var b strings.Builder
	b.WriteString(p.root.Name())
	for _, step := range p.steps {
		if step != anyElement && step != anyEntry {
			b.WriteByte('.')
		}
		b.WriteString(step)
	}
	return b.String()
}

func (p path) then(steps []string, keys ...*types.Var) path {
	if !p.valid() {
		return p
	}
	return path{p.root, slices.Concat(p.steps, steps), slices.Concat(p.keys, keys)}
}

// leadsTo reports whether q is p or lies within it.
func (p path) leadsTo(q path) bool {
	return p.valid() && p.root == q.root && len(p.steps) <= len(q.steps) && slices.Equal(p.steps, q.steps[:len(p.steps)])
}

func (p path) equal(q path) bool { return p.leadsTo(q) && len(p.steps) == len(q.steps) }

// pathOf returns the data that an expression stands for. It sees through aliases, getters and reslicing.
func pathOf(fn *source.Func, e ast.Expr) path { return pathWithin(fn, e, maxDepth) }

func pathWithin(fn *source.Func, e ast.Expr, depth int) path {
	switch e := e.(type) {
	case *ast.Ident:
		return pathOfVar(fn, varOf(fn, e), depth)
	case *ast.ParenExpr:
		return pathWithin(fn, e.X, depth)
	case *ast.StarExpr:
		return pathWithin(fn, e.X, depth)
	case *ast.SliceExpr:
		return pathWithin(fn, e.X, depth)
	case *ast.TypeAssertExpr:
		if call, ok := e.X.(*ast.CallExpr); ok && packageOf(fn, call) == "sync/atomic" {
			return pathOfCall(fn, call, depth)
		}
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return pathWithin(fn, e.X, depth)
		}
	case *ast.SelectorExpr:
		if selection := fn.Info.Selections[e]; selection == nil {
			return pathOfVar(fn, varOf(fn, e.Sel), 0)
		} else if selection.Kind() == types.FieldVal {
			return pathWithin(fn, e.X, depth).then([]string{e.Sel.Name})
		}
	case *ast.IndexExpr:
		return pathWithin(fn, e.X, depth).then(elementStep(fn, e.X), varsIn(fn, e.Index)...)
	case *ast.CallExpr:
		return pathOfCall(fn, e, depth)
	}
	return path{}
}

func elementStep(fn *source.Func, collection ast.Expr) []string {
	if is[*types.Map](underlying(fn.Info.TypeOf(collection))) {
		return []string{anyEntry}
	}
	return []string{anyElement}
}

func pathOfVar(fn *source.Func, v *types.Var, depth int) path {
	if v == nil {
		return path{}
	}
	if v.Kind() != types.LocalVar || depth == 0 {
		return path{root: v}
	}
	var alias path
	switch value := onlyValue(fn, v).(type) {
	case *ast.RangeStmt:
		if varOf(fn, value.Value) == v {
			alias = pathWithin(fn, value.X, depth-1).then(elementStep(fn, value.X), v)
		}
	case *ast.SliceExpr: // a part is not the whole
	case ast.Expr:
		alias = pathWithin(fn, value, depth-1)
	}
	if alias.valid() {
		return alias
	}
	return path{root: v}
}

// onlyValue returns the expression or range statement that gives a local its value, if nothing else assigns to it.
func onlyValue(fn *source.Func, v *types.Var) ast.Node {
	if values := valuesOf(fn, v); len(values) == 1 {
		return values[0]
	}
	return nil
}

// valuesOf returns all that gives a local a value, in the order of the source.
func valuesOf(fn *source.Func, v *types.Var) []ast.Node {
	return source.Memo(fn, "values", func() map[*types.Var][]ast.Node { return valuesIn(fn) })[v]
}

func valuesIn(fn *source.Func) map[*types.Var][]ast.Node {
	values := map[*types.Var][]ast.Node{}
	add := func(target ast.Expr, value ast.Node) {
		if v := varOf(fn, target); v != nil {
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
func pathOfCall(fn *source.Func, call *ast.CallExpr, depth int) path {
	args, name := operands(fn, call), source.CalledName(call)
	if len(args) != 1 || depth == 0 {
		return path{}
	}
	pkg := packageOf(fn, call)
	switch {
	case fn.Info.Types[call.Fun].IsType(),
		(pkg == "slices" || pkg == "maps") && slices.Contains([]string{"All", "Keys", "Values", "Backward"}, name),
		(pkg == "bytes" || pkg == "strings") && (name == "Bytes" || name == "String"),
		pkg == "sync/atomic" && name == "Load" && isCollectionOrHolder(fn.Info.TypeOf(call)),
		pkg == "container/list" && (name == "Front" || name == "Back"):
		return pathWithin(fn, args[0], depth)
	}
	getter := fn.Code.FuncOf(calleeOf(fn, call))
	if getter == nil {
		return path{}
	}
	var result path
	for c := range getter.Cursor.Preorder((*ast.ReturnStmt)(nil)) {
		results := c.Node().(*ast.ReturnStmt).Results
		if len(results) != 1 {
			return path{}
		}
		if isConstant(getter, results[0]) {
			continue
		}
		value := results[0]
		if iterator, ok := value.(*ast.FuncLit); ok {
			return toCaller(iterated(getter, c, iterator), getter, fn, call)
		}
		p := pathWithin(getter, value, depth-1)
		if !p.valid() || result.valid() && !result.equal(p) {
			return path{}
		}
		result = p
	}
	return toCaller(result, getter, fn, call)
}

// iterated returns the collection that an iterator, returned at c, goes through in a single loop.
func iterated(fn *source.Func, c cursor, iterator *ast.FuncLit) path {
	if len(iterator.Body.List) != 1 {
		return path{}
	}
	loop, _ := c.FindNode(iterator.Body.List[0])
	if over, ok := loop.Node().(*ast.RangeStmt); ok && is[*ast.CallExpr](over.X) {
		return path{}
	}
	return pathOf(fn, collectionOf(fn, loop))
}

// toCaller rewrites a callee's path in its caller's terms. It is invalid if the data is the callee's own.
func toCaller(p path, callee, caller *source.Func, call *ast.CallExpr) path {
	if !p.valid() {
		return p
	}
	params, args := parameters(callee), operands(caller, call)
	argument := func(v *types.Var) ast.Expr {
		if i := slices.Index(params, v); i >= 0 && i < len(args) {
			return args[i]
		}
		return nil
	}
	var keys []*types.Var
	for _, key := range p.keys {
		if arg := argument(key); arg != nil {
			keys = append(keys, varsIn(caller, arg)...)
		} else {
			keys = append(keys, key)
		}
	}
	if isGlobal(p.root) {
		return path{p.root, p.steps, keys}
	}
	if arg := argument(p.root); arg != nil {
		return pathOf(caller, arg).then(p.steps, keys...)
	}
	return path{}
}

// outward rewrites a path of frame i in the terms of frame i+1.
func (s Stack) outward(p path, i int) path {
	inner, outer := s[i], s[i+1]
	if !p.valid() || isGlobal(p.root) && len(p.keys) == 0 {
		return p
	}
	if !outer.calls(inner) {
		return s.outOfClosure(p, i)
	}
	c, ok := outer.call()
	if !ok {
		return path{}
	}
	call := c.Node().(*ast.CallExpr)
	if at := slices.Index(parameters(inner.Func), p.root); at >= 0 && at < len(operands(outer.Func, call)) && isTail(outer.Func, operands(outer.Func, call)[at], c) {
		return path{}
	}
	return toCaller(p, inner.Func, outer.Func, call)
}

// outOfClosure is outward for an iterator, or for a closure that is called from the function that made it.
func (s Stack) outOfClosure(p path, i int) path {
	inner, outer := s[i], s[i+1]
	for _, c := range outer.On(outer.At) {
		if call, ok := c.Node().(*ast.CallExpr); ok && is[*ast.RangeStmt](c.Parent().Node()) && outer.Code.FuncOf(calleeOf(outer.Func, call)) == inner.Func {
			return toCaller(p, inner.Func, outer.Func, call)
		}
	}
	if receiver := boundReceiver(outer, inner); receiver != nil && p.root.Kind() == types.RecvVar {
		return pathOf(outer.Func, receiver).then(p.steps, p.keys...)
	}
	c, ok := inner.node()
	if !ok || inner.Func != outer.Func {
		return path{}
	}
	for lit := range c.Enclosing((*ast.FuncLit)(nil)) {
		if !holds(lit.Node(), p.root.Pos()) {
			return p
		}
		call, ok := outer.call()
		at := slices.Index(slices.Collect(inner.Info.TypeOf(lit.Node().(*ast.FuncLit)).(*types.Signature).Params().Variables()), p.root)
		if ok && outer.Callee.Nested != "" && at >= 0 && at < len(call.Node().(*ast.CallExpr).Args) {
			return pathOf(outer.Func, call.Node().(*ast.CallExpr).Args[at]).then(p.steps, p.keys...)
		}
		break
	}
	return path{}
}

// isTail reports whether e, used at c, is only the part of a collection that
// follows some mark, as in rows[b.measured:]. Walking that is incremental work.
func isTail(fn *source.Func, e ast.Expr, at cursor) bool {
	slice, ok := ast.Unparen(e).(*ast.SliceExpr)
	if !ok {
		return false
	}
	if slice.High != nil && isConstant(fn, slice.High) || slice.Low != nil && slice.High != nil && !isConstant(fn, slice.Low) {
		return true
	}
	return slice.Low != nil && !isConstant(fn, slice.Low) && (!followsLoop(fn, slice.Low, at) || isText(fn.Info.TypeOf(e)))
}

// isText reports whether t is a string or a slice of bytes.
func isText(t types.Type) bool {
	switch t := underlying(t).(type) {
	case *types.Basic:
		return t.Info()&types.IsString != 0
	case *types.Slice:
		return types.Identical(t.Elem(), types.Typ[types.Byte])
	}
	return false
}
