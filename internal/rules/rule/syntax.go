package rule

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"go/version"
	"strings"

	"golang.org/x/tools/go/ast/edge"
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
func OutermostLoop(at Cursor, pos token.Pos) (loop Cursor) {
	for c := range at.Enclosing((*ast.BlockStmt)(nil)) {
		switch c.ParentEdgeKind() {
		case edge.FuncLit_Body:
			return loop
		case edge.ForStmt_Body, edge.RangeStmt_Body:
			if c.Parent().Node().Pos() > pos {
				loop = c.Parent()
			}
		}
	}
	return loop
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
	return allows(p.TypesInfo.FileVersions[file]) && (allows(p.Types.GoVersion()) || file.GoVersion != "" && allows(file.GoVersion))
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

// Defines returns the local variable that the expression at the cursor initializes, as in
// "v := x" or "var v = x" with no other variable, and that statement. Otherwise it returns nil.
func (p *Pass) Defines(at Cursor) (*types.Var, Cursor) {
	at = at.UnparenEnclosing()
	var name ast.Expr
	stmt := at.Parent()
	switch n := stmt.Node().(type) {
	case *ast.AssignStmt:
		if n.Tok == token.DEFINE && len(n.Lhs) == 1 {
			name = n.Lhs[0]
		}
	case *ast.ValueSpec:
		decl := stmt.Parent()
		if len(n.Names) == 1 && n.Type == nil && len(decl.Node().(*ast.GenDecl).Specs) == 1 && decl.ParentEdgeKind() == edge.DeclStmt_Decl {
			name, stmt = n.Names[0], decl.Parent()
		}
	}
	if name == nil || IsBlank(name) {
		return nil, Cursor{}
	}
	return p.Var(name), stmt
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

func inHeader(at Cursor) bool {
	for c := range at.Enclosing() {
		if InList(c) {
			switch c.Node().(type) {
			case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.LabeledStmt:
				return true
			}
			break
		}
	}
	return false
}

func precedenceOf(x ast.Expr) int {
	switch x := x.(type) {
	case *ast.BinaryExpr:
		return x.Op.Precedence()
	case *ast.UnaryExpr, *ast.StarExpr:
		return token.UnaryPrec
	}
	return token.HighestPrec
}

// precedenceAt returns how tightly an expression must bind to stand at the cursor.
func (p *Pass) precedenceAt(at Cursor) int {
	switch at.ParentEdgeKind() {
	case edge.BinaryExpr_X:
		return precedenceOf(at.Parent().Node().(ast.Expr))
	case edge.BinaryExpr_Y:
		parent := at.Parent().Node().(*ast.BinaryExpr)
		if parent.Op == token.ADD && IsString(p.TypesInfo.TypeOf(parent).Underlying()) {
			return parent.Op.Precedence() // concatenation is associative
		}
		return parent.Op.Precedence() + 1
	case edge.UnaryExpr_X, edge.StarExpr_X:
		return token.UnaryPrec
	case edge.SelectorExpr_X, edge.IndexExpr_X, edge.SliceExpr_X, edge.TypeAssertExpr_X, edge.CallExpr_Fun:
		return token.HighestPrec
	}
	return token.LowestPrec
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

// IsMapLookup reports whether the cursor is the key of a map element that is only read.
func (p *Pass) IsMapLookup(at Cursor) bool {
	index, ok := at.Parent().Node().(*ast.IndexExpr)
	if !ok || index.Index != at.Node() {
		return false
	}
	table, ok := p.TypesInfo.TypeOf(index.X).Underlying().(*types.Map)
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

// RunsOnce reports whether the code at the cursor is that of init, or of a function that package sync runs once.
func (p *Pass) RunsOnce(at Cursor) bool {
	fn := Function(at)
	if !fn.Valid() {
		return true
	}
	if decl, ok := fn.Node().(*ast.FuncDecl); ok {
		return decl.Recv == nil && decl.Name.Name == "init"
	}
	user, _ := fn.Parent().Node().(ast.Expr)
	return strings.HasPrefix(p.Callee(user), "sync.Once") || p.Callee(user) == "(*sync.Once).Do"
}
