package engine

import "time"

// deadCalls remembers ended calls, so that a late message does not begin a new call.
// Two generations take turns, and the older is forgotten whole.
type deadCalls struct {
	wait         time.Duration
	recent, past generation
	rotated      time.Duration
}

// generation indexes its calls only when one is looked for, which a client may never do.
type generation struct {
	index     map[callKey]deadCall
	unindexed []keyedDeadCall
}

type deadCall struct {
	forgotten time.Duration
	caller    uint64 // as in dialog
}

type keyedDeadCall struct {
	key callKey
	deadCall
}

func (d *deadCalls) add(key callKey, of dialog, now time.Duration) {
	if d.wait <= 0 {
		return
	}
	if now-d.rotated >= d.wait {
		clear(d.past.index)
		d.recent, d.past, d.rotated = generation{d.past.index, d.past.unindexed[:0]}, d.recent, now
	}
	if of.shared { // the namesake that this call replaces is kept under its tag
		if earlier, ok := d.find(key, now); ok {
			d.recent.add(key^callKey(earlier.caller), earlier)
		}
	}
	d.recent.add(key, deadCall{now + d.wait, of.caller})
}

func (g *generation) add(key callKey, c deadCall) {
	g.unindexed = append(g.unindexed, keyedDeadCall{key, c})
}

func (g *generation) find(key callKey) deadCall {
	if g.index == nil {
		g.index = make(map[callKey]deadCall, len(g.unindexed))
	}
	for _, c := range g.unindexed {
		g.index[c.key] = c.deadCall
	}
	g.unindexed = g.unindexed[:0]
	return g.index[key]
}

func (d *deadCalls) find(key callKey, now time.Duration) (deadCall, bool) {
	c := d.recent.find(key)
	if c.forgotten <= now {
		c = d.past.find(key)
	}
	return c, c.forgotten > now
}

// has reports whether a call of this Call-ID has ended, and whether one of them had this caller's tag.
func (d *deadCalls) has(key callKey, caller func() uint64, now time.Duration) (ended, sameCaller bool) {
	latest, ok := d.find(key, now)
	if !ok {
		return false, false
	}
	tag := caller()
	_, earlier := d.find(key^callKey(tag), now)
	return true, earlier || latest.caller == tag || latest.caller == 0
}
