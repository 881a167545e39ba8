// Package parts takes apart text that is made by formatting, concatenation or encoding, and
// sends the parts straight to where the text was going. Three rules share it: they differ only in
// how the text was made.
package parts

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"strconv"
	"unicode/utf8"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

type kind int

const (
	literal  kind = iota
	verbatim      // a string or bytes
	boolean
	integer
	float
	char
	quotedChar
	quoted
	hexed
	base64ed
)

// A part is a literal, or one operand and the way it is printed.
type part struct {
	kind   kind
	text   string // of a literal
	x      ast.Expr
	method string   // String or Error, if the text comes from that
	enc    ast.Expr // the base64 encoding
	format byte     // of a float; 'X' for upper-case hexadecimal, and '+' for a decimal that always has a sign
	number int      // the base of an integer, or the precision of a float
	width  int      // negative pads on the right
	zeros  bool
	// The source of a width or precision that is known only at run time, or "".
	widthOf, precisionOf string

	nested bool   // x was the argument of an inner call, which fixed when it was read
	temp   string // the variable that now holds x
}

// A text is the parts of one string, with the edit that rewrites it.
type text struct {
	*rule.Pass
	e      *rule.Edit
	at     rule.Cursor
	parts  []*part
	origin Origin
	// refusal says why a fmt call was left as it is.
	refusal string
}

func (t *text) add(p part) {
	if last := len(t.parts) - 1; p.kind == literal && last >= 0 && t.parts[last].kind == literal {
		merged := *t.parts[last]
		merged.text += p.text
		t.parts[last] = &merged
	} else if p.kind != literal || p.text != "" {
		t.parts = append(t.parts, &p)
	}
}

func (t *text) typeOf(p *part) types.Type {
	if p.method != "" {
		return types.Typ[types.String]
	}
	return types.Default(t.TypeOf(p.x))
}

// fromBytes reports whether the part prints memory that can change.
func (t *text) fromBytes(p *part) bool { return p.x != nil && isBytes(t.typeOf(p)) }

// mayAlias reports whether the part may print bytes that an earlier part's write could overwrite.
func (t *text) mayAlias(p *part) bool {
	if p.method == "" {
		return t.fromBytes(p)
	}
	typ := t.TypeOf(p.x)
	refers := effects.HasReferences(typ) && !effects.IsNamed(typ, "time.Time")
	hasBytes := effects.Contains(typ, types.Typ[types.Byte]) && !effects.HasInfo(typ, types.IsConstType)
	return refers || hasBytes
}

func isBytes(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Slice:
		return types.Identical(t.Elem(), types.Typ[types.Byte])
	case *types.Array:
		return types.Identical(t.Elem(), types.Typ[types.Byte])
	}
	return false
}

// needsHelper reports whether package strconv cannot print the part.
func (p *part) needsHelper() bool { return p.width != 0 || p.format == 'X' || p.format == '+' }

func (p *part) widthText() string { return cmp.Or(p.widthOf, strconv.Itoa(p.width)) }

// isFree reports whether the part is a string already, or costs nothing to make one.
func (p *part) isFree() bool { return p.width == 0 && p.kind <= boolean }

// value returns the operand: a slice of it if it is an array, or the result of its method.
func (t *text) value(p *part) string {
	suffix := ""
	if p.method != "" {
		suffix = "." + p.method + "()"
	} else if effects.Is[*types.Array](t.typeOf(p)) {
		suffix = "[:]"
	}
	switch {
	case p.temp != "":
		return p.temp + suffix
	case suffix != "":
		return t.e.Operand(p.x, tightest) + suffix
	}
	return t.e.Text(ast.Unparen(p.x))
}

// as returns the operand, converted unless it has the type already.
func (t *text) as(p *part, to types.BasicKind) string {
	if types.Identical(t.typeOf(p), types.Typ[to]) {
		return t.value(p)
	}
	name := types.Typ[to].Name()
	if to == types.Rune {
		name = "rune"
	}
	return name + "(" + t.value(p) + ")"
}

func (t *text) asRune(p *part) string {
	n, ok := t.ConstInt(p.x)
	isCharacter := ok && 0 <= n && n <= utf8.MaxRune
	t.e.BlockIf(t.IsConst(p.x) && !isCharacter, "the constant is not known to be a character")
	if fitsRune(t.typeOf(p)) {
		return t.as(p, types.Rune)
	}
	return t.e.Helper("runeOf", runeSource, "unicode/utf8") + "(" + t.as(p, types.Int64) + ")"
}

func (t *text) asBytes(p *part) string {
	if t.fromBytes(p) {
		return t.value(p)
	}
	return "[]byte(" + t.value(p) + ")"
}

// number returns the suffix of the strconv functions for a numeric part, and their arguments.
func (t *text) number(p *part) (suffix, args string) {
	switch {
	case p.kind == float:
		bits := 64
		if t.typeOf(p).Underlying().(*types.Basic).Kind() == types.Float32 {
			bits = 32
		}
		return "Float", fmt.Sprintf("%s, '%c', %s, %d", t.as(p, types.Float64), p.format, cmp.Or(p.precisionOf, strconv.Itoa(p.number)), bits)
	case effects.HasInfo(t.typeOf(p), types.IsUnsigned):
		return "Uint", fmt.Sprintf("%s, %d", t.as(p, types.Uint64), p.number)
	}
	return "Int", fmt.Sprintf("%s, %d", t.as(p, types.Int64), p.number)
}

// asString returns the part as a string expression.
func (t *text) asString(p *part) string {
	if p.needsHelper() {
		return "string(" + t.appendTo("nil", p) + ")"
	}
	switch p.kind {
	case literal:
		return rule.Quote(p.text)
	case verbatim:
		return t.as(p, types.String)
	case boolean:
		return t.e.Import("strconv") + ".FormatBool(" + t.as(p, types.Bool) + ")"
	case char:
		return "string(" + t.asRune(p) + ")"
	case quotedChar:
		return t.e.Import("strconv") + ".QuoteRune(" + t.asRune(p) + ")"
	case quoted:
		return t.e.Import("strconv") + ".Quote(" + t.as(p, types.String) + ")"
	case hexed:
		return t.e.Import("encoding/hex") + ".EncodeToString(" + t.asBytes(p) + ")"
	case base64ed:
		return t.e.Operand(p.enc, tightest) + ".EncodeToString(" + t.asBytes(p) + ")"
	}
	if p.kind == integer && p.number == 10 && t.typeOf(p).Underlying() == types.Typ[types.Int] {
		return t.e.Import("strconv") + ".Itoa(" + t.as(p, types.Int) + ")"
	}
	suffix, args := t.number(p)
	return t.e.Import("strconv") + ".Format" + suffix + "(" + args + ")"
}

// appendTo returns the expression that appends the part to dst.
func (t *text) appendTo(dst string, p *part) string {
	call := func(function string, args string) string { return function + "(" + dst + ", " + args + ")" }
	switch {
	case p.width != 0 && !p.zeros:
		return t.padded(dst, p)
	case p.format == '+':
		return call(t.e.Helper("appendSigned", signedSource, "strconv"), t.as(p, types.Int64))
	case p.format == 'X':
		return call(t.e.Helper("appendUpperHex", upperHexSource, "math/bits"), fmt.Sprintf("%s, %s", t.as(p, types.Uint64), p.widthText()))
	case p.zeros:
		suffix, args := t.number(p)
		return call(t.e.Helper("appendPadded"+suffix, zeroPaddedSource[suffix], "strconv"), fmt.Sprintf("%s, %s", args, p.widthText()))
	}
	switch p.kind {
	case literal:
		if b, ok := oneByte(p); ok {
			return call("append", b)
		}
	case verbatim:
		return call("append", t.value(p)+"...")
	case boolean:
		return call(t.e.Import("strconv")+".AppendBool", t.as(p, types.Bool))
	case integer, float:
		suffix, args := t.number(p)
		return call(t.e.Import("strconv")+".Append"+suffix, args)
	case quotedChar:
		return call(t.e.Import("strconv")+".AppendQuoteRune", t.asRune(p))
	case quoted:
		return call(t.e.Import("strconv")+".AppendQuote", t.as(p, types.String))
	case char:
		if t.GoAtLeast(t.at, "go1.18") {
			return call(t.e.Import("unicode/utf8")+".AppendRune", t.asRune(p))
		}
	case hexed:
		if t.GoAtLeast(t.at, "go1.22") {
			return call(t.e.Import("encoding/hex")+".AppendEncode", t.asBytes(p))
		}
	case base64ed:
		return call(t.e.Operand(p.enc, tightest)+".AppendEncode", t.asBytes(p))
	}
	return call("append", t.asString(p)+"...")
}

// padded appends the part with spaces beside it.
func (t *text) padded(dst string, p *part) string {
	bare := *p
	bare.width, bare.widthOf = 0, ""
	var value string
	if bare.isFree() {
		value = t.asString(&bare)
	} else {
		value = "string(" + t.appendTo(t.scratch()+"[:0]", &bare) + ")"
	}
	return fmt.Sprintf("%s(%s, %s, %s)", t.e.Helper("appendPadded", paddedSource, "unicode/utf8"), dst, value, p.widthText())
}

// scratch names an array that holds one part for the length of one statement.
func (t *text) scratch() string {
	for _, p := range t.parts {
		if p.kind >= quoted {
			return t.e.Scratch("[256]byte", "scratch", "encoded")
		}
	}
	return t.e.Scratch("[64]byte", "scratch", "digits")
}

func oneByte(p *part) (string, bool) {
	if p.kind != literal || len(p.text) != 1 || p.text[0] >= 0x80 {
		return "", false
	}
	return strconv.QuoteRune(rune(p.text[0])), true
}

// guess returns a generous length for the part.
func (t *text) guess(p *part) int {
	size := [...]int{literal: len(p.text), verbatim: 48, boolean: 5, integer: 20, float: 24, char: 4, quotedChar: 12, quoted: 64, hexed: 128, base64ed: 128}[p.kind]
	if p.kind == verbatim {
		if constant, ok := t.ConstString(p.x); ok && p.method == "" {
			size = len(constant)
		}
	}
	return max(size, p.width, -p.width)
}
