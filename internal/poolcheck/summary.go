package poolcheck

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/effects"
)

// A summary is what a caller needs to know of a function.
type summary struct {
	Effects []effect
	Changes []fieldChange // sorted by name
	Waits   bool          // it may wait for another goroutine
	Loans   []loan
	Lease   lease
}

func (*summary) AFact() {}

func (s *summary) String() string { return fmt.Sprintf("%d effects", len(s.Effects)) }

type fieldChange struct {
	Name   string
	Change change
}

// An effect lists what may become of the object that one input refers to.
type effect struct {
	Input    int    // counts the receiver, the parameters, then the free variables
	Indirect bool   // the object is not the input, but is found in the variable at Path from it
	Path     string // see place
	Outcomes []outcome
}

// An outcome is the state of the object on one way out of a function.
type outcome struct {
	Released bool
	Cleared  bool // the variable of an indirect effect no longer refers to it
	Kept     keeping
	Results  []result
}

// A keeping is a reference that outlives the call. The zero value is none.
type keeping struct {
	How        string // as in "sent on a channel"
	Input      int    // the input that leads to the reference, or elsewhere
	Path       string
	Collection bool
}

const elsewhere = -1

// A result is what is known of one returned value.
type result struct {
	Ref   ref
	Truth truth
}

func (e effect) releases() bool {
	return slices.ContainsFunc(e.Outcomes, func(o outcome) bool { return o.Released })
}

func (s *summary) changeTo(name string) change {
	for _, c := range s.Changes {
		if c.Name == name {
			return c.Change
		}
	}
	return 0
}

// summaryOf returns the summary of the function that call calls.
func (c *checker) summaryOf(call *ssa.CallCommon) *summary {
	if s := standardEffect(call); s != nil {
		return s
	}
	if c.leased(call) != nil {
		return &summary{Effects: []effect{{Outcomes: []outcome{{Released: true}}}}}
	}
	fn := call.StaticCallee()
	if fn == nil {
		return &summary{}
	}
	if fn.Origin() != nil {
		fn = fn.Origin()
	}
	if fn.Pkg == c.pkg {
		return c.summarize(fn)
	}
	// The inputs of a synthetic wrapper are not those of the method that it wraps.
	if obj, ok := fn.Object().(*types.Func); ok && len(fn.FreeVars) == 0 {
		if s := c.imported.summary(obj.Origin()); s != nil {
			return s
		}
	}
	return &summary{}
}

func (c *checker) summarize(fn *ssa.Function) *summary {
	if s, ok := c.summaries[fn]; ok {
		return s
	}
	c.summaries[fn] = &summary{} // what a recursive call sees
	s := c.sideEffects(fn)
	for _, start := range c.inputsOf(fn) {
		e := effect{Input: inputIndex(fn, start.value)}
		if start.value == nil {
			e = effect{Input: inputIndex(fn, start.cell.base), Indirect: true, Path: start.cell.path}
		}
		if e.Outcomes = c.follow(fn, start).outcomes(); e.Outcomes != nil {
			s.Effects = append(s.Effects, e)
		}
	}
	s.Loans, s.Lease = c.loansOf(fn), c.leaseOf(fn)
	c.summaries[fn] = s
	return s
}

// inputsOf returns the objects that fn's caller may be following.
func (c *checker) inputsOf(fn *ssa.Function) []origin {
	if len(fn.Blocks) == 0 {
		return nil
	}
	var inputs []origin
	for _, param := range fn.Params {
		if isReference(param.Type()) || isAggregate(param.Type()) {
			inputs = append(inputs, origin{value: param})
		}
	}
	for _, released := range c.releasedIn(fn) {
		start := origin{cell: released.cell}
		if inputIndex(fn, start.cell.base) != elsewhere && !slices.Contains(inputs, start) {
			inputs = append(inputs, start)
		}
	}
	return inputs
}

func inputIndex(fn *ssa.Function, v ssa.Value) int {
	switch v := v.(type) {
	case *ssa.Parameter:
		return slices.Index(fn.Params, v)
	case *ssa.FreeVar:
		return len(fn.Params) + slices.Index(fn.FreeVars, v)
	}
	return elsewhere
}

// inputsTo returns the values that call passes, in the order of effect.Input.
func inputsTo(call *ssa.CallCommon) []ssa.Value {
	if closure, ok := call.Value.(*ssa.MakeClosure); ok {
		return slices.Concat(call.Args, closure.Bindings)
	}
	if call.IsInvoke() {
		return slices.Concat([]ssa.Value{call.Value}, call.Args)
	}
	return call.Args
}

// sideEffects finds what fn and its callees do that may end a reference.
func (c *checker) sideEffects(fn *ssa.Function) *summary {
	s, changes := &summary{}, map[string]change{}
	merge := func(callee *summary) {
		s.Waits = s.Waits || callee.Waits
		for _, fc := range callee.Changes {
			changes[fc.Name] |= fc.Change
		}
	}
	for instr := range instructions(fn) {
		switch instr := instr.(type) {
		case *ssa.Store:
			noteChange(instr, changes)
		case *ssa.UnOp:
			s.Waits = s.Waits || instr.Op == token.ARROW
		case *ssa.Select:
			s.Waits = s.Waits || waits(instr)
		case *ssa.MakeClosure:
			merge(c.summarize(instr.Fn.(*ssa.Function)))
		case *ssa.Go:
		case ssa.CallInstruction:
			call := instr.Common()
			if name := calleeName(call); name == "delete" || name == "clear" {
				changes[placeOf(call.Args[0]).name()] |= shrinks
			}
			merge(c.summaryOf(call))
		}
	}
	for _, name := range sortedKeys(changes) {
		s.Changes = append(s.Changes, fieldChange{name, changes[name]})
	}
	return s
}

func noteChange(store *ssa.Store, changes map[string]change) {
	target := placeOf(store.Addr)
	if _, fresh := target.base.(*ssa.Alloc); fresh && !target.isElement() && !hasLoad(target.path) {
		return
	}
	if fields, ok := store.Val.Type().Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			changes[field.Name()] |= replaces
		}
	}
	if !effects.HasInfo(store.Val.Type(), types.IsNumeric|types.IsBoolean) {
		changes[target.name()] |= changeBy(store)
	}
}

func waits(s *ssa.Select) bool {
	receives := func(state *ssa.SelectState) bool { return state.Dir == types.RecvOnly }
	return s.Blocking && slices.ContainsFunc(s.States, receives)
}

// An exit is one path's way out of the function.
type exit struct {
	outcome
	oversize bool // it left on account of a size
	failed   bool // it returns an error
	lent     loan
}

// discards reports whether the object is dropped for its size, and not passed on.
func (e exit) discards() bool { return e.oversize && e.Kept.How == "" && len(e.Results) == 0 }

// outcomes condenses the exits of a walk from an input, or returns nil if the
// function does nothing of note to it. What happens on only some paths is left
// out wherever the caller may know better which path is taken.
func (w *walk) outcomes() []outcome {
	if w.gaveUp {
		return nil
	}
	some := func(f func(exit) bool) bool { return slices.ContainsFunc(w.exits, f) }
	// A release that depends on more than the object's size may be the last of
	// several, as under a reference count. It counts only if an error tells the caller.
	certain := some(func(e exit) bool { return e.Released }) && !some(func(e exit) bool { return !e.Released && !e.discards() })
	alwaysKept := !some(func(e exit) bool { return e.Kept.How == "" })
	switched := w.hasSwitch()

	var outcomes []outcome
	notable := false
	for _, e := range w.exits {
		if certain && !e.Released {
			continue
		}
		o := e.outcome
		if o.Released || !w.keepCounts(o.Kept, alwaysKept, switched) {
			o.Kept = keeping{}
		}
		o.Released = o.Released && (certain || e.failed && !switched)
		o.Results = slices.Clone(o.Results)
		for i := range o.Results {
			if some(func(e exit) bool { return e.Results[i].Ref.Relation == unrelated && e.Results[i].Truth != no }) {
				o.Results[i].Ref = ref{}
			}
			notable = notable || o.Results[i].Ref.Relation != unrelated
		}
		notable = notable || o.Released || o.Kept.How != ""
		if !slices.ContainsFunc(outcomes, o.equal) {
			outcomes = append(outcomes, o)
		}
	}
	if !notable {
		return nil
	}
	return outcomes
}

func (w *walk) keepCounts(k keeping, always, switched bool) bool {
	if k.How == spawned && w.fn.Signature.Recv() != nil && w.start.value == w.fn.Params[0] {
		return false // an object's own goroutines are its own to stop
	}
	return always || !switched && (k.Collection || k.How == sent)
}

// hasSwitch reports whether a parameter other than the object selects what the function does.
func (w *walk) hasSwitch() bool {
	return slices.ContainsFunc(w.fn.Params, func(p *ssa.Parameter) bool {
		return effects.HasInfo(p.Type(), types.IsBoolean) || p != w.start.value && slices.ContainsFunc(*p.Referrers(), func(user ssa.Instruction) bool {
			v, ok := user.(ssa.Value)
			return ok && comparedWithNil(v) != nil
		})
	})
}

func (o outcome) equal(p outcome) bool {
	return o.Released == p.Released && o.Cleared == p.Cleared && o.Kept == p.Kept && slices.Equal(o.Results, p.Results)
}
