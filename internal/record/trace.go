package record

import (
	"bytes"
	"io"
	"strings"

	"golang.org/x/exp/trace"

	"github.com/hone/hone/internal/profile"
)

// maxTrace bounds the bytes read of one execution trace. Reading takes about a second for each 10 MB.
const maxTrace = 32 << 20

// A traceReducer adds up how often and how long goroutines waited, by stack.
type traceReducer struct {
	builders map[profile.Kind]*profile.Builder
	// Stacks are cached, as a trace repeats a few of them many times.
	stacks map[waitSite][]profile.LocationID
}

type waitSite struct {
	kind  profile.Kind
	stack trace.Stack
}

type wait struct {
	waitSite
	since trace.Time
}

var traceKinds = []profile.Kind{profile.NetWait, profile.SyncWait, profile.SyscallWait}

// reduceTraces returns the net, sync and syscall profiles of some execution traces. Of a trace that is cut
// short or damaged it uses what can be read.
func reduceTraces(origin Origin, traces ...[]byte) []*profile.Profile {
	r := traceReducer{builders: map[profile.Kind]*profile.Builder{}, stacks: map[waitSite][]profile.LocationID{}}
	for _, kind := range traceKinds {
		r.builders[kind] = profile.NewBuilder(profile.NewHeader(kind))
	}
	var traced trace.Time
	for _, t := range traces {
		traced += r.read(bytes.NewReader(t))
	}
	var profiles []*profile.Profile
	for _, kind := range traceKinds {
		p := r.builders[kind].Profile()
		p.Duration = traced.Sub(0)
		profiles = append(profiles, withoutHarness(p, origin))
	}
	return profiles
}

// read returns the time that the trace covers.
func (r *traceReducer) read(input io.Reader) trace.Time {
	events, err := trace.NewReader(input)
	if err != nil {
		return 0
	}
	waiting := map[trace.GoID]wait{}
	var first, last trace.Time
	for {
		event, err := events.ReadEvent()
		if err != nil {
			return last - first
		}
		if event.Kind() != trace.EventStateTransition {
			continue
		}
		if last = event.Time(); first == 0 {
			first = last
		}
		change := event.StateTransition()
		if change.Resource.Kind != trace.ResourceGoroutine {
			continue
		}
		from, to := change.Goroutine()
		if from == to || from == trace.GoUndetermined {
			continue // the trace only restates a wait that began before
		}
		id := change.Resource.Goroutine()
		if w, ok := waiting[id]; ok {
			r.builders[w.kind].Add(r.stack(w.waitSite), 1, int64(last-w.since))
			delete(waiting, id)
		}
		if kind := waitKind(to, change.Reason); kind != "" && change.Stack != trace.NoStack {
			waiting[id] = wait{waitSite{kind, change.Stack}, last}
		}
	}
}

func waitKind(state trace.GoState, reason string) profile.Kind {
	switch {
	case state == trace.GoSyscall:
		return profile.SyscallWait
	case state != trace.GoWaiting:
		return ""
	case reason == "network":
		return profile.NetWait
	case reason == "select", reason == "sleep", strings.HasPrefix(reason, "chan "), strings.HasPrefix(reason, "sync"):
		return profile.SyncWait
	}
	return ""
}

func (r *traceReducer) stack(site waitSite) []profile.LocationID {
	stack, ok := r.stacks[site]
	if !ok {
		for frame := range site.stack.Frames() {
			stack = append(stack, r.builders[site.kind].Line(frame.Func, frame.File, int(frame.Line)))
		}
		r.stacks[site] = stack
	}
	return stack
}
