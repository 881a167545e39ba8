//go:build go1.21

package harness

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"
)

var errorType = reflect.TypeOf((*error)(nil)).Elem()

// A machine runs cases.
type machine struct {
	spec     Spec
	viewer   *viewer
	coverage coverage
	serial   int64

	// The state of the current case.
	explain bool
	vars    map[Var]*variable
	order   []*variable
	calls   *callLog
	restore []func() // the package's variables

	// The state of the current trial.
	kept map[Var]*variable // by its set-up
	plan []Case
	laps []lap
}

type variable struct {
	name   Var
	value  reflect.Value
	quiet  bool
	failed bool // it came with an error, so no caller would use it
	shared bool
}

// A callLog holds the calls made to recording funcs, from any goroutine.
type callLog struct {
	sync.Mutex
	leaves   []Leaf
	reported int
}

func newMachine(spec Spec) *machine {
	return &machine{
		spec:     spec,
		viewer:   newViewer(spec),
		coverage: coverage{changed: spec.Changed, seen: make([]uint8, spec.Probes)},
	}
}

func (m *machine) serve(r *Request, send func(Message)) {
	for _, c := range r.Cases {
		m.run(c, r.Explain, send)
	}
	for i := range r.Trials {
		cost := m.trial(&r.Trials[i])
		send(&cost)
	}
}

// proceed starts the limits of time anew.
func (m *machine) proceed() {
	m.serial++
	running.Store(m.serial)
}

func (m *machine) begin(explain bool) {
	m.explain, m.vars, m.order, m.calls = explain, map[Var]*variable{}, nil, new(callLog)
}

// finish undoes what a case did to the package's variables and to files.
func (m *machine) finish() {
	for i := len(m.restore) - 1; i >= 0; i-- {
		m.restore[i]()
	}
	m.restore, laid = nil, nil
	emptyScratch()
}

// run sends a reply for each step that it takes, and a last one that is Ended.
func (m *machine) run(c Case, explain bool, send func(Message)) {
	m.begin(explain)
	long.Store(isLong(c))
	end := Reply{Status: Ended}
	complete := true
	start := cpuTime()
	for i, step := range c {
		m.proceed()
		overtime := func() int { return 0 }
		if i == len(c)-1 {
			overtime = light()
		}
		reply := m.step(step)
		reply.Overtime = overtime()
		send(&reply)
		if complete = reply.Status <= Failed; !complete {
			break
		}
		if len(c) > 1 && !step.Quiet {
			markShared(m.order)
		}
	}
	for _, v := range m.order {
		if complete && len(c) > 1 {
			m.observe(&end, v)
		}
		if v.shared {
			end.Shared = append(end.Shared, v.name)
		}
	}
	m.finish()
	end.CPU = int((cpuTime() - start).Microseconds())
	send(&end)
}

func isLong(c Case) bool {
	const many = 4000
	var has func(values []Value) bool
	has = func(values []Value) bool {
		found := len(values) > many
		for i := 0; i < len(values) && !found; i++ {
			found = has(values[i].Elems)
		}
		return found
	}
	for _, step := range c {
		if has(step.Args) {
			return true
		}
	}
	return false
}

func (m *machine) step(s Step) (reply Reply) {
	switch s.Func {
	case Scribble, Assign:
		return m.store(s)
	case Plant, Set:
		return m.arrange(s)
	}
	var fn reflect.Value
	var args []*variable
	if message, ok := try(func() { fn, args = m.prepare(s) }); !ok {
		return Reply{Status: Void, Message: message}
	}
	var before Reply
	if m.explain {
		m.observeArgs(&before, args)
	}

	var results []reflect.Value
	m.coverage.reset()
	message, ok := try(func() { results = call(fn, args) })
	m.coverage.collect(&reply)
	printed := takeStdout()
	reply.Logged = takeLog()
	if !ok {
		reply.Status, reply.Message = Panicked, message
		return reply
	}
	if n := len(results); n > 0 && results[n-1].Type() == errorType && !results[n-1].IsNil() {
		reply.Status = Failed
		if confined && isMissing(results[n-1]) {
			reply.Changed, reply.Message = nil, "it needs a file that hone could not provide"
		}
	}

	for i, result := range results {
		if result, ok = receiveAll(result); !ok {
			return Reply{Status: Void, Message: "it returns a channel that stays open"}
		}
		v := m.declare(Var{s.ID, len(s.Args) + i}, result)
		v.quiet, v.failed = s.Quiet, reply.Status == Failed && i < len(results)-1
		m.observe(&reply, v)
	}
	first := len(reply.Seen)
	m.observeArgs(&reply, args)
	for i, o := range before.Seen {
		reply.Touched = reply.Touched || o.Text != reply.Seen[first+i].Text
	}
	if printed != "" {
		reply.Seen = append(reply.Seen, m.viewer.observe(Var{s.ID, Stdout}, reflect.ValueOf(printed), m.explain))
	}
	if !s.Quiet {
		observeScratch(&reply, s.ID)
	}
	m.observeCalls(&reply, s.ID)
	m.retireStreams(args, reply.Status == Failed)
	return reply
}

// retireStreams keeps later steps from the readers of a failed call, and from
// those that it closed: how far it had read by then is its own business.
func (m *machine) retireStreams(args []*variable, failed bool) {
	for _, arg := range args {
		closed := m.closable(arg) && arg.value.Elem().FieldByName("Closed").Bool()
		arg.failed = arg.failed || arg.quiet && (failed || closed)
	}
}

// closable reports whether v is the one kind of source that is observed, as all it shows is whether it was closed.
func (m *machine) closable(v *variable) bool {
	return v.quiet && typeKey(v.value.Type()) == m.spec.Package+".honeReader"
}

// prepare builds the arguments of a step, and panics if they cannot be built.
func (m *machine) prepare(s Step) (fn reflect.Value, args []*variable) {
	first := 0
	if s.Func == CallValue {
		fn, first = m.lookUp(s.Args[0].Var).value, 1
		if fn.IsNil() {
			panic("nil func")
		}
	} else {
		fn = reflect.ValueOf(m.spec.Funcs[s.Func])
	}
	for slot := first; slot < len(s.Args); slot++ {
		arg := s.Args[slot]
		value := m.build(arg, fn.Type().In(slot-first))
		if arg.Kind != Ref {
			v := m.declare(Var{s.ID, slot}, value)
			v.quiet = s.Quiet
			args = append(args, v)
			continue
		}
		v := m.lookUp(arg.Var)
		if !v.value.Type().AssignableTo(value.Type()) {
			v = &variable{name: v.name, value: value, quiet: true}
		}
		args = append(args, v)
	}
	return fn, args
}

func call(fn reflect.Value, args []*variable) []reflect.Value {
	in := make([]reflect.Value, len(args))
	for i, arg := range args {
		in[i] = arg.value
	}
	if fn.Type().IsVariadic() {
		return fn.CallSlice(in)
	}
	return fn.Call(in)
}

func (m *machine) declare(name Var, value reflect.Value) *variable {
	v := &variable{name: name, value: addressable(value)}
	m.vars[name] = v
	m.order = append(m.order, v)
	return v
}

func (m *machine) lookUp(name Var) *variable {
	v := m.vars[name]
	if v == nil {
		v = m.kept[name]
	}
	if v == nil || v.failed {
		panic("no such variable")
	}
	return v
}

func (m *machine) observe(r *Reply, v *variable) {
	if !v.quiet || m.closable(v) {
		r.Seen = append(r.Seen, m.viewer.observe(v.name, v.value, m.explain))
	}
}

func (m *machine) observeArgs(r *Reply, args []*variable) {
	for _, arg := range args {
		if kind := arg.value.Kind(); kind > reflect.Complex128 && kind != reflect.String && kind != reflect.Func {
			m.observe(r, arg)
		}
	}
}

func (m *machine) observeCalls(r *Reply, step int) {
	log := m.calls
	log.Lock()
	defer log.Unlock()
	if log.reported == len(log.leaves) {
		return
	}
	var text []string
	for _, leaf := range log.leaves[log.reported:] {
		text = append(text, leaf.Text)
	}
	o := newObservation(Var{step, Callbacks}, []byte(strings.Join(text, ", ")))
	if m.explain {
		count := fmt.Sprint(len(log.leaves))
		o.Leaves = append([]Leaf{{"len(" + Root + ")", count, count}}, log.leaves[log.reported:]...)
	}
	log.reported = len(log.leaves)
	r.Seen = append(r.Seen, o)
}

// receiveAll turns a result that is a channel to receive from into a slice of
// what it delivers. It reports whether the channel came to an end.
func receiveAll(v reflect.Value) (reflect.Value, bool) {
	if v.Kind() != reflect.Chan || v.Type().ChanDir() == reflect.SendDir || v.IsNil() {
		return v, true
	}
	all := reflect.MakeSlice(reflect.SliceOf(v.Type().Elem()), 0, 0)
	timer := time.NewTimer(2 * tick)
	defer timer.Stop()
	cases := []reflect.SelectCase{{Dir: reflect.SelectRecv, Chan: v}, {Dir: reflect.SelectRecv, Chan: reflect.ValueOf(timer.C)}}
	for {
		chosen, element, ok := reflect.Select(cases)
		if chosen == 1 || !ok {
			return all, chosen == 0
		}
		all = reflect.Append(all, element)
	}
}

// try calls f, and returns what it panicked with.
func try(f func()) (message string, ok bool) {
	defer func() {
		if !ok {
			message = fmt.Sprint(recover())
		}
	}()
	f()
	return "", true
}
