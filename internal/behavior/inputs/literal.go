package inputs

import (
	"fmt"
	"go/types"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/behavior/harness"
)

// A context says how much of its type an expression has to spell.
type context int

const (
	typed    context = iota // all: it is declared with := or put in an interface
	assigned                // constants and nil need none
	element                 // nor do composite literals
)

func (p *program) expr(v harness.Value, ctx context) string {
	s := p.c.shapes[v.Shape]
	switch v.Kind {
	case harness.Number:
		return p.number(v.Bits, s, ctx)
	case harness.Text:
		return p.text(v, s, ctx)
	case harness.List:
		return p.list(v, s, ctx)
	case harness.Map:
		return p.mapping(v, s, ctx)
	case harness.Struct:
		if s.stubbed != nil {
			p.declareStub(s)
		}
		var fields []string
		for _, field := range v.Elems {
			fields = append(fields, field.Field+": "+p.expr(field, assigned))
		}
		return p.composite(s, fields, ctx)
	case harness.Pointer:
		if v.Elems[0].Kind == harness.Struct {
			return "&" + p.expr(v.Elems[0], typed)
		}
		return "&" + p.declare("value", p.expr(v.Elems[0], typed))
	case harness.Boxed:
		return p.convert(s, p.expr(v.Elems[0], typed), ctx)
	case harness.Ref:
		return p.reference(v.Var, s, ctx)
	case harness.Pick, harness.Order, harness.Echo:
		return p.function(v, s)
	}
	return p.zero(s, ctx)
}

func (p *program) conversion(s *shape, expr string) string {
	t := p.typ(s.typ)
	if s.named == nil && s.kind != kindBytes && s.kind > kindString && s.kind != kindInterface {
		t = "(" + t + ")"
	}
	return t + "(" + expr + ")"
}

func (p *program) convert(s *shape, expr string, ctx context) string {
	if ctx != typed {
		return expr
	}
	return p.conversion(s, expr)
}

// constant converts an untyped constant unless s is its default type.
func (p *program) constant(s *shape, expr string, def types.BasicKind, ctx context) string {
	if s.typ == types.Typ[def] {
		return expr
	}
	return p.convert(s, expr, ctx)
}

func (p *program) zero(s *shape, ctx context) string {
	switch t := s.typ.Underlying().(type) {
	case *types.Struct, *types.Array:
		return p.composite(s, nil, ctx)
	case *types.Basic:
		switch {
		case t.Info()&types.IsString != 0:
			return p.convert(s, `""`, ctx)
		case t.Info()&types.IsBoolean != 0:
			return p.convert(s, "false", ctx)
		case t.Info()&types.IsNumeric != 0:
			return p.convert(s, "0", ctx)
		}
	}
	return p.convert(s, "nil", ctx)
}

func (p *program) number(bits uint64, s *shape, ctx context) string {
	switch s.kind {
	case kindBool:
		return p.constant(s, strconv.FormatBool(bits != 0), types.Bool, ctx)
	case kindInt:
		return p.constant(s, strconv.FormatInt(int64(bits), 10), types.Int, ctx)
	case kindUint:
		return p.convert(s, strconv.FormatUint(bits, 10), ctx)
	}
	var call string
	switch f := math.Float64frombits(bits); {
	case math.IsNaN(f):
		call = "«math».NaN()"
	case math.IsInf(f, 0):
		call = fmt.Sprintf("«math».Inf(%v)", math.Copysign(1, f))
	case f == 0 && math.Signbit(f):
		call = "«math».Copysign(0, -1)"
	default:
		return p.convert(s, strconv.FormatFloat(f, 'g', -1, s.bits), ctx)
	}
	return p.constant(s, call, types.Float64, typed)
}

// stringExpr shortens a long repetition. The result is a constant only if it is a literal.
func stringExpr(text string) (expr string, isConstant bool) {
	const long = 64
	for unit := 1; len(text) > long && unit <= long/2; unit++ {
		if text[unit:] == text[:len(text)-unit] {
			expr = fmt.Sprintf("«strings».Repeat(%s, %d)", quote(text[:unit]), len(text)/unit)
			if rest := len(text) % unit; rest > 0 {
				expr += " + " + quote(text[:rest])
			}
			return expr, false
		}
	}
	return quote(text), true
}

func (p *program) text(v harness.Value, s *shape, ctx context) string {
	expr, isConstant := stringExpr(v.Text)
	switch {
	case s.kind == kindString && isConstant:
		return p.constant(s, expr, types.String, ctx)
	case s.kind == kindString:
		return p.constant(s, expr, types.String, typed)
	case s.length >= 0:
		var bytes []string
		for _, b := range []byte(v.Text) {
			bytes = append(bytes, fmt.Sprintf("%#02x", b))
		}
		return p.composite(s, bytes, ctx)
	case v.Bits > 0:
		return fmt.Sprintf("append(make(%s, 0, %d), %s...)", p.typ(s.typ), len(v.Text)+int(v.Bits), expr)
	case p.exact && v.Text != "":
		// A conversion may round the capacity up.
		return fmt.Sprintf("%s[:%d:%[2]d]", p.conversion(s, expr), len(v.Text))
	}
	return p.conversion(s, expr)
}

func (p *program) composite(s *shape, parts []string, ctx context) string {
	const width = 100
	body := strings.Join(parts, ", ")
	if len(body) > width && len(parts) > 1 && s.kind != kindBytes && (s.elem == nil || s.elem.kind > kindComplex) {
		body = "\n" + strings.Join(parts, ",\n") + ",\n"
	}
	if ctx == element {
		return "{" + body + "}"
	}
	return p.typ(s.typ) + "{" + body + "}"
}

func (p *program) list(v harness.Value, s *shape, ctx context) string {
	inner := element
	if v.Bits > 0 || s.kind == kindChan || s.kind == kindComplex {
		inner = assigned
	}
	var parts []string
	shown, rest := abridge(v.Elems, 1)
	for _, e := range shown {
		parts = append(parts, p.expr(e, inner))
	}
	parts = append(parts, rest...)
	switch {
	case s.kind == kindComplex:
		return p.conversion(s, fmt.Sprintf("complex(float32(%s), float32(%s))", parts[0], parts[1]))
	case s.kind == kindChan:
		name := p.declare("ch", fmt.Sprintf("make(chan %s, %d)", p.typ(s.elem.typ), len(parts)+harness.ChannelRoom))
		for _, part := range parts {
			p.emit("%s <- %s", name, part)
		}
		if s.typ.Underlying().(*types.Chan).Dir() == types.RecvOnly {
			p.emit("close(%s)", name)
		}
		return name
	case v.Bits > 0:
		made := fmt.Sprintf("make(%s, 0, %d)", p.typ(s.typ), len(parts)+int(v.Bits))
		if len(parts) == 0 {
			return made
		}
		return "append(" + made + ", " + strings.Join(parts, ", ") + ")"
	}
	return p.composite(s, parts, ctx)
}

func (p *program) mapping(v harness.Value, s *shape, ctx context) string {
	// A literal cannot repeat a constant key. The last one wins.
	var keys, parts []string
	shown, rest := abridge(v.Elems, 2)
	for i := 0; i < len(shown); i += 2 {
		key := p.expr(shown[i], assigned)
		part := key + ": " + p.expr(shown[i+1], element)
		if j := slices.Index(keys, key); j >= 0 && !strings.Contains(key, "NaN()") {
			parts[j] = part
			continue
		}
		keys, parts = append(keys, key), append(parts, part)
	}
	return p.composite(s, append(parts, rest...), ctx)
}

// abridge returns the first items of a long case's list, and a comment for the others.
func abridge(elems []harness.Value, perItem int) (shown []harness.Value, rest []string) {
	const few = 8
	if len(elems) <= maxShrunkSize {
		return elems, nil
	}
	return elems[:few*perItem], []string{fmt.Sprintf("/* and so on, to %d items */", len(elems)/perItem)}
}

// function writes what the harness's makeFunc does.
func (p *program) function(v harness.Value, s *shape) string {
	declaration, args := p.signature(s)
	var body []string
	if v.Record && p.calls != "" {
		body = append(body, fmt.Sprintf("%s = append(%[1]s, «fmt».Sprint(%s))", p.calls, strings.Join(args, ", ")))
		if len(s.results) > 0 {
			body = append(body, fmt.Sprintf("if len(%s) > %d {\nreturn\n}", p.calls, harness.MaxCallbacks))
		}
	}
	var choices, chosenBy []string
	for _, results := range v.Elems {
		var parts []string
		for _, result := range results.Elems {
			parts = append(parts, p.expr(result, assigned))
		}
		choices = append(choices, "return "+strings.Join(parts, ", "))
	}
	for i, arg := range args {
		if v.Bits&(1<<i) != 0 {
			chosenBy = append(chosenBy, arg)
		}
	}
	switch {
	case v.Kind == harness.Echo:
		body = append(body, "return "+args[v.Bits])
	case v.Kind == harness.Order && s.results[0].kind == kindBool:
		body = append(body, "return «fmt».Sprint(p0) < «fmt».Sprint(p1)")
	case v.Kind == harness.Order:
		body = append(body, "return «strings».Compare(«fmt».Sprint(p0), «fmt».Sprint(p1))")
	case len(choices) > 1 && len(chosenBy) > 0:
		body = append(body, fmt.Sprintf("switch «hash/crc32».ChecksumIEEE([]byte(«fmt».Sprint(%s))) %% %d {", strings.Join(chosenBy, ", "), len(choices)))
		for i, choice := range choices[1:] {
			body = append(body, fmt.Sprintf("case %d:\n%s", i+1, choice))
		}
		body = append(body, "}", choices[0])
	case len(choices) > 0:
		body = append(body, choices[0])
	case len(s.results) > 0:
		body = append(body, "return")
	}
	if len(body) > 1 {
		return "func" + declaration + " {\n" + strings.Join(body, "\n") + "\n}"
	}
	return "func" + declaration + " { " + strings.Join(body, "") + " }"
}
