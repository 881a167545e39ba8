//go:build go1.21

package harness

import (
	"os"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
)

// The settings of a recording, in the environment of the user's tests or program.
const (
	// RecordVariable names the folder in which each process keeps its events.
	RecordVariable = "HONE_RECORD"
	// StreamVariable, if set, asks for every call from outside the package, in place of a sample of all calls.
	StreamVariable = "HONE_STREAM"
)

// The limits of a recording, in values. Sixteen bytes of text count as one.
const (
	roomInAll      = 500000
	roomPerSite    = 60000
	roomPerSample  = 20000
	callsUnsampled = 256
)

// MaxSites is the number of functions that can be recorded.
const MaxSites = 1 << 12

// An EventKind says what an Event tells of.
type EventKind uint8

// The kinds of event.
const (
	Called   EventKind = iota // from outside the package
	Nested                    // called by the package itself
	Assigned                  // the caller set a field, Args[1], of the object Args[0]
	Began                     // a test or a benchmark
	Looping                   // a benchmark has come to its loop
	Lapping                   // and starts an iteration

	// These two are only marks, which show in the calls between them.
	StoppedTimer
	StartedTimer
)

// An Event is something that happened in a recorded run. The arguments of a
// call are all Boxed, with the name of their type in Text.
type Event struct {
	Kind     EventKind
	Site, ID int
	Args     []Value
	// Results names the types that a generic function returns, which its arguments may not tell.
	Results []string
	Paused  bool // the benchmark's timer was stopped
}

// A recorder writes events as they happen, since the process may be killed.
type recorder struct {
	sync.Mutex
	file    *os.File
	stream  bool
	paused  bool
	room    atomic.Int64
	lastID  int
	objects map[identity]*object
	paths   map[string]bool // whose contents were recorded in this test

	busy  atomic.Bool // a call from outside is under way
	calls [MaxSites]atomic.Int64
	spent [MaxSites]atomic.Int64
}

var recording = startRecording()

func startRecording() *recorder {
	dir := os.Getenv(RecordVariable)
	if dir == "" {
		return nil
	}
	file, err := os.Create(filepath.Join(dir, strconv.Itoa(os.Getpid())))
	if err != nil {
		return nil
	}
	r := &recorder{file: file, stream: os.Getenv(StreamVariable) != "", objects: map[identity]*object{}, paths: map[string]bool{}}
	r.room.Store(roomInAll)
	return r
}

func (r *recorder) isOn() bool { return r != nil && r.room.Load() > 0 }

func (r *recorder) write(e Event) {
	r.room.Add(-1)
	_, _ = r.file.Write(Encode(&e)) // a short recording is still of use
}

// Mark is planted in the user's tests, and records an event that is no call.
func Mark(kind EventKind) {
	r := recording
	if !r.isOn() || kind != Began && !r.stream {
		return
	}
	r.Lock()
	defer r.Unlock()
	switch kind {
	case StoppedTimer, StartedTimer:
		r.paused = kind == StoppedTimer
		return
	case Began:
		r.paused = false
		clear(r.paths)
		for site := range r.calls {
			// Each test gets its first calls recorded, whatever came before it.
			r.calls[site].Store(min(r.calls[site].Load(), callsUnsampled-32))
		}
	}
	r.write(Event{Kind: kind})
}

// A Call is one that is being recorded.
type Call struct {
	site          int
	outer, wanted bool
	path          string // of the package
	id, args      int
	results       []string
}

// Enter is planted at the start of a function. Unless it returns nil, Arguments and Leave must follow.
func Enter(site int) *Call {
	r := recording
	if !r.isOn() {
		return nil
	}
	outer := r.busy.CompareAndSwap(false, true)
	wanted := outer && r.stream || !r.stream && r.samples(site)
	if !outer && !wanted {
		return nil
	}
	return &Call{site: site, outer: outer, wanted: wanted}
}

// samples takes all the first calls of a function, and then ever fewer.
func (r *recorder) samples(site int) bool {
	n := r.calls[site].Add(1)
	return (n < callsUnsampled || n%(n/16) == 0) && r.spent[site].Load() < roomPerSite
}

// Returns takes the zero results of a generic function, before Arguments.
func (c *Call) Returns(results ...any) {
	for i := 0; i < len(results) && c.wanted; i++ {
		c.results = append(c.results, spellings(reflect.TypeOf(results[i])))
	}
}

// Arguments records what a function of the package at path was given.
func (c *Call) Arguments(path string, args ...any) {
	r := recording
	// The lock is held already if taking a snapshot has led back here.
	if !c.wanted || !r.TryLock() {
		return
	}
	defer r.Unlock()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	room := roomPerSample
	if r.stream {
		room = roomInAll / 2
	}
	r.lastID++
	s := snapshot{recorder: r, pkg: path, room: room}
	e := Event{Kind: Nested, Site: c.site, ID: r.lastID, Results: c.results, Paused: r.paused}
	_, ok := try(func() {
		for _, arg := range args {
			e.Args = append(e.Args, s.boxed(reflect.ValueOf(arg)))
		}
	})
	r.room.Add(int64(s.room - room))
	r.spent[c.site].Add(int64(room - s.room))
	if !ok {
		return
	}
	if c.outer {
		e.Kind, c.path, c.id, c.args = Called, path, e.ID, len(args)
		for i, arg := range args {
			if v := reflect.ValueOf(arg); v.Kind() == reflect.Pointer {
				s.adopt(v, Var{e.ID, i}, false)
			}
		}
	}
	r.write(e)
}

// Leave ends a call, and remembers the objects among its results.
func (c *Call) Leave(results ...any) {
	r := recording
	if c.outer {
		defer r.busy.Store(false)
	}
	if c.id == 0 || !r.TryLock() {
		return
	}
	defer r.Unlock()
	s := snapshot{recorder: r, pkg: c.path}
	for i, result := range results {
		s.adopt(reflect.ValueOf(result), Var{c.id, c.args + i}, true)
	}
}
