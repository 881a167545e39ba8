package rule

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
)

// A Fact is a comparison that was true when it was evaluated.
type Fact struct {
	X, Y ast.Expr
	Op   token.Token
}

var (
	negated = map[token.Token]token.Token{
		token.LSS: token.GEQ, token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR, token.EQL: token.NEQ, token.NEQ: token.EQL,
	}
	swapped = map[token.Token]token.Token{
		token.LSS: token.GTR, token.GTR: token.LSS, token.GEQ: token.LEQ, token.LEQ: token.GEQ, token.EQL: token.EQL, token.NEQ: token.NEQ,
	}
)

// Facts returns the comparisons of integers that must have held for the code at the cursor to be
// reached, each both ways round. It is for the caller to show that their operands have not changed.
func (p *Pass) Facts(at Cursor) []Fact {
	if hasGoto(Declaration(at)) {
		return nil
	}
	var facts []Fact
	for c := range at.Enclosing() {
		switch parent := c.Parent().Node().(type) {
		case *ast.IfStmt:
			if kind := c.ParentEdgeKind(); kind == edge.IfStmt_Body || kind == edge.IfStmt_Else {
				facts = p.learn(facts, parent.Cond, kind == edge.IfStmt_Body)
			}
		case *ast.BinaryExpr:
			if c.Node() == parent.Y && (parent.Op == token.LAND || parent.Op == token.LOR) {
				facts = p.learn(facts, parent.X, parent.Op == token.LAND)
			}
		}
		if !InList(c) {
			continue
		}
		for above, ok := c.PrevSibling(); ok; above, ok = above.PrevSibling() {
			if guard, isIf := above.Node().(*ast.IfStmt); isIf && p.leaves(guard.Body) {
				facts = p.learn(facts, guard.Cond, false)
			}
		}
	}
	return facts
}

// leaves reports whether the block ends by jumping away.
func (p *Pass) leaves(block *ast.BlockStmt) bool {
	if len(block.List) == 0 {
		return false
	}
	switch last := block.List[len(block.List)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	case *ast.ExprStmt:
		return p.Callee(last.X) == "panic"
	}
	return false
}

func (p *Pass) learn(facts []Fact, cond ast.Expr, holds bool) []Fact {
	binary, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if !ok {
		return facts
	}
	op := binary.Op
	if op == token.LAND && holds || op == token.LOR && !holds {
		return p.learn(p.learn(facts, binary.X, holds), binary.Y, holds)
	}
	if basic, ok := p.TypesInfo.TypeOf(binary.X).Underlying().(*types.Basic); !ok || basic.Info()&types.IsInteger == 0 || negated[op] == 0 {
		return facts
	}
	if !holds {
		op = negated[op]
	}
	return append(facts, Fact{binary.X, binary.Y, op}, Fact{binary.Y, binary.X, swapped[op]})
}

// KeepsBytes reports whether running n cannot change the contents of any existing byte slice.
func (p *Pass) KeepsBytes(n ast.Node) bool {
	overwrites := func(x ast.Expr) bool {
		return x != nil && !IsBlank(x) && p.TypesInfo.TypeOf(x) != nil && mayHoldBytes(p.TypesInfo.TypeOf(x)) && !p.unaddressed(x)
	}
	for n := range ast.Preorder(n) {
		keeps := true
		switch n := n.(type) {
		case *ast.AssignStmt:
			keeps = !slices.ContainsFunc(n.Lhs, overwrites)
		case *ast.IncDecStmt:
			keeps = !overwrites(n.X)
		case *ast.RangeStmt:
			keeps = p.pure(&ast.RangeStmt{X: n.X, Body: &ast.BlockStmt{}}, nil) && !overwrites(n.Key) && !overwrites(n.Value)
		case *ast.CallExpr:
			keeps = p.callKeepsBytes(n)
		case *ast.UnaryExpr:
			keeps = n.Op != token.ARROW
		case *ast.SendStmt, *ast.GoStmt, *ast.SelectStmt:
			keeps = false // another goroutine may then go ahead
		}
		if !keeps {
			return false
		}
	}
	return true
}

// unaddressed reports whether x is part of a local variable that no slice can point into.
func (p *Pass) unaddressed(x ast.Expr) bool {
	v := p.localRoot(x)
	return v != nil && !slices.ContainsFunc(p.Uses(v), func(use Cursor) bool { return p.Access(use) == Addressed })
}

// mayHoldBytes reports whether a variable of the type may have bytes of its own.
func mayHoldBytes(t types.Type) bool {
	if _, generic := types.Unalias(t).(*types.TypeParam); generic {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.Byte
	case *types.Array:
		return mayHoldBytes(t.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return mayHoldBytes(f.Type()) })
	}
	return false
}

func (p *Pass) callKeepsBytes(call *ast.CallExpr) bool {
	switch name := p.Callee(call); {
	case name == "append" || name == "copy" || name == "clear":
		slice, ok := p.TypesInfo.TypeOf(call.Args[0]).Underlying().(*types.Slice)
		return ok && !mayHoldBytes(slice.Elem())
	case name == "panic" || name == "delete":
		return true
	case strings.HasPrefix(name, "(*strings.Builder)."):
		return true
	case strings.HasPrefix(name, "(*bytes.Buffer).Write") && name != "(*bytes.Buffer).WriteTo":
		return p.OnlyGrows(ast.Unparen(call.Fun).(*ast.SelectorExpr).X)
	}
	return p.pureCall(call, nil)
}

// OnlyGrows reports whether x is a local bytes.Buffer that starts empty and is never read or
// reset, so that writing to it overwrites nothing.
func (p *Pass) OnlyGrows(x ast.Expr) bool {
	v := p.Var(x)
	if v == nil || v.Kind() != types.LocalVar {
		return false
	}
	def, _ := p.Def(v)
	spec, declared := def.Parent().Node().(*ast.ValueSpec)
	init, _ := p.Initializer(v)
	made := init != nil && (isEmptyLiteral(init) || p.Callee(init) == "new")
	if zero := declared && spec.Values == nil && !isPointer(v.Type()); !zero && !made {
		return false
	}
	return !slices.ContainsFunc(p.Uses(v), func(use Cursor) bool {
		if sel, ok := use.Parent().Node().(*ast.SelectorExpr); ok {
			return !slices.Contains([]string{"Write", "WriteString", "WriteByte", "WriteRune", "Grow", "Len", "String", "Bytes"}, sel.Sel.Name)
		}
		if use.ParentEdgeKind() == edge.UnaryExpr_X {
			use = use.Parent()
		}
		call, ok := use.Parent().Node().(*ast.CallExpr)
		return !ok || !strings.HasPrefix(p.Callee(call), "fmt.Fprint")
	})
}

// isEmptyLiteral recognizes T{} and &T{}.
func isEmptyLiteral(x ast.Expr) bool {
	if address, ok := x.(*ast.UnaryExpr); ok && address.Op == token.AND {
		x = address.X
	}
	literal, ok := x.(*ast.CompositeLit)
	return ok && len(literal.Elts) == 0
}
