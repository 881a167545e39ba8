package cost

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

// A Breakdown divides one metric of one workload among charges.
type Breakdown struct {
	*attribution
	Workload *Workload
	Metric   report.Metric
	Amounts  []Amount // by charge
	Total    Amount   // without set-up
	// Weight is the part of the workload's time that the whole of the metric stands for. It makes shares of different metrics comparable.
	Weight float64

	column int
	scale  float64 // turns the column's values into the unit of the metric
}

// An Amount is a cost, and the number of sampling events behind it. That is zero where every event was counted.
type Amount struct{ Value, Events float64 }

// Add adds b to a.
func (a *Amount) Add(b Amount) { a.Value, a.Events = a.Value+b.Value, a.Events+b.Events }

// IsChance reports whether an amount rests on too few samples to be reported.
func (a Amount) IsChance() bool { return a.Events > 0 && a.Events < 3 }

// ColumnOf returns the column of a profile that has a metric, or -1.
func ColumnOf(p *profile.Profile, metric report.Metric) int {
	if p.Kind == profile.Heap {
		return p.Column(string(metric))
	}
	return p.MainColumn()
}

func scaleOf(p *profile.Profile, column int) float64 {
	units := map[string]time.Duration{"nanoseconds": time.Nanosecond, "microseconds": time.Microsecond, "milliseconds": time.Millisecond}
	if unit, ok := units[p.Types[column].Unit]; ok {
		return unit.Seconds()
	}
	if p.Kind == profile.CPU && p.Types[column].Unit == "count" {
		return periodOf(p).Seconds()
	}
	return 1
}

// periodOf returns the time between two CPU samples. A store of profiles may only guess at it, so an odd one is taken for Go's usual.
func periodOf(p *profile.Profile) time.Duration {
	if period := time.Duration(p.Period); period > time.Microsecond && period < time.Second {
		return period
	}
	return 10 * time.Millisecond
}

// UnitOf returns the unit of a metric's values, as in [report.Cost].
func UnitOf(metric report.Metric) string {
	switch metric {
	case report.AllocObjects:
		return "objects"
	case report.AllocSpace, report.InuseSpace:
		return "B"
	case report.Goroutines:
		return "goroutines"
	}
	return "sec"
}

func (b *Breakdown) sum() {
	b.Amounts, b.Total = make([]Amount, len(b.Charges)), Amount{}
	for sample, amount := range b.Samples() {
		b.Amounts[b.chargeOf[sample]].Add(amount)
	}
	// Goroutines that are none of the user's wait all the time. Where hone chose to record waits, they are left out.
	onlyActive := b.IsWait() && (b.Workload.IsBenchmark() || b.Kind == profile.NetWait)
	for id, c := range b.Charges {
		switch {
		case onlyActive && (c.Standing != Counted || !b.IsActive(c)):
		case c.Standing == Setup, c.Standing == Overhead && b.Workload.Origin != record.FromFiles:
		default:
			b.Total.Add(b.Amounts[id])
		}
	}
}

// timedPart returns the total's part of itself and the matching set-up.
func (b *Breakdown) timedPart(match func(Charge) bool) float64 {
	setup := 0.0
	for id, c := range b.Charges {
		if c.Standing == Setup && match(c) {
			setup += b.Amounts[id].Value
		}
	}
	if setup == 0 {
		return 1
	}
	return b.Total.Value / (b.Total.Value + setup)
}

// keep cuts the runtime's own time in some classes down to a part. No stack shows whom it works for, and the rest is the set-up's.
func (b *Breakdown) keep(part float64, classes ...profile.Class) {
	for id, c := range b.Charges {
		if a := &b.Amounts[id]; c.Line == nil && slices.Contains(classes, c.Class) && c.Standing == Counted {
			b.Total.Add(Amount{(part - 1) * a.Value, (part - 1) * a.Events})
			a.Value, a.Events = part*a.Value, part*a.Events
		}
	}
}

func (b *Breakdown) value(sample int) float64 { return float64(b.Value(sample, b.column)) * b.scale }

// Samples yields each sample that has any of the metric.
func (b *Breakdown) Samples() iter.Seq2[int, Amount] {
	samples, objects, space := b.Column(profile.Samples), b.Column(profile.AllocObjects), b.Column(profile.AllocSpace)
	if b.Metric == report.InuseSpace {
		objects, space = b.Column(profile.InuseObjects), b.column
	}
	sampledHeap := b.Period > 1 && b.Workload.HeapIterations == 0 && min(objects, space) >= 0
	return func(yield func(int, Amount) bool) {
		for sample := range b.Len() {
			a := Amount{Value: b.value(sample)}
			switch {
			case a.Value <= 0:
				continue
			case samples >= 0:
				a.Events = float64(b.Value(sample, samples))
			case b.Metric == report.CPU:
				a.Events = a.Value / periodOf(b.Profile).Seconds()
			case sampledHeap:
				n := float64(b.Value(sample, objects))
				a.Events = n * -math.Expm1(-float64(b.Value(sample, space))/max(n, 1)/float64(b.Period))
			}
			if !yield(sample, a) {
				return
			}
		}
	}
}

// Share returns a value's part of the total.
func (b *Breakdown) Share(value float64) float64 {
	if b.Total.Value <= 0 {
		return 0
	}
	return min(value/b.Total.Value, 1)
}

// ShareError returns half the width of the 95% interval of an amount's share.
func (b *Breakdown) ShareError(a Amount) float64 {
	if a.Events == 0 {
		return 0
	}
	share := b.Share(a.Value)
	return 1.96 * share * math.Sqrt(max(1-share, 1/(a.Events+1))/a.Events)
}

// Sum returns the value of the charges in the total that match.
func (b *Breakdown) Sum(match func(Charge) bool) (sum float64) {
	for id, c := range b.Charges {
		if c.Standing <= TestCode && match(c) {
			sum += b.Amounts[id].Value
		}
	}
	return sum
}

// Cumulative sums the samples that count into n buckets. A sample goes, once, into each bucket of each of the user's lines on its stack.
func (b *Breakdown) Cumulative(n int, bucketsOf func(*Line) []int) []float64 {
	sums, last := make([]float64, n), make([]int, n)
	for sample, amount := range b.Samples() {
		if !b.ChargeOf(sample).Counts() {
			continue
		}
		for f := range b.Frames(sample) {
			if f.Line == nil {
				continue
			}
			for _, bucket := range bucketsOf(f.Line) {
				if last[bucket] != sample+1 {
					sums[bucket], last[bucket] = sums[bucket]+amount.Value, sample+1
				}
			}
		}
	}
	return sums
}

// IsWait reports whether the metric is time spent waiting.
func (b *Breakdown) IsWait() bool {
	return b.Metric == report.Mutex || b.Metric == report.Block || b.Metric == report.Wall
}

// IsLevel reports whether the metric is what is held at one moment, which time does not add to.
func (b *Breakdown) IsLevel() bool {
	return b.Metric == report.InuseSpace || b.Metric == report.Goroutines
}

// IsActive reports whether a charge holds the program up. Most waiting is that of goroutines with nothing to do.
func (b *Breakdown) IsActive(c Charge) bool {
	switch {
	case c.Line == nil:
		return false
	case b.Metric == report.Goroutines:
		return c.Wait == ForLock || c.Wait == ForRoom || c.Wait == ForValue
	case !b.IsWait(), b.Metric == report.Mutex, c.Claim != nil && c.WaitsForReply():
		return true
	case b.Kind == profile.Wall && !c.Marks.Has(Parked):
		return c.Class != profile.ClassSyscall
	case c.Wait == ForLock || c.Wait == ForRoom:
		return b.Kind != profile.NetWait || b.Workload.Of(report.Block) == nil
	}
	return c.Wait == ForReply || c.Timed && (c.Wait == ForKernel || c.Wait == ForTime)
}

// IsTelling reports whether the shares are worth acting on.
func (b *Breakdown) IsTelling() bool {
	if b.IsWait() {
		return b.Weight*b.Share(b.Sum(b.IsActive)) >= HotShare
	}
	return b.Weight > 0 || b.Metric == report.CPU && b.Workload.IsBenchmark()
}

// Rate returns a time as so many seconds in each second of the profile's window, or false if that is not known.
func (b *Breakdown) Rate(seconds float64) (float64, bool) {
	window := b.Duration
	if cpu := b.Workload.Of(report.CPU); window == 0 && cpu != nil && b.Workload.Origin != record.FromFiles {
		window = cpu.Duration
	}
	if window <= 0 {
		return 0, false
	}
	return seconds / window.Seconds(), true
}

// CollectorShare returns the part of the CPU time that the collector spends outside the user's stacks.
func (b *Breakdown) CollectorShare() float64 {
	return b.Share(b.Sum(func(c Charge) bool { return c.Line == nil && c.Class == profile.ClassGC }))
}

// PerOp returns a value as the cost of one iteration of a benchmark, or zero.
func (b *Breakdown) PerOp(value float64) float64 {
	switch w := b.Workload; {
	case b.Metric == report.CPU:
		return b.Share(value) * w.PerOp["ns/op"] / 1e9
	case b.Kind != profile.Heap:
		return 0
	case b.Metric == report.AllocObjects && w.HeapIterations > 0:
		return value / float64(w.HeapIterations)
	case b.Metric == report.AllocObjects:
		return b.Share(value) * w.PerOp["allocs/op"]
	case w.HeapIterations > 0:
		// The exact profile is of a short run, in which a cache may still be filling.
		return min(value/float64(w.HeapIterations), b.Share(value)*w.PerOp["B/op"])
	default:
		return b.Share(value) * w.PerOp["B/op"]
	}
}
