package engine

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"net"
	"time"

	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/sip"
	"github.com/hone/hone/services/sipload/internal/stats"
	"github.com/hone/hone/services/sipload/internal/template"
	"github.com/hone/hone/services/sipload/internal/transport"
)

// retransmission is a message that is sent again until it is answered.
type retransmission struct {
	message     kept
	due, gap    time.Duration // due is 0 if there is none
	step, count int32
}

// values returns what a template may read. It is valid until the loop's next rendering.
func (c *call) values() *template.Values {
	l := c.loop
	v := &l.values
	*v = template.Values{
		Run: &l.cfg.Keywords, CallID: c.id, CallNumber: c.number, User: c.user, Step: c.step, CSeq: c.cseq,
		LocalPort: l.cfg.LocalPort, PeerTag: c.peerTag, Last: c.last, Variables: c,
	}
	if c.private {
		v.LocalPort = int(c.peer.Conn.LocalAddr().Port())
	}
	if r := c.rare; r != nil {
		v.Routes, v.NextURL, v.Challenge = r.routes, r.nextURL, r.challenge
	}
	return v
}

// render returns a message that is valid until the loop's next rendering, or fails the call.
func (c *call) render(t *template.Template, v *template.Values) ([]byte, bool) {
	var err error
	if c.loop.scratch, err = t.Render(c.loop.scratch[:0], v); err != nil {
		c.fail(stats.CannotSend, nil, "%v", err)
	}
	return c.loop.scratch, err == nil
}

// connect finds the call a way to its peer, and reports whether it can be used yet.
func (c *call) connect() bool {
	l := c.loop
	if c.peer.Conn == nil {
		peer, private, err := l.cfg.Network.Dial()
		if errors.Is(err, transport.ErrLost) {
			l.fatal(err)
		}
		if err != nil {
			c.fail(stats.CannotSend, nil, "%v", err)
			return false
		}
		c.setPeer(peer)
		c.private = private
	}
	return c.peer.Conn.Ready()
}

func (c *call) onConnected() {
	if c.step == 0 {
		c.started = c.loop.now // response times leave out the handshake
	}
	c.advance()
}

func (c *call) send(s *scenario.Step) bool {
	if s.Method == "REGISTER" && c.retransmission.message.isEmpty() {
		c.returnToRegistrar()
	}
	if !c.retransmission.message.isEmpty() || !c.connect() {
		return c.ended || c.waitAtMost(s.Timeout, stats.TimeoutOnSend)
	}
	if s.Method != "" && s.Method != "ACK" && s.Method != "CANCEL" {
		c.cseq++
	}
	l := c.loop
	v := c.values()
	v.CallID = c.callID(s)
	data, ok := c.render(s.Message, v)
	if !ok || !c.transmit(c.step, data) {
		return true
	}
	c.counts().Done++
	c.invite.noteSent(s.Method, data, l.now)
	c.learnTags(s, data)
	if l.registers && s.Method == "REGISTER" {
		c.noteRegister(data)
	}
	if l.retransmits {
		c.repeats.noteSent(s, data, c.step)
		c.startRetransmission(s, data)
	}
	if s.Transaction != scenario.None {
		c.startTransaction(s.Transaction, data)
	}
	if l.cfg.Scenario.UsesMedia {
		c.media().Sent(bodyOf(data))
	}
	c.complete(s, l.now, data)
	return true
}

func bodyOf(message []byte) []byte {
	_, body, _ := bytes.Cut(message, sip.HeadersEnd)
	return body
}

// transmit sends a step's message, or loses it on purpose, or fails the call.
func (c *call) transmit(step int, data []byte) bool {
	if c.loop.loses(step) {
		return true
	}
	err := c.emit(data)
	if err != nil {
		c.failToSend(err)
	}
	return err == nil
}

// emit sends a message now or, if the loop is busy and nothing traces it, at the end of the turn.
func (c *call) emit(data []byte) error {
	l := c.loop
	if _, ok := c.peer.Conn.(transport.TrainSender); ok && l.busy && l.cfg.Hooks.Message == nil {
		l.outbox.add(c, data, l.now)
		return nil
	}
	return l.transmit(c.peer, data)
}

func (c *call) failToSend(err error) {
	switch {
	case errors.Is(err, transport.ErrCongested):
		c.fail(stats.OutboundCongestion, nil, "cannot send: %v", err)
	case errors.Is(err, net.ErrClosed):
		c.fail(stats.TCPClosed, nil, "cannot send: the connection is closed")
	default:
		c.fail(stats.CannotSend, nil, "cannot send to %v: %v", c.peer.Addr, err)
	}
}

func (l *loop) loses(step int) bool {
	if loss := l.steps[step].Loss; loss == 0 || rand.Float64() >= loss {
		return false
	}
	l.stats.Steps[step].Lost++
	return true
}

func (c *call) startTransaction(transaction int, data []byte) {
	if m, err := sip.Parse(data); err == nil {
		c.needRare().branches[transaction] = string(m.Branch())
		m.Release()
	}
}

func (c *call) startRetransmission(s *scenario.Step, data []byte) {
	if s.Retransmit == 0 {
		return
	}
	c.retransmission = retransmission{due: c.loop.now + s.Retransmit, gap: s.Retransmit, step: int32(c.step)}
	c.retransmission.message.set(data)
}

func (c *call) stopRetransmission() {
	c.retransmission.message.drop()
	c.retransmission = retransmission{}
}

func (c *call) retransmit() {
	l, r := c.loop, &c.retransmission
	step, retries, longest := int(r.step), l.cfg.OtherRetries, l.cfg.T2
	if l.steps[step].Method == "INVITE" {
		retries, longest = l.cfg.InviteRetries, 24*time.Hour
	}
	if int(r.count) >= retries {
		c.stopRetransmission()
		c.timeOut(step, stats.MaxRetransmissions)
		return
	}
	r.count++
	r.gap = min(2*r.gap, longest)
	r.due = l.now + r.gap
	c.resend(step, r.message.bytes())
}

func (c *call) resend(step int, data []byte) {
	c.loop.stats.Steps[step].Retransmitted++
	c.loop.stats.Counters[stats.Retransmissions]++
	c.transmit(step, data)
}

// noteAnswer stops or slows the retransmission, as a matched message requires.
func (c *call) noteAnswer(m *sip.Message) {
	if c.retransmission.message.isEmpty() {
		return
	}
	switch string(m.Method()) {
	case "":
		if _, method := m.CSeq(); m.Code() < 200 && string(method) != "INVITE" {
			c.retransmission.gap = c.loop.cfg.T2
			return
		}
		c.stopRetransmission()
	case "ACK", "CANCEL", "BYE", "PRACK":
		c.stopRetransmission()
	}
}

func (c *call) sendCommand(s *scenario.Step) {
	data, ok := c.render(s.Message, c.values())
	if !ok {
		return
	}
	twin := c.loop.cfg.Network.Twin()
	if err := twin.Send(append(data, sip.CommandEnd), c.peer.Addr); err != nil {
		c.hangUp(nil)
		c.fail(stats.CommandNotSent, nil, "cannot send to the 3PCC twin: %v", err)
		return
	}
	twin.Flush()
	c.counts().Done++
	c.complete(s, c.loop.now, data)
}
