package misuse

import (
	"bytes"
	"container/list"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"example.com/pools/pool"
)

type message struct {
	id   int
	body []byte
}

var (
	messages sync.Pool
	scratch  = sync.Pool{New: func() any { return new([]byte) }}
	typed    pool.Of[*message]
	last     *message
)

func get() *message      { return messages.Get().(*message) }
func release(m *message) { m.body = m.body[:0]; messages.Put(m) }

func readAfter() int {
	m := get()
	messages.Put(m)
	return m.id // want `the object is used after`
}

func writeAfterOnOnePath(early bool) {
	m := typed.Get()
	if early {
		typed.Put(m)
	}
	m.id++ // want `the object is used after`
}

func twice(bad bool) {
	m := get()
	defer release(m) // want `twice`
	if bad {
		release(m)
	}
}

func inLoop(n int) {
	m := get()
	for range n {
		release(m) // want `again on the next pass`
	}
}

func check(m *message) error {
	if m.id < 0 {
		release(m)
		return errors.New("negative")
	}
	return nil
}

func twiceThroughError() error {
	m := get()
	err := check(m)
	release(m) // want `twice`
	return err
}

func returned() *message {
	m := get()
	defer release(m) // want `the object is returned`
	return m
}

func returnedBytes(s string) []byte {
	b := pool.Buffer()
	defer pool.Recycle(b) // want `memory is returned`
	b.WriteString(s)
	return bytes.TrimSpace(b.Bytes())
}

func returnedFromClosure(s string) io.Reader {
	b := pool.Buffer()
	defer func() { pool.Recycle(b) }() // want `memory is returned`
	b.WriteString(s)
	return bytes.NewReader(b.Bytes())
}

type reply struct{ body []byte }

func returnedInStruct() (reply, error) {
	l := pool.NewLine()
	r := reply{body: l.Bytes()}
	l.Free() // want `memory is returned`
	return r, nil
}

func returnedSlice(n int64) []byte {
	p := scratch.Get().(*[]byte)
	b := strconv.AppendInt((*p)[:0], n, 10)
	*p = b
	scratch.Put(p) // want `memory is returned`
	return b
}

func returnedString() string {
	l := pool.NewLine()
	defer l.Free() // want `memory is returned`
	return unsafe.String(unsafe.SliceData(l.B), len(l.B))
}

func putSlice(b []byte) { scratch.Put(&b) }

func sliceByAddress(w io.Writer) {
	b := *scratch.Get().(*[]byte)
	putSlice(b)
	w.Write(b) // want `used after`
}

func bytesAfter(w io.Writer) {
	b := pool.Buffer()
	data := b.Bytes()
	pool.Recycle(b)
	w.Write(data) // want `memory is used after`
}

func collected(words []string) (all [][]byte) {
	for _, w := range words {
		b := pool.Buffer()
		b.WriteString(w)
		all = append(all, b.Bytes())
		pool.Recycle(b) // want `memory is returned`
	}
	return all
}

type session struct {
	pending []*message
	byID    map[int]*message
	bodies  map[int][]byte
	out     chan *message
	backlog list.List
	buf     *bytes.Buffer
	queue   *pool.Queue
}

func (s *session) parked(optional bool) {
	m := get()
	if optional {
		s.pending = append(s.pending, m)
	}
	release(m) // want `stored in pending`
}

func (s *session) park(m *message) {
	if len(s.pending) < 8 {
		s.pending = append(s.pending, m)
	}
}

func (s *session) parkedByHelper(m *message) {
	s.park(m)
	release(m) // want `stored in pending`
}

func (s *session) indexed() {
	m := get()
	defer release(m) // want `stored in byID`
	s.byID[m.id] = m
}

func (s *session) bodyKept() {
	m := get()
	s.bodies[m.id] = m.body[1:]
	release(m) // want `memory is stored in bodies`
}

func (s *session) listed() {
	m := get()
	s.backlog.PushBack(m)
	release(m) // want `stored by PushBack`
}

func (s *session) queuedElsewhere() {
	l := pool.NewLine()
	s.queue.Offer(l)
	l.Free() // want `stored in items`
}

func global() {
	m := get()
	last = m
	release(m) // want `stored in last`
}

func (s *session) sent() {
	m := get()
	s.out <- m
	release(m) // want `sent on a channel`
}

func (s *session) offered() {
	m := get()
	select {
	case s.out <- m:
	default:
	}
	release(m) // want `sent on a channel`
}

func spawned(w io.Writer) {
	b := pool.Buffer()
	defer pool.Recycle(b) // want `given to a goroutine`
	go func() { w.Write(b.Bytes()) }()
}

func (s *session) close() { pool.Recycle(s.buf) }

func (s *session) fieldAfter() int {
	s.close()
	return s.buf.Len() // want `used after`
}

func generic[T any](p *pool.Of[*T]) T {
	x := p.Get()
	p.Put(x)
	return *x // want `used after`
}

type bufferPool interface {
	Get() []byte
	Put([]byte)
}

func throughInterface(p bufferPool) byte {
	b := p.Get()
	p.Put(b)
	return b[0] // want `used after`
}

func request() (*http.Request, error) {
	b := pool.Buffer()
	defer pool.Recycle(b) // want `returned`
	return http.NewRequest("POST", "/", b)
}

func inContext(ctx context.Context, key any, m *message) context.Context {
	defer release(m) // want `returned`
	return context.WithValue(ctx, key, m)
}

func encoder(v any) error {
	b := pool.Buffer()
	e := json.NewEncoder(b)
	pool.Recycle(b)
	return e.Encode(v) // want `used after`
}

func canceled(ctx context.Context, r io.Reader) {
	b := pool.Buffer()
	defer pool.Recycle(b) // want `given to a goroutine`
	done := make(chan struct{})
	go func() { io.Copy(b, r); close(done) }()
	select {
	case <-done:
	case <-ctx.Done():
	}
}

func timedOut(r io.Reader, limit *time.Timer) {
	b := pool.Buffer()
	defer pool.Recycle(b) // want `given to a goroutine`
	done := make(chan struct{})
	go func() { io.Copy(b, r); close(done) }()
	select {
	case <-done:
	case <-limit.C:
	}
}

func borrowed() []byte {
	b, done := pool.Borrow()
	defer done() // want `returned`
	return b.Bytes()
}

func lent() (out []byte) {
	pool.With(func(b *bytes.Buffer) { out = b.Bytes() }) // want `returned`
	return out
}
