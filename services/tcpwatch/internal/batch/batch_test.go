package batch_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/hone/hone/services/tcpwatch/internal/batch"
	"github.com/hone/hone/services/tcpwatch/internal/record/recordtest"
)

func TestBatchesAreFullAndLoseNothing(t *testing.T) {
	const total = 500
	for _, limits := range []batch.Limits{
		{Rows: 1, Bytes: 1 << 20}, {Rows: 64, Bytes: 1 << 20}, {Rows: total, Bytes: 1 << 20},
		{Rows: 1000, Bytes: 5000}, {Rows: 12, Bytes: 5000}, {Rows: 1000, Bytes: 1},
	} {
		var cookies []uint64
		short := 0
		ship := func(b *batch.Batch) {
			rows := b.Envelope.Row
			if size := proto.Size(&b.Envelope); b.Size != size {
				t.Errorf("%v: the running total is %d, but the envelope takes %d", limits, b.Size, size)
			}
			if len(rows) == 0 || len(rows) > limits.Rows || len(rows) > 1 && protowire.SizeBytes(b.Size) > limits.Bytes {
				t.Errorf("%v: a batch has %d rows in %d bytes", limits, len(rows), b.Size)
			}
			if len(rows) < limits.Rows && b.Size+600 < limits.Bytes {
				short++
			}
			for _, r := range rows {
				cookies = append(cookies, r.InetDiagMsgSocketCookie)
			}
		}
		builders := []*batch.Builder{batch.NewBuilder(limits, ship), batch.NewBuilder(limits, ship)}
		for n := range total {
			row := recordtest.Fill(batch.NewRow(), n)
			row.Label = strings.Repeat("x", n%200)
			builders[n%2].Add(row)
		}
		builders[0].Absorb(builders[1])
		builders[0].Flush()
		builders[1].Flush()

		slices.Sort(cookies)
		if len(cookies) != total || len(slices.Compact(cookies)) != total || short > 1 {
			t.Errorf("%v: shipped %d rows of %d, with %d short batches", limits, len(cookies), total, short)
		}
	}
}

func TestRecycledRowsAreBlank(t *testing.T) {
	b := batch.NewBuilder(batch.Limits{Rows: 1, Bytes: batch.DefaultBytes}, func(*batch.Batch) {})
	for n := range 100 {
		row := batch.NewRow()
		if proto.Size(row) != 0 {
			t.Fatalf("got %v", row)
		}
		b.Add(recordtest.Fill(row, n))
	}
}

// The time for a row must not depend on the size of the batch.
func BenchmarkAdd(b *testing.B) {
	for _, rows := range []int{64, 640, 6400} {
		b.Run(fmt.Sprintf("rows=%d", rows), func(b *testing.B) {
			builder := batch.NewBuilder(batch.Limits{Rows: batch.DefaultRows, Bytes: 64 << 20}, func(*batch.Batch) {})
			b.ReportAllocs()
			for b.Loop() {
				for n := range rows {
					builder.Add(recordtest.Fill(batch.NewRow(), n))
				}
				builder.Flush()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}
