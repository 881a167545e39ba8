package engine

import (
	"fmt"
	"testing"
	"time"

	"github.com/hone/hone/services/sipload/internal/stats"
)

func TestProvisionalResponsesInAnyOrder(t *testing.T) {
	script(t, "uac", func(p *peer) {
		p.expect("INVITE")
		p.sleep(29 * time.Millisecond)
		for _, code := range []int{183, 180, 100, 200} {
			p.respond(code)
		}
		p.expect("ACK|tag=far", "BYE")
		p.respond(200)
		p.count(stats.Successful, 1)
		if got := p.engine.Snapshot().Timers[0].Mean().Round(time.Millisecond); got != 30*time.Millisecond {
			t.Errorf("response time %v", got)
		}
	})
}

func TestRetransmissionSchedule(t *testing.T) {
	for method, want := range map[string]string{
		"INVITE":  "[0s 500ms 1.5s 3.5s 7.5s 15.5s]",
		"OPTIONS": "[0s 500ms 1.5s 3.5s 7.5s 11.5s 15.5s 19.5s 23.5s 27.5s]",
	} {
		script(t, sends(method, `retrans="500"`)+`<recv response="200"/>`, func(p *peer) {
			p.sleep(31400 * time.Millisecond)
			p.count(stats.Failed, 0)
			p.sleep(200 * time.Millisecond)
			p.count(stats.MaxRetransmissions, 1)
			var got []time.Duration
			for _, at := range p.times {
				got = append(got, (at - p.times[0]).Round(100*time.Millisecond))
			}
			if fmt.Sprint(got) != want {
				t.Errorf("%s was sent at %v", method, got)
			}
		})
	}
}

func TestNextSendWaitsForTheRetransmission(t *testing.T) {
	script(t, sends("INFO", `retrans="500"`)+`<recv response="100"/>`+sends("BYE", ""), func(p *peer) {
		p.expect("INFO")
		p.respond(100)
		p.sleep(time.Second)
		p.expect("INFO")
		p.sleep(3 * time.Second) // the gap is now T2
		p.expect()
	})
}

func TestRepeatsGetTheLatestReply(t *testing.T) {
	script(t, "uas", func(p *peer) {
		invite, bye := request("INVITE", "prefix///a"), request("BYE", "a")
		p.deliver(invite)
		p.expect("SIP/2.0 180", "SIP/2.0 200|prefix///a")
		p.deliver(invite)
		p.expect("SIP/2.0 200|7 INVITE")
		p.deliver(request("ACK", "a"))
		p.deliver(bye)
		p.deliver(invite)
		p.deliver(bye)
		p.expect("SIP/2.0 200|7 BYE", "SIP/2.0 200|7 BYE")
		p.sleep(5 * time.Second)
		p.count(stats.Successful, 1)
		p.deliver(invite)
		p.count(stats.DeadCall, 1)
		p.sleep(33 * time.Second)
		p.deliver(invite)
		p.count(stats.Incoming, 2)
	}, func(c *Config) { c.Calls = 2 })
}

func TestAnotherFinalResponseIsAcknowledged(t *testing.T) {
	script(t, sends("INVITE", "")+`<recv response="200"/>`+sends("ACK", "")+sends("INFO", "")+`<pause milliseconds="1000"/>`, func(p *peer) {
		p.expect("INVITE")
		invite := p.last
		p.respond(200)
		p.expect("ACK|CSeq: 1 ", "INFO|CSeq: 2 ")
		p.deliver(response(invite, 200))
		p.deliver(response(invite, 200, "Fork: other"))
		p.expect("ACK|CSeq: 1 ", "ACK|CSeq: 1 ")
		p.sleep(2 * time.Second)
		p.count(stats.Successful, 1)
	})
}

func TestFailedCallsAreEnded(t *testing.T) {
	const wait = `<recv response="299"/>`
	invite := sends("INVITE", "")
	for name, tt := range map[string]struct {
		steps     string
		responses []int
		request   string
		want      []string
	}{
		"refused":   {invite + wait, []int{486}, "", []string{"ACK sip:far |branch=z9hG4bK-4242-1-0|CSeq: 1 ACK"}},
		"ringing":   {invite + wait, []int{181}, "", []string{"CANCEL sip:far |branch=z9hG4bK-4242-1-0|CSeq: 1 CANCEL"}},
		"answered":  {invite + `<recv response="200"/>` + wait, []int{200, 180}, "", []string{"ACK", "BYE|CSeq: 2 BYE|tag=far"}},
		"no invite": {sends("OPTIONS", "") + wait, []int{404}, "", []string{"BYE"}},
		"hung up":   {invite + wait, nil, "BYE", []string{"SIP/2.0 200|7 BYE"}},
		"request":   {sends("OPTIONS", "") + wait, nil, "REFER", []string{"BYE|From: <sip:near>|To: <sip:far>;tag=far"}},
	} {
		t.Run(name, func(t *testing.T) {
			script(t, tt.steps, func(p *peer) {
				p.expect("")
				for _, code := range tt.responses {
					p.respond(code)
				}
				if tt.request != "" {
					p.deliver(request(tt.request, firstCall))
				}
				p.expect(tt.want...)
				p.count(stats.UnexpectedMessage, 1)
			})
		})
	}
}

func TestTolerantModes(t *testing.T) {
	script(t, sends("INVITE", "")+`<recv response="200"/>`, func(p *peer) {
		p.expect("INVITE")
		invite := p.last
		p.respond(486)
		for _, text := range []string{request("NOTIFY", firstCall), request("OPTIONS", "other"), request("BYE", "other"), "\r\n\r\n", "noise"} {
			p.deliver(text)
		}
		p.expect("SIP/2.0 200|NOTIFY", "SIP/2.0 200|OPTIONS")
		p.deliver(response(invite, 200))
		p.count(stats.Successful, 1)
		p.count(stats.OutOfCall, 1)
		p.count(stats.Malformed, 1)
	}, func(c *Config) { c.AutoAnswer, c.AbortOnUnexpected = true, false })
}

func TestTimeouts(t *testing.T) {
	late := `<recv response="200" timeout="100" ontimeout="late"/>` + logs("in time") + `<label id="late"/>`
	for _, tt := range []struct {
		steps, logs         string
		successes, timeouts int64
	}{
		{late + logs("late"), "late", 1, 0},
		{late, "", 0, 1},
		{`<recv response="180" optional="true"/>` + late, "", 0, 0},
	} {
		script(t, sends("INVITE", "")+tt.steps, func(p *peer) {
			p.sleep(time.Minute)
			p.expect("INVITE")
			p.logged(tt.logs)
			p.count(stats.Successful, tt.successes)
			p.count(stats.TimeoutOnRecv, tt.timeouts)
		})
	}
}

func TestGlobalStepRewindsTheCall(t *testing.T) {
	script(t, `<recv request="INFO" optional="global"/><recv request="INVITE"/>`+logs("invited")+`<recv request="B.*" regexp_match="true"/>`, func(p *peer) {
		for i, method := range []string{"INVITE", "INFO", "INVITE", "BYE"} {
			p.deliver(request(method, "a", fmt.Sprint("N: ", i)))
		}
		p.logged("invited|invited")
		p.count(stats.Successful, 1)
	})
}

func TestTransactions(t *testing.T) {
	script(t, sends("INFO", `start_txn="a"`)+sends("INFO", `start_txn="b"`)+`<recv response="200" response_txn="a" optional="true" next="wrong"/>`+
		`<recv response="200" response_txn="b"/>`+logs("b")+`<label id="wrong"/>`, func(p *peer) {
		p.expect("INFO", "INFO")
		p.respond(200)
		p.logged("b")
	})
}

func TestRoutes(t *testing.T) {
	show := logs("[next_url] [routes]")
	contact := `Contact: "A, B" <sip:target;x>;expires=1`
	script(t, sends("INVITE", "")+`<recv response="200" rrs="true"/>`+show, func(p *peer) {
		p.expect("INVITE")
		p.respond(200, contact, "Record-Route: <sip:c;lr>, <sip:b;lr>", "Record-Route: <sip:a;lr>")
		p.logged("sip:target;x Route: <sip:a;lr>, <sip:b;lr>, <sip:c;lr>")
	})
	script(t, `<recv request="INVITE" rrs="true"/>`+show+logs("[cseq]"), func(p *peer) {
		p.deliver(request("INVITE", "a", contact, "Record-Route: <sip:strict>, <sip:b;lr>"))
		p.logged("sip:strict Route: <sip:b;lr>, <sip:target;x>|7")
	})
}

func TestUnexpectedHandlerResumesThePause(t *testing.T) {
	script(t, sends("INFO", "")+`<pause milliseconds="1000" next="end"/><label id="_unexp.main"/><recv request="NOTIFY"/>`+
		does(`<pauserestore variable="_unexp.pausedaddr"/><jump variable="_unexp.retaddr"/>`)+`<label id="end"/>`, func(p *peer) {
		p.sleep(600 * time.Millisecond)
		p.deliver(request("NOTIFY", firstCall))
		p.sleep(390 * time.Millisecond)
		p.count(stats.Successful, 0)
		p.sleep(20 * time.Millisecond)
		p.count(stats.Successful, 1)
	})
}

func TestCommandsAndMessagesMayOvertakeEachOther(t *testing.T) {
	script(t, sends("INFO", "")+`<recv response="200"/><recvCmd><action><ereg regexp="go" assign_to="a"/></action></recvCmd>`+
		`<recvCmd/><recv request="BYE"/>`+logs("[$a] [last_CSeq]"), func(p *peer) {
		command := p.wire.packet([]byte("Call-ID: " + firstCall + "\r\nDo: go\r\n"))
		command.Command = true
		p.expect("INFO")
		p.wire.handler.Receive(command)
		p.respond(200)
		p.deliver(request("BYE", firstCall))
		p.wire.handler.Receive(command)
		p.sleep(0)
		p.logged("go CSeq: 7 BYE")
	})
}

func TestActions(t *testing.T) {
	const hdr = `<ereg regexp=".*" assign_to="a" search_in="hdr" `
	for _, tt := range []struct {
		actions, want string
		failure       stats.Counter
	}{
		{`<ereg regexp="(x)?sip:(n...)" assign_to="a,b,c"/>`, "sip:near,,near", 0},
		{hdr + `header="Foo:"/>`, " one,,", 0},
		{hdr + `header="Foo:" occurrence="2"/>`, " 2.5,,", 0},
		{hdr + `header="foo:" case_indep="true" start_line="true"/><todouble assign_to="b" variable="a"/><trim assign_to="a"/>`, "2.5,2.500000,", 0},
		{hdr + `header="foo:" check_it="true"/><assignstr assign_to="b" value="skipped"/>`, ",,", stats.RegexpHeaderNotFound},
		{`<ereg regexp="INVITE" search_in="body" check_it="true"/>`, ",,", stats.RegexpDoesNotMatch},
		{`<ereg regexp="INVITE" check_it_inverse="true"/>`, ",,", stats.RegexpShouldNotMatch},
		{`<assign assign_to="a" value="1"/><ereg regexp="." search_in="var" variable="a" check_it_inverse="true"/>`, "1.000000,,", 0},
		{`<assign assign_to="a" value="7"/><add assign_to="b" variable="a"/><subtract assign_to="b" value="1"/><multiply assign_to="b" value="3"/>` +
			`<divide assign_to="b" value="4"/><test assign_to="c" variable="a" variable2="b" compare="greater_than"/>`, "7.000000,4.500000,true", 0},
		{`<test assign_to="a" variable="b" value="1" compare="equal" check_it="true"/>`, "false,,", stats.TestDoesNotMatch},
		{`<assignstr assign_to="a" value="[service]"/><strcmp assign_to="b" variable="a" value="service"/><strcmp assign_to="c" variable="a" value="serving"/>`, "service,,-11.000000", 0},
		{`<lookup assign_to="a" file="users.csv" key="bob"/><assignstr assign_to="b" value="[field1 line=[$a]]"/>`, "1.000000,2,", 0},
	} {
		script(t, `<recv request="INVITE"><action>`+tt.actions+`</action></recv>`+logs("[$a],[$b],[$c]"), func(p *peer) {
			p.deliver(request("INVITE", "a", "X-Foo: one", "Foo: 2.5"))
			p.logged(tt.want)
			if tt.failure == 0 {
				tt.failure = stats.Successful
			}
			p.count(tt.failure, 1)
		})
	}
}

func TestStopCallCountsOnlyOutsideANop(t *testing.T) {
	const stop = `<exec int_cmd="stop_call"/>`
	script(t, `<recv request="A"/>`+does(stop)+logs("on")+`<recv request="B"><action>`+stop+`</action></recv>`+logs("too far"), func(p *peer) {
		p.deliver(request("A", "a"))
		p.deliver(request("B", "a"))
		p.logged("on")
		p.count(stats.CallRejected, 1)
	})
}

func TestBranchingAndScopes(t *testing.T) {
	script(t, `<Global variables="all"/><User variables="mine"/>`+sends("INFO", "")+`<label id="again"/>`+
		`<nop test="more" next="again"><action><add assign_to="n" value="1"/><test assign_to="more" variable="n" value="2500" compare="less_than"/></action></nop>`+
		`<nop next="end" chance="0"/><nop condexec="more" next="end"/><pause milliseconds="200"/>`+
		`<nop condexec="more" condexec_inverse="true"><action><add assign_to="all" value="1"/><add assign_to="mine" value="1"/>`+
		`<log message="[userid] [$mine] [$all]"/></action></nop><label id="end"/>`, func(p *peer) {
		p.sleep(time.Second)
		p.logged("1 1.000000 1.000000|2 1.000000 2.000000|1 2.000000 3.000000")
	}, func(c *Config) { c.Users, c.Calls, c.Loops = 2, 3, 4 })
}

func TestPacing(t *testing.T) {
	script(t, sends("INFO", "")+`<recv response="200" timeout="2050"/>`, func(p *peer) {
		p.count(stats.Outgoing, 1)
		p.sleep(1900 * time.Millisecond)
		p.count(stats.Outgoing, 5)
		p.count(stats.StartsLimited, 15)
		p.sleep(200 * time.Millisecond) // one call has ended, and the skipped starts are not made up
		p.count(stats.Outgoing, 6)
		p.engine.Adjust(func(pace *Pace) { pace.Paused, pace.Limit = true, 1000 })
		p.sleep(time.Minute)
		p.engine.Adjust(func(pace *Pace) { pace.Paused, pace.Rate = false, 100 })
		p.sleep(505 * time.Millisecond)
		p.count(stats.Outgoing, 56)
		p.count(stats.StartsLate, 0)
		p.engine.Drain()
		if err := <-p.result; err != nil {
			t.Error(err)
		}
		p.count(stats.Failed, 56)
	}, func(c *Config) { c.Calls, c.Limit = 1000, 5 })
}

func TestFallingBehindIsCounted(t *testing.T) {
	e, _ := newEngine(t, "uac", func(c *Config) { c.Calls = 1000 })
	counts, started := e.loops[0].stats, 0
	for range 100 {
		if ticket, _ := e.admission.next(3050*time.Millisecond, counts); ticket.number > 0 {
			started++
		}
	}
	if c := counts.Counters; started != 10 || c[stats.StartsLate] != 9 || c[stats.StartsMissed] != 20 {
		t.Errorf("%d started, %d late, %d missed", started, c[stats.StartsLate], c[stats.StartsMissed])
	}
}
