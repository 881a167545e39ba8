package engine

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hone/hone/services/sipload/internal/stats"
)

// A message that was both kept and returned to the pool would be overwritten by another
// call's, or released twice. Here each call misses an optional step, has a message held
// as pending and keeps another as its last, while the pool is in use on every loop.
func TestKeptMessagesAreNotReused(t *testing.T) {
	const calls = 300
	steps := `<recv request="INVITE"/><recvCmd/><recv request="INFO" optional="true"/><recv request="UPDATE"/>` +
		`<pause milliseconds="500"/>` + logs("[call_id] [last_Owner]")
	script(t, steps, func(p *peer) {
		everyCall := func(deliver func(id string)) {
			var senders sync.WaitGroup
			for call := range calls {
				senders.Go(func() { deliver(strconv.Itoa(call)) })
			}
			senders.Wait()
			p.sleep(10 * time.Millisecond)
		}
		send := func(text string) { p.wire.handler.Receive(p.wire.packet([]byte(text))) }
		churn := func(id string) { send(request("BYE", "stray"+id, "Owner: nobody")) }
		everyCall(func(id string) { send(request("INVITE", id)) })
		everyCall(func(id string) { send(request("UPDATE", id, "Owner: "+id)) })
		everyCall(churn)
		everyCall(func(id string) {
			command := p.wire.packet([]byte("Call-ID: " + id))
			command.Command = true
			p.wire.handler.Receive(command)
		})
		everyCall(churn)
		p.sleep(time.Second)
		p.count(stats.Successful, calls)
		for _, line := range p.logs {
			if id, owner, _ := strings.Cut(line, " Owner: "); id != owner {
				t.Errorf("a call read another's message: %q", line)
			}
		}
	}, func(c *Config) { c.Calls, c.Loops = calls, 4 })
}

// Faults strike one call in four, and the others must not notice. A struck call fails
// if its messages end up in an order that the scenario forbids, but most losses are mended.
func TestNetworkFaults(t *testing.T) {
	const calls = 400
	mayFail := map[string]int64{"duplicates": 0, "loss": calls / 10, "damage": calls / 10, "reordering": calls / 4}
	callNumber := regexp.MustCompile(`Call-ID: (\d+)-`)
	for name, fault := range map[string]func(data []byte, deliver func([]byte, time.Duration)){
		"loss": func([]byte, func([]byte, time.Duration)) {},
		"duplicates": func(data []byte, deliver func([]byte, time.Duration)) {
			deliver(data, 0)
			deliver(data, time.Duration(len(data)%9)*time.Millisecond)
		},
		"damage":     func(data []byte, deliver func([]byte, time.Duration)) { deliver(data[:len(data)%40], 0) },
		"reordering": func(data []byte, deliver func([]byte, time.Duration)) { deliver(data, 7*time.Millisecond) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var mu sync.Mutex
				seen := make(map[string]bool)
				configure := func(c *Config) {
					c.Calls, c.Rate, c.Loops, c.RecvTimeout = calls, 5000, 2, time.Minute
					c.Hooks.Warning = func(text string, _ []byte) {
						var n int
						if _, err := fmt.Sscanf(text, `Call-ID "%d-`, &n); err == nil && n%4 != 0 {
							t.Errorf("an untouched call suffered: %s", text)
						}
					}
				}
				client, clientWire := newEngine(t, "uac", configure)
				server, serverWire := newEngine(t, "uas", configure)
				toward := func(w *wire) func([]byte) {
					inOrder := make(chan []byte, 10*calls)
					go func() {
						<-w.started
						for {
							select {
							case data := <-inOrder:
								w.handler.Receive(w.packet(data))
							case <-t.Context().Done():
								return
							}
						}
					}()
					deliver := func(data []byte, delay time.Duration) {
						if delay == 0 {
							inOrder <- data
						} else {
							time.AfterFunc(delay, func() { inOrder <- data })
						}
					}
					return func(data []byte) {
						mu.Lock()
						defer mu.Unlock()
						data = bytes.Clone(data)
						n, _ := strconv.Atoi(string(callNumber.FindSubmatch(data)[1]))
						h := fnv.New32()
						fmt.Fprintf(h, "%d %.12s", n, data)
						if n%4 == 0 && !seen[string(data)] && h.Sum32()>>8%2 == 0 {
							seen[string(data)] = true
							fault(data, deliver)
						} else {
							deliver(data, 0)
						}
					}
				}
				clientWire.carry, serverWire.carry = toward(serverWire), toward(clientWire)
				var running sync.WaitGroup
				for _, e := range []*Engine{client, server} {
					running.Go(func() {
						err := e.Run()
						if s := e.Snapshot(); err != nil || s.Ended() != calls || s.Counters[stats.Failed] > mayFail[name] {
							t.Errorf("%d calls ended and %d failed: %v", s.Ended(), s.Counters[stats.Failed], err)
						}
					})
				}
				running.Wait()
				time.Sleep(time.Second) // for what is still on its way
				if len(seen) < calls/4 {
					t.Errorf("only %d faults", len(seen))
				}
			})
		})
	}
}

func TestTrainsKeepEachCallInOrderAndTimeItFromItsDeparture(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, w := newEngine(t, "uac")
		var order []string
		w.carry = func(data []byte) { order = append(order, string(data)) }
		l := e.loops[0]
		l.busy, l.now = true, time.Microsecond
		a, b := l.newCall([]byte("a"), ticket{number: 1}, l.now), l.newCall([]byte("b"), ticket{number: 2}, l.now)
		a.connect()
		b.connect()
		for i, text := range []string{"a1", "b-1", "a-2", "b2"} {
			[]*call{a, b}[i%2].transmit(0, []byte(text))
		}
		time.Sleep(time.Millisecond)
		l.flush()
		if got := strings.Join(order, " "); got != "a1 b-1 a-2 b2" || a.started != time.Millisecond {
			t.Errorf("sent %s, and the first call began at %v", got, a.started)
		}
	})
}

// BenchmarkCall runs both ends of the built-in call in memory: six messages, each
// rendered, parsed, routed and matched.
func BenchmarkCall(b *testing.B) {
	configure := func(c *Config) { c.Calls, c.DeadCallWait = DefaultSettings().Calls, 0 }
	client, clientWire := newEngine(b, "uac", configure)
	server, serverWire := newEngine(b, "uas", configure)
	steps := server.steps
	steps[len(steps)-1].Length = func(float64) float64 { return 0 }
	caller, callee := client.loops[0], server.loops[0]
	clientWire.carry = func(data []byte) { handler{server}.Receive(serverWire.packet(data)) }
	serverWire.carry = func(data []byte) { handler{client}.Receive(clientWire.packet(data)) }
	b.ReportAllocs()
	for b.Loop() {
		t, _ := client.admission.admit()
		caller.handle(event{kind: placed, ticket: t})
		for len(callee.inbox)+len(caller.inbox) > 0 {
			for _, l := range []*loop{callee, caller} {
				for len(l.inbox) > 0 {
					l.handle(<-l.inbox)
				}
			}
		}
	}
	for _, l := range []*loop{caller, callee} {
		if n := l.stats.Counters[stats.Successful]; n != int64(b.N) {
			b.Fatalf("%d of %d calls succeeded", n, b.N)
		}
	}
}
