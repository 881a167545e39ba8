package syntax

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/source"
)

// smallCount is the most items that a loop or table can have and still count as constant work.
const smallCount = 64

// LoopsAround returns the loops that repeat c, innermost first. A loop repeats neither its own range expression nor its first clause.
func LoopsAround(c Cursor) []Cursor {
	var loops []Cursor
	for loop := range c.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		var once ast.Node
		switch n := loop.Node().(type) {
		case *ast.ForStmt:
			once = n.Init
		case *ast.RangeStmt:
			once = n.X
		}
		if loop != c && (once == nil || !Holds(once, c.Node().Pos())) {
			loops = append(loops, loop)
		}
	}
	return loops
}

// IsLoop reports whether n is a for statement of either kind.
func IsLoop(n ast.Node) bool { return Is[*ast.ForStmt](n) || Is[*ast.RangeStmt](n) }

// BodyOf returns the body of a loop.
func BodyOf(loop ast.Node) *ast.BlockStmt {
	if n, ok := loop.(*ast.ForStmt); ok {
		return n.Body
	}
	return loop.(*ast.RangeStmt).Body
}

// CounterOf returns the variable that a loop steps by one, or nil.
func (fn *Func) CounterOf(loop ast.Node) *types.Var {
	switch n := loop.(type) {
	case *ast.RangeStmt:
		return fn.VarOf(n.Key)
	case *ast.ForStmt:
		post, ok := n.Post.(*ast.IncDecStmt)
		if !ok {
			return nil
		}
		jumps := func(value ast.Node) bool { return Holds(n.Body, value.Pos()) && !Is[*ast.IncDecStmt](value) }
		if v := fn.VarOf(post.X); v != nil && !slices.ContainsFunc(fn.ValuesOf(v), jumps) {
			return v
		}
	}
	return nil
}

// followsLoop reports whether e depends on the counter of a loop around at, as i+1 does in a triangular loop.
func followsLoop(fn *Func, e ast.Expr, at Cursor) bool {
	vars := fn.VarsIn(e)
	return slices.ContainsFunc(LoopsAround(at), func(loop Cursor) bool {
		return slices.Contains(vars, fn.CounterOf(loop.Node()))
	})
}

// LengthIn returns the x of the first len(x), x.Len() or count of x's runes in e, which may be behind a local.
func (fn *Func) LengthIn(e ast.Node) ast.Expr {
	if e == nil {
		return nil
	}
	for n := range ast.Preorder(e) {
		if v := fn.VarOf(n); v != nil && v.Kind() == types.LocalVar {
			if value, ok := fn.OnlyValue(v).(*ast.CallExpr); ok {
				n = value
			}
		}
		if call := fn.Builtin(n, "len"); call != nil {
			return call.Args[0]
		}
		if call, ok := n.(*ast.CallExpr); ok && source.CalledName(call) == "Len" && fn.ReceiverOf(call) != nil {
			return fn.ReceiverOf(call)
		}
		if call, ok := n.(*ast.CallExpr); ok && fn.PackageOf(call) == "unicode/utf8" && HasAnyPrefix(source.CalledName(call), "RuneCount") {
			return call.Args[0]
		}
	}
	return nil
}

// CollectionOf returns what a loop walks from end to end, or nil if it skips about or resumes from a mark.
func (fn *Func) CollectionOf(loop Cursor) ast.Expr {
	switch n := loop.Node().(type) {
	case *ast.RangeStmt:
		switch t := fn.TypeOf(n.X).(type) {
		case *types.Chan:
			return nil
		case *types.Basic:
			if t.Info()&types.IsInteger != 0 {
				return boundedBy(fn, loop, n.X)
			}
		}
		if fn.IsTail(n.X, loop) {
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
			if cond, ok := n.Cond.(*ast.BinaryExpr); ok && cond.Op == token.LSS && Is[*ast.BinaryExpr](cond.X) && !fn.IsConstant(cond.X.(*ast.BinaryExpr).Y) {
				return nil // i+run < len(x) resumes from i
			}
			if fn.IsConstant(start) || followsLoop(fn, start, loop) {
				return boundedBy(fn, loop, n.Cond)
			}
		case *ast.AssignStmt: // for e := list.head; e != nil; e = e.next
			if v := fn.VarOf(post.Lhs[0]); v != nil && Is[*types.Pointer](Underlying(v.Type())) && slices.Contains(fn.VarsIn(post.Rhs[0]), v) {
				return start
			}
		}
	}
	return nil
}

// chased returns the start of the list that a loop follows with a statement such as n = n.next.
func chased(fn *Func, loop *ast.ForStmt) ast.Expr {
	for _, stmt := range append(slices.Clip(loop.Body.List), loop.Post) {
		if assign, ok := stmt.(*ast.AssignStmt); ok {
			if head, link := fn.ListOf(fn.VarOf(assign.Lhs[0])); link != nil && link == assign.Rhs[0] {
				return head
			}
		}
	}
	return nil
}

// ListOf returns the first node and the link, n.next or n.Next, if a local is only ever given those two values.
func (fn *Func) ListOf(v *types.Var) (head ast.Expr, link *ast.SelectorExpr) {
	values := fn.ValuesOf(v)
	if len(values) != 2 {
		return nil, nil
	}
	head, isExpr := values[0].(ast.Expr)
	next := values[1]
	if call, ok := next.(*ast.CallExpr); ok && fn.PackageOf(call) == "container/list" {
		next = call.Fun
	}
	link, isLink := next.(*ast.SelectorExpr)
	if !isExpr || !isLink || fn.VarOf(link.X) != v {
		return nil, nil
	}
	return head, link
}

// boundedBy returns the collection whose length a counting loop runs to.
func boundedBy(fn *Func, loop Cursor, bound ast.Expr) ast.Expr {
	if collection := fn.LengthIn(bound); collection != nil {
		return collection
	}
	if !followsLoop(fn, bound, loop) {
		return nil
	}
	for c := range loop.Preorder((*ast.IndexExpr)(nil)) {
		if index := c.Node().(*ast.IndexExpr); fn.VarOf(index.Index) != nil && fn.VarOf(index.Index) == fn.CounterOf(loop.Node()) {
			return index.X
		}
	}
	return nil
}

// IsSmallConstant reports whether e is a constant no greater than smallCount.
func (fn *Func) IsSmallConstant(e ast.Expr) bool {
	value := fn.Info.Types[e].Value
	if value == nil || value.Kind() != constant.Int {
		return false
	}
	n, exact := constant.Int64Val(value)
	return exact && n <= smallCount
}

// IsSmallTable reports whether a collection's few items are all written in the source.
func (fn *Func) IsSmallTable(e ast.Expr) bool {
	if slice, ok := ast.Unparen(e).(*ast.SliceExpr); ok {
		e = slice.X
	}
	if array, ok := fn.TypeOf(e).(*types.Array); ok {
		return array.Len() <= smallCount
	}
	value := ast.Node(e)
	if p := fn.PathOf(e); p.Valid() && len(p.Steps) == 0 {
		value = cmp.Or[ast.Node](fn.InitialValue(p.Root), fn.OnlyValue(p.Root))
	}
	lit, ok := value.(*ast.CompositeLit)
	return fn.IsConstant(e) || ok && len(lit.Elts) > 0 && len(lit.Elts) <= smallCount
}

// DescribeLoop returns the words for one turn of a loop, such as "each of payments".
func (fn *Func) DescribeLoop(loop Cursor) string {
	if collection := fn.CollectionOf(loop); collection != nil {
		return "each item of " + Text(collection)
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
	if bound != nil && fn.IsConstant(bound) {
		return "each of " + fn.Info.Types[bound].Value.String() + " turns of a loop"
	}
	return "each turn of a loop"
}

// ChangesIn reports whether a path can name other data in each turn of a loop.
// Appending to a collection or deleting from it leaves it the same collection.
func (fn *Func) ChangesIn(p Path, loop Cursor) bool {
	for _, v := range append([]*types.Var{p.Root}, p.Keys...) {
		if !IsGlobal(v) && (Holds(loop.Node(), v.Pos()) || !Holds(fn.Cursor.Node(), v.Pos())) {
			return true
		}
	}
	for c := range loop.Preorder((*ast.AssignStmt)(nil), (*ast.IncDecStmt)(nil)) {
		if step, ok := c.Node().(*ast.IncDecStmt); ok {
			if slices.Contains(p.Keys, fn.VarOf(step.X)) {
				return true
			}
			continue
		}
		assign := c.Node().(*ast.AssignStmt)
		for i, lhs := range assign.Lhs {
			replaced := assign.Tok != token.DEFINE && fn.PathOf(lhs).LeadsTo(p) && !keepsItems(fn, assign.Rhs[min(i, len(assign.Rhs)-1)], p)
			if replaced || slices.Contains(p.Keys, fn.VarOf(lhs)) {
				return true
			}
		}
	}
	return false
}

// keepsItems reports whether a new value for p is its old one with a few items more or fewer.
func keepsItems(fn *Func, value ast.Expr, p Path) bool {
	switch value := ast.Unparen(value).(type) {
	case *ast.SliceExpr:
		return !IsText(fn.Info.TypeOf(value)) && fn.PathOf(value).Equal(p) && (value.High == nil || !fn.IsConstant(value.High)) && (value.Low == nil || fn.IsConstant(value.Low))
	case *ast.CallExpr:
		return slices.ContainsFunc(value.Args, func(arg ast.Expr) bool { return fn.PathOf(arg).Equal(p) && !fn.IsEmptied(arg) })
	}
	return false
}

// IsEmptied reports whether e is x[:0].
func (fn *Func) IsEmptied(e ast.Expr) bool {
	slice, ok := ast.Unparen(e).(*ast.SliceExpr)
	return ok && slice.High != nil && fn.IsZero(slice.High)
}

// IsZero reports whether e is nil, 0 or "".
func (fn *Func) IsZero(e ast.Expr) bool {
	tv := fn.Info.Types[e]
	return tv.IsNil() || tv.Value != nil && (tv.Value.String() == "0" || tv.Value.String() == `""`)
}

// StopsLoop reports whether a branch ends the loop with something found, rather than with an error.
func (fn *Func) StopsLoop(guard *ast.IfStmt) bool {
	if len(guard.Body.List) == 0 {
		return false
	}
	switch last := guard.Body.List[len(guard.Body.List)-1].(type) {
	case *ast.ReturnStmt:
		n := len(last.Results)
		return n == 0 || !Is[*ast.CallExpr](last.Results[n-1]) || n == 1 && !IsError(fn.Info.TypeOf(last.Results[0])) && !Is[*types.Tuple](fn.TypeOf(last.Results[0]))
	case *ast.BranchStmt:
		return last.Tok == token.BREAK || last.Label != nil
	}
	return false
}

// IsNegation reports whether n is !x. A loop that stops at that wants all of its items to pass.
func IsNegation(n ast.Node) bool {
	not, ok := n.(*ast.UnaryExpr)
	return ok && not.Op == token.NOT
}

// IsRoutineCheck reports whether a condition only asks whether something is empty or has failed.
func (fn *Func) IsRoutineCheck(cond ast.Expr) bool {
	compare, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if ok && (compare.Op == token.LOR || compare.Op == token.LAND) {
		return fn.IsRoutineCheck(compare.X) && fn.IsRoutineCheck(compare.Y)
	}
	return ok && fn.IsZero(compare.Y)
}

// IsFresh reports whether e is an empty or new collection.
func (fn *Func) IsFresh(e ast.Expr) bool {
	if unary, ok := e.(*ast.UnaryExpr); ok {
		e = unary.X
	}
	if call := fn.Builtin(e, "append"); call != nil {
		return fn.IsEmptied(call.Args[0]) && !dropsFirstItems(fn, call)
	}
	return fn.IsZero(e) || fn.IsEmptied(e) || Is[*ast.CompositeLit](e) || fn.Builtin(e, "make", "new") != nil
}

// dropsFirstItems recognizes append(x[:0], x[1:]...), which keeps nearly all of x.
func dropsFirstItems(fn *Func, call *ast.CallExpr) bool {
	rest, ok := call.Args[len(call.Args)-1].(*ast.SliceExpr)
	return ok && rest.Low != nil && rest.High == nil && fn.IsConstant(rest.Low) && fn.PathOf(rest).Equal(fn.PathOf(call.Args[0]))
}

// NameLoop returns the words for a loop, such as "the loop over payments".
func (fn *Func) NameLoop(loop Cursor) string {
	if collection := fn.CollectionOf(loop); collection != nil && Text(collection) != "it" { // which would be read as the word
		return "the loop over " + Text(collection)
	}
	return fmt.Sprintf("the loop at line %d", fn.Line(loop.Node().Pos()))
}

// Repeats reports whether the code at c can run again in a later turn of a loop around it. It cannot in a branch that ends by leaving.
func Repeats(loop, c Cursor) bool {
	for block := range c.Enclosing((*ast.BlockStmt)(nil), (*ast.CaseClause)(nil)) {
		if !loop.Contains(block) {
			break
		}
		last, _ := block.LastChild()
		if !last.Valid() || block.Node() == BodyOf(loop.Node()) {
			continue
		}
		branch, isBranch := last.Node().(*ast.BranchStmt)
		breaks := isBranch && branch.Tok == token.BREAK && block.Parent().Parent().Node() == BodyOf(loop.Node())
		if breaks || Is[*ast.ReturnStmt](last.Node()) && ClosureAround(last) == ClosureAround(loop) {
			return false
		}
	}
	return true
}
