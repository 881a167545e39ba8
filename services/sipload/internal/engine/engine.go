// Package engine runs a scenario's calls.
//
// A call is a state machine, not a goroutine. It belongs to one event loop, chosen by a
// hash of its Call-ID, and only that loop touches it. The first loop also starts the
// calls and reads the shared UDP socket; one reader keeps a call's messages in order.
//
// # Who owns a message
//
// A received [sip.Message] travels inside an arrival. A function that takes an arrival
// takes its message over, and must do exactly one of three things: pass the arrival on,
// store it, or release it. A function that takes a bare *sip.Message only borrows it.
// A message is stored in one of two places, a call's pending list or its last field,
// and is released when it is replaced there or the call ends.
package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/hone/hone/services/sipload/internal/media"
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/sip"
	"github.com/hone/hone/services/sipload/internal/stats"
	"github.com/hone/hone/services/sipload/internal/template"
	"github.com/hone/hone/services/sipload/internal/transport"
)

// ErrStopNow is the result of a run that a scenario ended with stop_now.
var ErrStopNow = errors.New("the scenario ran stop_now")

var errFinished = errors.New("all calls have ended")

// Network is what the engine needs of a [transport.Network].
type Network interface {
	Start(transport.Handler) error
	Dial() (peer transport.Peer, private bool, err error)
	Connect(host string, to netip.AddrPort) transport.Conn
	Twin() transport.Conn
	Poll(receive func(transport.Packet)) (read, dropped int)
	Notify()
}

// Settings say how calls are placed and how they behave.
type Settings struct {
	// Calls is the number of calls after which the run ends.
	Calls int
	// Rate is in calls a second. Limit caps the open calls; 0 derives it from the rate.
	Rate  float64
	Limit int
	// Users, if not 0, is the number of calls to keep open, whatever the rate.
	Users int

	// Loops is the number of event loops. Calls that must find each other get one.
	Loops int
	// Batch is how long a busy loop sleeps to let work gather. 0 never sleeps.
	Batch time.Duration

	// CallID is the pattern of Call-IDs: %u is the call's number, %p the process, %s the address.
	CallID string
	// KeepSlashes stops "///" from marking a prefix in a Call-ID.
	KeepSlashes bool
	BaseCSeq    int
	// Globals are the first values of global variables.
	Globals map[string]string

	RecvTimeout, DeadCallWait time.Duration
	// NoRetransmission also turns off the detection of repeated messages.
	NoRetransmission            bool
	InviteRetries, OtherRetries int
	T2                          time.Duration

	// AbortOnUnexpected fails a call on an unexpected message. HangUp ends failed calls
	// politely. AnswerPing and AutoAnswer reply to requests that the scenario does not await.
	AbortOnUnexpected, HangUp, AnswerPing, AutoAnswer bool
	IgnoreInPause                                     bool
	// Redirect makes a server send to the remote address, not to the caller.
	Redirect bool
}

// DefaultSettings returns SIPp's defaults.
func DefaultSettings() Settings {
	return Settings{
		Calls: int(^uint(0) >> 1), Rate: 10, Loops: 1, Batch: 2 * time.Millisecond,
		CallID: "%u-%p@%s", BaseCSeq: 1, DeadCallWait: 33 * time.Second,
		InviteRetries: 5, OtherRetries: 9, T2: 4 * time.Second,
		AbortOnUnexpected: true, HangUp: true, AnswerPing: true,
	}
}

// Traffic is a message on its way in or out. Data is valid only during the hook.
type Traffic struct {
	Data          []byte
	Sent          bool
	At            time.Time
	Local, Remote netip.AddrPort
}

// Hooks are called from the loops, perhaps from several at once. Any may be nil.
type Hooks struct {
	Message func(Traffic)
	// Warning says what went wrong, and gives the message at fault if there is one.
	Warning        func(text string, message []byte)
	Log            func(text string)
	ResponseTime   func(timer string, d time.Duration)
	UnexpectedCode func(code int)
}

// Config is everything that a run needs.
type Config struct {
	Settings
	Scenario *scenario.Scenario
	// Second, if not nil, takes the calls that come to a client.
	Second   *scenario.Scenario
	Keywords template.Run
	Network  Network
	// LocalPort is the port of the shared socket.
	LocalPort int
	// Reliable says that the transport is a stream.
	Reliable bool
	// PerCall says that calls may have sockets of their own.
	PerCall bool
	// Media is needed if the scenario uses media.
	Media *media.Host
	Hooks Hooks
}

// Engine is one run. Its methods are safe from any goroutine.
type Engine struct {
	cfg       Config
	loops     []*loop
	steps     []scenario.Step
	admission admission
	callID    callIDPattern
	seed      maphash.Seed
	trigger   scenario.Kind
	client    bool
	// retransmits is whether messages are repeated, and repeats recognized.
	retransmits bool
	// needsOwnTags is whether a call that is placed may meet another of its Call-ID.
	needsOwnTags bool
	// registers is whether a REGISTER makes a call ready to be called.
	registers bool
	// main is the engine that runs this one, or else itself.
	main *Engine

	ctx  context.Context
	stop context.CancelCauseFunc
}

// New prepares a run, whose clock starts now.
func New(cfg Config) *Engine {
	cfg.Keywords.Start = time.Now()
	e := newEngineOf(cfg)
	e.ctx, e.stop = context.WithCancelCause(context.Background())
	if cfg.Scenario.SharesVariables() || e.registers || cfg.Second != nil {
		cfg.Loops = 1
	}
	for range max(1, cfg.Loops) {
		e.loops = append(e.loops, newLoop(e))
	}
	first := e.loops[0]
	first.setGlobals()
	if cfg.Second != nil {
		first.attachSecond()
		first.second.setGlobals()
	}
	return e
}

func newEngineOf(cfg Config) *Engine {
	sc := cfg.Scenario
	e := &Engine{
		cfg: cfg, seed: maphash.MakeSeed(), callID: newCallIDPattern(cfg.CallID, &cfg.Keywords),
		trigger: sc.Trigger(), client: sc.IsClient(), retransmits: !cfg.Reliable && !cfg.NoRetransmission,
		registers: sc.Registers() && cfg.Second == nil,
	}
	e.steps = bindSteps(&e.cfg)
	e.main, e.needsOwnTags = e, e.callID.isConstant() || cfg.Second != nil
	e.admission.init(cfg.Settings, sc)
	return e
}

// bindSteps returns the steps, with what never changes in their messages rendered once.
func bindSteps(cfg *Config) []scenario.Step {
	port := cfg.LocalPort
	if cfg.PerCall || cfg.Scenario.SetsDestination {
		port = 0
	}
	steps := slices.Clone(cfg.Scenario.Steps)
	for i := range steps {
		if s := &steps[i]; s.Message != nil {
			s.Message = s.Message.Bind(&cfg.Keywords, port)
		}
	}
	return steps
}

// Run runs calls until they have all ended, or Stop is called. Call it once.
func (e *Engine) Run() error {
	if err := e.cfg.Network.Start(handler{e}); err != nil {
		e.stop(err)
	}
	e.admission.begin(e.clock())
	e.finishIfDone()
	var running sync.WaitGroup
	for _, l := range e.loops {
		running.Go(l.run)
	}
	running.Wait()
	if err := context.Cause(e.ctx); !errors.Is(err, errFinished) {
		return err
	}
	return nil
}

// Loops returns the number of event loops.
func (e *Engine) Loops() int { return len(e.loops) }

// Start returns when the run began.
func (e *Engine) Start() time.Time { return e.cfg.Keywords.Start }

func (e *Engine) clock() time.Duration { return time.Since(e.cfg.Keywords.Start) }

// Stop ends the run at once, leaving open calls as they are. Run returns cause, which may be nil.
func (e *Engine) Stop(cause error) {
	if cause == nil {
		cause = errFinished
	}
	e.stop(cause)
}

// Drain lets no new call begin, and ends the run with the last open one.
func (e *Engine) Drain() { e.Adjust(func(p *Pace) { p.Draining = true }) }

// Adjust changes the pace of the run.
func (e *Engine) Adjust(change func(*Pace)) {
	e.admission.adjust(e.clock(), change)
	e.loops[0].wakeUp()
	e.finishIfDone()
}

func (e *Engine) finishIfDone() {
	if e.admission.finished() {
		e.Stop(nil)
	}
}

// Snapshot is the state of a run at one moment.
type Snapshot struct {
	*stats.Set
	Pace
	Start, At time.Time
	// Peak is the most calls that were open at once.
	Peak int
	// Second is the state of the second scenario, if there is one.
	Second *Snapshot
}

// Elapsed returns the age of the run.
func (s Snapshot) Elapsed() time.Duration { return s.At.Sub(s.Start) }

// Snapshot returns the state of the run, before, during or after it.
func (e *Engine) Snapshot() Snapshot {
	s := Snapshot{Set: stats.NewSet(e.cfg.Scenario.Shape()), Start: e.Start()}
	for _, l := range e.loops {
		l.mu.Lock()
		s.Add(l.stats)
		l.mu.Unlock()
	}
	s.Pace, s.Peak = e.admission.state()
	s.At = time.Now()
	if e.cfg.Second != nil {
		s.Second = e.loops[0].secondSnapshot()
		s.Second.At = s.At
	}
	return s
}

// prefixEnd is a variable for the same reason as [sip.HeadersEnd].
var prefixEnd = []byte("///")

// unprefixed returns the part of a Call-ID by which calls are found.
func (e *Engine) unprefixed(callID []byte) []byte {
	if e.cfg.KeepSlashes || bytes.IndexByte(callID, '/') < 0 {
		return callID
	}
	if _, rest, ok := bytes.Cut(callID, prefixEnd); ok {
		return rest
	}
	return callID
}

// callKey is a seeded hash of that part. It stands for it, as 64 bits do not collide in any run's lifetime.
type callKey uint64

func (e *Engine) key(callID []byte) callKey {
	return callKey(maphash.Bytes(e.seed, e.unprefixed(callID)))
}

func (e *Engine) owner(key callKey) *loop {
	if len(e.loops) == 1 {
		return e.loops[0]
	}
	return e.loops[key%callKey(len(e.loops))]
}

// route parses a packet, and returns the event that it makes and the loop that must handle it.
func (e *Engine) route(p transport.Packet) (*loop, event) {
	parse := sip.ParseCommand
	if !p.Command {
		parse = sip.Parse
		if hook := e.cfg.Hooks.Message; hook != nil {
			hook(Traffic{Data: p.Data, At: p.At, Local: p.From.Conn.LocalAddr(), Remote: p.From.Addr})
		}
	}
	m, err := parse(p.Data)
	switch {
	case err == nil:
		in := arrival{message: m, key: e.key(m.CallID()), from: p.From, at: p.At.Sub(e.Start()), command: p.Command}
		return e.owner(in.key), event{kind: received, arrival: in}
	case sip.IsKeepAlive(p.Data):
		return e.loops[0], event{kind: keptAlive}
	}
	return e.loops[0], event{kind: malformed, err: fmt.Errorf("dropped %.60q from %v: %w", p.Data, p.From.Addr, err)}
}

// handler turns what the network's goroutines report into events for the loops.
type handler struct{ *Engine }

func (h handler) Receive(p transport.Packet) {
	l, ev := h.route(p)
	l.post(ev)
}

func (h handler) Connected(conn transport.Conn) { h.broadcast(connected, conn, nil) }

func (h handler) Closed(conn transport.Conn, err error) { h.broadcast(closed, conn, err) }

func (h handler) Readable() { h.loops[0].wakeUp() }

func (h handler) broadcast(kind eventKind, conn transport.Conn, err error) {
	for _, l := range h.loops {
		l.post(event{kind: kind, arrival: arrival{from: transport.Peer{Conn: conn}}, err: err})
	}
}
