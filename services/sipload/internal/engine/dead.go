package engine

import "time"

// deadCalls remembers ended calls by a hash of their Call-ID, so that a late message
// does not begin a new call. Two generations take turns, and the older is forgotten whole.
type deadCalls struct {
	wait         time.Duration
	recent, past map[uint64]deadCall
	rotated      time.Duration
}

type deadCall struct {
	forgotten time.Duration
	caller    uint64 // as in dialog
}

func (d *deadCalls) add(id uint64, of dialog, now time.Duration) {
	if d.wait <= 0 {
		return
	}
	if now-d.rotated >= d.wait {
		clear(d.past)
		d.recent, d.past, d.rotated = d.past, d.recent, now
	}
	if d.recent == nil {
		d.recent = make(map[uint64]deadCall)
	}
	if of.shared { // the namesake that this call replaces is kept under its tag
		if earlier, ok := d.find(id, now); ok {
			d.recent[id^earlier.caller] = earlier
		}
	}
	d.recent[id] = deadCall{now + d.wait, of.caller}
}

func (d *deadCalls) find(id uint64, now time.Duration) (deadCall, bool) {
	if c := d.recent[id]; c.forgotten > now {
		return c, true
	}
	c := d.past[id]
	return c, c.forgotten > now
}

// has reports whether a call of this Call-ID has ended, and whether one of them had this caller's tag.
func (d *deadCalls) has(id uint64, caller func() uint64, now time.Duration) (ended, sameCaller bool) {
	latest, ok := d.find(id, now)
	if !ok {
		return false, false
	}
	_, earlier := d.find(id^caller(), now)
	return true, earlier || latest.caller == caller() || latest.caller == 0
}
