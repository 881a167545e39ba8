package cause

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/trace"
)

// tail names those who held up the slowest requests. Each of its findings has the cause that fits the wait.
var tail = &Cause{Name: report.Sleep, Find: findTail}

const (
	// leastTail is the delay, in seconds, below which the slowest requests are not worth explaining.
	leastTail = 0.0005
	// leastTailShare keeps out the scheduler's noise, of which every tail has a little.
	leastTailShare = 0.1
)

// A delay is what one function added to the slowest requests, in one way.
type delay struct {
	delayKey
	seconds float64
	lines   map[*cost.Line]float64 // of the function
	inner   map[*cost.Line]float64 // the innermost of the user's lines, which may be in what the function calls
	waiters map[*cost.Line]float64
	doing   map[trace.State]float64
	callees cost.Shares // of the inner lines
	lockers cost.Shares // what the waiters were calling
	regions map[string]float64
}

type delayKey struct {
	fn    *cost.Func
	state trace.State
	other bool // it is not the request's own goroutine
}

func findTail(p *cost.Program, w *cost.Workload) (found []Scored) {
	l, recorded := w.Latency, w.Profile(profile.Tail)
	if l == nil || recorded == nil || l.Tail < max(leastTail, l.P50/2) {
		return nil
	}
	delays := delaysIn(p.Stacks(withAllocators(recorded, w)))
	for _, d := range delays {
		if share := min(d.seconds/l.Tail, 1); share >= leastTailShare {
			f := d.finding(p, l)
			f.Metric, f.Share, f.Costs = report.Tail, share, []report.Cost{{Metric: report.Tail, Share: share, Value: d.seconds, Unit: "sec"}}
			found = append(found, Scored{f, share * gravity(l, delays[0].state)})
		}
	}
	return found
}

// withAllocators divides the collector's part of a tail by the bytes allocated, if a heap profile shows those.
// A trace shows only who was made to help the collector, and that can be anyone who allocates at all.
func withAllocators(tail *profile.Profile, w *cost.Workload) *profile.Profile {
	allocs := w.Profile(profile.Heap)
	if snapshots := w.SnapshotsOf(profile.Heap); w.Origin == record.FromProgram && len(snapshots) > 1 {
		allocs, _ = profile.Since(snapshots[0], snapshots[len(snapshots)-1]) // without its start-up
	}
	if allocs == nil || allocs.Total(allocs.Column(profile.AllocSpace)) == 0 {
		return tail
	}
	rest := tail.Filter(func(sample int) bool {
		for f := range tail.Frames(sample) {
			if f.Name == "runtime.GC" {
				return true
			}
		}
		return tail.Labels(sample).Get(trace.StateLabel) != string(trace.Collector)
	})
	column := allocs.Column(profile.AllocSpace)
	perByte := float64(tail.Total(0)-rest.Total(0)) / float64(allocs.Total(column))
	b, labels := profile.NewBuilder(tail.Header), profile.NewLabels(trace.StateLabel, string(trace.Collector))
	for sample := range allocs.Len() {
		var stack []profile.LocationID
		for f, line := range allocs.Frames(sample) {
			stack = append(stack, b.Location(0, profile.Frame{Function: b.Function(*f), Line: int32(line)}))
		}
		b.AddLabeled(stack, labels, int64(perByte*float64(allocs.Value(sample, column))))
	}
	return profile.Join(rest, b.Profile())
}

// gravity ranks a tail among the other costs. One that is many times the median comes first, unless it is
// made of work: the CPU profile then has more to say about it.
func gravity(l *report.Latency, chiefly trace.State) float64 {
	const grave = 0.01 // seconds
	weight := min(l.Tail/(5*l.P50), l.Tail/grave, 1)
	if chiefly == trace.Running || chiefly == trace.Processor || chiefly == trace.Collector {
		return weight / 4
	}
	return 2 * weight
}

// delaysIn returns the delays that have a line of the user's, longest first.
func delaysIn(stacks *cost.Stacks) []*delay {
	all := map[delayKey]*delay{}
	for sample := range stacks.Len() {
		labels, seconds := stacks.Labels(sample), float64(stacks.Value(sample, 0))/1e9
		state := trace.State(labels.Get(trace.StateLabel))
		culprit, waiter := splitAt(slices.Collect(stacks.Frames(sample)), trace.Woke)
		inner, waits := firstHop(culprit), firstHop(waiter)
		blamed := inner
		if shared, _ := strconv.Atoi(labels.Get(trace.SharedLabel)); state == trace.Lock || state == trace.Send {
			// The function that holds the lock, or reads the channel, answers for what it calls meanwhile.
			blamed.Line = cmp.Or(firstHop(culprit[max(len(culprit)-shared, 0):]).Line, inner.Line)
		}
		key := delayKey{state: state, other: blamed.Line != nil}
		if !key.other {
			blamed, inner = waits, waits
		}
		// To be kept from a processor is never the fault of the one who is.
		if blamed.Line == nil || !key.other && (state == trace.Processor || state == trace.Pause) {
			continue
		}
		key.fn = blamed.Line.Func
		d := all[key]
		if d == nil {
			d = &delay{key, 0, map[*cost.Line]float64{}, map[*cost.Line]float64{}, map[*cost.Line]float64{}, map[trace.State]float64{}, cost.Shares{}, cost.Shares{}, map[string]float64{}}
			all[key] = d
		}
		d.seconds += seconds
		d.lines[blamed.Line] += seconds
		d.inner[inner.Line] += seconds
		d.callees[inner.Callee] += seconds
		d.doing[trace.State(labels.Get(trace.DoingLabel))] += seconds
		d.regions[labels.Get(trace.RegionLabel)] += seconds
		if key.other && waits.Line != nil {
			d.waiters[waits.Line] += seconds
			d.lockers[waits.Callee] += seconds
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b *delay) int {
		return cmp.Or(cmp.Compare(b.seconds, a.seconds), cmp.Compare(a.fn.FullName, b.fn.FullName))
	})
}

// splitAt returns the frames on either side of the one with a name. Without one, all come first.
func splitAt(frames []cost.Frame, name string) (inner, outer []cost.Frame) {
	if i := slices.IndexFunc(frames, func(f cost.Frame) bool { return f.Func.FullName == name }); i >= 0 {
		return frames[:i], frames[i+1:]
	}
	return frames, nil
}

// firstHop returns the innermost of the user's lines, which is nil if there is none.
func firstHop(frames []cost.Frame) (h cost.Hop) {
	for _, f := range frames {
		if f.Line != nil {
			return cost.Hop{Line: f.Line, Callee: h.Callee}
		}
		h.Callee = f.Func
	}
	return cost.Hop{}
}

// heaviestLines returns the lines by their weight, heaviest first.
func heaviestLines(weights map[*cost.Line]float64) []*cost.Line {
	return slices.SortedFunc(maps.Keys(weights), func(a, b *cost.Line) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), a.ID-b.ID) })
}

// heaviest returns the name that weighs most.
func heaviest[Name ~string](weights map[Name]float64) Name {
	return slices.MaxFunc(slices.Sorted(maps.Keys(weights)), func(a, b Name) int { return cmp.Compare(weights[a], weights[b]) })
}

func noted(at report.Location, note string, share float64) report.Location {
	at.Note, at.Share = note, share
	return at
}

func (d *delay) finding(p *cost.Program, l *report.Latency) (f report.Finding) {
	line, doing := heaviestLines(d.lines)[0], heaviest(d.doing)
	f.Place(p.Location(line, 0))
	call := ""
	if callees := d.callees.Heaviest(); len(callees) > 0 && !callees[0].InRuntime() && d.callees.Of(callees[0]) > 0.5 {
		call = " in " + callees[0].Short()
	}
	f.Cause, f.Summary, f.Advice = d.words(doing, call)
	f.Summary = "each of the slowest 1% of requests loses " + report.Amount(d.seconds, "sec") + " " + f.Summary
	if region := heaviest(d.regions); region != "" {
		f.Summary += fmt.Sprintf(", in the region %q", region)
	}
	if inner := heaviestLines(d.inner)[0]; inner != line {
		f.Related = append(f.Related, noted(p.Location(inner, 0), "where it is "+doing.Phrase(), d.inner[inner]/l.Tail))
	}
	for _, waiter := range heaviestLines(d.waiters)[:min(len(d.waiters), maxRelated/2)] {
		if share := d.waiters[waiter] / l.Tail; share >= MinShare && d.state != trace.Processor {
			f.Related = append(f.Related, noted(p.Location(waiter, 0), "where requests wait", share))
		}
	}
	return f
}

// words says what a delay is, given what its culprit was doing, and in which call.
func (d *delay) words(doing trace.State, call string) (cause report.Cause, summary, advice string) {
	meanwhile := doing.Phrase() + call
	switch lockers := d.lockers.Heaviest(); {
	case d.state == trace.Lock && len(lockers) > 0 && lockers[0].Package != "sync":
		return report.Contention, "waiting for a lock inside " + lockers[0].Short() + ", held for this line by a goroutine that is " + doing.Phrase(),
			"The library serves one of these calls at a time. Make fewer of them, by doing several items in each, or use several instances."
	case d.state == trace.Lock && d.other:
		return report.Contention, "waiting for a lock that is held here, while its holder is " + meanwhile,
			"Do that work outside the lock: prepare the new state first, and lock only to swap it in. If many requests each hold it briefly, split it into shards."
	case d.state == trace.Send && d.other:
		return report.Contention, "waiting for room in a channel, whose receiver is here, " + meanwhile,
			"The receiver is the limit: make it faster, let it work in batches, or run several. A larger buffer helps only if it stalls briefly, and keeps up otherwise."
	case d.state == trace.Receive && d.other:
		return causeOf(doing), "waiting for a goroutine that is here, " + meanwhile,
			"Shorten this work, give it a deadline, or run more goroutines that do it, so that one slow item does not hold up the others."
	case d.state == trace.Processor:
		return report.Compute, "waiting for a processor while this code runs",
			"Run fewer of these at once, so that a processor stays free for requests; make them cheaper; or give the process more cores and raise GOMAXPROCS."
	case d.state == trace.Collector && d.callees.Heaviest() != nil && d.callees.Heaviest()[0].Name == "GC":
		return report.Allocation, "to the garbage collections that this line asks for", "Leave it to the runtime when to collect. GOMEMLIMIT keeps the heap within a size."
	case d.state == trace.Collector:
		return report.Allocation, "to the garbage collector, for what this line allocates",
			"Allocate less here, by reusing the memory. If there is memory to spare, a higher GOGC makes cycles rarer: hone tune measures that."
	case d.state == trace.Pause:
		return report.Contention, "while this line stops the whole program" + call, "Call it less often. runtime/metrics gives the figures of ReadMemStats without a stop."
	}
	return causeOf(d.state), "here, " + d.state.Phrase() + call, ownAdvice[d.state]
}

var ownAdvice = map[trace.State]string{
	trace.Network: "The other end is slow at times. Give the call a deadline, cache its answers, or send a second request when the first is late.",
	trace.Syscall: "Move the call out of the request, or make it less often.",
	trace.Sleep:   "It waits for a timer. If that is a pause before a retry or a poll, wait for the event itself; if it is a timeout, see why nothing came in time.",
	trace.Running: "Some requests do far more work here than most: bound their size, or cache the result.",
	trace.Lock:    "None of your code was seen to hold the lock: look at the library that does.",
	trace.Send:    "None of your code was seen to receive: look at the library that does.",
	trace.Receive: "That goroutine is a library's. Give the wait a deadline, and see what the library waits for.",
}

func causeOf(state trace.State) report.Cause {
	causes := map[trace.State]report.Cause{trace.Network: report.RoundTrips, trace.Syscall: report.Syscalls, trace.Sleep: report.Sleep, trace.Running: report.Compute}
	return cmp.Or(causes[state], report.Contention)
}
