package media

import (
	"cmp"
	"net/netip"
	"sync"
	"time"
)

// Session is the media of one call. One goroutine at a time may use it.
type Session struct {
	host *Host
	// stops holds what is playing: a replay of each medium, then the stream.
	stops [NumMedia + 1]chan struct{}
	local description

	mu     sync.Mutex // the players read what follows
	remote description
	paused bool
}

// NewSession returns a session that knows no addresses yet.
func (h *Host) NewSession() *Session { return &Session{host: h} }

// Sent notes the ports in the body of a message that the call sent. Clips play from them.
func (s *Session) Sent(body []byte) {
	if d, ok := parseSDP(string(body)); ok {
		s.local = d
	}
}

// Received notes the addresses in the body of a message from the peer. Clips play to
// them, even those already playing.
func (s *Session) Received(body []byte) {
	if d, ok := parseSDP(string(body)); ok {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.remote = d
	}
}

// Pause silences the stream, or lets it be heard again. Its clock runs on.
func (s *Session) Pause(paused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused = paused
}

// PlayDigits sends DTMF, with the payload type that the peer asked for.
func (s *Session) PlayDigits(keys string, length time.Duration) {
	s.Play(Audio, digits{keys, length, cmp.Or(s.remote.events, s.local.events, 96) & 0x7f})
}

// Play starts a clip in the background, in place of any earlier clip of its kind.
func (s *Session) Play(medium Medium, clip Clip) {
	lane := &s.stops[medium]
	_, pausable := clip.(*stream)
	if pausable {
		lane = &s.stops[NumMedia]
	}
	if *lane != nil {
		close(*lane)
	}
	stop, port := make(chan struct{}), s.local.addrs[medium].Port()
	*lane = stop
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	s.host.spawn(func() { s.play(medium, clip, port, pausable, stop) })
}

// Close stops what is playing. The session must not be used again.
func (s *Session) Close() {
	for _, stop := range s.stops {
		if stop != nil {
			close(stop)
		}
	}
}

func (s *Session) play(medium Medium, clip Clip, port uint16, pausable bool, stop <-chan struct{}) {
	h := s.host
	from, err := h.acquire(cmp.Or(port, h.port))
	if err != nil { // scenarios often give a made-up port in their SDP
		if from, err = h.acquire(h.port); err != nil {
			return
		}
	}
	defer h.release(from)
	start, timer := time.Now(), time.NewTimer(0)
	defer timer.Stop()
	for p := range clip.packets() {
		timer.Reset(p.at - time.Since(start))
		select {
		case <-timer.C:
		case <-stop:
			return
		case <-h.done:
			return
		}
		s.mu.Lock()
		to, silent := s.remote.addrs[medium], pausable && s.paused
		s.mu.Unlock()
		if silent || to.Port() == 0 || !to.IsValid() || to.Addr().IsUnspecified() { // declined, or on hold
			continue
		}
		if p.rtcp {
			to = netip.AddrPortFrom(to.Addr(), to.Port()+1)
		}
		h.send(from, p.data, to)
	}
}
