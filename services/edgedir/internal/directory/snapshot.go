package directory

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// smallSnapshot is the size up to which a snapshot is cheap enough to follow this instance's writes and every expiry.
const smallSnapshot = 1000

// view is what a snapshot holds.
type view interface {
	// size is about how many keys it took to read.
	size() int
	// lapses returns when something in it expires, or limit if that is earlier.
	lapses(limit time.Time) time.Time
}

// snapshot is a view of the whole store, taken on demand and shared until it is maxAge old.
type snapshot[V view] struct {
	maxAge time.Duration
	writes *atomic.Uint64
	take   func(context.Context) (V, error)

	mu      sync.Mutex
	current *taken[V]
}

type taken[V view] struct {
	writes uint64 // the count before it was begun
	done   chan struct{}

	// These may be read once done is closed.
	view    V
	err     error
	expires time.Time
}

func (s *snapshot[V]) get(ctx context.Context) (view V, err error) {
	writes := s.writes.Load()
	for {
		t := s.latest(ctx)
		select {
		case <-ctx.Done():
			return view, ctx.Err()
		case <-t.done:
		}
		if t.err != nil || !t.misses(writes) {
			return t.view, t.err
		}
	}
}

// misses reports whether the view is small, and was begun before the last of so many writes.
func (t *taken[V]) misses(writes uint64) bool {
	return t.view.size() <= smallSnapshot && t.writes < writes
}

// latest returns a view that is fresh or still being taken.
func (s *snapshot[V]) latest(ctx context.Context) *taken[V] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || s.isStale(s.current) {
		s.current = &taken[V]{writes: s.writes.Load(), done: make(chan struct{})}
		go s.fill(context.WithoutCancel(ctx), s.current)
	}
	return s.current
}

func (s *snapshot[V]) isStale(t *taken[V]) bool {
	select {
	case <-t.done:
		return t.err != nil || !time.Now().Before(t.expires) || t.misses(s.writes.Load())
	default:
		return false
	}
}

func (s *snapshot[V]) fill(ctx context.Context, t *taken[V]) {
	defer close(t.done)
	t.expires = time.Now().Add(s.maxAge)
	if t.view, t.err = s.take(ctx); t.err == nil && t.view.size() <= smallSnapshot {
		t.expires = t.view.lapses(t.expires)
	}
}
