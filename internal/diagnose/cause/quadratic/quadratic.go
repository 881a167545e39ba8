// Package quadratic finds a walk over a whole collection that is repeated for each item.
package quadratic

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"github.com/hone/hone/internal/diagnose/syntax"
)

// A stack holds the user's frames of a sample, innermost first.
type stack syntax.Stack

// Find reports a walk in the stack's first frame that is repeated for every
// item: over a collection that the same path keeps growing, or from inside another loop.
func Find(frames syntax.Stack) (syntax.Claim, bool) {
	for _, w := range walksAt(frames[0]) {
		if claim, ok := stack(frames).followWalk(w); ok {
			claim.Key = strconv.Itoa(claim.Line)
			return claim, true
		}
	}
	return syntax.Claim{}, false
}

// followWalk carries a walk outwards through its callers until one of them repeats it.
func (s stack) followWalk(w walk) (syntax.Claim, bool) {
	at, p := w.at, w.path
	for depth := range s {
		fn := s[depth].Func
		if depth > 0 {
			var ok bool
			p = syntax.Stack(s).Outward(p, depth-1)
			if at, ok = s[depth].Node(); !ok || !p.Valid() {
				break
			}
		}
		if isResetWith(fn, p, at) || isAmortized(fn, at) || isBounded(fn, p) {
			break
		}
		if claim, ok := s.regrown(w, p, depth, at); ok {
			return claim, true
		}
		if passesSmallTable(fn, at, p) {
			break
		}
		if claim, ok := s.calledBack(w, p, depth, at); ok {
			return claim, true
		}
		if loops := syntax.LoopsAround(at); len(loops) > 0 {
			if depth == 0 && w.isReworked(loops[0]) {
				return s.reworked(w, loops[0]), true
			}
			if fn.ChangesIn(p, loops[0]) {
				break
			}
			if claim, ok := s.nested(w, p, depth, at, loops[0]); ok {
				return claim, true
			}
		}
	}
	return syntax.Claim{}, false
}

// regrown reports a frame that both adds to a collection and walks all of it.
func (s stack) regrown(w walk, p syntax.Path, depth int, at syntax.Cursor) (syntax.Claim, bool) {
	fn := s[depth].Func
	if slices.Contains(p.Steps, syntax.AnyElement) || w.kind == seeking || w.deletes() && len(syntax.LoopsAround(at)) > 0 {
		return syntax.Claim{}, false // one bucket of many, most likely, or only the first few items; a deletion is not for an addition
	}
	for _, added := range additionsOf(fn) {
		if !p.Equal(added.path) && (!w.deep || !p.LeadsTo(added.path)) || at.Contains(added.at) && (depth > 0 || syntax.IsLoop(at.Node())) {
			continue
		}
		if isResetWith(fn, added.path, at) || isBounded(fn, added.path) || isPopped(fn, added.path) || !s.accumulates(p, depth, at, added.at) {
			continue
		}
		claim := syntax.Claim{Depth: depth, Reach: depth, Line: s.lineOf(depth, at), Advice: regrownAdvice(w, added.path)}
		if isPublishing(added.fn, added.stmt) {
			claim.Advice = fmt.Sprintf("Add many items with each copy: build all of it first, and store it in %s once. If items keep coming one by one, use a sync.RWMutex and change it in place.", added.path)
		}
		claim.Summary = fmt.Sprintf("%s %s %s again each time that it grows, so n items cost about n² steps",
			syntax.Stack(s).Actor(depth, at), w.verb(), added.path)
		claim.Notes = append([]syntax.Note{added.fn.Notef(added.stmt, "adds to %s", added.path)}, w.note(depth)...)
		return claim, true
	}
	return syntax.Claim{}, false
}

// accumulates reports whether a collection outlives the turns in which it is added to and walked.
func (s stack) accumulates(p syntax.Path, depth int, walked, added syntax.Cursor) bool {
	fn := s[depth].Func
	if loops := syntax.LoopsAround(added); len(loops) > 0 {
		for _, loop := range loops {
			if loop.Contains(walked) && loop != walked {
				return !syntax.Holds(loop.Node(), p.Root.Pos())
			}
		}
		return false // filled first, and then walked once
	}
	if t := syntax.Underlying(p.Root.Type()); syntax.IsParam(p.Root) && len(p.Steps) == 0 && (syntax.Is[*types.Slice](t) || syntax.Is[*types.Basic](t)) {
		return false // the caller does not see what is added
	}
	for i := depth; ; i++ {
		if i > depth {
			at, ok := s[i].Node()
			if fn = s[i].Func; !ok {
				return true
			}
			if isResetWith(fn, p, at) {
				return false
			}
			walked = at
		}
		lit := syntax.ClosureAround(walked)
		if captured := lit != nil && !syntax.Holds(lit, p.Root.Pos()); syntax.IsLocal(p) && !captured {
			loops := syntax.LoopsAround(walked)
			return len(loops) > 0 && !syntax.Holds(loops[0].Node(), p.Root.Pos()) || i > depth && !isMadeHere(fn, p.Root)
		}
		if i == len(s)-1 || syntax.IsGlobal(p.Root) {
			return true
		}
		outer := syntax.Stack(s).Outward(p, i)
		if !outer.Valid() {
			return len(p.Steps) > 0
		}
		p = outer
	}
}

func regrownAdvice(w walk, grown syntax.Path) string {
	switch w.kind {
	case searching:
		return fmt.Sprintf("Keep a map beside %s, add to both, and look the item up in the map.", grown)
	case sorting:
		return fmt.Sprintf("Sort %s once, when it is read. If it must always be in order, use container/heap, or insert at the place that slices.BinarySearch finds.", grown)
	case visiting:
		if syntax.Is[*types.Pointer](w.fn.TypeOf(w.over)) && !w.deep {
			return fmt.Sprintf("Keep what the walk is for beside %s, such as the last node or the length, or use a slice.", grown)
		}
	case shifting:
		return fmt.Sprintf("Add to the end of %s, in place, and put it in order or copy it once, when it is complete.", grown)
	}
	return fmt.Sprintf("Keep a running result beside %s: update it with the new item alone, and reset it where %[1]s is emptied.", grown)
}

// nested reports a loop that makes the same walk in each of its turns.
func (s stack) nested(w walk, p syntax.Path, depth int, at, loop syntax.Cursor) (syntax.Claim, bool) {
	fn := s[depth].Func
	if !growsWithInput(fn, loop.Node()) || w.deep || dependsOnItem(fn, at, loop) {
		return syntax.Claim{}, false
	}
	if w.kind == seeking {
		return s.indexed(w, p, depth, at, loop)
	}
	outer := fn.CollectionOf(loop)
	if n, ok := loop.Node().(*ast.ForStmt); ok && outer == nil && n.Cond != nil {
		outer = fn.LengthIn(n.Cond)
	}
	claim := syntax.Claim{Depth: depth, Reach: depth, Line: s.lineOf(depth, at)}
	cost := "the work is the product of their lengths"
	same := outer != nil && fn.PathOf(outer).Equal(p) && !slices.Contains(p.Steps, syntax.AnyElement)
	if same {
		cost = "n items cost about n² steps"
	}
	if w.deletes() && depth == 0 {
		cost, same = "n deletions cost about n² steps", true
	}
	flat := syntax.IsFlat(w.fn.Info.TypeOf(w.over))
	switch {
	case w.isText() && isTouched(fn, p, at, loop):
		return syntax.Claim{}, false // a buffer that is filled anew
	case w.isText() && same && !syntax.Is[*ast.SliceExpr](w.over) && isSameEachTurn(fn, at, loop):
		claim.Advice = fmt.Sprintf("The loop does not change %s: do this once, before the loop, or range over %[1]s.", p)
	case w.isText() && !w.isRescan() && !same && (w.kind == searching || w.kind == shifting):
		return syntax.Claim{}, false // a set of characters, a separator, or a text with no keys to index
	case w.isRescan():
		claim.Advice = fmt.Sprintf("Carry the result forward from one position in %s to the next, rather than starting again from the beginning.", p)
	case w.kind == searching && !w.isText():
		claim.Advice = indexAdvice(p, "the loop")
	case depth > 0 && isSameEachTurn(fn, at, loop) && !isTouched(fn, p, at, loop):
		claim.Advice = fmt.Sprintf("The loop changes neither %s nor the other arguments: make the call once, before the loop.", p)
	case same && flat && w.kind == shifting:
		claim.Advice = fmt.Sprintf("Make one pass over %s instead, and build the result in a new slice. If items are only dropped, slices.DeleteFunc does that in place; if only from the front, reslice.", p)
	case same && flat:
		claim.Advice = fmt.Sprintf("Look for a single pass: a running result, a map by key, a heap, or sorting %s first so that only neighbors need comparing.", p)
	default:
		return syntax.Claim{}, false
	}
	verb := w.verb()
	if w.kind == visiting && depth == 0 && isTriangular(fn, at, loop) {
		verb = "walks a part of"
	}
	claim.Summary = fmt.Sprintf("%s %s %s for %s, so %s", syntax.Stack(s).Actor(depth, at), verb, p, fn.DescribeLoop(loop), cost)
	claim.Notes = append([]syntax.Note{fn.Notef(loop.Node(), "the outer loop")}, w.note(depth)...)
	return claim, true
}

// dependsOnItem reports whether the code at c calls a method of an interface that is another in each turn. That one of them walks says nothing of the rest.
func dependsOnItem(fn *syntax.Func, c, loop syntax.Cursor) bool {
	call, ok := c.Node().(*ast.CallExpr)
	if !ok || fn.ReceiverOf(call) == nil {
		return false
	}
	receiver := fn.ReceiverOf(call)
	return types.IsInterface(fn.Info.TypeOf(receiver)) && !isKey(fn, receiver, loop)
}

// isTriangular reports whether an inner loop starts or ends at the counter of the outer one.
func isTriangular(fn *syntax.Func, inner, outer syntax.Cursor) bool {
	if !syntax.IsLoop(inner.Node()) {
		return false
	}
	for clause := range inner.Children() {
		if clause.Node() != syntax.BodyOf(inner.Node()) && slices.Contains(fn.VarsIn(clause.Node()), fn.CounterOf(outer.Node())) {
			return true
		}
	}
	return false
}

// indexed reports a loop that finds each item of a linked list by its index.
func (s stack) indexed(w walk, p syntax.Path, depth int, at, loop syntax.Cursor) (syntax.Claim, bool) {
	fn := s[depth].Func
	counter := fn.CounterOf(loop.Node())
	indexes := w.fn.VarsIn(w.steps)
	if depth > 0 {
		call, ok := at.Node().(*ast.CallExpr)
		if !ok || depth > 1 {
			return syntax.Claim{}, false
		}
		var passed []*types.Var
		for i, arg := range fn.Operands(call) {
			if params := w.fn.Parameters(); i < len(params) && slices.Contains(indexes, params[i]) {
				passed = append(passed, fn.VarOf(arg))
			}
		}
		indexes = passed
	}
	if counter == nil || !slices.Contains(indexes, counter) {
		return syntax.Claim{}, false
	}
	return syntax.Claim{
		Depth: depth, Reach: depth, Line: s.lineOf(depth, at),
		Summary: fmt.Sprintf("%s walks %s from its start for each index, so n items cost about n² steps", syntax.Stack(s).Actor(depth, at), p),
		Advice:  "Follow the links once, keeping the node from one turn to the next, or keep the items in a slice.",
		Notes:   append([]syntax.Note{fn.Notef(loop.Node(), "the outer loop")}, w.note(depth)...),
	}, true
}

func indexAdvice(searched syntax.Path, before string) string {
	return fmt.Sprintf("Unless it is short, index %s in a map once, before %s, and look each key up there. If keys can repeat, keep the one that the search would have found. For a range or a prefix, sort a copy and use slices.BinarySearchFunc.", searched, before)
}

// passesSmallTable reports whether the call at c is given, as p, a few items that are written in the source.
func passesSmallTable(fn *syntax.Func, c syntax.Cursor, p syntax.Path) bool {
	call, ok := c.Node().(*ast.CallExpr)
	return ok && slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return fn.PathOf(arg).Equal(p) && fn.IsSmallTable(arg) })
}

// isSameEachTurn reports whether a call is a question whose operands do not change in a loop.
func isSameEachTurn(fn *syntax.Func, at, loop syntax.Cursor) bool {
	call, ok := at.Node().(*ast.CallExpr)
	if !ok || syntax.Is[*ast.ExprStmt](at.Parent().Node()) || syntax.IsError(fn.Info.TypeOf(call)) || fn.MayWrite(call) {
		return false
	}
	return !slices.ContainsFunc(fn.VarsIn(call), func(v *types.Var) bool { return fn.ChangesIn(syntax.Path{Root: v}, loop) })
}

// isTouched reports whether a loop may change a collection's items, other than by the code at c.
func isTouched(fn *syntax.Func, p syntax.Path, c, loop syntax.Cursor) bool {
	for other := range loop.Preorder((*ast.CallExpr)(nil), (*ast.AssignStmt)(nil)) {
		var targets []ast.Expr
		if assign, ok := other.Node().(*ast.AssignStmt); ok && assign.Tok != token.DEFINE {
			targets = assign.Lhs
		} else if call, ok := other.Node().(*ast.CallExpr); ok && !c.Contains(other) && fn.Builtin(call, "len", "cap") == nil {
			targets = fn.Operands(call)
		}
		for _, target := range targets {
			q := fn.PathOf(target)
			immutable := syntax.Is[*ast.CallExpr](other.Node()) && syntax.Is[*types.Basic](fn.TypeOf(target))
			if !immutable && (q.LeadsTo(p) || p.LeadsTo(q)) {
				return true
			}
		}
	}
	return false
}

func (w walk) note(depth int) []syntax.Note {
	if depth == 0 {
		return nil
	}
	if w.kind == seeking {
		return []syntax.Note{w.fn.Notef(w.at.Node(), "follows the links")}
	}
	return []syntax.Note{w.fn.Notef(w.at.Node(), "%s %s", w.verb(), w.path)}
}

// lineOf returns the line to show for the code at a depth: a loop's first, or the sampled one.
func (s stack) lineOf(depth int, at syntax.Cursor) int {
	if syntax.IsLoop(at.Node()) {
		return s[depth].Line(at.Node().Pos())
	}
	return s[depth].At
}

// growsWithInput reports whether the number of a loop's turns depends on the data. A loop that serves requests for ever does not.
func growsWithInput(fn *syntax.Func, loop ast.Node) bool {
	switch n := loop.(type) {
	case *ast.RangeStmt:
		if fn.IsConstant(n.X) {
			return !fn.IsSmallConstant(n.X)
		}
		return !syntax.Is[*types.Chan](fn.TypeOf(n.X)) && !fn.IsSmallTable(n.X)
	case *ast.ForStmt:
		if cond, ok := n.Cond.(*ast.BinaryExpr); ok && (cond.Op == token.LSS || cond.Op == token.LEQ) {
			return !fn.IsSmallConstant(cond.Y)
		}
		return n.Cond != nil
	}
	return false
}
