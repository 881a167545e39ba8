package engine

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/sip"
	"github.com/hone/hone/services/sipload/internal/stats"
	"github.com/hone/hone/services/sipload/internal/template"
	"github.com/hone/hone/services/sipload/internal/transport"
	"github.com/hone/hone/services/sipload/internal/wheel"
)

const (
	inboxSize = 2048
	// A turn handles so many events, datagrams or timers, so that none starves the others.
	// It starts fewer calls, because each start brings several messages back.
	maxPerTurn       = 256
	maxStartsPerTurn = 32
	// A loop is busy when it handles this much in one window: then it is cheaper to sleep
	// and take work in batches than to wake for each piece.
	busyWindow = 20 * time.Millisecond
	busyWork   = 40
	// The runtime rounds a sleep down to whole milliseconds, and then sleeps again for the
	// rest. A margin smaller than the kernel's timer slack makes one sleep enough.
	sleepMargin = 40 * time.Microsecond

	minorStall = 500 * time.Millisecond
	majorStall = 3 * time.Second
)

type eventKind uint8

const (
	received eventKind = iota
	keptAlive
	malformed
	placed
	connected
	closed
)

// event is what other goroutines tell a loop.
type event struct {
	kind eventKind
	arrival
	ticket ticket
	err    error
}

// arrival is a received message. Whoever holds the arrival owns the message.
type arrival struct {
	message *sip.Message
	key     callKey
	from    transport.Peer
	at      time.Duration
	command bool
	// diverted marks a message that has already sent its call to _unexp.main.
	diverted bool
	// ahead marks a message that is held for a step with any_order.
	ahead bool
}

// loop runs its share of the calls on one goroutine.
type loop struct {
	*Engine
	inbox chan event
	wake  chan struct{}
	// restUntil is the time before which an arrival need not wake the loop.
	restUntil atomic.Int64

	// mu is held for the whole of a turn, and by Snapshot to read stats.
	mu    sync.Mutex
	stats *stats.Set

	now       time.Duration
	nextStart time.Duration
	calls     map[callKey]*call
	namesakes map[callKey]namesakes
	// registered lists calls by the user of their Contact, and taken by the Call-IDs that they took over.
	registered map[string][]*call
	taken      map[callKey]*call
	dead       deadCalls
	spare      []*call
	timers     wheel.Wheel[*call]
	// byConn lists the calls on each connection of a stream transport.
	byConn                   map[transport.Conn]*[]*call
	unflushed                []transport.Conn
	outbox                   outbox
	busy, twinClosed, halted bool

	// second runs the second scenario, if there is one.
	second *loop
	hosts  map[string]resolved

	globals []*value
	byUser  map[int][]value

	// These save an allocation for each use.
	onPacket func(transport.Packet)
	values   template.Values
	scratch  []byte
}

func newLoop(e *Engine) *loop {
	sc := e.cfg.Scenario
	l := &loop{
		Engine: e, stats: stats.NewSet(sc.Shape()),
		inbox: make(chan event, inboxSize), wake: make(chan struct{}, 1), nextStart: never,
		calls: make(map[callKey]*call), dead: deadCalls{wait: e.cfg.DeadCallWait}, byConn: make(map[transport.Conn]*[]*call),
		namesakes: make(map[callKey]namesakes), registered: make(map[string][]*call), taken: make(map[callKey]*call),
		hosts: make(map[string]resolved), byUser: make(map[int][]value),
	}
	for range sc.Variables {
		l.globals = append(l.globals, new(value))
	}
	l.onPacket = func(p transport.Packet) { l.send(e.route(p)) }
	return l
}

func (l *loop) isFirst() bool { return l == l.main.loops[0] }

func (l *loop) wakeUp() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// post hands an event to l from another goroutine. It waits if l is far behind, which
// cannot deadlock: of the loops, only the first ever posts.
func (l *loop) post(ev event) {
	select {
	case l.inbox <- ev: // alone, it takes no lock on the context
	default:
		select {
		case l.inbox <- ev:
		case <-l.ctx.Done():
			ev.message.Release()
		}
	}
	if int64(ev.at) >= l.restUntil.Load() {
		l.wakeUp()
	}
}

// send hands an event from l to its owner, which may be l.
func (l *loop) send(owner *loop, ev event) {
	if owner == l {
		l.handle(ev)
	} else {
		owner.post(ev)
	}
}

func (l *loop) run() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	l.now = l.clock()
	windowStart := l.now
	var windowWork int
	for l.ctx.Err() == nil {
		work, more := l.turn()
		if windowWork += work; l.now-windowStart >= busyWindow {
			l.busy = l.cfg.Batch > 0 && windowWork >= busyWork*int((l.now-windowStart)/busyWindow)
			windowStart, windowWork = l.now, 0
		}
		switch {
		case more:
			runtime.Gosched() // the goroutines that read and write streams may share this thread
		case l.busy && l.cfg.Reliable && !l.placesCalls():
			l.rest(timer)
		case l.busy:
			time.Sleep(l.cfg.Batch + sleepMargin)
		default:
			l.idle(timer)
		}
	}
}

// rest lets work gather for about a batch. What arrives on a stream wakes the process
// anyway, so an arrival near the end of that time saves a wake-up of the loop's own.
func (l *loop) rest(timer *time.Timer) {
	batch := l.cfg.Batch
	l.restUntil.Store(int64(l.now + batch*3/4))
	defer l.restUntil.Store(0)
	select {
	case <-l.wake: // of an arrival that the last turn took
	default:
	}
	timer.Reset(batch*3/2 + sleepMargin)
	select {
	case <-timer.C:
	case <-l.wake:
	}
}

// idle waits until there is something to do.
func (l *loop) idle(timer *time.Timer) {
	if l.isFirst() {
		l.cfg.Network.Notify()
	}
	due := min(l.timers.Next(), l.nextStart)
	if l.second != nil {
		due = min(due, l.second.timers.Next())
	}
	timer.Reset(due - l.clock())
	select {
	case <-timer.C:
	case <-l.wake:
	case <-l.ctx.Done():
	}
}

// turn does what is due. It returns the number of messages and starts, and whether it left work undone.
func (l *loop) turn() (work int, more bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.noteStall()
	events := min(len(l.inbox), maxPerTurn)
	for range events {
		l.handle(<-l.inbox)
	}
	var datagrams, starts int
	if l.isFirst() {
		datagrams = l.poll()
	}
	timers := l.fireTimers()
	if l.isFirst() && l.placesCalls() {
		starts = l.startCalls()
	}
	l.flush()
	if l.second != nil {
		l.second.now = l.now
		timers += l.second.fireTimers()
		l.second.flush()
	}
	return events + datagrams + starts, max(events, datagrams, timers) >= maxPerTurn || starts == maxStartsPerTurn
}

func (l *loop) placesCalls() bool {
	return l.trigger == scenario.Send || l.trigger == scenario.SendCommand
}

// noteStall counts long gaps between turns. Even an idle loop turns five times a second.
func (l *loop) noteStall() {
	before := l.now
	switch l.now = l.clock(); {
	case l.now-before > majorStall:
		l.stats.Counters[stats.WatchdogMajor]++
	case l.now-before > minorStall:
		l.stats.Counters[stats.WatchdogMinor]++
	}
}

func (l *loop) poll() (total int) {
	for read := transport.BatchSize; read >= transport.BatchSize && total < maxPerTurn; total += read {
		var dropped int
		read, dropped = l.cfg.Network.Poll(l.onPacket)
		l.stats.Counters[stats.SocketDrops] += int64(dropped)
	}
	return total
}

func (l *loop) fireTimers() (fired int) {
	for ; fired < maxPerTurn; fired++ {
		t := l.timers.Pop(l.now)
		if t == nil {
			break
		}
		l.now = l.clock()
		t.Owner.onTimer()
	}
	return fired
}

func (l *loop) startCalls() (started int) {
	for ; started < maxStartsPerTurn && l.ctx.Err() == nil; started++ {
		var t ticket
		if t, l.nextStart = l.admission.next(l.now, l.stats); t.number == 0 {
			break
		}
		l.scratch = l.callID.append(l.scratch[:0], t.number)
		l.send(l.owner(l.key(l.scratch)), event{kind: placed, ticket: t})
	}
	return started
}

func (l *loop) handle(ev event) {
	l.now = l.clock()
	switch ev.kind {
	case received:
		l.dispatch(ev.arrival)
	case malformed:
		l.stats.Counters[stats.Malformed]++
		l.warn(nil, "%v", ev.err)
	case placed:
		l.scratch = l.callID.append(l.scratch[:0], ev.ticket.number)
		l.stats.Counters[stats.Outgoing]++
		l.newCall(l.scratch, ev.ticket, l.now).advance()
	case connected:
		for _, c := range l.callsOn(ev.from.Conn) {
			c.onConnected()
		}
	case closed:
		l.onClosed(ev.from.Conn, ev.err)
	}
	if l.second != nil && (ev.kind == connected || ev.kind == closed) {
		l.second.handle(ev)
	}
}

// callsOn returns a copy, because calls leave the list as they end.
func (l *loop) callsOn(conn transport.Conn) []*call {
	if list := l.byConn[conn]; list != nil {
		return slices.Clone(*list)
	}
	return nil
}

func (l *loop) onClosed(conn transport.Conn, err error) {
	if conn == l.cfg.Network.Twin() {
		l.twinClosed = true
		l.main.Drain()
		for _, c := range l.calls {
			c.advance()
		}
		return
	}
	cause := stats.TCPClosed
	if errors.Is(err, transport.ErrConnect) {
		cause = stats.TCPConnect
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		cause = stats.TimeoutOnSend
	}
	calls := l.callsOn(conn)
	if len(calls) == 0 && l.isFirst() && transport.IsFault(err) {
		l.warn(nil, "a connection ended: %v", err)
	}
	for _, c := range calls {
		if !c.standing().Timewait {
			c.fail(cause, nil, "the connection ended: %v", err)
		}
	}
}

func (l *loop) warn(m *sip.Message, format string, args ...any) {
	l.stats.Counters[stats.Warnings]++
	if hook := l.cfg.Hooks.Warning; hook != nil {
		var message []byte
		if m != nil {
			message = m.Bytes()
		}
		hook(fmt.Sprintf(format, args...), message)
	}
}

func (l *loop) fatal(err error) {
	l.stats.Counters[stats.FatalErrors]++
	l.halt(err)
}

// halt ends the run, and keeps this loop's calls from taking another step.
func (l *loop) halt(err error) {
	l.halted = true
	l.Stop(err)
}
