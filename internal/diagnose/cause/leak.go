package cause

import (
	"cmp"
	"fmt"
	"go/ast"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

var leak = &Cause{Name: report.Leak, Find: findLeaks}

const (
	// minSnapshots is the fewest that can tell steady growth from one step.
	minSnapshots = 3
	// minGoroutineGrowth is the least growth that is called a leak.
	minGoroutineGrowth = 10
	// minHeapSamples is the least growth of the heap that is called a leak, in sampling periods.
	minHeapSamples = 6
	// poolAllowance is how many times more a sync.Pool's objects must grow: it keeps all that were ever in use at once.
	poolAllowance = 4
	// ManyGoroutines is the number, parked on one line, that is worth a mention from a single snapshot.
	ManyGoroutines = 100
	// graveLeak is the growth, in bytes, that ranks with all of one core's time.
	graveLeak = 32 << 20
	// goroutineBytes is about what a goroutine holds: its stack, and what that refers to.
	goroutineBytes = 16 << 10
)

// A series is what one place held in each snapshot.
type series struct {
	seriesKey
	values []float64
	pooled bool // a sync.Pool asked for the memory
}

type seriesKey struct {
	line *cost.Line // that allocated, or on which the goroutines wait
	root *cost.Func // that the goroutines were started with
}

func (s *series) growth() float64 { return s.values[len(s.values)-1] - s.values[0] }

// keepsGrowing reports whether a series never falls by much, and rises in both of its halves. A pool that fills and then stays level does not.
func (s *series) keepsGrowing(least float64) bool {
	if s.pooled {
		least *= poolAllowance
	}
	n := len(s.values)
	for i := 1; i < n; i++ {
		if s.values[i] < s.values[i-1]-s.growth()/20 {
			return false
		}
	}
	middle := (s.values[n/2] + s.values[(n-1)/2]) / 2
	return s.growth() >= least && min(middle-s.values[0], s.values[n-1]-middle) >= s.growth()/6
}

// format lists up to five values, evenly chosen.
func (s *series) format(unit string) string {
	words := make([]string, min(len(s.values), 5))
	for i := range words {
		words[i] = strings.TrimSuffix(report.Amount(s.values[i*(len(s.values)-1)/(len(words)-1)], unit), " goroutines")
	}
	return strings.Join(words, " → ")
}

// findLeaks returns the goroutines and the live heap that keep growing across a service's snapshots.
func findLeaks(p *cost.Program, w *cost.Workload) (found []Scored) {
	for _, metric := range []report.Metric{report.Goroutines, report.InuseSpace} {
		snapshots, unit := snapshotsFor(w, metric), cost.UnitOf(metric)
		for _, s := range growingSeries(p, snapshots, metric) {
			first, last, held := snapshots[0], snapshots[len(snapshots)-1], s.values[len(s.values)-1]
			f := report.Finding{Cause: report.Leak, Metric: metric, Share: min(held/float64(last.Total(cost.ColumnOf(last, metric))), 1)}
			f.Costs = []report.Cost{{Metric: metric, Share: f.Share, Value: held, Unit: unit}}
			f.Place(p.Location(s.line, 0))
			how := ": " + s.format(unit)
			if span := last.Time.Sub(first.Time); !first.Time.IsZero() && span > 0 {
				how = " in " + span.Round(time.Second/10).String() + how
			}
			bytes := s.growth()
			if metric == report.Goroutines {
				bytes *= goroutineBytes
				describeGoroutineLeak(p, &f, s, how)
			} else {
				f.Summary = "the live memory that was allocated here kept growing" + how
				f.Advice = "Find what still refers to it: a map or slice that is only added to, a cache with no limit, or a goroutine that never ends. If it is a cache that is still filling, a longer window will show it level off."
			}
			found = append(found, Scored{f, leakScore(w, bytes)})
		}
	}
	return found
}

// leakScore ranks a leak by its size. Other scores are parts of the CPU time, which matter less the less there is of it.
func leakScore(w *cost.Workload, bytes float64) float64 {
	const idleCores = 0.02
	cores := 0.0
	if cpu := w.Sampled(); cpu != nil {
		cores, _ = cpu.Rate(cpu.Total.Value)
	}
	return bytes / graveLeak / max(cores, idleCores)
}

// snapshotsFor returns the snapshots in which a metric can be seen to leak.
func snapshotsFor(w *cost.Workload, metric report.Metric) []*profile.Profile {
	switch metric {
	case report.Goroutines:
		return w.SnapshotsOf(profile.Goroutine)
	case report.InuseSpace: // a heap profile changes only when a collection ends
		return slices.CompactFunc(w.SnapshotsOf(profile.Heap), func(a, b *profile.Profile) bool {
			same := func(column string) bool { return a.Total(a.Column(column)) == b.Total(b.Column(column)) }
			return same(profile.AllocSpace) && same(profile.InuseSpace)
		})
	}
	return nil
}

// LeakingLines returns the lines at which a metric leaks. With no snapshots to tell, those are where many goroutines wait for a channel.
func (d *Finder) LeakingLines(b *cost.Breakdown) map[*cost.Line]bool {
	lines, snapshots := map[*cost.Line]bool{}, snapshotsFor(b.Workload, b.Metric)
	for _, s := range growingSeries(d.Program, snapshots, b.Metric) {
		lines[s.line] = true
	}
	if b.Metric == report.Goroutines && len(snapshots) < minSnapshots {
		for id, c := range b.Charges {
			if b.IsActive(c) && c.Wait != cost.ForLock && b.Amounts[id].Value >= ManyGoroutines {
				lines[c.Line] = true
			}
		}
	}
	return lines
}

// growingSeries returns those that leak, largest first.
func growingSeries(p *cost.Program, snapshots []*profile.Profile, metric report.Metric) []*series {
	if len(snapshots) < minSnapshots {
		return nil
	}
	all := map[seriesKey]*series{}
	for i, snapshot := range snapshots {
		stacks, column := p.Stacks(snapshot), cost.ColumnOf(snapshot, metric)
		for sample := 0; column >= 0 && sample < snapshot.Len(); sample++ {
			c := stacks.ChargeFor(sample, false)
			if c.Line == nil || c.Standing == cost.Overhead {
				continue
			}
			root, marks := stacks.Root(sample)
			key := seriesKey{line: c.Line}
			if metric == report.Goroutines {
				key.root, marks = root, 0
			}
			if all[key] == nil {
				all[key] = &series{seriesKey: key, values: make([]float64, len(snapshots))}
			}
			all[key].pooled = all[key].pooled || marks.Has(cost.Pooled)
			all[key].values[i] += float64(snapshot.Value(sample, column))
		}
	}
	least := float64(minGoroutineGrowth)
	if metric == report.InuseSpace {
		least = float64(minHeapSamples * max(snapshots[len(snapshots)-1].Period, 64<<10))
	}
	maps.DeleteFunc(all, func(_ seriesKey, s *series) bool { return !s.keepsGrowing(least) })
	return slices.SortedFunc(maps.Values(all), func(a, b *series) int { return cmp.Or(cmp.Compare(b.growth(), a.growth()), a.line.ID-b.line.ID) })
}

func describeGoroutineLeak(p *cost.Program, f *report.Finding, s *series, how string) {
	f.Summary = "the goroutines that wait here kept growing in number" + how
	f.Advice = "Give them a way to end: select on a context's Done as well, close the channel when its work is over, or give a result channel room for the one value that nobody may read."
	if starts := goStatements(p, s.root); len(starts) == 1 {
		waiting := p.Location(s.line, 0)
		waiting.Note = "where they wait"
		f.Place(starts[0])
		f.Summary, f.Related = "the goroutines that are started here kept growing in number"+how, []report.Location{waiting}
	} else if s.root != s.line.Func {
		f.Callers = []report.Caller{{Function: s.root.FullName, Share: 1}}
	}
}

// goStatements finds the lines of root's package that start it as a goroutine. A goroutine profile does not keep that line.
func goStatements(p *cost.Program, root *cost.Func) (found []report.Location) {
	for file := range p.FilesBeside(root.Recorded) {
		for n := range ast.Preorder(file.Syntax) {
			stmt, ok := n.(*ast.GoStmt)
			if !ok || strings.HasSuffix(file.Path, "_test.go") {
				continue
			}
			line := file.Line(stmt.Pos())
			starts := source.CalledName(stmt.Call) == root.Name
			if root.Nested != "" {
				starts = file.Path == p.Resolver.Path(root.Recorded) && line == root.Recorded.StartLine
			}
			if decl := file.DeclAt(line); decl != nil && starts {
				found = append(found, p.LocationIn(source.FuncIDOfDecl(root.Package, decl).String(), file.Path, line))
			}
		}
	}
	return found
}

// describeHeld words a finding about the memory or goroutines of a single snapshot, which cannot show growth.
func describeHeld(f *Finding) {
	held := f.main.Amount().Value
	switch {
	case f.Metric == report.InuseSpace:
		f.Summary = "what is allocated here is still in use: " + report.Amount(held, "B")
		f.Advice = "Check that it is meant to be kept. To tell a leak from a steady size, diagnose the running service, which compares snapshots."
		if f.Cause == report.Compute {
			f.Cause = report.Allocation
		}
	case f.parts[0].Wait == cost.ForLock:
		f.Summary = fmt.Sprintf("%.0f goroutines wait here for a lock", held)
	default:
		f.Cause, f.Summary = report.Leak, fmt.Sprintf("%.0f goroutines wait here on a channel, which is a leak if their number keeps growing", held)
		f.Advice = "One snapshot cannot tell a leak from a pool of idle workers. Diagnose the running service, which compares several."
	}
}
