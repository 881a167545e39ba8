package returninput

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/charset"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the return-input rule.
var Rule = rule.New("return-input", report.StringBuilding, run)

// A loop that copies fewer characters than this is unlikely to copy a whole string.
const leastCopied = 10

// A copier is a loop over text that fills out, which the next statement returns.
type copier struct {
	*rule.Pass
	text, out   *types.Var
	index, char *types.Var // either may be nil
	runes       bool       // it decodes the text, and does not go by bytes
	body        *ast.BlockStmt
	start       rule.Cursor                   // the first of the statements that prepare the loop
	state       map[*types.Var]constant.Value // what those set to constants
}

func run(p *rule.Pass) {
	for at, leave := range rule.Nodes[*ast.ReturnStmt](p.Root()) {
		loop, ok := at.PrevSibling()
		if !ok || !rule.InList(at) || len(leave.Results) == 0 {
			continue
		}
		c := &copier{Pass: p, state: map[*types.Var]constant.Value{}}
		fixed := rule.All(leave.Results[1:], func(x ast.Expr) bool { return p.IsConst(x) || p.IsNil(x) })
		if fixed && c.findOut(leave.Results[0]) && c.findText(loop.Node()) && c.findStart(loop) && !c.hasShortcut() {
			c.rewrite(at, leave)
		}
	}
}

// findOut recognizes out.String() and string(out).
func (c *copier) findOut(result ast.Expr) bool {
	if operand, ok := c.Conversion(result); ok && rule.IsString(c.TypeOf(result)) {
		c.out = c.Var(operand)
		return c.out != nil && effects.Is[*types.Slice](c.out.Type())
	}
	if rule.OneOf(c.Callee(result), "(*strings.Builder).String", "(*bytes.Buffer).String") {
		c.out = c.Var(ast.Unparen(ast.Unparen(result).(*ast.CallExpr).Fun).(*ast.SelectorExpr).X)
	}
	return c.out != nil && c.isBuilder()
}

func (c *copier) isBuilder() bool {
	return rule.IsType(c.out.Type(), "strings.Builder") || rule.IsType(c.out.Type(), "bytes.Buffer")
}

// findText recognizes a loop over all the runes or all the bytes of a string.
func (c *copier) findText(loop ast.Node) bool {
	switch loop := loop.(type) {
	case *ast.RangeStmt:
		over, converted := c.Conversion(loop.X)
		switch {
		case loop.Tok != token.DEFINE:
		case converted && rule.IsBytes(c.TypeOf(loop.X)):
			c.text = c.Var(over)
		case c.Measured(loop.X) != nil:
			c.text = c.Var(c.Measured(loop.X))
		default:
			c.text, c.runes = c.Var(loop.X), true
		}
		c.index, c.char, c.body = c.Var(loop.Key), c.Var(loop.Value), loop.Body
	case *ast.ForStmt:
		first, test := rule.Assignment(loop.Init, token.DEFINE), rule.Binary(loop.Cond, token.LSS)
		next, ok := loop.Post.(*ast.IncDecStmt)
		if first == nil || test == nil || !ok || next.Tok != token.INC || !c.IsZero(first.Rhs[0]) {
			return false
		}
		if c.Same(first.Lhs[0], test.X) && c.Same(test.X, next.X) {
			c.text, c.index, c.body = c.Var(c.Measured(test.Y)), c.Var(test.X), loop.Body
		}
	}
	return c.text != nil && rule.IsString(c.text.Type()) && c.text.Kind() != types.PackageVar
}

// findStart goes back over the statements that can be skipped with the loop. Out has to start empty among them.
func (c *copier) findStart(loop rule.Cursor) bool {
	c.start = loop
	for above, ok := loop.PrevSibling(); ok && rule.InList(above) && c.prepares(above.Node()); above, ok = above.PrevSibling() {
		c.start = above
	}
	prepared := &ast.BadStmt{From: c.start.Node().Pos(), To: loop.Node().Pos()}
	// The statement that ended the search may have changed what it declares.
	maps.DeleteFunc(c.state, func(v *types.Var, _ constant.Value) bool { return !rule.Holds(prepared, v.Pos()) })
	return rule.Holds(prepared, c.out.Pos()) && c.text.Pos() < prepared.Pos()
}

// prepares reports whether a statement only declares variables or makes room, and notes the constants.
func (c *copier) prepares(stmt ast.Node) bool {
	if define := rule.Assignment(stmt, token.DEFINE); define != nil {
		return c.declares(c.Var(define.Lhs[0]), define.Rhs[0])
	}
	switch stmt := stmt.(type) {
	case *ast.ExprStmt:
		grow, ok := c.methodOfOut(stmt.X, "Grow")
		return ok && c.isRoom(grow.Args[0])
	case *ast.DeclStmt:
		decl := stmt.Decl.(*ast.GenDecl)
		return decl.Tok == token.VAR && rule.All(decl.Specs, func(s ast.Spec) bool {
			spec := s.(*ast.ValueSpec)
			if spec.Values == nil {
				return rule.All(spec.Names, func(name *ast.Ident) bool { return c.declares(c.Var(name), nil) })
			}
			return len(spec.Names) == 1 && c.declares(c.Var(spec.Names[0]), spec.Values[0])
		})
	}
	return false
}

func (c *copier) isRoom(size ast.Expr) bool { return c.IsLength(size) && c.Total(size) }

// declares notes a variable's first value, which is nil for the zero value, and reports whether that can be skipped.
func (c *copier) declares(v *types.Var, value ast.Expr) bool {
	switch made, _ := value.(*ast.CallExpr); {
	case v == nil || v == c.text:
		return false
	case v == c.out && c.isBuilder():
		return value == nil && !effects.Is[*types.Pointer](v.Type()) || c.StartsEmpty(v)
	case v == c.out:
		return c.IsEmptySlice(value) && (made == nil || rule.All(made.Args[1:], c.isRoom))
	case value != nil && c.SameEverywhere(value):
		c.state[v] = c.TypesInfo.Types[value].Value
	case value == nil && effects.HasInfo(v.Type(), types.IsBoolean):
		c.state[v] = constant.MakeBool(false)
	case value == nil && effects.HasInfo(v.Type(), types.IsInteger):
		c.state[v] = constant.MakeInt64(0)
	}
	if !effects.HasInfo(v.Type(), types.IsBoolean|types.IsInteger) {
		delete(c.state, v)
	}
	return value == nil || c.Total(value)
}

// hasShortcut reports whether an earlier statement searches the text, and may return it.
func (c *copier) hasShortcut() bool {
	for _, leave := range rule.Nodes[*ast.ReturnStmt](rule.Function(c.start)) {
		if leave.Pos() > c.start.Node().Pos() || len(leave.Results) == 0 || c.Var(leave.Results[0]) != c.text {
			continue
		}
		at, _ := rule.Function(c.start).FindNode(leave)
		test, ok := at.Parent().Parent().Node().(*ast.IfStmt)
		if !ok {
			return true
		}
		// Only a test of the length is no such search.
		compared, _ := test.Cond.(*ast.BinaryExpr)
		if compared == nil || c.Var(compared.X) != c.text && c.Measured(compared.X) == nil {
			return true
		}
	}
	return false
}

func (c *copier) rewrite(at rule.Cursor, leave *ast.ReturnStmt) {
	var copied charset.Set
	for char := range copied.ASCII {
		copied.ASCII[char] = c.copies(rune(char))
	}
	copied.Wide = c.copies(utf8.RuneSelf)
	special := copied.Not()
	// A loop that copies everything is there for the copy.
	if len(copied.Chars()) < leastCopied || !special.Readable() {
		return
	}
	e, text := c.Edit(c.start), c.text.Name()
	e.Cost(&ast.BadStmt{From: c.start.Node().Pos(), To: leave.End()})
	loop, _ := at.PrevSibling()
	e.Claim(loop.Node(), leave)
	e.Block(c.needsCopy(at))
	var test string
	switch chars := special.Chars(); {
	case special.Wide || len(chars) > leastCopied:
		test = fmt.Sprintf("%s.IndexFunc(%s, func(r rune) bool { return %s }) < 0", e.Import("strings"), text, special.Test("r"))
	case len(chars) == 1:
		test = fmt.Sprintf("!%s.Contains(%s, %s)", e.Import("strings"), text, rule.Quote(chars))
	default:
		test = fmt.Sprintf("!%s.ContainsAny(%s, %s)", e.Import("strings"), text, rule.Quote(chars))
	}
	if c.runes && copied.Wide { // a byte that is not valid comes out as U+FFFD
		test += " && " + e.Import("unicode/utf8") + ".ValidString(" + text + ")"
	}
	results := []string{text}
	for _, x := range leave.Results[1:] {
		e.BlockIf(!c.MeansTheSame(x, c.start.Node()), "a result cannot be named above the loop")
		results = append(results, e.Text(x))
	}
	e.InsertBefore(c.start.Node(), "if "+test+" {\nreturn "+strings.Join(results, ", ")+"\n}")
	e.Done("return %s itself when nothing in it changes", text)
}

// needsCopy says why the package may count on a string of its own, or returns "".
func (c *copier) needsCopy(at rule.Cursor) string {
	if slices.Contains(c.Types.Imports(), types.Unsafe) {
		return "the package uses unsafe, so the bytes of " + c.text.Name() + " are not known to stay the same"
	}
	if maker := c.ChangingStrings(); maker != "" {
		return "the bytes of " + c.text.Name() + " are not known to stay the same, as a package seems to make strings with unsafe: " + maker
	}
	const pins = "its input is cut from another string, which the result would keep alive"
	if c.HoldsPart(c.text) {
		return pins
	}
	decl, ok := rule.Function(at).Node().(*ast.FuncDecl)
	if !ok {
		return ""
	}
	for _, use := range c.Uses(c.TypesInfo.Defs[decl.Name]) {
		for at := range use.Enclosing((*ast.CallExpr)(nil)) {
			if slices.ContainsFunc(at.Node().(*ast.CallExpr).Args, c.IsPart) && c.Fate(at).Kept != "" {
				return pins
			}
			break
		}
	}
	return ""
}
