package engine

import (
	"bytes"
	"slices"

	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/sip"
)

// A proxy may fork an INVITE, and then several phones answer it, each with its own tag.
// The call goes on with the first that accepts. The others are acknowledged and hung up
// on (RFC 3261, section 13.2.2.4), unless the scenario has steps for them.

// dismissFork deals with a message from a phone other than the call's, and reports whether m was one.
// step is the one that m would match.
func (c *call) dismissFork(m *sip.Message, step int) bool {
	if c.rare != nil && c.isFromDismissed(m) {
		switch {
		case m.Code() == 0 && string(m.Method()) != "ACK":
			c.answer(m)
		case m.Code()/100 == 2 && answersInvite(m):
			c.requestOfFork("ACK", m)
		}
		return true
	}
	ringing := c.invite.state == proceeding
	if !ringing && c.invite.acceptedBy == 0 || !answersInvite(m) {
		return false
	}
	tag := m.Tag(sip.To)
	switch {
	case ringing:
		return m.Code() < 200 && step == scenario.None && !bytes.Equal(tag, c.peerTag) && c.hasPassed(m)
	case len(tag) == 0 || c.loop.shortHash(tag) == c.invite.acceptedBy || m.Code() >= 300:
		return false
	case m.Code() < 200:
		return step == scenario.None
	case step != scenario.None && c.loop.leadsToACK(step):
		return false
	}
	r := c.needRare()
	r.dismissed = append(r.dismissed, string(tag))
	c.requestOfFork("ACK", m)
	if c.loop.cfg.HangUp {
		c.requestOfFork("BYE", m)
	}
	return true
}

func (c *call) isFromDismissed(m *sip.Message) bool {
	if len(c.rare.dismissed) == 0 {
		return false
	}
	if m.Code() == 0 {
		return slices.Contains(c.rare.dismissed, string(m.Tag(sip.From)))
	}
	return slices.Contains(c.rare.dismissed, string(m.Tag(sip.To)))
}

// hasPassed reports whether m would have matched an earlier step.
func (c *call) hasPassed(m *sip.Message) bool {
	for i := range min(c.step, len(c.loop.steps)) {
		if c.matches(i, m, false) {
			return true
		}
	}
	return false
}

// leadsToACK reports whether a step may be meant for the answer to an INVITE, and not for that to a later request.
func (l *loop) leadsToACK(step int) bool {
	for i := step; i < len(l.steps); i++ {
		if s := &l.steps[i]; s.Kind == scenario.Send || s.Next != scenario.None {
			return s.Kind != scenario.Send || s.Method == "ACK"
		}
	}
	return false
}

// requestOfFork sends a request in the dialog that a 2xx has made.
func (c *call) requestOfFork(method string, accepted *sip.Message) {
	var fork rareState
	fork.keepRoutes(accepted)
	v := c.values()
	v.Routes, v.NextURL = fork.routes, fork.nextURL
	c.requestWith(v, method, accepted, false)
}
