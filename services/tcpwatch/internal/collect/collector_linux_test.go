package collect

import (
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hone/hone/services/tcpwatch/internal/batch"
	"github.com/hone/hone/services/tcpwatch/internal/diag"
	"github.com/hone/hone/services/tcpwatch/internal/format"
	"github.com/hone/hone/services/tcpwatch/internal/hold"
	"github.com/hone/hone/services/tcpwatch/internal/netns"
	"github.com/hone/hone/services/tcpwatch/internal/record/recordtest"
	"github.com/hone/hone/services/tcpwatch/internal/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

type outputFunc func(message []byte)

func (f outputFunc) Put(_ time.Time, message []byte, _ int) { f(message) }

func discard([]byte) {}

// setUp returns a configuration with the daemon's defaults, and every namespace.
func setUp(t testing.TB, marshal string, output outputFunc) (Config, []*netns.Namespace) {
	host, err := netns.OpenHost()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Close() })
	found, err := host.Find(nil)
	if err != nil {
		t.Fatal(err)
	}
	cfg := Config{
		Host: host, Output: output, Limits: batch.Limits{Rows: batch.DefaultRows, Bytes: batch.DefaultBytes},
		Workers: 4, PacketSize: diag.MaxPacket, ReadTimeout: time.Minute,
	}
	cfg.Want, _ = diag.ParseAttributes("default")
	if cfg.Format, err = format.New(marshal, ""); err != nil {
		t.Fatal(err)
	}
	return cfg, found.Namespaces
}

func poll(t testing.TB, c *Collector, namespaces []*netns.Namespace, rows int) {
	t.Helper()
	if result := c.Poll(namespaces, time.Minute, time.Minute); result.Rows != rows || result.Unread != 0 || result.Errors != nil {
		t.Fatalf("got %+v, want %d rows", result, rows)
	}
}

func TestEveryPollHasEveryRowOnce(t *testing.T) {
	sandbox.New(t, "busy").Hold(t, hold.Load{Sockets: 3000, Distinct: true})
	sandbox.New(t, "six").Hold(t, hold.Load{Sockets: 200, IPv6: true})
	sandbox.New(t, "empty")
	var mu sync.Mutex
	var frames []byte
	cfg, namespaces := setUp(t, format.ProtobufList, func(message []byte) {
		mu.Lock()
		defer mu.Unlock()
		frames = append(frames, message...)
	})
	cfg.Limits.Rows = 150
	for _, cfg.PacketSize = range []int{diag.MinPacket, diag.MaxPacket} {
		c := New(cfg)
		for range 3 {
			frames = nil
			poll(t, c, namespaces, 3200)
			seen, perNamespace := make(map[string]bool), make(map[string]int)
			for _, row := range recordtest.Rows(t, frames) {
				local, remote := recordtest.Ends(row)
				seen[fmt.Sprint(local, remote)] = true
				perNamespace[row.Netns]++
			}
			if batches := len(recordtest.Envelopes(t, frames)); len(seen) != 3200 || perNamespace["busy"] != 3000 || perNamespace["six"] != 200 || batches != 22 {
				t.Fatalf("got %d distinct rows in %d batches: %v", len(seen), batches, perNamespace)
			}
		}
	}
}

// The kernel's count of sockets in use leaves these out, and the namespace must not be taken for empty.
func TestNamespaceWithOnlyTimeWait(t *testing.T) {
	sandbox.New(t, "closed").Do(t, func() error {
		l, err := net.Listen("tcp", "[::1]:0")
		if err != nil {
			return err
		}
		defer l.Close()
		client, err := net.Dial("tcp", l.Addr().String())
		if err != nil {
			return err
		}
		server, err := l.Accept()
		if err != nil {
			return err
		}
		client.Close()
		_, _ = io.Copy(io.Discard, server)
		return server.Close()
	})
	const timeWait = 6
	var states []uint32
	cfg, namespaces := setUp(t, format.ProtobufList, func(message []byte) {
		for _, row := range recordtest.Rows(t, message) {
			states = append(states, row.InetDiagMsgState)
		}
	})
	for deadline := time.Now().Add(30 * time.Second); !slices.Equal(states, []uint32{timeWait}); {
		if time.Now().After(deadline) {
			t.Fatalf("got states %v", states)
		}
		states = nil
		New(cfg).Poll(namespaces, time.Minute, time.Minute)
	}
}

func TestPollThatRunsOutOfTimeSaysSo(t *testing.T) {
	sandbox.New(t, "some").Hold(t, hold.Load{Sockets: 10})
	cfg, namespaces := setUp(t, format.ProtobufList, discard)
	c := New(cfg)
	if result := c.Poll(namespaces, 0, 0); result.Unread != len(namespaces) || result.Errors != nil {
		t.Errorf("got %+v", result)
	}
	poll(t, c, namespaces, 10)
}

func TestNoAllocationForASocket(t *testing.T) {
	recordtest.SkipIfRacing(t)
	const sockets = 10_000
	sandbox.New(t, "busy").Hold(t, hold.Load{Sockets: sockets})
	for _, marshal := range []string{format.ProtobufList, "jsonl"} {
		cfg, namespaces := setUp(t, marshal, discard)
		c := New(cfg)
		least := float64(sockets)
		for range 5 {
			least = min(least, testing.AllocsPerRun(1, func() { poll(t, c, namespaces, sockets) }))
		}
		// The reply alone takes 150 packets.
		if least > 100 {
			t.Errorf("%s: %v allocations in a poll of %d sockets", marshal, least, sockets)
		}
	}
}

func BenchmarkPoll(b *testing.B) {
	const sockets = 50_000
	sandbox.New(b, "busy").Hold(b, hold.Load{Sockets: sockets})
	run := func(name, marshal string) {
		b.Run(name, func(b *testing.B) {
			cfg, namespaces := setUp(b, marshal, discard)
			c := New(cfg)
			for range 3 {
				poll(b, c, namespaces, sockets)
			}
			b.ReportAllocs()
			for b.Loop() {
				poll(b, c, namespaces, sockets)
			}
		})
	}
	run("protobufList", format.ProtobufList)
	run("jsonl", "jsonl")
	for i := range 200 {
		sandbox.New(b, fmt.Sprint("empty", i))
	}
	run("protobufList-and-200-empty-namespaces", format.ProtobufList)
}
