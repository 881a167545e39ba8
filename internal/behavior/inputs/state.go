package inputs

import (
	"slices"

	"github.com/hone/hone/internal/behavior/harness"
)

// isContainer reports whether f is a method of a value whose state shows only through its methods.
func (f *Func) isContainer() bool {
	return f.method && f.params[0].target().private && len(f.params[0].target().methods) > 1
}

// workOut calls the target, and then many methods of its receiver, on so few keys and
// sizes that entries are found again, replaced and evicted.
func (b *builder) workOut() {
	b.theme = few
	b.call(b.target, nil)
	if b.steps[len(b.steps)-1].Args[0].Kind == harness.Zero {
		return // the other methods may not allow a nil receiver
	}
	object := b.lastArgument(0)
	methods := b.g.usable(b.target.params[0].target().methods)
	for len(methods) > 0 && len(b.steps) < maxSteps {
		method, receiver := pick(b.Rand, methods), object
		receiver.Shape = method.params[0].id
		b.call(method, &receiver)
	}
}

// lastArgument refers to an argument of the last step.
func (b *builder) lastArgument(slot int) harness.Value {
	step := b.steps[len(b.steps)-1]
	if step.Args[slot].Kind == harness.Ref {
		return step.Args[slot]
	}
	return harness.Value{Kind: harness.Ref, Var: harness.Var{Step: step.ID, Slot: slot}, Shape: step.Args[slot].Shape}
}

// reassign sets an exported field of an argument between two calls of the target, which is what makes a cache stale.
func (b *builder) reassign() bool {
	slot := slices.IndexFunc(b.target.params, func(s *shape) bool { return len(b.settings(s)) > 0 })
	if slot < 0 {
		return false
	}
	b.call(b.target, nil)
	again := harness.Step{Func: b.target.Index, Args: cloneValues(b.steps[len(b.steps)-1].Args)}
	again.Args[slot] = b.lastArgument(slot)
	f := pick(b.Rand, b.settings(b.target.params[slot]))
	b.add(harness.Step{Func: harness.Assign, Field: f.name, Args: []harness.Value{again.Args[slot], b.nested(f.shape)}})
	b.add(again)
	return true
}

// settings returns the fields that the target reads and that are the caller's alone to set, if s points to a struct
// that the patch may have given a cache. A field that the package sets itself may be meant only for reading.
func (b *builder) settings(s *shape) []field {
	c, object := b.g.catalog, s.target()
	if s.kind != kindPointer || !object.private || object.named == nil || !object.named.Obj().Exported() ||
		c.pkg.New.Name == "main" || c.sameOnBothSides(object.named) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(object.fields), func(f field) bool {
		return f.trust != Genuine || f.key == "" || !c.pkg.Reaches(b.target.Key, f.key) || c.pkg.Mutated(f.key) ||
			slices.ContainsFunc(object.makers, func(maker *Func) bool { return c.pkg.Reaches(maker.Key, f.key) })
	})
}
