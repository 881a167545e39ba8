package rule

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
)

// Declaration returns the top-level declaration that holds the cursor.
func Declaration(at Cursor) Cursor {
	for at.ParentEdgeKind() != edge.File_Decls {
		at = at.Parent()
	}
	return at
}

// Function returns the innermost function, declared or literal, that holds the cursor.
// Outside any function the result is not valid.
func Function(at Cursor) Cursor {
	for fn := range at.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		return fn
	}
	return Cursor{}
}

// InList reports whether stmt is one of a list of statements, so that others can go beside it.
func InList(stmt Cursor) bool {
	switch stmt.Node().(type) {
	case *ast.CaseClause, *ast.CommClause:
		return false
	}
	kind := stmt.ParentEdgeKind()
	return kind == edge.BlockStmt_List || kind == edge.CaseClause_Body || kind == edge.CommClause_Body
}

// OutermostLoop returns the outermost loop of the same function that starts after pos and whose
// body holds the cursor. If there is none the result is not valid.
func OutermostLoop(at Cursor, pos token.Pos) (outermost Cursor) {
	for _, loop := range Loops(at) {
		if loop.Node().Pos() > pos {
			outermost = loop
		}
	}
	return outermost
}

// Labeled returns the statement with its labels, if it has any.
func Labeled(stmt Cursor) Cursor {
	for stmt.ParentEdgeKind() == edge.LabeledStmt_Stmt {
		stmt = stmt.Parent()
	}
	return stmt
}

// Arg returns the cursor of a call's argument, inside any parentheses.
func Arg(call Cursor, i int) Cursor { return call.ChildAt(edge.CallExpr_Args, i).Unparen() }

func isSelected(id Cursor) bool { return id.ParentEdgeKind() == edge.SelectorExpr_Sel }

// GoAtLeast reports whether the file of the cursor may use the language and the library of a
// release such as "go1.21".
func (p *Pass) GoAtLeast(at Cursor, release string) bool {
	file := Declaration(at).Parent().Node().(*ast.File)
	allows := func(v string) bool { return v == "" || version.Compare(v, release) >= 0 }
	// A //go:build line sets the language to go1.21 at least, but promises only its own library.
	promised := file.GoVersion != "" && allows(file.GoVersion)
	return allows(p.TypesInfo.FileVersions[file]) && (allows(p.Types.GoVersion()) || promised)
}

// ConstString returns the value of x if it is a constant string, and the same one on every platform.
func (p *Pass) ConstString(x ast.Expr) (string, bool) {
	value := p.TypesInfo.Types[x].Value
	if value == nil || value.Kind() != constant.String || !p.SameEverywhere(x) {
		return "", false
	}
	return constant.StringVal(value), true
}

// ConstInt returns the value of x if it is a constant integer, and the same one on every platform.
func (p *Pass) ConstInt(x ast.Expr) (int64, bool) {
	value := p.TypesInfo.Types[x].Value
	if value == nil || !p.SameEverywhere(x) {
		return 0, false
	}
	if value = constant.ToInt(value); value.Kind() != constant.Int {
		return 0, false
	}
	return constant.Int64Val(value)
}

// Var returns the variable that x names or defines, or nil.
func (p *Pass) Var(x ast.Expr) *types.Var {
	id, ok := ast.Unparen(x).(*ast.Ident)
	if !ok {
		return nil
	}
	v, _ := p.TypesInfo.ObjectOf(id).(*types.Var)
	return v
}

// IsBlank reports whether x is the blank identifier.
func IsBlank(x ast.Expr) bool {
	id, ok := x.(*ast.Ident)
	return ok && id.Name == "_"
}

// Conversion returns the operand of x if x is a conversion.
func (p *Pass) Conversion(x ast.Expr) (ast.Expr, bool) {
	call, ok := ast.Unparen(x).(*ast.CallExpr)
	if !ok || len(call.Args) != 1 || !p.TypesInfo.Types[call.Fun].IsType() {
		return nil, false
	}
	return call.Args[0], true
}

// IsString reports whether t is string itself, or the type of an untyped string constant.
func IsString(t types.Type) bool {
	basic, ok := types.Unalias(t).(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

// IsBytes reports whether t is []byte itself.
func IsBytes(t types.Type) bool {
	return t != nil && types.Identical(t, types.NewSlice(types.Typ[types.Byte]))
}

// IsType reports whether t is the named type, such as "bytes.Buffer", or a pointer to it.
func IsType(t types.Type, name string) bool {
	return effects.IsNamed(t, name) || effects.IsNamed(t, "*"+name)
}

// IsMapLookup reports whether the cursor is the key of a map element that is only read.
func (p *Pass) IsMapLookup(at Cursor) bool {
	index, ok := at.Parent().Node().(*ast.IndexExpr)
	if !ok || index.Index != at.Node() {
		return false
	}
	table, ok := p.TypeOf(index.X).Underlying().(*types.Map)
	return ok && IsString(table.Key()) && p.Access(at.Parent()) == Read
}

// Loops returns the loops of its own function whose bodies hold the cursor, innermost first.
func Loops(at Cursor) []Cursor {
	var loops []Cursor
	for c := range at.Enclosing() {
		if _, closure := c.Node().(*ast.FuncLit); closure && c != at {
			break
		}
		if kind := c.ParentEdgeKind(); kind == edge.ForStmt_Body || kind == edge.RangeStmt_Body {
			loops = append(loops, c.Parent())
		}
	}
	return loops
}

// Body returns the body of a loop.
func Body(loop Cursor) Cursor {
	body, _ := loop.LastChild()
	return body
}

// Has reports whether there is a node of type N within n, outside function literals.
func Has[N ast.Node](n ast.Node) bool {
	found := false
	ast.Inspect(n, func(n ast.Node) bool {
		_, match := n.(N)
		_, closure := n.(*ast.FuncLit)
		found = found || match
		return !found && !closure
	})
	return found
}

// File returns the file that holds the cursor.
func File(at Cursor) *ast.File { return Declaration(at).Parent().Node().(*ast.File) }

// RunsOnce reports whether the code at the cursor is that of init or main and in no loop, or of a function
// that package sync runs once.
func (p *Pass) RunsOnce(at Cursor) bool {
	fn := Function(at)
	if !fn.Valid() {
		return true
	}
	if decl, ok := fn.Node().(*ast.FuncDecl); ok {
		return decl.Recv == nil && OneOf(decl.Name.Name, "init", "main") && len(Loops(at)) == 0
	}
	user, _ := fn.Parent().Node().(ast.Expr)
	return strings.HasPrefix(p.Callee(user), "sync.Once") || p.Callee(user) == "(*sync.Once).Do"
}

// Under reports whether the cursor is a child of its parent in one of the given ways.
func Under(at Cursor, kinds ...edge.Kind) bool { return slices.Contains(kinds, at.ParentEdgeKind()) }

// Inside reports whether the cursor is within a node of one of the given types.
func Inside(at Cursor, kinds ...ast.Node) bool {
	return len(slices.Collect(at.Enclosing(kinds...))) > 0
}

// IsDelayed reports whether the cursor is the call of a defer or go statement.
func IsDelayed(call Cursor) bool { return Under(call, edge.DeferStmt_Call, edge.GoStmt_Call) }

// Holds reports whether pos is within n.
func Holds(n ast.Node, pos token.Pos) bool { return n.Pos() <= pos && pos < n.End() }

// OneOf reports whether x is among the choices.
func OneOf[T comparable](x T, choices ...T) bool { return slices.Contains(choices, x) }

// All reports whether each item of the list passes the test.
func All[T any](list []T, test func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !test(item) })
}

// Assignment returns n if it assigns to one thing, with one of the operators. Otherwise it returns nil.
func Assignment(n ast.Node, operators ...token.Token) *ast.AssignStmt {
	if assign, ok := n.(*ast.AssignStmt); ok && len(assign.Lhs) == 1 && slices.Contains(operators, assign.Tok) {
		return assign
	}
	return nil
}

// Binary returns n if it is an operation with one of the operators. Otherwise it returns nil.
func Binary(n ast.Node, operators ...token.Token) *ast.BinaryExpr {
	if x, ok := n.(*ast.BinaryExpr); ok && slices.Contains(operators, x.Op) {
		return x
	}
	return nil
}

// Comparisons are the operators that compare.
var Comparisons = []token.Token{token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ}

// Pointee returns x for &x, and else its argument.
func Pointee(x ast.Expr) ast.Expr {
	if address, ok := ast.Unparen(x).(*ast.UnaryExpr); ok && address.Op == token.AND {
		return address.X
	}
	return x
}

// TypeOf returns the type of x, or nil.
func (p *Pass) TypeOf(x ast.Expr) types.Type { return p.TypesInfo.TypeOf(x) }

// IsConst reports whether x is a constant.
func (p *Pass) IsConst(x ast.Expr) bool { return p.TypesInfo.Types[x].Value != nil }

// IsNil reports whether x is nil.
func (p *Pass) IsNil(x ast.Expr) bool { return p.TypesInfo.Types[x].IsNil() }

// IsZero reports whether x is the constant 0.
func (p *Pass) IsZero(x ast.Expr) bool {
	n, ok := p.ConstInt(x)
	return ok && n == 0
}

// Measured returns x for len(x), and else nil.
func (p *Pass) Measured(x ast.Expr) ast.Expr {
	if p.Callee(x) != "len" {
		return nil
	}
	return ast.Unparen(x).(*ast.CallExpr).Args[0]
}

// Ends reports whether the branch statement at the cursor leaves the loop.
func (p *Pass) Ends(at, loop Cursor) bool {
	branch := at.Node().(*ast.BranchStmt)
	if branch.Label != nil {
		label := p.TypesInfo.Uses[branch.Label].Pos()
		own := Labeled(loop).Node().Pos()
		outside := label < own || label > loop.Node().End()
		return outside || label == own && branch.Tok != token.CONTINUE
	}
	for outer := range at.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil), (*ast.SwitchStmt)(nil), (*ast.TypeSwitchStmt)(nil), (*ast.SelectStmt)(nil)) {
		return branch.Tok == token.BREAK && outer == loop
	}
	return false
}
