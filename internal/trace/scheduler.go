package trace

import (
	"strings"
	"time"

	xtrace "golang.org/x/exp/trace"
)

// A State is what a goroutine does for a while. The values are stored in recordings.
type State string

// The states.
const (
	Running   State = "running"
	Processor State = "processor" // ready to run
	Lock      State = "lock"
	Send      State = "send"    // on a full channel
	Receive   State = "receive" // or any other wait for another goroutine's signal
	Collector State = "gc"      // assisting the collector, or stopped for it
	Pause     State = "pause"   // stopped with the whole world, for another reason
	Syscall   State = "syscall"
	Network   State = "network"
	Sleep     State = "sleep"
)

var statePhrases = map[State]string{
	Running:   "running",
	Processor: "waiting for a processor",
	Lock:      "waiting for a lock",
	Send:      "waiting for room in a channel",
	Receive:   "waiting for another goroutine",
	Collector: "in the garbage collector's assists and pauses",
	Pause:     "stopped with the whole program",
	Syscall:   "in a system call",
	Network:   "waiting on the network",
	Sleep:     "asleep",
}

// Phrase returns the words that follow "it spent a second".
func (s State) Phrase() string { return statePhrases[s] }

// stateOf reads the reason that the runtime gives for a wait.
func stateOf(reason string, at *stack) State {
	switch {
	case reason == "network":
		return Network
	case reason == "sleep":
		return Sleep
	case reason == "chan send":
		return Send
	case reason == "sync" && at != nil && at.locker != nil:
		return Lock
	case reason == "preempted", strings.Contains(reason, "GC"): // the collector preempts a goroutine to scan its stack
		return Collector
	case reason == "sync" && at.has("runtime.gcStart"):
		return Collector
	}
	return Receive
}

// A goroutine is one that exists at this point of the trace.
type goroutine struct {
	current span
	reason  string // for which it waits
	history history
	origin  *stack // the nearest stack outside the standard library that led to its start
	assist  *stack // where it began to assist the collector, while it does
	worker  bool   // of the collector

	open    []*request // which its time counts for
	regions []region
	conn    connection
}

// A scheduler follows the goroutines and processors of one trace.
type scheduler struct {
	*Analysis
	began, now xtrace.Time
	goroutines map[xtrace.GoID]*goroutine
	processors map[xtrace.ProcID]*history
	tasks      map[xtrace.TaskID]*request
	pause      span
	spare      [][]piece // of finished requests, for the next to use
}

func newScheduler(a *Analysis) *scheduler {
	return &scheduler{Analysis: a, goroutines: map[xtrace.GoID]*goroutine{}, processors: map[xtrace.ProcID]*history{}, tasks: map[xtrace.TaskID]*request{}}
}

func (s *scheduler) handle(e *xtrace.Event) {
	if s.now = e.Time(); s.began == 0 {
		s.began = s.now
	}
	kind := e.Kind()
	if kind == xtrace.EventStateTransition {
		if change := e.StateTransition(); change.Resource.Kind == xtrace.ResourceGoroutine {
			s.transition(e, change)
		}
		return
	}
	g := s.goroutines[e.Goroutine()]
	if g == nil {
		return
	}
	switch kind {
	case xtrace.EventStackSample:
		if g.current.state == Running {
			g.current.at = s.stacks.of(e.Stack())
		}
	case xtrace.EventLabel:
		g.worker = strings.HasPrefix(e.Label().Label, "GC ")
	case xtrace.EventRangeBegin, xtrace.EventRangeEnd:
		s.rangeEvent(e, g)
	case xtrace.EventTaskBegin, xtrace.EventTaskEnd:
		s.taskEvent(e, g)
	case xtrace.EventRegionBegin, xtrace.EventRegionEnd:
		s.regionEvent(e, g)
	}
}

func (s *scheduler) transition(e *xtrace.Event, change xtrace.StateTransition) {
	from, to := change.Goroutine()
	if from == to {
		return // each part of the trace restates every goroutine
	}
	id, at := change.Resource.Goroutine(), s.stacks.of(change.Stack)
	g := s.goroutines[id]
	switch {
	case g == nil:
		g = &goroutine{current: span{start: s.now}}
		s.goroutines[id] = g
		if from == xtrace.GoNotExist {
			s.created(g, at, s.goroutines[e.Goroutine()], s.stacks.of(e.Stack()))
		}
	case from == xtrace.GoWaiting:
		s.endSpan(e, g, s.goroutines[e.Goroutine()], s.stacks.of(e.Stack()))
	default:
		// Only a goroutine that is preempted or yields shows where it was computing.
		if to == xtrace.GoRunnable && from == xtrace.GoRunning {
			g.current.at = at
		}
		s.endSpan(e, g, nil, at)
	}
	g.current.at, g.reason = at, change.Reason
	switch to {
	case xtrace.GoRunning:
		g.current.state, g.current.at = Running, nil
	case xtrace.GoRunnable:
		g.current.state = Processor
	case xtrace.GoSyscall:
		g.current.state = Syscall
	case xtrace.GoWaiting:
		g.current.state = stateOf(change.Reason, at)
	case xtrace.GoNotExist:
		delete(s.goroutines, id)
	}
	if from == xtrace.GoUndetermined {
		g.reason = began
	}
	s.followHTTP(g, from, to, at)
}

// began is the reason of a wait that began before the trace.
const began = "before the trace"

// endSpan ends what g is doing now, and starts more of the same. If that was a wait, waker ended it, from the stack
// woke. Otherwise woke is where g has got to, if that is known.
func (s *scheduler) endSpan(e *xtrace.Event, g, waker *goroutine, woke *stack) {
	ended := g.current
	ended.end, g.current.start = s.now, s.now
	s.waits.add(ended, g.reason)
	if ended.state == Running {
		if g.assist != nil || g.worker {
			ended.state, ended.at = Collector, g.assist
		}
		if g.assist != nil && !g.assist.profiling {
			s.collector.assists[g.assist] += ended.length().Seconds()
		}
		if ended.length() >= shortest {
			s.processor(e.Proc()).add(ended.placedAt(woke))
		}
	}
	if ended.length() >= shortest {
		ended.pieces = s.explain(ended, e.Proc(), waker, woke)
		g.history.add(ended)
	}
	for _, r := range g.open {
		r.add(ended, g.region())
	}
}

func (s *scheduler) processor(id xtrace.ProcID) *history {
	h := s.processors[id]
	if h == nil {
		h = new(history)
		s.processors[id] = h
	}
	return h
}

func (s *scheduler) rangeEvent(e *xtrace.Event, g *goroutine) {
	name, begins := e.Range().Name, e.Kind() == xtrace.EventRangeBegin
	switch {
	case name == "GC mark assist":
		s.endSpan(e, g, nil, nil)
		if g.assist = nil; begins {
			g.assist = s.stacks.of(e.Stack())
		}
	case name == "GC concurrent mark phase" && begins:
		s.collector.started(s.stacks.of(e.Stack()))
	case strings.HasPrefix(name, "stop-the-world") && begins:
		s.pause = span{start: s.now, state: Pause, at: s.stacks.of(e.Stack())}
		if strings.Contains(name, "(GC ") {
			s.pause.state = Collector
		}
	case strings.HasPrefix(name, "stop-the-world") && s.pause.start != 0:
		s.pause.end = s.now
		for _, p := range s.processors {
			p.add(s.pause)
		}
	}
}

// A span is a time during which a goroutine did one thing.
type span struct {
	start, end xtrace.Time
	state      State
	at         *stack
	pieces     []piece // what a wait was for; nil if it explains itself
}

func (s span) length() time.Duration { return s.end.Sub(s.start) }

// placedAt returns the span with a stack, if it has none.
func (s span) placedAt(at *stack) span {
	if s.at == nil {
		s.at = at
	}
	return s
}

// shortest is the least span that is remembered and explained. Most are shorter, and explain nothing.
const shortest = 30 * time.Microsecond

// A history holds the last few spans of a goroutine or a processor, oldest first.
type history struct{ spans []span }

func (h *history) add(s span) {
	const kept = 16
	if len(h.spans) == kept {
		h.spans = h.spans[:copy(h.spans, h.spans[kept/4:])]
	}
	h.spans = append(h.spans, s)
}
