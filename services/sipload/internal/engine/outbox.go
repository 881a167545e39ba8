package engine

import (
	"time"

	"github.com/hone/hone/services/sipload/internal/stats"
	"github.com/hone/hone/services/sipload/internal/transport"
)

// searchedTrains bounds the search for a train to join, when there are many peers.
const searchedTrains = 8

// outbox gathers a busy turn's datagrams into trains. Calls at the same step mostly send
// messages of one size, and the kernel takes a train for little more than the cost of
// one datagram.
type outbox struct {
	trains []train
	// sent counts the trains of earlier turns, so that every train has its own number.
	sent int
}

// train is datagrams of one size to one peer.
type train struct {
	to      transport.Peer
	size    int
	data    []byte
	senders []sender
}

// sender is a call with a message in a train. The call may have ended since, and been reused.
type sender struct {
	call   *call
	number int
	at     time.Duration
}

// add puts c's message in a train that leaves no earlier than its last one.
func (o *outbox) add(c *call, data []byte, now time.Duration) {
	i := max(0, c.train-o.sent, len(o.trains)-searchedTrains)
	for i < len(o.trains) && !o.trains[i].fits(c.peer, data) {
		i++
	}
	if i == len(o.trains) {
		if i == cap(o.trains) {
			o.trains = append(o.trains, train{})
		}
		o.trains = o.trains[:i+1]
		t := &o.trains[i]
		*t = train{to: c.peer, size: len(data), data: t.data[:0], senders: t.senders[:0]}
	}
	t := &o.trains[i]
	t.data, t.senders = append(t.data, data...), append(t.senders, sender{c, c.number, now})
	c.train = o.sent + i
}

func (t *train) fits(to transport.Peer, data []byte) bool {
	return t.size == len(data) && t.to == to && len(t.senders) < transport.MaxTrain
}

// transmit sends data, which on a stream leaves at the end of the turn.
func (l *loop) transmit(to transport.Peer, data []byte) error {
	var at time.Time
	if l.cfg.Hooks.Message != nil {
		at = time.Now() // before the answer can be stamped
	}
	if err := to.Conn.Send(data, to.Addr); err != nil {
		return err
	}
	l.stats.Counters[stats.MessagesSent]++
	if hook := l.cfg.Hooks.Message; hook != nil {
		hook(Traffic{Data: data, Sent: true, At: at, Local: to.Conn.LocalAddr(), Remote: to.Addr})
	}
	if n := len(l.unflushed); l.cfg.Reliable && (n == 0 || l.unflushed[n-1] != to.Conn) {
		l.unflushed = append(l.unflushed, to.Conn)
	}
	return nil
}

func (l *loop) flush() {
	l.sendTrains()
	for _, conn := range l.unflushed {
		conn.Flush()
	}
	clear(l.unflushed)
	l.unflushed = l.unflushed[:0]
}

// sendTrains empties the outbox.
func (l *loop) sendTrains() {
	o := &l.outbox
	for i := range o.trains {
		t := &o.trains[i]
		now := l.clock()
		sent, err := t.to.Conn.(transport.TrainSender).SendTrain(t.data, t.size, t.to.Addr)
		l.stats.Counters[stats.MessagesSent] += int64(sent)
		for j, s := range t.senders {
			switch open := !s.call.ended && s.call.number == s.number; {
			case open && j < sent:
				s.call.restamp(s.at, now)
			case open:
				s.call.failToSend(err)
			case j >= sent:
				l.warn(nil, "the last message of call %d was not sent: %v", s.number, err)
			}
		}
	}
	o.sent += len(o.trains)
	o.trains = o.trains[:0]
}

// restamp makes timers that began when a message was queued begin when it really left.
func (c *call) restamp(queued, left time.Duration) {
	move := func(start *time.Duration) {
		if *start == queued {
			*start = left
		}
	}
	move(&c.started)
	move(&c.invite.sentAt)
	for i := range c.timerStarts {
		move(&c.timerStarts[i])
	}
}
