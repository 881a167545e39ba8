package engine

import "time"

// deadCalls remembers ended calls by a hash of their Call-ID, so that a late message
// does not begin a new call. Two generations take turns, and the older is forgotten whole.
type deadCalls struct {
	wait         time.Duration
	recent, past map[uint64]time.Duration // when each is to be forgotten
	rotated      time.Duration
}

func (d *deadCalls) add(hash uint64, now time.Duration) {
	if d.wait <= 0 {
		return
	}
	if now-d.rotated >= d.wait {
		clear(d.past)
		d.recent, d.past, d.rotated = d.past, d.recent, now
	}
	if d.recent == nil {
		d.recent = make(map[uint64]time.Duration)
	}
	d.recent[hash] = now + d.wait
}

func (d *deadCalls) has(hash uint64, now time.Duration) bool {
	return d.recent[hash] > now || d.past[hash] > now
}
