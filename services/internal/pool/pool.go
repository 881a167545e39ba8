// Package pool is a typed sync.Pool.
package pool

import "sync"

// Pool reuses values of type T. It holds pointers, so Put does not allocate.
type Pool[T any] struct {
	pool sync.Pool
}

// New returns a pool that calls fresh when it is empty.
func New[T any](fresh func() *T) *Pool[T] {
	return &Pool[T]{pool: sync.Pool{New: func() any { return fresh() }}}
}

// Get returns a value in the state in which it was put back, or a fresh one.
func (p *Pool[T]) Get() *T {
	return p.pool.Get().(*T)
}

// Put gives v back. The caller must keep no reference to it, nor to memory it owns. A nil v is ignored.
func (p *Pool[T]) Put(v *T) {
	if v != nil {
		p.pool.Put(v)
	}
}
