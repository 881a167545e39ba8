package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

// The shares of CPU time, or of running and waiting together, from which a resource is the limit.
const (
	gcBound         = 0.30
	kernelBound     = 0.35
	contentionBound = 0.30
	// idleCores is the use of the CPU, in cores, below which a process is idle.
	idleCores = 0.01
	// waitingCores is the same for a benchmark, which is never short of work.
	waitingCores = 0.2
)

// A mix divides a workload's time. With several workloads it is their mean.
type mix struct {
	collector, allocator, kernel, locks, scheduler float64 // shares of the CPU time
	uncontended                                    float64 // the part of locks for which nobody waits
	lockWait, netWait, asleep                      float64 // shares of running and waiting together
	foreign                                        float64 // the CPU time of goroutines that run none of the user's code
	cores                                          float64 // zero if unknown
}

func (m mix) gc() float64 { return m.collector + m.allocator }

func (m mix) contended() float64 { return m.locks - m.uncontended }

func (m mix) code() float64 { return max(1-m.gc()-m.kernel-m.locks-m.scheduler, 0) }

// addRun adds one of n runs to the mean.
func (m *mix) addRun(r *run, n float64) {
	cpu := r.gauge(report.CPU)
	var locking []int
	locks := 0.0
	for id, c := range cpu.charges {
		if c.standing == setup {
			continue
		}
		share := cpu.share(cpu.amounts[id].value) / n
		switch {
		case c.standing == overhead:
		case c.class == profile.ClassGC:
			m.collector += share
		case c.class == profile.ClassMalloc:
			m.allocator += share
		case c.class == profile.ClassLock, c.line != nil && c.use.cause == report.Contention:
			locks, locking = locks+share, append(locking, id)
		case c.class == profile.ClassScheduler, c.class == profile.ClassSleep:
			m.scheduler += share
		case c.class == profile.ClassSyscall:
			m.kernel += share
		case c.line == nil:
			m.foreign += share
		}
	}
	cores, _ := cpu.rate(cpu.total.value)
	m.cores += cores / n
	lockWait := r.waitShare(charge.waitsForLock)
	m.locks, m.lockWait = m.locks+locks, m.lockWait+lockWait/n
	if lockWait < minShare && !cpu.showsContention(locking) {
		m.uncontended += locks
	}
	m.netWait += r.waitShare(charge.waitsForReply) / n
	m.asleep += r.waitShare(charge.sleeps) / n
}

func (c charge) waitsForLock() bool { return c.use.cause == report.Contention && !c.waitsForReply() }

func (c charge) waitsForReply() bool {
	return c.use.isIO() || c.claim != nil && c.claim.cause == report.RoundTrips
}

func (c charge) sleeps() bool { return c.use == useSleep || c.use == useStandIn }

// waitShare returns the largest share that any of the run's profiles gives the matching waits.
func (r *run) waitShare(match func(charge) bool) float64 {
	largest := 0.0
	for _, g := range r.gauges {
		if !g.isWait() {
			continue
		}
		if share, known := g.waitShare(match); known {
			largest = max(largest, share)
		}
	}
	return largest
}

func (d *diagnosis) verdict() *report.Verdict {
	var sampled []*run
	for _, r := range d.runs {
		if r.cpu() != nil {
			sampled = append(sampled, r)
		}
	}
	if len(sampled) == 0 {
		return d.verdictWithoutCPU()
	}
	var m mix
	for _, r := range sampled {
		m.addRun(r, float64(len(sampled)))
	}
	v := &report.Verdict{}
	v.Bound, v.Summary = d.judge(m)
	if len(sampled) > 1 {
		v.Summary += fmt.Sprintf(" The shares are the mean of %d workloads.", len(sampled))
	} else if m.foreign >= 0.2 {
		v.Summary += fmt.Sprintf(" %s of the time is in goroutines that run none of your code%s.", percent(m.foreign), busiestForeign(sampled[0].cpu()))
	}
	for _, p := range []report.Portion{
		{Name: "code", Share: m.code()}, {Name: "collector", Share: m.collector}, {Name: "allocator", Share: m.allocator},
		{Name: "kernel", Share: m.kernel}, {Name: "locks", Share: m.locks}, {Name: "scheduler", Share: m.scheduler},
	} {
		if p.Share > 0 {
			v.Breakdown = append(v.Breakdown, p)
		}
	}
	return v
}

func (d *diagnosis) judge(m mix) (report.Bound, string) {
	switch {
	case m.cores > 0 && m.cores < idleCores && m.lockWait < contentionBound && m.netWait < 0.5:
		return report.BoundIdle, fmt.Sprintf("The process used only %s of one core, so no change to its code will be felt. Record it under load.", percent(m.cores))
	case m.gc() < 0.5 && m.lockWait >= contentionBound && m.lockWait > m.netWait:
		return report.BoundContention, fmt.Sprintf("Goroutines spend %s of their time waiting for each other, on locks or channels. More cores will not help until they share less.", percent(m.lockWait))
	case m.contended() >= contentionBound && m.contended() > m.gc():
		return report.BoundContention, fmt.Sprintf("Locks and channels take %s of the CPU time.", percent(m.locks))
	case m.kernel >= kernelBound && m.kernel >= m.gc():
		return report.BoundKernel, fmt.Sprintf("System calls take %s of the CPU time. Rewriting Go code will gain little: make fewer calls, or ask the kernel for less.", percent(m.kernel))
	case m.gc() >= gcBound:
		return report.BoundGC, d.describeGC(m)
	case m.netWait >= 0.5 && m.cores < 0.5:
		return report.BoundIdle, fmt.Sprintf("The program spends %s of its time waiting for replies, not computing. Fewer round trips will help; faster code will not.", percent(m.netWait))
	case m.asleep >= 0.5 && m.cores < 0.5:
		return report.BoundIdle, describeSleep(m.asleep)
	case m.scheduler >= 0.5 && m.cores > 0 && m.cores < 0.5:
		return report.BoundIdle, fmt.Sprintf("The process is mostly idle: %s of the little CPU time that it uses goes into sleeping and waking.", percent(m.scheduler))
	case m.scheduler+m.contended() >= 0.5:
		return report.BoundContention, fmt.Sprintf("%s of the CPU time goes into parking and waking goroutines, which hand each other very little work at a time.", percent(m.scheduler+m.locks))
	case m.uncontended >= contentionBound:
		return report.BoundCPU, fmt.Sprintf("Locks and channels take %s of the CPU time, but they are uncontended: that is the cost of using them so often, not of waiting.", percent(m.uncontended))
	}
	return report.BoundCPU, fmt.Sprintf("The program's code and its libraries take %s of the CPU time; allocation and collection take %s, and system calls %s.",
		percent(m.code()), percent(m.gc()), percent(m.kernel))
}

func describeSleep(share float64) string {
	return fmt.Sprintf("The benchmark spends %s of its time asleep or waiting for its test code, not computing. Fewer waits will help; faster code will not.", percent(share))
}

func (d *diagnosis) describeGC(m mix) string {
	summary := fmt.Sprintf("Allocation and garbage collection take %s of the CPU time.", percent(m.gc()))
	if slices.ContainsFunc(d.gauges(), func(g *gauge) bool { return g.Kind == profile.Heap && g.total.value > 0 }) {
		return summary + " The collector's time is charged to the lines that allocate: allocate less there."
	}
	d.warnf("no-heap-profile", "only an allocation profile shows whose garbage the collector works on: add one (/debug/pprof/allocs), or diagnose the service's URL")
	return summary + " With no allocation profile, the lines are ranked by their own time in the allocator."
}

// busiestForeign names the function at the root of most of the time that is not the user's.
func busiestForeign(cpu *gauge) string {
	values := map[string]float64{}
	for id, c := range cpu.charges {
		if c.line == nil && c.callee != nil && c.class >= profile.ClassMap && c.standing == counted {
			values[c.callee.name] += cpu.amounts[id].value
		}
	}
	if len(values) == 0 {
		return ""
	}
	return ", chiefly " + shortName(slices.MaxFunc(slices.Sorted(maps.Keys(values)), func(a, b string) int { return cmp.Compare(values[a], values[b]) }))
}

// verdictWithoutCPU judges a recording that has too few CPU samples, or none.
func (d *diagnosis) verdictWithoutCPU() *report.Verdict {
	var cpu *gauge
	for _, r := range d.runs {
		if share := r.waitShare(charge.waitsForLock); share >= 0.5 {
			return &report.Verdict{Bound: report.BoundContention, Summary: "Goroutines spend more time waiting for each other, on locks or channels, than running."}
		}
		if share := r.waitShare(charge.waitsForReply); share >= 0.5 {
			return &report.Verdict{Bound: report.BoundIdle, Summary: "The program spends more time waiting for replies than computing. Fewer round trips will help; faster code will not."}
		}
		if share := r.waitShare(charge.sleeps); share >= 0.5 {
			return &report.Verdict{Bound: report.BoundIdle, Summary: describeSleep(share)}
		}
		if wall := r.gauge(report.Wall); wall != nil && wall.Kind == profile.Wall && wall.total.events >= minSamples {
			return wallVerdict(wall)
		}
		if g := r.gauge(report.CPU); g != nil && (cpu == nil || g.total.events > cpu.total.events) {
			cpu = g
		}
	}
	if cpu == nil {
		return &report.Verdict{Bound: report.BoundUnknown, Summary: "There is no CPU profile, so hone cannot say what limits the program. Add one from the same period to weigh the findings against each other."}
	}
	if r := cpu.run; r.isBenchmark() && r.CPU > 0 && r.CPU.Seconds() < waitingCores*r.Wall.Seconds() {
		return &report.Verdict{Bound: report.BoundIdle, Summary: fmt.Sprintf("The benchmark ran for only %s of its time, and no profile shows what it waited for: it sleeps, or the machine is overloaded.", percent(r.CPU.Seconds()/r.Wall.Seconds()))}
	}
	samples := int(math.Round(cpu.total.events))
	advice := "record for longer, under load"
	if cpu.Duration > 0 && samples > 0 {
		advice = fmt.Sprintf("at this load, record for %s to get %d", formatSeconds(math.Ceil(cpu.Duration.Seconds()*goodSamples/float64(samples))), goodSamples)
	}
	d.warnf("few-samples", "the CPU profile has %s, too few to rank: %s", plural(samples, "sample"), advice)
	worked := cpu.sum(func(c charge) bool {
		return c.line != nil || c.class != profile.ClassScheduler && c.class != profile.ClassSleep && c.class != profile.ClassNoStack
	})
	if worked == 0 && cpu.Duration.Seconds() >= 0.9 && (samples == 0 || cpu.run.Origin != record.FromFiles) {
		return &report.Verdict{Bound: report.BoundIdle, Summary: fmt.Sprintf("The process did no work in %s. Record it under load.", formatSeconds(cpu.Duration.Seconds()))}
	}
	return &report.Verdict{Bound: report.BoundUnknown, Summary: fmt.Sprintf("The CPU profile holds only %s (%s), so any share read from it would be chance: %s.",
		plural(samples, "sample"), formatSeconds(cpu.total.value), advice)}
}

func wallVerdict(wall *gauge) *report.Verdict {
	running, known := wall.rate(wall.sum(func(c charge) bool { return !c.parked && c.class != profile.ClassSyscall }))
	parked := wall.share(wall.sum(func(c charge) bool { return c.parked || c.class == profile.ClassSyscall }))
	if known && running >= 0.5 || !known && parked < 0.5 {
		return &report.Verdict{Bound: report.BoundCPU, Summary: "At most moments of this wall-clock profile a goroutine was running. A CPU profile would show the collector's part too."}
	}
	return &report.Verdict{Bound: report.BoundIdle, Summary: fmt.Sprintf("In this wall-clock profile, goroutines spend %.1f%% of their time waiting, nearly all of it for work to arrive.", 100*parked)}
}
