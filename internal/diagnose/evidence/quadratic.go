package evidence

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/source"
)

// Quadratic reports a walk in the stack's first frame that is repeated for every
// item: over a collection that the same path keeps growing, or from inside another loop.
func Quadratic(stack Stack) (Claim, bool) {
	for _, w := range walksAt(stack[0]) {
		if claim, ok := stack.followWalk(w); ok {
			return claim, true
		}
	}
	return Claim{}, false
}

// followWalk carries a walk outwards through its callers until one of them repeats it.
func (s Stack) followWalk(w walk) (Claim, bool) {
	at, p := w.at, w.path
	for depth := range s {
		fn := s[depth].Func
		if depth > 0 {
			var ok bool
			p = s.outward(p, depth-1)
			if at, ok = s[depth].node(); !ok || !p.valid() {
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
		if loops := loopsAround(at); len(loops) > 0 {
			if depth == 0 && w.isReworked(loops[0]) {
				return s.reworked(w, loops[0]), true
			}
			if changesIn(fn, p, loops[0]) {
				break
			}
			if claim, ok := s.nested(w, p, depth, at, loops[0]); ok {
				return claim, true
			}
		}
	}
	return Claim{}, false
}

// regrown reports a frame that both adds to a collection and walks all of it.
func (s Stack) regrown(w walk, p path, depth int, at cursor) (Claim, bool) {
	fn := s[depth].Func
	if slices.Contains(p.steps, anyElement) || w.kind == seeking {
		return Claim{}, false // one bucket of many, most likely, or only the first few items
	}
	for _, added := range additionsOf(fn) {
		if !p.equal(added.path) && (!w.deep || !p.leadsTo(added.path)) || at.Contains(added.at) && (depth > 0 || isLoop(at.Node())) {
			continue
		}
		if isResetWith(fn, added.path, at) || isBounded(fn, added.path) || !s.accumulates(p, depth, at, added.at) {
			continue
		}
		claim := Claim{Depth: depth, Reach: depth, Line: s.lineOf(depth, at), Advice: regrownAdvice(w, added.path)}
		if isPublishing(added.fn, added.stmt) {
			claim.Advice = fmt.Sprintf("Add many items with each copy: build all of it first, and store it in %s once. If items keep coming one by one, use a sync.RWMutex and change it in place.", added.path)
		}
		claim.Summary = fmt.Sprintf("%s %s all of %s again each time that it grows, so n items cost about n² steps",
			s.actor(depth, at), walkVerbs[w.kind], added.path)
		claim.Notes = append([]Note{notef(added.fn, added.stmt, "adds to %s", added.path)}, w.note(depth)...)
		return claim, true
	}
	return Claim{}, false
}

// accumulates reports whether a collection outlives the turns in which it is added to and walked.
func (s Stack) accumulates(p path, depth int, walked, added cursor) bool {
	fn := s[depth].Func
	if loops := loopsAround(added); len(loops) > 0 {
		for _, loop := range loops {
			if loop.Contains(walked) && loop != walked {
				return !holds(loop.Node(), p.root.Pos())
			}
		}
		return false // filled first, and then walked once
	}
	if t := underlying(p.root.Type()); isParam(p.root) && len(p.steps) == 0 && (is[*types.Slice](t) || is[*types.Basic](t)) {
		return false // the caller does not see what is added
	}
	for i := depth; ; i++ {
		if i > depth {
			at, ok := s[i].node()
			if fn = s[i].Func; !ok {
				return true
			}
			if isResetWith(fn, p, at) {
				return false
			}
			walked = at
		}
		if !isGlobal(p.root) && !isParam(p.root) && !isCaptured(p.root, walked) {
			loops := loopsAround(walked)
			return len(loops) > 0 && !holds(loops[0].Node(), p.root.Pos()) || i > depth && !isMadeHere(fn, p.root)
		}
		if i == len(s)-1 || isGlobal(p.root) {
			return true
		}
		outer := s.outward(p, i)
		if !outer.valid() {
			return len(p.steps) > 0
		}
		p = outer
	}
}

// isCaptured reports whether the closure around c uses a variable from outside.
func isCaptured(v *types.Var, c cursor) bool {
	for lit := range c.Enclosing((*ast.FuncLit)(nil)) {
		return !holds(lit.Node(), v.Pos())
	}
	return false
}

// isMadeHere reports whether a local starts as a new value rather than as one that was looked up.
func isMadeHere(fn *source.Func, v *types.Var) bool {
	switch value := onlyValue(fn, v).(type) {
	case *ast.CallExpr:
		return hasAnyPrefix(source.CalledName(value), "New", "new", "make")
	case ast.Expr:
		return isFresh(fn, value)
	}
	return true
}

func regrownAdvice(w walk, grown path) string {
	switch w.kind {
	case searching:
		return fmt.Sprintf("Keep a map beside %s, add to both, and look the item up in the map.", grown)
	case sorting:
		return fmt.Sprintf("Sort %s once, when it is read. If it must always be in order, use container/heap, or insert at the place that slices.BinarySearch finds.", grown)
	case visiting:
		if is[*types.Pointer](underlying(w.fn.Info.TypeOf(w.over))) && !w.deep {
			return fmt.Sprintf("Keep what the walk is for beside %s, such as the last node or the length, or use a slice.", grown)
		}
	case shifting:
		return fmt.Sprintf("Add to the end of %s, in place, and put it in order or copy it once, when it is complete.", grown)
	}
	return fmt.Sprintf("Keep a running result beside %s: update it with the new item alone, and reset it where %[1]s is emptied.", grown)
}

// nested reports a loop that makes the same walk in each of its turns.
func (s Stack) nested(w walk, p path, depth int, at, loop cursor) (Claim, bool) {
	fn := s[depth].Func
	if !growsWithInput(fn, loop.Node()) || w.deep {
		return Claim{}, false
	}
	if w.kind == seeking {
		return s.indexed(w, p, depth, at, loop)
	}
	outer := collectionOf(fn, loop)
	if n, ok := loop.Node().(*ast.ForStmt); ok && outer == nil && n.Cond != nil {
		outer = lengthIn(fn, n.Cond)
	}
	claim := Claim{Depth: depth, Reach: depth, Line: s.lineOf(depth, at)}
	cost := "the work is the product of their lengths"
	same := outer != nil && pathOf(fn, outer).equal(p)
	if same {
		cost = "n items cost about n² steps"
	}
	flat := isFlat(w.fn.Info.TypeOf(w.over))
	switch {
	case w.isText() && isTouched(fn, p, at, loop):
		return Claim{}, false // a buffer that is filled anew
	case w.isText() && same && !is[*ast.SliceExpr](w.over) && isSameEachTurn(fn, at, loop):
		claim.Advice = fmt.Sprintf("The loop does not change %s: do this once, before the loop, or range over %[1]s.", p)
	case w.isText() && !w.isRescan() && (isLoop(w.at.Node()) && w.kind == searching && !same || w.kind == shifting && !same):
		return Claim{}, false // a set of characters, or a separator
	case w.isRescan():
		claim.Advice = fmt.Sprintf("Carry the result forward from one position in %s to the next, rather than starting again from the beginning.", p)
	case w.kind == searching:
		claim.Advice = indexAdvice(p, "the loop")
	case depth > 0 && isSameEachTurn(fn, at, loop) && !isTouched(fn, p, at, loop):
		claim.Advice = fmt.Sprintf("The loop changes neither %s nor the other arguments: make the call once, before the loop.", p)
	case same && flat && w.kind == shifting:
		claim.Advice = fmt.Sprintf("Make one pass instead: filter %s with slices.DeleteFunc, build the result in a new slice, or take from the front by reslicing.", p)
	case same && flat:
		claim.Advice = fmt.Sprintf("Look for a single pass: a running result, a map by key, a heap, or sorting %s first so that only neighbors need comparing.", p)
	default:
		return Claim{}, false
	}
	claim.Summary = fmt.Sprintf("%s %s all of %s for %s, so %s", s.actor(depth, at), walkVerbs[w.kind], p, describeLoop(fn, loop), cost)
	claim.Notes = append([]Note{notef(fn, loop.Node(), "the outer loop")}, w.note(depth)...)
	return claim, true
}

// indexed reports a loop that finds each item of a linked list by its index.
func (s Stack) indexed(w walk, p path, depth int, at, loop cursor) (Claim, bool) {
	fn := s[depth].Func
	counter := counterOf(fn, loop.Node())
	indexes := varsIn(w.fn, w.steps)
	if depth > 0 {
		call, ok := at.Node().(*ast.CallExpr)
		if !ok || depth > 1 {
			return Claim{}, false
		}
		var passed []*types.Var
		for i, arg := range operands(fn, call) {
			if params := parameters(w.fn); i < len(params) && slices.Contains(indexes, params[i]) {
				passed = append(passed, varOf(fn, arg))
			}
		}
		indexes = passed
	}
	if counter == nil || !slices.Contains(indexes, counter) {
		return Claim{}, false
	}
	return Claim{
		Depth: depth, Reach: depth, Line: s.lineOf(depth, at),
		Summary: fmt.Sprintf("%s walks %s from its start for each index, so n items cost about n² steps", s.actor(depth, at), p),
		Advice:  "Follow the links once, keeping the node from one turn to the next, or keep the items in a slice.",
		Notes:   append([]Note{notef(fn, loop.Node(), "the outer loop")}, w.note(depth)...),
	}, true
}

func indexAdvice(searched path, before string) string {
	return fmt.Sprintf("Index %s in a map once, before %s, and look each key up there. If keys can repeat, keep the one that the search would have found. For a range or a prefix, sort it and use slices.BinarySearchFunc.", searched, before)
}

// passesSmallTable reports whether the call at c is given, as p, a few items that are written in the source.
func passesSmallTable(fn *source.Func, c cursor, p path) bool {
	call, ok := c.Node().(*ast.CallExpr)
	return ok && slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return pathOf(fn, arg).equal(p) && isSmallTable(fn, arg) })
}

// isSameEachTurn reports whether a call is a question whose operands do not change in a loop.
func isSameEachTurn(fn *source.Func, at, loop cursor) bool {
	call, ok := at.Node().(*ast.CallExpr)
	if !ok || is[*ast.ExprStmt](at.Parent().Node()) || isError(fn.Info.TypeOf(call)) {
		return false
	}
	return !slices.ContainsFunc(varsIn(fn, call), func(v *types.Var) bool { return changesIn(fn, path{root: v}, loop) })
}

// isTouched reports whether a loop may change a collection's items, other than by the code at c.
func isTouched(fn *source.Func, p path, c, loop cursor) bool {
	for other := range loop.Preorder((*ast.CallExpr)(nil), (*ast.AssignStmt)(nil)) {
		var targets []ast.Expr
		if assign, ok := other.Node().(*ast.AssignStmt); ok && assign.Tok != token.DEFINE {
			targets = assign.Lhs
		} else if call, ok := other.Node().(*ast.CallExpr); ok && !c.Contains(other) && builtinCall(fn, call, "len", "cap") == nil {
			targets = operands(fn, call)
		}
		for _, target := range targets {
			q := pathOf(fn, target)
			immutable := is[*ast.CallExpr](other.Node()) && is[*types.Basic](underlying(fn.Info.TypeOf(target)))
			if !immutable && (q.leadsTo(p) || p.leadsTo(q)) {
				return true
			}
		}
	}
	return false
}

func (w walk) note(depth int) []Note {
	if depth == 0 {
		return nil
	}
	if w.kind == seeking {
		return []Note{notef(w.fn, w.at.Node(), "follows the links")}
	}
	return []Note{notef(w.fn, w.at.Node(), "%s all of %s", walkVerbs[w.kind], w.path)}
}

// lineOf returns the line to show for the code at a depth: a loop's first, or the sampled one.
func (s Stack) lineOf(depth int, at cursor) int {
	if isLoop(at.Node()) {
		return s[depth].Line(at.Node().Pos())
	}
	return s[depth].At
}

// actor returns the subject of a sentence about the code at a depth.
func (s Stack) actor(depth int, at cursor) string {
	if call, ok := at.Node().(*ast.CallExpr); ok {
		return text(call.Fun)
	}
	if isLoop(at.Node()) {
		return "this loop"
	}
	return s[depth].Name()
}
