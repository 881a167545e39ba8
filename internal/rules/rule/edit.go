package rule

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
)

// An Edit is a site in the making. It changes the file of the cursor that it began at.
// An edit that is dropped without a call of Done leaves no trace.
type Edit struct {
	pass     *Pass
	at       Cursor
	decl     Cursor // the enclosing top-level declaration
	file     *ast.File
	tokens   *token.File
	site     Site
	patch    patch
	copied   []string            // what Text returned
	obsolete []*ast.CommentGroup // comments that may be lost
	needs    []*types.Var        // the package variables that Constant has used
	others   []*Edit             // its parts in other files
	locals   bool                // whether the edit may declare a local variable
}

// Edit begins a site at the given code.
func (p *Pass) Edit(at Cursor) *Edit {
	decl := Declaration(at)
	return &Edit{pass: p, at: at, decl: decl, file: decl.Parent().Node().(*ast.File), tokens: p.Fset.File(at.Node().Pos())}
}

// In returns the part of the edit that changes the file of the cursor. If that is another file, it
// can only take code away.
func (e *Edit) In(at Cursor) *Edit {
	if File(at) == e.file {
		return e
	}
	e.others = append(e.others, e.pass.Edit(at))
	return e.others[len(e.others)-1]
}

// Cost adds nodes whose cost the edit removes. Without any, it is the code that the edit began at.
func (e *Edit) Cost(nodes ...ast.Node) {
	for _, n := range nodes {
		e.site.Cost = append(e.site.Cost, e.pass.span(n))
	}
}

// Block gives up the edit because a precondition failed. The first reason stands.
func (e *Edit) Block(reason string) { e.site.Blocked = cmp.Or(e.site.Blocked, reason) }

// BlockIf blocks the edit if a condition holds.
func (e *Edit) BlockIf(fails bool, reason string) {
	if fails {
		e.Block(reason)
	}
}

// Needs blocks the edit unless its file may use what came with the release, such as "go1.21".
func (e *Edit) Needs(release, what string) {
	e.BlockIf(!e.pass.GoAtLeast(e.at, release), what+" needs Go "+strings.TrimPrefix(release, "go"))
}

// IsBlocked reports whether a precondition has failed so far.
func (e *Edit) IsBlocked() bool { return e.site.Blocked != "" }

// Text returns the source of n, with the comments inside it. It claims n, so that the copy stays true.
func (e *Edit) Text(n ast.Node) string {
	var text strings.Builder
	node := &printer.CommentedNode{Node: n, Comments: e.file.Comments}
	if err := printer.Fprint(&text, e.pass.Fset, node); err != nil {
		e.Block("the code cannot be printed: " + err.Error())
	}
	if e.pass.Fset.File(n.Pos()) == e.tokens {
		e.Claim(n)
	}
	e.copied = append(e.copied, text.String())
	return text.String()
}

// Operand returns the source of x, in parentheses if it binds less tightly than precedence,
// which is that of a binary operator, token.UnaryPrec, or token.HighestPrec for x.f and x[i].
func (e *Edit) Operand(x ast.Expr, precedence int) string {
	if precedenceOf(x) < precedence {
		return "(" + e.Text(x) + ")"
	}
	return e.Text(x)
}

// Replace puts text in the place of n.
func (e *Edit) Replace(n ast.Node, text string) { e.ReplaceRange(n.Pos(), n.End(), text) }

// ReplaceRange puts text in the place of the source from start to end, which may be empty.
func (e *Edit) ReplaceRange(start, end token.Pos, text string) { e.splice(start, end, text, inline) }

// ReplaceExpr puts text in the place of an expression, in parentheses if its context needs them.
func (e *Edit) ReplaceExpr(at Cursor, text string) {
	x, err := parser.ParseExpr(text)
	if err != nil {
		e.Block("the new code does not parse: " + err.Error())
		return
	}
	if _, call := x.(*ast.CallExpr); !call && at.UnparenEnclosing().ParentEdgeKind() == edge.ExprStmt_X {
		e.Block("the result is not used")
	}
	// In the header of a statement, the brace of T{} would be taken for that of the body.
	_, err = parser.ParseExpr("func() { if " + text + " {} }")
	if err != nil && inHeader(at) || precedenceOf(x) < e.pass.precedenceAt(at) {
		text = "(" + text + ")"
	}
	e.Replace(at.Node(), text)
}

// InsertBefore adds statements above stmt, which must be [InList].
func (e *Edit) InsertBefore(stmt ast.Node, lines ...string) {
	if len(lines) > 0 {
		e.locals = true
		e.splice(stmt.Pos(), stmt.Pos(), strings.Join(lines, "\n")+"\n", beforeStatement)
	}
}

// InsertFirst adds statements at the top of a block, ahead of what other sites put there.
func (e *Edit) InsertFirst(block *ast.BlockStmt, lines ...string) {
	top := e.topOf(block)
	e.splice(top, top, strings.Join(lines, "\n")+"\n", declaration)
}

// topOf returns where the contents of a block begin, past a comment beside its brace.
func (e *Edit) topOf(block *ast.BlockStmt) token.Pos {
	top := block.Rbrace
	if len(block.List) > 0 {
		top = block.List[0].Pos()
	}
	for c := range e.comments(block.Pos(), top) {
		if e.line(c.Pos()) > e.line(block.Pos()) {
			return c.Pos()
		}
	}
	return top
}

// InsertAfter adds statements below stmt, which must be [InList], and below its trailing comment.
func (e *Edit) InsertAfter(stmt ast.Node, lines ...string) {
	if len(lines) > 0 {
		e.locals = true
		e.splice(e.endOf(stmt), e.endOf(stmt), "\n"+strings.Join(lines, "\n"), afterStatement)
	}
}

// CloseBlock ends, after stmt, a block that the edit has opened before it. What other sites add below stmt stays outside.
func (e *Edit) CloseBlock(stmt ast.Node) { e.splice(e.endOf(stmt), e.endOf(stmt), "\n}", closingBrace) }

// endOf returns the end of stmt, or of its trailing comment.
func (e *Edit) endOf(stmt ast.Node) token.Pos {
	end := stmt.End()
	for c := range e.comments(end, e.file.FileEnd) {
		if c.Pos() <= end+1 || e.line(c.Pos()) == e.line(end) && e.endsLine(stmt) {
			end = c.End()
		}
	}
	return end
}

// endsLine reports whether no code follows n on its last line.
func (e *Edit) endsLine(n ast.Node) bool {
	follows := func(pos token.Pos) bool { return pos > n.End() && e.line(pos) == e.line(n.End()) }
	for other := range ast.Preorder(e.decl.Node()) {
		switch other.(type) {
		case *ast.CommentGroup, *ast.Comment:
		default:
			if follows(other.Pos()) || follows(other.End()) {
				return false
			}
		}
	}
	return true
}

// Delete removes a statement, and its line if nothing else is on it.
func (e *Edit) Delete(stmt ast.Node) { e.Replace(stmt, "") }

// DeleteWith is like [Edit.Delete], and takes with it comments that describe only n. Any may be nil.
func (e *Edit) DeleteWith(n ast.Node, comments ...*ast.CommentGroup) {
	start, end := n.Pos(), n.End()
	for _, group := range comments {
		if group != nil {
			start, end = min(start, group.Pos()), max(end, group.End())
			e.obsolete = append(e.obsolete, group)
		}
	}
	e.ReplaceRange(start, end, "")
}

// Claim makes other sites that change any of the nodes wait for the next round. A rule claims
// the code that its preconditions rest on and that another rule might rewrite.
func (e *Edit) Claim(nodes ...ast.Node) {
	for _, n := range nodes {
		e.patch.claims = append(e.patch.claims, e.extent(n))
	}
}

func (e *Edit) splice(start, end token.Pos, text string, order order) {
	if e.pass.Fset.File(start) != e.tokens {
		e.Block("the change would span several files")
		return
	}
	e.patch.splices = append(e.patch.splices, splice{e.tokens.Offset(start), e.tokens.Offset(end), text, order})
}

func (e *Edit) line(pos token.Pos) int { return e.tokens.PositionFor(pos, false).Line }

// block returns the extent of the innermost block that holds all the edit's changes to the function.
func (e *Edit) block() splice {
	for c := range e.at.Enclosing((*ast.BlockStmt)(nil), (*ast.CaseClause)(nil), (*ast.CommClause)(nil)) {
		extent := e.extent(c.Node())
		if !slices.ContainsFunc(e.patch.splices, func(s splice) bool { return s.start <= extent.start || s.end > extent.end }) {
			return extent
		}
	}
	return e.extent(e.decl.Node())
}

func (e *Edit) extent(n ast.Node) splice {
	return splice{start: e.tokens.Offset(n.Pos()), end: e.tokens.Offset(n.End())}
}

// Done records the site, with a summary in the imperative: "compile the pattern once".
func (e *Edit) Done(summary string, args ...any) {
	p, node := e.pass, e.at.Node()
	if !Function(e.at).Valid() || strings.HasSuffix(e.tokens.Name(), "_test.go") || isCgo(e.file) {
		return
	}
	if len(e.site.Cost) == 0 {
		e.Cost(node)
	}
	var parts []Site
	for _, other := range e.others {
		other.BlockIf(isCgo(other.file), "the change would reach a cgo file")
		parts = append(parts, other.finish())
		e.Block(other.site.Blocked)
	}
	s := e.finish()
	s.Rule, s.Cause, s.Summary, s.others = p.rule.Name, p.rule.Cause, fmt.Sprintf(summary, args...), parts
	p.sites = append(p.sites, s)
}

// finish makes the checks that are common to all rules, and returns the site for the edit's own file.
func (e *Edit) finish() Site {
	e.site.Blocked = cmp.Or(e.offLimits(), e.site.Blocked)
	if e.site.Blocked == "" {
		e.site.Blocked = e.hazard()
	}
	p, s := e.pass, e.site
	position := p.Fset.PositionFor(e.at.Node().Pos(), false)
	s.Package, s.Function = p.Types.Path(), p.functionName(e.decl.Node())
	s.File, s.Line, s.Column = position.Filename, position.Line, position.Column
	if s.Blocked == "" {
		e.patch.size = e.tokens.Size()
		for i := range e.patch.names {
			e.patch.names[i].block = e.block()
		}
		e.patch.taken = e.takenNames()
		s.patch = new(e.patch)
	}
	return s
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
		if parent.Op == token.ADD && IsString(p.TypeOf(parent).Underlying()) {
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
