package dropconversion

import (
	"go/ast"
	"go/types"
	"strings"
	"unicode/utf8"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

// rangeOverRunes rewrites "for _, r := range []rune(s)".
func (c *conversion) rangeOverRunes(at rule.Cursor, call *ast.CallExpr) {
	operand, ok := c.Conversion(call)
	if !ok || !rule.Under(at, edge.RangeStmt_X) {
		return
	}
	key := at.Parent().Node().(*ast.RangeStmt).Key // it counts runes, where a string's counts bytes
	toRunes := rule.IsString(c.TypeOf(operand).Underlying()) && types.Identical(c.TypeOf(call), types.NewSlice(types.Typ[types.Rune]))
	if toRunes && (key == nil || rule.IsBlank(key)) {
		c.e.ReplaceExpr(at, c.e.Text(operand))
		c.e.Done("range over the string itself")
	}
}

const runeSource = `
// runeString is string(r), with no allocation for ASCII.
func runeString(r rune) string {
	if 0 <= r && r < utf8.RuneSelf {
		return string([]byte{byte(r)}) // the runtime has a table of these
	}
	return string(r)
}`

// oneRune rewrites a string(r) that outlives the call. Any other is on the stack already.
func (c *conversion) oneRune(at rule.Cursor, call *ast.CallExpr) {
	operand, _ := c.character(call)
	if operand == nil {
		return
	}
	minded := effects.Mentions(rule.Declaration(at).Node(), "RuneSelf") // as in the helper itself
	if minded || c.Fate(at).Kept == "" || !c.Dissolves(at, operand) {
		return
	}
	c.e.Replace(call, c.e.Helper("runeString", runeSource, "unicode/utf8")+"("+c.asRune(operand)+")")
	c.e.Done("make a string of one ASCII character without allocating")
}

// searchForRune rewrites Contains(chars, string(r)), Index of the same, and ContainsAny(string(r), chars).
func (c *conversion) searchForRune(at rule.Cursor, call *ast.CallExpr) {
	var chars, wanted ast.Expr
	search := "ContainsRune"
	switch c.Callee(call) {
	case "strings.Index":
		chars, wanted, search = call.Args[0], call.Args[1], "IndexRune"
	case "strings.Contains":
		chars, wanted = call.Args[0], call.Args[1]
	case "strings.ContainsAny":
		if wanted, chars = call.Args[0], call.Args[1]; !c.Total(chars) {
			return // if both panic, the order shows
		}
	default:
		return
	}
	operand, kind := c.character(wanted)
	if operand == nil || rule.IsDelayed(at) || !c.Pure(call) {
		return
	}
	// The two differ only in where they find U+FFFD and invalid runes, which no byte stands for.
	known, constant := c.ConstString(chars)
	if kind == types.Rune && (!constant || strings.ContainsRune(known, utf8.RuneError)) {
		return
	}
	c.e.Replace(call, c.e.Import("strings")+"."+search+"("+c.e.Text(chars)+", "+c.asRune(operand)+")")
	c.e.Done("look for the character without making a string of it")
}

// character returns r and its kind if x is string(r), of a rune or a byte that is not constant. Otherwise it returns nil.
func (c *conversion) character(x ast.Expr) (ast.Expr, types.BasicKind) {
	operand, ok := c.Conversion(x)
	if !ok || c.IsConst(x) || !rule.IsString(c.TypeOf(x)) {
		return nil, types.Invalid
	}
	from, ok := c.TypeOf(operand).Underlying().(*types.Basic)
	if !ok || !rule.OneOf(from.Kind(), types.Rune, types.Byte) {
		return nil, types.Invalid
	}
	return operand, from.Kind()
}

func (c *conversion) asRune(x ast.Expr) string {
	if types.Identical(c.TypeOf(x), types.Typ[types.Rune]) {
		return c.e.Text(x)
	}
	return "rune(" + c.e.Text(x) + ")"
}
