package unused

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/source"
)

// A product is all that a piece of a function contributes: fields of what the function returns or is given
// a pointer to, and whole results. Finding it is a forward slice that gives up at any other effect.
type product struct {
	fn        *syntax.Func
	signature *types.Signature
	fields    []field
	results   []int
	filled    []filling
	effect    bool // the piece does something else too, so it cannot simply be left out
	fallible  bool // the piece can fail, and so may be run for that alone
	seen      map[any]bool
}

// A field is a struct field that the work is stored in.
type field struct {
	v     *types.Var
	owner types.Type
	store syntax.Note
}

// A filling is a field that the work is stored in through a pointer parameter.
type filling struct {
	field
	param *types.Var
}

// productOf returns what the code at c contributes to its function's results.
func productOf(fn *syntax.Func, c syntax.Cursor) *product {
	if fn.Decl() == nil || inClosure(c) {
		return &product{effect: true}
	}
	p := &product{fn: fn, signature: fn.Info.Defs[fn.Decl().Name].Type().(*types.Signature), seen: map[any]bool{}}
	if call, ok := c.Node().(*ast.CallExpr); ok {
		p.called(c, call)
		p.value(c)
	} else {
		p.statement(c)
	}
	return p
}

// statement notes that all that a statement does depends on the work.
func (p *product) statement(c syntax.Cursor) {
	if p.seen[c.Node()] {
		return
	}
	p.seen[c.Node()] = true
	for inner := range c.Preorder() {
		switch n := inner.Node().(type) {
		case *ast.AssignStmt:
			for _, lhs := range n.Lhs {
				p.store(lhs, n)
			}
		case *ast.IncDecStmt:
			p.store(n.X, n)
		case *ast.KeyValueExpr:
			if inner == c {
				p.value(inner.ChildAt(edge.KeyValueExpr_Value, -1))
			}
		case *ast.CallExpr:
			p.called(inner, n)
		case *ast.BranchStmt:
			if loops := syntax.LoopsAround(inner); len(loops) > 0 && !p.isFailure(inner) {
				p.statement(loops[0])
			}
		case *ast.ReturnStmt:
			p.effect = p.effect || !p.isFailure(inner) && !inClosure(inner)
		case *ast.SendStmt, *ast.GoStmt:
			p.effect = true
		}
	}
}

func inClosure(c syntax.Cursor) bool {
	for range c.Enclosing((*ast.FuncLit)(nil)) {
		return true
	}
	return false
}

// isFailure reports whether a statement runs only after a check of an error.
func (p *product) isFailure(c syntax.Cursor) bool {
	guard, ok := c.Parent().Parent().Node().(*ast.IfStmt)
	return ok && slices.ContainsFunc(p.fn.VarsIn(guard.Cond), func(v *types.Var) bool { return syntax.IsError(v.Type()) })
}

// value follows the value of an expression to where it is kept.
func (p *product) value(c syntax.Cursor) {
	parent := c.Parent()
	switch n := parent.Node().(type) {
	case *ast.CompositeLit:
		if s, ok := p.fn.TypeOf(n).(*types.Struct); ok {
			_, i := c.ParentEdge()
			if kv, ok := c.Node().(*ast.KeyValueExpr); ok {
				i = slices.IndexFunc(slices.Collect(s.Fields()), func(f *types.Var) bool { return f.Name() == kv.Key.(*ast.Ident).Name })
			}
			if p.keep(p.fn, s.Field(i), p.fn.Info.TypeOf(n), c.Node()) {
				r := newReader(field{v: s.Field(i)}, p.fn)
				r.follow(p.fn, parent, maxDepth)
				p.effect = p.effect || r.kept || r.read
				return
			}
		}
		p.value(parent)
	case *ast.CallExpr:
		p.called(parent, n)
		p.value(parent)
	case ast.Expr:
		p.value(parent)
	case *ast.AssignStmt:
		for i, lhs := range n.Lhs {
			if kind, at := c.ParentEdge(); kind == edge.AssignStmt_Rhs && (len(n.Rhs) == 1 || at == i) || at == i && !syntax.Is[*ast.Ident](c.Node()) {
				p.store(lhs, n)
			}
		}
	case *ast.ValueSpec:
		for _, name := range n.Names {
			p.store(name, n)
		}
	case *ast.ReturnStmt:
		_, i := c.ParentEdge()
		if inClosure(c) {
			return
		}
		p.effect = p.effect || len(n.Results) != p.signature.Results().Len()
		p.result(i)
	case *ast.ExprStmt, *ast.DeferStmt:
	default:
		p.statement(parent) // a condition, on which all of the statement depends
	}
}

func (p *product) result(i int) {
	if i >= 0 && i < p.signature.Results().Len() && !syntax.IsError(p.signature.Results().At(i).Type()) && !slices.Contains(p.results, i) {
		p.results = append(p.results, i)
	}
}

// store notes that the work is written to an expression.
func (p *product) store(target ast.Expr, at ast.Node) {
	if syntax.IsError(p.fn.Info.TypeOf(target)) {
		p.fallible = true
		return
	}
	if id, ok := target.(*ast.Ident); ok && id.Name == "_" {
		return
	}
	if p.fill(target, at) {
		return
	}
	root := p.fn.PathOf(target).Root
	if v := p.fn.VarOf(target); v != nil && !syntax.IsGlobal(v) {
		root = v
	} else if root == nil || syntax.IsGlobal(root) || syntax.IsParam(root) {
		p.effect = true
		return
	}
	if f, owner := p.fn.LastField(target); f != nil && p.keep(p.fn, f, owner, at) {
		p.effect = p.effect || isShared(p.fn, p.fn, root, f)
		return
	}
	if p.seen[root] {
		return
	}
	p.seen[root] = true
	if root.Kind() == types.ResultVar {
		p.result(slices.Index(slices.Collect(p.signature.Results().Variables()), root))
	}
	for c := range p.fn.Cursor.Preorder((*ast.Ident)(nil)) {
		if p.fn.Info.Uses[c.Node().(*ast.Ident)] == root {
			p.value(c)
		}
	}
}

// fill records a target that is a field of the very struct to which a parameter points.
func (p *product) fill(target ast.Expr, at ast.Node) bool {
	if slice, ok := target.(*ast.SliceExpr); ok && syntax.Is[*types.Array](p.fn.TypeOf(slice.X)) {
		target = slice.X
	}
	sel, ok := target.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	param := p.fn.VarOf(sel.X)
	v, owner := p.fn.LastField(sel)
	if v == nil || param == nil || !syntax.IsParam(param) || !syntax.Is[*types.Pointer](syntax.Underlying(param.Type())) ||
		len(p.fn.Info.Selections[sel].Index()) > 1 || len(p.fn.ValuesOf(param)) > 0 {
		return false
	}
	if !slices.ContainsFunc(p.filled, func(f filling) bool { return f.param == param && sameField(f.v, v) }) {
		p.filled = append(p.filled, filling{field{v, owner, p.fn.Notef(at, "sets %s", v.Name())}, param})
		p.followReads(v)
	}
	return true
}

// isShared reports whether a field that the setter fills, under one of fn's locals, is used other than
// through fn's results: from a cache, or by a function that fn calls.
func isShared(fn, setter *syntax.Func, local, f *types.Var) bool {
	for _, value := range fn.ValuesOf(local) {
		if e, ok := value.(ast.Expr); ok && fn.PathOf(e).Valid() && !syntax.IsLocal(fn.PathOf(e)) {
			return true
		}
	}
	r := newReader(field{v: f}, fn, setter)
	r.uses(fn, local, maxDepth)
	return r.kept || r.read
}

// keep records a field if the function returns the struct that has it.
func (p *product) keep(in *syntax.Func, v *types.Var, owner types.Type, at ast.Node) bool {
	if !carries(p.signature.Results(), v, maxDepth+1) {
		return false
	}
	if slices.ContainsFunc(p.fields, func(f field) bool { return sameField(f.v, v) }) {
		return true
	}
	p.fields = append(p.fields, field{v, syntax.Deref(owner), in.Notef(at, "sets %s", v.Name())})
	p.followReads(v)
	return true
}

// followReads notes what else the function itself makes of a field.
func (p *product) followReads(v *types.Var) {
	for c := range p.fn.Cursor.Preorder((*ast.SelectorExpr)(nil)) {
		if read, _ := p.fn.LastField(c.Node().(ast.Expr)); read != nil && sameField(read, v) && !isAssigned(c) {
			p.value(c)
		}
	}
}

func isAssigned(c syntax.Cursor) bool {
	assign, ok := c.Parent().Node().(*ast.AssignStmt)
	return ok && c.ParentEdgeKind() == edge.AssignStmt_Lhs && assign.Tok == token.ASSIGN
}

// sameField goes by name, as packages that were loaded apart share no objects.
func sameField(a, b *types.Var) bool {
	return a.Name() == b.Name() && a.Pkg().Path() == b.Pkg().Path() && a.Origin().Type().String() == b.Origin().Type().String()
}

// carries reports whether a value of type t can lead to the field.
func carries(t types.Type, v *types.Var, depth int) bool {
	if depth == 0 {
		return false
	}
	switch t := syntax.Underlying(t).(type) {
	case *types.Tuple:
		for result := range t.Variables() {
			if carries(result.Type(), v, depth) {
				return true
			}
		}
	case *types.Struct:
		for f := range t.Fields() {
			if sameField(f, v) || carries(f.Type(), v, depth-1) {
				return true
			}
		}
	case interface{ Elem() types.Type }:
		return carries(t.Elem(), v, depth-1)
	}
	return false
}

// called notes what a call changes besides returning a value.
func (p *product) called(c syntax.Cursor, call *ast.CallExpr) {
	if p.seen[call] {
		return
	}
	p.seen[call] = true
	for _, w := range writesOf(p.fn, call, maxDepth) {
		switch {
		case syntax.Is[*ast.SliceExpr](w.target) && p.fill(w.target, c.Node()):
		case w.target == nil || !syntax.IsLocal(p.fn.PathOf(w.target)):
			p.effect = true
		case w.field == nil || !p.keep(w.fn, w.field, w.owner, w.at):
			p.store(w.target, c.Node())
		default:
			p.effect = p.effect || isShared(p.fn, w.fn, p.fn.PathOf(w.target).Root, w.field)
		}
	}
}

// A write is a change that a call makes through one of its operands, or to a global if target is nil.
type write struct {
	target ast.Expr
	field  *types.Var // the field that it sets, if known
	owner  types.Type
	fn     *syntax.Func
	at     ast.Node
}

// writesOf returns the changes that a call makes. A function with no source at hand is judged by its name.
func writesOf(fn *syntax.Func, call *ast.CallExpr, depth int) []write {
	args := fn.Operands(call)
	callee := fn.Target(call)
	if callee == nil || depth == 0 || len(args) == 0 && len(callee.Parameters()) > 0 {
		return foreignWrites(fn, call, args)
	}
	var writes []write
	for _, w := range source.Memo(callee.Func, depth, func() []write { return writesIn(callee, depth) }) {
		if w.target != nil {
			w.target = args[min(slices.Index(callee.Parameters(), callee.PathOf(w.target).Root), len(args)-1)]
		}
		writes = append(writes, w)
	}
	return writes
}

// writesIn returns the changes that a function makes through its parameters, and to globals.
func writesIn(callee *syntax.Func, depth int) []write {
	var writes []write
	add := func(w write) {
		var root *types.Var
		if w.target != nil {
			root = callee.PathOf(w.target).Root
		}
		if w.target == nil || root != nil && syntax.IsGlobal(root) {
			w = write{}
		} else if !slices.Contains(callee.Parameters(), root) {
			return
		}
		if !slices.ContainsFunc(writes, func(other write) bool {
			return other.field == w.field && callee.PathOf(other.target).Root == callee.PathOf(w.target).Root
		}) {
			writes = append(writes, w)
		}
	}
	for c := range callee.Cursor.Preorder((*ast.AssignStmt)(nil), (*ast.CallExpr)(nil), (*ast.SendStmt)(nil)) {
		switch n := c.Node().(type) {
		case *ast.SendStmt:
			add(write{target: n.Chan})
		case *ast.CallExpr:
			if syntax.Is[*ast.GoStmt](c.Parent().Node()) {
				continue // upkeep, most likely, such as reconnecting
			}
			for _, w := range writesOf(callee, n, depth-1) {
				add(w)
			}
		case *ast.AssignStmt:
			for _, lhs := range n.Lhs {
				if v := callee.VarOf(lhs); v == nil || syntax.IsGlobal(v) {
					f, owner := callee.LastField(lhs)
					add(write{lhs, f, owner, callee, n})
				}
			}
		}
	}
	return writes
}

func foreignWrites(fn *syntax.Func, call *ast.CallExpr, args []ast.Expr) []write {
	name, pkg := source.CalledName(call), fn.PackageOf(call)
	var targets []ast.Expr
	switch {
	case len(args) == 0 || pkg == "sync" || pkg == "sync/atomic" || fn.Info.Types[call.Fun].IsType():
	case syntax.HasAnyPrefix(name, "Unmarshal", "Scan", "Sscan", "ReadFull") || name == "Decode" || name == "Read":
		targets = args[len(args)-1:]
	case pkg == "os" && fn.ReceiverOf(call) == nil && syntax.HasAnyPrefix(name, "Write", "Create", "Remove", "Rename", "Mkdir"):
		return []write{{}}
	case name == "copy" || name == "delete" || name == "clear" || pkg == "sort" || name == "Encode",
		syntax.HasAnyPrefix(name, "Write", "Fprint", "Set", "Put", "Insert", "Exec", "Send", "Save", "Create", "Del", "Publish", "Store", "Update", "Copy", "Push", "Sort", "Reverse") && name != "Sorted":
		targets = args[:1]
	}
	var writes []write
	for _, target := range targets {
		f, owner := fn.LastField(target)
		writes = append(writes, write{target, f, owner, fn, call})
	}
	return writes
}
