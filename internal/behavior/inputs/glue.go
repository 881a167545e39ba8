package inputs

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/probe"
)

// HarnessName is what the probed files call the harness.
const HarnessName = "hone_harness"

// ReflectPath returns a package's path as reflection reports it.
func ReflectPath(pkg *types.Package) string {
	if pkg.Name() == "main" {
		return "main"
	}
	return pkg.Path()
}

// ownTypes returns the named types that the package declares on both sides.
func (c *Catalog) ownTypes() []*types.Named {
	var list []*types.Named
	for _, object := range declarations(c.pkg.New.Types) {
		if named, ok := object.Type().(*types.Named); ok && named.Obj() == object && c.counterpart(named) != nil {
			list = append(list, named)
		}
	}
	return list
}

// decideVisibility lists the exceptions to the rule that exported fields are
// compared and others are not. Private state shows through methods instead,
// which leaves a patch free to add a cache or a scratch buffer.
func (c *Catalog) decideVisibility() {
	all := c.ownTypes()
	for _, s := range c.shapes {
		if s.named != nil && s.named.Obj().Pkg() != nil && !c.own(s.named.Obj()) && c.counterpart(s.named) != nil {
			all = append(all, s.named.Origin())
		}
	}
	for _, named := range all {
		prefix := ReflectPath(named.Obj().Pkg()) + "." + named.Obj().Name()
		same, own := c.sameOnBothSides(named), c.own(named.Obj())
		if same && c.inModule(named.Obj()) {
			c.visible[prefix] = true
		}
		record := own && same && !slices.ContainsFunc(slices.Collect(named.Methods()), func(m *types.Func) bool {
			return m.Exported() && m.Name() != "String" && m.Name() != "Error"
		})
		for _, f := range fieldsOf(c.counterpart(named)) {
			if f.Exported() && !same {
				c.visible[prefix+"."+f.Name()] = false
			}
		}
		for _, f := range fieldsOf(named) {
			switch key := prefix + "." + f.Name(); {
			case isNamed(f.Type(), requestType) && requestOf(named) != nil:
				c.visible[key] = false // as for any request, how much of it was read and parsed is no behavior
			case f.Exported() && !same:
				c.visible[key] = c.keptField(named, f)
			case f.Exported() || !own || f.Name() == "_" || !c.keptField(named, f):
			case f.Embedded() || record && c.pkg.Settled(named.Obj().Name()+"."+f.Name()):
				c.visible[key] = true
			}
		}
	}
}

func fieldsOf(t types.Type) []*types.Var {
	if fields, ok := t.Underlying().(*types.Struct); ok {
		return slices.Collect(fields.Fields())
	}
	return nil
}

// views returns the methods that show a private struct wherever it turns up.
// Changed ones are left to be called in steps of their own, which take the blame.
func (c *Catalog) views(f *goFile) []string {
	var views []string
	for _, named := range c.ownTypes() {
		if named.TypeParams() != nil || !slices.ContainsFunc(fieldsOf(named), func(v *types.Var) bool { return !v.Exported() }) {
			continue
		}
		for method := range named.Methods() {
			sig, key := method.Signature(), c.key(method)
			if !method.Exported() || sig.Params().Len() > 0 || sig.Results().Len() != 1 || !c.pkg.Kept(key) || c.pkg.Changed(key) || isCapacity(method) {
				continue
			}
			if method.Name() == "String" || c.pkg.Getter(key) && namedOf(sig.Results().At(0).Type()) != named {
				views = append(views, fmt.Sprintf("(*%s).%s", f.typ(named), method.Name()))
			}
		}
	}
	return views
}

func isCapacity(method *types.Func) bool {
	return method.Name() == "Cap" || method.Name() == "Available"
}

// A Purpose is what a program of the harness is built for.
type Purpose int

// The purposes.
const (
	ForCases Purpose = iota
	ForTrials
	AsTest   // trials again, but in the benchmark of a test binary
	ForPaths // trials with probes, which are not timed
)

// Glue returns the file that hands the package to the harness.
func (c *Catalog) Glue(harnessPath string, probed *probe.Counters, purpose Purpose) []byte {
	c.decideVisibility()
	f := c.newFile()
	f.language, f.harness = "go1.21", harnessPath
	var b strings.Builder
	list := func(field string, items []string) {
		fmt.Fprintf(&b, "%s{\n", field)
		for _, item := range items {
			fmt.Fprintf(&b, "%s,\n", item)
		}
		b.WriteString("},\n")
	}
	var funcs, boxes, sentinels, visible, binders, variables []string
	for _, fn := range c.Funcs {
		funcs = append(funcs, f.value(fn))
		if purpose != ForCases && fn.recipe == nil && !fn.isVariable() {
			binders = append(binders, fmt.Sprintf("%d: %s", fn.Index, f.binder(fn)))
		}
	}
	for _, fn := range c.settable {
		variables = append(variables, fmt.Sprintf("%q: &%[1]s", fn.Key))
	}
	for _, s := range c.boxes {
		boxes = append(boxes, "(*"+f.typ(s.typ)+")(nil)")
	}
	for _, s := range c.stubs {
		f.declareStub(s)
	}
	for _, object := range declarations(c.pkg.New.Types) {
		if _, ok := object.(*types.Var); ok && object.Type().String() == "error" && c.pkg.Kept(object.Name()) {
			sentinels = append(sentinels, fmt.Sprintf("%q: %[1]s", object.Name()))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.visible)) {
		visible = append(visible, fmt.Sprintf("%q: %t", key, c.visible[key]))
	}
	entry := "init()"
	if purpose == AsTest {
		entry = c.freeName("BenchmarkHone") + "(*«testing».B)"
	}
	fmt.Fprintf(&b, "func %s {\n«%s».Main(«%[2]s».Spec{\n", entry, harnessPath)
	list("Binders: map[int]func([]interface{}) func()", binders)
	list("Variables: map[string]interface{}", variables)
	list("Funcs: []interface{}", funcs)
	list("Types: []interface{}", boxes)
	list("Views: []interface{}", c.views(f))
	list("Errors: map[string]error", sentinels)
	list("Visible: map[string]bool", visible)
	fmt.Fprintf(&b, "Package: %q,\nProbes: %d,\nChanged: %d,\n})\n}\n", ReflectPath(c.pkg.New.Types), probed.Count, len(probed.Changed))
	return f.finish(b.String())
}

// value returns a func value that does what a step with fn does.
func (f *goFile) value(fn *Func) string {
	switch {
	case fn.recipe == readAll:
		return "«io».ReadAll"
	case fn.recipe != nil:
		var params, args []string
		for i, t := range fn.recipe.params {
			args = append(args, "p"+strconv.Itoa(i))
			params = append(params, args[i]+" "+f.typ(t))
		}
		return fmt.Sprintf("func(%s) %s { return %s }", strings.Join(params, ", "), fn.recipe.result, f.cook(fn.recipe, args))
	case fn.isVariable() && f.c.nameable(fn.object.Type()):
		return fmt.Sprintf("func() %s { return %s }", f.typ(fn.object.Type()), fn.object.Name())
	case fn.isVariable():
		return fmt.Sprintf("func() interface{} { return %s }", fn.object.Name())
	case fn.method:
		return "(" + f.typ(fn.params[0].typ) + ")." + fn.object.Name() + f.typeArguments(fn)
	}
	return f.name(fn)
}

// binder returns a harness.Binder for fn, or nil if its types cannot be spelled.
func (f *goFile) binder(fn *Func) string {
	var names, pointers []string
	for i, s := range slices.Concat(fn.params, fn.results) {
		if !f.c.nameable(s.typ) {
			return "nil"
		}
		names, pointers = append(names, fmt.Sprint("hone_", i)), append(pointers, fmt.Sprintf("hone_p[%d].(*%s)", i, f.typ(s.typ)))
	}
	var declaration, assignment string
	if len(names) > 0 {
		declaration = strings.Join(names, ", ") + " := " + strings.Join(pointers, ", ")
	}
	for i := range names {
		names[i] = "*" + names[i]
	}
	args, results := names[:len(fn.params)], names[len(fn.params):]
	if len(results) > 0 {
		assignment = strings.Join(results, ", ") + " = "
	}
	return fmt.Sprintf("func(hone_p []interface{}) func() {\n%s\nreturn func() { %s%s%s }\n}", declaration, assignment, f.value(fn), argumentList(args, fn.variadic))
}
