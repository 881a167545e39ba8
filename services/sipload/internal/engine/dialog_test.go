package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/stats"
)

// edit replaces each old text of a message with the new one that follows it.
func edit(message string, oldNew ...string) string {
	return strings.NewReplacer(oldNew...).Replace(message)
}

const answers = "<send><![CDATA[SIP/2.0 200 OK\n[last_Via:]\n[last_From:]\n[last_To:]\nCall-ID: [call_id]\n[last_CSeq:]\nX-Call: [call_number]]]></send>"

func calls(n int) func(*Config) { return func(c *Config) { c.Calls = n } }

func TestServerTellsCallersApartByTag(t *testing.T) {
	script(t, "uas", func(p *peer) {
		from := func(tag, method string) string { return edit(request(method, "same"), "tag=far", "tag="+tag) }
		for n, tag := range []string{"a", "b"} {
			p.deliver(from(tag, "INVITE"))
			p.expect("SIP/2.0 180", fmt.Sprint("SIP/2.0 200|callee-", n+1))
		}
		for _, tag := range []string{"a", "b"} {
			p.deliver(from(tag, "BYE"))
			p.expect("SIP/2.0 200|BYE")
		}
		p.sleep(5 * time.Second)
		p.count(stats.Successful, 2)
		p.deliver(from("a", "INVITE"))
		p.deliver(from("b", "INVITE"))
		p.count(stats.DeadCall, 2)
		p.deliver(from("c", "INVITE"))
		p.expect("SIP/2.0 180", "SIP/2.0 200|callee-3")
	}, calls(9))
}

func TestServerTellsForksApartByItsOwnTag(t *testing.T) {
	script(t, edit(`<recv request="INVITE"/>`+answers, "[last_To:]", "[last_To:];tag=[call_number]")+`<recv request="BYE"/>`+answers, func(p *peer) {
		p.deliver(request("INVITE", "same"))
		p.deliver(edit(request("INVITE", "same"), "branch=", "branch=other"))
		p.expect("SIP/2.0 200|X-Call: 1", "SIP/2.0 200|X-Call: 2")
		for _, tag := range []string{"2", "1"} {
			p.deliver(edit(request("BYE", "same"), "To: <sip:near>", "To: <sip:near>;tag="+tag))
			p.expect("SIP/2.0 200|X-Call: " + tag)
		}
		p.count(stats.Successful, 2)
	}, calls(9))
}

func TestClientTellsItsCallsApartByTag(t *testing.T) {
	script(t, edit(sends("INFO", ""), "tag=near", "tag=[call_number]")+`<recv response="200"/>`+logs("[call_number] [last_From]"), func(p *peer) {
		var sent []string
		for range 3 {
			p.expect("INFO")
			sent = append(sent, p.last)
			p.sleep(100 * time.Millisecond)
		}
		for _, i := range []int{0, 2, 1} {
			p.deliver(response(sent[i], 200))
		}
		p.logged("1 From: <sip:near>;tag=1|3 From: <sip:near>;tag=3|2 From: <sip:near>;tag=2")
	}, func(c *Config) { c.Calls, c.CallID = 3, "same" })
}

func TestSecondPhoneToAnswerIsHungUpOn(t *testing.T) {
	steps := sends("INVITE", "") + `<recv response="180"/><recv response="200"/>` + sends("ACK", "") + sends("BYE", "") + `<recv response="200"/>`
	script(t, steps, func(p *peer) {
		p.expect("INVITE")
		invite := p.last
		other := func(code int) string {
			return edit(response(invite, code, "Contact: <sip:other>", "Record-Route: <sip:proxy;lr>"), "tag=far", "tag=other")
		}
		p.respond(180)
		p.deliver(other(180))
		p.respond(200)
		p.expect("ACK|tag=far", "BYE|tag=far")
		bye := p.last
		p.deliver(other(200))
		p.expect("ACK sip:other |tag=other|Route: <sip:proxy;lr>|CSeq: 1 ", "BYE sip:other |tag=other")
		p.deliver(edit(response(p.last, 200), "tag=far", "tag=other"))
		p.count(stats.Successful, 0) // neither 200 answers the call's own BYE
		p.deliver(response(bye, 200))
		p.count(stats.Successful, 1)
	})
}

func TestScenarioMayHandleForksItself(t *testing.T) {
	accept := `<recv response="200"/>` + sends("ACK", "")
	script(t, sends("INVITE", "")+accept+accept, func(p *peer) {
		p.expect("INVITE")
		p.respond(200)
		p.deliver(edit(response(p.last, 200), "tag=far", "tag=other"))
		p.expect("ACK|tag=far", "ACK|tag=other")
		p.count(stats.Successful, 1)
	})
}

func TestRegisteredCallIsCalled(t *testing.T) {
	register := edit(sends("REGISTER", "", "Contact: <sip:phone@near>"), "To: <sip:far>", "To: <sip:user[call_number]@far>") + `<recv response="200"/>`
	script(t, register+`<recv request="INVITE"/>`+answers+sends("BYE", "")+`<recv response="200"/>`+register, func(p *peer) {
		for range 2 {
			p.expect("REGISTER")
			p.respond(200)
			p.sleep(100 * time.Millisecond)
		}
		invite := func(id, contact string) string {
			return edit(request("INVITE", id), "INVITE sip:", "INVITE sip:"+contact+"@", "To: <sip:", "To: <sip:user2@")
		}
		p.deliver(invite("wrong", "stranger"))
		p.deliver(invite("in", "phone"))
		p.expect("SIP/2.0 200|Call-ID: in\r|X-Call: 2", "BYE|Call-ID: in\r")
		p.deliver(invite("busy", "phone")) // which must not ring the other user
		p.count(stats.OutOfCall, 2)
		p.respond(200)
		p.expect("REGISTER|Call-ID: 2-4242")
		p.respond(200)
		p.count(stats.Successful, 1)
		p.deliver(invite("in", "phone"))
		p.count(stats.DeadCall, 1)
	}, calls(2))
}

func second(t *testing.T, steps string) func(*Config) {
	sc, err := scenario.Parse("second.xml", "<scenario>"+steps, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return func(c *Config) { c.Second = sc }
}

func TestSecondScenarioTakesOtherCalls(t *testing.T) {
	const global = `<Global variables="by"/>`
	script(t, global+sends("INFO", "")+`<pause milliseconds="1000"/>`+logs("[$by]"), func(p *peer) {
		p.expect("INFO")
		p.deliver(edit(response(p.last, 200), firstCall, "stray"))
		p.count(stats.OutOfCall, 1)
		p.deliver(request("OPTIONS", "other"))
		p.sleep(101 * time.Millisecond)
		p.expect("SIP/2.0 200|Call-ID: other")
		p.sleep(time.Second)
		p.logged("other")
		if s := p.engine.Snapshot(); s.Counters[stats.Successful] != 1 || s.Second.Counters[stats.Successful] != 1 {
			t.Errorf("counted %v and %v", s.Counters, s.Second.Counters)
		}
	}, second(t, global+`<recv request="OPTIONS"/><pause milliseconds="100"/>`+answers+does(`<assignstr assign_to="by" value="[call_id]"/>`)))
}

func TestCopyOfItsOwnRequestDoesNotFailAClientThatCalledItself(t *testing.T) {
	script(t, sends("INVITE", "")+`<recv response="200"/>`+sends("BYE", "")+`<recv response="200"/><pause milliseconds="100"/>`, func(p *peer) {
		var bye string
		for _, want := range []string{"INVITE", "SIP/2.0 200", "BYE", "SIP/2.0 200"} {
			if p.expect(want); want == "BYE" {
				bye = p.last
			}
			p.deliver(p.last)
		}
		p.deliver(bye) // whose call on the other side has ended
		p.sleep(time.Second)
		p.count(stats.Successful, 1)
	}, second(t, `<recv request="INVITE"/>`+edit(answers, "[last_To:]", "[last_To:];tag=far")+`<recv request="BYE"/>`+answers))
}
