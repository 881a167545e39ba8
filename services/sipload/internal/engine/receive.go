package engine

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/hone/hone/services/sipload/internal/auth"
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/sip"
	"github.com/hone/hone/services/sipload/internal/stats"
	"github.com/hone/hone/services/sipload/internal/transport"
)

// maxPending bounds the messages that a call holds for later.
const maxPending = 32

// receive decides what becomes of a message. Each branch disposes of it exactly once.
func (c *call) receive(in arrival) {
	m := in.message
	if !in.command {
		c.follow(m, in.from)
	}
	hash := c.loop.fingerprint(m)
	if !in.command && c.answerRepeat(hash) {
		m.Release()
		return
	}
	switch step := c.match(m, in.command); {
	case !in.command && c.dismissFork(m, step):
		m.Release()
	case step == scenario.None && !in.command && !c.repeats.has(hash) && c.comesLater(m):
		c.holdAhead(in)
	case step == scenario.None && c.isEarly(m, in.command):
		c.hold(in)
	case step == scenario.None:
		c.unexpected(in, hash)
	case c.loop.loses(step):
		m.Release()
	case in.command:
		c.acceptCommand(step, in)
	default:
		c.accept(step, in, hash)
	}
}

// follow makes a server answer where a request came from. On a stream, clients do so too.
func (c *call) follow(m *sip.Message, from transport.Peer) {
	l := c.loop
	if l.cfg.Redirect || c.private || c.redirected || l.client && !l.cfg.Reliable {
		return
	}
	if m.Code() == 0 || c.peer.Conn == nil {
		c.setPeer(from)
	}
}

// isEarly reports whether a message that matches nothing now should be kept for a later
// step. Commands and SIP travel apart, so either may overtake the other.
func (c *call) isEarly(m *sip.Message, command bool) bool {
	if len(c.pending) >= maxPending {
		return false
	}
	if !command && !c.yielded && c.standing().Kind != scenario.RecvCommand {
		return false
	}
	for i := range c.loop.steps {
		if c.matches(i, m, command) {
			return true
		}
	}
	return false
}

// hold stores a message until the call next waits for one of its kind.
func (c *call) hold(in arrival) {
	if !in.command {
		c.follow(in.message, in.from)
	}
	c.pending = append(c.pending, in)
}

// await gives a receiving step a message that was held, or else waits for one.
func (c *call) await(s *scenario.Step) bool {
	wantsCommand := s.Kind == scenario.RecvCommand
	for i, in := range c.pending {
		if in.command == wantsCommand && !in.ahead || c.match(in.message, in.command) != scenario.None {
			c.pending = slices.Delete(c.pending, i, i+1) // the list gives the message up before anyone takes it
			c.receive(in)
			return true
		}
	}
	if wantsCommand && !s.Optional && c.loop.twinClosed {
		c.hangUp(nil)
		c.fail(stats.TCPClosed, nil, "the 3PCC twin has gone")
		return true
	}
	return c.waitAtMost(cmp.Or(s.Timeout, c.loop.cfg.RecvTimeout), stats.TimeoutOnRecv)
}

// match returns the step that a message belongs to, or None. It looks ahead over optional
// steps, then back over the optional steps that adjoin, then at earlier global ones.
func (c *call) match(m *sip.Message, command bool) int {
	steps := c.loop.steps
	for i := c.step; i < len(steps); i++ {
		if !c.enabled(&steps[i]) {
			continue
		}
		if c.matches(i, m, command) {
			return i
		}
		if !steps[i].Optional {
			break
		}
	}
	adjoining := true
	for i := min(c.step, len(steps)) - 1; i >= 0; i-- {
		s := &steps[i]
		adjoining = adjoining && s.Optional
		if (adjoining || s.Global) && c.enabled(s) && c.matches(i, m, command) {
			return i
		}
	}
	return scenario.None
}

func (c *call) matches(step int, m *sip.Message, command bool) bool {
	s := &c.loop.steps[step]
	switch {
	case command || s.Kind != scenario.Recv:
		return command && s.Kind == scenario.RecvCommand
	case m.Code() == 0:
		return matchesRequest(s, m)
	case s.Method != "":
		return false
	case s.Pattern == nil && s.Code != m.Code(), s.Pattern != nil && !s.Pattern.MatchString(strconv.Itoa(m.Code())):
		return false
	case s.Transaction != scenario.None:
		return c.belongsTo(s.Transaction, m)
	}
	_, method := m.CSeq()
	return len(s.Answers) == 0 || slices.ContainsFunc(s.Answers, func(sent string) bool { return sent == string(method) })
}

func matchesRequest(s *scenario.Step, request *sip.Message) bool {
	if s.Pattern != nil {
		return s.Method != "" && s.Pattern.Match(request.Method())
	}
	return s.Method == string(request.Method())
}

func (c *call) belongsTo(transaction int, response *sip.Message) bool {
	if c.rare == nil {
		return false
	}
	branch, started := c.rare.branches[transaction]
	return started && branch == string(response.Branch())
}

func (c *call) acceptCommand(step int, in arrival) {
	c.goTo(step)
	c.counts().Done++
	c.complete(c.standing(), in.at, in.message.Bytes())
	in.message.Release()
}

// accept makes a message the call's last, and moves on from the step that it matched.
func (c *call) accept(step int, in arrival, hash uint64) {
	l, m := c.loop, in.message
	c.setLast(m)
	c.goTo(step)
	c.counts().Done++
	c.repeats.noteReceived(hash, step, string(m.Method()) == "ACK")
	c.noteAnswer(m)
	if m.Code() == 0 {
		number, _ := m.CSeq()
		c.cseq = max(c.cseq, number)
	} else {
		if tag := m.Tag(sip.To); len(tag) > 0 {
			c.peerTag = append(c.peerTag[:0], tag...)
		}
		c.invite.noteResponse(m, l.shortHash(c.peerTag), in.at, &l.stats.Invite)
	}
	if r := c.registration(); r != nil {
		r.noteAccepted(m)
	}
	s := c.standing()
	if s.KeepsRoutes {
		c.needRare().keepRoutes(m)
	}
	if s.KeepsChallenge && (m.Code() == 401 || m.Code() == 407) {
		var err error
		if c.needRare().challenge, err = auth.ParseChallenge(m); err != nil {
			c.warn(m, "%v", err)
		}
	}
	if l.cfg.Scenario.UsesMedia && !s.IgnoresSDP {
		c.media().Received(m.Body())
	}
	c.complete(s, in.at, m.Bytes())
}

// keepRoutes takes the route set and the target of later requests from m (RFC 3261, section 12).
func (r *rareState) keepRoutes(m *sip.Message) {
	var routes [][]byte
	for list := range m.Headers(sip.RecordRoute) {
		for len(list) > 0 {
			var route []byte
			route, list = sip.CutList(list)
			routes = append(routes, route)
		}
	}
	if m.Code() != 0 {
		slices.Reverse(routes)
	}
	target := sip.URI(m.Header(sip.Contact))
	if len(routes) > 0 && !bytes.Contains(routes[0], []byte(";lr")) { // a strict router
		first := sip.URI(routes[0])
		if routes = routes[1:]; len(target) > 0 {
			routes = append(routes, slices.Concat([]byte("<"), target, []byte(">")))
		}
		target = first
	}
	if len(target) > 0 {
		r.nextURL = append(r.nextURL[:0], target...)
	}
	if len(routes) > 0 {
		r.routes = bytes.Join(routes, []byte(", "))
	}
}

// repeats recognizes messages that the peer has sent before.
type repeats struct {
	// hashes and steps describe the latest messages that matched, newest first.
	hashes [4]uint64
	steps  [4]int32
	// reply is what replyStep sent in answer to the message with the hash replyTo.
	reply     kept
	replyTo   uint64
	replyStep int32
	// settled means that the newest message has had its final reply, or needs none.
	settled bool
}

// fingerprint is never 0, unless repeats are not to be recognized.
func (l *loop) fingerprint(m *sip.Message) uint64 {
	if !l.retransmits {
		return 0
	}
	return l.hash(m.Bytes())
}

func (r *repeats) has(hash uint64) bool { return hash != 0 && slices.Contains(r.hashes[:], hash) }

func (r *repeats) noteReceived(hash uint64, step int, isACK bool) {
	copy(r.hashes[1:], r.hashes[:])
	copy(r.steps[1:], r.steps[:])
	r.hashes[0], r.steps[0], r.settled = hash, int32(step), isACK
	if isACK { // which shows that the reply arrived
		r.reply.drop()
		r.replyTo = 0
	}
}

// noteSent keeps a reply. Other requests have retransmissions of their own.
func (r *repeats) noteSent(s *scenario.Step, data []byte, step int) {
	if r.settled || s.Method != "" && s.Method != "ACK" && s.Method != "PRACK" {
		return
	}
	r.reply.set(data)
	r.replyTo, r.replyStep = r.hashes[0], int32(step)
	r.settled = s.Method != "" || s.Code >= 200
}

// answerRepeat deals with a copy of the newest message, or of the one last replied to.
func (c *call) answerRepeat(hash uint64) bool {
	r := &c.repeats
	if hash == 0 || hash != r.hashes[0] && hash != r.replyTo {
		return false
	}
	c.countRepeat(hash)
	if hash == r.replyTo {
		c.resend(int(r.replyStep), r.reply.bytes())
	}
	return true
}

func (c *call) countRepeat(hash uint64) bool {
	i := slices.Index(c.repeats.hashes[:], hash)
	if hash == 0 || i < 0 {
		return false
	}
	c.loop.stats.Steps[c.repeats.steps[i]].Retransmitted++
	return true
}
