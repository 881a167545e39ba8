package evidence

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/source"
)

// smallCount is the most items that a loop or table can have and still count as constant work.
const smallCount = 64

// loopsAround returns the loops that repeat c, innermost first. A loop repeats neither its own range expression nor its first clause.
func loopsAround(c cursor) []cursor {
	var loops []cursor
	for loop := range c.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		var once ast.Node
		switch n := loop.Node().(type) {
		case *ast.ForStmt:
			once = n.Init
		case *ast.RangeStmt:
			once = n.X
		}
		if loop != c && (once == nil || !holds(once, c.Node().Pos())) {
			loops = append(loops, loop)
		}
	}
	return loops
}

func isLoop(n ast.Node) bool { return is[*ast.ForStmt](n) || is[*ast.RangeStmt](n) }

func bodyOf(loop ast.Node) *ast.BlockStmt {
	if n, ok := loop.(*ast.ForStmt); ok {
		return n.Body
	}
	return loop.(*ast.RangeStmt).Body
}

// counterOf returns the variable that a loop steps by one, or nil.
func counterOf(fn *source.Func, loop ast.Node) *types.Var {
	switch n := loop.(type) {
	case *ast.RangeStmt:
		return varOf(fn, n.Key)
	case *ast.ForStmt:
		post, ok := n.Post.(*ast.IncDecStmt)
		if !ok {
			return nil
		}
		jumps := func(value ast.Node) bool { return holds(n.Body, value.Pos()) && !is[*ast.IncDecStmt](value) }
		if v := varOf(fn, post.X); v != nil && !slices.ContainsFunc(valuesOf(fn, v), jumps) {
			return v
		}
	}
	return nil
}

// followsLoop reports whether e depends on the counter of a loop around at, as i+1 does in a triangular loop.
func followsLoop(fn *source.Func, e ast.Expr, at cursor) bool {
	vars := varsIn(fn, e)
	return slices.ContainsFunc(loopsAround(at), func(loop cursor) bool {
		return slices.Contains(vars, counterOf(fn, loop.Node()))
	})
}

// lengthIn returns the x of the first len(x), x.Len() or count of x's runes in e, which may be behind a local.
func lengthIn(fn *source.Func, e ast.Node) ast.Expr {
	if e == nil {
		return nil
	}
	for n := range ast.Preorder(e) {
		if v := varOf(fn, n); v != nil && v.Kind() == types.LocalVar {
			if value, ok := onlyValue(fn, v).(*ast.CallExpr); ok {
				n = value
			}
		}
		if call := builtinCall(fn, n, "len"); call != nil {
			return call.Args[0]
		}
		if call, ok := n.(*ast.CallExpr); ok && source.CalledName(call) == "Len" && receiverOf(fn, call) != nil {
			return receiverOf(fn, call)
		}
		if call, ok := n.(*ast.CallExpr); ok && packageOf(fn, call) == "unicode/utf8" && hasAnyPrefix(source.CalledName(call), "RuneCount") {
			return call.Args[0]
		}
	}
	return nil
}

// collectionOf returns what a loop walks from end to end, or nil if it skips about or resumes from a mark.
func collectionOf(fn *source.Func, loop cursor) ast.Expr {
	switch n := loop.Node().(type) {
	case *ast.RangeStmt:
		switch t := underlying(fn.Info.TypeOf(n.X)).(type) {
		case *types.Chan:
			return nil
		case *types.Basic:
			if t.Info()&types.IsInteger != 0 {
				return boundedBy(fn, loop, n.X)
			}
		}
		if isTail(fn, n.X, loop) {
			return nil
		}
		return n.X
	case *ast.ForStmt:
		init, ok := n.Init.(*ast.AssignStmt)
		if !ok || n.Cond == nil {
			return chased(fn, n)
		}
		start := init.Rhs[0]
		switch post := n.Post.(type) {
		case *ast.IncDecStmt:
			if post.Tok == token.DEC {
				return boundedBy(fn, loop, start)
			}
			if cond, ok := n.Cond.(*ast.BinaryExpr); ok && cond.Op == token.LSS && is[*ast.BinaryExpr](cond.X) && !isConstant(fn, cond.X.(*ast.BinaryExpr).Y) {
				return nil // i+run < len(x) resumes from i
			}
			if isConstant(fn, start) || followsLoop(fn, start, loop) {
				return boundedBy(fn, loop, n.Cond)
			}
		case *ast.AssignStmt: // for e := list.head; e != nil; e = e.next
			if v := varOf(fn, post.Lhs[0]); v != nil && is[*types.Pointer](underlying(v.Type())) && slices.Contains(varsIn(fn, post.Rhs[0]), v) {
				return start
			}
		}
	}
	return nil
}

// chased returns the start of the list that a loop follows with a statement such as n = n.next.
func chased(fn *source.Func, loop *ast.ForStmt) ast.Expr {
	for _, stmt := range append(slices.Clip(loop.Body.List), loop.Post) {
		if assign, ok := stmt.(*ast.AssignStmt); ok {
			if head, link := listOf(fn, varOf(fn, assign.Lhs[0])); link != nil && link == assign.Rhs[0] {
				return head
			}
		}
	}
	return nil
}

// sought returns the start of the list along which a loop takes a given number of steps, and that number.
func sought(fn *source.Func, loop ast.Node) (head, steps ast.Expr) {
	switch n := loop.(type) {
	case *ast.RangeStmt:
		if is[*types.Basic](underlying(fn.Info.TypeOf(n.X))) && !isText(fn.Info.TypeOf(n.X)) {
			steps = n.X
		}
	case *ast.ForStmt:
		if is[*ast.IncDecStmt](n.Post) {
			steps = n.Cond
		}
	}
	if steps == nil {
		return nil, nil
	}
	for _, stmt := range bodyOf(loop).List {
		if assign, ok := stmt.(*ast.AssignStmt); ok {
			if head, link := listOf(fn, varOf(fn, assign.Lhs[0])); link != nil && assign.Rhs[0].Pos() == link.Pos() {
				return head, steps
			}
		}
	}
	return nil, nil
}

// listOf returns the first node and the link, n.next or n.Next, if a local is only ever given those two values.
func listOf(fn *source.Func, v *types.Var) (head ast.Expr, link *ast.SelectorExpr) {
	values := valuesOf(fn, v)
	if len(values) != 2 {
		return nil, nil
	}
	head, isExpr := values[0].(ast.Expr)
	next := values[1]
	if call, ok := next.(*ast.CallExpr); ok && packageOf(fn, call) == "container/list" {
		next = call.Fun
	}
	link, isLink := next.(*ast.SelectorExpr)
	if !isExpr || !isLink || varOf(fn, link.X) != v {
		return nil, nil
	}
	return head, link
}

// boundedBy returns the collection whose length a counting loop runs to.
func boundedBy(fn *source.Func, loop cursor, bound ast.Expr) ast.Expr {
	if collection := lengthIn(fn, bound); collection != nil {
		return collection
	}
	if !followsLoop(fn, bound, loop) {
		return nil
	}
	for c := range loop.Preorder((*ast.IndexExpr)(nil)) {
		if index := c.Node().(*ast.IndexExpr); varOf(fn, index.Index) != nil && varOf(fn, index.Index) == counterOf(fn, loop.Node()) {
			return index.X
		}
	}
	return nil
}

// isSmallConstant reports whether e is a constant no greater than smallCount.
func isSmallConstant(fn *source.Func, e ast.Expr) bool {
	value := fn.Info.Types[e].Value
	if value == nil || value.Kind() != constant.Int {
		return false
	}
	n, exact := constant.Int64Val(value)
	return exact && n <= smallCount
}

// isSmallTable reports whether a collection's few items are all written in the source.
func isSmallTable(fn *source.Func, e ast.Expr) bool {
	if slice, ok := ast.Unparen(e).(*ast.SliceExpr); ok {
		e = slice.X
	}
	if array, ok := underlying(fn.Info.TypeOf(e)).(*types.Array); ok {
		return array.Len() <= smallCount
	}
	value := ast.Node(e)
	if p := pathOf(fn, e); p.valid() && len(p.steps) == 0 {
		value = onlyValue(fn, p.root)
		for _, init := range fn.Info.InitOrder {
			if len(init.Lhs) == 1 && init.Lhs[0] == p.root {
				value = init.Rhs
			}
		}
	}
	lit, ok := value.(*ast.CompositeLit)
	return isConstant(fn, e) || ok && len(lit.Elts) > 0 && len(lit.Elts) <= smallCount
}

// growsWithInput reports whether the number of a loop's turns depends on the data. A loop that serves requests for ever does not.
func growsWithInput(fn *source.Func, loop ast.Node) bool {
	switch n := loop.(type) {
	case *ast.RangeStmt:
		if isConstant(fn, n.X) {
			return !isSmallConstant(fn, n.X)
		}
		return !is[*types.Chan](underlying(fn.Info.TypeOf(n.X))) && !isSmallTable(fn, n.X)
	case *ast.ForStmt:
		if cond, ok := n.Cond.(*ast.BinaryExpr); ok && (cond.Op == token.LSS || cond.Op == token.LEQ) {
			return !isSmallConstant(fn, cond.Y)
		}
		return n.Cond != nil
	}
	return false
}

// describeLoop returns the words for one turn of a loop, such as "each of payments".
func describeLoop(fn *source.Func, loop cursor) string {
	if collection := collectionOf(fn, loop); collection != nil {
		return "each item of " + text(collection)
	}
	var bound ast.Expr
	switch n := loop.Node().(type) {
	case *ast.RangeStmt:
		bound = n.X
	case *ast.ForStmt:
		if cond, ok := n.Cond.(*ast.BinaryExpr); ok && cond.Op == token.LSS {
			bound = cond.Y
		}
	}
	if bound != nil && isConstant(fn, bound) {
		return "each of " + fn.Info.Types[bound].Value.String() + " turns of a loop"
	}
	return "each turn of a loop"
}

// changesIn reports whether a path can name other data in each turn of a loop.
// Appending to a collection or deleting from it leaves it the same collection.
func changesIn(fn *source.Func, p path, loop cursor) bool {
	for _, v := range append([]*types.Var{p.root}, p.keys...) {
		if !isGlobal(v) && (holds(loop.Node(), v.Pos()) || !holds(fn.Cursor.Node(), v.Pos())) {
			return true
		}
	}
	for c := range loop.Preorder((*ast.AssignStmt)(nil), (*ast.IncDecStmt)(nil)) {
		if step, ok := c.Node().(*ast.IncDecStmt); ok {
			if slices.Contains(p.keys, varOf(fn, step.X)) {
				return true
			}
			continue
		}
		assign := c.Node().(*ast.AssignStmt)
		for i, lhs := range assign.Lhs {
			replaced := assign.Tok != token.DEFINE && pathOf(fn, lhs).leadsTo(p) && !keepsItems(fn, assign.Rhs[min(i, len(assign.Rhs)-1)], p)
			if replaced || slices.Contains(p.keys, varOf(fn, lhs)) {
				return true
			}
		}
	}
	return false
}

// keepsItems reports whether a new value for p is its old one with a few items more or fewer.
func keepsItems(fn *source.Func, value ast.Expr, p path) bool {
	switch value := ast.Unparen(value).(type) {
	case *ast.SliceExpr:
		return !isText(fn.Info.TypeOf(value)) && pathOf(fn, value).equal(p) && (value.High == nil || !isConstant(fn, value.High)) && (value.Low == nil || isConstant(fn, value.Low))
	case *ast.CallExpr:
		return slices.ContainsFunc(value.Args, func(arg ast.Expr) bool { return pathOf(fn, arg).equal(p) && !isEmptied(fn, arg) })
	}
	return false
}

// isEmptied reports whether e is x[:0].
func isEmptied(fn *source.Func, e ast.Expr) bool {
	slice, ok := ast.Unparen(e).(*ast.SliceExpr)
	return ok && slice.High != nil && isZero(fn, slice.High)
}

func isZero(fn *source.Func, e ast.Expr) bool {
	tv := fn.Info.Types[e]
	return tv.IsNil() || tv.Value != nil && (tv.Value.String() == "0" || tv.Value.String() == `""`)
}
