package transport

import (
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/hone/hone/services/internal/pool"
	"github.com/hone/hone/services/sipload/internal/sip"
)

// udpSocket is read by a goroutine of its own.
type udpSocket struct {
	conn  *net.UDPConn
	local netip.AddrPort
}

func listenUDP(addr netip.AddrPort) (*udpSocket, error) {
	conn, err := net.ListenUDP(network("udp", addr), net.UDPAddrFromAddrPort(addr))
	if err != nil {
		return nil, err
	}
	return &udpSocket{conn, addrOf(conn.LocalAddr())}, nil
}

var datagramBuffers = pool.New(func() *[sip.MaxSize]byte { return new([sip.MaxSize]byte) })

func (s *udpSocket) serve(h Handler) {
	// Waiting before it takes a buffer keeps a socket per call from costing 64 KiB a call.
	for {
		awaitDatagram(s.conn)
		buf := datagramBuffers.Get()
		n, from, err := s.conn.ReadFromUDPAddrPort(buf[:])
		if err == nil {
			h.Receive(Packet{Data: buf[:n], From: Peer{s, unmap(from)}, At: time.Now()})
		}
		datagramBuffers.Put(buf)
		if errors.Is(err, net.ErrClosed) {
			return
		}
	}
}

func (s *udpSocket) Send(data []byte, to netip.AddrPort) error {
	_, err := s.conn.WriteToUDPAddrPort(data, to)
	return err
}

func (s *udpSocket) Flush()                                {}
func (s *udpSocket) Ready() bool                           { return true }
func (s *udpSocket) LocalAddr() netip.AddrPort             { return s.local }
func (s *udpSocket) Close()                                { s.conn.Close() }
func (s *udpSocket) poll(func(Packet)) (read, dropped int) { return 0, 0 }
func (s *udpSocket) notify()                               {}
