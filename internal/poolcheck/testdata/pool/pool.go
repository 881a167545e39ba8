// Package pool has the wrappers that the other packages use.
package pool

import (
	"bytes"
	"sync"
)

type Of[T any] struct{ p sync.Pool }

func (p *Of[T]) Get() T  { return p.p.Get().(T) }
func (p *Of[T]) Put(x T) { p.p.Put(x) }

var buffers Of[*bytes.Buffer]

func Buffer() *bytes.Buffer { return buffers.Get() }

func Recycle(b *bytes.Buffer) {
	if b == nil || b.Cap() > 1<<16 {
		return
	}
	b.Reset()
	buffers.Put(b)
}

type Line struct {
	B     []byte
	Owner []string
}

var lines sync.Pool

func NewLine() *Line { return lines.Get().(*Line) }

func (l *Line) Bytes() []byte { return l.B }

func (l *Line) Detach() []byte {
	b := l.B
	l.B = nil
	return b
}

func (l *Line) Free() {
	l.B = l.B[:0]
	lines.Put(l)
}

type Queue struct{ items []*Line }

func (q *Queue) Add(l *Line) { q.items = append(q.items, l) }

func (q *Queue) Offer(l *Line) bool {
	if len(q.items) > 8 {
		return false
	}
	q.Add(l)
	return true
}

func (q *Queue) Empty() { q.items = q.items[:0] }

func Borrow() (*bytes.Buffer, func()) {
	b := Buffer()
	return b, func() { Recycle(b) }
}

func With(use func(*bytes.Buffer)) {
	b := Buffer()
	defer Recycle(b)
	use(b)
}
