package engine

import (
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/sip"
	"github.com/hone/hone/services/sipload/internal/stats"
)

// dispatch gives a message to its call, which it may have to begin.
func (l *loop) dispatch(in arrival) {
	m, key := in.message, in.key
	c := l.find(key, m)
	if l.second != nil && !in.command && l.isForSecond(key, m, c) {
		l.second.handle(event{kind: received, arrival: in})
		return
	}
	if !in.command {
		l.stats.Counters[stats.MessagesReceived]++
	}
	if c == nil {
		c = l.taken[key]
	}
	if c == nil {
		l.dispatchUnknown(in)
		return
	}
	if c.beginsAnother(m) && l.begin(in, true) {
		return
	}
	c.receive(in)
	c.advance()
}

// dispatchUnknown deals with a message that belongs to no open call.
func (l *loop) dispatchUnknown(in arrival) {
	m := in.message
	begins := l.trigger == scenario.Recv && !in.command || l.trigger == scenario.RecvCommand && in.command
	ended, reusesID := l.hasEnded(in.key, m)
	var callee *call
	if !ended {
		callee = l.callee(m, in.from)
	}
	switch {
	case callee != nil:
		callee.take(m, in.from)
		callee.receive(in)
		callee.advance()
		return
	case l.answersUnasked(m) && (!begins || !l.awaitsAtFirst(m)):
		l.stats.Counters[stats.AutoAnswered]++
		if err := l.transmit(in.from, l.renderOK(m, l.cfg.LocalPort)); err != nil {
			l.warn(m, "cannot answer %v: %v", in.from.Addr, err)
		}
	case ended:
		l.stats.Counters[stats.DeadCall]++
		l.warn(m, "Call-ID %q: dropped %q, as the call has ended", m.CallID(), m.StartLine())
	case begins && l.begin(in, reusesID):
		return
	default:
		l.stats.Counters[stats.OutOfCall]++
		l.warn(m, "Call-ID %q: dropped %q, as it belongs to no call", m.CallID(), m.StartLine())
	}
	m.Release()
}

// hasEnded reports whether a message belongs to a call that has ended, or else reuses such a call's Call-ID.
func (l *loop) hasEnded(key callKey, m *sip.Message) (ended, reusesID bool) {
	caller := func() uint64 { return l.hash(m.Tag(sip.From)) }
	ended, sameCaller := l.dead.has(key, caller, l.now)
	reusesID = ended && !sameCaller && isInitial(m) && l.awaitsAtFirst(m)
	hasNamesakes := len(l.namesakes) > 0 && l.namesakes[key] != nil
	return (ended || hasNamesakes && !isInitial(m)) && !reusesID, reusesID
}

// begin starts a call with a message, unless no more may begin. Only if it does, it takes the message over.
func (l *loop) begin(in arrival, reusesID bool) bool {
	t, ok := l.admission.admit()
	if !ok {
		return false
	}
	l.stats.Counters[stats.Incoming]++
	c := l.newCall(l.unprefixed(in.message.CallID()), t, in.at)
	c.identify(l.dialogOf(in.message))
	c.dialog.shared = c.dialog.shared || reusesID
	if c.match(in.message, in.command) == scenario.None {
		c.hold(in) // steps may come before the first <recv>
	} else {
		c.receive(in)
	}
	c.advance()
	return true
}

// awaitsAtFirst reports whether a request matches one of the steps that can begin a call.
func (l *loop) awaitsAtFirst(request *sip.Message) bool {
	for i := range l.steps {
		if s := &l.steps[i]; s.Kind == scenario.Recv && (matchesRequest(s, request) || !s.Optional) {
			return matchesRequest(s, request)
		}
	}
	return false
}
