package inputs

import (
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

type kind int

const (
	kindOpaque kind = iota // made by its makers, or left zero
	kindUnsafe
	kindBool
	kindInt
	kindUint
	kindFloat
	kindComplex
	kindString
	kindBytes // a slice or an array of them
	kindSlice
	kindArray
	kindChan
	kindMap
	kindStruct
	kindPointer
	kindFunc
	kindInterface
)

// A shape says how to make values of a type.
type shape struct {
	id    int
	kind  kind
	typ   types.Type
	named *types.Named

	bits      int // of a number
	length    int // of an array; otherwise -1
	key, elem *shape
	fields    []field
	params    []*shape // of a func
	results   []*shape
	constants []constant.Value

	makers      []*Func
	constructed bool     // one of the makers is named as a constructor is
	private     bool     // it has fields that its users cannot set
	choices     []*shape // the types that an interface can hold
	methods     []*Func

	box     int    // one more than its index in the catalog's boxes
	stubbed *shape // the interface that it is a stub of
	io      bool   // it stands for the outside world, and is left zero
	retyped bool   // it differs between the sides, so no value is the same on both
}

type field struct {
	name  string
	key   string // in the package under test
	shape *shape
	trust Trust
}

// target returns what s points to, or else s.
func (s *shape) target() *shape {
	if s.kind == kindPointer {
		return s.elem
	}
	return s
}

func (s *shape) isError() bool {
	return s.named != nil && s.named.Obj() == types.Universe.Lookup("error")
}

func (c *Catalog) newShape(t types.Type) *shape {
	s := &shape{id: len(c.shapes), typ: t, length: -1}
	c.shapes = append(c.shapes, s)
	return s
}

func (c *Catalog) shape(t types.Type) *shape {
	t = types.Unalias(t)
	if known, ok := c.byType.At(t).(*shape); ok {
		return known
	}
	s := c.newShape(t)
	c.byType.Set(t, s)
	s.named, _ = t.(*types.Named)
	if s.named != nil {
		_, isStruct := t.Underlying().(*types.Struct)
		if s.retyped = !c.sameOnBothSides(s.named) && !isStruct && !types.IsInterface(t); s.retyped {
			return s
		}
		if recipes := standard[qualified(s.named)]; recipes != nil {
			for _, r := range recipes {
				s.makers = append(s.makers, c.recipe(r))
			}
			return s
		}
		if r := c.contextRecipe(s.named); r != nil {
			s.makers = append(s.makers, c.recipe(r))
			return s
		}
		if s.io = c.isOutside(s.named); s.io {
			return s
		}
	}
	if len(c.shapes) > maxShapes {
		return s
	}
	if c.nameable(t) {
		c.describe(s)
	}
	if s.named != nil && s.named.Obj().Pkg() != nil {
		c.findMakers(s)
	}
	return s
}

func qualified(named *types.Named) string {
	if named.Obj().Pkg() == nil {
		return named.Obj().Name()
	}
	return named.Obj().Pkg().Path() + "." + named.Obj().Name()
}

func (c *Catalog) describe(s *shape) {
	switch t := s.typ.Underlying().(type) {
	case *types.Basic:
		c.describeBasic(s, t)
	case *types.Slice:
		c.describeList(s, kindSlice, t.Elem())
	case *types.Array:
		s.length = int(t.Len())
		c.describeList(s, kindArray, t.Elem())
	case *types.Chan:
		s.kind, s.elem = kindChan, c.shape(t.Elem())
	case *types.Map:
		s.kind, s.key, s.elem = kindMap, c.shape(t.Key()), c.shape(t.Elem())
		s.retyped = s.key.retyped || s.elem.retyped
	case *types.Pointer:
		s.elem = c.shape(t.Elem())
		s.kind = kindPointer
	case *types.Struct:
		s.kind = kindStruct
		c.describeStruct(s, t)
	case *types.Signature:
		s.kind, s.params, s.results = kindFunc, c.shapesOf(t.Params()), c.shapesOf(t.Results())
	case *types.Interface:
		s.kind = kindInterface
		c.describeInterface(s, t)
	}
}

func (c *Catalog) shapesOf(tuple *types.Tuple) []*shape {
	var shapes []*shape
	for _, t := range typesOf(tuple) {
		shapes = append(shapes, c.shape(t))
	}
	return shapes
}

func (c *Catalog) describeList(s *shape, k kind, elem types.Type) {
	s.elem = c.shape(elem)
	s.kind, s.retyped = k, s.elem.retyped
	if types.Identical(elem, types.Typ[types.Byte]) {
		s.kind = kindBytes
	}
}

func (c *Catalog) describeBasic(s *shape, t *types.Basic) {
	s.bits = 8 * int(c.pkg.New.TypesSizes.Sizeof(t))
	switch info := t.Info(); {
	case t.Kind() == types.UnsafePointer || t.Kind() == types.Uintptr:
		s.kind = kindUnsafe
	case info&types.IsBoolean != 0:
		s.kind = kindBool
	case info&types.IsUnsigned != 0:
		s.kind = kindUint
	case info&types.IsInteger != 0:
		s.kind = kindInt
	case info&types.IsFloat != 0:
		s.kind = kindFloat
	case info&types.IsComplex != 0:
		s.kind, s.elem = kindComplex, c.shape(types.Typ[types.Float32])
	default:
		s.kind = kindString
	}
	if s.named == nil {
		return
	}
	for _, object := range declarations(s.named.Obj().Pkg()) {
		if k, ok := object.(*types.Const); ok && types.Identical(k.Type(), s.typ) {
			s.constants = append(s.constants, k.Val())
			// Renumbering an enumeration changes what each number means.
			if c.own(k) && c.pkg.Kept(k.Name()) && c.pkg.Edited(k.Name()) {
				s.retyped = true
			}
		}
	}
}

func declarations(pkg *types.Package) []types.Object {
	var objects []types.Object
	for _, name := range pkg.Scope().Names() {
		objects = append(objects, pkg.Scope().Lookup(name))
	}
	return objects
}

func (c *Catalog) describeStruct(s *shape, t *types.Struct) {
	for v := range t.Fields() {
		s.private = s.private || !v.Exported()
		if v.Name() == "_" || !v.Exported() && !c.own(v) || !c.keptField(s.named, v) || isSynchronization(v.Type()) {
			continue
		}
		f := field{name: v.Name(), shape: c.shape(v.Type())}
		if s.named != nil && c.own(v) {
			f.key = s.named.Obj().Name() + "." + v.Name()
		}
		if !v.Exported() && f.key != "" {
			f.trust = Assumed
			if c.pkg.Mutated(f.key) || !c.sameOnBothSides(s.named) {
				f.trust = Invented
			}
		}
		if !f.shape.retyped && f.shape.kind != kindUnsafe {
			s.fields = append(s.fields, f)
		}
	}
}

func isSynchronization(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && strings.HasPrefix(qualified(named), "sync")
}

var outside = regexp.MustCompile(`^(net\.\w*(Conn|Listener|Dialer|Resolver)|os\.(File|Process|Root)|os/exec\.Cmd|` +
	`database/sql\.(DB|Conn|Tx|Stmt|Rows?)|net/http\.(Client|Server|Transport|RoundTripper)|testing\.\w+)$`)

// isOutside reports whether another package's type is a handle on the outside
// world, such as a client: it keeps a connection, a file or a channel to itself.
func (c *Catalog) isOutside(named *types.Named) bool {
	if outside.MatchString(qualified(named)) {
		return true
	}
	fields, ok := named.Underlying().(*types.Struct)
	if !ok || c.own(named.Obj()) {
		return false
	}
	if message, _, _ := types.LookupFieldOrMethod(named, true, nil, "ProtoReflect"); message != nil {
		return false
	}
	seen := map[types.Type]bool{}
	return slices.ContainsFunc(slices.Collect(fields.Fields()), func(f *types.Var) bool { return !f.Exported() && holdsOutside(f.Type(), seen) })
}

func holdsOutside(t types.Type, seen map[types.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	if named, ok := types.Unalias(t).(*types.Named); ok && outside.MatchString(qualified(named)) {
		return true
	}
	var parts []types.Type
	switch t := t.Underlying().(type) {
	case *types.Chan:
		return true
	case interface{ Elem() types.Type }:
		parts = append(parts, t.Elem())
	case *types.Signature:
		parts = typesOf(t.Results())
	case *types.Struct:
		for f := range t.Fields() {
			parts = append(parts, f.Type())
		}
	}
	return slices.ContainsFunc(parts, func(t types.Type) bool { return holdsOutside(t, seen) })
}
