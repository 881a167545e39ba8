// Package media plays RTP for calls, and echoes it.
//
// It uses ordinary UDP sockets, so it needs no privileges. Each clip plays on a
// goroutine of its own, away from the loops that time the signalling.
package media

import (
	"errors"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
)

// Host owns the media sockets of a run.
type Host struct {
	ip   netip.Addr
	port uint16
	echo bool

	mu      sync.Mutex
	sockets map[uint16]*socket
	done    chan struct{}
	running sync.WaitGroup

	sent, received, failed atomic.Int64
}

type socket struct {
	*net.UDPConn
	port  uint16
	users int
}

// Counts are the totals of a run's RTP packets.
type Counts struct {
	Sent     int64 `json:"packets_sent"`
	Received int64 `json:"packets_received"`
	Failed   int64 `json:"send_errors"`
}

// Open binds addr for audio, and the port two above for video. With echo, every
// packet received goes back to its sender.
func Open(addr netip.AddrPort, echo bool) (*Host, error) {
	h := &Host{ip: addr.Addr(), port: addr.Port(), echo: echo, sockets: make(map[uint16]*socket), done: make(chan struct{})}
	for _, port := range []uint16{h.port, h.port + 2} {
		if _, err := h.acquire(port); err != nil {
			h.Close()
			return nil, err
		}
	}
	return h, nil
}

// Port returns the audio port.
func (h *Host) Port() int { return int(h.port) }

// Counts returns the totals so far. A nil Host has none.
func (h *Host) Counts() Counts {
	if h == nil {
		return Counts{}
	}
	return Counts{h.sent.Load(), h.received.Load(), h.failed.Load()}
}

// Close stops all playing and echoing, and waits for it to end. Call it once.
func (h *Host) Close() {
	h.mu.Lock()
	close(h.done)
	for _, s := range h.sockets {
		s.Close()
	}
	h.mu.Unlock()
	h.running.Wait()
}

// spawn runs f on a goroutine that Close waits for, unless Close has begun. The caller holds h.mu.
func (h *Host) spawn(f func()) bool {
	select {
	case <-h.done:
		return false
	default:
		h.running.Go(f)
		return true
	}
}

// acquire returns the socket of a port, which stays bound until every user has released it.
func (h *Host) acquire(port uint16) (*socket, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.sockets[port]
	if s == nil {
		conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(h.ip, port)))
		if err != nil {
			return nil, err
		}
		s = &socket{UDPConn: conn, port: port}
		if !h.spawn(func() { h.listen(s) }) {
			conn.Close()
			return nil, net.ErrClosed
		}
		h.sockets[port] = s
	}
	s.users++
	return s, nil
}

func (h *Host) release(s *socket) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s.users--; s.users == 0 {
		delete(h.sockets, s.port)
		s.Close()
	}
}

func (h *Host) listen(s *socket) {
	buf := make([]byte, 9000) // a jumbo frame
	for {
		n, from, err := s.ReadFromUDPAddrPort(buf)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			continue
		}
		h.received.Add(1)
		if h.echo {
			h.send(s, buf[:n], from)
		}
	}
}

func (h *Host) send(s *socket, data []byte, to netip.AddrPort) {
	if _, err := s.WriteToUDPAddrPort(data, to); err == nil {
		h.sent.Add(1)
	} else if !errors.Is(err, net.ErrClosed) {
		h.failed.Add(1)
	}
}
