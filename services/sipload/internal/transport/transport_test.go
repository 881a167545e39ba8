package transport

import (
	"fmt"
	"net/netip"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

var anyLoopback = netip.MustParseAddrPort("127.0.0.1:0")

const ping = "PING a SIP/2.0\r\nCall-ID: x\r\n\r\n"

// echo answers each request with a response, and says when it hears anything.
type echo struct{ heard, readable chan struct{} }

func newEcho() echo { return echo{make(chan struct{}, 1), make(chan struct{}, 1)} }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (e echo) Receive(p Packet) {
	signal(e.heard)
	if string(p.Data) == ping && p.From.Conn.Send([]byte("SIP/2.0 200 OK\r\nCall-ID: x\r\n\r\n"), p.From.Addr) == nil {
		p.From.Conn.Flush()
	}
}

func (e echo) Connected(Conn)     {}
func (e echo) Closed(Conn, error) {}
func (e echo) Readable()          { signal(e.readable) }

func start(t *testing.T, cfg Config, h Handler) *Network {
	t.Helper()
	var err error
	if cfg.ClientTLS, cfg.ServerTLS, err = (TLSOptions{}).Configs(); err != nil {
		t.Fatal(err)
	}
	cfg.Local, cfg.Path = anyLoopback, "/"
	n, err := Open(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.Close)
	if err := n.Start(h); err != nil {
		t.Fatal(err)
	}
	return n
}

// A Close that cleared the fields which background loops read would be a data race.
// This test gives the race detector every chance to see one.
func TestCloseDuringTraffic(t *testing.T) {
	for _, protocol := range []Protocol{UDP, TCP, TLS, WS, WSS} {
		for _, perCall := range []int{0, 1} {
			t.Run(fmt.Sprint(protocol, perCall), func(t *testing.T) {
				serverEcho, clientEcho := newEcho(), newEcho()
				server := start(t, Config{Protocol: protocol}, serverEcho)
				client := start(t, Config{Protocol: protocol, Remote: server.LocalAddr(), Client: true, PerCall: perCall}, clientEcho)
				peer, _, err := client.Dial()
				if err != nil {
					t.Fatal(err)
				}
				var traffic, closing sync.WaitGroup
				closed := make(chan struct{})
				traffic.Go(func() {
					for {
						_ = peer.Conn.Send([]byte(ping), peer.Addr) // fails once the network is closed
						peer.Conn.Flush()
						server.Notify()
						server.Poll(serverEcho.Receive)
						client.Poll(clientEcho.Receive)
						select {
						case <-closed:
							return
						case <-time.After(50 * time.Microsecond):
						}
					}
				})
				<-clientEcho.heard
				for _, n := range []*Network{server, client, server, client} {
					closing.Go(n.Close)
				}
				closing.Wait()
				close(closed)
				traffic.Wait()
				if peer.Conn.Send([]byte(ping), peer.Addr) == nil {
					t.Error("sent on a closed network")
				}
			})
		}
	}
}

func TestTrainArrivesAsDatagramsWithTheirOwnTime(t *testing.T) {
	h := newEcho()
	receiver := start(t, Config{}, h)
	peer, _, _ := start(t, Config{Remote: receiver.LocalAddr()}, newEcho()).Dial()
	sender, ok := peer.Conn.(TrainSender)
	if !ok {
		t.Skip("no batching on " + runtime.GOOS)
	}
	// The kernel turns its timestamps on a moment after the first socket asks for them.
	for try := 0; ; try++ {
		size := []int{2, 2000}[try%2] // the second is too large for a train
		want := strings.Repeat("a", size) + strings.Repeat("b", size) + strings.Repeat("c", size)
		if sent, err := sender.SendTrain([]byte(want), size, peer.Addr); sent != 3 {
			t.Fatalf("sent %d: %v", sent, err)
		}
		got, stamped := "", true
		for len(got) < len(want) {
			receiver.Notify()
			<-h.readable
			polled := time.Now()
			receiver.Poll(func(p Packet) {
				if got += string(p.Data); len(p.Data) != size || p.From.Addr != peer.Conn.LocalAddr() {
					t.Errorf("%d bytes from %v", len(p.Data), p.From.Addr)
				}
				stamped = stamped && p.At.Before(polled)
			})
		}
		switch {
		case got != want:
			t.Fatalf("got %q", got)
		case stamped && try > 0:
			return
		case try == 3000:
			t.Fatal("datagrams are timed when they are read, not when they arrive")
		}
		time.Sleep(10 * time.Millisecond)
	}
}
