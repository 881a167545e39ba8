//go:build go1.21

package harness

import (
	"bytes"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"
)

// The limits of one step. Reaching one ends the process, and is no difference in itself.
const (
	cpuLimit    = 100 * time.Millisecond
	tick        = 10 * time.Millisecond
	tickLimit   = 40 // for a call that blocks
	stackLimit  = 32 << 20
	memoryLimit = 512 << 20
)

// running is the serial number of the step under way, or zero between requests.
var running atomic.Int64

// long says that the case under way has a long list, which takes a while even to build and to observe.
var long atomic.Bool

// Main arms the guard and serves hone's requests. It does not return.
func Main(spec Spec) {
	replies := os.NewFile(replyFD, "replies")
	send := func(r Message) {
		if _, err := replies.Write(Encode(r)); err != nil {
			os.Exit(1)
		}
	}
	requests := os.NewFile(requestFD, "requests")
	m := newMachine(spec)
	var hello Reply
	m.coverage.collect(&hello)
	debug.SetMaxStack(stackLimit)
	if err := isolate(); err != nil {
		send(&Reply{Status: Void, Message: err.Error()})
		os.Exit(1)
	}
	send(&hello)

	go func() {
		debug.SetPanicOnFault(true)
		for {
			var request Request
			if Decode(requests, &request) != nil {
				os.Exit(0)
			}
			m.serve(&request, send)
			running.Store(0)
		}
	}()
	watch()
}

// watch ends the process when a step overruns. It counts its own ticks and CPU
// time rather than reading the clock, which runs on while a busy machine does not.
func watch() {
	patient := os.Getenv(PatientVariable) != ""
	var step int64
	var ticks int
	var start time.Duration
	for {
		time.Sleep(tick)
		if now := running.Load(); now != step || now == 0 {
			step, ticks, start = now, 0, cpuTime()
			continue
		}
		patience := 1
		if patient || long.Load() {
			patience = 10
		}
		busy := cpuTime()-start > time.Duration(patience)*cpuLimit
		if ticks++; ticks > patience*tickLimit || busy || ticks == 1 && waitsAlone(" (nil chan)") {
			if busy {
				println(BusyMessage)
			} else if waitsAlone(" [sync.Mutex.", " [sync.RWMutex.") {
				println(DeadlockMessage)
			}
			println(TimeLimitMessage) // os.Stderr is captured
			os.Exit(1)
		}
	}
}

// stackBuffer is not on the heap, which a trial may be weighing just as the watcher looks.
var stackBuffer [16 << 10]byte

// waitsAlone reports whether the only goroutine besides the watcher waits, for one of some reasons as a stack trace gives them.
func waitsAlone(reasons ...string) bool {
	if runtime.NumGoroutine() != 2 {
		return false
	}
	stacks := stackBuffer[:runtime.Stack(stackBuffer[:], true)]
	return slices.ContainsFunc(reasons, func(reason string) bool { return bytes.Contains(stacks, []byte(reason)) })
}
