package engine

import (
	"hash/maphash"
	"slices"

	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/sip"
)

// A call is found by its Call-ID alone, as in SIPp, because scenarios are careless
// with tags. Tags decide only between open calls that have the same Call-ID.

// dialog is what tells a call from its namesakes. Each part is a hash, or 0 if it is not known.
type dialog struct {
	// caller is the From tag of the first request.
	caller uint64
	// Forks of that request have its cseq, but their own branch, and get their own To tag from us.
	cseq, branch, callee uint32
	// shared means that other calls, open or ended, have the same Call-ID.
	shared bool
}

// namesakes are the open calls of one Call-ID, by the caller's tag.
type namesakes map[uint64][]*call

func (l *loop) hash(text []byte) uint64 { return maphash.Bytes(l.seed, text) | 1 }

// shortHash is for telling a few texts apart.
func (l *loop) shortHash(text []byte) uint32 { return uint32(l.hash(text)) }

func (l *loop) dialogOf(request *sip.Message) dialog {
	return dialog{
		caller: l.hash(request.Tag(sip.From)),
		cseq:   l.shortHash(request.Header(sip.CSeq)),
		branch: l.shortHash(request.Branch()),
	}
}

// isInitial reports whether m is a request outside any dialog, and not part of an earlier transaction.
func isInitial(m *sip.Message) bool {
	method := string(m.Method())
	return method != "" && method != "ACK" && method != "CANCEL" && len(m.Tag(sip.To)) == 0
}

// find returns the open call that m belongs to, or nil.
func (l *loop) find(key callKey, m *sip.Message) *call {
	group := l.namesakes[key]
	if group == nil {
		return l.calls[key]
	}
	caller, callee := l.hash(m.Tag(sip.From)), l.hash(m.Tag(sip.To))
	if group[caller] == nil { // the callee began this transaction
		caller, callee = callee, caller
	}
	forks, branch := group[caller], l.shortHash(m.Branch())
	for _, fits := range []func(*call) bool{
		func(c *call) bool { return c.dialog.branch == branch },
		func(c *call) bool { return c.dialog.callee == uint32(callee) },
		func(c *call) bool { return c.dialog.callee == 0 && !l.client }, // it answered before it had a namesake
		func(c *call) bool { return c.match(m, false) != scenario.None },
		func(*call) bool { return true },
	} {
		if i := slices.IndexFunc(forks, fits); i >= 0 {
			return forks[i]
		}
	}
	return nil
}

// beginsAnother reports whether a request with the Call-ID of c, a server's call, is a call of its own.
func (c *call) beginsAnother(m *sip.Message) bool {
	l := c.loop
	if l.trigger != scenario.Recv || !l.awaitsAtFirst(m) || !isInitial(m) {
		return false
	}
	if len(l.unprefixed(m.CallID())) != len(m.CallID()) { // /// is how a scenario asks for several dialogs in one call
		return false
	}
	other := l.dialogOf(m)
	isFork := other.cseq == c.dialog.cseq && other.branch != c.dialog.branch
	return other.caller != c.dialog.caller || isFork && c.match(m, false) == scenario.None
}

// identify gives a call its dialog, and files it among any namesakes.
func (c *call) identify(d dialog) {
	l := c.loop
	c.dialog = d
	first := l.calls[c.key]
	if first == c {
		return
	}
	if first == nil || first.dialog.caller == 0 { // that one comes back here when it sends
		l.calls[c.key] = c
		return
	}
	group := l.namesakes[c.key]
	if group == nil {
		group = namesakes{first.dialog.caller: {first}}
		l.namesakes[c.key], first.dialog.shared = group, true
	}
	group[d.caller], c.dialog.shared = append(group[d.caller], c), true
}

// learnTags reads the call's own tag from the first message that has it, if it may be needed.
func (c *call) learnTags(s *scenario.Step, sent []byte) {
	l := c.loop
	asCaller := l.needsOwnTags && c.dialog.caller == 0 && s.Method != ""
	asCallee := c.dialog.shared && c.dialog.callee == 0 && s.Code > 100
	if !asCaller && !asCallee {
		return
	}
	m, err := sip.Parse(sent)
	if err != nil {
		return
	}
	if asCaller {
		c.identify(l.dialogOf(m))
	} else if tag := m.Tag(sip.To); len(tag) > 0 {
		c.dialog.callee = l.shortHash(tag)
	}
	m.Release()
}

// unfile takes an ended call out of the loop's indexes.
func (c *call) unfile() {
	l := c.loop
	l.dead.add(c.key, c.dialog, l.now)
	if l.calls[c.key] == c {
		delete(l.calls, c.key)
	}
	if r := c.registration(); r != nil {
		c.unregister(r)
	}
	group, caller := l.namesakes[c.key], c.dialog.caller
	if group == nil {
		return
	}
	if group[caller] = without(group[caller], c); len(group[caller]) == 0 {
		delete(group, caller)
	}
	for _, forks := range group {
		l.calls[c.key] = forks[0] // any of them leads to the group
		return
	}
	delete(l.namesakes, c.key)
}

func without(calls []*call, c *call) []*call {
	return slices.DeleteFunc(calls, func(other *call) bool { return other == c })
}
