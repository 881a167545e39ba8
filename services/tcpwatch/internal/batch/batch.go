// Package batch gathers rows into envelopes of a bounded size.
package batch

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hone/hone/services/internal/pool"
	"github.com/hone/hone/services/tcpwatch/internal/record"
)

// The caps that apply when none is given. 768 KiB leaves room under Kafka's usual limit of a megabyte.
const (
	DefaultRows  = 10_000
	DefaultBytes = 768 << 10
)

// lengthPrefix is the room kept for the length that frames an envelope.
const lengthPrefix = binary.MaxVarintLen32

var rows = pool.New(func() *record.Row {
	addresses := new([32]byte)
	return &record.Row{InetDiagMsgSocketSource: addresses[:0:16], InetDiagMsgSocketDestination: addresses[16:16]}
})

// NewRow returns a blank row with room for its addresses, to be given to [Builder.Add].
func NewRow() *record.Row {
	r := rows.Get()
	source, destination := r.InetDiagMsgSocketSource[:0], r.InetDiagMsgSocketDestination[:0]
	*r = record.Row{}
	r.InetDiagMsgSocketSource, r.InetDiagMsgSocketDestination = source, destination
	return r
}

// Limits caps a batch. A row that alone exceeds Bytes is a batch of its own.
type Limits struct {
	Rows  int
	Bytes int // of the envelope and its length prefix
}

// A Batch is an envelope and its size in protobuf.
type Batch struct {
	Envelope record.Envelope
	Size     int
}

// A Builder fills one batch at a time. It is not safe for concurrent use.
type Builder struct {
	limits Limits
	ship   func(*Batch)
	batch  Batch
}

// NewBuilder returns a Builder that passes each finished batch to ship, which must keep no reference to it.
func NewBuilder(limits Limits, ship func(*Batch)) *Builder {
	return &Builder{limits: limits, ship: ship}
}

// Add takes a row, which the caller must not touch again. It ships the batch first if the row would not fit.
func (b *Builder) Add(row *record.Row) {
	// A running total: to measure the envelope instead would cost time for each row that it already holds.
	size := 1 + protowire.SizeBytes(row.SizeVT())
	if lengthPrefix+b.batch.Size+size > b.limits.Bytes {
		b.Flush()
	}
	b.batch.Envelope.Row = append(b.batch.Envelope.Row, row)
	b.batch.Size += size
	if len(b.batch.Envelope.Row) >= b.limits.Rows {
		b.Flush()
	}
}

// Absorb moves the rows that another builder has not yet shipped into b.
func (b *Builder) Absorb(other *Builder) {
	for _, row := range other.batch.Envelope.Row {
		b.Add(row)
	}
	other.reset()
}

// Flush ships the batch, unless it is empty.
func (b *Builder) Flush() {
	if len(b.batch.Envelope.Row) == 0 {
		return
	}
	b.ship(&b.batch)
	for _, row := range b.batch.Envelope.Row {
		rows.Put(row)
	}
	b.reset()
}

func (b *Builder) reset() {
	clear(b.batch.Envelope.Row)
	b.batch.Envelope.Row, b.batch.Size = b.batch.Envelope.Row[:0], 0
}
