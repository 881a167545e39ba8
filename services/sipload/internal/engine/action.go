package engine

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/services/sipload/internal/auth"
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/stats"
	"github.com/hone/hone/services/sipload/internal/template"
)

// act runs a step's timers and actions on text. It reports whether they moved or ended the call.
func (c *call) act(s *scenario.Step, at time.Duration, text []byte) (moved bool) {
	c.measure(s, at)
	target := scenario.None
	for _, action := range s.Actions {
		if jump, ok := action.(scenario.Jump); ok {
			if target = int(c.operand(jump.To)); target < 0 || target > len(c.loop.steps) {
				c.fail(stats.CallRejected, nil, "<jump> to step %d, which does not exist", target)
				return true
			}
			continue
		}
		failure, why := c.run(action, text)
		if c.ended {
			break
		}
		if failure == 0 {
			continue
		}
		if s.Kind != scenario.Nop { // as in SIPp, and scenarios rely on it
			c.noteFailure(failure, why)
		}
		break
	}
	if target != scenario.None && !c.ended {
		c.goTo(target)
	}
	return target != scenario.None || c.ended
}

func (c *call) noteFailure(failure stats.Counter, why string) {
	if failure == stats.CallRejected {
		c.fail(failure, nil, "%s", why)
		return
	}
	c.warn(c.last, "%s", why)
	if c.verdict == 0 {
		c.verdict = failure
	}
}

func (c *call) expand(t *template.Template) string { return t.Expand(c.values()) }

// run runs one action. It returns 0, or the cause for which the call must fail.
func (c *call) run(action scenario.Action, text []byte) (failure stats.Counter, why string) {
	l := c.loop
	switch a := action.(type) {
	case *scenario.Search:
		return c.search(a, text)
	case scenario.Compare:
		holds := a.Holds(c.Number(a.Left), c.operand(a.Right))
		c.set(a.Target, booleanValue(holds))
		return verdict(a.Check, holds, stats.TestDoesNotMatch, stats.TestShouldNotMatch), "<test> failed its check"
	case scenario.CompareText:
		right := a.Constant
		if a.Right != scenario.None {
			right = c.variable(a.Right).text
		}
		d := difference(c.variable(a.Left).text, right)
		c.set(a.Target, numberValue(float64(d)))
		return verdict(a.Check, d == 0, stats.StrcmpDoesNotMatch, stats.StrcmpShouldNotMatch), "<strcmp> failed its check"
	case scenario.Stop:
		switch a {
		case scenario.StopCall:
			return stats.CallRejected, "the scenario ran stop_call"
		case scenario.StopGracefully:
			l.main.Drain()
		case scenario.StopNow:
			l.halt(ErrStopNow)
		}
	case scenario.Log:
		if hook := l.cfg.Hooks.Log; hook != nil {
			hook(c.expand(a.Message))
		}
	case scenario.Warn:
		if a.Fatal {
			l.fatal(errors.New(c.expand(a.Message)))
		} else {
			l.warn(nil, "%s", c.expand(a.Message))
		}
	case scenario.Advisory:
		if failure, why := c.run(a.Action, text); failure != 0 {
			c.warn(c.last, "%s; this does not fail the call, as it is outside <action>", why)
		}
	case scenario.SetDestination:
		if err := c.setDestination(a); err != nil {
			c.fail(stats.CannotSend, nil, "<setdest>: %v", err)
		}
	case scenario.RestorePause:
		c.needRare().restoredPause = scenario.Milliseconds(c.operand(a.Until))
	case scenario.Play:
		c.media().Play(a.Medium, a.Clip)
	case scenario.PauseStream:
		c.media().Pause(bool(a))
	case scenario.PlayDigits:
		c.media().PlayDigits(c.expand(a.Digits), a.Length)
	default:
		c.assign(action)
	}
	return 0, ""
}

// assign runs an action that only sets variables.
func (c *call) assign(action scenario.Action) {
	switch a := action.(type) {
	case scenario.Compute:
		c.set(a.Target, numberValue(a.Apply(c.Number(a.Target), c.operand(a.Operand))))
	case scenario.SetText:
		c.set(a.Target, textValue(c.expand(a.Value)))
	case scenario.Trim:
		c.set(a.Target, textValue(strings.TrimSpace(c.variable(a.Target).text)))
	case scenario.ToNumber:
		source := c.variable(a.Source)
		if source.kind == isNumber || source.kind == isBoolean {
			c.set(a.Target, numberValue(source.number))
		} else if n, err := strconv.ParseFloat(strings.TrimSpace(source.text), 64); err == nil {
			c.set(a.Target, numberValue(n))
		} else {
			c.warn(nil, "<todouble>: %q is not a number", source.text)
		}
	case scenario.Sample:
		c.set(a.Target, numberValue(a.From(rand.Float64())))
	case scenario.TimeOfDay:
		now := time.Now()
		c.set(a.Seconds, numberValue(float64(now.Unix())))
		c.set(a.Microseconds, numberValue(float64(now.Nanosecond()/1000)))
	case scenario.Lookup:
		if file, err := a.Files.FindIndexed(c.expand(a.File)); err != nil {
			c.fail(stats.CallRejected, nil, "<lookup>: %v", err)
		} else {
			c.set(a.Target, numberValue(float64(file.Lookup(c.expand(a.Key)))))
		}
	case scenario.VerifyAuth:
		c.set(a.Target, booleanValue(c.last != nil && auth.Verify(c.last, c.expand(a.Username), c.expand(a.Password))))
	default:
		panic(fmt.Sprintf("engine: unknown action %T", action))
	}
}

func verdict(check scenario.Check, holds bool, ifNot, ifSo stats.Counter) stats.Counter {
	switch {
	case check == scenario.MustHold && !holds:
		return ifNot
	case check == scenario.MustNotHold && holds:
		return ifSo
	}
	return 0
}

// difference is C's strcmp: the difference of the first bytes that differ.
func difference(a, b string) int {
	for ; a != "" && b != "" && a[0] == b[0]; a, b = a[1:], b[1:] {
	}
	return int((a + "\x00")[0]) - int((b + "\x00")[0])
}

func (c *call) search(a *scenario.Search, text []byte) (failure stats.Counter, why string) {
	switch a.In {
	case scenario.InHeader:
		if text = afterHeader(text, a); len(text) == 0 && a.Check == scenario.MustHold {
			return stats.RegexpHeaderNotFound, fmt.Sprintf("<ereg> found no header %q", a.Header)
		}
	case scenario.InBody:
		text = bodyOf(text)
	case scenario.InVariable:
		text = []byte(c.variable(a.Variable).text)
	}
	match := a.Pattern.FindSubmatchIndex(text)
	for group, id := range a.Targets {
		if 2*group < len(match) && match[2*group] >= 0 {
			c.set(id, textValue(string(text[match[2*group]:match[2*group+1]])))
		}
	}
	switch failure = verdict(a.Check, match != nil, stats.RegexpDoesNotMatch, stats.RegexpShouldNotMatch); failure {
	case stats.RegexpDoesNotMatch:
		why = fmt.Sprintf("<ereg> must match, but found nothing in %.80q", text)
	case stats.RegexpShouldNotMatch:
		why = fmt.Sprintf("<ereg> must not match, but found %.80q", text[match[0]:match[1]])
	}
	return failure, why
}

// afterHeader returns the rest of the line on which the search's header occurs. As in
// SIPp that is a search for text, so "To:" also finds "Refer-To:".
func afterHeader(text []byte, a *scenario.Search) []byte {
	name, left := []byte(a.Header), a.Occurrence
	for i := 0; i+len(name) <= len(text); i++ {
		if !a.AnyCase {
			skip := bytes.Index(text[i:], name)
			if skip < 0 {
				break
			}
			i += skip
		} else if !bytes.EqualFold(text[i:i+len(name)], name) {
			continue
		}
		if a.AtLineStart && i > 0 && text[i-1] != '\n' {
			continue
		}
		if left--; left == 0 {
			rest := text[i+len(name):]
			if end := bytes.IndexAny(rest, "\r\n"); end >= 0 {
				return rest[:end]
			}
			return rest
		}
	}
	return nil
}
