package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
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
	conn, err := n.connect(n.local, n.cfg.RemoteHost, n.cfg.Remote)
	if err != nil {
		return err
	}
	n.shared, n.dials = n.newStream(dialed).adopt(conn), 1
	n.listener, _ = listenTCP(n.local) // where the system forbids it, peers must reuse the connection
	return nil
}

const connectTimeout = 10 * time.Second

func (n *Network) connect(from netip.AddrPort, host string, to netip.AddrPort) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(n.ctx, connectTimeout)
	defer cancel()
	dialer := net.Dialer{LocalAddr: net.TCPAddrFromAddrPort(from)}
	if from.Port() != 0 {
		dialer.Control = reuseAddress
	}
	tcp, err := dialer.DialContext(ctx, "tcp", to.String())
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrConnect, err)
	}
	defer context.AfterFunc(ctx, func() { _ = tcp.SetDeadline(time.Now()) })() // which ends a handshake
	conn, err := n.shakeHands(quiet(tcp), host, to)
	if err != nil {
		tcp.Close()
		return nil, fmt.Errorf("%w: %w", ErrConnect, err)
	}
	return conn, nil
}

func (n *Network) shakeHands(conn net.Conn, host string, to netip.AddrPort) (_ net.Conn, err error) {
	if n.cfg.Protocol.IsSecure() {
		config := n.cfg.ClientTLS.Clone()
		config.ServerName = host
		secure := tls.Client(conn, config)
		if err := secure.Handshake(); err != nil {
			return nil, fmt.Errorf("TLS handshake with %v: %w", to, err)
		}
		conn = secure
	}
	if n.cfg.Protocol.isWebSocket() {
		if conn, err = upgradeAsClient(conn, net.JoinHostPort(host, strconv.Itoa(int(to.Port()))), n.cfg.Path); err != nil {
			return nil, fmt.Errorf("WebSocket handshake with %v for the path %s: %w", to, n.cfg.Path, err)
		}
	}
	return conn, nil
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
		if conn = quiet(conn); n.cfg.Protocol.IsSecure() {
			conn = tls.Server(conn, n.cfg.ServerTLS)
		}
		n.newStream(accepted).adopt(conn)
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
		n.twin = n.newStream(twin)
		n.running.Go(func() { n.twin.open(n.twinListener.Accept) })
	case n.cfg.Twin.IsValid():
		conn, err := net.DialTimeout("tcp", n.cfg.Twin.String(), connectTimeout)
		if err != nil {
			return fmt.Errorf("%w to the 3PCC twin, which must be started first: %w", ErrConnect, err)
		}
		n.twin = n.newStream(twin).adopt(conn)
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
	if n.udp == nil {
		return n.Connect(n.cfg.RemoteHost, n.cfg.Remote), nil
	}
	socket, err := listenUDP(n.anyPort())
	if err != nil {
		return nil, err
	}
	n.servePrivate(func() {
		defer context.AfterFunc(n.ctx, socket.Close)()
		socket.serve(n.handler)
	})
	return socket, nil
}

// Connect opens a connection for one call, which must close it. It does not block.
func (n *Network) Connect(host string, to netip.AddrPort) Conn {
	s := n.newStream(dialed)
	n.servePrivate(func() { s.open(func() (net.Conn, error) { return n.connect(n.anyPort(), host, to) }) })
	return s
}

func (n *Network) servePrivate(serve func()) {
	n.private.Add(1)
	n.running.Go(func() {
		defer n.private.Add(-1)
		serve()
	})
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
	s, again := n.newStream(dialed), n.dials > 0
	n.shared = s
	n.dials++
	n.running.Go(func() {
		if again {
			n.sleep(n.cfg.ReconnectDelay)
		}
		s.open(func() (net.Conn, error) { return n.connect(n.anyPort(), n.cfg.RemoteHost, n.cfg.Remote) })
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
