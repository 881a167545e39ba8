package diagnose

import (
	"cmp"
	"fmt"
	"go/ast"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

const (
	// minSnapshots is the fewest that can tell steady growth from one step.
	minSnapshots = 3
	// minGoroutineGrowth is the least growth that is called a leak.
	minGoroutineGrowth = 10
	// minHeapSamples is the least growth of the heap that is called a leak, in sampling periods.
	minHeapSamples = 6
	// poolAllowance is how many times more a sync.Pool's objects must grow: it keeps all that were ever in use at once.
	poolAllowance = 4
	// manyGoroutines is the number, parked on one line, that is worth a mention from a single snapshot.
	manyGoroutines = 100
)

// A series is what one place held in each snapshot.
type series struct {
	line   *line     // that allocated, or on which the goroutines wait
	root   *function // that the goroutines were started with
	values []float64
	pooled bool // a sync.Pool asked for the memory
}

func (s *series) growth() float64 { return s.values[len(s.values)-1] - s.values[0] }

// keepsGrowing reports whether a series never falls by much, and rises in both of its halves. A pool that fills and then stays level does not.
func (s *series) keepsGrowing(least float64) bool {
	if s.pooled {
		least *= poolAllowance
	}
	first, middle, last := s.values[0], s.values[len(s.values)/2], s.values[len(s.values)-1]
	if len(s.values)%2 == 0 {
		middle = (middle + s.values[len(s.values)/2-1]) / 2
	}
	for i := 1; i < len(s.values); i++ {
		if s.values[i] < s.values[i-1]-s.growth()/20 {
			return false
		}
	}
	return s.growth() >= least && min(middle-first, last-middle) >= s.growth()/6
}

// leaks returns the goroutines and the live heap that keep growing across a service's snapshots.
func (d *diagnosis) leaks() []report.Finding {
	var findings []report.Finding
	for _, r := range d.runs {
		for _, metric := range []report.Metric{report.Goroutines, report.InuseSpace} {
			findings = append(findings, d.leaksIn(r.snapshotsFor(metric), metric)...)
		}
	}
	slices.SortStableFunc(findings, func(a, b report.Finding) int { return cmp.Compare(b.Share, a.Share) })
	return findings
}

// snapshotsFor returns the snapshots in which a metric can be seen to leak.
func (r *run) snapshotsFor(metric report.Metric) []*profile.Profile {
	switch metric {
	case report.Goroutines:
		return r.SnapshotsOf(profile.Goroutine)
	case report.InuseSpace:
		return distinctHeaps(r.SnapshotsOf(profile.Heap))
	}
	return nil
}

// leakingLines returns the lines at which a gauge's metric leaks. With no snapshots to tell, those are where many goroutines wait for a channel.
func (d *diagnosis) leakingLines(g *gauge) map[*line]bool {
	lines, snapshots := map[*line]bool{}, g.run.snapshotsFor(g.metric)
	for _, s := range d.growingSeries(snapshots, g.metric) {
		lines[s.line] = true
	}
	if g.metric == report.Goroutines && len(snapshots) < minSnapshots {
		for id, c := range g.charges {
			lines[c.line] = lines[c.line] || g.isActive(c) && c.use != useLock && g.amounts[id].value >= manyGoroutines
		}
	}
	return lines
}

// restatesLeak reports whether a finding only says that the line of a leak allocates. Its advice, such as more capacity, would mislead.
func restatesLeak(f report.Finding, leaks []report.Finding) bool {
	return (f.Cause == report.Growth || f.Cause == report.Allocation) && slices.ContainsFunc(leaks, func(leak report.Finding) bool {
		return leak.Metric == report.InuseSpace && leak.File == f.File && leak.Line == f.Line
	})
}

// distinctHeaps drops the snapshots that repeat the one before: a heap profile changes only when a collection ends.
func distinctHeaps(snapshots []*profile.Profile) []*profile.Profile {
	return slices.CompactFunc(snapshots, func(a, b *profile.Profile) bool {
		return a.Total(a.Column(profile.AllocSpace)) == b.Total(b.Column(profile.AllocSpace)) && a.Total(a.Column(profile.InuseSpace)) == b.Total(b.Column(profile.InuseSpace))
	})
}

func (d *diagnosis) growingSeries(snapshots []*profile.Profile, metric report.Metric) []*series {
	if len(snapshots) < minSnapshots {
		return nil
	}
	least := float64(minGoroutineGrowth)
	if metric == report.InuseSpace {
		least = float64(minHeapSamples * max(snapshots[len(snapshots)-1].Period, 64<<10))
	}
	return slices.DeleteFunc(d.seriesOf(snapshots, metric), func(s *series) bool { return !s.keepsGrowing(least) })
}

func (d *diagnosis) leaksIn(snapshots []*profile.Profile, metric report.Metric) []report.Finding {
	var findings []report.Finding
	for _, s := range d.growingSeries(snapshots, metric) {
		first, last := snapshots[0], snapshots[len(snapshots)-1]
		held := s.values[len(s.values)-1]
		f := report.Finding{Cause: report.Leak, Metric: metric, Share: min(held/float64(last.Total(columnOf(last, metric))), 1)}
		f.Costs = []report.Cost{{Metric: metric, Share: f.Share, Value: held, Unit: unitOf(metric)}}
		d.place(&f, s.line, 0)
		window := ""
		if span := last.Time.Sub(first.Time); !first.Time.IsZero() && span > 0 {
			window = " in " + span.Round(time.Second/10).String()
		}
		if metric == report.Goroutines {
			d.describeGoroutineLeak(&f, s, window)
		} else {
			f.Summary = fmt.Sprintf("the live memory that was allocated here kept growing%s: %s", window, formatSeries(s.values, formatBytes))
			f.Advice = "Find what still refers to it: a map or slice that is only added to, a cache with no limit, or a goroutine that never ends. If it is a cache that is still filling, a longer window will show it level off."
		}
		findings = append(findings, f)
	}
	return findings
}

func (d *diagnosis) seriesOf(snapshots []*profile.Profile, metric report.Metric) []*series {
	type key struct {
		line *line
		root *function
	}
	all := map[key]*series{}
	for i, p := range snapshots {
		v, column := d.view(p), columnOf(p, metric)
		for sample := 0; column >= 0 && sample < p.Len(); sample++ {
			c := v.chargeFor(p.Stack(sample))
			if c.line == nil || c.standing == overhead {
				continue
			}
			k := key{line: c.line}
			if metric == report.Goroutines {
				k.root = v.rootOf(sample)
			}
			if all[k] == nil {
				all[k] = &series{line: k.line, root: k.root, values: make([]float64, len(snapshots))}
			}
			all[k].pooled = all[k].pooled || metric == report.InuseSpace && v.passesThrough(sample, "sync.(*Pool).Get")
			all[k].values[i] += float64(p.Value(sample, column))
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b *series) int { return cmp.Or(cmp.Compare(b.growth(), a.growth()), a.line.id-b.line.id) })
}

// passesThrough reports whether the named function is on a sample's stack.
func (v *view) passesThrough(sample int, name string) bool {
	for _, location := range v.Stack(sample) {
		for _, f := range v.frames[location] {
			if f.fn.name == name {
				return true
			}
		}
	}
	return false
}

// rootOf returns the outermost function of a sample.
func (v *view) rootOf(sample int) (root *function) {
	for _, location := range v.Stack(sample) {
		for _, f := range v.frames[location] {
			root = f.fn
		}
	}
	return root
}

func (d *diagnosis) describeGoroutineLeak(f *report.Finding, s *series, window string) {
	counts := formatSeries(s.values, func(n float64) string { return fmt.Sprintf("%.0f", n) })
	f.Summary = fmt.Sprintf("the goroutines that wait here kept growing in number%s: %s", window, counts)
	f.Advice = "Give them a way to end: select on a context's Done as well, close the channel when its work is over, or give a result channel room for the one value that nobody may read."
	waiting := d.location(s.line, 0, "where they wait", 0)
	if start, ok := d.goStatement(s.root); ok {
		f.Function, f.File, f.Line, f.Source = start.Function, start.File, start.Line, start.Source
		f.Summary = fmt.Sprintf("the goroutines that are started here kept growing in number%s: %s", window, counts)
		f.Related = []report.Location{waiting}
	} else if s.root != s.line.fn {
		f.Callers = []report.Caller{{Function: s.root.name, Share: 1}}
	}
}

// goStatement finds the one line of root's package that starts it as a goroutine. A goroutine profile does not keep that line.
func (d *diagnosis) goStatement(root *function) (report.Location, bool) {
	home := d.resolver.Path(root.recorded)
	if !root.own || home == "" {
		return report.Location{}, false
	}
	entries, _ := os.ReadDir(filepath.Dir(home))
	var found []report.Location
	for _, entry := range entries {
		path := filepath.Join(filepath.Dir(home), entry.Name())
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || d.tree.File(path) == nil {
			continue
		}
		file := d.tree.File(path)
		for n := range ast.Preorder(file.Syntax) {
			stmt, ok := n.(*ast.GoStmt)
			if !ok {
				continue
			}
			line := file.Line(stmt.Pos())
			closure := root.symbol.Nested != "" && path == home && line == root.recorded.StartLine
			if decl := file.DeclAt(line); decl != nil && (closure || root.symbol.Nested == "" && source.CalledName(stmt.Call) == root.symbol.Name) {
				at := report.Location{Function: root.symbol.Package + "." + source.DeclaredName(decl)}
				at.File, at.Line, at.Source = d.show(path, line)
				found = append(found, at)
			}
		}
	}
	if len(found) != 1 {
		return report.Location{}, false
	}
	return found[0], true
}

// describeParked fills in a finding about the goroutines of a single snapshot, which cannot show growth.
func describeParked(f *report.Finding, lead part) {
	f.Summary = fmt.Sprintf("%.0f goroutines wait here", f.Costs[0].Value)
	if lead.use == useLock {
		f.Summary += " for a lock"
		return
	}
	f.Cause, f.Summary = report.Leak, f.Summary+" on a channel, which is a leak if their number keeps growing"
	f.Advice = "One snapshot cannot tell a leak from a pool of idle workers. Diagnose the running service, which compares several."
}
