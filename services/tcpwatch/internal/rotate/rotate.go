// Package rotate gathers messages into files. A file is built in memory, so nobody sees it before it is complete.
package rotate

import (
	"bytes"
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hone/hone/services/tcpwatch/internal/format"
)

// Output takes finished files.
type Output interface {
	// Put copies a file. It may wait for room until deadline.
	Put(deadline time.Time, file []byte, rows int)
	// Reject counts rows that will never be in a file.
	Reject(rows int, cause error)
}

// Limits says when a file ends: before the message that would take it past Bytes, or Age after its first.
type Limits struct {
	Bytes int
	Age   time.Duration
}

// A Rotator builds one file at a time. It is safe for concurrent use.
type Rotator struct {
	format *format.Format
	limits Limits
	output Output
	rows   atomic.Int64

	mu    sync.Mutex
	buf   bytes.Buffer
	file  format.File // nil between files
	aging *time.Timer
}

// New returns a Rotator that passes each finished file to output.
func New(f *format.Format, limits Limits, output Output) *Rotator {
	return &Rotator{format: f, limits: limits, output: output}
}

// Rows returns the number of rows in the unfinished file.
func (r *Rotator) Rows() int64 { return r.rows.Load() }

// Put adds a message to the file. If that ends a file, it may wait for the output until deadline.
func (r *Rotator) Put(deadline time.Time, message []byte, rows int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file != nil && r.file.Size()+int64(len(message)) > int64(r.limits.Bytes) {
		r.end(deadline, nil)
	}
	if r.file == nil {
		r.file = r.format.NewFile(&r.buf)
		r.aging = time.AfterFunc(r.limits.Age, func() { r.Flush(time.Now()) })
	}
	r.rows.Add(int64(rows))
	if err := r.file.Add(message); err != nil {
		r.end(deadline, err)
	}
}

// Flush ends the file, if there is one. It may wait for the output until deadline.
func (r *Rotator) Flush(deadline time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file != nil {
		r.end(deadline, nil)
	}
}

func (r *Rotator) end(deadline time.Time, err error) {
	r.aging.Stop()
	if err = cmp.Or(err, r.file.Close()); err != nil {
		r.output.Reject(int(r.Rows()), err)
	} else {
		r.output.Put(deadline, r.buf.Bytes(), int(r.Rows()))
	}
	r.rows.Store(0)
	r.buf.Reset()
	r.file = nil
}
