// Package cause says why a line is costly, and what to do about it.
//
// A cause is one file, with a folder beside it if it needs more, and one line in [All].
// It is seen in up to four ways: by a function on the stack, in the source of the
// charged line, in the source of the sampled callers, or in the whole of a workload.
// Causes only advise: they look for the usual shapes, and keep silent when in doubt.
// A remedy that rests on something which was not checked begins by saying so, with an "if".
package cause

import (
	"context"
	"go/token"
	"slices"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/variant"
)

// All lists the causes. Where two can explain a line or claim a sample, the earlier
// does: work that need not be done at all comes before work that could be done better.
var All = []*Cause{
	unusedWork,
	quadraticWork,
	roundTrips,
	syscalls,
	contention,
	tail,
	leak,
	held,
	repeatedSetup,
	reflection,
	formatting,
	copying,
	stringBuilding,
	conversion,
	splitting,
	growth,
	escape,
	allocation,
	compute,
}

// A Cause is one reason for cost. All but its name are optional.
type Cause struct {
	Name report.Cause
	// Patterns are the calls that show the cause on a stack, with no need for source.
	Patterns []*cost.Pattern
	// Explain is offered each hot line whose source is at hand, whatever its pattern.
	Explain func(Line) (Explanation, bool)
	// Claim is offered each hot chain of callers, and may move its cost to one of them.
	Claim func(Chain) (syntax.Claim, bool)
	// Settle sees all that makes one claim, and reports whether that stands.
	Settle func(*Claim) bool
	// Describe amends a finding, with all its samples at hand.
	Describe func(*Finding)
	// Find returns findings that do not come from the charges.
	Find func(*cost.Program, *cost.Workload) []Scored
}

// A Scored is a finding with its rank.
type Scored struct {
	report.Finding
	// Score is the part of the workload's time that the finding stands for, or is as grave as.
	Score float64
}

// A Finder finds the causes of a program's costs.
type Finder struct {
	*cost.Program
	Code *syntax.Code // empty until the caller has read the source
	// SiteFor returns the rule's site that would remove a line's cost for a cause, or nil.
	SiteFor func(*cost.Line, report.Cause) *rule.Site

	causes  []*Cause
	claims  map[*cost.Claim]*Claim
	escapes map[token.Position][]gocmd.Escape // by file and line
}

// NewFinder charges a recording's samples, as [cost.Attribute] does, by the patterns of [All].
func NewFinder(ctx context.Context, v *variant.Variant, recording *record.Recording, rev string) (*Finder, error) {
	program, err := cost.Attribute(ctx, v, recording, rev, patterns)
	return &Finder{Program: program, Code: new(syntax.Code), causes: All, claims: map[*cost.Claim]*Claim{}}, err
}

// Found returns the findings that do not come from the charges.
func (d *Finder) Found() (found []Scored) {
	for _, c := range d.causes {
		for _, w := range d.Workloads {
			if c.Find != nil {
				found = append(found, c.Find(d.Program, w)...)
			}
		}
	}
	return found
}

func (d *Finder) cause(name report.Cause) *Cause {
	return d.causes[slices.IndexFunc(d.causes, func(c *Cause) bool { return c.Name == name })]
}

// frameOf returns a hop with its syntax, if its source is at hand and has not changed past recognition.
func (d *Finder) frameOf(h cost.Hop) (f syntax.Frame, ok bool) {
	if h.Line == nil || !d.Resolver.HasSource() || !d.Locate(h.Line).Usable() {
		return f, false
	}
	pos := d.Locate(h.Line)
	f.Func, f.At = d.Code.FuncAt(pos.File.Path, pos.Line), pos.Line
	if h.Callee != nil {
		f.Callee = h.Callee.Symbol
	}
	return f, f.Func != nil
}
