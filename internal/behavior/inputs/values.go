package inputs

import (
	"go/constant"
	"go/types"
	"math"
	"slices"
	"strings"

	"github.com/hone/hone/internal/behavior/harness"
)

func zero(s *shape) harness.Value {
	v := harness.Value{Shape: s.id}
	if s.target().io {
		v.Trust = uint8(Disconnected)
	}
	return v
}

func (f *Func) isVariable() bool {
	_, ok := f.object.(*types.Var)
	return ok
}

func (b *builder) exhausted() bool {
	return b.depth >= maxDepth || b.room <= 0 || len(b.steps) > 2*maxSteps
}

// nested returns a part of a value, which may be nil.
func (b *builder) nested(s *shape) harness.Value {
	b.depth++
	defer func() { b.depth-- }()
	if s.kind >= kindPointer && (b.odd(10) || b.exhausted()) {
		v := zero(s)
		if !s.mayBeNil() {
			v.Trust = max(v.Trust, uint8(Disconnected))
		}
		return v
	}
	return b.present(s)
}

// present returns a value that is not nil, if there is any way to make one.
func (b *builder) present(s *shape) harness.Value {
	b.room--
	if s.target().io {
		return zero(s)
	}
	v := b.create(s)
	v.Shape = s.id
	if b.depth <= 1 {
		v = b.exercise(v, s)
	}
	return v
}

// exercise calls some methods of a new value, as nothing else fills its private fields.
func (b *builder) exercise(v harness.Value, s *shape) harness.Value {
	if !s.target().private || v.Kind == harness.Zero || b.exhausted() || b.chance(35) {
		return v
	}
	methods := slices.DeleteFunc(b.g.usable(s.target().methods), func(f *Func) bool {
		return f.params[0].kind != kindPointer || len(f.params) == 1 && len(f.results) > 0 || b.typical && f == b.target
	})
	b.depth += 2
	defer func() { b.depth -= 2 }()
	for more := len(methods) > 0; more; more = !b.exhausted() && b.chance(65) {
		method := pick(b.Rand, methods)
		receiver := v
		if v.Kind != harness.Ref && s.kind != kindPointer {
			receiver = harness.Value{Kind: harness.Pointer, Elems: []harness.Value{v}}
		}
		receiver.Shape = method.params[0].id
		result := b.call(method, &receiver)
		if v.Kind != harness.Ref {
			v = harness.Value{Kind: harness.Ref, Var: harness.Var{Step: result.Step}, Shape: s.id}
		}
	}
	return v
}

// construct calls one of the makers of s, where it should.
func (b *builder) construct(s *shape) (harness.Value, bool) {
	makers := b.g.usable(s.makers)
	required := s.private && s.constructed || s.kind == kindOpaque || s.kind == kindFunc || s.kind == kindInterface && len(s.choices) == 0
	if len(makers) == 0 || b.depth > maxDepth+2 || !required && (b.exhausted() || b.chance(45)) {
		return harness.Value{}, false
	}
	maker := pick(b.Rand, makers)
	if maker.recipe != nil && (b.typical || (maker.recipe.role == failingSink || maker.recipe == canceled) && b.chance(50)) {
		maker = makers[0]
	}
	b.depth++
	defer func() { b.depth-- }()
	v := harness.Value{Kind: harness.Ref, Var: b.call(maker, nil), Shape: s.id}
	if maker == s.contextMaker() {
		v.Trust = uint8(Assumed) // no router has seen it
	}
	for _, f := range s.fields {
		// A field that the constructor leaves alone is there for its caller to set.
		if f.trust == Genuine && f.key != "" && b.odd(30) && !b.g.catalog.pkg.Reaches(maker.Key, f.key) && !b.g.catalog.pkg.Mutated(f.key) {
			b.add(harness.Step{Func: harness.Assign, Field: f.name, Args: []harness.Value{v, b.nested(f.shape)}})
		}
	}
	return v, true
}

func (b *builder) create(s *shape) harness.Value {
	if v, ok := b.construct(s.target()); ok {
		return v
	}
	switch s.kind {
	case kindBool:
		return number(b.Uint64N(2))
	case kindInt, kindUint:
		// An enumeration is mostly given its own constants.
		if len(s.constants) > 0 && (b.typical || b.chance(55)) && s.named.Obj().Pkg().Path() != "time" {
			return number(s.truncate(integerBits(constant.ToInt(pick(b.Rand, s.constants)))))
		}
		return number(s.truncate(uint64(b.integer(s.bits))))
	case kindFloat:
		f := b.float()
		if s.bits == 32 {
			f = float64(float32(f))
		}
		return number(math.Float64bits(f))
	case kindComplex:
		return harness.Value{Kind: harness.List, Elems: []harness.Value{b.nested(s.elem), b.nested(s.elem)}}
	case kindString:
		if len(s.constants) > 0 && (b.typical || b.chance(55)) {
			return harness.Value{Kind: harness.Text, Text: constant.StringVal(pick(b.Rand, s.constants))}
		}
		return harness.Value{Kind: harness.Text, Text: b.text()}
	case kindBytes:
		return b.bytes(s)
	case kindSlice, kindArray, kindChan:
		return b.list(s)
	case kindMap:
		return b.mapping(s)
	case kindStruct:
		return b.structure(s)
	case kindPointer:
		return b.pointer(s)
	case kindFunc:
		return b.function(s, "", false)
	case kindInterface:
		return b.boxed(s)
	}
	return harness.Value{Trust: uint8(Assumed)}
}

func number(bits uint64) harness.Value { return harness.Value{Kind: harness.Number, Bits: bits} }

// truncate returns an integer as the type of s would hold it.
func (s *shape) truncate(bits uint64) uint64 {
	if s.kind == kindInt {
		return uint64(int64(bits) << (64 - s.bits) >> (64 - s.bits))
	}
	return bits << (64 - s.bits) >> (64 - s.bits)
}

// fit cuts text down to what s can hold.
func (s *shape) fit(text string) string {
	if s.length >= 0 {
		return text[:min(len(text), s.length)]
	}
	return text[:min(len(text), maxTextSize)]
}

func (b *builder) spareCapacity() uint64 {
	if b.odd(12) {
		return pick(b.Rand, []uint64{1, 4, 64})
	}
	return 0
}

func (b *builder) bytes(s *shape) harness.Value {
	if s.length >= 0 {
		if b.odd(40) {
			return harness.Value{Kind: harness.Text, Text: s.fit(b.text())}
		}
		noise := make([]byte, min(s.length, 256))
		for i := range noise {
			noise[i] = byte(b.Uint32())
		}
		return harness.Value{Kind: harness.Text, Text: string(noise)}
	}
	if b.odd(5) {
		return zero(s)
	}
	return harness.Value{Kind: harness.Text, Text: b.text(), Bits: b.spareCapacity()}
}

// count returns a number of elements.
func (b *builder) count() int {
	switch {
	case b.exhausted():
		return 0
	case b.typical && b.depth == 0:
		return 8 + b.IntN(24)
	case b.typical:
		return 2 + b.IntN(3)
	case b.depth <= 1 && !b.hadGiant && b.themed(giants):
		n := b.threshold(1103) // a prime, which no number of workers divides
		b.hadGiant, b.room = true, b.room+2*n
		return n
	case b.chance(12):
		return 0
	case b.depth <= 1 && b.chance(10):
		return min(b.length(), 300)
	}
	return 1 + b.IntN(1+b.IntN(6))
}

func (b *builder) list(s *shape) harness.Value {
	if s.kind == kindSlice && s.elem.kind >= kindBool && s.elem.kind <= kindFloat && b.depth == 0 && b.themed(runs) {
		return harness.Value{Kind: harness.List, Elems: cloneValues(slices.Repeat([]harness.Value{b.nested(s.elem)}, b.runLength()))}
	}
	n := b.count()
	v := harness.Value{Kind: harness.List}
	switch {
	case s.kind == kindArray && (s.length <= 8 || b.typical || b.chance(20)):
		n = s.length
	case s.kind == kindArray:
		n = min(n, s.length)
	case s.kind == kindChan && s.typ.Underlying().(*types.Chan).Dir() != types.RecvOnly:
		n = 0
	case s.kind == kindSlice && n == 0 && b.chance(50):
		return zero(s)
	case s.kind == kindSlice:
		v.Bits = b.spareCapacity()
	}
	for i := 0; i < n && (i == 0 || b.room > 0); i++ {
		if i > 0 && b.odd(12) {
			v.Elems = append(v.Elems, cloneValues(v.Elems[b.IntN(i):][:1])...)
			continue
		}
		v.Elems = append(v.Elems, b.nested(s.elem))
	}
	// Much code takes sorted input.
	if s.elem.kind >= kindInt && s.elem.kind <= kindString && b.odd(15) {
		slices.SortStableFunc(v.Elems, func(x, y harness.Value) int {
			return strings.Compare(x.Text, y.Text) + int(min(max(int64(x.Bits)>>1-int64(y.Bits)>>1, -1), 1))
		})
	}
	return v
}

func (b *builder) mapping(s *shape) harness.Value {
	n := b.count()
	if n == 0 && b.chance(50) {
		return zero(s)
	}
	v := harness.Value{Kind: harness.Map}
	for ; n > 0 && b.room > 0; n-- {
		v.Elems = append(v.Elems, b.nested(s.key), b.nested(s.elem))
	}
	return v
}

func (b *builder) structure(s *shape) harness.Value {
	v := harness.Value{Kind: harness.Struct}
	if s.stubbed != nil {
		v.Trust = uint8(Assumed)
		for _, f := range s.fields {
			method := b.function(f.shape, f.name, false)
			v.Elems = append(v.Elems, method)
		}
		return v
	}
	// Only its own package makes a value of an unexported type, and may never leave it zero.
	if s.constructed || s.private && s.named != nil && !s.named.Obj().Exported() {
		v.Trust = uint8(Assumed)
	}
	// An exported type without a constructor is meant to start from zero and be filled by its methods.
	invent := b.odd(8) || (s.named == nil || !s.named.Obj().Exported() || s.constructed) && b.chance(35)
	forge := invent || b.typical || b.chance(80)
	makers := b.g.usable(s.makers)
	stale := s.private && slices.ContainsFunc(s.makers, func(f *Func) bool { return b.g.catalog.pkg.Affected(f.Key) })
	if stale && s.constructed {
		v.Trust = uint8(Invented)
	}
	for _, f := range s.fields {
		if f.shape.target().io {
			v.Trust = max(v.Trust, uint8(Disconnected))
			continue
		}
		if f.trust == Invented && !invent || f.trust != Genuine && (!forge || len(makers) > 0) || b.odd(8) {
			continue
		}
		part, isFile := b.file(f.name, f.shape)
		if !isFile {
			part = b.nested(f.shape)
		}
		part.Field, part.Trust = f.name, max(part.Trust, uint8(f.trust))
		if f.trust != Genuine && stale {
			part.Trust = uint8(Invented)
		}
		v.Elems = append(v.Elems, part)
	}
	return v
}

func (b *builder) pointer(s *shape) harness.Value {
	if s.elem.kind == kindOpaque {
		return harness.Value{Trust: uint8(Disconnected)}
	}
	var inner harness.Value
	if s.elem.kind == kindStruct {
		inner = b.structure(s.elem)
		inner.Shape = s.elem.id
	} else {
		inner = b.nested(s.elem)
	}
	return harness.Value{Kind: harness.Pointer, Elems: []harness.Value{inner}}
}

func (b *builder) boxed(s *shape) harness.Value {
	if len(s.choices) == 0 {
		return harness.Value{Trust: uint8(Disconnected)}
	}
	choice := pick(b.Rand, s.choices)
	b.depth++
	defer func() { b.depth-- }()
	return harness.Value{Kind: harness.Boxed, Bits: uint64(choice.box - 1), Elems: []harness.Value{b.present(choice)}}
}

// function returns a func. Calls to it are recorded if they can only be meant
// as output: it returns nothing of use, or its caller does not (silent).
func (b *builder) function(s *shape, name string, silent bool) harness.Value {
	v := harness.Value{Kind: harness.Pick, Shape: s.id, Field: name}
	for i, param := range s.params {
		if param.target().kind == kindStruct {
			param = param.target() // fmt follows a pointer to a struct
		}
		if b.g.catalog.printable(param, 0) {
			v.Bits |= 1 << i
		}
	}
	single := len(s.results) == 1
	if single && len(s.params) == 2 && s.params[0] == s.params[1] && s.results[0].named == nil &&
		(s.results[0].kind == kindBool && !silent || s.results[0].typ == types.Typ[types.Int]) {
		// Sorting by an inconsistent order has no defined result.
		if v.Bits == 3 {
			v.Kind = harness.Order
		}
		return v
	}
	v.Record = !b.typical && (len(s.results) == 0 || single && (s.results[0].isError() || silent && s.results[0].kind == kindBool))
	if i := slices.IndexFunc(s.params, func(p *shape) bool { return single && p == s.results[0] }); i >= 0 && b.chance(40) {
		v.Kind, v.Bits = harness.Echo, uint64(i)
		return v
	}
	if len(s.results) == 0 || b.exhausted() {
		return v
	}
	for range 1 + b.IntN(4) {
		results := harness.Value{Kind: harness.List}
		for _, result := range s.results {
			switch {
			case result.isError() && !b.odd(20):
				results.Elems = append(results.Elems, zero(result))
			case result.kind == kindBool && silent && !b.odd(20):
				results.Elems = append(results.Elems, harness.Value{Kind: harness.Number, Bits: 1, Shape: result.id})
			default:
				results.Elems = append(results.Elems, b.nested(result))
			}
		}
		v.Elems = append(v.Elems, results)
	}
	return v
}

// printable reports whether equal values of s print alike, on either side and in any process.
func (c *Catalog) printable(s *shape, depth int) bool {
	if depth > maxDepth || s.named != nil && (!c.sameOnBothSides(s.named) || c.pkg.Affected(s.named.Obj().Name())) {
		return false
	}
	switch s.kind {
	case kindSlice, kindArray:
		return c.printable(s.elem, depth+1)
	case kindStruct:
		return len(s.fields) == s.typ.Underlying().(*types.Struct).NumFields() &&
			!slices.ContainsFunc(s.fields, func(f field) bool { return !c.printable(f.shape, depth+1) })
	}
	return s.kind >= kindBool && s.kind <= kindBytes
}
