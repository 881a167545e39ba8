package cause

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

var leak = &Cause{Name: report.Leak, Find: findLeaks}

const (
	// minSnapshots is the fewest that can tell steady growth from one step.
	minSnapshots = 3
	// minHeapSamples is the least growth of the heap that is called a leak, in sampling periods.
	minHeapSamples = 6
	// poolAllowance is how many times more a sync.Pool's objects must grow: it keeps all that were ever in use at once.
	poolAllowance = 4
	// graveLeak is the growth, in bytes, that ranks with all of one core's time.
	graveLeak = 32 << 20
)

// A series is what one place held in each snapshot.
type series struct {
	values []float64
	pooled bool // a sync.Pool asked for the memory
}

func (s *series) last() float64 { return s.values[len(s.values)-1] }

func (s *series) growth() float64 { return s.last() - s.values[0] }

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

// course gives the time that some snapshots span, and up to five of the values, evenly chosen.
func (s *series) course(snapshots []*profile.Profile, unit string) string {
	words := make([]string, min(len(s.values), 5))
	for i := range words {
		words[i] = strings.TrimSuffix(report.Amount(s.values[i*(len(s.values)-1)/(len(words)-1)], unit), " goroutines")
	}
	course, first := ": "+strings.Join(words, " → "), snapshots[0].Time
	if span := snapshots[len(snapshots)-1].Time.Sub(first); !first.IsZero() && span > 0 {
		return " in " + span.Round(time.Second/10).String() + course
	}
	return course
}

// findLeaks returns the goroutines that are stuck, and the live heap that keeps growing across a service's snapshots.
func findLeaks(p *cost.Program, w *cost.Workload) []Scored {
	found, snapshots := findStuck(p, w), heapSnapshots(w)
	if w.Profile(profile.Held) != nil {
		return found // which says more
	}
	growing := growingHeap(p, snapshots)
	for _, line := range slices.SortedFunc(maps.Keys(growing), func(a, b *cost.Line) int { return a.ID - b.ID }) {
		s, last := growing[line], snapshots[len(snapshots)-1]
		f := report.Finding{Cause: report.Leak, Metric: report.InuseSpace, Share: min(s.last()/float64(last.Total(last.Column(profile.InuseSpace))), 1)}
		f.Costs = []report.Cost{{Metric: f.Metric, Share: f.Share, Value: s.last(), Unit: "B"}}
		f.Place(p.Location(line, 0))
		f.Summary = "the live memory that was allocated here kept growing" + s.course(snapshots, "B")
		f.Advice = "Find what still refers to it: when hone runs the program itself, under -load, it names the variable. If it is a cache that is still filling, a longer window will show it level off."
		found = append(found, Scored{f, leakScore(w, s.growth())})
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

// heapSnapshots drops those that repeat the one before: a heap profile changes only when a collection ends.
func heapSnapshots(w *cost.Workload) []*profile.Profile {
	return slices.CompactFunc(w.SnapshotsOf(profile.Heap), func(a, b *profile.Profile) bool {
		same := func(column string) bool { return a.Total(a.Column(column)) == b.Total(b.Column(column)) }
		return same(profile.AllocSpace) && same(profile.InuseSpace)
	})
}

// LeakingLines returns the lines at which a metric leaks.
func (d *Finder) LeakingLines(b *cost.Breakdown) map[*cost.Line]bool {
	lines := map[*cost.Line]bool{}
	switch b.Metric {
	case report.InuseSpace:
		for line := range growingHeap(d.Program, heapSnapshots(b.Workload)) {
			lines[line] = true
		}
	case report.Goroutines:
		stuck := stuckPiles(d.Program, b.Workload)
		for _, g := range slices.Concat(stuck[:]...) {
			lines[cmp.Or(g.line, g.start)] = g.wait != cost.ForLock
		}
	}
	return lines
}

// growingHeap returns the lines whose live memory keeps growing.
func growingHeap(p *cost.Program, snapshots []*profile.Profile) map[*cost.Line]*series {
	if len(snapshots) < minSnapshots {
		return nil
	}
	all := map[*cost.Line]*series{}
	for i, snapshot := range snapshots {
		stacks, column := p.Stacks(snapshot), snapshot.Column(profile.InuseSpace)
		for sample := 0; column >= 0 && sample < snapshot.Len(); sample++ {
			c := stacks.ChargeFor(sample, false)
			if c.Line == nil || c.Standing == cost.Overhead {
				continue
			}
			if all[c.Line] == nil {
				all[c.Line] = &series{values: make([]float64, len(snapshots))}
			}
			_, marks := stacks.Root(sample)
			s := all[c.Line]
			s.pooled = s.pooled || marks.Has(cost.Pooled)
			s.values[i] += float64(snapshot.Value(sample, column))
		}
	}
	least := float64(minHeapSamples * max(snapshots[len(snapshots)-1].Period, 64<<10))
	maps.DeleteFunc(all, func(_ *cost.Line, s *series) bool { return !s.keepsGrowing(least) })
	return all
}

// describeHeld words a finding about the memory of a single snapshot, which cannot show growth.
func describeHeld(f *Finding) {
	f.Summary = "what is allocated here is still in use: " + report.Amount(f.main.Amount().Value, "B")
	f.Advice = "Check that it is meant to be kept. To tell a leak from a steady size, diagnose the running service, which compares snapshots."
	if f.Cause == report.Compute {
		f.Cause = report.Allocation
	}
}
