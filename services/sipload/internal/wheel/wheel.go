// Package wheel is a timing wheel: setting, stopping and firing a timer each take
// constant time and allocate nothing, however many calls are open.
//
// Times are durations since an epoch of the caller's choice. A timer never fires
// early, and is due at most a millisecond after its time.
package wheel

import "time"

const (
	resolution = time.Millisecond
	slots      = 1 << 13
	// horizon bounds the search for the next timer.
	horizon = 200
)

// Timer belongs to one wheel and is meant to be embedded in its Owner. The zero Timer is stopped.
type Timer[T any] struct {
	Owner      T
	tick       int64
	prev, next *Timer[T]
}

// Wheel holds timers. The zero Wheel is empty. It is not safe for concurrent use.
type Wheel[T any] struct {
	// Each slot is a ring of the timers whose tick falls on it, in this round or a later one.
	slots [slots]*Timer[T]
	tick  int64 // no timer is due before it
}

// Set makes t fire at when, whether or not it was running.
func (w *Wheel[T]) Set(t *Timer[T], when time.Duration) {
	w.Stop(t)
	t.tick = max(w.tick, int64((when+resolution-1)/resolution))
	head := &w.slots[t.tick%slots]
	if *head == nil {
		*head, t.prev, t.next = t, t, t
		return
	}
	t.prev, t.next = (*head).prev, *head
	t.prev.next, t.next.prev = t, t
}

// Stop keeps t from firing.
func (w *Wheel[T]) Stop(t *Timer[T]) {
	if t.next == nil {
		return
	}
	t.prev.next, t.next.prev = t.next, t.prev
	if head := &w.slots[t.tick%slots]; t.next == t {
		*head = nil
	} else if *head == t {
		*head = t.next
	}
	t.prev, t.next = nil, nil
}

// Pop stops and returns a timer that is due at now, the earliest first, or nil.
func (w *Wheel[T]) Pop(now time.Duration) *Timer[T] {
	for last := int64(now / resolution); w.tick <= last; w.tick++ {
		head := &w.slots[w.tick%slots]
		for t := *head; t != nil; {
			if t.tick <= w.tick {
				*head = t // timers of later rounds go to the back, and are passed over only once
				w.Stop(t)
				return t
			}
			if t = t.next; t == *head {
				break
			}
		}
	}
	return nil
}

// Next returns a time until which no timer is due. It looks a fifth of a second ahead.
func (w *Wheel[T]) Next() time.Duration {
	tick := w.tick
	for tick < w.tick+horizon && w.slots[tick%slots] == nil {
		tick++
	}
	return time.Duration(tick) * resolution
}
