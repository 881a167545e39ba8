package quadratic

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/source"
)

// A walk is a pass over a whole collection: a loop, or a call to a library that makes one.
type walk struct {
	fn   *syntax.Func
	at   syntax.Cursor
	path syntax.Path
	kind walkKind
	deep bool // it also covers everything that path leads to, as an encoder does
	gap  bool // it opens or closes one, and so moves only the items that follow
	// over is the collection as it is written.
	over ast.Expr
	// steps is what decides how far a seek goes.
	steps ast.Expr
}

type walkKind int

const (
	visiting walkKind = iota
	searching
	sorting
	shifting // copying the items, to insert, delete or clone
	measuring
	seeking // along a linked list, to the item at an index
)

// verb says what a walk does to its collection.
func (w walk) verb() string {
	if w.gap || w.calls("Delete", "Insert") {
		return "moves the rest of"
	}
	return [...]string{"walks all of", "searches", "sorts all of", "copies all of", "measures all of", "walks"}[w.kind]
}

// calls reports whether a walk is a call of a function with one of the given names.
func (w walk) calls(names ...string) bool {
	call, ok := w.at.Node().(*ast.CallExpr)
	return ok && slices.Contains(names, source.CalledName(call))
}

// deletes reports whether a walk closes the gap that a removed item leaves.
func (w walk) deletes() bool { return w.calls("Delete") || w.gap && w.calls("append") }

// walksAt returns the walks that a frame's line is part of, innermost first.
func walksAt(f syntax.Frame) []walk {
	c, ok := f.Node()
	if !ok {
		return nil
	}
	walks := libraryWalks(f)
	loops := syntax.LoopsAround(c)
	if syntax.IsLoop(c.Node()) {
		loops = append([]syntax.Cursor{c}, loops...)
	}
	for _, loop := range loops {
		if !syntax.Repeats(loop, c) {
			continue // what is done with the item that was found is no part of the search
		}
		if head, steps := sought(f.Func, loop.Node()); f.PathOf(head).Valid() {
			walks = append(walks, walk{fn: f.Func, at: loop, path: f.PathOf(head), kind: seeking, over: head, steps: steps})
		}
		collection := f.CollectionOf(loop)
		if collection == nil || f.IsSmallTable(collection) {
			continue
		}
		w := walk{fn: f.Func, at: loop, path: f.PathOf(collection), over: collection}
		if isSearch(f.Func, loop, w.path) {
			w.kind = searching
		}
		if w.path.Valid() {
			walks = append(walks, w)
		}
	}
	return walks
}

func (w walk) isText() bool { return syntax.IsText(w.fn.Info.TypeOf(w.over)) }

// isRescan reports whether a walk reads a string from its start to some position, as counting lines for an offset does.
func (w walk) isRescan() bool {
	prefix, ok := w.over.(*ast.SliceExpr)
	return ok && prefix.Low == nil && w.kind != shifting && syntax.Is[*types.Basic](w.fn.TypeOf(prefix))
}

// isSearch reports whether a loop compares each item with one key, which an index could look up.
func isSearch(fn *syntax.Func, loop syntax.Cursor, collection syntax.Path) bool {
	if slices.ContainsFunc(syntax.BodyOf(loop.Node()).List, func(stmt ast.Stmt) bool { return storesItem(fn, stmt) }) {
		return false
	}
	for c, guard := range syntax.Within[*ast.IfStmt](loop) {
		if loops := syntax.LoopsAround(c); len(loops) == 0 || loops[0] != loop || syntax.IsNegation(guard.Cond) {
			continue
		}
		for n := range ast.Preorder(guard.Cond) {
			var sides []ast.Expr
			switch n := n.(type) {
			case *ast.BinaryExpr:
				// A loop that stops at the first item that differs measures a run, and looks nothing up.
				if n.Op == token.EQL || fn.StopsLoop(guard) != (n.Op == token.NEQ) && n.Op != token.LAND && n.Op != token.LOR {
					sides = []ast.Expr{n.X, n.Y}
				}
			case *ast.CallExpr:
				if syntax.HasAnyPrefix(source.CalledName(n), "Equal", "Compare", "DeepEqual") || fn.StopsLoop(guard) && source.CalledName(n) != "yield" {
					sides = append(fn.Operands(n), n.Fun)
				}
			}
			item := slices.IndexFunc(sides, func(e ast.Expr) bool { return mentionsItem(fn, e, loop, collection) })
			if item >= 0 && slices.ContainsFunc(sides, func(e ast.Expr) bool { return isKey(fn, e, loop) }) {
				return true
			}
		}
	}
	return false
}

// storesItem reports whether a statement sets an element or appends one, as each turn does in a loop that builds something.
func storesItem(fn *syntax.Func, stmt ast.Stmt) bool {
	assign, ok := stmt.(*ast.AssignStmt)
	return ok && (fn.Builtin(assign.Rhs[0], "append") != nil || slices.ContainsFunc(assign.Lhs, func(e ast.Expr) bool { return syntax.Is[*ast.IndexExpr](e) }))
}

func mentionsItem(fn *syntax.Func, e ast.Expr, loop syntax.Cursor, collection syntax.Path) bool {
	header := loop.Node()
	for n := range ast.Preorder(e) {
		expr, ok := n.(ast.Expr)
		if !ok {
			continue
		}
		p := fn.PathOf(expr)
		if !p.Valid() {
			continue
		}
		inHeader := func(v *types.Var) bool {
			return syntax.Holds(header, v.Pos()) && !syntax.Holds(syntax.BodyOf(header), v.Pos())
		}
		counter := p.Root == fn.CounterOf(header) && syntax.Is[*types.Basic](syntax.Underlying(p.Root.Type())) && !syntax.IsText(p.Root.Type())
		if collection.LeadsTo(p) && slices.ContainsFunc(p.Keys, inHeader) || inHeader(p.Root) && !counter {
			return true
		}
	}
	return false
}

// isKey reports whether e is a variable's value that stays the same throughout a loop.
func isKey(fn *syntax.Func, e ast.Expr, loop syntax.Cursor) bool {
	vars := fn.VarsIn(e)
	return len(vars) > 0 && !slices.ContainsFunc(vars, func(v *types.Var) bool { return fn.ChangesIn(syntax.Path{Root: v}, loop) })
}

// libraryWalks returns the walks that a frame's callee makes, if that is not the user's.
func libraryWalks(f syntax.Frame) []walk {
	if f.Callee.Package == "runtime" || f.Callee.Name == "" {
		return builtinWalks(f)
	}
	c, call := f.Call()
	kind, deep, ok := libraryWalkKind(f.Callee.Package, f.Callee.Name)
	if call == nil || !ok {
		return nil
	}
	if own := f.Target(call); own != nil && (!deep || !own.IsGenerated()) {
		return nil
	}
	args := f.Operands(call)
	if kind == searching {
		if len(args) < 2 || syntax.IsText(f.Info.TypeOf(args[0])) && f.IsConstant(args[1]) {
			kind = visiting
		}
		args = args[:min(1, len(args))]
	}
	return walksOver(f.Func, c, args, kind, deep)
}

func walksOver(fn *syntax.Func, at syntax.Cursor, args []ast.Expr, kind walkKind, deep bool) []walk {
	var walks []walk
	for _, arg := range args {
		if p := fn.PathOf(arg); p.Valid() && syntax.IsCollectionOrHolder(fn.Info.TypeOf(arg)) && !fn.IsTail(arg, at) && !fn.IsSmallTable(arg) {
			walks = append(walks, walk{fn: fn, at: at, path: p, kind: kind, deep: deep, over: arg})
		}
	}
	return walks
}

// libraryWalkKind knows the functions whose cost is at least the size of an argument.
func libraryWalkKind(pkg, name string) (kind walkKind, deep, ok bool) {
	collections := syntax.IsCollectionPackage(pkg)
	texts := pkg == "strings" || pkg == "bytes" || pkg == "unicode/utf8"
	switch {
	case collections && syntax.HasAnyPrefix(name, "Contains", "Index"), texts && (name == "Contains" || name == "Index" || name == "LastIndex"):
		return searching, false, true
	case collections && syntax.HasAnyPrefix(name, "Sort"), pkg == "sort" && syntax.HasAnyPrefix(name, "Sort", "Stable", "Slice", "Ints", "Strings", "Float64s"):
		return sorting, false, true
	case collections && syntax.HasAnyPrefix(name, "Insert", "Delete", "Clone", "Concat", "Copy", "Collect", "Replace"), texts && syntax.HasAnyPrefix(name, "Clone", "Join"):
		return shifting, false, true
	case collections && syntax.HasAnyPrefix(name, "Max", "Min", "Equal", "Compact", "Reverse", "IsSorted"),
		texts && syntax.HasAnyPrefix(name, "Count", "RuneCount", "Split", "Fields", "Replace", "ToLower", "ToUpper", "Valid", "String"),
		syntax.HasAnyPrefix(pkg, "hash/", "crypto/") && syntax.HasAnyPrefix(name, "Sum", "Checksum"):
		return visiting, false, true
	case syntax.HasAnyPrefix(name, "Size", "ProtoSize"):
		return measuring, true, true
	case syntax.HasAnyPrefix(name, "Marshal", "Sprint", "DeepEqual", "Clone") || name == "Encode":
		return visiting, true, true
	}
	return 0, false, false
}

// builtinWalks finds the copies that the language makes: copy, append(a, b...) and conversions of text.
func builtinWalks(f syntax.Frame) []walk {
	if !syntax.HasAnyPrefix(f.Callee.Name, "memmove", "typedslicecopy", "growslice", "makeslicecopy", "slicebytetostring", "stringtoslice", "countrunes") {
		return nil
	}
	var walks []walk
	for c, call := range syntax.On[*ast.CallExpr](f) {
		if len(call.Args) == 0 {
			continue
		}
		last := call.Args[len(call.Args)-1]
		if call.Ellipsis.IsValid() && f.Builtin(call, "append") != nil || f.Builtin(call, "copy") != nil || f.Info.Types[call.Fun].IsType() {
			// Opening or closing a gap moves half of the items on average, wherever it starts.
			slice, ok := last.(*ast.SliceExpr)
			gap := ok && slice.High == nil && len(call.Args) == 2 && f.PathOf(call.Args[0]).Equal(f.PathOf(last))
			if gap {
				last = slice.X
			}
			for _, w := range walksOver(f.Func, c, []ast.Expr{last}, shifting, false) {
				w.gap = gap
				walks = append(walks, w)
			}
		}
	}
	return walks
}

// sought returns the start of the list along which a loop takes a given number of steps, and that number.
func sought(fn *syntax.Func, loop ast.Node) (head, steps ast.Expr) {
	switch n := loop.(type) {
	case *ast.RangeStmt:
		if syntax.Is[*types.Basic](fn.TypeOf(n.X)) && !syntax.IsText(fn.Info.TypeOf(n.X)) {
			steps = n.X
		}
	case *ast.ForStmt:
		if syntax.Is[*ast.IncDecStmt](n.Post) {
			steps = n.Cond
		}
	}
	if steps == nil {
		return nil, nil
	}
	for _, stmt := range syntax.BodyOf(loop).List {
		if assign, ok := stmt.(*ast.AssignStmt); ok {
			if head, link := fn.ListOf(fn.VarOf(assign.Lhs[0])); link != nil && assign.Rhs[0].Pos() == link.Pos() {
				return head, steps
			}
		}
	}
	return nil, nil
}

// Searched returns the collection, other than a text, in which a line looks for a key. It may be invalid.
func Searched(f syntax.Frame) syntax.Path {
	for _, w := range walksAt(f) {
		if w.kind == searching && !w.isText() && (!syntax.IsLoop(w.at.Node()) || comparesKeys(w.at)) {
			return w.path
		}
	}
	return syntax.Path{}
}

// comparesKeys reports whether a search tests for equality, which a map can do too, and not by some predicate.
func comparesKeys(loop syntax.Cursor) bool {
	for _, guard := range syntax.Within[*ast.IfStmt](loop) {
		for n := range ast.Preorder(guard.Cond) {
			compare, isCompare := n.(*ast.BinaryExpr)
			call, isCall := n.(*ast.CallExpr)
			if isCompare && (compare.Op == token.EQL || compare.Op == token.NEQ) && types.ExprString(compare.Y) != "nil" || isCall && syntax.HasAnyPrefix(source.CalledName(call), "Equal", "Compare") {
				return true
			}
		}
	}
	return false
}
