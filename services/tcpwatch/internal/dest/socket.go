package dest

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"time"
)

// socket is a tcp, udp, unix or unixgram destination. After any failure it dials again,
// so each connection of a stream starts at the start of a message.
type socket struct {
	network, address string
	sender           Sender
	header           []byte

	conn net.Conn
	peer *peer // nil unless it is a stream
	buf  []byte

	loss      error
	drops     int // of a UDP receiver on this host
	dropsRead time.Time
}

// peer takes what the other end of a stream sends, and discards it.
type peer struct {
	spoke atomic.Bool
	done  chan struct{} // closed when it has hung up
	err   error         // set before that
}

func (p *peer) Write(data []byte) (int, error) {
	p.spoke.Store(true)
	return len(data), nil
}

func (p *peer) hungUp() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func newSocket(t Target, opts Options) (s *socket, err error) {
	s = &socket{network: t.Scheme, address: t.Address}
	if opts.NewSender != nil {
		s.sender, err = opts.NewSender()
	}
	return s, err
}

func (s *socket) isStream() bool { return s.network == "tcp" || s.network == "unix" }

func (s *socket) Write(ctx context.Context, message []byte) error {
	// A write to a TCP peer that has already closed would succeed, and be lost.
	if s.conn != nil && s.isStream() && s.peer.hungUp() {
		s.lose(s.finish(ctx))
		_ = s.hangUp()
	}
	var header []byte
	first := s.conn == nil
	if first {
		if err := s.dial(ctx); err != nil {
			return err
		}
		header = s.header
	}
	conn := s.conn
	stop := context.AfterFunc(ctx, func() { _ = conn.SetWriteDeadline(time.Now()) })
	err := s.send(s.frame(header, message))
	inTime := stop()
	switch {
	case errors.Is(err, syscall.EMSGSIZE):
		err = rejected{err}
	case err != nil && !first && s.network != "unixgram":
		s.lose(err) // this message is sent again, but not those before it
	case err == nil && first && s.network == "udp":
		err = s.awaitRefusal()
	case err == nil && s.network == "udp" && time.Since(s.dropsRead) > dropsEvery:
		s.lose(s.newDrops())
	}
	if err == nil && !inTime {
		s.lose(s.finish(ctx))
	}
	if !inTime || err != nil {
		_ = s.hangUp()
	}
	return err
}

func (s *socket) dial(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, s.network, s.address)
	if err != nil {
		return err
	}
	if s.conn = conn; s.isStream() {
		p := &peer{done: make(chan struct{})}
		s.peer = p
		go func() {
			_, p.err = io.Copy(p, conn)
			close(p.done)
		}()
	} else if s.network == "udp" {
		_ = s.newDrops() // those so far are not ours
	}
	return nil
}

func (s *socket) frame(header, message []byte) []byte {
	s.buf = s.buf[:0]
	if s.network == "unix" {
		s.buf = binary.AppendUvarint(s.buf, uint64(len(header)+len(message)))
	} else if header == nil {
		return message
	}
	s.buf = append(append(s.buf, header...), message...)
	return s.buf
}

func (s *socket) send(data []byte) error {
	if s.sender == nil {
		_, err := s.conn.Write(data)
		return err
	}
	raw, err := s.conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return err
	}
	var sendErr error
	err = raw.Write(func(fd uintptr) (done bool) {
		for sendErr = nil; len(data) > 0 && sendErr == nil; {
			var n int
			n, sendErr = s.sender.Send(int(fd), data)
			data = data[n:]
		}
		return !errors.Is(sendErr, syscall.EAGAIN)
	})
	if err != nil {
		return err
	}
	return sendErr
}

func (s *socket) Close() error {
	if s.sender == nil {
		return s.hangUp()
	}
	return errors.Join(s.hangUp(), s.sender.Close())
}

func (s *socket) hangUp() error {
	conn := s.conn
	if s.conn = nil; conn == nil {
		return nil
	}
	return conn.Close()
}
