package engine

import (
	"math"

	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/sip"
	"github.com/hone/hone/services/sipload/internal/stats"
)

// A client may have a second scenario, for the calls that come to it. That has an engine
// and a loop of its own, and so its own statistics, but no goroutine: the client's only
// loop passes it messages, and runs its timers.

// attachSecond gives l the loop for cfg.Second.
func (l *loop) attachSecond() {
	cfg := l.cfg
	cfg.Scenario, cfg.Second, cfg.Calls, cfg.Users = cfg.Second, nil, math.MaxInt, 0
	e := newEngineOf(cfg)
	e.main, e.seed, e.ctx, e.stop = l.Engine, l.seed, l.ctx, l.stop
	l.second = newLoop(e)
	for id, v := range cfg.Scenario.Variables {
		if shared := l.cfg.Scenario.Global(v.Name); v.Scope == scenario.Global && shared != scenario.None {
			l.second.globals[id] = l.globals[shared]
		}
	}
}

// isForSecond reports whether a message is for the second scenario. c is the client's call
// of that Call-ID, or nil; there is one on each side when the client has called itself.
func (l *loop) isForSecond(key callKey, m *sip.Message, c *call) bool {
	known := l.second.calls[key] != nil
	if c == nil {
		ended, _ := l.hasEnded(key, m)
		return known || m.Code() == 0 && !ended
	}
	fromCaller := l.hash(m.Tag(sip.From)) == c.dialog.caller
	if m.Code() != 0 {
		return known && !fromCaller
	}
	ended, _ := l.second.hasEnded(key, m) // a copy of the client's own request may outlive its callee
	return fromCaller && (known || (ended || isInitial(m)) && c.match(m, false) == scenario.None)
}

// secondSnapshot returns the state of the second scenario's calls.
func (l *loop) secondSnapshot() *Snapshot {
	s := &Snapshot{Set: stats.NewSet(l.cfg.Second.Shape()), Start: l.Start()}
	l.mu.Lock()
	defer l.mu.Unlock()
	s.Add(l.second.stats)
	_, s.Peak = l.second.admission.state()
	return s
}
