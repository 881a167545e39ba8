//go:build go1.21

package harness

import (
	"hash/crc32"
	"reflect"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

// A Trial asks what some calls cost. All their arguments are built before the clock starts.
type Trial struct {
	// Setup makes the objects that the laps use. It and they are kept for the trials to come, if Again is set there.
	Setup Case
	Laps  []Case
	Again bool
	// Rounds is how often to run the laps. With Renew, each round has arguments of its own.
	Rounds int
	Renew  bool
	Watch  Watch
}

// A Watch is what a trial observes besides time.
type Watch uint8

// The things that a trial can observe.
const (
	Time        Watch = iota
	Allocations       // as well
	Statuses          // of the laps, each of which runs once
	Results           // those, and Digests and Touched
	Paths             // Digests, of how often each lap ran each probe
	Background        // After and Started
	Pauses            // After, which is then the time of the paused calls, and no part of Time
	Heap              // Live, once the laps have been dropped
	Settings          // of the process, during and after the laps
	Syncs             // a sync to disk ends the process, as the guard does; Synced tells of those that it cannot see
	Durability        // Durable and Unsynced
)

// A Cost is the answer to a Trial.
type Cost struct {
	Status  Status // Returned, unless a step panicked or could not be built
	Message string

	// Time is that of the laps on the processor, and Wall by the clock.
	Time, Wall time.Duration
	Setup      time.Duration
	After      time.Duration // what other goroutines took once the calls had returned
	Spent      time.Duration // by the process, before this trial's set-up

	Statuses []Status // by lap
	Digests  []uint64
	Touched  bool // a call altered its argument

	Allocations int
	Live        int // bytes
	Goroutines  int
	Started     int // the goroutines that the laps left behind
	Files       int // that are open
	Synced      bool
	// Durable names what the laps synced and did not change again, and Unsynced what has changed since its last sync. A folder ends with a slash.
	Durable, Unsynced []string
	Logged            []string
	Settings          []string // each is "name: value"
}

// A Binder ties a call to pointers to its arguments and results, so that no reflection is timed.
type Binder = func(pointers []any) func()

// A lap is a case whose calls are ready to be made.
type lap struct {
	calls   []func()
	paused  []bool // by call
	results []reflect.Value
	inputs  []reflect.Value // that were built for it
}

// A stopwatch takes the lesser of the clock and the processor's time: the first
// runs on while other processes do, and the second counts the runtime's own threads.
type stopwatch struct {
	wall time.Time
	cpu  time.Duration
}

func startWatch() stopwatch { return stopwatch{cpu: cpuTime(), wall: time.Now()} }

func (s stopwatch) elapsed() time.Duration {
	const undisturbed = 10 * time.Microsecond
	wall := time.Since(s.wall)
	if wall < undisturbed {
		return wall
	}
	return min(wall, cpuTime()-s.cpu)
}

func (m *machine) trial(t *Trial) (cost Cost) {
	m.proceed()
	if t.Watch == Heap {
		drain()
	}
	cost.Spent = cpuTime()
	if message, ok := try(func() { m.measure(t, &cost) }); !ok {
		cost.Status, cost.Message = Panicked, message
	}
	takeStdout()
	return cost
}

func (m *machine) measure(t *Trial, cost *Cost) {
	if !t.Again {
		cost.Setup = m.setUp(t.Setup)
	}
	if t.Laps != nil {
		m.plan, m.laps = t.Laps, nil
	}
	if t.Renew {
		m.laps = nil
		for i := 0; i < t.Rounds; i++ {
			m.prepareLaps()
		}
		t.Rounds = 1
	} else if m.laps == nil {
		m.prepareLaps()
	}
	takeLog()
	m.proceed()
	switch t.Watch {
	case Statuses, Results:
		m.watchResults(cost, t.Watch == Results)
	case Paths:
		m.watchPaths(cost)
	case Background:
		m.watchBackground(t.Rounds, cost)
	case Pauses:
		m.watchPauses(t.Rounds, cost)
	case Heap:
		m.runLaps(t.Rounds)
		m.plan, m.laps, m.vars, t.Laps = nil, nil, nil, nil
		cost.Live = liveHeap()
	case Settings:
		cost.Settings = watchSettings(func() { m.runLaps(t.Rounds) })
	case Syncs:
		cost.Synced = trapSyncs()
		m.runLaps(t.Rounds)
	case Durability:
		m.watchDurability(t.Rounds, cost)
	case Allocations:
		before := memoryStats().Mallocs
		m.timeLaps(t.Rounds, cost)
		cost.Allocations = int(memoryStats().Mallocs - before)
	default:
		m.timeLaps(t.Rounds, cost)
	}
	cost.Logged, cost.Files, cost.Goroutines = takeLog(), len(openFiles()), runtime.NumGoroutine()
}

func (m *machine) setUp(setup Case) time.Duration {
	emptyScratch()
	m.kept, m.plan, m.laps = nil, nil, nil
	m.begin(false)
	var spent time.Duration
	for _, step := range setup {
		for _, call := range m.prepareStep(step, new(lap), nil) {
			watch := startWatch()
			call()
			spent += watch.elapsed()
		}
	}
	m.kept = m.vars
	return spent
}

func (m *machine) prepareLaps() {
	for _, c := range m.plan {
		m.proceed()
		m.vars, m.order = map[Var]*variable{}, nil
		var l lap
		pending := map[int]bool{}
		if message, ok := try(func() {
			for _, step := range c {
				if calls := m.prepareStep(step, &l, pending); calls != nil {
					l.calls, pending[step.ID] = append(l.calls, calls...), true
					for range calls {
						l.paused = append(l.paused, step.Paused)
					}
				}
			}
		}); !ok {
			l.calls, l.paused = []func(){func() { panic(message) }}, []bool{false}
		}
		m.laps = append(m.laps, l)
	}
}

// prepareStep returns what is left to do of a call of the package's own. It takes any other step, and a Quiet one, at once.
// The results of the pending steps are not there yet.
func (m *machine) prepareStep(s Step, l *lap, pending map[int]bool) (calls []func()) {
	bind, timed := m.spec.Binders[s.Func]
	if !timed {
		if s.Quiet = true; m.step(s).Status > Failed {
			panic("an input could not be built")
		}
		return nil
	}
	if s.Quiet {
		s.Quiet = false
		(&lap{calls: m.prepareStep(s, new(lap), nil)}).run()
		return nil
	}
	fn, vars := reflect.ValueOf(m.spec.Funcs[s.Func]), m.vars
	var args []*variable
	var pointers []any
	for i := range s.Args {
		arg, slot := &s.Args[i], reflect.New(fn.Type().In(i)).Elem()
		switch {
		case arg.Kind == Ref && m.lookUp(arg.Var).value.Type() == slot.Type():
			slot = m.lookUp(arg.Var).value
		case arg.needs(pending):
			calls = append(calls, func() { m.vars = vars; m.fill(slot, *arg) })
		default:
			m.fill(slot, *arg)
			l.inputs = append(l.inputs, slot)
		}
		args, pointers = append(args, m.declare(Var{s.ID, i}, slot)), append(pointers, slot.Addr().Interface())
	}
	first := len(l.results)
	for i := 0; i < fn.Type().NumOut(); i++ {
		slot := m.declare(Var{s.ID, len(s.Args) + i}, reflect.New(fn.Type().Out(i)).Elem()).value
		l.results, pointers = append(l.results, slot), append(pointers, slot.Addr().Interface())
	}
	if slots := l.results[first:]; bind == nil {
		return append(calls, func() {
			for i, result := range call(fn, args) {
				slots[i].Set(result)
			}
		})
	}
	return append(calls, bind(pointers))
}

func (v *Value) needs(steps map[int]bool) bool {
	for i := 0; i < len(v.Elems) && len(steps) > 0; i++ {
		if v.Elems[i].needs(steps) {
			return true
		}
	}
	return v.Kind == Ref && steps[v.Var.Step]
}

func (l *lap) run() {
	for _, call := range l.calls {
		call()
	}
}

func (m *machine) runLaps(rounds int) {
	for ; rounds > 0; rounds-- {
		for i := range m.laps {
			m.laps[i].run()
		}
	}
}

func (m *machine) timeLaps(rounds int, cost *Cost) {
	watch := startWatch()
	m.runLaps(rounds)
	cost.Time, cost.Wall = watch.elapsed(), time.Since(watch.wall)
}

func (m *machine) watchResults(cost *Cost, digests bool) {
	var before uint64
	for i := range m.laps {
		l, status := &m.laps[i], Returned
		if m.proceed(); digests {
			before = m.digest(l.inputs)
		}
		watch := startWatch()
		if _, ok := try(l.run); !ok {
			status = Panicked
		}
		cost.Time += watch.elapsed()
		for _, result := range l.results {
			if result.Type() == errorType && !result.IsNil() {
				status = max(status, Failed)
			}
		}
		if cost.Statuses = append(cost.Statuses, status); digests {
			cost.Digests, cost.Touched = append(cost.Digests, m.digest(l.results)), cost.Touched || m.digest(l.inputs) != before
		}
	}
}

func (m *machine) digest(values []reflect.Value) uint64 {
	var sum uint32
	for _, v := range values {
		sum = crc32.Update(sum, crc32.IEEETable, []byte(m.viewer.observe(Var{}, v, false).Text))
	}
	return uint64(sum)
}

func (m *machine) watchPaths(cost *Cost) {
	for i := range m.laps {
		clear(hits[:])
		m.laps[i].run()
		cost.Digests = append(cost.Digests, uint64(crc32.ChecksumIEEE(hits[:])))
	}
}

func (m *machine) watchPauses(rounds int, cost *Cost) {
	for ; rounds > 0; rounds-- {
		for _, l := range m.laps {
			for i, call := range l.calls {
				watch := startWatch()
				call()
				if elapsed := watch.elapsed(); l.paused[i] {
					cost.After += elapsed
				} else {
					cost.Time += elapsed
				}
			}
		}
	}
}

// watchBackground relies on there being one thread: other goroutines run only when the caller lets them.
func (m *machine) watchBackground(rounds int, cost *Cost) {
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // the collector is a goroutine too
	drain()
	before := runtime.NumGoroutine()
	var idle time.Duration
	for ; rounds > 0; rounds-- {
		for i := range m.laps {
			watch := startWatch()
			m.laps[i].run()
			cost.Time += watch.elapsed()
			cost.After += drain()
			idle += drain() // what it costs to look, which differs from one process to the next
		}
	}
	if cost.After -= idle; cost.After < 0 {
		cost.After = 0
	}
	cost.Started = runtime.NumGoroutine() - before
}

// drain lets other goroutines run until they have nothing to do, and returns how long they took.
func drain() time.Duration {
	const idle, most = 5 * time.Microsecond, 500 * time.Millisecond
	watch := startWatch()
	for quiet := 0; quiet < 3; {
		start := time.Now()
		runtime.Gosched()
		if quiet++; time.Since(start) > idle && watch.elapsed() < most {
			quiet = 0
		}
	}
	return watch.elapsed()
}

// startThreads leaves the runtime with threads to spare. Each that it started later would add 5 KiB to the heap.
var startThreads = sync.OnceFunc(func() {
	const spare = 6
	var started sync.WaitGroup
	started.Add(spare)
	for i := 0; i < spare; i++ {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			started.Done()
			started.Wait()
		}()
	}
	started.Wait()
})

func liveHeap() int {
	startThreads()
	// It takes two collections to empty a sync.Pool.
	for i := 0; i < 2; i++ {
		drain()
		runtime.GC()
	}
	return int(memoryStats().HeapAlloc)
}

func memoryStats() (stats runtime.MemStats) {
	runtime.ReadMemStats(&stats)
	return stats
}
