package dropconversion

import (
	"go/ast"
	"go/types"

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
	operand, ok := c.Conversion(call)
	if !ok || c.IsConst(call) || !rule.IsString(c.TypeOf(call)) {
		return
	}
	from, ok := c.TypeOf(operand).Underlying().(*types.Basic)
	if !ok || !rule.OneOf(from.Kind(), types.Rune, types.Byte) {
		return
	}
	minded := effects.Mentions(rule.Declaration(at).Node(), "RuneSelf") // as in the helper itself
	if minded || c.Fate(at).Kept == "" || !c.Dissolves(at, operand) {
		return
	}
	text := c.e.Text(operand)
	if !types.Identical(c.TypeOf(operand), types.Typ[types.Rune]) {
		text = "rune(" + text + ")"
	}
	c.e.Replace(call, c.e.Helper("runeString", runeSource, "unicode/utf8")+"("+text+")")
	c.e.Done("make a string of one ASCII character without allocating")
}
