package inputs

import (
	"slices"

	"github.com/hone/hone/internal/behavior/harness"
)

const (
	maxSteps = 24 // after which a case is not extended
	maxDepth = 6
)

// A builder makes one case.
type builder struct {
	scalars
	g      *Generator
	target *Func
	steps  harness.Case
	vars   []variable
	lastID int
	room   int // for values, after which they are kept as small as can be
	depth  int
}

type variable struct {
	name   harness.Var
	shape  *shape
	result bool
	global bool // it came from a variable of the package
}

func (v variable) ref(as *shape) harness.Value {
	return harness.Value{Kind: harness.Ref, Var: v.name, Shape: as.id}
}

func (g *Generator) newBuilder(target *Func) *builder {
	return &builder{scalars: scalars{Rand: g.rand, dictionary: g.dictionary(target), theme: pick(g.rand, themes)}, g: g, target: target, room: pick(g.rand, []int{60, 60, 60, 120, 120, 500})}
}

// results returns the shapes of a step's results.
func (c *Catalog) results(step harness.Step) []*shape {
	switch {
	case step.Func >= 0:
		return c.Funcs[step.Func].results
	case step.Func == harness.CallValue:
		return c.shapes[step.Args[0].Shape].results
	}
	return nil
}

// add appends a step, and returns the name of its first result.
func (b *builder) add(step harness.Step) harness.Var {
	if step.ID == 0 {
		b.lastID++
		step.ID = b.lastID
	}
	b.steps = append(b.steps, step)
	for i, arg := range step.Args {
		if arg.Kind != harness.Ref && arg.Kind != harness.Zero && step.Func > harness.Assign {
			b.vars = append(b.vars, variable{name: harness.Var{Step: step.ID, Slot: i}, shape: b.g.catalog.shapes[arg.Shape]})
		}
	}
	global := step.Func >= 0 && b.g.catalog.Funcs[step.Func].isVariable()
	for i, s := range b.g.catalog.results(step) {
		b.vars = append(b.vars, variable{harness.Var{Step: step.ID, Slot: len(step.Args) + i}, s, true, global})
	}
	return harness.Var{Step: step.ID, Slot: len(step.Args)}
}

// call adds a call of f, after the steps that make its arguments.
func (b *builder) call(f *Func, receiver *harness.Value) harness.Var {
	step := harness.Step{Func: f.Index, Quiet: f.recipe != nil && f.recipe.role == source}
	if f.Key != "" && b.chance(70) {
		defer func(d *dictionary) { b.dictionary = d }(b.dictionary)
		b.dictionary = b.g.dictionary(f)
	}
	if accepted := b.g.of(f).accepted; receiver == nil && f != b.target && len(accepted) > 0 && b.g.of(f).defeats > 0 && b.odd(70) {
		step.Args = cloneValues(pick(b.Rand, accepted))
		return b.add(step)
	}
	for i, param := range f.params {
		if i == 0 && receiver != nil {
			step.Args = append(step.Args, *receiver)
			continue
		}
		step.Args = append(step.Args, b.argument(f, i, param))
	}
	return b.add(step)
}

func (b *builder) argument(f *Func, i int, s *shape) harness.Value {
	isReceiver := f.method && i == 0
	switch s.kind {
	case kindPointer, kindFunc, kindInterface, kindChan:
		if b.g.catalog.pkg.TestsNil(f.Key, i) && b.odd(15) || !isReceiver && s.mayBeNil() && b.odd(6) {
			return zero(s)
		}
	}
	if i < len(f.names) {
		if name, ok := b.file(f.names[i], s); ok {
			return name
		}
	}
	reuse := 25
	if isReceiver {
		reuse = 80
	}
	if v, ok := b.existing(s); ok && b.depth == 0 && b.odd(reuse) {
		return v
	}
	if s.kind == kindFunc && len(s.makers) == 0 {
		return b.function(s, "", !slices.ContainsFunc(f.results, func(r *shape) bool { return !r.isError() }))
	}
	return b.present(s)
}

// mayBeNil reports whether callers pass nil for s without being invited to.
func (s *shape) mayBeNil() bool {
	return s.kind == kindPointer && len(s.elem.makers) == 0 || s.isError() ||
		s.kind == kindInterface && (len(s.choices) == len(anyTypes) || s.named != nil && qualified(s.named) == "fmt.Stringer")
}

// existing returns a variable that can be passed as s.
func (b *builder) existing(s *shape) (harness.Value, bool) {
	var found []variable
	for _, v := range b.vars {
		if v.shape == s || s.target().named != nil && v.shape.target() == s.target() {
			found = append(found, v)
		}
	}
	if len(found) > 0 {
		return pick(b.Rand, found).ref(s), true
	}
	// What a recipe made has no shape of its own, but an earlier step may have taken it as s.
	for _, step := range b.steps {
		for _, arg := range step.Args {
			if arg.Kind == harness.Ref && arg.Shape == s.id {
				return arg, true
			}
		}
	}
	return harness.Value{}, false
}

// extend adds something that a caller might do next.
func (b *builder) extend() {
	companions := b.g.usable(b.g.catalog.companions)
	switch {
	case b.chance(20) && b.reassign():
	case b.chance(15) && b.setVariable():
		b.call(b.target, nil)
	case b.chance(55) && b.followUp():
	case b.chance(25) && b.scribble():
	case len(companions) > 0 && b.chance(30):
		b.call(pick(b.Rand, companions), nil)
	case b.chance(35):
		b.repeat()
	case b.chance(15):
		if targets := b.g.usable(b.g.catalog.Targets); len(targets) > 0 {
			b.call(pick(b.Rand, targets), nil)
		}
	default:
		b.call(b.target, nil)
	}
}

// repeat calls the target again with arguments like those it last had, which is what trips a cache.
func (b *builder) repeat() {
	for _, step := range slices.Backward(b.steps) {
		if step.Func != b.target.Index {
			continue
		}
		again := harness.Step{Func: step.Func, Args: cloneValues(step.Args)}
		for i, arg := range again.Args {
			if arg.Kind != harness.Ref && arg.Kind != harness.Zero && b.chance(50) {
				again.Args[i] = harness.Value{Kind: harness.Ref, Var: harness.Var{Step: step.ID, Slot: i}, Shape: arg.Shape}
			}
		}
		if b.chance(60) {
			b.mutateStep(&again)
		}
		b.add(again)
		return
	}
}

func (b *builder) choose(keep func(variable) bool) (variable, bool) {
	found := slices.DeleteFunc(slices.Clone(b.vars), func(v variable) bool { return !keep(v) })
	if len(found) == 0 {
		return variable{}, false
	}
	return pick(b.Rand, found), true
}

// followUp calls a method of an earlier value, or a func that was returned.
func (b *builder) followUp() bool {
	v, ok := b.choose(func(v variable) bool {
		return len(v.shape.target().methods) > 0 || v.result && v.shape.kind == kindFunc
	})
	if !ok {
		return false
	}
	if methods := b.g.usable(v.shape.target().methods); len(methods) > 0 && (v.shape.kind != kindFunc || b.chance(50)) {
		method := pick(b.Rand, methods)
		receiver := v.ref(method.params[0])
		b.call(method, &receiver)
		return true
	}
	if v.shape.kind != kindFunc {
		return false
	}
	step := harness.Step{Func: harness.CallValue, Args: []harness.Value{v.ref(v.shape)}}
	for _, param := range v.shape.params {
		if param.kind == kindFunc {
			step.Args = append(step.Args, b.function(param, "", len(v.shape.results) == 0))
		} else {
			step.Args = append(step.Args, b.present(param))
		}
	}
	b.add(step)
	return true
}

func (s *shape) clearable() bool {
	return s.kind == kindSlice || s.kind == kindMap || s.kind == kindBytes && s.length < 0
}

// scribble clears a slice or a map that the caller has handed over or been handed.
func (b *builder) scribble() bool {
	fields := func(v variable) []field {
		// The fields of a value that has methods are those methods' business.
		if s := v.shape.target(); v.result && s.named != nil && s.named.NumMethods() == 0 {
			return slices.DeleteFunc(slices.Clone(s.fields), func(f field) bool { return f.trust != Genuine || !f.shape.clearable() })
		}
		return nil
	}
	v, ok := b.choose(func(v variable) bool { return !v.global && (v.shape.clearable() || len(fields(v)) > 0) })
	if !ok {
		return false
	}
	step := harness.Step{Func: harness.Scribble, Args: []harness.Value{v.ref(v.shape)}}
	if !v.shape.clearable() {
		step.Field = pick(b.Rand, fields(v)).name
	}
	b.add(step)
	return true
}

// mutate makes the case a variation of c.
func (b *builder) mutate(c harness.Case) {
	for _, step := range c {
		b.lastID = max(b.lastID, step.ID)
	}
	for _, v := range values(c) {
		if v.Kind == harness.Text {
			b.usedTexts = append(b.usedTexts, v.Text)
		} else if b.g.catalog.exceeds(v, 0) {
			b.usedIntegers = append(b.usedIntegers, int64(v.Bits))
		}
	}
	chosen := b.IntN(len(c))
	for i, step := range c {
		for again := i == chosen; again; again = b.chance(35) {
			b.mutateStep(&step)
		}
		b.add(step)
	}
	if len(b.steps) < maxSteps && b.chance(25) {
		b.extend()
	}
}

func (b *builder) mutateStep(step *harness.Step) {
	if step.Func == harness.Set {
		return // a setting keeps to ordinary values
	}
	var found, pointees []*harness.Value
	for _, v := range values(harness.Case{*step}) {
		if v.Kind == harness.Pointer {
			pointees = append(pointees, &v.Elems[0])
		}
		// A value that its parent had to allow, such as a nil or a callback, is changed only with that parent.
		if k := b.g.catalog.shapes[v.Shape].kind; k >= kindBool && k <= kindStruct && v.Kind != harness.Ref && v.Shape != b.g.catalog.path.id {
			found = append(found, v)
		}
	}
	if len(found) == 0 {
		return
	}
	v := pick(b.Rand, found)
	s := b.g.catalog.shapes[v.Shape]
	switch {
	case v.Kind == harness.Text && b.themed(padding):
		v.Text = s.fit(b.pad(v.Text))
	case v.Kind == harness.Text && b.theme != twins && b.chance(80):
		v.Text = s.fit(b.mutateText(v.Text))
	case v.Kind == harness.Number && (s.kind == kindInt || s.kind == kindUint) && len(s.constants) == 0 && b.chance(40):
		v.Bits = s.truncate(pick(b.Rand, []uint64{v.Bits + 1, v.Bits - 1, -v.Bits, v.Bits * 2}))
	case v.Kind == harness.List && s.kind == kindSlice && len(v.Elems) > 0 && b.chance(80):
		i := b.IntN(len(v.Elems))
		switch b.IntN(3) {
		case 0:
			v.Elems = slices.Delete(v.Elems, i, i+1)
		case 1:
			v.Elems = append(v.Elems, cloneValues(v.Elems[i:i+1])...)
		default:
			v.Elems = slices.Insert(v.Elems, i, b.nested(s.elem))
		}
	case s.kind == kindStruct && slices.Contains(pointees, v):
		// One that calls have made would be copied here, and then share its private state with the original.
		*v = b.structure(s)
		v.Shape = s.id
	default:
		replacement := b.present(s)
		replacement.Field, replacement.Trust = v.Field, max(replacement.Trust, v.Trust)
		*v = replacement
	}
}
