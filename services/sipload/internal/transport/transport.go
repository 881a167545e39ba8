// Package transport carries SIP over UDP, TCP, TLS and WebSocket, and 3PCC commands over TCP.
//
// Sending never blocks. Most sockets are read by goroutines, which hand what they
// read to a [Handler]. On Linux the shared UDP socket is instead read in batches by
// [Network.Poll], with the kernel's time of arrival on every datagram, so that an
// event loop can sleep through many arrivals and still time each one.
package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// BatchSize is the most datagrams, or trains of them, that one Poll reads.
const BatchSize = 32

// Protocol is a SIP transport.
type Protocol int

// The protocols.
const (
	UDP Protocol = iota
	TCP
	TLS
	WS
	WSS
)

// String returns the protocol's name in a Via header.
func (p Protocol) String() string { return [...]string{"UDP", "TCP", "TLS", "WS", "WSS"}[p] }

// IsSecure reports whether the protocol runs over TLS.
func (p Protocol) IsSecure() bool { return p == TLS || p == WSS }

func (p Protocol) isWebSocket() bool { return p == WS || p == WSS }

// Errors that callers tell apart.
var (
	ErrCongested = errors.New("the send buffer is full")
	ErrConnect   = errors.New("cannot connect")
	ErrBind      = errors.New("cannot bind")
	// ErrLost means that the shared connection is closed, and may not be opened again.
	ErrLost = errors.New("the connection was closed, and -max_reconnect allows no new one")
)

// Conn is a socket or a connection. Its methods are safe from any goroutine.
type Conn interface {
	// Send sends a datagram, or queues data on a stream until Flush. It does not keep data.
	Send(data []byte, to netip.AddrPort) error
	Flush()
	// Ready reports whether LocalAddr is known. If it is not, the Handler will hear
	// of Connected or Closed.
	Ready() bool
	LocalAddr() netip.AddrPort
	// Close closes a socket now, and a connection after CloseDelay.
	Close()
}

// CloseDelay is how long a connection should outlive its last call. SIPp fails a call
// whose connection closes before it has moved on from sending its final response.
const CloseDelay = 200 * time.Millisecond

// MaxTrain is the most datagrams in a train.
const MaxTrain = 40

// TrainSender is a Conn that can send many datagrams in one system call.
type TrainSender interface {
	// SendTrain sends data as datagrams of the given size, and returns how many it sent.
	SendTrain(data []byte, size int, to netip.AddrPort) (sent int, err error)
}

// Peer is the other side of a call, and the way to it.
type Peer struct {
	Conn Conn
	Addr netip.AddrPort
}

// Packet is one message as it arrived. Data is valid only during the call that delivers it.
type Packet struct {
	Data []byte
	From Peer
	At   time.Time
	// Command marks a 3PCC command.
	Command bool
}

// Handler hears of what happens on a Network, on any goroutine.
type Handler interface {
	Receive(Packet)
	Connected(Conn)
	Closed(Conn, error)
	// Readable says that Poll has something to read. It comes once for each call of Notify.
	Readable()
}

// Config describes a Network.
type Config struct {
	Protocol Protocol
	// Local is the address to bind. Port 0 lets the system choose.
	Local netip.AddrPort
	// Remote is where Dial leads, and RemoteHost its name for TLS and WebSocket.
	Remote     netip.AddrPort
	RemoteHost string
	// Path is what a WebSocket client asks for.
	Path string
	// Client makes Start open the shared connection, from the local port.
	Client bool
	// PerCall is the number of calls that may have a socket of their own.
	PerCall int
	// BufferSize is asked of the kernel for the shared UDP socket, each way.
	BufferSize int
	// SendTimeout closes a connection that accepts no data for so long. 0 waits for ever.
	SendTimeout time.Duration
	// Reconnects is how often the shared connection may be opened again, each time
	// after ReconnectDelay. Negative means without limit.
	Reconnects     int
	ReconnectDelay time.Duration
	// ClientTLS and ServerTLS are needed for TLS and WSS.
	ClientTLS, ServerTLS *tls.Config
	// Twin is the address for 3PCC, if any: to listen on if AwaitTwin, or else to connect to.
	Twin      netip.AddrPort
	AwaitTwin bool
}

func unmap(addr netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port())
}

// network names the protocol for package net, keeping a wildcard address to its own family.
func network(protocol string, addr netip.AddrPort) string {
	if addr.Addr().Is4() {
		return protocol + "4"
	}
	return protocol + "6"
}

// Resolve returns the address of a host, if one is given. It prefers an address of the same version as like, or else IPv4.
func Resolve(host string, like netip.Addr) (netip.Addr, error) {
	if ip, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil || host == "" {
		return ip.Unmap(), nil
	}
	ips, err := net.DefaultResolver.LookupNetIP(context.Background(), "ip", host)
	if err != nil {
		return netip.Addr{}, err
	}
	i := slices.IndexFunc(ips, func(ip netip.Addr) bool { return ip.Unmap().Is6() == like.Is6() })
	return ips[max(i, 0)].Unmap(), nil
}
