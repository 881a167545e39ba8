package engine

import (
	"fmt"
	"testing"
	"time"

	"github.com/hone/hone/services/sipload/internal/stats"
)

func TestEitherOrder(t *testing.T) {
	const accepted, notified = `<recv response="200" %s/>`, `<recv request="NOTIFY" %s/>` + answers
	for _, steps := range []string{
		fmt.Sprintf(accepted+notified, "", `any_order="true"`),
		fmt.Sprintf(notified+accepted, "", `any_order="true"`),
	} {
		for _, order := range [][]int{{0, 1}, {1, 0}, {1, 1, 0}} {
			script(t, sends("SUBSCRIBE", `retrans="500"`)+steps, func(p *peer) {
				p.expect("SUBSCRIBE")
				messages := []string{response(p.last, 200), request("NOTIFY", firstCall)}
				for _, i := range order {
					p.deliver(messages[i])
				}
				p.expect("SIP/2.0 200|7 NOTIFY")
				p.count(stats.Successful, 1)
			})
		}
	}
}

func TestRingingMayComeAfterTheAnswer(t *testing.T) {
	script(t, sends("INVITE", "")+`<recv response="180" optional="true" any_order="true"/><recv response="200"/><pause milliseconds="9"/>`, func(p *peer) {
		p.expect("INVITE")
		p.respond(200)
		p.respond(180)
		p.sleep(time.Second)
		p.count(stats.Successful, 1)
	})
}

func TestCopyOfAnAnswerIsNotHeldForTheNextRequest(t *testing.T) {
	steps := sends("INVITE", "") + `<recv response="200"/>` + sends("ACK", "") + `<pause milliseconds="50"/>` + sends("BYE", "") + `<recv response="200" any_order="true"/>`
	script(t, steps, func(p *peer) {
		p.expect("INVITE")
		p.respond(200)
		p.respond(200)
		p.sleep(time.Second)
		p.expect("ACK", "ACK", "BYE")
		p.count(stats.Successful, 0)
	}, func(c *Config) { c.NoRetransmission = true })
}

func TestHeldMessageMustBeTaken(t *testing.T) {
	script(t, sends("INFO", "")+`<recv response="200" next="end"/><recv request="BYE" any_order="true"/><label id="end"/>`, func(p *peer) {
		p.expect("INFO")
		p.deliver(request("BYE", firstCall))
		p.respond(200)
		p.count(stats.UnexpectedMessage, 1)
	})
}

func TestErrorNamesTheAwaitedStep(t *testing.T) {
	script(t, "uac", func(p *peer) {
		p.expect("INVITE")
		p.respond(486)
		p.warned(`step 4 (line 29): unexpected "SIP/2.0 486 Reason" while awaiting 200 (or, before it, 100, 180, 183)`)
	})
	script(t, "uac", func(p *peer) {
		p.sleep(time.Minute)
		p.warned("step 4 (line 29): timed out while awaiting 200")
	})
}
