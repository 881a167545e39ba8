package inputs

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/hone/hone/internal/behavior/harness"
)

// A replay turns recorded events into steps. What was not recorded, or cannot
// be built on both sides, is generated in its place.
type replay struct {
	*builder
	ids   map[int]int // of steps, by the event's
	outer map[int]int // likewise, for the steps of a set-up
}

// event adds the step for an event, and reports whether there is one.
func (r *replay) event(key string, e harness.Event) bool {
	if e.Kind == harness.Assigned {
		r.assign(e)
		return true
	}
	f := r.g.catalog.recorded(key, e)
	if f == nil {
		return false
	}
	step := harness.Step{Func: f.Index, Paused: e.Paused}
	for i, arg := range e.Args {
		step.Args = append(step.Args, r.adopt(arg, f.params[i]))
	}
	r.ids[e.ID] = r.add(step).Step
	return true
}

func (r *replay) assign(e harness.Event) {
	name, ok := r.rename(e.Args[0].Var)
	i := slices.IndexFunc(r.vars, func(v variable) bool { return v.name == name })
	if !ok || i < 0 {
		return
	}
	object := r.vars[i]
	for _, f := range object.shape.target().fields {
		if f.name == e.Args[1].Field {
			r.add(harness.Step{Func: harness.Assign, Field: f.name, Args: []harness.Value{object.ref(object.shape), r.adopt(e.Args[1], f.shape)}})
		}
	}
}

func (r *replay) rename(v harness.Var) (harness.Var, bool) {
	id, ok := r.ids[v.Step]
	if !ok {
		id, ok = r.outer[v.Step]
	}
	return harness.Var{Step: id, Slot: v.Slot}, ok
}

// recorded returns the Func that takes the recorded arguments: of a generic one, that instance.
func (c *Catalog) recorded(key string, e harness.Event) *Func {
	fn, spellings := c.pkg.New.Object(key).(*types.Func), make([]string, len(e.Args))
	generic := isGeneric(fn) != (fn.Signature().RecvTypeParams().Len() > 0) // one that is so twice cannot be called
	for i := 0; i < len(e.Args) && generic; i++ {
		spellings[i] = e.Args[i].Text
	}
	withResults := slices.Concat(spellings, e.Results)
	name := key + strings.Join(withResults, ";")
	f, known := c.replayed[name]
	switch {
	case known:
	case generic:
		// A result that holds a test's own type is known only by its structure, which may fit no instance.
		if f = c.recordedInstance(fn, withResults); f == nil {
			f = c.recordedInstance(fn, spellings)
		}
		if f != nil && f.problem() != "" {
			f = nil
		}
	default:
		if funcs := c.callable(key); len(funcs) > 0 {
			f = funcs[0]
		}
	}
	c.replayed[name] = f
	return f
}

// adopt returns a recorded value as one of shape s.
func (r *replay) adopt(v harness.Value, s *shape) harness.Value {
	out := harness.Value{Kind: v.Kind, Shape: s.id}
	switch k := s.kind; {
	case v.Kind == harness.Zero:
		return out
	case v.Kind == harness.Boxed && !types.IsInterface(s.typ):
		return r.adopt(v.Elems[0], s)
	case v.Kind == harness.Boxed:
		return r.unbox(v, s)
	case v.Kind == harness.Ref:
		var ok bool
		if out.Var, ok = r.rename(v.Var); ok {
			return out
		}
	case v.Kind == harness.HTTPRequest && isNamed(s.typ, requestType):
		return r.adoptRequest(v, s)
	case v.Kind == harness.WebContext && s.contextMaker() != nil:
		return r.adoptContext(v, s)
	case v.Kind == harness.Written:
		if f := r.g.catalog.parser(s.target()); f != nil {
			return r.parse(f, v.Text, s)
		}
	case v.Kind == harness.Path && k == kindString:
		for _, file := range slices.Backward(v.Elems) {
			r.plant(file.Field, file.Text)
		}
		return r.g.catalog.fileName(v.Text)
	case v.Kind == harness.Number && k >= kindBool && k <= kindFloat, v.Kind == harness.Text && (k == kindString || k == kindBytes):
		out.Bits, out.Text = v.Bits, v.Text
		return out
	case v.Kind == harness.List && (k == kindSlice || k == kindArray), v.Kind == harness.Map && k == kindMap:
		out.Elems = make([]harness.Value, len(v.Elems))
		for i, part := range v.Elems {
			if k == kindMap && i%2 == 0 {
				out.Elems[i] = r.adopt(part, s.key)
			} else {
				out.Elems[i] = r.adopt(part, s.elem)
			}
		}
		return out
	case v.Kind == harness.Struct && s.isRecordable(r.g.catalog):
		return r.adoptStruct(v, s)
	case v.Kind == harness.Pointer && k == kindPointer && (s.elem.kind != kindOpaque && s.elem.kind != kindStruct || s.elem.isRecordable(r.g.catalog)):
		out.Elems = []harness.Value{r.adopt(v.Elems[0], s.elem)}
		return out
	}
	r.room = 60
	return r.nested(s)
}

// isRecordable reports whether s is a struct whose recorded fields say more than its makers can.
func (s *shape) isRecordable(c *Catalog) bool {
	return s.kind == kindStruct && (!s.private || len(s.makers) == 0 || s.named == nil || c.own(s.named.Obj()))
}

func (r *replay) parse(f *Func, text string, s *shape) harness.Value {
	arg := harness.Value{Kind: harness.Text, Text: text, Shape: f.params[0].id}
	name := r.add(harness.Step{Func: f.Index, Args: []harness.Value{arg}, Quiet: f.recipe.role == source})
	return harness.Value{Kind: harness.Ref, Var: name, Shape: s.id}
}

// parser returns the recipe that makes s from its text, or nil.
func (c *Catalog) parser(s *shape) *Func {
	if s.named != nil && parsers[qualified(s.named)] != nil {
		return c.recipe(parsers[qualified(s.named)])
	}
	for _, f := range s.makers {
		if f.recipe != nil && slices.Equal(f.recipe.params, text) && !s.isError() {
			return f
		}
	}
	return nil
}

func (r *replay) unbox(v harness.Value, s *shape) harness.Value {
	c, inner := r.g.catalog, v.Elems[0]
	isStream := s.kind != kindInterface || slices.ContainsFunc(s.makers, func(f *Func) bool { return f.recipe != nil })
	if inner.Kind == harness.Ref || s.contextMaker() != nil || isStream && inner.Kind == harness.Written {
		return r.adopt(inner, s)
	}
	if dynamic := c.dynamicType(v.Text, s); dynamic != nil && !isStream {
		return harness.Value{Kind: harness.Boxed, Bits: uint64(c.boxed(dynamic).box - 1), Shape: s.id, Elems: []harness.Value{r.adopt(inner, dynamic)}}
	}
	return r.adopt(harness.Value{Kind: harness.Unknown}, s)
}

// dynamicType returns the shape of a recorded type that s can hold: the type
// itself or, if only a test declares it, one of the same structure.
func (c *Catalog) dynamicType(spellings string, s *shape) *shape {
	for spelling := range strings.SplitSeq(spellings, "\n") {
		if t := c.spelledType(spelling); t != nil && types.AssignableTo(t, s.typ) && !c.shape(t).target().retyped {
			return c.shape(t)
		}
	}
	return nil
}

// spelledType returns the type of the first of a recording's spellings that both sides can name, or nil.
func (c *Catalog) spelledType(spellings string) types.Type {
	for spelling := range strings.SplitSeq(spellings, "\n") {
		if _, known := c.spelled[spelling]; !known {
			c.spelled[spelling] = c.evaluate(spelling)
		}
		if t := c.spelled[spelling]; t != nil {
			return t
		}
	}
	return nil
}

// evaluate returns the type that package reflect spells so, if both sides can name it.
func (c *Catalog) evaluate(spelling string) types.Type {
	scratch := types.NewPackage("", "")
	for _, pkg := range append(c.pkg.New.Types.Imports(), c.pkg.New.Types) {
		scratch.Scope().Insert(types.NewPkgName(token.NoPos, scratch, pkg.Name(), pkg))
	}
	result, err := types.Eval(token.NewFileSet(), scratch, token.NoPos, spelling)
	if err == nil && result.IsType() && c.nameable(result.Type) {
		return result.Type
	}
	// No other package can spell a private type.
	name, pointer := strings.CutPrefix(spelling, "*")
	object, ok := c.pkg.New.Types.Scope().Lookup(strings.TrimPrefix(name, c.pkg.New.Name+".")).(*types.TypeName)
	switch {
	case !ok || !c.nameable(object.Type()):
		return nil
	case pointer:
		return types.NewPointer(object.Type())
	}
	return object.Type()
}

// adoptStruct trusts private state only as far as the new code would have left it the same.
func (r *replay) adoptStruct(v harness.Value, s *shape) harness.Value {
	c := r.g.catalog
	out := harness.Value{Kind: harness.Struct, Shape: s.id}
	stale := s.named != nil && !c.sameOnBothSides(s.named) || slices.ContainsFunc(s.makers, func(f *Func) bool { return c.pkg.Affected(f.Key) })
	for _, recorded := range v.Elems {
		i := slices.IndexFunc(s.fields, func(f field) bool { return f.name == recorded.Field })
		switch {
		case isZero(recorded):
		case i >= 0:
			f := s.fields[i]
			part := r.adopt(recorded, f.shape)
			if f.trust == Invented && !c.pkg.Settled(f.key) || f.trust != Genuine && stale {
				part.Trust = uint8(Invented)
			} else if f.trust != Genuine {
				part.Trust = max(part.Trust, uint8(Assumed))
			}
			part.Field = f.name
			out.Elems = append(out.Elems, part)
		case stale:
			out.Trust = uint8(Invented)
		}
	}
	if s.private && s.named != nil && !c.own(s.named.Obj()) {
		out.Trust = max(out.Trust, uint8(Assumed))
	}
	return out
}

func isZero(v harness.Value) bool {
	if v.Kind == harness.Struct {
		return !slices.ContainsFunc(v.Elems, func(field harness.Value) bool { return !isZero(field) })
	}
	return v.Kind == harness.Zero || v.Kind == harness.Number && v.Bits == 0 || v.Kind == harness.Text && v.Text == ""
}
