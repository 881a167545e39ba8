package engine

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hone/hone/services/sipload/internal/auth"
	"github.com/hone/hone/services/sipload/internal/media"
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/sip"
	"github.com/hone/hone/services/sipload/internal/stats"
	"github.com/hone/hone/services/sipload/internal/transport"
	"github.com/hone/hone/services/sipload/internal/wheel"
)

// maxStepsAtOnce keeps a scenario that loops without waiting from holding up its event loop.
const maxStepsAtOnce = 1000

// call is one run through the scenario. Tens of thousands may be open, so it is kept small.
type call struct {
	loop *loop
	id   string // the Call-ID
	key  callKey
	ticket
	dialog  dialog
	started time.Duration

	// The call stands on step. If entered, the step has begun, and waits until deadline (0 is for ever).
	step     int
	deadline time.Duration
	timer    wheel.Timer[*call]
	entered  bool
	ended    bool
	// yielded means that the call is able to go on, and has only let others run.
	yielded bool
	// private means that peer.Conn is the call's to close, and redirected that <setdest> chose the peer.
	private, redirected bool
	// verdict is the first check that failed, or 0. The call runs on, and fails at its end.
	verdict stats.Counter

	// last and pending are the only messages that a call owns.
	last    *sip.Message // the latest that matched a step
	pending []arrival    // those that came before the call could look at them

	peer      transport.Peer
	connIndex int32 // in loop.byConn
	train     int   // the number of the latest that took one of its messages

	cseq           int
	peerTag        []byte
	invite         invite
	retransmission retransmission
	repeats        repeats

	variables     []value
	timerStarts   []time.Duration // 0 stands for the start of the call
	timersStopped uint64
	rare          *rareState
}

// rareState is what most scenarios never need.
type rareState struct {
	routes, nextURL []byte
	challenge       *auth.Challenge
	branches        map[int]string // by transaction
	media           *media.Session
	restoredPause   time.Duration
	registration    *registration
	dismissed       []string // the tags of forks that were hung up on
}

func (c *call) needRare() *rareState {
	if c.rare == nil {
		c.rare = &rareState{branches: make(map[int]string)}
	}
	return c.rare
}

func (c *call) media() *media.Session {
	r := c.needRare()
	if r.media == nil {
		r.media = c.loop.cfg.Media.NewSession()
	}
	return r.media
}

func (l *loop) newCall(id []byte, t ticket, now time.Duration) *call {
	var c *call
	if n := len(l.spare); n > 0 {
		c, l.spare = l.spare[n-1], l.spare[:n-1]
	} else {
		sc := l.cfg.Scenario
		c = &call{variables: make([]value, len(sc.Variables)), timerStarts: make([]time.Duration, len(sc.Timers))}
	}
	clear(c.variables)
	clear(c.timerStarts)
	*c = call{
		loop: l, id: string(id), ticket: t, started: now, cseq: l.cfg.BaseCSeq - 1,
		variables: c.variables, timerStarts: c.timerStarts, pending: c.pending[:0], peerTag: c.peerTag[:0],
		invite: invite{uri: c.invite.uri[:0]},
	}
	c.timer.Owner = c
	c.key = l.key(id)
	if l.calls[c.key] == nil {
		l.calls[c.key] = c
	}
	return c
}

// standing returns the step that the call stands on.
func (c *call) standing() *scenario.Step { return &c.loop.steps[min(c.step, len(c.loop.steps)-1)] }

func (c *call) counts() *stats.Step { return &c.loop.stats.Steps[min(c.step, len(c.loop.steps)-1)] }

func (c *call) goTo(step int) { c.step, c.entered, c.deadline = step, false, 0 }

// advance runs steps until the call must wait or has ended. Everything that happens
// to a call ends with it, and it does no harm when nothing has.
func (c *call) advance() {
	l := c.loop
	c.yielded = false
	for n := 0; !c.ended && !l.halted; n++ {
		if c.step >= len(l.steps) {
			c.finish()
			return
		}
		if n == maxStepsAtOnce {
			c.yielded = true
			l.timers.Set(&c.timer, l.now+1)
			return
		}
		if s := &l.steps[c.step]; !c.entered && !c.enabled(s) {
			c.step++
		} else if !c.perform(s) && !c.ended {
			c.setTimer()
			return
		}
	}
}

// finish ends a call that has passed its last step.
func (c *call) finish() {
	if m := c.neverTaken(); m != nil {
		c.fail(stats.UnexpectedMessage, m, "unexpected %q, whose step the call never came to", m.StartLine())
		return
	}
	c.end(c.verdict)
}

func (c *call) setTimer() {
	if when := min(cmp.Or(c.deadline, never), cmp.Or(c.retransmission.due, never)); when == never {
		c.loop.timers.Stop(&c.timer)
	} else {
		c.loop.timers.Set(&c.timer, when)
	}
}

func (c *call) onTimer() {
	if due := c.retransmission.due; due != 0 && due <= c.loop.now {
		c.retransmit()
	}
	c.advance()
}

func (c *call) enabled(s *scenario.Step) bool {
	return s.Condition == scenario.None || c.variable(s.Condition).isSet() != s.Inverse
}

// perform works on the step that the call stands on, and reports whether it got anywhere.
func (c *call) perform(s *scenario.Step) bool {
	switch s.Kind {
	case scenario.Send:
		return c.send(s)
	case scenario.SendCommand:
		c.sendCommand(s)
	case scenario.Recv, scenario.RecvCommand:
		return c.await(s)
	case scenario.Pause:
		return c.pause(s)
	case scenario.Nop:
		c.counts().Done++
		c.complete(s, c.loop.now, c.lastText())
	}
	return true
}

func (c *call) lastText() []byte {
	if c.last == nil {
		return nil
	}
	return c.last.Bytes()
}

// waitAtMost begins a wait at the current step, and fails it once timeout, if not 0, has passed.
// It reports whether the wait is over.
func (c *call) waitAtMost(timeout time.Duration, cause stats.Counter) bool {
	if !c.entered && timeout > 0 {
		c.deadline = c.loop.now + timeout
	}
	c.entered = true
	if c.deadline == 0 || c.loop.now < c.deadline {
		return false
	}
	c.timeOut(c.step, cause)
	return true
}

func (c *call) timeOut(step int, cause stats.Counter) {
	l := c.loop
	l.stats.Steps[step].TimedOut++
	if target := l.steps[step].OnTimeout; target != scenario.None && target < len(l.steps) {
		c.goTo(target)
		return
	}
	c.hangUp(nil)
	c.failWhileWaiting(cause, nil, "timed out")
}

func (c *call) pause(s *scenario.Step) bool {
	l := c.loop
	if c.rare != nil && c.rare.restoredPause != 0 {
		c.entered, c.deadline, c.rare.restoredPause = true, c.rare.restoredPause, 0
	}
	if !c.entered {
		c.counts().Done++
		if c.act(s, l.now, c.lastText()) {
			return true
		}
		c.entered, c.deadline = true, l.now+c.pauseLength(s)
		if s.Timewait && c.step == len(l.steps)-1 && s.Next == scenario.None {
			c.linger()
		}
	}
	if l.now < c.deadline {
		return false
	}
	c.branch(s)
	return true
}

// linger makes the last pause cheap, since servers hold most of their calls there.
func (c *call) linger() {
	const grain = 10 * time.Millisecond // calls that end together share one wake-up
	if c.deadline > c.loop.now+100*grain {
		c.deadline = (c.deadline + grain - 1).Truncate(grain)
	}
	if c.loop.cfg.Scenario.OnUnexpected == scenario.None && !c.loop.client {
		c.setLast(nil) // nothing can read it any more
	}
}

func (c *call) pauseLength(s *scenario.Step) time.Duration {
	if s.LengthVariable != scenario.None {
		return scenario.Milliseconds(c.Number(s.LengthVariable))
	}
	return scenario.Milliseconds(s.Length(rand.Float64()))
}

// complete finishes the current step, which happened at the given time and concerns text.
func (c *call) complete(s *scenario.Step, at time.Duration, text []byte) {
	if !c.act(s, at, text) {
		c.branch(s)
	}
}

func (c *call) branch(s *scenario.Step) {
	jumps := s.Next != scenario.None &&
		(s.Test == scenario.None || c.variable(s.Test).isSet()) &&
		rand.Float64() < s.Chance
	if jumps {
		c.goTo(s.Next)
	} else {
		c.goTo(c.step + 1)
	}
}

// measure starts and stops the step's timers, and raises its counter.
func (c *call) measure(s *scenario.Step, at time.Duration) {
	l := c.loop
	if s.Counter != scenario.None {
		l.stats.Named[s.Counter]++
	}
	if id := s.StopTimer; id != scenario.None && (s.RepeatTimer || c.timersStopped&(1<<id) == 0) {
		d := max(0, at-cmp.Or(c.timerStarts[id], c.started)) // a held message may be older than its timer
		c.timersStopped |= 1 << id
		l.stats.Timers[id].Observe(d)
		if hook := l.cfg.Hooks.ResponseTime; hook != nil {
			hook(l.cfg.Scenario.Timers[id], d)
		}
	}
	if s.StartTimer != scenario.None {
		c.timerStarts[s.StartTimer] = at
	}
}

func (c *call) warn(m *sip.Message, format string, args ...any) {
	c.warnAt(min(c.step, len(c.loop.steps)-1), m, fmt.Sprintf(format, args...))
}

func (c *call) warnAt(step int, m *sip.Message, text string) {
	c.loop.warn(m, "Call-ID %q, step %d (line %d): %s", c.id, step, c.loop.steps[step].Line, text)
}

// fail ends the call at once. m is the message at fault, or nil.
func (c *call) fail(cause stats.Counter, m *sip.Message, format string, args ...any) {
	if !c.ended {
		c.warn(m, format, args...)
		c.end(cause)
	}
}

// end counts the call as failed for the given cause, or as successful if that is 0, and
// gives up all that it owns. The call is reused only when another begins, so its callers may still read it.
func (c *call) end(cause stats.Counter) {
	l := c.loop
	c.ended = true
	if cause == 0 {
		l.stats.Counters[stats.Successful]++
	} else {
		l.stats.Counters[stats.Failed]++
		l.stats.Counters[cause]++
	}
	l.stats.CallLength.Observe(l.now - c.started)

	c.setLast(nil)
	for _, in := range c.pending {
		in.message.Release()
	}
	c.pending = slices.Delete(c.pending, 0, len(c.pending))
	c.stopRetransmission()
	c.repeats.reply.drop()
	l.timers.Stop(&c.timer)
	if c.rare != nil && c.rare.media != nil {
		c.rare.media.Close()
	}
	if c.private {
		c.peer.Conn.Close()
	}
	c.setPeer(transport.Peer{})

	c.unfile()
	l.spare = append(l.spare, c)
	if l.admission.release(c.ticket) {
		l.Stop(nil)
	} else if c.user > 0 {
		l.loops[0].wakeUp()
	}
}

// setLast takes m over, and releases the message that it replaces.
func (c *call) setLast(m *sip.Message) {
	c.last.Release()
	c.last = m
}

// setPeer moves the call to another peer, keeping loop.byConn true.
func (c *call) setPeer(peer transport.Peer) {
	l, old := c.loop, c.peer.Conn
	if c.peer = peer; peer.Conn == old || !l.cfg.Reliable {
		return
	}
	if list := l.byConn[old]; list != nil {
		last := len(*list) - 1
		moved := (*list)[last]
		(*list)[c.connIndex], moved.connIndex = moved, c.connIndex
		if *list = (*list)[:last]; last == 0 {
			delete(l.byConn, old)
		}
	}
	if peer.Conn == nil {
		return
	}
	list := l.byConn[peer.Conn]
	if list == nil {
		list = new([]*call)
		l.byConn[peer.Conn] = list
	}
	c.connIndex, *list = int32(len(*list)), append(*list, c)
}
