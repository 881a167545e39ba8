package evidence

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"

	"github.com/hone/hone/internal/source"
)

// A walk is a pass over a whole collection: a loop, or a call to a library that makes one.
type walk struct {
	fn   *source.Func
	at   cursor
	path path
	kind walkKind
	deep bool // it also covers everything that path leads to, as an encoder does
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

var walkVerbs = [...]string{"walks", "searches", "sorts", "copies", "measures", "walks"}

// walksAt returns the walks that a frame's line is part of, innermost first.
func walksAt(f Frame) []walk {
	c, ok := f.node()
	if !ok {
		return nil
	}
	walks := libraryWalks(f)
	loops := loopsAround(c)
	if isLoop(c.Node()) {
		loops = append([]cursor{c}, loops...)
	}
	for _, loop := range loops {
		if head, steps := sought(f.Func, loop.Node()); pathOf(f.Func, head).valid() {
			walks = append(walks, walk{fn: f.Func, at: loop, path: pathOf(f.Func, head), kind: seeking, over: head, steps: steps})
		}
		collection := collectionOf(f.Func, loop)
		if collection == nil || isSmallTable(f.Func, collection) {
			continue
		}
		w := walk{fn: f.Func, at: loop, path: pathOf(f.Func, collection), over: collection}
		if isSearch(f.Func, loop, w.path) {
			w.kind = searching
		}
		if w.path.valid() {
			walks = append(walks, w)
		}
	}
	return walks
}

func (w walk) isText() bool { return isText(w.fn.Info.TypeOf(w.over)) }

// isRescan reports whether a walk reads a string from its start to some position, as counting lines for an offset does.
func (w walk) isRescan() bool {
	prefix, ok := w.over.(*ast.SliceExpr)
	return ok && prefix.Low == nil && w.kind != shifting && is[*types.Basic](underlying(w.fn.Info.TypeOf(prefix)))
}

// isFlat reports whether the items are not themselves collections, so that two nested walks are not just one over a matrix.
func isFlat(collection types.Type) bool {
	slice, ok := underlying(collection).(*types.Slice)
	return !ok || isText(slice.Elem()) || !is[*types.Slice](underlying(slice.Elem())) && !is[*types.Array](underlying(slice.Elem()))
}

// isSearch reports whether a loop compares each item with one key, which an index could look up.
func isSearch(fn *source.Func, loop cursor, collection path) bool {
	for c := range loop.Preorder((*ast.IfStmt)(nil)) {
		guard := c.Node().(*ast.IfStmt)
		if loops := loopsAround(c); len(loops) == 0 || loops[0] != loop {
			continue
		}
		for n := range ast.Preorder(guard.Cond) {
			var sides []ast.Expr
			switch n := n.(type) {
			case *ast.BinaryExpr:
				if n.Op == token.EQL || n.Op == token.NEQ || stopsLoop(guard) && n.Op != token.LAND && n.Op != token.LOR {
					sides = []ast.Expr{n.X, n.Y}
				}
			case *ast.CallExpr:
				if hasAnyPrefix(source.CalledName(n), "Equal", "Compare", "DeepEqual") || stopsLoop(guard) && source.CalledName(n) != "yield" {
					sides = append(operands(fn, n), n.Fun)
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

// stopsLoop reports whether a branch ends the loop with something found, rather than with an error.
func stopsLoop(guard *ast.IfStmt) bool {
	if len(guard.Body.List) == 0 {
		return false
	}
	switch last := guard.Body.List[len(guard.Body.List)-1].(type) {
	case *ast.ReturnStmt:
		return len(last.Results) == 0 || !is[*ast.CallExpr](last.Results[len(last.Results)-1])
	case *ast.BranchStmt:
		return last.Tok == token.BREAK || last.Label != nil
	}
	return false
}

func mentionsItem(fn *source.Func, e ast.Expr, loop cursor, collection path) bool {
	header := loop.Node()
	for n := range ast.Preorder(e) {
		expr, ok := n.(ast.Expr)
		if !ok {
			continue
		}
		p := pathOf(fn, expr)
		if !p.valid() {
			continue
		}
		inHeader := func(v *types.Var) bool { return holds(header, v.Pos()) && !holds(bodyOf(header), v.Pos()) }
		counter := p.root == counterOf(fn, header) && is[*types.Basic](underlying(p.root.Type())) && !isText(p.root.Type())
		if collection.leadsTo(p) && slices.ContainsFunc(p.keys, inHeader) || inHeader(p.root) && !counter {
			return true
		}
	}
	return false
}

// isKey reports whether e is a variable's value that stays the same throughout a loop.
func isKey(fn *source.Func, e ast.Expr, loop cursor) bool {
	vars := varsIn(fn, e)
	return len(vars) > 0 && !slices.ContainsFunc(vars, func(v *types.Var) bool { return changesIn(fn, path{root: v}, loop) })
}

// libraryWalks returns the walks that a frame's callee makes, if that is not the user's.
func libraryWalks(f Frame) []walk {
	if f.Callee.Package == "runtime" || f.Callee.Name == "" {
		return builtinWalks(f)
	}
	c, ok := f.call()
	if !ok {
		return nil
	}
	call := c.Node().(*ast.CallExpr)
	kind, deep, ok := libraryWalkKind(f.Callee.Package, f.Callee.Name)
	if !ok || !deep && f.Code.FuncOf(calleeOf(f.Func, call)) != nil {
		return nil
	}
	args := operands(f.Func, call)
	if kind == searching {
		if len(args) < 2 || isText(f.Info.TypeOf(args[0])) && isConstant(f.Func, args[1]) {
			kind = visiting
		}
		args = args[:min(1, len(args))]
	}
	if deep && f.Code.FuncOf(calleeOf(f.Func, call)) != nil && !isGenerated(f.Code.FuncOf(calleeOf(f.Func, call))) {
		return nil
	}
	return walksOver(f.Func, c, args, kind, deep)
}

func isGenerated(fn *source.Func) bool {
	return ast.IsGenerated(fn.Cursor.Parent().Node().(*ast.File))
}

func walksOver(fn *source.Func, at cursor, args []ast.Expr, kind walkKind, deep bool) []walk {
	var walks []walk
	for _, arg := range args {
		if p := pathOf(fn, arg); p.valid() && isCollectionOrHolder(fn.Info.TypeOf(arg)) && !isTail(fn, arg, at) && !isSmallTable(fn, arg) {
			walks = append(walks, walk{fn: fn, at: at, path: p, kind: kind, deep: deep, over: arg})
		}
	}
	return walks
}

func isCollectionPackage(pkg string) bool {
	return pkg == "slices" || pkg == "maps" || strings.HasSuffix(pkg, "/slices") || strings.HasSuffix(pkg, "/maps")
}

// libraryWalkKind knows the functions whose cost is at least the size of an argument.
func libraryWalkKind(pkg, name string) (kind walkKind, deep, ok bool) {
	collections := isCollectionPackage(pkg)
	texts := pkg == "strings" || pkg == "bytes" || pkg == "unicode/utf8"
	switch {
	case collections && hasAnyPrefix(name, "Contains", "Index"), texts && (name == "Contains" || name == "Index" || name == "LastIndex"):
		return searching, false, true
	case collections && hasAnyPrefix(name, "Sort"), pkg == "sort" && hasAnyPrefix(name, "Sort", "Stable", "Slice", "Ints", "Strings", "Float64s"):
		return sorting, false, true
	case collections && hasAnyPrefix(name, "Insert", "Delete", "Clone", "Concat", "Copy", "Collect", "Replace"), texts && hasAnyPrefix(name, "Clone", "Join"):
		return shifting, false, true
	case collections && hasAnyPrefix(name, "Max", "Min", "Equal", "Compact", "Reverse", "IsSorted"),
		texts && hasAnyPrefix(name, "Count", "RuneCount", "Split", "Fields", "Replace", "ToLower", "ToUpper", "Valid", "String"),
		hasAnyPrefix(pkg, "hash/", "crypto/") && hasAnyPrefix(name, "Sum", "Checksum"):
		return visiting, false, true
	case hasAnyPrefix(name, "Size", "ProtoSize"):
		return measuring, true, true
	case hasAnyPrefix(name, "Marshal", "Sprint", "DeepEqual", "Clone") || name == "Encode":
		return visiting, true, true
	}
	return 0, false, false
}

// builtinWalks finds the copies that the language makes: copy, append(a, b...) and conversions of text.
func builtinWalks(f Frame) []walk {
	if !hasAnyPrefix(f.Callee.Name, "memmove", "typedslicecopy", "growslice", "makeslicecopy", "slicebytetostring", "stringtoslice", "countrunes") {
		return nil
	}
	var walks []walk
	for _, c := range f.On(f.At) {
		call, ok := c.Node().(*ast.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		last := call.Args[len(call.Args)-1]
		if call.Ellipsis.IsValid() && builtinCall(f.Func, call, "append") != nil || builtinCall(f.Func, call, "copy") != nil || f.Info.Types[call.Fun].IsType() {
			// Opening or closing a gap moves half of the items on average, wherever it starts.
			if slice, ok := last.(*ast.SliceExpr); ok && slice.High == nil && len(call.Args) == 2 && pathOf(f.Func, call.Args[0]).equal(pathOf(f.Func, last)) {
				last = slice.X
			}
			walks = append(walks, walksOver(f.Func, c, []ast.Expr{last}, shifting, false)...)
		}
	}
	return walks
}

func containsWord(s, word string) bool {
	return slices.Contains(strings.FieldsFunc(s, func(r rune) bool { return r != '.' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }), word)
}
