// Package sound has look-alikes of misuse that are correct.
package sound

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"

	"example.com/pools/pool"
)

type message struct {
	id   int
	body []byte
	refs atomic.Int32
	done chan struct{}
}

var messages, scratch sync.Pool

func get() *message      { return messages.Get().(*message) }
func release(m *message) { m.body = m.body[:0]; messages.Put(m) }

func copies() (string, []byte, []byte, []byte, int) {
	b := pool.Buffer()
	defer pool.Recycle(b)
	data := b.Bytes()
	return b.String(), bytes.Clone(data), append([]byte(nil), data...), append(data[:0:0], data...), len(data)
}

func readBefore() int {
	m := get()
	id, body := m.id, m.body
	release(m)
	return id + len(body)
}

func foreign() []string {
	l := pool.NewLine()
	owner := l.Owner
	l.Free()
	return owner
}

func detached() ([]byte, []byte) {
	l, m := pool.NewLine(), get()
	a, b := l.Detach(), m.body
	m.body = nil
	l.Free()
	release(m)
	return a, b
}

func detachedSlice() []byte {
	p := scratch.Get().(*[]byte)
	b := *p
	*p = nil
	scratch.Put(p)
	return b
}

func fresh(n int) {
	m := get()
	for range n {
		m.id++
		release(m)
		m = get()
	}
	release(m)
	for range n {
		m := get()
		defer release(m)
	}
}

func onError(r io.Reader) (b *bytes.Buffer, err error) {
	b = pool.Buffer()
	defer func() {
		if err != nil {
			pool.Recycle(b)
		}
	}()
	_, err = b.ReadFrom(r)
	return b, err
}

func handedOver(keep bool) *message {
	m := get()
	defer func() {
		if m != nil {
			release(m)
		}
	}()
	if keep {
		kept := m
		m = nil
		return kept
	}
	return nil
}

func (m *message) unref() {
	if m.refs.Add(-1) == 0 {
		release(m)
	}
}

func counted() int {
	m := get()
	m.refs.Add(2)
	m.unref()
	defer m.unref()
	return m.id
}

func check(m *message) error {
	if m.id < 0 {
		release(m)
		return errors.New("negative")
	}
	return nil
}

func checked() error {
	m := get()
	if err := check(m); err != nil {
		return err
	}
	release(m)
	return nil
}

type session struct {
	next    int
	pending []*message
	byID    map[int]*message
	out     chan *message
	current *message
	buf     *bytes.Buffer
	queue   pool.Queue
}

func (s *session) flagged() {
	m, kept := get(), false
	if m.id > s.next {
		s.pending = append(s.pending, m)
		kept = true
	}
	if !kept {
		release(m)
	}
}

func (s *session) testedTwice() {
	m := get()
	if m.id > s.next {
		s.pending = append(s.pending, m)
	}
	if m.id <= s.next {
		release(m)
	}
}

func (s *session) refused() {
	if l := pool.NewLine(); !s.queue.Offer(l) {
		l.Free()
	}
}

func (s *session) emptied() {
	l := pool.NewLine()
	s.queue.Add(l)
	s.queue.Empty()
	l.Free()
}

func (s *session) removed(id int) {
	m := get()
	defer release(m)
	s.byID[id] = m
	defer delete(s.byID, id)
}

func (s *session) cleared() {
	m := get()
	s.current = m
	release(m)
	s.current = nil
}

func (s *session) full() {
	m := get()
	select {
	case s.out <- m:
	default:
		release(m)
	}
}

func (s *session) answered() {
	m := get()
	s.out <- m
	<-m.done
	release(m)
}

func joined(w io.Writer) {
	b := pool.Buffer()
	defer pool.Recycle(b)
	var wg sync.WaitGroup
	wg.Add(1)
	go func() { defer wg.Done(); w.Write(b.Bytes()) }()
	wg.Wait()
}

func (s *session) close() {
	if s.buf != nil {
		pool.Recycle(s.buf)
		s.buf = nil
	}
}

func (s *session) reopened() int {
	s.close()
	s.close()
	s.buf = pool.Buffer()
	return s.buf.Len()
}

func (s *session) drained() {
	for _, m := range s.pending {
		release(m)
	}
	for i := range s.pending {
		release(s.pending[i])
	}
	s.pending = nil
}

func posted(c *http.Client, v any) (*http.Response, error) {
	b := pool.Buffer()
	defer pool.Recycle(b)
	if err := json.NewEncoder(b).Encode(v); err != nil {
		return nil, err
	}
	req, err := http.NewRequest("POST", "/", b)
	if err != nil {
		return nil, err
	}
	return c.Do(req)
}

func unbuilt() (*http.Request, error) {
	b := pool.Buffer()
	req, err := http.NewRequest("POST", "/", b)
	if err != nil {
		pool.Recycle(b)
	}
	return req, err
}

func offset(v any) int64 {
	b := pool.Buffer()
	d := json.NewDecoder(b)
	d.Decode(v)
	pool.Recycle(b)
	return d.InputOffset()
}

func awaited(ctx context.Context, r io.ReadCloser) {
	b := pool.Buffer()
	defer pool.Recycle(b)
	done := make(chan struct{})
	go func() { io.Copy(b, r); close(done) }()
	select {
	case <-done:
	case <-ctx.Done():
		r.Close()
		<-done
	}
}

func ownContext(r io.Reader, done chan struct{}) {
	b := pool.Buffer()
	defer pool.Recycle(b)
	ctx, cancel := context.WithCancel(context.Background())
	go func() { io.Copy(b, r); cancel() }()
	select {
	case <-done:
	case <-ctx.Done():
	}
}

func borrowed() string {
	b, done := pool.Borrow()
	defer done()
	return b.String()
}

func borrowOnce() (*bytes.Buffer, func()) {
	b, open := pool.Buffer(), true
	return b, func() {
		if open {
			open = false
			pool.Recycle(b)
		}
	}
}

func doneTwice() {
	_, done := borrowOnce()
	defer done()
	done()
}

func lent(w io.Writer) (copied, scratch []byte) {
	pool.With(func(b *bytes.Buffer) { copied = bytes.Clone(b.Bytes()) })
	pool.With(func(b *bytes.Buffer) { scratch = b.Bytes(); w.Write(scratch) })
	scratch = nil
	return copied, scratch
}

func withOwn(use func(*bytes.Buffer)) { use(pool.Buffer()) }

func given() (out []byte) {
	withOwn(func(b *bytes.Buffer) { out = b.Bytes() })
	return out
}
