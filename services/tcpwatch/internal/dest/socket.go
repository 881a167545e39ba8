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

	conn   net.Conn
	hungUp *atomic.Bool
	buf    []byte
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
	if s.conn != nil && s.hungUp.Load() {
		_ = s.hangUp()
	}
	var header []byte
	if s.conn == nil {
		if err := s.dial(ctx); err != nil {
			return err
		}
		header = s.header
	}
	conn := s.conn
	stop := context.AfterFunc(ctx, func() { _ = conn.SetWriteDeadline(time.Now()) })
	err := s.send(s.frame(header, message))
	if !stop() || err != nil {
		_ = s.hangUp()
	}
	if errors.Is(err, syscall.EMSGSIZE) {
		return rejected{err}
	}
	return err
}

func (s *socket) dial(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, s.network, s.address)
	if err != nil {
		return err
	}
	hungUp := new(atomic.Bool)
	s.conn, s.hungUp = conn, hungUp
	if s.isStream() {
		go func() {
			_, _ = io.Copy(io.Discard, conn)
			hungUp.Store(true)
		}()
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
