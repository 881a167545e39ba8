package diagnose

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/evidence"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

const (
	maxRelated = 8
	// minShare is the least share that makes a finding, once there are a few.
	minShare = 0.01
)

func (d *diagnosis) findings(groups []*group, bound report.Bound) []report.Finding {
	const always = 3
	top := cmp.Or(d.Top, DefaultTop)
	leaks := d.leaks()
	findings := append([]report.Finding{}, leaks...)
	for _, g := range groups {
		if len(findings) >= top {
			break
		}
		main := g.mainGauge(bound)
		cost := g.amountIn(main)
		switch {
		case cost.isChance(),
			len(findings) >= always && (main.share(cost.value) < minShare && g.score < groups[0].score/5 || g.score < minShare/10),
			len(findings) > 0 && g.cause == report.Compute && g.score < groups[0].score/20,
			main.isWait() && g.score < minShare/10,
			main.metric == report.Goroutines && cost.value < manyGoroutines:
		default:
			if f := d.finding(g, main); !restatesLeak(f, leaks) {
				findings = append(findings, f)
			}
		}
	}
	return findings[:min(top, len(findings))]
}

func (d *diagnosis) finding(g *group, main *gauge) report.Finding {
	parts, cost := g.partsIn(main), g.amountIn(main)
	f := report.Finding{
		Cause: g.cause, Metric: main.metric, Share: main.share(cost.value), ShareError: main.shareError(cost),
		Workload: main.run.label(), Costs: g.costs(main),
	}
	switch {
	case g.claim != nil:
		d.describeClaim(&f, g, main, parts)
	case g.cause == report.Contention && main.metric != report.Goroutines:
		d.describeContention(&f, g, main)
	default:
		d.describe(&f, g, main, parts)
	}
	if (f.Cause == report.Syscalls || f.Cause == report.RoundTrips) && parts[0].charge().piped {
		f.Summary += " (taking its net.Pipe for a socket)"
	}
	if collector := g.collectorShare(); collector >= 0.02 || collector > f.Share {
		f.Summary += fmt.Sprintf("; collecting that garbage takes about %s of the CPU", percent(collector))
	}
	return f
}

func (g *group) costs(main *gauge) []report.Cost {
	var costs []report.Cost
	for _, gauge := range g.best.gauges {
		value := g.amountIn(gauge).value
		if gauge != main && gauge.share(value) < minShare/2 {
			continue
		}
		cost := report.Cost{Metric: gauge.metric, Share: gauge.share(value), Value: value, PerOp: gauge.perOp(value), Unit: unitOf(gauge.metric)}
		if costs = append(costs, cost); gauge == main {
			costs = slices.Insert(costs[:len(costs)-1], 0, cost)
		}
	}
	return costs
}

// collectorShare returns the part of the CPU time that the collector spends on the group's garbage.
func (g *group) collectorShare() float64 {
	cpu, objects, bytes := g.best.cpu(), g.best.gauge(report.AllocObjects), g.best.gauge(report.AllocSpace)
	if cpu == nil || objects == nil || bytes == nil {
		return g.guessedCollectorShare(g.best)
	}
	return cpu.collectorShare() * (objects.share(g.amountIn(objects).value) + bytes.share(g.amountIn(bytes).value)) / 2
}

// describe fills in a finding whose cause is at the line that is charged.
func (d *diagnosis) describe(f *report.Finding, g *group, main *gauge, parts []part) {
	if i := slices.IndexFunc(parts, func(p part) bool { return p.charge().line.fn == g.fn }); i > 0 {
		parts = slices.Concat(parts[i:i+1], parts[:i], parts[i+1:])
	}
	lead := parts[0]
	c := lead.charge()
	d.place(f, c.line, 0)
	f.Summary, f.Advice = cmp.Or(lead.Summary, lead.use.describe(lead.calleeOf())), cmp.Or(lead.Advice, lead.use.advice)
	switch {
	case main.metric == report.Goroutines:
		describeParked(f, lead)
	case main.metric == report.InuseSpace:
		f.Summary = fmt.Sprintf("what is allocated here is still in use: %s", formatBytes(g.amountIn(main).value))
		f.Advice = "Check that it is meant to be kept. To tell a leak from a steady size, diagnose the running service, which compares snapshots."
	case main.Kind == profile.Heap && lead.use == useNone:
		f.Summary = shortName(c.callee.name) + " allocates" + g.mostlyIn(main, c.callee)
		f.Advice = "Look for a form of it that appends to a buffer or reuses an object, or keep its result and call it less often."
	case lead.Summary == "" && (lead.use == useNone || lead.use == useSelf):
		f.Summary += g.mostlyIn(main, cmp.Or(c.callee, c.line.fn))
	}
	if main.Kind == profile.Heap && f.Cause == report.Compute {
		f.Cause = report.Allocation
	}
	f.Related = d.locations(lead.Notes)
	d.addRule(f, g)
	functions, note := map[*function]bool{}, "the same cause"
	if f.Cause == report.Compute {
		note = "also hot"
	}
	for i, p := range parts {
		functions[p.charge().line.fn] = true
		if i > 0 && len(f.Related) < maxRelated && (main.share(p.value) >= minShare/2 || p.charge().line.fn != c.line.fn) {
			f.Related = append(f.Related, d.location(p.charge().line, 0, note, main.share(p.value)))
		}
	}
	if len(functions) > 1 {
		f.Summary += fmt.Sprintf(", here and in %s", plural(len(functions)-1, "other function"))
	}
	f.Callers = d.callers(g, main, c.line.fn)
}

// mostlyIn names the innermost function that has a large part of a group's cost, unless it is the one already named.
func (g *group) mostlyIn(gauge *gauge, named *function) string {
	const large = 0.4
	values, total := map[*function]float64{}, 0.0
	for sample := range g.samplesIn(gauge) {
		if frames := gauge.frames[gauge.Stack(sample)[0]]; len(frames) > 0 {
			values[frames[0].fn] += gauge.value(sample)
		}
		total += gauge.value(sample)
	}
	for _, fn := range heaviestFirst(values) {
		if share := values[fn] / total; share >= large && !fn.own && (fn != named || fn.symbol.Package == "runtime") {
			return fmt.Sprintf(" (%s of that in %s)", percent(share), shortName(fn.name))
		}
	}
	return ""
}

// addRule names the rule that would rewrite the group's heaviest site, or says what stops it.
func (d *diagnosis) addRule(f *report.Finding, g *group) {
	var best *entry
	for _, e := range g.entries {
		if e.site != nil && (best == nil || e.share() > best.share()) {
			best = &e
		}
	}
	if best == nil {
		return
	}
	if best.site.Blocked != "" {
		f.Blocked = fmt.Sprintf("%s: %s", best.site.Rule, best.site.Blocked)
		return
	}
	f.Rule = best.site.Rule
}

func (d *diagnosis) describeClaim(f *report.Finding, g *group, main *gauge, parts []part) {
	c := g.claim
	d.place(f, c.at, c.line)
	f.Summary, f.Advice, f.Related = c.summary, c.advice, d.locations(c.notes)
	f.Callers = d.callers(g, main, c.at.fn)
	switch c.cause {
	case report.UnusedWork:
		d.describeUnused(f, c, main)
	case report.RoundTrips, report.Syscalls:
		if lead := parts[0].charge(); lead.line.fn != c.at.fn {
			f.Related = append(f.Related, d.location(lead.line, 0, "calls "+shortName(lead.callee.name), 0))
		}
		if waits := g.best.gauge(report.Wall); waits != nil && g.best.TraceIterations > 0 {
			if n := g.waitsIn(waits) / float64(g.best.TraceIterations); n >= 2 {
				f.Summary += fmt.Sprintf(": about %.0f in each operation", n)
			}
		}
	}
}

// waitsIn returns how often the group's most frequent system call was made, or sleep taken. A reply can take several waits or none, so those are not counted.
func (g *group) waitsIn(gauge *gauge) float64 {
	column, most := gauge.Column(profile.Contentions), int64(0)
	for sample, id := range gauge.chargeOf {
		if c := gauge.charges[id]; column >= 0 && c.claim == g.claim && c.use != useNetRead && c.use != useClient && c.use != useReceive && !c.piped {
			most = max(most, gauge.Value(sample, column))
		}
	}
	return float64(most)
}

func (d *diagnosis) describeUnused(f *report.Finding, c *claim, main *gauge) {
	callers := c.callers[main]
	for _, g := range d.gauges() {
		if callers == nil {
			callers = c.callers[g]
		}
	}
	lines := map[*line]bool{}
	for ch := range c.chains {
		lines[ch[0].line] = true
	}
	whole := main.share(main.cumulative(1, func(l *line) []int {
		if lines[l] {
			return []int{0}
		}
		return nil
	})[0])
	f.Callers = d.topCallers(callers)
	var names []string
	for _, caller := range f.Callers {
		names = append(names, nameBeside(caller.Function, c.at.fn))
	}
	who, producer := strings.Join(names, " and "), nameBeside(f.Function, c.at.fn)
	f.Summary = fmt.Sprintf("%s of the work for %s is done for %s, which never reads it", percent(min(f.Share/max(whole, 1e-9), 1)), c.what, who)
	f.Advice = fmt.Sprintf("Give %s a variant of %s that leaves out %s, or compute it only when it is asked for. That would save about %s of %s.",
		who, producer, c.what, percent(f.Share), metricNames[main.metric])
}

// place puts a finding at a line, or at another line of the same function's source.
func (d *diagnosis) place(f *report.Finding, l *line, sourceLine int) {
	at := d.location(l, sourceLine, "", 0)
	f.Function, f.File, f.Line, f.Source = at.Function, at.File, at.Line, at.Source
}

func (d *diagnosis) location(l *line, sourceLine int, note string, share float64) report.Location {
	pos := d.locate(l)
	at := report.Location{Function: pos.Function, File: d.resolver.ShortPath(l.fn.recorded), Line: l.number, Note: note, Share: share}
	if pos.Fit == source.Moved || pos.Fit == source.Stale {
		d.warnMismatch(pos)
	}
	if pos.Usable() {
		at.File, at.Line, at.Source = d.show(pos.File.Path, cmp.Or(sourceLine, pos.Line))
	} else if pos.File != nil {
		at.File = d.tree.Relative(pos.File.Path)
	}
	return at
}

func (d *diagnosis) locations(notes []evidence.Note) []report.Location {
	var locations []report.Location
	for _, note := range notes[:min(len(notes), maxRelated)] {
		if at := (report.Location{Function: note.Function, Note: note.Text}); note.Position.Line > 0 {
			at.File, at.Line, at.Source = d.show(filepath.Clean(note.Position.Filename), note.Position.Line)
			locations = append(locations, at)
		}
	}
	return locations
}

// show returns where the user will find a line of the source that was read, and its text.
func (d *diagnosis) show(path string, line int) (file string, now int, text string) {
	if f := d.tree.File(path); f != nil {
		text = strings.TrimSpace(f.Text(line))
	}
	file = d.tree.Relative(path)
	if d.workTree == nil {
		return file, line, text
	}
	m := d.workTree.follow(path, line)
	if !m.exact {
		d.warnf("changed-since", "some lines, such as %s:%d, have changed since %s: they are shown as they were then, at the nearest line of the work tree", file, m.line, d.Rev)
	}
	return file, m.line, text
}
