package parts

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

// An Origin is the costliest way in which a text was made.
type Origin int

// The origins, cheapest first.
const (
	none         Origin = iota
	Concatenated        // by + or strconv
	Encoded             // by hex or base64
	Formatted           // by fmt
)

const tightest = token.HighestPrec

// flatten adds the parts of the string x.
func (t *text) flatten(x ast.Expr, nested bool) {
	x = ast.Unparen(x)
	if _, ok := x.(*ast.BasicLit); ok {
		value, _ := t.ConstString(x)
		t.add(part{text: value})
		return
	}
	if sum, ok := x.(*ast.BinaryExpr); ok && !t.IsConst(x) && rule.IsString(t.TypeOf(x)) {
		t.origin = max(t.origin, Concatenated)
		t.flatten(sum.X, nested)
		t.flatten(sum.Y, nested)
		return
	}
	if call, ok := x.(*ast.CallExpr); !ok || !t.flattenCall(call) {
		t.add(part{kind: verbatim, x: x, nested: nested})
	}
}

func (t *text) flattenCall(call *ast.CallExpr) bool {
	name := t.Callee(call)
	if strings.HasPrefix(name, "fmt.Sprint") {
		return t.format(call, call.Args, true)
	}
	p, origin := t.libraryPart(name, call)
	if operand, ok := t.Conversion(call); ok && !t.IsConst(call) && rule.IsString(t.TypeOf(call)) {
		switch from := t.TypeOf(operand); {
		case isBytes(from):
			p = part{kind: verbatim, x: operand}
		case from.Underlying() == types.Typ[types.Int32] || from.Underlying() == types.Universe.Lookup("rune").Type():
			p = part{kind: char, x: operand}
		}
	}
	// Such an operand takes its type from the call that it stands in.
	untyped := t.IsConst(p.x) || t.IsNil(p.x)
	if p.x == nil || untyped || t.shiftsConstant(p.x) {
		return false
	}
	p.nested, t.origin = true, max(t.origin, origin)
	t.add(p)
	return true
}

// shiftsConstant reports whether x has a shift such as 1<<n, whose type depends on where it stands.
func (t *text) shiftsConstant(x ast.Expr) bool {
	for n := range ast.Preorder(x) {
		if shift := rule.Binary(n, token.SHL, token.SHR); shift != nil && !t.IsConst(shift) && t.IsConst(shift.X) {
			return true
		}
	}
	return false
}

// libraryPart returns the part that a call of strconv, hex or base64 makes, if any.
func (t *text) libraryPart(name string, call *ast.CallExpr) (part, Origin) {
	constant := func(i int) int {
		if value, ok := t.ConstInt(call.Args[i]); ok {
			return int(value)
		}
		return -2
	}
	switch name {
	case "strconv.Itoa":
		return part{kind: integer, x: call.Args[0], number: 10}, Concatenated
	case "strconv.FormatInt", "strconv.FormatUint":
		if base := constant(1); 2 <= base && base <= 36 {
			return part{kind: integer, x: call.Args[0], number: base}, Concatenated
		}
	case "strconv.FormatFloat":
		if format := constant(1); slices.Contains([]int{'e', 'f', 'g'}, format) && constant(2) >= -1 && constant(3) == 64 {
			return part{kind: float, x: call.Args[0], format: byte(format), number: constant(2)}, Concatenated
		}
	case "strconv.Quote":
		return part{kind: quoted, x: call.Args[0]}, Concatenated
	case "encoding/hex.EncodeToString":
		if t.GoAtLeast(t.at, "go1.22") {
			return part{kind: hexed, x: call.Args[0]}, Encoded
		}
	case "(*encoding/base64.Encoding).EncodeToString", "(*encoding/base32.Encoding).EncodeToString":
		enc := ast.Unparen(call.Fun).(*ast.SelectorExpr).X
		v := t.RootVar(enc) // the encoding is named twice, so it must be one of the package's own
		standard := v != nil && v.Kind() == types.PackageVar && strings.HasPrefix(v.Pkg().Path(), "encoding/")
		if standard && t.GoAtLeast(t.at, "go1.22") {
			return part{kind: base64ed, x: call.Args[0], enc: enc}, Encoded
		}
	}
	return part{}, none
}

// format adds what a printing function of fmt makes of args, or adds nothing and notes why.
func (t *text) format(call *ast.CallExpr, args []ast.Expr, nested bool) bool {
	trial := *t
	trial.parts = slices.Clone(t.parts)
	name := t.Callee(call)
	var refusal string
	switch {
	case call.Ellipsis.IsValid():
		refusal = "the operands come from a slice"
	case strings.HasSuffix(name, "f"):
		refusal = trial.printf(args[0], args[1:], nested)
	default:
		refusal = trial.print(args, strings.HasSuffix(name, "ln"), nested)
	}
	if refusal != "" {
		t.refusal = cmp.Or(t.refusal, refusal)
		return false
	}
	t.parts, t.origin = trial.parts, Formatted
	return true
}

func (t *text) print(args []ast.Expr, line, nested bool) (refusal string) {
	isString := func(x ast.Expr) bool { return effects.HasInfo(t.TypeOf(x), types.IsString) }
	for i, arg := range args {
		if i > 0 && (line || !slices.ContainsFunc(args[i-1:i+1], isString)) {
			t.add(part{text: " "})
		}
		if refusal := t.operand(verb{letter: 'v', precision: -1}, arg, nested); refusal != "" {
			return refusal
		}
	}
	if line {
		t.add(part{text: "\n"})
	}
	return ""
}
