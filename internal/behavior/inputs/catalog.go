// Package inputs makes the cases on which the two sides of a patch are compared,
// shrinks them, and writes them out as Go.
//
// A case builds its values as a user of the package would: through constructors
// and methods. Where it has to set private fields instead, it says so, and a
// difference that it finds counts for less.
package inputs

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/change"
)

// Limits that keep a change to a much-used function from calling the whole package.
const (
	maxCallers    = 24
	maxCompanions = 8
	maxMethods    = 40
	maxMakers     = 8
	maxShapes     = 1500
)

// A Catalog lists what both sides of a package can call and build.
type Catalog struct {
	Targets []*Func
	Funcs   []*Func           // by index in the harness
	Skipped map[string]string // why a target cannot be called, by key

	pkg        *change.Package
	companions []*Func
	byName     map[string]*Func
	shapes     []*shape
	byType     typeutil.Map
	boxes      []*shape
	stubs      []*shape
	visible    map[string]bool
	oldImports map[string]*types.Package

	settable  []*Func // the package's variables that a case may set
	path      *shape  // of a text that names a file
	usesFiles bool
	replayed  map[string]*Func      // for recorded calls: by key and, if it is generic, the types of the arguments
	spelled   map[string]types.Type // by the spelling in a recording
}

// A Func is something that a step can call: a function, a method, a recipe, or the reading of a variable.
type Func struct {
	Index int
	Key   string // in the package under test; otherwise empty
	Name  string

	object   types.Object
	typeArgs []types.Type
	recipe   *recipe
	holder   string // the variable on which it is called, if it is a method that is called on no other
	method   bool
	variadic bool
	names    []string // of the parameters
	params   []*shape
	results  []*shape
}

// NewCatalog looks over a changed package.
func NewCatalog(pkg *change.Package) *Catalog {
	c := &Catalog{
		Skipped: map[string]string{}, pkg: pkg, byName: map[string]*Func{},
		visible: map[string]bool{}, oldImports: map[string]*types.Package{},
		replayed: map[string]*Func{}, spelled: map[string]types.Type{},
	}
	c.indexOld(pkg.Old.Types)
	c.shapes = []*shape{{}} // what recipes return
	c.path = c.newShape(types.Typ[types.String])
	c.path.kind = kindString
	c.usesFiles = slices.ContainsFunc(pkg.Old.Types.Imports(), func(p *types.Package) bool { return p.Path() == "os" || p.Path() == "io/ioutil" })
	callers := 0
	for _, key := range pkg.Targets() {
		if !pkg.Changed(key) {
			if callers++; callers > maxCallers {
				continue
			}
		}
		c.Targets = append(c.Targets, c.callable(key)...)
	}
	companions := pkg.Companions()
	for _, key := range companions[:min(len(companions), maxCompanions)] {
		c.companions = append(c.companions, c.callable(key)...)
	}
	for _, key := range pkg.RetypedVariables() {
		c.addSharedMethods(key)
	}
	for _, f := range c.Targets {
		for _, s := range slices.Concat(f.params, f.results) {
			c.addMethods(s.target())
		}
		// What a returned func returns, as a middleware does its handler.
		for _, s := range f.results {
			for _, result := range s.results {
				c.addMethods(result.target())
			}
		}
	}
	c.findVariables()
	return c
}

func (c *Catalog) indexOld(pkg *types.Package) {
	if c.oldImports[pkg.Path()] == nil {
		c.oldImports[pkg.Path()] = pkg
		for _, imported := range pkg.Imports() {
			c.indexOld(imported)
		}
	}
}

// Called returns what a step calls, or nil if that is nothing in the catalog.
func (c *Catalog) Called(step harness.Step) *Func {
	if step.Func < 0 {
		return nil
	}
	return c.Funcs[step.Func]
}

func (c *Catalog) own(object types.Object) bool { return object.Pkg() == c.pkg.New.Types }

// callable returns the ways to call a declaration: several, if it is generic.
func (c *Catalog) callable(key string) []*Func {
	object := c.pkg.New.Object(key)
	fn, ok := object.(*types.Func)
	if !ok {
		return []*Func{c.variable(object)}
	}
	if isGeneric(fn) && fn.Signature().RecvTypeParams().Len() > 0 {
		c.Skipped[key] = "it is a generic method of a generic type"
		return nil
	}
	c.Skipped[key] = "no type that was tried satisfies its constraints"
	var funcs []*Func
	for _, f := range c.instances(fn) {
		if problem := f.problem(); problem != "" {
			c.Skipped[key] = problem
			continue
		}
		funcs = append(funcs, f)
	}
	if len(funcs) > 0 {
		delete(c.Skipped, key)
	}
	return funcs
}

func (f *Func) problem() string {
	for _, s := range slices.Concat(f.params, f.results) {
		if s.target().retyped {
			return "the type " + types.TypeString(s.typ, (*types.Package).Name) + " changed"
		}
	}
	for _, s := range f.params {
		if s.kind == kindUnsafe {
			return "it takes a raw pointer"
		}
	}
	return ""
}

// register returns the Func of a name, and whether it is new.
func (c *Catalog) register(name string, f *Func) (*Func, bool) {
	if known := c.byName[name]; known != nil {
		return known, false
	}
	f.Index = len(c.Funcs)
	c.Funcs = append(c.Funcs, f)
	c.byName[name] = f
	return f, true
}

// function registers a function or method whose signature, sig, has no type parameters left.
func (c *Catalog) function(fn *types.Func, sig *types.Signature, typeArgs []types.Type) *Func {
	f := &Func{Name: fn.FullName(), object: fn, typeArgs: typeArgs, method: sig.Recv() != nil, variadic: sig.Variadic()}
	if key := c.key(fn); key != "" {
		f.Key, f.Name = key, c.pkg.Name(key)
	}
	name := f.Name + change.Spelling(sig)
	for _, arg := range typeArgs {
		name += " " + arg.String()
	}
	f, isNew := c.register(name, f)
	if !isNew {
		return f
	}
	for _, param := range change.Parameters(sig) {
		f.names = append(f.names, param.Name())
		f.params = append(f.params, c.shape(param.Type()))
	}
	for result := range sig.Results().Variables() {
		f.results = append(f.results, c.shape(result.Type()))
	}
	return f
}

func (c *Catalog) variable(object types.Object) *Func {
	f, isNew := c.register(object.Name(), &Func{Key: object.Name(), Name: c.pkg.Name(object.Name()), object: object})
	if isNew {
		f.results = []*shape{c.shape(object.Type())}
	}
	return f
}

// key returns the key of a function that the package under test declares, or "".
func (c *Catalog) key(fn *types.Func) string {
	recv := fn.Signature().Recv()
	switch {
	case !c.own(fn) || recv != nil && types.IsInterface(recv.Type()):
		return ""
	case recv != nil:
		return namedOf(recv.Type()).Obj().Name() + "." + fn.Name()
	}
	return fn.Name()
}

// namedOf returns the named type that t is or points to, or nil.
func namedOf(t types.Type) *types.Named {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, _ := types.Unalias(t).(*types.Named)
	return named
}

// addMethods lets cases go on to call the methods of a value of the package's own.
func (c *Catalog) addMethods(s *shape) {
	if s.named == nil || s.methods != nil || s.retyped || !c.nameable(s.typ) {
		return
	}
	s.methods = []*Func{}
	if s.kind == kindInterface {
		c.addInterfaceMethods(s)
	}
	if !c.own(s.named.Obj()) && len(s.methods) == 0 {
		c.addServe(s)
	}
	all := slices.Collect(s.named.Methods())
	// Private methods are called in an order that only the package knows, unless they are all it has.
	private := c.pkg.New.Name == "main" || !slices.ContainsFunc(all, (*types.Func).Exported)
	for _, method := range all {
		if !c.own(method) || !c.pkg.Kept(c.key(method)) || !method.Exported() && !private || isCapacity(method) || isGeneric(method) || len(s.methods) == maxMethods {
			continue
		}
		if f := c.function(method, method.Signature(), nil); f.problem() == "" {
			s.methods = append(s.methods, f)
		}
	}
}

func (c *Catalog) addInterfaceMethods(s *shape) {
	iface := s.typ.Underlying().(*types.Interface)
	if readAll.accepts(iface) {
		s.methods = append(s.methods, c.recipe(readAll))
		return
	}
	if !c.sameOnBothSides(s.named) || !c.inModule(s.named.Obj()) && s.named.String() != "fmt.Stringer" {
		return
	}
	for method := range iface.Methods() {
		if method.Exported() && len(s.methods) < maxMethods {
			c.addForeignMethod(s, method, s.typ)
		}
	}
}

// addForeignMethod adds a method whose code is not the package's to name: an interface's, or another package's.
func (c *Catalog) addForeignMethod(s *shape, method *types.Func, receiver types.Type) {
	if f := c.function(method, withReceiver(method, types.NewParam(token.NoPos, nil, "v", receiver)), nil); f.problem() == "" {
		s.methods = append(s.methods, f)
	}
}

// withReceiver returns the signature of a method with another receiver, or with none.
func withReceiver(method *types.Func, receiver *types.Var) *types.Signature {
	sig := method.Signature()
	return types.NewSignatureType(receiver, nil, nil, sig.Params(), sig.Results(), sig.Variadic())
}

// addSharedMethods makes targets of the methods that a variable has on both sides, although its type is another.
func (c *Catalog) addSharedMethods(variable string) {
	old := types.NewMethodSet(c.pkg.Old.Object(variable).Type())
	for selection := range types.NewMethodSet(c.pkg.New.Object(variable).Type()).Methods() {
		method := selection.Obj().(*types.Func)
		was := old.Lookup(nil, method.Name())
		if was == nil || c.key(method) == "" || change.Spelling(withReceiver(method, nil)) != change.Spelling(withReceiver(was.Obj().(*types.Func), nil)) {
			continue
		}
		if f := c.function(method, withReceiver(method, nil), nil); f.problem() == "" && f.holder == "" {
			f.holder, c.Targets = variable, append(c.Targets, f)
		}
	}
}

func (c *Catalog) inModule(object types.Object) bool {
	return object.Pkg() != nil && strings.HasPrefix(object.Pkg().Path()+"/", c.pkg.New.Module.Path+"/")
}

// counterpart returns the old side's version of a named type, or nil.
func (c *Catalog) counterpart(named *types.Named) types.Type {
	object := named.Obj()
	if object.Pkg() == nil {
		return named
	}
	if pkg := c.oldImports[object.Pkg().Path()]; pkg != nil {
		if old, ok := pkg.Scope().Lookup(object.Name()).(*types.TypeName); ok {
			return old.Type()
		}
	}
	return nil
}

func (c *Catalog) sameOnBothSides(named *types.Named) bool {
	old := c.counterpart(named)
	return old != nil && change.Spelling(old.Underlying()) == change.Spelling(named.Origin().Underlying())
}

// keptField reports whether the old side has a field too, with the same type.
func (c *Catalog) keptField(named *types.Named, field *types.Var) bool {
	if named == nil {
		return true
	}
	old := c.counterpart(named)
	if old == nil {
		return false
	}
	fields, ok := old.Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(fields.Fields()), func(f *types.Var) bool {
		return f.Name() == field.Name() && change.Spelling(f.Type()) == change.Spelling(field.Origin().Type())
	})
}

// nameable reports whether source in the package can spell t, on both sides.
func (c *Catalog) nameable(t types.Type) bool {
	all := func(list ...types.Type) bool {
		return !slices.ContainsFunc(list, func(t types.Type) bool { return !c.nameable(t) })
	}
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		object := t.Obj()
		return object.Pkg() == nil || object.Parent() == object.Pkg().Scope() && c.counterpart(t) != nil &&
			(c.own(object) || object.Exported() && c.importable(object.Pkg().Path())) && all(slices.Collect(t.TypeArgs().Types())...)
	case *types.Map:
		return all(t.Key(), t.Elem())
	case interface{ Elem() types.Type }:
		return all(t.Elem())
	case *types.Signature:
		return all(typesOf(t.Params())...) && all(typesOf(t.Results())...)
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return !f.Exported() && !c.own(f) || !all(f.Type()) })
	case *types.TypeParam:
		return false
	}
	return true
}

func typesOf(tuple *types.Tuple) []types.Type {
	var list []types.Type
	for v := range tuple.Variables() {
		list = append(list, v.Type())
	}
	return list
}

func (c *Catalog) importable(path string) bool {
	i := strings.LastIndex("/"+path+"/", "/internal/")
	return !strings.HasPrefix(path, "vendor/") && (i < 0 || i > 0 && strings.HasPrefix(c.pkg.New.PkgPath+"/", path[:i]))
}
