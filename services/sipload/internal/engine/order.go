package engine

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/sip"
	"github.com/hone/hone/services/sipload/internal/stats"
)

// A message for a step marked any_order may come before its turn. It is held until the
// call gets there, so the steps still run in the order of the file.

// comesLater reports whether a message belongs to such a step, ahead of the call.
func (c *call) comesLater(m *sip.Message) bool {
	if len(c.pending) >= maxPending {
		return false
	}
	var afterRequest bool // a response cannot overtake the request that it answers
	for i := c.step; i < len(c.loop.steps); i++ {
		s := &c.loop.steps[i]
		afterRequest = afterRequest || s.Kind == scenario.Send && s.Method != "" && s.Method != "ACK"
		canBeEarly := m.Code() == 0 || !afterRequest || s.Transaction != scenario.None
		if s.AnyOrder && canBeEarly && c.matches(i, m, false) {
			return true
		}
	}
	return false
}

// holdAhead stores a message for its step, unless a copy is stored already.
func (c *call) holdAhead(in arrival) {
	isCopy := func(held arrival) bool { return bytes.Equal(held.message.Bytes(), in.message.Bytes()) }
	if slices.ContainsFunc(c.pending, isCopy) {
		in.message.Release()
		return
	}
	if c.answersRetransmission(in.message) {
		c.noteAnswer(in.message) // a <send> on the way to its step would wait for this
	}
	in.ahead = true
	c.hold(in)
}

func (c *call) answersRetransmission(m *sip.Message) bool {
	_, method := m.CSeq()
	repeated := c.loop.steps[c.retransmission.step].Method
	return repeated == "" || m.Code() != 0 && repeated == string(method)
}

// countOvertaken counts a response at its optional step, if that is marked any_order and was passed over.
func (c *call) countOvertaken(m *sip.Message) bool {
	for i := min(c.step, len(c.loop.steps)) - 1; i >= 0 && m.Code()/100 == 1; i-- {
		if s := &c.loop.steps[i]; s.AnyOrder && s.Optional && c.matches(i, m, false) {
			c.loop.stats.Steps[i].Done++
			return true
		}
	}
	return false
}

// neverTaken returns a message that was held for a step which the call did not reach, or nil.
func (c *call) neverTaken() *sip.Message {
	for _, in := range c.pending {
		if in.ahead {
			return in.message
		}
	}
	return nil
}

// awaited returns the step that must happen for the call to go on, and says what it is.
// The call may stand on an optional step before it.
func (c *call) awaited() (step int, doing string) {
	steps := c.loop.steps
	var optional []string
	for step = min(c.step, len(steps)-1); step < len(steps)-1; step++ {
		if s := &steps[step]; c.enabled(s) && !s.Optional {
			break
		} else if c.enabled(s) {
			optional = append(optional, s.Name())
		}
	}
	switch s := &steps[step]; s.Kind {
	case scenario.Recv:
		doing = "awaiting " + s.Name()
	case scenario.RecvCommand:
		doing = "awaiting a 3PCC command"
	case scenario.Send:
		doing = "waiting to send " + s.Name()
	default:
		doing = "pausing"
	}
	if len(optional) > 0 {
		doing += fmt.Sprintf(" (or, before it, %s)", strings.Join(optional, ", "))
	}
	return step, doing
}

// warnWhileWaiting says what happened, at the step that was really awaited.
func (c *call) warnWhileWaiting(m *sip.Message, what string) {
	step, doing := c.awaited()
	c.warnAt(step, m, what+" while "+doing)
}

func (c *call) failWhileWaiting(cause stats.Counter, m *sip.Message, what string) {
	if !c.ended {
		c.warnWhileWaiting(m, what)
		c.end(cause)
	}
}
