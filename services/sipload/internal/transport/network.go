package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"
)

// Network owns every signalling socket of a run.
type Network struct {
	cfg     Config
	local   netip.AddrPort
	handler Handler

	// These are set by Open and Start, and never change afterwards: background loops
	// read them without a lock, and learn of Close from ctx alone.
	ctx          context.Context
	cancel       context.CancelFunc
	udp          sharedSocket
	listener     net.Listener
	twinListener net.Listener
	twin         *stream

	running sync.WaitGroup
	private atomic.Int64 // sockets that belong to one call

	mu     sync.Mutex
	shared *stream
	dials  int
}

// sharedSocket is the UDP socket on the local port.
type sharedSocket interface {
	Conn
	// serve runs until the socket is closed.
	serve(Handler)
	poll(receive func(Packet)) (read, dropped int)
	notify()
}

// Open binds the local port. Nothing is read until Start.
func Open(cfg Config) (*Network, error) {
	n := &Network{cfg: cfg}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	if err := n.bind(); err != nil {
		n.Close()
		return nil, fmt.Errorf("%w: %w", ErrBind, err)
	}
	return n, nil
}

func (n *Network) bind() (err error) {
	if n.cfg.AwaitTwin {
		if n.twinListener, err = listenTCP(n.cfg.Twin); err != nil {
			return err
		}
	}
	if n.cfg.Protocol != UDP {
		if n.listener, err = listenTCP(n.cfg.Local); err == nil {
			n.local = addrOf(n.listener.Addr())
		}
		return err
	}
	socket, err := listenUDP(n.cfg.Local)
	if err != nil {
		return err
	}
	if size := n.cfg.BufferSize; size > 0 { // a system that refuses the size keeps its default
		_, _ = socket.conn.SetReadBuffer(size), socket.conn.SetWriteBuffer(size)
	}
	n.local = socket.local
	n.udp, err = share(socket)
	return err
}

func listenTCP(addr netip.AddrPort) (net.Listener, error) {
	return net.Listen(network("tcp", addr), addr.String())
}

func addrOf(addr net.Addr) netip.AddrPort {
	return unmap(addr.(interface{ AddrPort() netip.AddrPort }).AddrPort())
}

// LocalAddr returns the address that was bound.
func (n *Network) LocalAddr() netip.AddrPort { return n.local }

// Start opens the connections that the run needs from the outset, and begins to read.
func (n *Network) Start(h Handler) error {
	n.handler = h
	if err := n.startTwin(); err != nil {
		return err
	}
	if n.udp != nil {
		n.running.Go(func() { n.udp.serve(h) })
		return nil
	}
	if n.cfg.Client && n.cfg.PerCall == 0 {
		if err := n.connectFromLocalPort(); err != nil {
			return err
		}
	}
	if n.listener != nil {
		n.running.Go(n.accept)
	}
	return nil
}

// connectFromLocalPort opens the shared connection. Peers match it to the port in Via
// and Contact, so it must come from there; but no port can connect while it listens.
func (n *Network) connectFromLocalPort() error {
	n.listener.Close()
	conn, err := n.connect(n.local)
	if err != nil {
		return err
	}
	n.shared, n.dials = n.adopt(conn, false), 1
	n.listener, _ = listenTCP(n.local) // where the system forbids it, peers must reuse the connection
	return nil
}

const connectTimeout = 10 * time.Second

func (n *Network) connect(from netip.AddrPort) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(n.ctx, connectTimeout)
	defer cancel()
	dialer := net.Dialer{LocalAddr: net.TCPAddrFromAddrPort(from)}
	if from.Port() != 0 {
		dialer.Control = reuseAddress
	}
	conn, err := dialer.DialContext(ctx, "tcp", n.cfg.Remote.String())
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrConnect, err)
	}
	if conn = quiet(conn); n.cfg.Protocol != TLS {
		return conn, nil
	}
	secure := tls.Client(conn, n.cfg.ClientTLS)
	if err := secure.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, fmt.Errorf("%w: TLS handshake with %v: %w", ErrConnect, n.cfg.Remote, err)
	}
	return secure, nil
}

func (n *Network) accept() {
	for {
		conn, err := n.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // out of descriptors, most likely
			n.sleep(10 * time.Millisecond)
			continue
		}
		if conn = quiet(conn); n.cfg.Protocol == TLS {
			conn = tls.Server(conn, n.cfg.ServerTLS)
		}
		n.adopt(conn, false)
	}
}

func (n *Network) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-n.ctx.Done():
	}
}

func (n *Network) startTwin() error {
	switch {
	case n.cfg.AwaitTwin:
		n.twin = n.newStream(true)
		n.running.Go(func() { n.twin.open(n.twinListener.Accept) })
	case n.cfg.Twin.IsValid():
		conn, err := net.DialTimeout("tcp", n.cfg.Twin.String(), connectTimeout)
		if err != nil {
			return fmt.Errorf("%w to the 3PCC twin, which must be started first: %w", ErrConnect, err)
		}
		n.twin = n.adopt(conn, true)
	}
	return nil
}

// Twin returns the connection for 3PCC commands, or nil.
func (n *Network) Twin() Conn {
	if n.twin == nil {
		return nil
	}
	return n.twin
}

// Dial returns the way to the remote host for a new call. It does not block.
// If the Conn is private, the call must close it.
func (n *Network) Dial() (peer Peer, private bool, err error) {
	peer.Addr = n.cfg.Remote
	switch {
	case n.private.Load() < int64(n.cfg.PerCall):
		peer.Conn, err = n.dialPrivate()
		return peer, true, err
	case n.udp != nil:
		peer.Conn = n.udp
		return peer, false, nil
	}
	peer.Conn, err = n.sharedStream()
	return peer, false, err
}

func (n *Network) anyPort() netip.AddrPort { return netip.AddrPortFrom(n.local.Addr(), 0) }

func (n *Network) dialPrivate() (Conn, error) {
	var conn Conn
	var serve func()
	if n.udp != nil {
		socket, err := listenUDP(n.anyPort())
		if err != nil {
			return nil, err
		}
		conn, serve = socket, func() {
			defer context.AfterFunc(n.ctx, socket.Close)()
			socket.serve(n.handler)
		}
	} else {
		s := n.newStream(false)
		conn, serve = s, func() { s.open(func() (net.Conn, error) { return n.connect(n.anyPort()) }) }
	}
	n.private.Add(1)
	n.running.Go(func() {
		defer n.private.Add(-1)
		serve()
	})
	return conn, nil
}

func (n *Network) sharedStream() (Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.shared != nil && !n.shared.isClosed() {
		return n.shared, nil
	}
	if n.cfg.Reconnects >= 0 && n.dials > n.cfg.Reconnects {
		return nil, fmt.Errorf("%w (%v)", ErrLost, context.Cause(n.shared.ctx)) //nolint:errorlint // the cause is only to be read
	}
	s, again := n.newStream(false), n.dials > 0
	n.shared = s
	n.dials++
	n.running.Go(func() {
		if again {
			n.sleep(n.cfg.ReconnectDelay)
		}
		s.open(func() (net.Conn, error) { return n.connect(n.anyPort()) })
	})
	return s, nil
}

// Poll delivers a batch of waiting datagrams. It returns their number, and how many the
// kernel has dropped since the last call. Only one goroutine may call it.
func (n *Network) Poll(receive func(Packet)) (read, dropped int) {
	if n.udp == nil {
		return 0, 0
	}
	return n.udp.poll(receive)
}

// Notify asks for one call of Readable, as soon as Poll has something to read.
func (n *Network) Notify() {
	if n.udp != nil {
		n.udp.notify()
	}
}

// Close writes out what is queued, closes every socket and waits for the goroutines.
// Sending and polling stay safe during and after it; Dial does not.
func (n *Network) Close() {
	n.cancel()
	for _, l := range []net.Listener{n.listener, n.twinListener} {
		if l != nil {
			l.Close()
		}
	}
	if n.udp != nil {
		n.udp.Close()
	}
	n.running.Wait()
}
