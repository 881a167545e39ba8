package transport

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/gobwas/ws"

	"github.com/hone/hone/services/sipload/internal/sip"
)

const (
	// maxQueue bounds the data that waits for a peer that does not read.
	maxQueue = 16 << 20
	// lingerTime is how long queued data may delay a close.
	lingerTime = 2 * time.Second
	// firstBuffer is small, as each call may have a connection.
	firstBuffer = 2048
)

// IsFault reports whether a stream ended for what was sent on it, such as a refused certificate, and not by being closed.
func IsFault(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op == "remote error" || op.Op == "local error" // as crypto/tls names its alerts
	}
	return err != nil && !slices.ContainsFunc([]error{io.EOF, io.ErrUnexpectedEOF, net.ErrClosed, context.Canceled, ErrConnect},
		func(ordinary error) bool { return errors.Is(err, ordinary) })
}

// stream is a TCP, TLS or WebSocket connection. One goroutine reads it, and another writes what
// Send has queued, so that a turn of the event loop costs one write.
type stream struct {
	network  *Network
	commands bool
	// side is 0 unless the stream is a WebSocket.
	side   ws.State
	flush  chan struct{}
	ctx    context.Context // done once the stream is closing
	cancel context.CancelCauseFunc

	mu    sync.Mutex
	queue []byte
	local netip.AddrPort
}

// origin says how a stream came to be.
type origin int

const (
	dialed origin = iota
	accepted
	twin
)

func (n *Network) newStream(o origin) *stream {
	s := &stream{network: n, commands: o == twin, flush: make(chan struct{}, 1)}
	if n.cfg.Protocol.isWebSocket() {
		s.side = [...]ws.State{dialed: ws.StateClientSide, accepted: ws.StateServerSide, twin: 0}[o]
	}
	s.ctx, s.cancel = context.WithCancelCause(n.ctx)
	return s
}

// adopt serves a connection that is already open.
func (s *stream) adopt(conn net.Conn) *stream {
	s.local = addrOf(conn.LocalAddr())
	s.network.running.Go(func() { s.serve(conn) })
	return s
}

// open serves the connection that connect returns.
func (s *stream) open(connect func() (net.Conn, error)) {
	conn, err := connect()
	if err != nil {
		s.cancel(err)
		s.network.handler.Closed(s, err)
		return
	}
	s.mu.Lock()
	s.local = addrOf(conn.LocalAddr())
	s.mu.Unlock()
	s.network.handler.Connected(s)
	s.serve(conn)
}

// serve returns when the connection is closed. The Handler hears of that after the last message.
func (s *stream) serve(conn net.Conn) {
	defer context.AfterFunc(s.ctx, func() { time.AfterFunc(lingerTime, func() { conn.Close() }) })()
	if s.side.ServerSide() {
		if err := upgradeAsServer(conn); err != nil {
			s.cancel(err)
			conn.Close()
			s.network.handler.Closed(s, err)
			return
		}
	}
	var writer sync.WaitGroup
	writer.Go(func() {
		s.cancel(s.write(conn))
		conn.Close()
	})
	s.cancel(s.read(conn))
	s.network.handler.Closed(s, context.Cause(s.ctx))
	writer.Wait()
}

func (s *stream) read(conn net.Conn) error {
	clocked, from := &clockedReader{Reader: conn}, Peer{s, addrOf(conn.RemoteAddr())}
	if s.side != 0 {
		return s.readFrames(clocked, from)
	}
	scanner := bufio.NewScanner(clocked)
	scanner.Buffer(make([]byte, firstBuffer), 2*sip.MaxSize)
	scanner.Split(sip.SplitMessages)
	if s.commands {
		scanner.Split(sip.SplitCommands)
	}
	for scanner.Scan() {
		s.network.handler.Receive(Packet{scanner.Bytes(), from, clocked.at, s.commands})
	}
	return cmp.Or(scanner.Err(), io.EOF)
}

// clockedReader notes when data arrived, and widens reads on a busy connection.
type clockedReader struct {
	io.Reader
	at time.Time
}

func (r *clockedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.at = time.Now()
	if _, wide := r.Reader.(*bufio.Reader); n == len(p) && !wide {
		r.Reader = bufio.NewReaderSize(r.Reader, 64<<10)
	}
	return n, err
}

func (s *stream) write(conn net.Conn) error {
	var data []byte
	for closing := false; !closing; {
		select {
		case <-s.flush:
		case <-s.ctx.Done():
			closing = true
		}
		s.mu.Lock()
		data, s.queue = s.queue, data[:0]
		s.mu.Unlock()
		if closing && s.side != 0 {
			data = appendCloseFrame(data, s.side)
		}
		if len(data) == 0 {
			continue
		}
		if timeout := s.network.cfg.SendTimeout; timeout > 0 {
			if err := conn.SetWriteDeadline(time.Now().Add(timeout)); err != nil {
				return err
			}
		}
		if _, err := conn.Write(data); err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) Send(data []byte, _ netip.AddrPort) error {
	if s.isClosed() {
		return net.ErrClosed
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) > maxQueue {
		return ErrCongested
	}
	if s.side != 0 {
		s.queue = appendFrame(s.queue, s.side, opCodeFor(data), data)
	} else {
		s.queue = append(s.queue, data...)
	}
	return nil
}

func (s *stream) Flush() {
	select {
	case s.flush <- struct{}{}:
	default:
	}
}

func (s *stream) Ready() bool { return s.LocalAddr().IsValid() }

func (s *stream) LocalAddr() netip.AddrPort {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.local
}

func (s *stream) Close() { time.AfterFunc(CloseDelay, func() { s.cancel(net.ErrClosed) }) }

func (s *stream) isClosed() bool { return s.ctx.Err() != nil }
