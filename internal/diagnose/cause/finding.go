package cause

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

const (
	maxRelated = 8
	alsoHot    = "also hot"
	// MinShare is the least share that makes a finding, once there are a few.
	MinShare = 0.01
)

// A Finding is one that is being worded.
type Finding struct {
	report.Finding
	finder *Finder
	group  *Group
	main   cost.Selection // the group in the metric by which it is reported
	parts  []part         // its lines in that metric, the one to show first
	at     *cost.Line
}

// Finding words a group, by its cost in one breakdown.
func (d *Finder) Finding(g *Group, main *cost.Breakdown) report.Finding {
	f := &Finding{finder: d, group: g, main: g.In(main), parts: g.partsIn(main)}
	f.Finding = report.Finding{
		Cause: g.Cause, Metric: main.Metric, Share: f.main.Part(), ShareError: main.ShareError(f.main.Amount()), Workload: main.Workload.Label(),
	}
	if f.addCost(f.main); !main.IsWait() && g.Cause != report.Contention { // less waiting saves more than CPU time
		f.Ceiling = g.Ceiling(main.Workload)
	}
	// Other lines wait only for the runtime's own locks, which are no concern of theirs.
	waits := main.IsWait() || g.Cause == report.Contention || g.Cause == report.RoundTrips || g.Cause == report.Syscalls
	for _, b := range main.Workload.Breakdowns {
		if s := g.In(b); b != main && s.Part() >= MinShare/2 && (!b.IsWait() || waits && !isBriefWait(s)) {
			f.addCost(s)
		}
	}
	if g.Claim != nil {
		f.place(g.Claim.at, g.Claim.Line)
		f.Summary, f.Advice, f.Related = g.Claim.Summary, g.Claim.Advice, f.locations(g.Claim.Notes)
	} else {
		f.describeLines()
	}
	f.Callers = d.Callers(f.main.CallersOf(f.at.Func))
	if describe := d.cause(g.Cause).Describe; main.IsLevel() && g.Claim == nil {
		describeHeld(f)
	} else if describe != nil {
		describe(f)
	}
	f.Related = slices.DeleteFunc(f.Related, func(l report.Location) bool { return l.Note == alsoHot && l.File == f.File && l.Line == f.Line })
	if n := f.otherFunctions(); n > 0 && g.Func != nil && !main.IsLevel() {
		f.Summary += "; the share includes " + report.Count(n, "other function") + " with a cost of this kind"
	}
	if collector := g.CollectorShare(main.Workload); collector >= 0.02 || collector > f.Share {
		f.Summary += fmt.Sprintf("; collecting its garbage takes about %s of the CPU time besides", report.Percent(collector))
	}
	if frame, ok := d.frameOf(cost.Hop{Line: f.at}); ok && f.Advice != report.NoRemedy && frame.IsGenerated() {
		f.Advice += " The file is generated, so make the change in what it is generated from."
	}
	f.addVersions()
	return f.Finding
}

// isBriefWait reports whether a wait holds nothing up, though it may be all the waiting that there was.
func isBriefWait(s cost.Selection) bool { return s.IsWait() && s.Weight*s.Part() < MinShare/10 }

func (f *Finding) addCost(s cost.Selection) {
	value := s.Amount().Value
	c := report.Cost{Metric: s.Metric, Share: s.Share(value), Value: value, Unit: cost.UnitOf(s.Metric)}
	if !s.MayMissObjects() {
		c.PerOp = s.PerOp(value)
	}
	f.Costs = append(f.Costs, c)
}

// describeLines words a finding whose cause is at the lines that are charged.
func (f *Finding) describeLines() {
	// The group's own function leads, unless it has little of the cost in this workload.
	if own := func(p part) bool { return p.line.Func == f.group.Func }; f.partOf(own) >= f.partOf(func(p part) bool { return p.line.Func == f.parts[0].line.Func })/2 {
		f.leadWith(own)
	}
	// Of lines that allocate about as often, the one with most bytes makes the garbage.
	if f.main.Metric == report.AllocObjects {
		if largest := f.group.partsIn(f.main.Workload.Of(report.AllocSpace)); len(largest) > 0 {
			f.leadWith(func(p part) bool { return p.line == largest[0].line && p.share >= 0.8*f.parts[0].share })
		}
	}
	if f.parts[0].Pattern == inOwnCode {
		// A function's first and last lines have the cost of entering and leaving it, and show nothing.
		f.leadWith(func(p part) bool { return p.line.Func == f.group.Func && f.finder.isInBody(p) })
		if loop := f.hotLoop(); loop.Valid() {
			f.leadWith(func(p part) bool { return slices.Contains(f.finder.loopsAt(p), loop) })
		}
	}
	lead := f.parts[0]
	f.place(lead.line, lead.Line)
	f.Summary, f.Advice = lead.words()
	f.Related = f.locations(lead.Notes)
	f.addRule()
	note := "the same cause"
	if f.Cause == report.Allocation || f.Cause == report.Compute && f.main.Kind == profile.Heap {
		note = "also allocates"
	} else if f.Cause == report.Compute {
		note = alsoHot
	}
	for _, p := range f.parts[1:] {
		isOneSample := f.main.Metric == report.CPU && p.share*f.main.Total.Events < 1.5
		if len(f.Related) < maxRelated && (p.share >= MinShare/2 && !isOneSample || p.line.Func != lead.line.Func) {
			f.relate(p, note)
		}
	}
	f.relateUnlisted(note)
}

// relateUnlisted adds the lines that have their part of the cost only in another metric, and a line of each function that has it only in other workloads.
func (f *Finding) relateUnlisted(note string) {
	const much = 0.1
	lines, functions := map[*cost.Line]bool{}, map[*cost.Func]bool{}
	for _, p := range f.parts {
		lines[p.line], functions[p.line.Func] = true, true
	}
	for _, e := range slices.Backward(slices.SortedStableFunc(slices.Values(f.group.entries), byShare)) {
		l, share, own := e.charge().Line, e.in.Share(e.value()), e.in.Workload == f.main.Workload
		switch {
		case len(f.Related) >= maxRelated:
			return
		case own && !lines[l] && e.in.Metric == report.CPU && share >= much:
			f.relate(part{entry: e, line: l}, "has "+report.Percent(share)+" of the CPU time")
		case !own && !functions[l.Func] && share >= MinShare:
			f.relate(part{entry: e, line: l}, note+", in "+e.in.Workload.Name)
		default:
			continue
		}
		lines[l], functions[l.Func] = true, true
	}
}

// leadWith puts the first of the matching lines before all others.
func (f *Finding) leadWith(match func(part) bool) {
	if i := slices.IndexFunc(f.parts, match); i > 0 {
		f.parts = slices.Concat(f.parts[i:i+1], f.parts[:i], f.parts[i+1:])
	}
}

// otherFunctions counts those in which the finding has cost, besides the one that it is placed in.
func (f *Finding) otherFunctions() int {
	functions := map[*cost.Func]bool{f.at.Func: true}
	for _, p := range f.parts {
		functions[p.line.Func] = true
	}
	return len(functions) - 1
}

// stack returns the source of the callers through which most of the cost reaches the finding's line.
func (f *Finding) stack() syntax.Stack { return f.finder.stackOf(f.main.HeaviestChain(f.at)) }

// words returns the summary and advice for an entry: the source's, or else its pattern's.
func (e entry) words() (summary, advice string) {
	subject := "this line"
	if callee := cmp.Or(e.callee, e.charge().Callee); callee != nil {
		subject = callee.Short()
	}
	return cmp.Or(e.Explanation.Summary, strings.Replace(e.Pattern.Summary, "%s", subject, 1)), cmp.Or(e.Explanation.Advice, e.Pattern.Advice)
}

// addRule names the rule that would rewrite the heaviest site in the finding's function, or says what stops it.
func (f *Finding) addRule() {
	ruled := slices.DeleteFunc(slices.Clone(f.group.entries), func(e entry) bool {
		// A rule for some other cost of another line, or for a minor line, is no answer to this finding.
		at := e.charge().Line
		return e.site == nil || at != f.at && (at.Func != f.at.Func || e.site.Cause != f.Cause || f.partOn(at) < f.partOn(f.at)/2)
	})
	if len(ruled) == 0 {
		return
	}
	if site := slices.MaxFunc(ruled, byShare).site; site.Blocked != "" {
		f.Blocked = site.Rule + ": " + site.Blocked
	} else {
		f.Rule = site.Rule
	}
}

// place puts the finding at a line, or at another line of the same function's source.
func (f *Finding) place(l *cost.Line, sourceLine int) {
	f.at = l
	f.Place(f.finder.Location(l, sourceLine))
}

func (f *Finding) relate(p part, note string) {
	at := f.finder.Location(p.line, p.Line)
	at.Note, at.Share = note, p.share
	f.Related = append(f.Related, at)
}

func (f *Finding) locations(notes []syntax.Note) (locations []report.Location) {
	for _, note := range notes[:min(len(notes), maxRelated)] {
		if note.Position.Line > 0 {
			at := f.finder.LocationIn(note.Function, filepath.Clean(note.Position.Filename), note.Position.Line)
			at.Note = note.Text
			locations = append(locations, at)
		}
	}
	return locations
}

// describeIndirect rewords a finding whose pattern is deep inside another library, where the pattern's advice cannot be followed.
func describeIndirect(f *Finding) {
	lead := f.parts[0]
	callee := lead.charge().Callee
	found := f.main.Innermost(func(fn *cost.Func) bool { return fn.Pattern == lead.Pattern }).Heaviest()
	if callee == nil || len(found) == 0 || lead.Depth == 0 || path.Base(found[0].Package) == path.Base(callee.Package) {
		return
	}
	f.Summary = fmt.Sprintf("%s calls %s, which%s", callee.Short(), found[0].Short(), strings.TrimPrefix(lead.Pattern.Summary, "%s"))
	f.Advice = fmt.Sprintf("That is inside the library. Look for a form of %s that takes what is prepared or encoded already, or keep its result.", callee.Short())
	f.Related = slices.DeleteFunc(f.Related, func(l report.Location) bool { return l.Share == 0 })
}
