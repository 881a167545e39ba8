package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/evidence"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

const (
	// explainShare is the least share of a charge for which its source is read.
	explainShare = 0.001
	// aloneShare is the share above which a function keeps a finding of its own, rather than joining others with the same cause.
	aloneShare = 0.35
)

// A group is the charges that one fix would mend. It becomes a finding.
type group struct {
	groupKey
	entries []entry
	score   float64 // the part of the time that it stands for, added up over the runs
	best    *run    // where it weighs most
}

type groupKey struct {
	cause   report.Cause
	fn      *function // nil for a lock, which is the same in all the functions that take it
	subject string
	claim   *claim
}

// An entry is a charge of one gauge, explained.
type entry struct {
	gauge *gauge
	id    int
	*reading
}

func (e entry) charge() charge { return e.gauge.charges[e.id] }
func (e entry) amount() amount { return e.gauge.amounts[e.id] }
func (e entry) share() float64 { return e.gauge.share(e.amount().value) }

func (e entry) calleeOf() *function { return cmp.Or(e.callee, e.charge().callee) }

// A reading is what is known about one use of one line.
type reading struct {
	evidence.Explanation
	use    *use
	callee *function // that the use is of, where that is known
	site   *site
	lock   *evidence.Lock
}

// groups returns the groups of the samples that count, the weightiest first.
func (d *diagnosis) groups() []*group {
	byKey := map[groupKey]*group{}
	var groups []*group
	readings := map[charge]*reading{}
	for _, g := range d.gauges() {
		if g.weight == 0 {
			continue
		}
		for id, c := range g.charges {
			if c.standing != counted || g.amounts[id].value <= 0 || !g.isActive(c) {
				continue
			}
			e := entry{g, id, d.read(g, c, g.share(g.amounts[id].value) >= explainShare, readings)}
			key := e.key()
			if byKey[key] == nil {
				byKey[key] = &group{groupKey: key}
				groups = append(groups, byKey[key])
			}
			byKey[key].entries = append(byKey[key].entries, e)
		}
	}
	rank(groups)
	groups = joinAcrossFunctions(groups)
	rank(groups)
	return groups
}

// read explains a charge. The cold ones, of which there can be very many, get only what their stack says.
func (d *diagnosis) read(g *gauge, c charge, warm bool, known map[charge]*reading) *reading {
	key := charge{use: c.use}
	if c.use == useAllocate && g.Kind == profile.Heap && warm && !d.resolver.HasSource() {
		key.use = g.run.allocatorAt(c.line)
	}
	if g.Kind == profile.Heap && (c.use.isIO() || c.use == useSleep || c.use.cause == report.Contention) {
		key.use = useNone // the memory is not the waiting's
	}
	if c.use == useNetRead && g.isWait() {
		key.use = useClient
	}
	exact := charge{use: key.use, line: c.line, callee: c.callee}
	if c.claim == nil && (warm || known[exact] != nil) {
		key = exact
	}
	if known[key] == nil {
		known[key] = d.explain(key)
	}
	return known[key]
}

func (d *diagnosis) explain(c charge) *reading {
	r := &reading{use: c.use, callee: c.callee, Explanation: evidence.Explanation{Cause: c.use.cause}}
	if c.line == nil {
		return r
	}
	f, hasSource := d.frameOf(hop{c.line, c.callee})
	allocates := c.use == useAllocate || c.use == useBox
	switch {
	case !hasSource:
	case allocates:
		onlyValues := c.callee != nil && !strings.Contains(c.callee.name, "map")
		if e := evidence.Allocation(f, d.escapes[fileLine{d.locate(c.line).File.Path, f.At}], onlyValues); c.use != useBox || e.Cause != report.Allocation {
			r.adopt(e)
		}
	case c.use.cause == report.Contention:
		if lock, ok := evidence.LockAt(f); ok {
			r.setLock(f, lock)
		}
	default:
		r.adopt(evidence.Explain(f, c.use.cause))
	}
	// Boxing the operands of Sprintf is part of what Sprintf costs.
	fn := c.line.boxesFor
	if hasSource && allocates && fn == nil {
		if name := evidence.Formatter(f); name != "" {
			fn = d.function(profile.Function{Name: name})
		}
	}
	if fn != nil && allocates && (r.Cause == report.Escape && r.Subject != evidence.Closure || r.Cause == report.Allocation && r.Summary == "") {
		return d.explain(charge{line: c.line, callee: fn, use: fn.use})
	}
	r.attach(d.siteFor(c.line, r.Cause))
	if hasSource && r.Cause == report.Contention && c.use.cause != report.Contention {
		// Only the rule says so: the line's own instructions are part of what the lock around them costs.
		if lock, ok := evidence.LockAbove(f); ok {
			r.setLock(f, lock)
		}
	}
	return r
}

func (r *reading) setLock(f evidence.Frame, lock evidence.Lock) {
	r.lock, r.Subject, r.Advice = &lock, f.Pkg.PkgPath+" "+lock.Name, lock.Advice
}

// attach adds a rule's site, which may be nil. The rule's cause replaces a vague one, but not what the source has shown.
func (r *reading) attach(s *site) {
	switch {
	case s == nil, s.Cause == report.Growth && r.Cause == report.Allocation && r.Summary != "":
		return // more capacity does not spare the allocation of each item
	case s.Cause != r.Cause && r.Cause != report.Escape && (r.Cause != report.Copying || r.Summary == ""):
		r.adopt(evidence.Explanation{Cause: s.Cause, Summary: r.Summary, Advice: sentence(s.Summary)})
	}
	r.site = s
}

// adopt takes what the source says. If that is another cause, the words that go with the stack's no longer apply.
func (r *reading) adopt(e evidence.Explanation) {
	e.Cause = cmp.Or(e.Cause, r.Cause)
	if r.Explanation = e; r.Cause != r.use.cause {
		r.use = plainUse(r.Cause)
	}
}

// allocatorAt returns the way in which the CPU profile saw a line allocate, which a heap profile does not keep.
func (r *run) allocatorAt(l *line) *use {
	best, most := useAllocate, 0.0
	if cpu := r.gauge(report.CPU); cpu != nil {
		for id, c := range cpu.charges {
			if c.line == l && c.allocates() && c.callee.symbol.Package == "runtime" && c.use.cause != report.Compute && cpu.amounts[id].value > most {
				best, most = c.use, cpu.amounts[id].value
			}
		}
	}
	return best
}

func (e entry) key() groupKey {
	c := e.charge()
	switch {
	case c.claim != nil:
		return groupKey{cause: c.claim.cause, claim: c.claim}
	case e.lock != nil:
		return groupKey{cause: report.Contention, subject: e.Subject}
	}
	key := groupKey{cause: e.Cause, fn: c.line.fn, subject: e.Subject}
	if callee := e.calleeOf(); callee != nil && e.use.namesCallee() && e.Cause != report.Contention && e.Cause != report.RepeatedSetup {
		key.subject = callee.name + " " + e.Subject
	}
	return key
}

// rank scores groups and sorts them.
func rank(groups []*group) {
	for _, g := range groups {
		g.score, g.best = 0, nil
		var scored []*run
		most := 0.0
		for _, e := range g.entries {
			if r := e.gauge.run; !slices.Contains(scored, r) {
				score := g.scoreIn(r)
				if g.score, scored = g.score+score, append(scored, r); g.best == nil || score > most {
					g.best, most = r, score
				}
			}
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(b.score, a.score) })
}

// scoreIn returns the part of one run's time that the group stands for.
func (g *group) scoreIn(r *run) float64 {
	var working, waiting float64
	for _, gauge := range r.gauges {
		part := gauge.weight * gauge.share(g.amountIn(gauge).value)
		if gauge.isWait() {
			waiting = max(waiting, part) // the profiles of waiting overlap
		} else {
			working += part
		}
	}
	score := working + waiting + g.guessedCollectorShare(r)
	switch {
	case g.cause == report.Compute:
		return 0.75 * score // less of it can be saved than where the cause is known
	case g.cause == report.RoundTrips && g.claim == nil && !r.isBenchmark():
		return working + waiting/10 // a service is meant to wait for its back ends, and serves others meanwhile
	}
	return score
}

// guessedCollectorShare returns the group's part of the collector's time where only a CPU profile can tell.
func (g *group) guessedCollectorShare(r *run) float64 {
	share := 0.0
	for _, e := range g.entries {
		if e.gauge.run == r && e.gauge.metric == report.CPU && e.charge().allocates() {
			share += r.perAllocator * e.amount().value
		}
	}
	return share
}

func (g *group) amountIn(gauge *gauge) amount {
	var sum amount
	for _, e := range g.entries {
		if e.gauge == gauge {
			sum.add(e.amount())
		}
	}
	return sum
}

// joinAcrossFunctions makes one group of the small ones that do the same thing in one package, such as five key builders that each call Sprintf.
func joinAcrossFunctions(groups []*group) []*group {
	type kind struct {
		cause        report.Cause
		pkg, subject string
	}
	leaders := map[kind]*group{}
	return slices.DeleteFunc(groups, func(g *group) bool {
		if g.fn == nil || g.subject == "" || g.cause == report.Syscalls || g.cause == report.RoundTrips || g.largestShare() >= aloneShare {
			return false
		}
		k := kind{g.cause, g.fn.symbol.Package, g.subject}
		leader := leaders[k]
		if leader == nil {
			leaders[k] = g
			return false
		}
		leader.entries = append(leader.entries, g.entries...)
		return true
	})
}

func (g *group) largestShare() float64 {
	largest := 0.0
	for _, gauge := range g.best.gauges {
		largest = max(largest, gauge.share(g.amountIn(gauge).value))
	}
	return largest
}

// mainGauge returns the gauge by which a group is reported. Where the collector is the limit, that is one of allocation.
func (g *group) mainGauge(bound report.Bound) *gauge {
	weighs := func(gauge *gauge) float64 {
		weight, cost := gauge.weight, g.amountIn(gauge)
		if gauge.Kind == profile.Heap && gauge.metric != report.InuseSpace && (bound == report.BoundGC && g.cause != report.Quadratic && g.cause != report.Compute || g.cause == report.Escape || g.cause == report.Allocation) {
			weight = max(weight, 2)
		}
		if cost.isChance() {
			weight /= 1e6
		}
		if gauge.metric == report.AllocObjects {
			weight *= 1.5 // the collector's work follows the number of objects more closely than their size
		}
		return weight * gauge.share(cost.value)
	}
	return slices.MaxFunc(g.best.gauges, func(a, b *gauge) int { return cmp.Compare(weighs(a), weighs(b)) })
}

// A part is the entries of a group that are on one line.
type part struct {
	entry         // the heaviest
	value float64 // of them all
}

// partsIn returns a group's lines in one gauge, heaviest first.
func (g *group) partsIn(gauge *gauge) []part {
	byLine := map[*line]part{}
	for _, e := range g.entries {
		if e.gauge != gauge {
			continue
		}
		p, ok := byLine[e.charge().line]
		if !ok || e.amount().value > p.amount().value {
			p.entry = e
		}
		p.value += e.amount().value
		byLine[e.charge().line] = p
	}
	return slices.SortedFunc(maps.Values(byLine), func(a, b part) int {
		return cmp.Or(cmp.Compare(b.value, a.value), cmp.Compare(a.charge().line.id, b.charge().line.id))
	})
}
