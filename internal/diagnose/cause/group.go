package cause

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
)

// explainShare is the least share of a charge for which its source is read.
const explainShare = 0.001

// A Group is the charges that one fix would mend. It becomes a finding.
type Group struct {
	GroupKey
	entries []entry
}

// A GroupKey is what a group's charges have in common.
type GroupKey struct {
	Cause   report.Cause
	Func    *cost.Func // nil for a claim, or for something shared
	Subject string
	Claim   *Claim

	pattern *cost.Pattern // set for compute, whose patterns have nothing in common
}

// An entry is a charge of one breakdown, explained.
type entry struct {
	in *cost.Breakdown
	id int
	*reading
}

func (e entry) charge() cost.Charge { return e.in.Charges[e.id] }
func (e entry) value() float64      { return e.in.Amounts[e.id].Value }

// Groups explains the charges that count, and groups them.
func (d *Finder) Groups() (groups []*Group) {
	byKey, readings, leading := map[GroupKey]*Group{}, map[cost.Charge]*reading{}, d.leadingPatterns()
	for _, b := range d.Breakdowns() {
		for id, c := range b.Charges {
			if value := b.Amounts[id].Value; b.Weight*value <= 0 || !c.Counts() || !b.IsActive(c) {
				continue
			}
			// The cold charges, of which there can be very many, get only what their stack says.
			warm := b.Share(b.Amounts[id].Value) >= explainShare
			if c.Pattern == inLibrary {
				c.Pattern = cmp.Or(leading[c.Hop], inLibrary)
			}
			key := cost.Charge{Hop: c.Hop, Pattern: d.patternIn(b, c, warm)}
			if c.Claim != nil || !warm && readings[key] == nil {
				key.Hop = cost.Hop{}
			}
			if readings[key] == nil {
				readings[key] = d.read(key.Hop, key.Pattern)
			}
			e := entry{b, id, readings[key]}
			g := byKey[d.keyOf(e)]
			if g == nil {
				g = &Group{GroupKey: d.keyOf(e)}
				byKey[g.GroupKey], groups = g, append(groups, g)
			}
			g.entries = append(g.entries, e)
		}
	}
	return groups
}

// leadingPatterns returns the pattern of each call of a library that has most of its CPU time in one deep inside it. The rest of the call goes with that.
func (d *Finder) leadingPatterns() map[cost.Hop]*cost.Pattern {
	whole, parts := map[cost.Hop]float64{}, map[cost.Charge]float64{}
	for _, b := range d.Breakdowns() {
		for id, c := range b.Charges {
			if b.Metric == report.CPU && c.Counts() && c.Callee != nil && !c.Callee.InRuntime() {
				whole[c.Hop] += b.Amounts[id].Value
				parts[cost.Charge{Hop: c.Hop, Pattern: c.Pattern}] += b.Amounts[id].Value
			}
		}
	}
	leading := map[cost.Hop]*cost.Pattern{}
	for c, part := range parts {
		if part > whole[c.Hop]/2 && c.Depth > 0 && c.Wait != cost.ForLock { // what a lock guards is other work
			leading[c.Hop] = c.Pattern
		}
	}
	return leading
}

func (d *Finder) keyOf(e entry) GroupKey {
	c := e.charge()
	switch {
	case c.Claim != nil:
		return GroupKey{Cause: c.Claim.Cause, Claim: d.claims[c.Claim]}
	case e.Shared != "":
		return GroupKey{Cause: e.Cause, Subject: e.Subject}
	}
	key := GroupKey{Cause: e.Cause, Func: c.Line.Func, Subject: e.Subject}
	if e.Cause == report.Compute {
		key.pattern = e.Pattern
	}
	// Two calls that set up the same thing are mended together, whatever their names, and so are two that fill a buffer.
	together := e.Cause == report.RepeatedSetup || e.filled != nil
	if callee := cmp.Or(e.callee, c.Callee); callee != nil && namesCallee(e.Pattern) && !together {
		key.Subject = callee.FullName + " " + e.Subject
	}
	return key
}

// Join adds another group's charges to g.
func (g *Group) Join(other *Group) { g.entries = append(g.entries, other.entries...) }

// Workloads returns those in which g has any cost.
func (g *Group) Workloads() (all []*cost.Workload) {
	for _, e := range g.entries {
		if !slices.Contains(all, e.in.Workload) {
			all = append(all, e.in.Workload)
		}
	}
	return all
}

// In returns g's charges in one breakdown, which may be nil.
func (g *Group) In(b *cost.Breakdown) cost.Selection {
	s := cost.Selection{Breakdown: b}
	for _, e := range g.entries {
		if e.in == b {
			s.IDs = append(s.IDs, e.id)
		}
	}
	return s
}

// CollectorShare returns the part of a workload's CPU time that the collector spends on g's garbage.
func (g *Group) CollectorShare(w *cost.Workload) (share float64) {
	cpu, objects, bytes := w.Sampled(), w.Of(report.AllocObjects), w.Of(report.AllocSpace)
	if cpu != nil && objects != nil && bytes != nil {
		return cpu.CollectorShare() * (g.In(objects).Part() + g.In(bytes).Part()) / 2
	}
	for _, e := range g.entries {
		if e.in == cpu && e.charge().Allocates() {
			share += w.PerAllocator * e.value()
		}
	}
	return share
}

// Lines returns the lines to show for g: the claim's, and the heaviest.
func (g *Group) Lines() []*cost.Line {
	heaviest := slices.MaxFunc(g.entries, byShare).charge().Line
	if g.Claim != nil {
		return []*cost.Line{g.Claim.at, heaviest}
	}
	return []*cost.Line{heaviest}
}

func byShare(a, b entry) int { return cmp.Compare(a.in.Share(a.value()), b.in.Share(b.value())) }

// A part is the entries of a group that are on one line.
type part struct {
	entry // the heaviest
	line  *cost.Line
	share float64 // of them all
}

// partsIn returns a group's lines in one breakdown, heaviest first.
func (g *Group) partsIn(b *cost.Breakdown) []part {
	byLine := map[*cost.Line]part{}
	for _, e := range g.entries {
		if e.in != b {
			continue
		}
		p := byLine[e.charge().Line]
		if p.line == nil || e.value() > p.value() {
			p.entry, p.line = e, e.charge().Line
		}
		p.share += b.Share(e.value())
		byLine[p.line] = p
	}
	return slices.SortedFunc(maps.Values(byLine), func(a, b part) int { return cmp.Or(cmp.Compare(b.share, a.share), a.line.ID-b.line.ID) })
}

// Ceiling returns the most of a workload's CPU time that mending g could save, or zero if that is not known.
func (g *Group) Ceiling(w *cost.Workload) float64 {
	if w.Sampled() == nil {
		return 0
	}
	return min(g.In(w.Sampled()).Part()+g.CollectorShare(w), 1)
}

// Constructors is what [Group.Alike] returns for a function that allocates an object in order to return it.
const Constructors = "constructors"

// Alike returns what g has in common with the groups of other functions that the same fix would mend, or "".
func (g *Group) Alike() string {
	switch {
	case g.Func == nil, g.Cause == report.Syscalls, g.Cause == report.RoundTrips:
		return ""
	case g.Subject != "":
		return g.Subject
	case g.Cause == report.Allocation && syntax.HasAnyPrefix(g.Func.Name, "New", "new"):
		return Constructors
	}
	return slices.MaxFunc(g.entries, byShare).Alike
}
