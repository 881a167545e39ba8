package trace

import (
	"encoding/binary"
	"net"
	"net/netip"
	"sync"

	"github.com/hone/hone/services/sipload/internal/engine"
	"github.com/hone/hone/services/sipload/internal/sip"
)

// HEPConfig describes a HEP v3 collector, such as Homer.
type HEPConfig struct {
	Addr      string
	CaptureID uint32
	Password  string
	// Stream says that the messages travel over TCP.
	Stream bool
	// LocalIP stands in for a socket's wildcard address.
	LocalIP netip.Addr
}

// HEP mirrors each message to a collector as one UDP datagram.
type HEP struct {
	cfg  HEPConfig
	conn net.Conn

	mu     sync.Mutex
	packet []byte
	err    error
}

// DialHEP prepares to mirror messages.
func DialHEP(cfg HEPConfig) (*HEP, error) {
	conn, err := net.Dial("udp", cfg.Addr)
	if err != nil {
		return nil, err
	}
	return &HEP{cfg: cfg, conn: conn}, nil
}

// Message mirrors a message. It is safe from any goroutine.
func (h *HEP) Message(m engine.Traffic) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.packet = h.cfg.encode(h.packet[:0], m)
	if _, err := h.conn.Write(h.packet); err != nil {
		h.err = err
	}
}

// Close reports whether any message could not be mirrored.
func (h *HEP) Close() error {
	h.conn.Close()
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.err
}

// The types of HEP's chunks.
const (
	chunkFamily       = 1
	chunkProtocol     = 2
	chunkSource4      = 3 // each destination follows its source
	chunkSource6      = 5
	chunkSourcePort   = 7
	chunkSeconds      = 9
	chunkMicroseconds = 10
	chunkPayloadType  = 11
	chunkCaptureID    = 12
	chunkPassword     = 14
	chunkPayload      = 15
	chunkCallID       = 17
)

func (cfg HEPConfig) encode(p []byte, m engine.Traffic) []byte {
	const inet, inet6, udp, tcp, payloadSIP = 2, 10, 17, 6, 1
	order := binary.BigEndian
	chunk := func(kind uint16, value ...byte) {
		p = order.AppendUint16(order.AppendUint16(append(p, 0, 0), kind), uint16(6+len(value)))
		p = append(p, value...)
	}
	from, to := m.Local, m.Remote
	if from.Addr().IsUnspecified() {
		from = netip.AddrPortFrom(cfg.LocalIP, from.Port())
	}
	if !m.Sent {
		from, to = to, from
	}
	family, protocol, source := byte(inet), byte(udp), uint16(chunkSource4)
	if from.Addr().Is6() {
		family, source = inet6, chunkSource6
	}
	if cfg.Stream {
		protocol = tcp
	}
	var number [4]byte
	p = append(p, "HEP3\x00\x00"...)
	chunk(chunkFamily, family)
	chunk(chunkProtocol, protocol)
	chunk(source, from.Addr().AsSlice()...)
	chunk(source+1, to.Addr().AsSlice()...)
	chunk(chunkSourcePort, order.AppendUint16(number[:0], from.Port())...)
	chunk(chunkSourcePort+1, order.AppendUint16(number[:0], to.Port())...)
	chunk(chunkSeconds, order.AppendUint32(number[:0], uint32(m.At.Unix()))...)
	chunk(chunkMicroseconds, order.AppendUint32(number[:0], uint32(m.At.Nanosecond()/1000))...)
	chunk(chunkPayloadType, payloadSIP)
	chunk(chunkCaptureID, order.AppendUint32(number[:0], cfg.CaptureID)...)
	if cfg.Password != "" {
		chunk(chunkPassword, []byte(cfg.Password)...)
	}
	if parsed, err := sip.Parse(m.Data); err == nil {
		chunk(chunkCallID, parsed.CallID()...)
		parsed.Release()
	}
	chunk(chunkPayload, m.Data...)
	order.PutUint16(p[4:], uint16(len(p))) // a packet too long for this is also too long to send
	return p
}
