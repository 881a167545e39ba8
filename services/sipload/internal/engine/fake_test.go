package engine

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hone/hone/services/sipload/internal/inject"
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/sip"
	"github.com/hone/hone/services/sipload/internal/stats"
	"github.com/hone/hone/services/sipload/internal/template"
	"github.com/hone/hone/services/sipload/internal/transport"
)

// wire is a network in memory, and its only socket.
type wire struct {
	// carry is given what is sent.
	carry   func(data []byte)
	handler transport.Handler
	started chan struct{}
	lastTo  atomic.Pointer[netip.AddrPort]
}

func (w *wire) Start(h transport.Handler) error {
	w.handler = h
	close(w.started)
	return nil
}

func (w *wire) Send(data []byte, to netip.AddrPort) error {
	if last := w.lastTo.Load(); last == nil || *last != to {
		w.lastTo.Store(new(to))
	}
	w.carry(data)
	return nil
}

func (w *wire) SendTrain(data []byte, size int, _ netip.AddrPort) (int, error) {
	for datagram := range slices.Chunk(data, size) {
		w.carry(datagram)
	}
	return len(data) / size, nil
}

func (w *wire) Dial() (transport.Peer, bool, error)           { return transport.Peer{Conn: w}, false, nil }
func (w *wire) Connect(string, netip.AddrPort) transport.Conn { return w }
func (w *wire) Twin() transport.Conn                          { return w }
func (w *wire) Poll(func(transport.Packet)) (_, _ int)        { return 0, 0 }
func (w *wire) Notify()                                       {}
func (w *wire) Flush()                                        {}
func (w *wire) Ready() bool                                   { return true }
func (w *wire) LocalAddr() netip.AddrPort                     { return netip.AddrPort{} }
func (w *wire) Close()                                        {}

func (w *wire) packet(data []byte) transport.Packet {
	return transport.Packet{Data: data, From: transport.Peer{Conn: w}, At: time.Now()}
}

// newEngine takes the name of a built-in scenario, or steps.
func newEngine(t testing.TB, steps string, configure ...func(*Config)) (*Engine, *wire) {
	t.Helper()
	text, err := scenario.Builtin(steps)
	if err != nil {
		text = "<scenario>" + steps
	}
	users, _ := inject.Parse("users.csv", "SEQUENTIAL\nann;1\nbob;2\n")
	users.BuildIndex(0)
	sc, err := scenario.Parse("test.xml", text, scenario.Options{Files: inject.Files{users}})
	if err != nil {
		t.Fatal(err)
	}
	w := &wire{started: make(chan struct{})}
	cfg := Config{Settings: DefaultSettings(), Scenario: sc, Network: w, LocalPort: 5061, Keywords: template.Run{
		Service: "service", Transport: "UDP", LocalIP: "127.0.0.1", MediaIP: "127.0.0.1", RemoteIP: "127.0.0.1", RemotePort: 5060, MediaPort: 6000, PID: 4242,
	}}
	cfg.Calls = 1
	for _, f := range configure {
		f(&cfg)
	}
	return New(cfg), w
}

// peer is the far end of one engine, played by a test in virtual time.
type peer struct {
	*testing.T
	engine *Engine
	wire   *wire

	mu             sync.Mutex
	unread         []string
	times          []time.Duration // of everything sent
	logs, warnings []string
	last           string // the message that expect last returned
	result         chan error
}

// script runs an engine and plays its peer, from the moment that the first call is due.
func script(t *testing.T, steps string, play func(*peer), configure ...func(*Config)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		p := &peer{T: t, result: make(chan error, 1)}
		p.engine, p.wire = newEngine(t, steps, append(configure, func(c *Config) {
			c.Hooks.Warning = func(text string, _ []byte) {
				t.Log(text)
				p.locked(func() { p.warnings = append(p.warnings, text) })
			}
			c.Hooks.Log = func(text string) { p.locked(func() { p.logs = append(p.logs, text) }) }
		})...)
		p.wire.carry = func(data []byte) {
			p.locked(func() { p.unread, p.times = append(p.unread, string(data)), append(p.times, p.engine.clock()) })
		}
		go func() { p.result <- p.engine.Run() }()
		defer p.sleep(time.Second)
		defer p.engine.Stop(nil)
		p.sleep(101 * time.Millisecond)
		play(p)
	})
}

func (p *peer) locked(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

func (p *peer) sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// expect checks that exactly these messages were sent since the last check. Each is given
// as its beginning, then any text that it must hold, separated by "|".
func (p *peer) expect(messages ...string) {
	p.Helper()
	var got []string
	p.locked(func() { got, p.unread = p.unread, nil })
	if len(got) != len(messages) {
		p.Fatalf("sent %q, want %q", got, messages)
	}
	for i, want := range messages {
		parts := strings.Split(want, "|")
		if p.last = got[i]; !strings.HasPrefix(p.last, parts[0]) || slices.ContainsFunc(parts, func(s string) bool { return !strings.Contains(p.last, s) }) {
			p.Fatalf("sent %q, want %q", p.last, want)
		}
	}
}

func (p *peer) deliver(text string) {
	p.wire.handler.Receive(p.wire.packet([]byte(text)))
	synctest.Wait()
}

// response answers a request.
func response(request string, code int, headers ...string) string {
	m, _ := sip.Parse([]byte(request))
	defer m.Release()
	return fmt.Sprintf("SIP/2.0 %d Reason\r\nVia: %s\r\nFrom: %s\r\nTo: <sip:far>;tag=far\r\nCall-ID: %s\r\nCSeq: %s\r\n%s\r\n",
		code, m.Header(sip.Via), m.Header(sip.From), m.CallID(), m.Header(sip.CSeq), strings.Join(append(headers, ""), "\r\n"))
}

func (p *peer) respond(code int, headers ...string) { p.deliver(response(p.last, code, headers...)) }

const firstCall = "1-4242@127.0.0.1"

func request(method, callID string, headers ...string) string {
	return fmt.Sprintf("%s sip:near SIP/2.0\r\nVia: SIP/2.0/UDP far;branch=%[1]s\r\nFrom: <sip:far>;tag=far\r\nTo: <sip:near>\r\nCall-ID: %s\r\nCSeq: 7 %[1]s\r\n%[3]s\r\n",
		method, callID, strings.Join(append(headers, ""), "\r\n"))
}

func (p *peer) count(c stats.Counter, want int64) {
	p.Helper()
	if got := p.engine.Snapshot().Counters[c]; got != want {
		p.Fatalf("%v is %d, want %d", c, got, want)
	}
}

func (p *peer) logged(want string) {
	p.Helper()
	var got string
	if p.locked(func() { got = strings.Join(p.logs, "|") }); got != want {
		p.Fatalf("logged %q, want %q", got, want)
	}
}

func (p *peer) warned(want string) {
	p.Helper()
	var got string
	if p.locked(func() { got = strings.Join(p.warnings, "\n") }); !strings.Contains(got, want) {
		p.Fatalf("warned %q, want %q", got, want)
	}
}

// sends returns a step that sends a request.
func sends(method, attrs string, headers ...string) string {
	return fmt.Sprintf("<send %s><![CDATA[%s sip:far SIP/2.0\nVia: SIP/2.0/UDP near;branch=[branch]\nFrom: <sip:near>;tag=near\nTo: <sip:far>[peer_tag_param]\n"+
		"Call-ID: [call_id]\nCSeq: [cseq] %[2]s\n%[3]s]]></send>", attrs, method, strings.Join(headers, "\n"))
}

func does(actions string) string { return "<nop><action>" + actions + "</action></nop>" }

func logs(text string) string { return does(`<log message="` + text + `"/>`) }
