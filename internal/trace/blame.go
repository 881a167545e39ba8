package trace

import (
	"cmp"
	"iter"
	"slices"
	"time"

	xtrace "golang.org/x/exp/trace"
)

// A cause says why some time passed.
type cause struct {
	state State
	at    *stack // of the goroutine whose time it was
	// If another goroutine is to blame, by is where that one was, doing what it did there, and woke where it ended the wait.
	by, woke *stack
	doing    State
	region   string
}

// A piece is a time with one cause.
type piece struct {
	start, end xtrace.Time
	cause
}

func (p piece) length() time.Duration { return p.end.Sub(p.start) }

func byLength(a, b piece) int { return cmp.Compare(a.length(), b.length()) }

// explained returns the span as pieces, oldest first.
func (s span) explained() []piece {
	if s.pieces != nil {
		return s.pieces
	}
	return []piece{{s.start, s.end, cause{state: s.state, at: s.at}}}
}

// maxPieces bounds the explanation of one wait, so that a queue of any length costs the same for each who joins it.
const maxPieces = 8

// explain divides a wait among those who caused it. It returns nil if the wait is the goroutine's own doing.
func (s *scheduler) explain(wait span, proc xtrace.ProcID, waker *goroutine, woke *stack) []piece {
	b := blame{wait: wait, reached: wait.end}
	switch {
	case wait.state == Processor:
		b.processor(s.processor(proc))
	case waker == nil && wait.state == Receive: // only a timer sends from no goroutine
		b.add(wait.start, cause{state: Sleep})
	case waker == nil || woke == nil:
		return nil
	case wait.state == Lock:
		b.holder(waker, woke)
		wait.at.locker.handover = b.finish()
		return wait.at.locker.handover
	case wait.state == Send || wait.state == Receive:
		if woke.has("runtime.chanrecv") { // so a select was sending
			b.wait.state = Send
		}
		for other := range waker.recent(wait.start, wait.end) {
			b.passOn(other, woke)
		}
	}
	return b.finish()
}

// A blame explains a wait backwards from its end.
type blame struct {
	wait    span
	pieces  []piece     // newest first
	reached xtrace.Time // all that is later has been explained
}

// add explains the time from start on, as far as it is not yet explained.
func (b *blame) add(start xtrace.Time, c cause) {
	start, c.at = max(start, b.wait.start), b.wait.at
	if start >= b.reached {
		return
	}
	if n := len(b.pieces); n > 0 && b.pieces[n-1].cause == c {
		b.pieces[n-1].start = start
	} else {
		b.pieces = append(b.pieces, piece{start, b.reached, c})
	}
	b.reached = start
}

// finish gives what history does not reach to the cause that weighs most: a long queue is made of much the same.
func (b *blame) finish() []piece {
	if b.pieces == nil {
		return nil
	}
	b.add(b.wait.start, slices.MaxFunc(b.pieces, byLength).cause)
	slices.Reverse(b.pieces)
	return thin(b.pieces, maxPieces)
}

// processor blames those who ran where the waiter then ran.
func (b *blame) processor(h *history) {
	for _, other := range slices.Backward(h.spans) {
		if other.end <= b.wait.start {
			break
		}
		if b.reached.Sub(other.end) > shortest { // short turns, or none: the operating system may have had the thread
			b.add(other.end, cause{state: Processor})
		}
		switch other.state {
		case Collector:
			b.add(other.start, cause{state: Collector})
		case Pause:
			b.add(other.start, cause{state: Pause, by: other.at, doing: Running})
		default:
			b.add(other.start, cause{state: Processor, by: other.at, doing: Running})
		}
	}
	if len(h.spans) > 0 && h.spans[0].start < b.wait.start {
		b.add(b.wait.start, cause{state: Processor})
	}
}

// holder blames those who held a lock. The one who unlocks may have waited for it too, or have only just arrived,
// and then the time before is the previous holder's.
func (b *blame) holder(waker *goroutine, unlock *stack) {
	previous := b.wait.at.locker.handover
	queued := previous != nil && previous[len(previous)-1].end > b.wait.start
	recent := slices.Collect(waker.recent(b.wait.start, b.wait.end))
	if i := slices.IndexFunc(recent, func(s span) bool { return s.state == Lock && !isInside(s, unlock) }); i >= 0 {
		recent = recent[:i+1] // it waited for this very lock, and has held it since
	} else if i := slices.IndexFunc(recent, func(s span) bool { return s.at != nil && !isInside(s, unlock) }); i >= 0 && queued {
		recent = recent[:i]
	}
	for _, other := range recent {
		b.passOn(other, unlock)
	}
	for _, p := range slices.Backward(previous) {
		if queued {
			b.add(p.start, p.cause)
		}
	}
}

// isInside reports whether a span was spent in a call from the function that unlocks, above the line that does.
func isInside(s span, unlock *stack) bool {
	return unlock.locker != nil && slices.ContainsFunc(s.at.frames, func(f *frame) bool {
		return f != s.at.locker && f.Func == unlock.locker.Func && f.Line <= unlock.locker.Line
	})
}

// passOn blames the waker for one of its spans, or whoever kept the waker waiting in turn.
func (b *blame) passOn(other span, woke *stack) {
	for _, p := range slices.Backward(other.explained()) {
		c := cause{state: b.wait.state, by: cmp.Or(p.at, woke), woke: woke, doing: p.state}
		switch {
		case p.by != nil && p.state == Lock:
			c.by, c.woke, c.doing = p.by, p.woke, p.doing
		case b.wait.state == Lock: // a holder answers for all that it does with the lock
		case p.state == Collector || p.state == Processor || p.state == Pause:
			c = p.cause
		case p.by != nil:
			c.by, c.woke, c.doing = p.by, p.woke, p.doing
		case !c.by.isOwn():
			// A library's goroutine only works for the waiter, as net/http's does when it reads a reply.
			c = cause{state: b.wait.state}
			if p.state == Network || woke.has("net/http.(*persistConn).") {
				c.state = Network
			} else if p.state == Syscall {
				c.state = Syscall
			}
		}
		b.add(p.start, c)
	}
}

// recent yields what g did between two times, newest first, as far as it remembers.
func (g *goroutine) recent(start, end xtrace.Time) iter.Seq[span] {
	return func(yield func(span) bool) {
		current := g.current
		if current.end = end; !yield(current) {
			return
		}
		for _, s := range slices.Backward(g.history.spans) {
			if s.end <= start || !yield(s) {
				return
			}
		}
	}
}

// thin keeps at most n pieces, and gives the time of the shorter ones to their neighbors.
func thin(pieces []piece, n int) []piece {
	if len(pieces) <= n {
		return pieces
	}
	least := slices.SortedFunc(slices.Values(pieces), byLength)[len(pieces)-n].length()
	start, kept := pieces[0].start, make([]piece, 0, n)
	for _, p := range pieces {
		last := len(kept) - 1
		switch joins := last >= 0 && kept[last].cause == p.cause; {
		case p.length() >= least && len(kept) < n && !joins:
			kept = append(kept, p)
		case last >= 0:
			kept[last].end = p.end
		}
	}
	kept[0].start = start
	return kept
}
