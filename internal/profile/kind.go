package profile

import (
	"slices"
	"strings"
)

// A Kind says what a profile measures. The values are stored in recordings.
type Kind string

// The kinds of profile.
const (
	CPU       Kind = "cpu"
	Wall      Kind = "wall"  // goroutines sampled whether they run or wait, as fgprof does
	Heap      Kind = "heap"  // the heap and allocs profiles, which hold the same four types
	Mutex     Kind = "mutex" // the stack is that of the goroutine that held the lock
	Block     Kind = "block" // the stack is that of the goroutine that waited
	Goroutine Kind = "goroutine"
	Leaked    Kind = "goroutineleak" // the goroutines that the collector has proved can never wake
	Held      Kind = "held"          // the live heap, labelled with the variables that keep it alive

	// These three come from an execution trace, and have the types of a block profile.
	NetWait     Kind = "net"
	SyncWait    Kind = "sync"
	SyscallWait Kind = "syscall"

	// So do these two.
	Tail    Kind = "tail"    // what the slowest requests spent that the median did not
	Origins Kind = "origins" // the goroutines that were started, and from where

	Other Kind = "other"
)

// The names of sample types, for [Header.Column].
const (
	Samples      = "samples"
	CPUTime      = "cpu"
	AllocObjects = "alloc_objects"
	AllocSpace   = "alloc_space"
	InuseObjects = "inuse_objects"
	InuseSpace   = "inuse_space"
	Contentions  = "contentions"
	Delay        = "delay"
	Goroutines   = "goroutine"
	HeldSpace    = "held_space"
	UnusedSpace  = "unused_space" // the part of it that only small pieces of large arrays keep alive
)

// NewHeader returns the header that the Go runtime gives a profile of that kind.
func NewHeader(kind Kind) Header {
	h := Header{Kind: kind, Period: 1}
	switch kind {
	case CPU:
		h.Types = []ValueType{{Samples, "count"}, {CPUTime, "nanoseconds"}}
		h.PeriodType, h.Period = h.Types[1], 10e6
	case Wall:
		h.Types = []ValueType{{Samples, "count"}, {"time", "nanoseconds"}}
		h.PeriodType, h.Period = ValueType{"wallclock", "nanoseconds"}, 10e6
	case Heap:
		h.Types = []ValueType{{AllocObjects, "count"}, {AllocSpace, "bytes"}, {InuseObjects, "count"}, {InuseSpace, "bytes"}}
		h.PeriodType, h.Period = ValueType{"space", "bytes"}, 512<<10
	case Mutex, Block, NetWait, SyncWait, SyscallWait:
		h.Types = []ValueType{{Contentions, "count"}, {Delay, "nanoseconds"}}
		h.PeriodType = h.Types[0]
	case Goroutine, Leaked, Origins:
		h.Types = []ValueType{{string(kind), "count"}}
		h.PeriodType = h.Types[0]
	case Tail:
		h.Types = []ValueType{{string(kind), "nanoseconds"}}
		h.PeriodType = h.Types[0]
	case Held:
		h.Types = []ValueType{{UnusedSpace, "bytes"}, {HeldSpace, "bytes"}}
		h.PeriodType = h.Types[1]
	}
	return h
}

// MainColumn returns the column by which this kind of profile is usually ranked: time if it has any, else bytes
// allocated, else its last column.
func (h *Header) MainColumn() int {
	if i := h.Column(CPUTime, "time", "wall", Delay, AllocSpace); i >= 0 {
		return i
	}
	return len(h.Types) - 1
}

// guessKind tells the kind from the types and, where two kinds share them, from the stacks.
func guessKind(p *Profile) Kind {
	for _, kind := range []Kind{Leaked, Held, Tail, Origins} {
		if slices.Equal(p.Types, NewHeader(kind).Types) {
			return kind
		}
	}
	switch {
	case strings.HasPrefix(p.PeriodType.Type, "wall") || p.Column("wall", "wallclock", "time") >= 0:
		return Wall
	case p.Column(CPUTime) >= 0:
		return CPU
	case p.Column(AllocObjects, AllocSpace, InuseObjects, InuseSpace) >= 0:
		return Heap
	case p.Column(Contentions, Delay) >= 0:
		return guessWait(p)
	case p.Column(Goroutines, "goroutines") >= 0:
		return Goroutine
	case p.Column(Samples) >= 0:
		return CPU
	}
	return Other
}

// guessWait tells a mutex profile, whose stacks end in an unlock, from the others that measure delay.
func guessWait(p *Profile) Kind {
	var unlocks, polls, syscalls int
	for i := range p.Len() {
		switch leaf := p.leafName(i); {
		case strings.HasSuffix(strings.ToLower(leaf), "unlock"), strings.HasSuffix(leaf, "_LostContendedRuntimeLock"):
			unlocks++
		case strings.HasPrefix(leaf, "internal/poll."):
			polls++
		case strings.HasPrefix(leaf, "syscall."):
			syscalls++
		}
	}
	switch half := p.Len() / 2; {
	case unlocks > half:
		return Mutex
	case polls > half:
		return NetWait
	case syscalls > half:
		return SyscallWait
	}
	return Block
}

func (p *Profile) leafName(sample int) string {
	stack := p.Stack(sample)
	if len(stack) == 0 || len(p.Locations[stack[0]].Frames) == 0 {
		return ""
	}
	return p.Functions[p.Locations[stack[0]].Frames[0].Function].Name
}
