package diagnose

import (
	"math"
	"slices"
	"time"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

// A run is one workload, with its profiles attributed.
type run struct {
	*record.Workload
	ledgers []*ledger
	gauges  []*gauge
	// perAllocator is the collector's part of the CPU time for each second that a line spends
	// in the allocator. It is set only where there is no heap profile to divide that part by.
	perAllocator float64
}

// A gauge reads one metric from a ledger.
type gauge struct {
	*ledger
	run    *run
	metric report.Metric
	column int
	scale  float64 // turns the column's values into the unit of the metric

	amounts []amount // by charge
	total   amount   // without set-up
	// weight is the part of the workload's time that the whole of the metric stands for. It makes shares of different metrics comparable.
	weight float64
}

// An amount is a cost, and the number of samples behind it.
type amount struct{ value, events float64 }

func (a *amount) add(b amount) { a.value, a.events = a.value+b.value, a.events+b.events }

// isChance reports whether an amount rests on too few samples to be reported.
func (a amount) isChance() bool { return a.events > 0 && a.events < 3 }

const (
	// minSamples is the fewest CPU samples from which anything is ranked. With that many, a share of a half is known to within 18 points.
	minSamples = 30
	// minBenchmarkSamples is the same for a benchmark, which does one thing throughout, and gets few samples on a busy machine.
	minBenchmarkSamples = 10
	// goodSamples gives every share to within 5 points.
	goodSamples = 400
)

func (a *atlas) newRun(w *record.Workload) *run {
	r := &run{Workload: w}
	add := func(p *profile.Profile, metrics ...report.Metric) {
		if p == nil {
			return
		}
		l := a.newLedger(a.view(p), r.isBenchmark())
		r.ledgers = append(r.ledgers, l)
		for _, metric := range metrics {
			if column := columnOf(p, metric); column >= 0 {
				r.gauges = append(r.gauges, &gauge{ledger: l, run: r, metric: metric, column: column, scale: scaleOf(p, column)})
			}
		}
	}
	add(w.Profile(profile.CPU), report.CPU)
	switch {
	case w.Origin == record.FromFiles || w.Origin == record.FromLive || w.Origin == record.FromPyroscope:
		add(w.Profile(profile.Heap), report.AllocObjects, report.AllocSpace, report.InuseSpace)
	case r.allocates():
		add(w.Profile(profile.Heap), report.AllocObjects, report.AllocSpace)
	}
	add(w.Profile(profile.Mutex), report.Mutex)
	add(w.Profile(profile.Block), report.Block)
	add(waitsOf(w), report.Wall)
	add(w.Profile(profile.Goroutine), report.Goroutines)
	r.read()
	return r
}

func (r *run) isBenchmark() bool { return r.Origin == record.FromBenchmark }

// allocates reports whether there is allocation to explain. What a benchmark that reports none has in its heap profile happened once.
func (r *run) allocates() bool {
	bytes, measured := r.PerOp["B/op"]
	return !measured || bytes > 0 || r.PerOp["allocs/op"] > 0
}

// label names the run in a finding. Only benchmarks need it, as only they come several at a time.
func (r *run) label() string {
	if r.isBenchmark() {
		return r.Name
	}
	return ""
}

// waitsOf returns a workload's wall-clock profile, or else all the waits of its execution trace as one.
func waitsOf(w *record.Workload) *profile.Profile {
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

func columnOf(p *profile.Profile, metric report.Metric) int {
	switch metric {
	case report.AllocObjects, report.AllocSpace, report.InuseSpace:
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

func unitOf(metric report.Metric) string {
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

// read sums the samples by charge. It is called again once claims have moved some of them.
func (r *run) read() {
	for _, g := range r.gauges {
		g.read()
	}
	r.weigh()
}

func (g *gauge) read() {
	g.amounts, g.total = make([]amount, len(g.charges)), amount{}
	events := g.eventCounter()
	for sample, id := range g.chargeOf {
		if value := g.value(sample); value > 0 {
			g.amounts[id].add(amount{value, events(sample, value)})
		}
	}
	for id, c := range g.charges {
		// Goroutines that are none of the user's wait all the time. Where hone chose to record waits, they are left out.
		bystander := g.isWait() && (g.run.isBenchmark() || g.Kind == profile.NetWait) && (c.standing != counted || !g.isActive(c))
		if c.standing != setup && (c.standing != overhead || g.run.Origin == record.FromFiles) && !bystander {
			g.total.add(g.amounts[id])
		}
	}
}

func (g *gauge) value(sample int) float64 { return float64(g.Value(sample, g.column)) * g.scale }

// eventCounter returns a function that says how many sampling events lie behind a sample. It says zero where all were counted.
func (g *gauge) eventCounter() func(sample int, value float64) float64 {
	samples, objects, space := g.Column(profile.Samples), g.Column(profile.AllocObjects), g.Column(profile.AllocSpace)
	if g.metric == report.InuseSpace {
		objects, space = g.Column(profile.InuseObjects), g.column
	}
	switch {
	case samples >= 0:
		return func(sample int, _ float64) float64 { return float64(g.Value(sample, samples)) }
	case g.metric == report.CPU:
		return func(_ int, value float64) float64 { return value / periodOf(g.Profile).Seconds() }
	case g.Kind == profile.Heap && g.Period > 1 && g.run.HeapIterations == 0 && objects >= 0 && space >= 0:
		return func(sample int, _ float64) float64 {
			n := float64(g.Value(sample, objects))
			return n * -math.Expm1(-float64(g.Value(sample, space))/max(n, 1)/float64(g.Period))
		}
	}
	return func(int, float64) float64 { return 0 }
}

func (g *gauge) share(value float64) float64 {
	if g.total.value <= 0 {
		return 0
	}
	return min(value/g.total.value, 1)
}

// shareError returns half the width of the 95% interval of an amount's share.
func (g *gauge) shareError(a amount) float64 {
	if a.events == 0 {
		return 0
	}
	share := g.share(a.value)
	return 1.96 * share * math.Sqrt(max(1-share, 1/(a.events+1))/a.events)
}

// sum returns the value of the charges in the total that match.
func (g *gauge) sum(match func(charge) bool) float64 {
	sum := 0.0
	for id, c := range g.charges {
		if c.standing <= testCode && match(c) {
			sum += g.amounts[id].value
		}
	}
	return sum
}

func (g *gauge) isWait() bool {
	return g.metric == report.Mutex || g.metric == report.Block || g.metric == report.Wall
}

// isActive reports whether a charge holds the program up. Most waiting is that of goroutines with nothing to do.
func (g *gauge) isActive(c charge) bool {
	switch {
	case c.line == nil:
		return false
	case g.metric == report.Goroutines:
		return c.use == useLock || c.use == useSend || c.use == useReceive
	case !g.isWait() || g.metric == report.Mutex || c.claim != nil && c.waitsForReply():
		return true
	case g.Kind == profile.Wall && !c.parked:
		return c.class != profile.ClassSyscall
	case c.use == useLock || c.use == useSend:
		return g.Kind != profile.NetWait || g.run.gauge(report.Block) == nil
	}
	return c.use == useClient || c.timed && (c.use.isIO() || c.sleeps())
}

func (r *run) gauge(metric report.Metric) *gauge {
	if i := slices.IndexFunc(r.gauges, func(g *gauge) bool { return g.metric == metric }); i >= 0 {
		return r.gauges[i]
	}
	return nil
}

// cpu returns the run's CPU gauge if it has enough samples to rank by.
func (r *run) cpu() *gauge {
	if g := r.gauge(report.CPU); g != nil && (g.total.events >= minSamples || r.isBenchmark() && g.total.events >= minBenchmarkSamples) {
		return g
	}
	return nil
}

// rate returns a time as so many seconds in each second of the gauge's window, or false if that is not known.
func (g *gauge) rate(seconds float64) (float64, bool) {
	window := g.Duration
	if cpu := g.run.gauge(report.CPU); window == 0 && cpu != nil && g.run.Origin != record.FromFiles {
		window = cpu.Duration
	}
	if window <= 0 {
		return 0, false
	}
	return seconds / window.Seconds(), true
}

// waitShare returns the part of the workload's time, running or held up, that the matching waits take.
func (g *gauge) waitShare(match func(charge) bool) (float64, bool) {
	waiting, known := g.rate(g.sum(func(c charge) bool { return c.standing == counted && g.isActive(c) && match(c) }))
	running := 1.0
	if cpu := g.run.gauge(report.CPU); cpu != nil {
		if rate, ok := cpu.rate(cpu.total.value); ok {
			running = max(rate, 0.05)
		}
	}
	return waiting / (waiting + running), known
}

func (c charge) allocates() bool { return c.line != nil && c.class <= profile.ClassMalloc }

// collectorShare returns the part of the CPU time that the collector spends outside the user's stacks.
func (g *gauge) collectorShare() float64 {
	return g.share(g.sum(func(c charge) bool { return c.line == nil && c.class == profile.ClassGC }))
}

func (r *run) weigh() {
	cpu := r.cpu()
	// The collector's time is charged to lines by their share of allocation: half by objects, half by bytes.
	// The floor keeps allocation in view where the CPU profile is too short to show the collector.
	allocation := 1.0
	if cpu != nil {
		allocation = max(cpu.collectorShare(), 0.1)
		if allocating := cpu.sum(charge.allocates); r.gauge(report.AllocObjects) == nil && cpu.share(allocating) >= minShare {
			r.perAllocator = cpu.collectorShare() / allocating
		}
	} else if r.isBenchmark() {
		allocation = max(1-r.waitShare(func(charge) bool { return true }), 0.1) // it can only cost what is not spent waiting
	}
	for _, g := range r.gauges {
		switch g.metric {
		case report.CPU:
			if g == cpu {
				g.weight = 1
			}
		case report.AllocObjects, report.AllocSpace:
			g.weight = allocation / 2
		case report.InuseSpace:
			g.weight = allocation / 4
		case report.Goroutines:
			if len(r.gauges) == 1 {
				g.weight = 1
			}
		default:
			active := g.share(g.sum(func(c charge) bool { return c.standing == counted && g.isActive(c) }))
			share, known := g.waitShare(func(charge) bool { return true })
			if !known || cpu == nil && !r.isBenchmark() {
				share = 0.5
			}
			g.weight = share / max(active, 1e-9)
		}
	}
}

// perOp returns a value as the cost of one iteration of a benchmark, or zero.
func (g *gauge) perOp(value float64) float64 {
	switch r := g.run; {
	case g.metric == report.CPU:
		return g.share(value) * r.PerOp["ns/op"] / 1e9
	case g.Kind != profile.Heap:
		return 0
	case r.HeapIterations > 0:
		return value / float64(r.HeapIterations)
	case g.metric == report.AllocObjects:
		return g.share(value) * r.PerOp["allocs/op"]
	default:
		return g.share(value) * r.PerOp["B/op"]
	}
}
