package engine

import (
	"cmp"
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/sip"
	"github.com/hone/hone/services/sipload/internal/transport"
)

// A call that has sent a REGISTER can be called: it takes over the Call-ID of a request
// for its user, if it awaits such a request.

// registration is the state of such a call.
type registration struct {
	// contact and user are the user parts of the REGISTER's Contact and To.
	contact, user string
	// registrar is where every REGISTER goes, whoever has called since.
	registrar transport.Peer
	// taken are the keys of the Call-IDs that the call has taken over.
	taken []callKey
	// dialogID is the Call-ID of the dialog in which it was called, while that lasts.
	dialogID string
}

// maxTaken bounds the Call-IDs of a call that answers, say, an OPTIONS every minute.
const maxTaken = 64

func (c *call) registration() *registration {
	if c.rare == nil {
		return nil
	}
	return c.rare.registration
}

func (c *call) noteRegister(sent []byte) {
	m, err := sip.Parse(sent)
	if err != nil {
		return
	}
	defer m.Release()
	if contact := m.Header(sip.Contact); len(contact) > 0 && c.registration() == nil {
		r := &registration{contact: string(sip.User(sip.URI(contact))), user: string(sip.User(sip.URI(m.Header(sip.To))))}
		r.registrar, c.needRare().registration = c.peer, r
		c.loop.registered[r.contact] = append(c.loop.registered[r.contact], c)
	}
}

func (c *call) returnToRegistrar() {
	if r := c.registration(); r != nil && !c.redirected {
		c.setPeer(r.registrar)
	}
}

// callee returns the registered call that should take a request, or nil.
func (l *loop) callee(m *sip.Message, from transport.Peer) *call {
	if len(l.registered) == 0 || !isInitial(m) {
		return nil
	}
	var byContact *call
	var userIsBusy bool
	user := sip.User(sip.URI(m.Header(sip.To)))
	for _, c := range l.registered[string(sip.User(m.RequestURI()))] {
		if c.private && c.peer.Conn != from.Conn {
			continue
		}
		// Many users may share one Contact. To names none of them if the call was forwarded.
		isUser, awaits := c.rare.registration.user == string(user), c.match(m, false) != scenario.None || c.comesLater(m)
		switch {
		case isUser && awaits:
			return c
		case isUser:
			userIsBusy = true
		case awaits && byContact == nil:
			byContact = c
		}
	}
	if userIsBusy {
		return nil
	}
	return byContact
}

// take makes the messages that have the request's Call-ID the call's.
func (c *call) take(request *sip.Message, from transport.Peer) {
	l, r := c.loop, c.rare.registration
	if len(r.taken) == maxTaken {
		l.forget(r.taken[0])
		r.taken = r.taken[1:]
	}
	key := l.key(request.CallID())
	r.taken, l.taken[key] = append(r.taken, key), c
	if method := string(request.Method()); method == "INVITE" || method == "SUBSCRIBE" || method == "REFER" {
		r.dialogID = string(request.CallID())
	}
	if !c.private && !c.redirected {
		c.setPeer(from)
	}
}

func (l *loop) forget(key callKey) {
	delete(l.taken, key)
	l.dead.add(key, dialog{}, l.now)
}

// callID returns the value of [call_id] in a step's message.
func (c *call) callID(s *scenario.Step) string {
	r := c.registration()
	switch {
	case r == nil || s.Method == "REGISTER":
		return c.id
	case s.Method == "" && c.last != nil:
		return string(c.last.CallID())
	}
	return cmp.Or(r.dialogID, c.id)
}

// noteAccepted ends the dialog in which the call was called, at its BYE.
func (r *registration) noteAccepted(m *sip.Message) {
	if _, method := m.CSeq(); string(method) == "BYE" && (m.Code() == 0 || m.Code()/100 == 2) {
		r.dialogID = ""
	}
}

func (c *call) unregister(r *registration) {
	l := c.loop
	if l.registered[r.contact] = without(l.registered[r.contact], c); len(l.registered[r.contact]) == 0 {
		delete(l.registered, r.contact)
	}
	for _, key := range r.taken {
		l.forget(key)
	}
}
