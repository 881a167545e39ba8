// Package verdict says which resource limits a program.
package verdict

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hone/hone/internal/diagnose/cost"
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
	// quietLoad is the number of goroutines, running or waiting for a lock, below which sharing limits nothing, whatever its share.
	quietLoad = 0.25
)

// A mix divides a workload's time. With several workloads it is their mean.
type mix struct {
	collector, allocator, kernel, locks, scheduler float64 // shares of the CPU time
	uncontended                                    float64 // the part of locks for which nobody waits
	lockWait, netWait, asleep                      float64 // shares of running and waiting together
	foreign                                        float64 // the CPU time of goroutines that run none of the user's code
	cores                                          float64 // zero if unknown
	busy                                           bool    // some workload is not quiet
}

func (m mix) gc() float64 { return m.collector + m.allocator }

func (m mix) contended() float64 { return m.locks - m.uncontended }

func (m mix) code() float64 { return max(1-m.gc()-m.kernel-m.locks-m.scheduler, 0) }

// add adds one of n workloads to the mean.
func (m *mix) add(w *cost.Workload, n float64) {
	cpu := w.Of(report.CPU)
	locking := cost.Selection{Breakdown: cpu}
	locks := 0.0
	for id, c := range cpu.Charges {
		if c.Standing == cost.Setup {
			continue
		}
		share := cpu.Share(cpu.Amounts[id].Value) / n
		switch {
		case c.Standing == cost.Overhead:
		case c.Class == profile.ClassGC:
			m.collector += share
		case c.Class == profile.ClassMalloc:
			m.allocator += share
		case c.Class == profile.ClassLock, c.Line != nil && c.Cause == report.Contention:
			locks, locking.IDs = locks+share, append(locking.IDs, id)
		case c.Class == profile.ClassScheduler, c.Class == profile.ClassSleep:
			m.scheduler += share
		case c.Class == profile.ClassSyscall:
			m.kernel += share
		case c.Line == nil:
			m.foreign += share
		}
	}
	cores, _ := cpu.Rate(cpu.Total.Value)
	m.cores, m.busy = m.cores+cores/n, m.busy || !isQuiet(w)
	lockWait := w.WaitShare(waitsForLock)
	m.locks, m.lockWait = m.locks+locks, m.lockWait+lockWait/n
	if lockWait < cost.HotShare && !locking.ShowsContention() {
		m.uncontended += locks
	}
	m.netWait += w.WaitShare(cost.Charge.WaitsForReply) / n
	m.asleep += w.WaitShare(sleeps) / n
}

// isQuiet reports whether a process is known to be short of work, which a benchmark never is.
func isQuiet(w *cost.Workload) bool {
	cpu := w.Of(report.CPU)
	if cpu == nil || w.IsBenchmark() {
		return false
	}
	cores, known := cpu.Rate(cpu.Total.Value)
	return known && cores+w.Waiting(waitsForLock) < quietLoad
}

func waitsForLock(c cost.Charge) bool { return c.Cause == report.Contention && !c.WaitsForReply() }

func sleeps(c cost.Charge) bool { return c.Wait == cost.ForTime }

// A judge gives one verdict on some workloads.
type judge struct {
	workloads []*cost.Workload
	warnf     func(code, format string, args ...any)
}

func (d judge) verdict() *report.Verdict {
	var sampled []*cost.Workload
	for _, w := range d.workloads {
		if w.Sampled() != nil {
			sampled = append(sampled, w)
		}
	}
	if len(sampled) == 0 {
		return d.withoutCPU()
	}
	var m mix
	for _, w := range sampled {
		m.add(w, float64(len(sampled)))
	}
	v := &report.Verdict{}
	v.Bound, v.Summary = d.bound(m)
	if len(sampled) > 1 {
		v.Summary += fmt.Sprintf(" The shares are the mean of %d workloads.", len(sampled))
	} else if m.foreign >= 0.2 {
		v.Summary += fmt.Sprintf(" %s of the time is in goroutines that run none of your code%s.", report.Percent(m.foreign), busiestForeign(sampled[0].Sampled()))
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

func (d judge) bound(m mix) (report.Bound, string) {
	waits := m.gc() < 0.5 && m.lockWait >= contentionBound && m.lockWait > m.netWait
	spins := m.contended() >= contentionBound && m.contended() > m.gc()
	wakes := m.scheduler+m.contended() >= 0.5
	switch {
	case m.cores > 0 && m.cores < idleCores && m.lockWait < contentionBound && m.netWait < 0.5:
		return report.BoundIdle, fmt.Sprintf("The process used only %s of one core, so no change to its code will be felt. Record it under load.", report.Percent(m.cores))
	case m.busy && waits:
		return report.BoundContention, fmt.Sprintf("Goroutines spend %s of their time waiting for each other, on locks or channels. More cores will not help until they share less.", report.Percent(m.lockWait))
	case m.busy && spins:
		return report.BoundContention, fmt.Sprintf("Locks and channels take %s of the CPU time.", report.Percent(m.locks))
	case m.kernel >= kernelBound && m.kernel >= m.gc():
		return report.BoundKernel, fmt.Sprintf("System calls take %s of the CPU time. Faster Go code cannot save that: make fewer calls, or ask the kernel for less.", report.Percent(m.kernel))
	case m.gc() >= gcBound:
		return report.BoundGC, d.describeGC(m)
	case m.netWait >= 0.5 && m.cores < 0.5:
		return report.BoundIdle, fmt.Sprintf("The program spends %s of its time waiting for replies, not computing. Fewer round trips will help; faster code will not.", report.Percent(m.netWait))
	case m.asleep >= 0.5 && m.cores < 0.5:
		return report.BoundIdle, describeSleep(m.asleep)
	case m.scheduler >= 0.5 && m.cores > 0 && m.cores < 0.5:
		return report.BoundIdle, fmt.Sprintf("The process is mostly idle: %s of the little CPU time that it uses goes into sleeping and waking.", report.Percent(m.scheduler))
	case !m.busy && (waits || spins || wakes):
		return report.BoundIdle, fmt.Sprintf("The process used %s of one core. Its goroutines hold each other up now and then, but too seldom to limit it at this load.", report.Percent(m.cores))
	case wakes:
		return report.BoundContention, fmt.Sprintf("%s of the CPU time goes into parking and waking goroutines. That comes of handing over very little work at a time, or of frequent collections.", report.Percent(m.scheduler+m.locks))
	case m.uncontended >= contentionBound:
		return report.BoundCPU, fmt.Sprintf("Locks and channels take %s of the CPU time, but next to nobody waits for them: that is the cost of using them so often, not of waiting.", report.Percent(m.uncontended))
	}
	other, share := "system calls", m.kernel
	if m.locks > share {
		other, share = "locks and channels", m.locks
	}
	if m.scheduler > share {
		other, share = "the scheduler", m.scheduler
	}
	return report.BoundCPU, fmt.Sprintf("The program's code and its libraries take %s of the CPU time; allocation and collection take %s, and %s %s.",
		report.Percent(m.code()), report.Percent(m.gc()), other, report.Percent(share))
}

func describeSleep(share float64) string {
	return fmt.Sprintf("The benchmark spends %s of its time asleep or waiting for its test code, not computing. Fewer waits will help; faster code will not.", report.Percent(share))
}

func (d judge) describeGC(m mix) string {
	summary := fmt.Sprintf("Allocation and garbage collection take %s of the CPU time.", report.Percent(m.gc()))
	if slices.ContainsFunc(d.workloads, hasHeap) {
		return summary + " The collector's time is charged to the lines that allocate: allocate less there."
	}
	d.warnf("no-heap-profile", "only an allocation profile shows whose garbage the collector works on: add one (/debug/pprof/allocs), or diagnose the service's URL")
	return summary + " With no allocation profile, the lines are ranked by their own time in the allocator."
}

// busiestForeign names the function at the root of most of the time that is not the user's.
func busiestForeign(cpu *cost.Breakdown) string {
	values := cost.Shares{}
	for id, c := range cpu.Charges {
		if c.Line == nil && c.Callee != nil && c.Class >= profile.ClassMap && c.Standing == cost.Counted {
			values[c.Callee] += cpu.Amounts[id].Value
		}
	}
	if len(values) == 0 {
		return ""
	}
	return ", chiefly " + values.Heaviest()[0].Short()
}

// withoutCPU judges a recording that has too few CPU samples, or none.
func (d judge) withoutCPU() *report.Verdict {
	var cpu *cost.Breakdown
	for _, w := range d.workloads {
		if share := w.WaitShare(waitsForLock); share >= 0.5 && !isQuiet(w) {
			return &report.Verdict{Bound: report.BoundContention, Summary: "Goroutines spend more time waiting for each other, on locks or channels, than running."}
		}
		if share := w.WaitShare(cost.Charge.WaitsForReply); share >= 0.5 {
			return &report.Verdict{Bound: report.BoundIdle, Summary: "The program spends more time waiting for replies than computing. Fewer round trips will help; faster code will not."}
		}
		if share := w.WaitShare(sleeps); share >= 0.5 {
			return &report.Verdict{Bound: report.BoundIdle, Summary: describeSleep(share)}
		}
		if wall := w.Of(report.Wall); wall != nil && wall.Kind == profile.Wall && wall.Total.Events >= cost.MinSamples {
			return wallVerdict(wall)
		}
		if b := w.Of(report.CPU); b != nil && (cpu == nil || b.Total.Events > cpu.Total.Events) {
			cpu = b
		}
	}
	if cpu == nil {
		return &report.Verdict{Bound: report.BoundUnknown, Summary: "There is no CPU profile, so hone cannot say what limits the program. Add one from the same period to weigh the findings against each other."}
	}
	if w := cpu.Workload; w.IsBenchmark() && w.CPU > 0 && w.CPU.Seconds() < waitingCores*w.Wall.Seconds() {
		return &report.Verdict{Bound: report.BoundIdle, Summary: fmt.Sprintf("The benchmark ran for only %s of its time, and no profile shows what it waited for: it sleeps, or the machine is overloaded.", report.Percent(w.CPU.Seconds()/w.Wall.Seconds()))}
	}
	samples := int(math.Round(cpu.Total.Events))
	advice := "record for longer, under load"
	if cpu.Duration > 0 && samples > 0 {
		advice = fmt.Sprintf("at this load, record for %s to get %d", (cpu.Duration*cost.GoodSamples/time.Duration(samples) + time.Second - 1).Truncate(time.Second), cost.GoodSamples)
	}
	d.warnf("few-samples", "the CPU profile has %s, too few to rank: %s", report.Count(samples, "sample"), advice)
	worked := cpu.Sum(func(c cost.Charge) bool {
		return c.Line != nil || c.Class != profile.ClassScheduler && c.Class != profile.ClassSleep && c.Class != profile.ClassNoStack
	})
	if worked == 0 && cpu.Duration.Seconds() >= 0.9 && (samples == 0 || cpu.Workload.Origin != record.FromFiles) {
		return &report.Verdict{Bound: report.BoundIdle, Summary: fmt.Sprintf("The process did no work in %s. Record it under load.", report.Amount(cpu.Duration.Seconds(), "sec"))}
	}
	return &report.Verdict{Bound: report.BoundUnknown, Summary: fmt.Sprintf("The CPU profile holds only %s (%s), so any share read from it would be chance: %s.",
		report.Count(samples, "sample"), report.Amount(cpu.Total.Value, "sec"), advice)}
}

func wallVerdict(wall *cost.Breakdown) *report.Verdict {
	running, known := wall.Rate(wall.Sum(func(c cost.Charge) bool { return !c.Marks.Has(cost.Parked) && c.Class != profile.ClassSyscall }))
	parked := wall.Share(wall.Sum(func(c cost.Charge) bool { return c.Marks.Has(cost.Parked) || c.Class == profile.ClassSyscall }))
	if known && running >= 0.5 || !known && parked < 0.5 {
		return &report.Verdict{Bound: report.BoundCPU, Summary: "At most moments of this wall-clock profile a goroutine was running. A CPU profile would show the collector's part too."}
	}
	return &report.Verdict{Bound: report.BoundIdle, Summary: fmt.Sprintf("In this wall-clock profile, goroutines spend %.1f%% of their time waiting, nearly all of it for work to arrive.", 100*parked)}
}

func hasHeap(w *cost.Workload) bool {
	return slices.ContainsFunc(w.Breakdowns, func(b *cost.Breakdown) bool { return b.Kind == profile.Heap && b.Total.Value > 0 })
}
