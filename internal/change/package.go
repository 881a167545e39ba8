package change

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/packages"

	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// A Package is the two versions of one package.
type Package struct {
	Old, New *Side
	Funcs    []*Func // the changed ones, by key

	tests    []testDecl
	edited   map[string]bool // declarations that differ in themselves
	changed  map[string]bool // those, and the functions that use edited data
	uses     map[string][]string
	users    map[string][]string
	distance map[string]int // to the nearest edit, for all that depends on one
	inner    *Package       // see [Set.Through]

	mu     sync.Mutex                // guards what is worked out on first use
	public map[string]int            // likewise, from the nearest exported function
	below  map[string]map[string]int // what each declaration depends on, once asked
}

// A Func is a function or method that the patch changed.
type Func struct {
	Key  string // see [source.FuncID.Selector]
	Name string // see [source.FuncID.String]

	Added, Removed bool
	Retyped        bool // its signature changed
}

func (s *Set) compare(oldPkg, newPkg *packages.Package) (*Package, error) {
	p := &Package{edited: map[string]bool{}, uses: map[string][]string{}, users: map[string][]string{}, below: map[string]map[string]int{}}
	var err error
	if p.Old, err = newSide(s.Old, oldPkg); err != nil {
		return nil, err
	}
	if p.New, err = newSide(s.New, newPkg); err != nil {
		return nil, err
	}
	keys := union(slices.Collect(maps.Keys(p.Old.decls)), slices.Collect(maps.Keys(p.New.decls)))
	for _, key := range keys {
		old, updated := p.Old.decls[key], p.New.decls[key]
		if old == nil || updated == nil || old.text != updated.text || !isType(old.object) && !maps.Equal(old.uses, updated.uses) {
			p.edited[key] = true
		}
		p.uses[key] = union(p.Old.edges(key), p.New.edges(key))
		for _, used := range p.uses[key] {
			p.users[used] = append(p.users[used], key)
		}
	}
	p.markReordered()
	p.changed = maps.Clone(p.edited)
	for key := range p.edited {
		p.spread(key)
	}
	p.distance = reach(p.users, slices.Collect(maps.Keys(p.changed))...)
	for _, key := range keys {
		if p.changed[key] && p.isFunc(key) {
			p.Funcs = append(p.Funcs, p.newFunc(key))
		}
	}
	for _, file := range TestFiles(s.New, s.After[newPkg.PkgPath]) {
		for _, node := range file.Syntax.Decls {
			p.tests = append(p.tests, readTest(node))
		}
	}
	return p, nil
}

// Substantial reports whether a Go file that is on both sides, and no test, changed in more than its comments and layout.
func Substantial(c variant.FileChange) bool {
	return c.Old != nil && c.New != nil && !IsTest(c.Path) && Tokens(c.Old) != Tokens(c.New)
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func isType(object types.Object) bool {
	_, ok := object.(*types.TypeName)
	return ok
}

func (p *Package) object(key string) types.Object {
	return cmp.Or(p.New.Object(key), p.Old.Object(key))
}

func (p *Package) isFunc(key string) bool {
	_, ok := p.object(key).(*types.Func)
	return ok || key == initKey
}

// spread marks the users of changed data as changed. A struct's users are
// spared, since it changes for them only through the fields that they use.
func (p *Package) spread(key string) {
	object := p.object(key)
	if p.isFunc(key) {
		return
	}
	if isType(object) {
		switch object.Type().Underlying().(type) {
		case *types.Struct, *types.Interface:
			return
		}
	}
	for _, user := range p.users[key] {
		if !p.changed[user] {
			p.changed[user] = true
			p.spread(user)
		}
	}
}

// markReordered marks the variables whose initializers call something and no
// longer follow the same variables.
func (p *Package) markReordered() {
	order := func(s, other *Side) (names []string, calls map[string]bool) {
		calls = map[string]bool{}
		for _, initializer := range s.TypesInfo.InitOrder {
			name := initializer.Lhs[0].Name()
			if isVariable(other.Object(name)) {
				names = append(names, name)
				for n := range ast.Preorder(initializer.Rhs) {
					_, isCall := n.(*ast.CallExpr)
					calls[name] = calls[name] || isCall
				}
			}
		}
		return names, calls
	}
	old, _ := order(p.Old, p.New)
	updated, calls := order(p.New, p.Old)
	if slices.Equal(old, updated) {
		return
	}
	for i, name := range updated {
		// Only the package's own functions can see its variables behind the compiler's back.
		if j := slices.Index(old, name); j >= 0 && calls[name] && slices.ContainsFunc(p.uses[name], p.isFunc) {
			p.edited[name] = p.edited[name] || !slices.Equal(union(old[:j], nil), union(updated[:i], nil))
		}
	}
	maps.DeleteFunc(p.edited, func(_ string, edited bool) bool { return !edited })
}

// reach returns the distance to each key that can be reached from the first ones.
func reach(edges map[string][]string, queue ...string) map[string]int {
	distance := map[string]int{}
	for _, key := range queue {
		distance[key] = 0
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, next := range edges[queue[0]] {
			if _, seen := distance[next]; !seen {
				distance[next] = distance[queue[0]] + 1
				queue = append(queue, next)
			}
		}
	}
	return distance
}

func nearestFirst(distance map[string]int) []string {
	return slices.SortedFunc(maps.Keys(distance), func(a, b string) int {
		return cmp.Or(cmp.Compare(distance[a], distance[b]), cmp.Compare(a, b))
	})
}

func (p *Package) newFunc(key string) *Func {
	f := &Func{Key: key, Name: p.Name(key)}
	if key != initKey {
		f.Added, f.Removed = p.Old.Object(key) == nil, p.New.Object(key) == nil
		f.Retyped = !f.Added && !f.Removed && !p.Kept(key)
	}
	return f
}

// Name returns the full name of a declaration, such as example.com/shop.(*Cart).Total.
func (p *Package) Name(key string) string {
	if fn, ok := p.object(key).(*types.Func); ok {
		return source.FuncIDOf(fn).String()
	}
	return p.New.PkgPath + "." + key
}

// OnStack reports whether a stack trace has a frame of f, or of a func inside it.
func (p *Package) OnStack(f *Func, stack string) bool {
	name := f.Name
	if p.New.Name == "main" {
		name = "main" + strings.TrimPrefix(name, p.New.PkgPath)
	}
	stack = typeArguments.ReplaceAllString(stack, "")
	return strings.Contains(stack, name+"(") || strings.Contains(stack, name+".func")
}

var typeArguments = regexp.MustCompile(`\[.*\]`)

// Exported reports whether other packages can call a function, or read a variable.
// They can call any exported method, through an interface if need be.
func (p *Package) Exported(key string) bool {
	return token.IsExported(key[strings.Index(key, ".")+1:])
}

// Kept reports whether a declaration is on both sides, with one type.
func (p *Package) Kept(key string) bool {
	old, updated := p.Old.Object(key), p.New.Object(key)
	return old != nil && updated != nil && isVariable(old) == isVariable(updated) && Spelling(old.Type()) == Spelling(updated.Type())
}

// KeptFuncs returns the keys of the functions and methods that are [Package.Kept], sorted.
func (p *Package) KeptFuncs() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.uses)), func(key string) bool { return !p.isFunc(key) || !p.Kept(key) })
}

// RetypedVariables returns the exported variables that have another type now, sorted.
func (p *Package) RetypedVariables() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.changed)), func(key string) bool {
		return !isVariable(p.Old.Object(key)) || !isVariable(p.New.Object(key)) || p.Kept(key) || !p.Exported(key)
	})
}

// Spelling writes a type so that it can be compared across the sides.
func Spelling(t types.Type) string {
	sig, ok := t.(*types.Signature)
	if !ok {
		return strings.ReplaceAll(types.TypeString(types.Unalias(t), nil), "interface{}", "any")
	}
	var parts []string
	for param := range sig.TypeParams().TypeParams() {
		parts = append(parts, Spelling(param.Constraint()))
	}
	for _, param := range Parameters(sig) {
		parts = append(parts, Spelling(param.Type()))
	}
	if sig.Variadic() {
		parts = append(parts, "...")
	}
	for result := range sig.Results().Variables() {
		parts = append(parts, "-> "+Spelling(result.Type()))
	}
	return "func(" + strings.Join(parts, ", ") + ")"
}

// Edited reports whether a declaration differs in itself.
func (p *Package) Edited(key string) bool { return p.edited[key] }

// Changed reports whether a declaration is edited, or uses data that is.
func (p *Package) Changed(key string) bool { return p.changed[key] }

// Affected reports whether a declaration depends on an edit in any way.
func (p *Package) Affected(key string) bool {
	_, ok := p.distance[key]
	return ok
}

// Targets returns what is worth calling, most telling first: the changed
// functions, then the exported functions and variables that reach them. Where
// a package exports nothing that does, its other functions stand in.
func (p *Package) Targets() []string {
	var targets, private []string
	for _, key := range nearestFirst(p.distance) {
		_, isFunc := p.object(key).(*types.Func)
		switch {
		case !p.Kept(key) || !isFunc && !isVariable(p.object(key)) || key == "main":
		case isFunc && p.changed[key] || p.Exported(key):
			targets = append(targets, key)
		case isFunc:
			private = append(private, key)
		}
	}
	if p.New.Name == "main" || !slices.ContainsFunc(targets, p.Exported) {
		return append(targets, private...)
	}
	return targets
}

// Companions returns the exported functions that use a variable which a changed function uses.
func (p *Package) Companions() []string {
	var shared []string
	for _, f := range p.Funcs {
		for _, used := range p.uses[f.Key] {
			if isVariable(p.object(used)) && !types.Implements(p.object(used).Type(), errorInterface) {
				shared = append(shared, used)
			}
		}
	}
	distance := reach(p.users, shared...)
	return slices.DeleteFunc(nearestFirst(distance), func(key string) bool {
		return distance[key] > 2 || !p.isFunc(key) || !p.Kept(key) || !p.Exported(key) && p.New.Name != "main" || key == "main"
	})
}

var errorInterface = types.Universe.Lookup("error").Type().Underlying().(*types.Interface)

// Reaches reports whether one declaration depends on another.
func (p *Package) Reaches(from, to string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.below[from] == nil {
		p.below[from] = reach(p.uses, from)
	}
	_, ok := p.below[from][to]
	return ok
}

// Used reports whether code that was there before the patch depends on a declaration.
func (p *Package) Used(key string) bool {
	for user := range reach(p.users, key) {
		if user != key && p.Old.decls[user] != nil {
			return true
		}
	}
	return false
}

// Public reports whether an exported function or variable depends on a declaration.
func (p *Package) Public(key string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.public == nil {
		p.public = reach(p.uses, slices.DeleteFunc(slices.Collect(maps.Keys(p.uses)), func(key string) bool {
			return !p.Exported(key) || !p.Kept(key) || !p.isFunc(key) && !isVariable(p.object(key))
		})...)
	}
	_, ok := p.public[key]
	return ok
}

// Revalued returns the names of the constants that have another value now.
func (p *Package) Revalued() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.edited)), func(key string) bool {
		_, isConstant := p.object(key).(*types.Const)
		return !isConstant || !p.Kept(key)
	})
}

// StartsOtherwise reports whether the package has another import, or another number of variables to initialize.
func (p *Package) StartsOtherwise() bool {
	paths := func(s *Side) (paths []string) {
		for _, imported := range s.Types.Imports() {
			paths = append(paths, imported.Path())
		}
		return union(paths, nil)
	}
	return len(p.Old.TypesInfo.InitOrder) != len(p.New.TypesInfo.InitOrder) || !slices.Equal(paths(p.Old), paths(p.New))
}

// EditsData reports whether a constant, variable, type or foreign function has a new meaning. No statement stands for those.
func (p *Package) EditsData() bool {
	for key := range p.edited {
		if existed := p.Old.decls[key] != nil && p.New.decls[key] != nil; existed && len(p.New.bodies(key)) == 0 || key == foreignKey {
			return true
		}
	}
	return false
}

// Renegotiated reports whether an unexported function may have changed by
// agreement with its callers, because all of them changed too.
func (p *Package) Renegotiated(key string) bool {
	callers := slices.DeleteFunc(slices.Clone(p.users[key]), func(user string) bool { return user == key })
	return !p.Exported(key) && len(callers) > 0 && !slices.ContainsFunc(callers, func(user string) bool { return !p.edited[user] })
}

// Renumbered reports whether an unexported function depends on a constant of a private enumeration
// that has another value now. Such a number means nothing outside the package.
func (p *Package) Renumbered(key string) bool {
	if p.Exported(key) {
		return false
	}
	for used := range reach(p.uses, key) {
		old, wasConstant := p.Old.Object(used).(*types.Const)
		updated, isConstant := p.New.Object(used).(*types.Const)
		if !wasConstant || !isConstant || old.Val().ExactString() == updated.Val().ExactString() {
			continue
		}
		if named, ok := updated.Type().(*types.Named); ok && !named.Obj().Exported() {
			return true
		}
	}
	return false
}

// TestsNil reports whether the old function compares a parameter, counted from the receiver, with nil.
func (p *Package) TestsNil(key string, param int) bool {
	d := p.Old.decls[key]
	return d != nil && d.nilTests[param]
}

// Getter reports whether a method does no more than return some of its receiver's state.
func (p *Package) Getter(key string) bool { return p.Kept(key) && p.Old.decls[key].getter }

// Writes reports whether a function, or one that it calls, assigns to a field.
func (p *Package) Writes(key string) bool {
	for used := range reach(p.uses, key) {
		if d := p.New.decls[used]; d != nil && len(d.writes) > 0 {
			return true
		}
	}
	return false
}

// returns reports whether a function, not a method, has a type or a pointer to it as its first result.
func (p *Package) returns(key, typeName string) bool {
	fn, ok := p.object(key).(*types.Func)
	if !ok || fn.Signature().Recv() != nil || fn.Signature().Results().Len() == 0 {
		return false
	}
	name := types.TypeString(fn.Signature().Results().At(0).Type(), types.RelativeTo(fn.Pkg()))
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "*"), "[")
	return name == typeName
}

// Mutated reports whether anything but a constructor alters a field, so that its value may be bound up with other state.
// Resetting a number to zero does not count: every other value of it still comes from whoever built the struct.
func (p *Package) Mutated(field string) bool {
	owner, _, _ := strings.Cut(field, ".")
	return slices.ContainsFunc(p.users[field], func(user string) bool {
		old, updated := p.Old.decls[user], p.New.decls[user]
		return !p.returns(user, owner) && (old != nil && old.sets[field] || updated != nil && updated.sets[field])
	})
}

// Settled reports whether a field means what it did: an unchanged function reads it, or nothing uses it.
func (p *Package) Settled(field string) bool {
	return p.Kept(field) && (len(p.users[field]) == 0 || slices.ContainsFunc(p.users[field], func(user string) bool {
		return !p.edited[user] && !p.New.decls[user].writes[field]
	}))
}
