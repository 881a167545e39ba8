package presize

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

// A size is an expression for a number of passes or of elements.
type size struct {
	text     string
	loose    bool       // text needs parentheses in a product
	prelude  []string   // statements that must run first
	operands []ast.Expr // what text and the prelude read
	guard    string     // if not empty, text is valid only when this holds
	clamped  string     // text made valid without the guard, if that can be done
	exact    bool       // it is positive only if something is added
	generous bool       // it may be more than is added, even if it is exact
	extra    int        // the elements that it counts besides those of the loop
	bounded  bool       // it is in proportion to memory that exists
	isInt    bool
}

func (n size) positive() string { return cmp.Or(n.guard, n.text+" > 0") }

func (n size) factor() string {
	if n.loose {
		return "(" + n.text + ")"
	}
	return n.text
}

func (n size) times(k int) size {
	if k != 1 {
		n.text, n.loose, n.clamped = fmt.Sprintf("%d*%s", k, n.factor()), false, ""
	}
	return n
}

// plus adds elements that come with or without the loop. A guarded size is left as it is.
func (n size) plus(k int) size {
	if k > 0 && n.guard == "" {
		n.text, n.loose, n.extra = fmt.Sprintf("%s+%d", n.text, k), true, k
	}
	return n
}

// uncheckedCount caps a count that may come from bad input.
const uncheckedCount = 4096

// size returns how many elements the loop adds, at most.
func (f *filling) size() (size, bool) {
	n, ok := f.passes(f.loop)
	if !ok {
		return n, false
	}
	var t tally
	least, most := f.count(rule.Body(f.loop), &t)
	addsNothing := most == 0 && len(t.terms) == 0
	if t.unknown || addsNothing || slices.ContainsFunc(n.operands, f.readsTarget) {
		return n, false
	}
	n.exact = least == most && !t.skips
	switch {
	case t.breaks:
		f.e.Block("the loop has a way to stop before its end")
	case !n.bounded && !n.exact:
		f.e.Block("the loop adds on only some of its passes, and their number has no known bound")
	case (most != 1 || len(t.terms) > 0) && !n.isInt:
		f.e.Block("the size is not known to fit the type of the count")
	}
	if len(t.terms) > 0 {
		return f.total(n, most, t.terms), true
	}
	if !n.bounded && (f.mayFail() || f.mayRepeatKeys()) {
		n = f.capped(n)
	}
	if !n.exact && f.dwarfsInput() {
		f.e.BlockIf(!f.GoAtLeast(f.loop, "go1.21"),
			"room for every element of the input would take far more memory than the input")
		n.text, n.loose = fmt.Sprintf("min(%s, %d)", n.text, uncheckedCount), false
	}
	return n.times(most), true
}

// dwarfsInput reports whether an element of the target is many times as large as one of those
// that the loop reads.
func (f *filling) dwarfsInput() bool {
	const many = 8
	var input ast.Expr
	switch loop := f.loop.Node().(type) {
	case *ast.ForStmt:
		input = loop.Cond.(*ast.BinaryExpr).Y
	case *ast.RangeStmt:
		input = loop.X
	}
	read, added := f.elementSize(cmp.Or(f.Measured(input), input)), f.elementSize(f.target)
	return read > 0 && added > many*read
}

// elementSize returns the size of an element of a slice or string, or zero if it is not known.
func (f *filling) elementSize(x ast.Expr) int64 {
	t := f.TypeOf(x).Underlying()
	if slice, ok := t.(*types.Slice); ok && !effects.IsGeneric(slice.Elem()) {
		return f.TypesSizes.Sizeof(slice.Elem())
	}
	if rule.IsString(t) {
		return 1
	}
	return 0
}

// mayFail reports whether the loop shows a way to end early: a return, or a panic that a later pass may meet.
func (f *filling) mayFail() bool {
	body := rule.Body(f.loop).Node()
	return rule.Has[*ast.ReturnStmt](body) || f.Of(body).Panics != ""
}

// mayRepeatKeys reports whether a map may get far fewer keys than its loop has passes: a key does
// not come straight from the counter, or drops some of its bits.
func (f *filling) mayRepeatKeys() bool {
	return f.isMap && slices.ContainsFunc(f.adds, func(add rule.Cursor) bool {
		counts := false
		for n := range ast.Preorder(add.Node().(*ast.AssignStmt).Lhs[0].(*ast.IndexExpr).Index) {
			switch n := n.(type) {
			case *ast.Ident:
				v := f.Var(n)
				inHeader := v != nil && rule.Holds(f.loop.Node(), v.Pos()) && !rule.Holds(rule.Body(f.loop).Node(), v.Pos())
				counts = counts || inHeader
			case *ast.BinaryExpr:
				if slices.Contains([]token.Token{token.REM, token.QUO, token.AND, token.SHR}, n.Op) {
					return true
				}
			}
		}
		return !counts
	})
}

func (f *filling) capped(n size) size {
	f.e.BlockIf(n.clamped == "" || !f.GoAtLeast(f.loop, "go1.21"), "the loop is not known to add as much as its count")
	n.text, n.loose, n.clamped = fmt.Sprintf("min(%s, %d)", n.text, uncheckedCount), false, ""
	n.generous = true // append takes over from there
	return n
}

// A tally gathers what a pass of the loop does besides adding a fixed number of elements.
type tally struct {
	terms                  []term
	skips, breaks, unknown bool
}

// A term is the number of elements that an inner loop or a spread slice adds.
type term struct {
	size
	at rule.Cursor
}

// count returns the least and the most elements that stmt adds one by one.
func (f *filling) count(stmt rule.Cursor, t *tally) (least, most int) {
	switch n := stmt.Node().(type) {
	case *ast.AssignStmt:
		return f.countAdd(stmt, t)
	case *ast.BranchStmt:
		t.skips = t.skips || n.Pos() < f.adds[len(f.adds)-1].Node().Pos()
		t.breaks = t.breaks || f.Ends(stmt, f.loop)
	case *ast.ForStmt, *ast.RangeStmt:
		f.countInner(stmt, t)
	case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause, *ast.LabeledStmt:
		endsPass := rule.Under(stmt, edge.ForStmt_Body, edge.RangeStmt_Body)
		return f.countList(slices.Collect(stmt.Children()), endsPass, t)
	case *ast.IfStmt:
		return f.countBranches(stmt, n.Else != nil, t)
	case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		clauses := rule.Body(stmt)
		total := slices.ContainsFunc(clauses.Node().(*ast.BlockStmt).List, func(s ast.Stmt) bool {
			clause, ok := s.(*ast.CaseClause)
			return ok && clause.List == nil
		})
		return f.countBranches(clauses, total, t)
	}
	return least, most
}

// countList is count for statements in a row. If the pass ends with them, those after
// "if ... { ...; continue }" are its else.
func (f *filling) countList(stmts []rule.Cursor, endsPass bool, t *tally) (least, most int) {
	for i, stmt := range stmts {
		if branch, ok := continuing(stmt); ok && endsPass {
			terms := len(t.terms)
			l, m := f.countList(branch, true, t)
			restLeast, restMost := f.countList(stmts[i+1:], true, t)
			t.skips = t.skips || len(t.terms) > terms
			return least + min(l, restLeast), most + max(m, restMost)
		}
		l, m := f.count(stmt, t)
		least, most = least+l, most+m
	}
	return least, most
}

// continuing returns the statements ahead of the continue that ends an if without an else.
func continuing(stmt rule.Cursor) ([]rule.Cursor, bool) {
	test, ok := stmt.Node().(*ast.IfStmt)
	if !ok || test.Else != nil || len(test.Body.List) == 0 {
		return nil, false
	}
	last := len(test.Body.List) - 1
	jump, ok := test.Body.List[last].(*ast.BranchStmt)
	return slices.Collect(stmt.ChildAt(edge.IfStmt_Body, -1).Children())[:last], ok && jump.Tok == token.CONTINUE && jump.Label == nil
}

func (f *filling) countBranches(parent rule.Cursor, total bool, t *tally) (least, most int) {
	terms, least := len(t.terms), -1
	for branch := range parent.Children() {
		switch branch.Node().(type) {
		case *ast.BlockStmt, *ast.IfStmt, *ast.CaseClause, *ast.CommClause:
			l, m := f.count(branch, t)
			if most = max(most, m); least < 0 || l < least {
				least = l
			}
		}
	}
	t.skips = t.skips || len(t.terms) > terms
	if !total {
		return 0, most
	}
	return least, most
}

func (f *filling) countAdd(stmt rule.Cursor, t *tally) (least, most int) {
	switch {
	case !slices.Contains(f.adds, stmt):
		return 0, 0
	case f.isMap:
		return 1, 1
	}
	call := appendIn(stmt)
	if !call.Ellipsis.IsValid() {
		return len(call.Args) - 1, len(call.Args) - 1
	}
	if text, ok := f.ConstString(call.Args[1]); ok {
		return len(text), len(text)
	}
	t.unknown = t.unknown || !f.readable(call.Args[1])
	t.terms = append(t.terms, term{f.length(call.Args[1]), stmt})
	return 0, 0
}

func (f *filling) countInner(loop rule.Cursor, t *tally) {
	var inner tally
	least, most := f.count(rule.Body(loop), &inner)
	t.breaks = t.breaks || inner.breaks
	if most == 0 && len(inner.terms) == 0 && !inner.unknown {
		for _, branch := range rule.Nodes[*ast.BranchStmt](loop) {
			t.skips = t.skips || branch.Label != nil
		}
		return
	}
	n, ok := f.passes(loop)
	countable := ok && n.isInt && len(inner.terms) == 0
	t.unknown = t.unknown || inner.unknown || !countable
	t.skips = t.skips || inner.skips || least != most
	t.terms = append(t.terms, term{n.times(most), loop})
}

// total adds up the terms of every pass, by a product if they are all alike and else by a loop.
func (f *filling) total(passes size, fixed int, terms []term) size {
	var parts, guards []string
	var operands []ast.Expr
	bounded := passes.bounded
	for _, t := range terms {
		parts, operands, bounded = append(parts, t.text), append(operands, t.operands...), bounded && t.bounded
		passes.generous = passes.generous || t.generous
		if t.guard != "" {
			guards = append(guards, t.guard)
		}
	}
	if fixed > 0 {
		parts = append(parts, fmt.Sprint(fixed))
	}
	each := size{text: strings.Join(parts, " + "), loose: len(parts) > 1 || terms[0].loose}
	quiet := f.onlyAdds()
	varies := false
	for _, x := range operands {
		varies = varies || !f.MeansTheSame(x, f.loop.Node())
		// Reading x early must not panic where the loop would not have.
		surelyRead := passes.exact && quiet && !f.canLeave()
		f.e.BlockIf(!f.knownAhead(x) || !f.Total(x) && !surelyRead, "the size of the inner part is not known before the loop")
		passes.exact = passes.exact && (quiet || f.Stable(x))
	}
	if varies {
		return f.sum(passes, each, operands, len(guards) > 0)
	}
	mayCancel := len(guards) > 0 && len(parts) > 1 // a negative count adds nothing, but would lessen the sum
	mayStop := !bounded && f.mayFail() || rule.Has[*ast.ReturnStmt](f.loop.Node())
	f.e.BlockIf(!passes.exact || mayCancel || mayStop, "the loop is not known to add as much as the product of the counts")
	if len(guards) > 0 || slices.ContainsFunc(operands, func(x ast.Expr) bool { return !f.Total(x) }) {
		passes.guard = strings.Join(append([]string{passes.positive()}, guards...), " && ")
	}
	if passes.guard != "" && len(guards) == 0 && fixed == 0 {
		passes.guard += " && " + each.positive() // or a nil slice would be made empty
	}
	passes.text, passes.loose, passes.clamped = passes.factor()+"*"+each.factor(), false, ""
	passes.operands = append(passes.operands, operands...)
	return passes
}

// knownAhead reports whether x depends on nothing that the loop's body declares or assigns.
func (f *filling) knownAhead(x ast.Expr) bool {
	body := rule.Body(f.loop).Node()
	for n := range ast.Preorder(x) {
		id, _ := n.(*ast.Ident)
		if obj := f.TypesInfo.Uses[id]; obj != nil && rule.Holds(body, obj.Pos()) {
			return false
		}
	}
	return !f.changesIn(x, body) && !f.readsTarget(x)
}

// readsTarget reports whether x uses the variable that is being filled, as "for i := 0; i < len(queue); i++" does.
func (f *filling) readsTarget(x ast.Expr) bool {
	return f.Var(f.target) != nil && f.Mentions(x, f.root)
}

func (f *filling) sum(passes, each size, operands []ast.Expr, guarded bool) size {
	loop, ok := f.loop.Node().(*ast.RangeStmt)
	repeatable := ok && loop.Tok == token.DEFINE && f.readable(loop.X)
	if !repeatable || guarded || len(passes.prelude) > 0 {
		f.e.Block("the size of the inner part is not known before the loop")
		return passes
	}
	name := func(x ast.Expr) string {
		if x != nil && f.Var(x) != nil && slices.ContainsFunc(operands, func(operand ast.Expr) bool { return f.Mentions(operand, f.Var(x)) }) {
			return f.e.Text(x)
		}
		return "_"
	}
	vars := strings.TrimSuffix(name(loop.Key)+", "+name(loop.Value), ", _")
	total := f.e.Local("size", "total", "n")
	return size{
		text: total, exact: passes.exact, generous: passes.generous, bounded: true, isInt: true, operands: passes.operands,
		prelude: []string{total + " := 0", fmt.Sprintf("for %s := range %s {\n%s += %s\n}", vars, f.e.Text(loop.X), total, each.text)},
	}
}
