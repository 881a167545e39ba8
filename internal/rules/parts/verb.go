package parts

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

// A verb is one directive of a format.
type verb struct {
	source    string
	letter    byte
	width     int
	zeros     bool
	precision int // -1 if there is none
	flag      string
	// The source of a width or precision that is known only at run time. The number is then 1 or -1.
	widthOf, precisionOf string
}

// simpleVerb matches a flag, a width, a precision, an argument index and a letter.
var simpleVerb = regexp.MustCompile(`^%([-0+#]?)([1-9][0-9]?|\x00)?(?:\.([0-9][0-9]?|\x00))?(?:\[([1-9][0-9]?)\])?([a-zA-Z])`)

func (t *text) printf(format ast.Expr, args []ast.Expr, nested bool) (refusal string) {
	template, refusal := t.template(format, nested)
	if refusal != "" {
		return refusal
	}
	rest := template.format
	next, used, reordered := 0, make([]bool, len(args)), false
	for {
		before, after, found := strings.Cut(rest, "%")
		if template.count != "" && strings.Contains(before, hole) {
			return notConstant
		}
		t.add(part{text: before})
		if !found {
			break
		}
		if rest, found = strings.CutPrefix(after, "%"); found {
			t.add(part{text: "%"})
			continue
		}
		m := simpleVerb.FindStringSubmatch("%" + after)
		if m == nil || template.count == "" && strings.Contains(m[0], hole) {
			return "the format has a directive that the rule does not expand"
		}
		if index, err := strconv.Atoi(m[4]); err == nil {
			next, reordered = index-1, reordered || index-1 != next
		}
		if next >= len(args) {
			return "the format lacks an operand"
		}
		if refusal := t.operand(parseVerb(m, template.count), args[next], nested); refusal != "" {
			return refusal
		}
		used[next] = true
		next, rest = next+1, after[len(m[0])-1:]
	}
	if slices.Contains(used, false) {
		return "the format does not use every operand"
	}
	if reordered && slices.ContainsFunc(args, func(x ast.Expr) bool { return !t.Total(x) }) {
		return "the format reorders operands that are not known to be free of panics and effects"
	}
	template.adopt()
	return ""
}

func parseVerb(m []string, count string) verb {
	v := verb{source: strings.Replace(m[0], hole, "*", 1), flag: m[1], letter: m[5][0], precision: -1}
	if m[2] == hole {
		m[2], v.widthOf = "1", strings.TrimLeft(m[1], "0+#")+count
	}
	if m[3] == hole {
		m[3], v.precisionOf = "1", count
	}
	v.width, _ = strconv.Atoi(m[2])
	v.zeros = m[1] == "0" && v.width > 0
	if m[1] == "-" {
		v.width = -v.width
	}
	if precision, err := strconv.Atoi(m[3]); err == nil {
		v.precision = precision
	}
	return v
}

// operand adds x as the verb prints it.
func (t *text) operand(v verb, x ast.Expr, nested bool) (refusal string) {
	typ := types.Default(t.TypeOf(x))
	name := types.TypeString(typ, (*types.Package).Name)
	if types.IsInterface(typ) || t.IsNil(x) {
		return "how " + types.ExprString(x) + " prints depends on its dynamic type"
	}
	if t.shiftsConstant(x) {
		return "a shifted constant is not known to keep its type in another place"
	}
	p := part{x: x, width: v.width, zeros: v.zeros, widthOf: v.widthOf, precisionOf: v.precisionOf, nested: nested}
	if p.method, refusal = t.printMethod(typ, v.letter); refusal != "" {
		return name + " " + refusal
	}
	if !classify(&p, v, t.typeOf(&p)) {
		if v.source == "" {
			v.source = "%v"
		}
		return "the rule does not expand " + v.source + " for " + name
	}
	if v.flag == "#" {
		t.add(part{text: "0x"})
	}
	if p.kind == verbatim && p.width == 0 && rule.IsString(typ) {
		t.flatten(x, nested)
	} else {
		t.add(p)
	}
	return ""
}

// classify sets the kind of the part, if the verb is simple for the type.
func classify(p *part, v verb, typ types.Type) bool {
	among := func(letters string) bool { return strings.IndexByte(letters, v.letter) >= 0 }
	isText := effects.HasInfo(typ, types.IsString) || isBytes(typ)
	isUnpadded := effects.HasInfo(typ, types.IsUnsigned) && v.width == 0 // a sign or padding would come before 0x
	switch {
	case v.flag == "+" && among("d"):
		p.kind, p.number, p.format = integer, 10, '+'
		return effects.HasInfo(typ, types.IsInteger) && !effects.HasInfo(typ, types.IsUnsigned) && v.precision < 0
	case v.flag == "+" && !among("v"): // %+v differs from %v only for a struct
		return false
	case v.flag == "#" && (!among("x") || !isUnpadded):
		return false
	case effects.HasInfo(typ, types.IsFloat) && among("vfeg") && !v.zeros:
		p.kind, p.format, p.number = float, v.letter, v.precision
		if v.letter == 'v' {
			p.format = 'g'
		} else if v.letter != 'g' && v.precision < 0 {
			p.number = 6
		}
		return true
	case v.precision >= 0:
		return false
	case effects.HasInfo(typ, types.IsInteger) && among("vdxob"):
		p.kind, p.number = integer, map[byte]int{'v': 10, 'd': 10, 'x': 16, 'o': 8, 'b': 2}[v.letter]
		return true
	case effects.HasInfo(typ, types.IsUnsigned) && among("X"):
		p.kind, p.format = integer, 'X'
		return true
	case effects.HasInfo(typ, types.IsInteger) && among("c"):
		p.kind = char
	case effects.HasInfo(typ, types.IsInteger) && among("q"):
		p.kind = quotedChar
	case effects.HasInfo(typ, types.IsBoolean) && among("vt"):
		p.kind = boolean
	case effects.HasInfo(typ, types.IsString) && among("v"), isText && among("s"):
		p.kind = verbatim
	case isText && among("q"):
		p.kind = quoted
	case isText && among("x"):
		p.kind = hexed
	default:
		return false
	}
	return !v.zeros
}

func fitsRune(t types.Type) bool {
	return slices.Contains([]types.BasicKind{types.Int8, types.Int16, types.Int32, types.Uint8, types.Uint16, types.Uint32}, t.Underlying().(*types.Basic).Kind())
}

// printMethod returns the method through which fmt prints the type, if any, or why only fmt can
// call it: fmt turns a panic in the method into text.
func (t *text) printMethod(typ types.Type, letter byte) (method, refusal string) {
	named, _ := types.Unalias(typ).(*types.Named)
	mayGain := func(method string) bool { return named != nil && t.MayGain(named, method) }
	if slices.ContainsFunc([]string{"Format", "Error", "String"}, mayGain) {
		return "", "is not known to have the same methods in every build"
	}
	methods := types.NewMethodSet(typ)
	if format := methods.Lookup(nil, "Format"); format != nil && format.Type().(*types.Signature).Params().Len() == 2 {
		return "", "has its own Format method"
	}
	if strings.IndexByte("vsxXq", letter) < 0 {
		return "", ""
	}
	for _, name := range []string{"Error", "String"} {
		sel := methods.Lookup(nil, name)
		if sel == nil {
			continue
		}
		sig := sel.Type().(*types.Signature)
		if sig.Params().Len() != 0 || sig.Results().Len() != 1 || !rule.IsString(sig.Results().At(0).Type()) {
			continue
		}
		if _, pointer := typ.Underlying().(*types.Pointer); pointer {
			return "", "has a method " + name + ", and this pointer is not known to be non-nil"
		}
		if len(sel.Index()) > 1 || !t.isHarmless(sel.Obj().(*types.Func)) {
			return "", "has a method " + name + " that is not known to be free of panics and effects"
		}
		return name, ""
	}
	return "", ""
}

// isHarmless reports whether a method cannot panic and changes nothing.
func (t *text) isHarmless(method *types.Func) bool {
	if def, ok := t.Def(method); ok && method.Name() == "String" && !t.HasTwin(method) {
		comments := rule.File(def).Comments
		if len(comments) > 0 && strings.HasPrefix(comments[0].Text(), `Code generated by "stringer `) {
			return true // it checks its bounds by arithmetic
		}
	}
	return t.OfFunc(method).Total()
}
