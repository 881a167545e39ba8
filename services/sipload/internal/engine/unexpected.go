package engine

import (
	"bytes"
	"fmt"
	"time"

	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/sip"
	"github.com/hone/hone/services/sipload/internal/stats"
	"github.com/hone/hone/services/sipload/internal/template"
)

// invite follows the call's latest INVITE, so that a failed call can be ended properly.
type invite struct {
	uri    []byte
	sentAt time.Duration // of the first
	state  inviteState
	timed  bool
	// acceptedBy is the hash of the tag in the 2xx that has matched, or 0.
	acceptedBy uint32
}

type inviteState uint8

const (
	noInvite   inviteState = iota // none was sent, or it has been acknowledged
	calling                       // no response has matched
	proceeding                    // some response has, but no 2xx
	accepted
)

func (i *invite) noteSent(method string, data []byte, now time.Duration) {
	switch method {
	case "ACK":
		i.state = noInvite
	case "INVITE":
		if len(i.uri) == 0 {
			i.sentAt = now
		}
		uri, _, _ := bytes.Cut(data[len(method)+1:], []byte(" "))
		i.uri, i.state, i.acceptedBy = append(i.uri[:0], uri...), calling, 0
	}
}

func (i *invite) noteResponse(m *sip.Message, tag uint32, at time.Duration, times *stats.Histogram) {
	if i.state == noInvite || i.state == accepted || !answersInvite(m) {
		return
	}
	if i.state = proceeding; m.Code()/100 != 2 {
		return
	}
	i.acceptedBy = tag
	if i.state = accepted; !i.timed {
		i.timed = true
		times.Observe(at - i.sentAt)
	}
}

func answersInvite(m *sip.Message) bool {
	_, method := m.CSeq()
	return m.Code() != 0 && string(method) == "INVITE"
}

// unexpected deals with a message that matches no step.
func (c *call) unexpected(in arrival, hash uint64) {
	l, m := c.loop, in.message
	switch {
	case in.command:
		c.counts().Unexpected++
		c.hangUp(nil)
		c.failWhileWaiting(stats.UnexpectedMessage, m, "unexpected 3PCC command")
	case c.acknowledgeAgain(m), c.countRepeat(hash), c.isLateProvisional(m), c.countOvertaken(m):
	case l.cfg.IgnoreInPause && c.standing().Kind == scenario.Pause:
	case l.cfg.Scenario.OnUnexpected != scenario.None && !in.diverted:
		c.divert()
		in.diverted = true
		c.hold(in)
		return // the message is pending now, and not ours to release
	case l.answersUnasked(m):
		l.stats.Counters[stats.AutoAnswered]++
		c.answer(m)
	default:
		c.reject(m)
	}
	m.Release()
}

func (c *call) reject(m *sip.Message) {
	l := c.loop
	c.counts().Unexpected++
	if hook := l.cfg.Hooks.UnexpectedCode; hook != nil && m.Code() != 0 {
		hook(m.Code())
	}
	if !l.cfg.AbortOnUnexpected {
		c.warnWhileWaiting(m, fmt.Sprintf("ignored unexpected %q", m.StartLine()))
		return
	}
	c.hangUp(m)
	c.failWhileWaiting(stats.UnexpectedMessage, m, fmt.Sprintf("unexpected %q", m.StartLine()))
}

// divert sends the call to _unexp.main, noting how it can come back.
func (c *call) divert() {
	sc := c.loop.cfg.Scenario
	var pauseEnd time.Duration
	if c.standing().Kind == scenario.Pause {
		pauseEnd = c.deadline
	}
	c.set(sc.ReturnVariable, numberValue(float64(c.step)))
	c.set(sc.PausedVariable, numberValue(float64(pauseEnd)/float64(time.Millisecond)))
	c.goTo(sc.OnUnexpected)
}

// isLateProvisional reports whether m is a 1xx of a named transaction that the call has left behind.
func (c *call) isLateProvisional(m *sip.Message) bool {
	if m.Code()/100 != 1 {
		return false
	}
	current := c.standing().Transaction
	for transaction := range c.loop.cfg.Scenario.Transactions {
		if transaction != current && c.belongsTo(transaction, m) {
			return true
		}
	}
	return false
}

// acknowledgeAgain answers another final response to an INVITE with the ACK that the first got.
func (c *call) acknowledgeAgain(m *sip.Message) bool {
	if m.Code() < 200 || !answersInvite(m) {
		return false
	}
	steps := c.loop.steps
	for i := min(c.step, len(steps)) - 1; i > 0; i-- {
		s := &steps[i]
		if s.Kind != scenario.Send || s.Method != "ACK" {
			continue
		}
		if s.AckTransaction != scenario.None && c.belongsTo(s.AckTransaction, m) || c.matches(i-1, m, false) {
			v := c.values()
			v.Step, v.Last, v.PeerTag = i, m, m.Tag(sip.To)
			v.CSeq, _ = m.CSeq()
			if data, ok := c.render(s.Message, v); ok {
				c.resend(i, data)
			}
			return true
		}
	}
	return false
}

// answersUnasked reports whether a request gets a 200 even though no step awaits it.
func (l *loop) answersUnasked(m *sip.Message) bool {
	switch string(m.Method()) {
	case "INFO", "NOTIFY", "OPTIONS", "UPDATE":
		return l.cfg.AutoAnswer
	case "PING":
		return l.cfg.AnswerPing
	}
	return false
}

func (c *call) answer(request *sip.Message) {
	if c.connect() {
		c.sendUnscripted(c.loop.renderOK(request, c.values().LocalPort))
	}
}

// sendUnscripted sends a message that is not in the scenario, and so cannot fail the call.
func (c *call) sendUnscripted(data []byte) {
	if err := c.emit(data); err != nil {
		c.warn(nil, "cannot send to %v: %v", c.peer.Addr, err)
	}
}

// renderOK returns a 200 response, which is valid until the loop's next rendering.
func (l *loop) renderOK(request *sip.Message, localPort int) []byte {
	data := append(l.scratch[:0], "SIP/2.0 200 OK\r\n"...)
	for _, name := range []sip.HeaderName{sip.Via, sip.From, sip.To, sip.CallID, sip.CSeq} {
		if request.Header(name) != nil {
			data = append(request.AppendHeader(data, name), "\r\n"...)
		}
	}
	return l.endHeaders(data, localPort)
}

func (l *loop) endHeaders(head []byte, localPort int) []byte {
	run := &l.cfg.Keywords
	l.scratch = fmt.Appendf(head, "Contact: <sip:%s:%d;transport=%s>\r\nContent-Length: 0\r\n\r\n", run.LocalIP, localPort, run.URITransport())
	return l.scratch
}

// hangUp tells the peer that a failing call is over. cause is the unexpected message, or nil.
func (c *call) hangUp(cause *sip.Message) {
	l := c.loop
	if !l.cfg.HangUp {
		return
	}
	seen := c.last
	if cause != nil {
		if method := string(cause.Method()); method == "BYE" || method == "CANCEL" {
			c.answer(cause)
			return
		}
		seen = cause
	}
	if !l.client || seen == nil || c.peer.Conn == nil {
		return
	}
	switch {
	case c.invite.state == noInvite:
		c.request("BYE", seen, false)
	case c.invite.state == calling && cause == nil: // this INVITE has had no response
	case seen.Code() >= 400 && answersInvite(seen):
		c.request("ACK", seen, true)
	case c.invite.state == accepted:
		c.request("ACK", c.last, false)
		c.request("BYE", c.last, false)
	case answersInvite(seen):
		c.request("CANCEL", seen, true)
	case c.last != nil && answersInvite(c.last):
		c.request("CANCEL", c.last, true)
	}
}

// request sends a request in the dialog of seen, and perhaps in its transaction too.
func (c *call) request(method string, seen *sip.Message, sameTransaction bool) {
	c.requestWith(c.values(), method, seen, sameTransaction)
}

func (c *call) requestWith(v *template.Values, method string, seen *sip.Message, sameTransaction bool) {
	l := c.loop
	local, remote := seen.Header(sip.From), seen.Header(sip.To)
	if seen.Code() == 0 {
		local, remote = remote, local
	}
	number, _ := seen.CSeq()
	if method == "BYE" {
		number = max(number, c.cseq) + 1
	}
	uri, via := c.invite.uri, seen.Header(sip.Via)
	if !sameTransaction {
		if uri = v.NextURL; len(uri) == 0 {
			uri = sip.URI(remote)
		}
		via = fmt.Appendf(nil, "SIP/2.0/%s %s:%d;branch=z9hG4bK-%d-%d-%s-%x", v.Transport, v.LocalIP, v.LocalPort, v.PID, c.number, method, l.shortHash(remote))
	}
	data := fmt.Appendf(l.scratch[:0], "%s %s SIP/2.0\r\nVia: %s\r\n", method, uri, via)
	if !sameTransaction && len(v.Routes) > 0 {
		data = fmt.Appendf(data, "Route: %s\r\n", v.Routes)
	}
	data = fmt.Appendf(data, "Max-Forwards: 70\r\nFrom: %s\r\nTo: %s\r\nCall-ID: %s\r\nCSeq: %d %s\r\n", local, remote, seen.CallID(), number, method)
	c.sendUnscripted(l.endHeaders(data, v.LocalPort))
}
