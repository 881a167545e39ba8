package cause

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// A Line is a hot line, with its source and what the stack says of it.
type Line struct {
	syntax.Frame
	Pattern *cost.Pattern
	Call    *ast.CallExpr  // that reached the callee; nil for the runtime, which the source does not name
	Escapes []gocmd.Escape // the compiler's log for the line

	callAt syntax.Cursor
}

// calls reports whether the line makes a call that has a pattern of the given cause.
func (l Line) calls(cause report.Cause) bool { return l.Call != nil && l.Pattern.Cause == cause }

// mayBe reports whether the runtime's work for the line may have the given cause. A heap profile only says that it allocates.
func (l Line) mayBe(cause report.Cause) bool {
	onlyValue := l.Callee.Name != "" && !strings.Contains(l.Callee.String(), "map")
	return l.Call == nil && l.Pattern.Cause == cause || l.Pattern == allocates && !onlyValue
}

// An Explanation says what one line does that is costly. Empty fields leave that to the line's pattern.
type Explanation struct {
	Summary, Advice string
	// Subject is the same for lines that one fix would mend together.
	Subject string
	// Alike is the same for lines that one fix would mend in several functions, where Subject is empty.
	Alike string
	// Shared names something, such as a lock, that makes one finding wherever it is used.
	Shared string
	Line   int // to show, if that is not the sampled one
	Notes  []syntax.Note

	filled ast.Expr // the slice, map or buffer that grows
}

// A reading is all that is known about one pattern of one line.
type reading struct {
	Explanation
	*cost.Pattern
	callee *cost.Func // that the pattern is of, where that is known
	site   *rule.Site
}

// adopt takes what a cause says. If that is not the stack's cause, the pattern's words no longer apply.
func (r *reading) adopt(c *Cause, e Explanation) {
	if r.Explanation = e; c.Name != r.Cause {
		r.Pattern = c.plainPattern()
	}
}

// patternIn returns the pattern by which a charge is explained in one breakdown.
func (d *Finder) patternIn(b *cost.Breakdown, c cost.Charge, warm bool) *cost.Pattern {
	switch {
	case b.IsWait() && (c.Pattern == netRead || c.Pattern == bufferedNetRead):
		return reply
	case b.Kind == profile.Heap && c.Wait != cost.NoWait && c.Pattern != standIn:
		return inLibrary // the memory is not the waiting's
	case b.Kind == profile.Heap && c.Pattern == allocates && warm && !d.Resolver.HasSource():
		return seenAllocating(b.Workload, c.Line)
	}
	return c.Pattern
}

// aboutOperands holds the causes whose rules change only what a call is given.
var aboutOperands = []report.Cause{report.Growth, report.Allocation, report.Conversion}

// read explains a line, and finds the rule for it.
func (d *Finder) read(h cost.Hop, pattern *cost.Pattern) *reading {
	r, l := d.explain(h, pattern)
	if h.Line == nil {
		return r
	}
	if callee := d.boxedFor(h.Line, l, r); callee != nil {
		return d.read(cost.Hop{Line: h.Line, Callee: callee}, callee.Pattern)
	}
	r.site = d.SiteFor(h.Line, r.Cause)
	shown := r.Explanation.Summary != ""
	switch {
	case r.site == nil, r.site.Cause == r.Cause:
	case r.site.Cause == report.Growth && r.Cause == report.Allocation && shown:
		r.site = nil // more capacity does not spare the allocation of each item
	case r.Cause == report.Compute && r.callee != nil && !r.callee.InRuntime() && slices.Contains(aboutOperands, r.site.Cause):
		r.site = nil // nor does it spare another call on the same line
	case r.Cause == report.Compute && r.site.Cause == report.Allocation && !d.isSeenAllocating(h.Line):
		r.site = nil // what the line makes may be on the stack
	case r.Cause == report.Escape, r.Cause == report.Copying && shown:
	default:
		r.adoptRule(d.cause(r.site.Cause), l)
	}
	return r
}

// adoptRule replaces a vague cause with that of the line's rule, which may have more to say of the source.
func (r *reading) adoptRule(c *Cause, l Line) {
	e := Explanation{Summary: r.Explanation.Summary, Advice: sentence(r.site.Summary)}
	if e.Summary == "" && r.callee != nil && namesCallee(r.Pattern) {
		e.Summary = strings.Replace(r.Pattern.Summary, "%s", r.callee.Short(), 1)
	}
	if l.Pattern = c.plainPattern(); l.Func != nil && c.Explain != nil && e.Summary == "" {
		if own, ok := c.Explain(l); ok {
			e = own
		}
	}
	r.adopt(c, e)
}

// explain offers a line to each cause.
func (d *Finder) explain(h cost.Hop, pattern *cost.Pattern) (*reading, Line) {
	r := &reading{Pattern: pattern, callee: h.Callee}
	f, ok := d.frameOf(h)
	if !ok {
		return r, Line{Pattern: pattern}
	}
	l := Line{Frame: f, Pattern: pattern, Escapes: d.escapes[token.Position{Filename: d.Locate(h.Line).File.Path, Line: f.At}]}
	l.callAt, l.Call = f.Call()
	for _, c := range d.causes {
		if c.Explain == nil {
			continue
		}
		if e, ok := c.Explain(l); ok {
			r.adopt(c, e)
			break
		}
	}
	return r, l
}

// sentence makes a sentence of a phrase.
func sentence(phrase string) string {
	if phrase == "" {
		return ""
	}
	return strings.ToUpper(phrase[:1]) + strings.TrimSuffix(phrase[1:], ".") + "."
}

// keeper returns where a function can keep something from one call to the next.
func keeper(fn *syntax.Func) string {
	if fn.ID().Pointer {
		return "a field of the receiver (if only one goroutine uses that) or a sync.Pool"
	}
	return "a sync.Pool"
}
