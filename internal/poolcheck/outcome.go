package poolcheck

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/effects"
)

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
