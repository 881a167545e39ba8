package pool_test

import (
	"testing"

	"github.com/hone/hone/services/internal/pool"
)

func TestGetNeverSharesOrReturnsNil(t *testing.T) {
	p := pool.New(func() *int { return new(7) })
	p.Put(nil)
	a, b := p.Get(), p.Get()
	if a == b || *a != 7 || *b != 7 {
		t.Fatalf("got %p and %p, want two fresh values", a, b)
	}
}

func TestValuesAreReused(t *testing.T) {
	const rounds = 1000
	made := 0
	p := pool.New(func() *int { made++; return new(int) })
	for range rounds {
		p.Put(p.Get())
	}
	// Under the race detector, sync.Pool drops a quarter of what it is given.
	if made > rounds/2 {
		t.Fatalf("made %d values in %d rounds", made, rounds)
	}
}
