package cost

import (
	"slices"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

const (
	// MinSamples is the fewest CPU samples from which anything is ranked. With that many, a share of a half is known to within 18 points.
	MinSamples = 30
	// minBenchmarkSamples is the same for a benchmark, which does one thing throughout, and gets few samples on a busy machine.
	minBenchmarkSamples = 10
	// GoodSamples gives every share to within 5 points.
	GoodSamples = 400
	// HotShare is the least share of a metric that makes code worth reading, or a site worth rewriting.
	HotShare = 0.009
	// oftenPaused is the share of the CPU time in pausing the timer from which a benchmark is taken to do so in each iteration.
	oftenPaused = 0.02
)

// A Workload is a recorded one, with a breakdown of each of its metrics.
type Workload struct {
	*record.Workload
	Breakdowns []*Breakdown
	// PerAllocator is the collector's part of the CPU time for each second that a line spends
	// in the allocator. It is set only where there is no heap profile to divide that part by.
	PerAllocator float64

	attributions []*attribution
}

func (p *Program) newWorkload(recorded *record.Workload) *Workload {
	w := &Workload{Workload: recorded}
	add := func(of *profile.Profile, metrics ...report.Metric) {
		if of == nil {
			return
		}
		a := p.attribute(of, w.IsBenchmark())
		w.attributions = append(w.attributions, a)
		for _, metric := range metrics {
			if column := ColumnOf(of, metric); column >= 0 {
				w.Breakdowns = append(w.Breakdowns, &Breakdown{attribution: a, Workload: w, Metric: metric, column: column, scale: scaleOf(of, column)})
			}
		}
	}
	add(w.Profile(profile.CPU), report.CPU)
	switch {
	case w.Origin == record.FromFiles || w.Origin == record.FromLive || w.Origin == record.FromPyroscope || w.Origin == record.FromParca:
		add(w.Profile(profile.Heap), report.AllocObjects, report.AllocSpace, report.InuseSpace)
	case w.allocates():
		add(w.Profile(profile.Heap), report.AllocObjects, report.AllocSpace)
	}
	add(w.Profile(profile.Mutex), report.Mutex)
	add(w.Profile(profile.Block), report.Block)
	add(w.waits(), report.Wall)
	add(w.Profile(profile.Goroutine), report.Goroutines)
	p.restoreCutStacks(w)
	w.sum()
	return w
}

// IsBenchmark reports whether w is one.
func (w *Workload) IsBenchmark() bool { return w.Origin == record.FromBenchmark }

// allocates reports whether there is allocation to explain. What a benchmark that reports none has in its heap profile happened once.
func (w *Workload) allocates() bool {
	bytes, measured := w.PerOp["B/op"]
	return !measured || bytes > 0 || w.PerOp["allocs/op"] > 0
}

// Label names the workload in a finding. Only benchmarks need it, as only they come several at a time.
func (w *Workload) Label() string {
	if w.IsBenchmark() {
		return w.Name
	}
	return ""
}

// waits returns the wall-clock profile, or else all the waits of the execution trace as one.
func (w *Workload) waits() *profile.Profile {
	if p := w.Profile(profile.Wall); p != nil {
		return p
	}
	var parts []*profile.Profile
	header := profile.NewHeader(profile.NetWait)
	for _, kind := range []profile.Kind{profile.NetWait, profile.SyncWait, profile.SyscallWait} {
		if p := w.Profile(kind); p != nil && len(p.Types) == len(header.Types) {
			header.Duration = max(header.Duration, p.Duration)
			parts = append(parts, p.WithHeader(header))
		}
	}
	if len(parts) == 0 {
		return nil
	}
	merged, err := profile.Merge(parts...)
	if err != nil {
		return nil
	}
	return merged.WithHeader(header)
}

// Of returns the breakdown of a metric, or nil.
func (w *Workload) Of(metric report.Metric) *Breakdown {
	if i := slices.IndexFunc(w.Breakdowns, func(b *Breakdown) bool { return b.Metric == metric }); i >= 0 {
		return w.Breakdowns[i]
	}
	return nil
}

// Sampled returns the breakdown of the CPU time if it has enough samples to rank by, or else nil.
func (w *Workload) Sampled() *Breakdown {
	enough := float64(MinSamples)
	if w.IsBenchmark() {
		enough = minBenchmarkSamples
	}
	if b := w.Of(report.CPU); b != nil && b.Total.Events >= enough {
		return b
	}
	return nil
}

// WaitShare returns the largest part of the time, running or held up, that any profile gives the matching waits.
func (w *Workload) WaitShare(match func(Charge) bool) (largest float64) {
	for _, b := range w.Breakdowns {
		if !b.IsWait() {
			continue
		}
		if share, known := b.waitShare(match); known {
			largest = max(largest, share)
		}
	}
	return largest
}

// Waiting returns the most goroutines that any profile has in the matching waits, on average.
func (w *Workload) Waiting(match func(Charge) bool) (most float64) {
	for _, b := range w.Breakdowns {
		if n, known := b.waiting(match); known && b.IsWait() {
			most = max(most, n)
		}
	}
	return most
}

func (b *Breakdown) waiting(match func(Charge) bool) (goroutines float64, known bool) {
	return b.Rate(b.Sum(func(c Charge) bool { return c.Standing == Counted && b.IsActive(c) && match(c) }))
}

func (b *Breakdown) waitShare(match func(Charge) bool) (share float64, known bool) {
	waiting, known := b.waiting(match)
	running := 1.0
	if cpu := b.Workload.Of(report.CPU); cpu != nil {
		if rate, ok := cpu.Rate(cpu.Total.Value); ok {
			running = max(rate, 0.05)
		}
	}
	return waiting / (waiting + running), known
}

func anyCharge(Charge) bool { return true }

// sum adds up the samples by charge, and weighs the metrics. It is called again once claims have moved some samples.
func (w *Workload) sum() {
	for _, b := range w.Breakdowns {
		b.sum()
	}
	if cpu := w.Of(report.CPU); cpu != nil && w.IsBenchmark() {
		cpu.keep(w.timedGarbage(), profile.ClassGC)
		// Each pause of the timer parks every thread, and wakes it again.
		if cpu.timedPart(func(c Charge) bool { return c.Marks.Has(pausing) }) < 1-oftenPaused {
			cpu.keep(0, profile.ClassScheduler, profile.ClassSleep)
		}
	}
	allocation := w.weighAllocation()
	for _, b := range w.Breakdowns {
		switch {
		case b == w.Sampled(), b.Metric == report.Goroutines && len(w.Breakdowns) == 1:
			b.Weight = 1
		case b.Metric == report.InuseSpace:
			b.Weight = allocation / 4
		case b.Kind == profile.Heap:
			b.Weight = allocation / 2 // half by objects, and half by bytes
		case b.IsWait():
			active := b.Share(b.Sum(func(c Charge) bool { return c.Standing == Counted && b.IsActive(c) }))
			share, known := b.waitShare(anyCharge)
			if !known || w.Sampled() == nil && !w.IsBenchmark() {
				share = 0.5
			}
			b.Weight = share / max(active, 1e-9)
		}
	}
}

// timedGarbage returns the part of what a benchmark allocates that is not its set-up's.
func (w *Workload) timedGarbage() float64 {
	objects, bytes := w.Of(report.AllocObjects), w.Of(report.AllocSpace)
	if !w.allocates() {
		return 0
	} else if objects == nil || bytes == nil {
		return 1
	}
	return (objects.timedPart(anyCharge) + bytes.timedPart(anyCharge)) / 2
}

// weighAllocation returns the part of the time that is charged to lines by their share of allocation: the collector's.
func (w *Workload) weighAllocation() float64 {
	// The floor keeps allocation in view where the CPU profile is too short to show the collector.
	const floor = 0.1
	switch cpu := w.Sampled(); {
	case cpu != nil:
		if allocating := cpu.Sum(Charge.Allocates); w.Of(report.AllocObjects) == nil && cpu.Share(allocating) >= HotShare {
			w.PerAllocator = cpu.CollectorShare() / allocating
		}
		return max(cpu.CollectorShare(), floor)
	case w.IsBenchmark():
		return max(1-w.WaitShare(anyCharge), floor) // it can only cost what is not spent waiting
	}
	return 1
}
