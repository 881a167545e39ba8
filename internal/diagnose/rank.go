package diagnose

import (
	"cmp"
	"slices"

	"github.com/hone/hone/internal/diagnose/cause"
	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/verdict"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

// aloneShare is the share above which a function keeps a finding of its own, rather than joining others with the same cause.
const aloneShare = 0.35

// noRemedyWeight scales the score of a finding that can give no advice.
const noRemedyWeight = 2.0 / 3

// A ranked is a group with its score.
type ranked struct {
	*cause.Group
	score float64        // the part of the time that it stands for, added up over the workloads
	best  *cost.Workload // where it weighs most
}

// rank scores groups, and puts the weightiest first.
func rank(groups []*cause.Group) []ranked {
	all := make([]ranked, len(groups))
	for i, g := range groups {
		r, most := ranked{Group: g}, -1.0
		for _, w := range g.Workloads() {
			score := scoreIn(g, w)
			if r.score += score; score > most {
				r.best, most = w, score
			}
		}
		all[i] = r
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	return all
}

// scoreIn returns the part of one workload's time that a group stands for.
func scoreIn(g *cause.Group, w *cost.Workload) float64 {
	var working, waiting float64
	for _, b := range w.Breakdowns {
		if part := b.Weight * g.In(b).Part(); b.IsWait() {
			waiting = max(waiting, part) // the profiles of waiting overlap
		} else {
			working += part
		}
	}
	if w.PerAllocator > 0 { // there is no heap profile to carry the collector's weight
		working += g.CollectorShare(w)
	}
	switch {
	case g.Cause == report.Compute:
		return 0.75 * (working + waiting) // less of it can be saved than where the cause is known
	case g.Cause == report.RoundTrips && g.Claim == nil && !w.IsBenchmark():
		return working + waiting/10 // a service is meant to wait for its back ends, and serves others meanwhile
	}
	return working + waiting
}

// joinAcrossFunctions makes one group of the small ones that do the same thing in one package, such as five key builders that each call Sprintf.
// Constructors are joined whatever their size, as one scheme of allocation serves them all.
func joinAcrossFunctions(all []ranked) (groups []*cause.Group) {
	leaders := map[[3]string]*cause.Group{}
	for _, g := range all {
		large := slices.ContainsFunc(g.best.Breakdowns, func(b *cost.Breakdown) bool { return g.In(b).Part() >= aloneShare })
		if alike := g.Alike(); alike == cause.Constructors || alike != "" && !large {
			kind := [3]string{string(g.Cause), g.Func.Package, alike}
			if leaders[kind] != nil {
				leaders[kind].Join(g.Group)
				continue
			}
			leaders[kind] = g.Group
		}
		groups = append(groups, g.Group)
	}
	return groups
}

// main returns the breakdown by which a group is reported. Where the collector is the limit, that is one of allocation.
func (g ranked) main(v *report.Verdict) *cost.Breakdown {
	bound := v.Bound
	for _, own := range v.Workloads {
		if own.Workload == g.best.Name {
			bound = own.Bound
		}
	}
	byGarbage := g.Cause == report.Escape || g.Cause == report.Allocation
	if bound == report.BoundGC {
		byGarbage = g.Cause != report.Quadratic && g.Cause != report.Compute
	}
	weighs := func(b *cost.Breakdown) float64 {
		weight := b.Weight
		if byGarbage && b.Kind == profile.Heap && !b.IsLevel() {
			weight = max(weight, 2)
		}
		if g.In(b).Amount().IsChance() {
			weight /= 1e6
		}
		if b.Metric == report.AllocObjects {
			weight *= 1.5 // the collector's work follows the number of objects more closely than their size
		}
		return weight * g.In(b).Part()
	}
	return slices.MaxFunc(g.best.Breakdowns, func(a, b *cost.Breakdown) int { return cmp.Compare(weighs(a), weighs(b)) })
}

// findings words the weightiest groups, and ranks them with the findings that have no group. Those are never crowded out.
func (d *diagnosis) findings(groups []ranked, v *report.Verdict) []report.Finding {
	found, ceilings := d.Found(), map[*cost.Workload]float64{}
	all := slices.Clone(found)
	for _, g := range d.word(groups, v, found) {
		all = append(all, g.Scored)
		for _, w := range g.Workloads() {
			ceilings[w] += g.Group.Ceiling(w)
		}
	}
	verdict.AddCeiling(v, d.Program, ceilings)
	slices.SortStableFunc(all, func(a, b cause.Scored) int { return cmp.Compare(b.Score, a.Score) })
	findings := []report.Finding{}
	for _, f := range all[:min(d.Top, len(all))] {
		findings = append(findings, f.Finding)
	}
	return findings
}

// A worded is a group with its finding.
type worded struct {
	cause.Scored
	ranked
}

// word returns the groups that there is room for beside some other findings. Only its words show that one has no remedy, which lowers its rank.
func (d *diagnosis) word(groups []ranked, v *report.Verdict, found []cause.Scored) (best []worded) {
	room := max(d.Top-len(found), 0)
	for _, g := range groups {
		if room == 0 || len(best) >= room && best[room-1].Score >= g.score {
			break
		}
		main := g.main(v)
		if !g.isWorthShowing(main, groups[0].score, len(found)+len(best)) {
			continue
		}
		f := cause.Scored{Finding: d.Finding(g.Group, main), Score: g.score}
		if f.Advice == report.NoRemedy {
			f.Score *= noRemedyWeight
		}
		// Part of a line's own time goes with whatever else it does, and adds nothing to that finding.
		leftOver := f.Advice == report.NoRemedy && slices.ContainsFunc(best, func(other worded) bool { return other.File == f.File && other.Line == f.Line })
		if !leftOver && !restatesLeak(f.Finding, found) {
			best = append(best, worded{f, g})
			slices.SortStableFunc(best, func(a, b worded) int { return cmp.Compare(b.Score, a.Score) })
		}
	}
	return best[:min(len(best), room)]
}

// isWorthShowing is given the highest score, and the number of findings so far.
func (g ranked) isWorthShowing(main *cost.Breakdown, highest float64, shown int) bool {
	const always = 3
	s := g.In(main)
	tiny, minor := g.score < cause.MinShare/10, s.Part() < cause.MinShare && g.score < highest/5
	switch {
	case s.Amount().IsChance(),
		shown >= always && (tiny || minor),
		shown > 0 && g.Cause == report.Compute && g.score < highest/20,
		main.IsWait() && tiny:
		return false
	}
	return main.Metric != report.Goroutines // those that are stuck have been found already
}

// restatesLeak reports whether a finding only says that the line of a leak allocates. Its advice, such as more capacity, would mislead.
func restatesLeak(f report.Finding, found []cause.Scored) bool {
	allocates := f.Cause == report.Growth || f.Cause == report.Allocation || f.Metric == report.AllocSpace || f.Metric == report.AllocObjects
	return allocates && slices.ContainsFunc(found, func(leak cause.Scored) bool {
		return leak.Cause == report.Leak && leak.Metric == report.InuseSpace && leak.File == f.File && leak.Line == f.Line
	})
}
