package dest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"
)

// A socket's write succeeds once the kernel has the message. This file finds out what became of it, as far as a sender can.

const (
	// refusalWait is how long to wait to hear that a datagram's port is closed.
	refusalWait = 50 * time.Millisecond
	// silentPeerWait is how long a peer that has never answered gets to close its side at exit.
	silentPeerWait = 2 * time.Second
	drainEvery     = 5 * time.Millisecond
	dropsEvery     = 100 * time.Millisecond
)

// lose notes that messages whose writes succeeded may not have arrived, unless err is nil.
func (s *socket) lose(err error) { s.loss = cmp.Or(s.loss, err) }

// takeLoss returns what lose has noted since the last call.
func (s *socket) takeLoss() (err error) {
	err, s.loss = s.loss, nil
	return err
}

// awaitRefusal hears whether the last datagram found its port closed. Otherwise only a later write would.
func (s *socket) awaitRefusal() error {
	_ = s.conn.SetReadDeadline(time.Now().Add(refusalWait)) // fails only once closed
	if _, err := s.conn.Read(make([]byte, 1)); errors.Is(err, syscall.ECONNREFUSED) {
		return err
	}
	return nil
}

// newDrops reports datagrams that a receiver on this host has had no room for since the last call.
func (s *socket) newDrops() error {
	local, remote := s.conn.LocalAddr().(*net.UDPAddr), s.conn.RemoteAddr().(*net.UDPAddr)
	if !remote.IP.IsLoopback() && !remote.IP.Equal(local.IP) {
		return nil
	}
	before := s.drops
	if s.drops, s.dropsRead = dropsAt(remote.Port), time.Now(); s.drops > before {
		return fmt.Errorf("the receiver had no room for %d datagrams", s.drops-before)
	}
	return nil
}

// drain waits until a TCP peer has acknowledged everything.
func (s *socket) drain(ctx context.Context) error {
	conn, isTCP := s.conn.(*net.TCPConn)
	for isTCP {
		n, err := inFlight(conn)
		if n == 0 || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("the peer has not taken the last %d bytes", n)
		case <-time.After(drainEvery):
		}
	}
	return nil
}

// finish reports whether what was written may not have arrived. It ends a stream, and gives the peer time to read it
// and to close: a peer that closes with anything unread resets the connection, which is the only sign of that.
func (s *socket) finish(ctx context.Context) error {
	switch {
	case s.conn == nil || s.network == "unixgram":
		return nil
	case s.network == "udp":
		return cmp.Or(s.newDrops(), s.awaitRefusal())
	case s.peer.hungUp():
		return cmp.Or(s.peer.err, s.drain(ctx))
	}
	if err := cmp.Or(s.conn.(interface{ CloseWrite() error }).CloseWrite(), s.drain(ctx)); err != nil {
		return err
	}
	for silence := time.After(silentPeerWait); ; {
		select {
		case <-s.peer.done:
			return s.peer.err
		case <-ctx.Done():
			return nil
		case <-silence:
			if !s.peer.spoke.Load() {
				return nil
			}
		}
	}
}
