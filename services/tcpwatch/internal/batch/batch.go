// Package batch gathers rows into messages of a bounded size.
package batch

import (
	"github.com/hone/hone/services/tcpwatch/internal/format"
	"github.com/hone/hone/services/tcpwatch/internal/record"
)

// The caps that apply when none is given. 768 KiB leaves room under Kafka's usual limit of a megabyte.
const (
	DefaultRows  = 10_000
	DefaultBytes = 768 << 10
)

// Limits caps a message. A row that alone exceeds Bytes is a message of its own.
type Limits struct {
	Rows, Bytes int
}

// A Builder fills one message at a time. It is not safe for concurrent use.
//
// It encodes each row as it comes, while the row is in the processor's cache. The size of the message is then the
// length of a buffer: to measure its rows instead would cost time for each one that it already holds.
type Builder struct {
	format *format.Format
	limits Limits
	ship   func(message []byte, rows int)

	row  []byte
	buf  []byte // headroom, and then the rows
	ends []int  // of the rows in buf
}

// NewBuilder returns a Builder that passes each finished message to ship, which must keep no reference to it.
func NewBuilder(f *format.Format, limits Limits, ship func(message []byte, rows int)) *Builder {
	return &Builder{format: f, limits: limits, ship: ship}
}

// Add encodes a row, and keeps no reference to it. It ships the message first if the row would not fit.
func (b *Builder) Add(row *record.Row) {
	b.row = b.format.AppendRow(b.row[:0], row)
	b.add(b.row)
}

func (b *Builder) add(row []byte) {
	if b.buf == nil {
		// Growing it a row at a time would leave several times its size in garbage. Pages that are never written cost nothing.
		b.buf = make([]byte, format.Headroom, format.Headroom+b.limits.Bytes)
	}
	if b.format.Size(len(b.buf)+len(row)) > b.limits.Bytes {
		b.Flush()
	}
	b.buf = append(b.buf, row...)
	b.ends = append(b.ends, len(b.buf))
	if len(b.ends) >= b.limits.Rows {
		b.Flush()
	}
}

// Absorb moves the rows that another builder has not yet shipped into b.
func (b *Builder) Absorb(other *Builder) {
	start := format.Headroom
	for _, end := range other.ends {
		b.add(other.buf[start:end])
		start = end
	}
	other.reset()
}

// Flush ships the message, unless it is empty.
func (b *Builder) Flush() {
	if len(b.ends) > 0 {
		b.ship(b.format.Seal(b.buf), len(b.ends))
		b.reset()
	}
}

func (b *Builder) reset() {
	b.buf, b.ends = b.buf[:min(len(b.buf), format.Headroom)], b.ends[:0]
}
