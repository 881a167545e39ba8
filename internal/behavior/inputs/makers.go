package inputs

import (
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/change"
)

var constructorName = regexp.MustCompile(`^(?i:new|make|must|parse|from|open|create|default|compile|with)`)

// findMakers finds the functions that return a type: the constructors if there
// are any, and otherwise whatever does.
func (c *Catalog) findMakers(s *shape) {
	object := s.named.Obj()
	if !c.own(object) && (!c.importable(object.Pkg().Path()) || s.kind != kindFunc && s.kind != kindOpaque && !s.private ||
		!strings.Contains(object.Pkg().Path(), ".") && !c.inModule(object)) {
		return
	}
	var constructors, others []*types.Func
	for _, fn := range c.producers(object.Pkg()) {
		switch {
		case !makes(fn, s.named):
		case constructorName.MatchString(fn.Name()) && fn.Signature().Recv() == nil:
			constructors = append(constructors, fn)
		case s.private || s.kind == kindFunc || s.kind == kindOpaque:
			others = append(others, fn)
		}
	}
	found := slices.Concat(constructors, others)
	if slices.ContainsFunc(found, (*types.Func).Exported) {
		found = slices.DeleteFunc(found, func(fn *types.Func) bool { return !fn.Exported() })
	}
	for _, fn := range found[:min(len(found), maxMakers)] {
		if f := c.maker(fn, s); f != nil {
			s.makers = append(s.makers, f)
			s.constructed = s.constructed || slices.Contains(constructors, fn)
		}
	}
}

// producers returns the functions and methods of a package that both sides can call.
func (c *Catalog) producers(pkg *types.Package) []*types.Func {
	var funcs, methods []*types.Func
	old := c.oldImports[pkg.Path()]
	for _, object := range declarations(pkg) {
		if fn, ok := object.(*types.Func); ok && c.own(fn) && c.pkg.Kept(fn.Name()) {
			funcs = append(funcs, fn)
		} else if ok && !c.own(fn) && fn.Exported() && old != nil && sameFunc(fn, old.Scope().Lookup(fn.Name())) {
			funcs = append(funcs, fn)
		}
		if named, ok := object.Type().(*types.Named); ok && named.Obj() == object && c.own(object) && named.TypeParams() == nil {
			for method := range named.Methods() {
				if c.pkg.Kept(c.key(method)) && !isGeneric(method) {
					methods = append(methods, method)
				}
			}
		}
	}
	return append(funcs, methods...)
}

func sameFunc(fn *types.Func, old types.Object) bool {
	return old != nil && change.Spelling(old.Type()) == change.Spelling(fn.Type())
}

// makes reports whether fn returns a type without being given one.
func makes(fn *types.Func, named *types.Named) bool {
	is := func(v *types.Var) bool { n := namedOf(v.Type()); return n != nil && n.Obj() == named.Obj() }
	sig := fn.Signature()
	return sig.Results().Len() > 0 && is(sig.Results().At(0)) && !slices.ContainsFunc(change.Parameters(sig), is)
}

func (c *Catalog) maker(fn *types.Func, s *shape) *Func {
	sig := fn.Signature()
	var args []types.Type
	if sig.TypeParams().Len() > 0 {
		args = slices.Collect(s.named.TypeArgs().Types())
		if len(args) != sig.TypeParams().Len() {
			return nil
		}
		instance, err := types.Instantiate(nil, sig, args, true)
		if err != nil {
			return nil
		}
		sig = instance.(*types.Signature)
	}
	if !types.Identical(namedOf(sig.Results().At(0).Type()), s.named) {
		return nil
	}
	return c.function(fn, sig, args)
}

// The types that an empty interface is given.
var anyTypes = func() []types.Type {
	empty, text := types.Universe.Lookup("any").Type(), types.Typ[types.String]
	return []types.Type{
		text, types.Typ[types.Int], types.Typ[types.Float64], types.Typ[types.Bool], types.Typ[types.Int64], types.Typ[types.Uint8],
		types.Typ[types.Uint64], types.Typ[types.Float32], types.NewSlice(types.Universe.Lookup("byte").Type()), types.NewSlice(text),
		types.NewSlice(empty), types.NewMap(text, empty),
	}
}()

const maxStubMethods = 12

func (c *Catalog) describeInterface(s *shape, t *types.Interface) {
	if t.Empty() {
		for _, basic := range anyTypes {
			s.choices = append(s.choices, c.boxed(c.shape(basic)))
		}
		return
	}
	for _, r := range streams {
		if r.satisfies(t) {
			s.makers = append(s.makers, c.recipe(r))
		}
	}
	if s.isError() {
		for _, r := range failures {
			s.makers = append(s.makers, c.recipe(r))
		}
	}
	// A stream or an error of the package's own would be a test of that type instead.
	if len(s.makers) == 0 && (s.named == nil || c.sameOnBothSides(s.named)) {
		c.findImplementations(s, t)
	}
	s.io = len(s.makers)+len(s.choices) == 0
}

func (c *Catalog) findImplementations(s *shape, t *types.Interface) {
	objects := declarations(c.pkg.New.Types)
	if s.named != nil && !c.own(s.named.Obj()) && c.inModule(s.named.Obj()) {
		objects = append(objects, declarations(s.named.Obj().Pkg())...)
	}
	for _, object := range objects {
		if _, ok := object.(*types.Var); ok && c.own(object) && object.Exported() && c.pkg.Kept(object.Name()) && types.Identical(object.Type(), s.typ) {
			s.makers = append(s.makers, c.variable(object))
		}
		named, ok := object.Type().(*types.Named)
		if !ok || named.Obj() != object || named.TypeParams() != nil || types.IsInterface(named) || !c.nameable(named) || len(s.choices) == maxMakers {
			continue
		}
		for _, candidate := range []types.Type{named, types.NewPointer(named)} {
			if types.Implements(candidate, t) && !c.shape(named).retyped {
				s.choices = append(s.choices, c.boxed(c.shape(candidate)))
				break
			}
		}
	}
	if s.named == nil || c.inModule(s.named.Obj()) || qualified(s.named) == "fmt.Stringer" {
		c.addStub(s, t)
	}
}

// stubField names the func field behind a method of a stub.
const stubField = "On"

// addStub implements an interface with a struct that has a func for each method.
func (c *Catalog) addStub(s *shape, t *types.Interface) {
	if t.NumMethods() > maxStubMethods || slices.ContainsFunc(slices.Collect(t.Methods()), func(m *types.Func) bool {
		return !m.Exported() || !c.nameable(m.Type()) || streamMethods[m.Name()] != "" && m.Name() != "Close"
	}) {
		return
	}
	name := types.NewTypeName(token.NoPos, c.pkg.New.Types, "honeStub"+strconv.Itoa(len(c.stubs)+1), nil)
	stub := c.newShape(types.NewNamed(name, types.NewStruct(nil, nil), nil))
	stub.kind, stub.stubbed = kindStruct, s
	c.stubs = append(c.stubs, stub)
	for method := range t.Methods() {
		stub.fields = append(stub.fields, field{name: stubField + method.Name(), shape: c.shape(withReceiver(method, nil))})
	}
	s.choices = append(s.choices, c.boxed(stub))
}

func (c *Catalog) boxed(s *shape) *shape {
	if s.box == 0 {
		c.boxes = append(c.boxes, s)
		s.box = len(c.boxes)
	}
	return s
}
