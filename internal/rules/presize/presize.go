package presize

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the presize rule.
var Rule = rule.New("presize", report.Growth, run)

// A filling is a loop that adds to one slice or map.
type filling struct {
	*rule.Pass
	e      *rule.Edit
	loop   rule.Cursor
	target ast.Expr
	root   *types.Var    // the variable that target is, or is a field of
	adds   []rule.Cursor // the statements that add to it
	isMap  bool
	last   rule.Cursor // the last loop whose additions are counted
	merged bool        // an earlier loop's site makes room for this one too
}

func run(p *rule.Pass) {
	var fillings []*filling
	for at, stmt := range rule.Nodes[*ast.AssignStmt](p.Root()) {
		target, isMap := addsTo(p, stmt)
		root := p.RootVar(target)
		if root == nil || root.Kind() == types.PackageVar || !rule.InList(at) {
			continue
		}
		if root.Kind() == types.ParamVar && rule.IsBytes(root.Type()) {
			continue // the caller of an Append function sizes its buffer
		}
		loops := slices.DeleteFunc(rule.Loops(at), func(loop rule.Cursor) bool { return loop.Node().Pos() < root.Pos() })
		if len(loops) == 0 {
			continue
		}
		loop := loops[len(loops)-1]
		i := slices.IndexFunc(fillings, func(f *filling) bool { return f.loop == loop && p.Same(f.target, target) })
		if i < 0 {
			i = len(fillings)
			fillings = append(fillings, &filling{Pass: p, e: p.Edit(at), loop: loop, last: loop, target: target, root: root, isMap: isMap})
		}
		fillings[i].adds = append(fillings[i].adds, at)
		fillings[i].e.Cost(stmt)
	}
	for i, f := range fillings {
		if !f.merged {
			f.rewrite(fillings[i+1:])
		}
	}
}

// addsTo returns x if stmt is x = append(x, ...) or x[key] = value.
func addsTo(p *rule.Pass, stmt *ast.AssignStmt) (x ast.Expr, isMap bool) {
	if stmt.Tok != token.ASSIGN || len(stmt.Lhs) != 1 {
		return nil, false
	}
	left, right := stmt.Lhs[0], ast.Unparen(stmt.Rhs[0])
	if p.Callee(right) == "append" {
		if args := right.(*ast.CallExpr).Args; len(args) > 1 && p.Same(left, args[0]) {
			return left, false
		}
	}
	index, ok := left.(*ast.IndexExpr)
	if !ok {
		return nil, false
	}
	for n := range ast.Preorder(right) {
		if x, ok := n.(*ast.IndexExpr); ok && p.Same(x.X, index.X) {
			return nil, false // it gathers by key, so there may be few keys
		}
	}
	if _, isMap = p.TypeOf(index.X).Underlying().(*types.Map); isMap {
		return index.X, true
	}
	return nil, false
}

func (f *filling) rewrite(later []*filling) {
	past, ok := f.history()
	if !ok || f.isMap && past.empty == nil {
		return
	}
	n, ok := f.size()
	if !ok {
		return
	}
	if f.isMap {
		n = f.merge(n, past, later)
	}
	// The new code repeats these, so their names have to stay.
	f.e.Claim(f.target)
	for _, x := range n.operands {
		f.e.Claim(x)
	}
	if f.isMap {
		f.rewriteMap(past, n)
		f.shrink(past, n)
	} else {
		f.rewriteSlice(past, n)
	}
	f.e.Done("give %s its capacity at once", types.ExprString(f.target))
}

// merge adds the sizes of later loops that fill the same map, which unlike a slice cannot be grown ahead of them.
func (f *filling) merge(n size, past history, later []*filling) size {
	for _, other := range later {
		if other.loop.Parent() != f.loop.Parent() || !f.Same(f.target, other.target) || n.guard != "" {
			continue
		}
		loop, ok := other.loop.Node().(*ast.RangeStmt)
		simple := len(other.adds) == 1 && len(rule.Loops(other.adds[0])) <= len(rule.Loops(f.loop))+1
		if !ok || !simple || !f.Settled(loop.X) {
			continue
		}
		more, ok := f.passes(other.loop)
		sum := n
		sum.text, sum.loose, sum.operands = n.text+"+"+more.text, true, slices.Concat(n.operands, more.operands)
		addable := ok && n.isInt && more.isInt
		known := more.bounded && more.guard == "" && !f.Mentions(loop.X, f.root)
		if addable && known && f.fitsAt(past, sum) {
			n, other.merged, f.last = sum, true, other.loop
			f.adds = append(f.adds, other.adds...)
			f.e.Cost(other.adds[0].Node())
		}
	}
	return n
}

func (f *filling) rewriteMap(past history, n size) {
	switch {
	case f.fitsAt(past, n):
		f.remake(past, n)
	case past.private && past.untouched:
		assign := " = "
		if n.guard == "" && f.declaredBeside(past) {
			assign = " := "
			f.e.Delete(past.madeBy.Node())
		}
		f.beforeLoop(n, n.guard, f.e.Text(f.target)+assign+"make("+f.typeText(past)+", "+n.text+")")
	default:
		f.e.Block("the size is not known where the map is made")
	}
}

// declaredBeside reports whether a statement of the loop's own block only declares the target, and so can move down to it.
func (f *filling) declaredBeside(past history) bool {
	value, stmt := f.Initializer(f.Var(f.target))
	return value == past.empty && stmt.Parent() == rule.Labeled(f.loop).Parent() && !f.Commented(stmt)
}

func (f *filling) rewriteSlice(past history, n size) {
	f.checkCapacityUnseen()
	name := f.e.Text(f.target)
	// What others can see is grown only where they cannot tell: it ends up full, and nothing runs meanwhile.
	fills := n.exact && !f.canLeave()
	if unseen := fills && !n.generous && f.onlyAdds(); !past.private && !unseen {
		f.e.Block("the slice is not known to be out of other code's sight while it is filled")
	}
	growable := n.guard == "" && f.GoAtLeast(f.loop, "go1.21")
	before, after := f.addsBeside(rule.Cursor.PrevSibling), f.addsBeside(rule.Cursor.NextSibling)
	if past.private && f.redeclare(past, n.plus(before+after), before > 0) {
		f.trim(past, n, after)
		return
	}
	if past.private && (!past.mayBeNil || fills) {
		n = n.plus(after)
	}
	if past.private {
		defer f.trim(past, n, n.extra)
	}
	switch {
	case past.private && past.untouched && f.fitsAt(past, n):
		f.remake(past, n)
	case past.private && past.mayBeNil && f.mayStayNil(n):
		f.onFirstAdd(past, n)
	case past.private && past.stillEmpty && !growable:
		f.beforeLoop(n, n.positive(), name+" = make("+f.typeText(past)+", 0, "+n.text+")")
	case !f.GoAtLeast(f.loop, "go1.21") || !n.isInt:
		f.e.Block("the slice is not known to be new and empty, and slices.Grow needs Go 1.21 and an int")
	default:
		guard := n.guard
		if f.Var(f.target) == nil && !past.private {
			guard = n.positive() // a loop that never runs does not touch the field
		}
		if !past.private { // the first elements still have to land in the room that others can see
			guard = strings.TrimPrefix(guard+" && len("+name+") == cap("+name+")", " && ")
		}
		f.beforeLoop(n, guard, name+" = "+f.e.Import("slices")+".Grow("+name+", "+n.text+")")
	}
}

// mayStayNil reports whether code may see the slice while nothing has been added, though the size is positive.
func (f *filling) mayStayNil(n size) bool { return !n.exact || f.exposedWhileNil() }

// addsBeside counts the elements that are appended right before or right after the loop.
func (f *filling) addsBeside(next func(rule.Cursor) (rule.Cursor, bool)) (count int) {
	for at, ok := next(rule.Labeled(f.loop)); ok && f.isPlainAdd(at); at, ok = next(at) {
		count += len(appendIn(at).Args) - 1
	}
	return count
}

func (f *filling) isPlainAdd(at rule.Cursor) bool {
	stmt, ok := at.Node().(*ast.AssignStmt)
	if !ok {
		return false
	}
	x, isMap := addsTo(f.Pass, stmt)
	return !isMap && f.Same(x, f.target) && !appendIn(at).Ellipsis.IsValid()
}

// redeclare sizes a slice that is declared empty and appended to at once, and so is never seen to be nil.
func (f *filling) redeclare(past history, n size, appendedTo bool) bool {
	plain := n.guard == "" && len(n.prelude) == 0
	emptyVariable := f.Var(f.target) != nil && past.typ != nil && !past.filled
	if !appendedTo || !plain || !emptyVariable {
		return false
	}
	decl, ok := rule.Labeled(f.loop).PrevSibling()
	for ok && f.isPlainAdd(decl) {
		decl, ok = decl.PrevSibling()
	}
	own, alone := f.Declared(f.root)
	knownThere := func(x ast.Expr) bool { return f.Settled(x) && f.MeansTheSame(x, decl.Node()) }
	if !alone || own.Stmt != decl || !rule.All(n.operands, knownThere) {
		return false
	}
	f.e.Replace(decl.Node(), f.root.Name()+" := make("+f.e.Text(past.typ)+", 0, "+n.text+")")
	return true
}

// fitsAt reports whether the size can be computed where the empty value is made.
func (f *filling) fitsAt(past history, n size) bool {
	clampable := n.clamped != "" && f.GoAtLeast(f.loop, "go1.21")
	if past.empty == nil || n.guard != "" && !clampable || f.mayLeaveUnfilled(past) {
		return false
	}
	made := past.madeBy.Node()
	quiet, adjacent := f.between(past.madeBy)
	if n.guard != "" && !adjacent && !quiet {
		return false // what lies between may be the test of the count
	}
	if len(n.prelude) > 0 && (!adjacent || !f.preludeFitsAt(past)) {
		return false
	}
	if assign, ok := made.(*ast.AssignStmt); ok {
		quiet = quiet && !slices.ContainsFunc(assign.Rhs, func(x ast.Expr) bool { return !f.Pure(x) })
	} else {
		quiet = quiet && f.Pure(made)
	}
	return (quiet || len(n.prelude) == 0) && !slices.ContainsFunc(n.operands, func(x ast.Expr) bool {
		readable := quiet || f.Settled(x) && !effects.Is[*types.Map](f.TypeOf(x)) // whose length changes under the same name
		return !f.MeansTheSame(x, made) || f.changesBetween(x, made) || !readable
	})
}

// preludeFitsAt reports whether the loop's range may be evaluated above the statement that makes
// the empty value. That statement must declare and read nothing else, and the range must not see it.
func (f *filling) preludeFitsAt(past history) bool {
	value, _ := past.madeBy.FindNode(past.empty)
	v, _ := f.Defines(value)
	assigns := rule.Assignment(value.Parent().Node(), token.ASSIGN, token.DEFINE) != nil
	loop, ok := f.loop.Node().(*ast.RangeStmt)
	unseen := past.private || ok && f.Pure(loop.X)
	return ok && (v != nil || assigns && unseen)
}

func (f *filling) remake(past history, n size) {
	text := n.text
	if n.guard != "" {
		text = n.clamped
	}
	if !f.isMap {
		text = "0, " + text
	}
	f.e.InsertBefore(past.madeBy.Node(), n.prelude...)
	f.e.Replace(past.empty, "make("+f.typeText(past)+", "+text+")")
}

func (f *filling) beforeLoop(n size, guard, stmt string) {
	if guard != "" {
		stmt = "if " + guard + " {\n" + stmt + "\n}"
	}
	f.e.InsertBefore(rule.Labeled(f.loop).Node(), append(n.prelude, stmt)...)
}

// onFirstAdd makes the slice just before its first element, so that it is nil as long as it was.
func (f *filling) onFirstAdd(past history, n size) {
	f.e.BlockIf(len(f.adds) > 2 || slices.ContainsFunc(f.adds, func(add rule.Cursor) bool { return appendIn(add).Ellipsis.IsValid() }),
		"the slice has to stay nil until something is added, and the loop adds in too many ways")
	for _, x := range n.operands {
		if summed := len(n.prelude) > 0 && token.IsIdentifier(n.text); summed {
			break
		}
		if !f.Settled(x) || f.changesIn(x, f.loop.Node()) ||
			slices.ContainsFunc(f.adds, func(add rule.Cursor) bool { return !f.MeansTheSame(x, add.Node()) }) {
			count := f.e.Local("size", "capacity")
			n.prelude, n.text = append(n.prelude, count+" := "+n.text), count
			break
		}
	}
	f.e.InsertBefore(rule.Labeled(f.loop).Node(), n.prelude...)
	name := f.e.Text(f.target)
	for _, add := range f.adds {
		f.e.InsertBefore(add.Node(), "if "+name+" == nil {\n"+name+" = make("+f.typeText(past)+", 0, "+n.text+")\n}")
	}
}

func (f *filling) typeText(past history) string {
	if past.typ != nil && f.MeansTheSame(past.typ, f.adds[0].Node()) {
		return f.e.Text(past.typ)
	}
	return f.e.Type(f.TypeOf(f.target))
}

func appendIn(add rule.Cursor) *ast.CallExpr {
	return ast.Unparen(add.Node().(*ast.AssignStmt).Rhs[0]).(*ast.CallExpr)
}
