package cause

import (
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/profile"
)

// patternIndex finds the causes' patterns by name.
type patternIndex struct {
	whole, prefixes map[string]*cost.Pattern
	longestFirst    []string // the prefixes
}

var patterns = indexPatterns(All)

// indexPatterns also gives each pattern its cause.
func indexPatterns(causes []*Cause) *patternIndex {
	index := &patternIndex{whole: map[string]*cost.Pattern{}, prefixes: map[string]*cost.Pattern{}}
	for _, c := range causes {
		for _, p := range c.Patterns {
			p.Cause = c.Name
			for name := range strings.FieldsSeq(p.Names) {
				if prefix, ok := strings.CutSuffix(name, "*"); ok {
					index.prefixes[prefix] = p
				} else {
					index.whole[name] = p
				}
			}
		}
	}
	index.longestFirst = slices.SortedFunc(maps.Keys(index.prefixes), func(a, b string) int { return len(b) - len(a) })
	return index
}

// Of implements [cost.Patterns].
func (index *patternIndex) Of(name string, class profile.Class) *cost.Pattern {
	if class == profile.ClassSyscall {
		return inKernel
	}
	if p := index.whole[name]; p != nil {
		return p
	}
	for _, prefix := range index.longestFirst {
		if strings.HasPrefix(name, prefix) {
			return index.prefixes[prefix]
		}
	}
	return nil
}

// Settle implements [cost.Patterns]. It prefers the pattern deep in the stack to that of the function which the user's line calls.
func (*patternIndex) Settle(c cost.Charge, kind profile.Kind) *cost.Pattern {
	candidates := [2]*cost.Pattern{c.Pattern}
	switch {
	case c.Marks.Has(cost.StandIn):
		return standIn
	case c.Callee != nil:
		candidates[1] = c.Callee.Pattern
	case kind == profile.Heap: // which leaves out the runtime's frames
		candidates[1] = allocates
	}
	for _, c.Pattern = range candidates {
		if c.Pattern != nil && c.Refine != nil {
			c.Pattern = c.Refine(c, kind)
		}
		if c.Pattern != nil {
			return c.Pattern
		}
	}
	if c.Callee == nil || c.Callee.InRuntime() || c.Callee.Package == "internal/bytealg" {
		return inOwnCode
	}
	return inLibrary
}

func namesCallee(p *cost.Pattern) bool { return strings.Contains(p.Summary, "%s") }

// plainPattern returns a cause's most general pattern.
func (c *Cause) plainPattern() *cost.Pattern {
	if i := slices.IndexFunc(c.Patterns, func(p *cost.Pattern) bool { return !namesCallee(p) }); i >= 0 {
		return c.Patterns[i]
	}
	return &cost.Pattern{Cause: c.Name, Summary: "this line does avoidable work each time"}
}
