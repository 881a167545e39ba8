package growbuilder

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/rules/rule"
)

// A header says what a loop runs over.
type header struct {
	source     ast.Expr // a string, a slice or an int
	key, value *types.Var
	body       *ast.BlockStmt
}

func (f fill) header() (h header, ok bool) {
	switch loop := f.loop.Node().(type) {
	case *ast.RangeStmt:
		h = header{source: loop.X, body: loop.Body}
		if loop.Tok == token.DEFINE {
			h.key, h.value = f.Var(loop.Key), f.Var(loop.Value)
		}
	case *ast.ForStmt:
		cond, init := rule.Binary(loop.Cond, token.LSS), rule.Assignment(loop.Init, token.DEFINE)
		post, _ := loop.Post.(*ast.IncDecStmt)
		if post == nil || cond == nil || init == nil {
			return h, false
		}
		h = header{source: cond.Y, key: f.Var(init.Lhs[0]), body: loop.Body}
		counts := f.Var(cond.X) == h.key && f.Var(post.X) == h.key
		if first, ok := f.ConstInt(init.Rhs[0]); !ok || first > 1 || !counts {
			return h, false
		}
	}
	h.source = cmp.Or(f.Measured(h.source), h.source)
	return h, f.isOutside(h.source) || f.IsConst(h.source)
}

// forLoop sizes a builder that one loop fills.
func (f fill) forLoop() []string {
	h, ok := f.header()
	if !ok || f.stopsEarly() {
		return nil
	}
	var after size
	for _, write := range f.beside {
		if write.Node().Pos() > f.loop.Node().Pos() {
			f.add(&after, write, f.isMeasurable)
		}
	}
	typ := types.Default(f.TypeOf(h.source))
	switch _, slice := typ.Underlying().(*types.Slice); {
	case f.isText(h.source):
		return []string{f.grow(after.plus(f.leastPerTurn().times("len(" + f.e.Text(h.source) + ")")))}
	case slice:
		return f.forSlice(h, after)
	case typ == types.Typ[types.Int]:
		return f.forCount(h, after)
	}
	return nil
}

// leastPerTurn suits a loop over text, which mostly copies it and seldom writes its longest escape.
func (f fill) leastPerTurn() (each size) {
	for _, write := range f.inside {
		if write.Parent().Parent().Parent() == f.loop {
			f.add(&each, write, func(ast.Expr) bool { return false })
		}
	}
	return size{fixed: max(each.fixed, 1)}
}

func (f fill) mostPerTurn(known func(ast.Expr) bool) (each size, ok bool) {
	for _, write := range f.inside {
		if rule.OutermostLoop(write, f.loop.Node().Pos()).Valid() || !f.add(&each, write, known) {
			return each, false
		}
	}
	return each, true
}

// forCount needs every turn to write: a count is no bound on memory as a length is.
func (f fill) forCount(h header, after size) []string {
	if rule.Has[*ast.ReturnStmt](h.body) || rule.Has[*ast.BranchStmt](h.body) {
		return nil
	}
	always := slices.ContainsFunc(h.body.List, func(stmt ast.Stmt) bool { return f.written(stmt) != nil })
	each, ok := f.mostPerTurn(f.isMeasurable)
	if !ok || !always {
		return nil
	}
	count := f.e.Operand(h.source, token.MUL.Precedence())
	if n, constant := f.ConstInt(h.source); constant && n > 0 {
		return []string{f.grow(after.plus(each.times(count)))}
	} else if constant {
		return nil
	}
	// Past this, Grow might panic where the loop would only have been slow.
	return []string{fmt.Sprintf("if 0 < %s && %[1]s < 1<<20 {", count), f.grow(after.plus(each.times(count))), "}"}
}

func (f fill) forSlice(h header, after size) []string {
	if f.isQuiet(h.body) {
		for _, stmt := range h.body.List {
			if sel, ok := f.written(stmt).(*ast.SelectorExpr); ok && h.value != nil && f.RootVar(sel) == h.value {
				f.checked[h.value] = true
			}
		}
	}
	key, value := "_", ""
	each, ok := f.mostPerTurn(func(x ast.Expr) bool {
		switch {
		case h.value != nil && f.RootVar(x) == h.value && f.isSafe(x):
			value = ", " + h.value.Name()
		case f.isElement(x, h):
			key = h.key.Name()
		default:
			return f.isMeasurable(x)
		}
		return true
	})
	if !ok {
		return nil
	}
	source := f.e.Text(h.source)
	if key == "_" && value == "" {
		return []string{f.grow(after.plus(each.times("len(" + source + ")")))}
	}
	if f.synchronizes() {
		return nil // the elements may not be ready to be read
	}
	total := f.e.Local("size", "total")
	return []string{total + " := " + after.String(), "for " + key + value + " := range " + source + " {", total + " += " + each.String(), "}", f.grow(total)}
}

// isElement recognizes source[key], and its fields.
func (f fill) isElement(x ast.Expr, h header) bool {
	if sel, ok := x.(*ast.SelectorExpr); ok {
		s := f.TypesInfo.Selections[sel]
		return s != nil && !s.Indirect() && f.isElement(sel.X, h)
	}
	index, ok := x.(*ast.IndexExpr)
	keyed := ok && h.key != nil && f.Var(index.Index) == h.key
	return keyed && f.Same(index.X, h.source)
}
