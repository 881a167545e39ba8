package trace

import (
	"encoding/binary"
	"slices"
	"strings"

	xtrace "golang.org/x/exp/trace"

	"github.com/hone/hone/internal/profile"
)

// maxStacks bounds the distinct stacks that are kept. Any more count as unknown.
const maxStacks = 200_000

// A stack is one of a trace's, with what has been worked out about it. Nil stands for an unknown one.
type stack struct {
	id     int
	frames []*frame // leaf first
	// own is the innermost frame outside the standard library, or nil.
	own *frame
	// locker is the frame that calls a mutex's method, if the stack ends in one.
	locker    *frame
	phase     phase
	profiling bool // it runs only because profiles are being taken
}

type frame struct {
	xtrace.StackFrame
	id int
	// handover explains the last wait for the lock that is taken here.
	handover []piece
}

func (s *stack) isOwn() bool { return s != nil && s.own != nil }

// has reports whether the name of a function on the stack starts so.
func (s *stack) has(prefix string) bool {
	return s != nil && slices.ContainsFunc(s.frames, func(f *frame) bool { return strings.HasPrefix(f.Func, prefix) })
}

// appendTo appends the stack's locations in b.
func (s *stack) appendTo(locations []profile.LocationID, b *profile.Builder) []profile.LocationID {
	if s != nil {
		for _, f := range s.frames {
			locations = append(locations, b.Line(f.Func, f.File, int(f.Line)))
		}
	}
	return locations
}

// order makes profiles the same from run to run.
func (s *stack) order() int {
	if s == nil {
		return -1
	}
	return s.id
}

// A stackTable gives equal stacks one address, across the parts of a trace.
type stackTable struct {
	frames map[xtrace.StackFrame]*frame
	all    map[string]*stack
	// recent must not outlive a part, or it would keep that part in memory.
	recent map[xtrace.Stack]*stack
}

func newStackTable() stackTable {
	return stackTable{map[xtrace.StackFrame]*frame{}, map[string]*stack{}, map[xtrace.Stack]*stack{}}
}

func (t *stackTable) nextPart() { clear(t.recent) }

func (t *stackTable) of(raw xtrace.Stack) *stack {
	s, known := t.recent[raw]
	if known {
		return s
	}
	var key []byte
	var frames []*frame
	for recorded := range raw.Frames() {
		if strings.HasPrefix(recorded.Func, "runtime.traceLocker.") {
			key, frames = key[:0], nil // the stack of some events ends in the tracer itself
			continue
		}
		recorded.PC = 0
		f := t.frames[recorded]
		if f == nil {
			f = &frame{StackFrame: recorded, id: len(t.frames)}
			t.frames[recorded] = f
		}
		key, frames = binary.AppendUvarint(key, uint64(f.id)), append(frames, f)
	}
	if s = t.all[string(key)]; s == nil && frames != nil && len(t.all) < maxStacks {
		s = newStack(len(t.all), frames)
		t.all[string(key)] = s
	}
	t.recent[raw] = s
	return s
}

func newStack(id int, frames []*frame) *stack {
	s := &stack{id: id, frames: slices.Clone(frames), phase: phaseOf(frames)}
	for i, f := range frames {
		if s.own == nil && !profile.IsStandard(profile.PackageOf(f.Func)) {
			s.own = f
		}
		s.profiling = s.profiling || profile.IsProfiler(profile.Function{Name: f.Func, File: f.File})
		if i > 0 && s.locker == nil && isMutex(frames[i-1]) && !isMutex(f) && !strings.Contains(f.Func, ".deferwrap") {
			s.locker = f
		}
	}
	if s.locker == nil && len(frames) > 2 && isMutex(frames[0]) {
		s.locker = frames[2] // through a deferred call's wrapper
	}
	return s
}

func isMutex(f *frame) bool {
	name := strings.TrimPrefix(f.Func, "internal/")
	return strings.HasPrefix(name, "sync.(*Mutex).") || strings.HasPrefix(name, "sync.(*RWMutex).") || strings.HasPrefix(name, "sync.(*rlocker).")
}

// sharedRoot returns how many of their outermost functions two stacks have in common.
func sharedRoot(a, b *stack) (n int) {
	if a == nil || b == nil {
		return 0
	}
	for n < min(len(a.frames), len(b.frames)) && a.frames[len(a.frames)-1-n].Func == b.frames[len(b.frames)-1-n].Func {
		n++
	}
	return n
}
