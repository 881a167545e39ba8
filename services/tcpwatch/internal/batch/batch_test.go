package batch_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/services/tcpwatch/internal/batch"
	"github.com/hone/hone/services/tcpwatch/internal/format"
	"github.com/hone/hone/services/tcpwatch/internal/record"
	"github.com/hone/hone/services/tcpwatch/internal/record/recordtest"
)

func newBuilder(t testing.TB, name string, limits batch.Limits, ship func([]byte, int)) *batch.Builder {
	f, err := format.New(name, "")
	if err != nil {
		t.Fatal(err)
	}
	return batch.NewBuilder(f, limits, ship)
}

func TestMessagesAreFullAndLoseNothing(t *testing.T) {
	const total = 500
	for _, limits := range []batch.Limits{
		{Rows: 1, Bytes: 1 << 20}, {Rows: 64, Bytes: 1 << 20}, {Rows: total, Bytes: 1 << 20},
		{Rows: 1000, Bytes: 5000}, {Rows: 12, Bytes: 5000}, {Rows: 1000, Bytes: 1},
	} {
		var cookies []uint64
		short := 0
		ship := func(message []byte, n int) {
			rows := recordtest.Rows(t, message)
			if len(rows) != n || n == 0 || n > limits.Rows || n > 1 && len(message) > limits.Bytes {
				t.Errorf("%v: a message of %d rows has %d in %d bytes", limits, n, len(rows), len(message))
			}
			if n < limits.Rows && len(message)+600 < limits.Bytes {
				short++
			}
			for _, r := range rows {
				cookies = append(cookies, r.InetDiagMsgSocketCookie)
			}
		}
		builders := []*batch.Builder{newBuilder(t, format.ProtobufList, limits, ship), newBuilder(t, format.ProtobufList, limits, ship)}
		for n := range total {
			row := recordtest.Fill(new(record.Row), n)
			row.Label = strings.Repeat("x", n%200)
			builders[n%2].Add(row)
		}
		builders[0].Absorb(builders[1])
		builders[0].Flush()
		builders[1].Flush()

		slices.Sort(cookies)
		if len(cookies) != total || len(slices.Compact(cookies)) != total || short > 1 {
			t.Errorf("%v: shipped %d rows of %d, with %d short messages", limits, len(cookies), total, short)
		}
	}
}

func TestEveryFormatFillsAMessageToTheByte(t *testing.T) {
	row := recordtest.Fill(new(record.Row), 0)
	for _, name := range format.Names {
		first := func(limits batch.Limits) (message []byte, rows int) {
			b := newBuilder(t, name, limits, func(m []byte, n int) { message, rows = bytes.Clone(m), n })
			for rows == 0 {
				b.Add(row)
			}
			return message, rows
		}
		three, _ := first(batch.Limits{Rows: 3, Bytes: batch.DefaultBytes})
		exact, _ := first(batch.Limits{Rows: 9, Bytes: len(three)})
		if _, rows := first(batch.Limits{Rows: 9, Bytes: len(three) - 1}); rows != 2 || !bytes.Equal(exact, three) {
			t.Errorf("%s: %d bytes hold %d, and one fewer holds %d rows", name, len(three), len(exact), rows)
		}
	}
}

// The time for a row must not depend on the size of the message.
func BenchmarkAdd(b *testing.B) {
	row := recordtest.Fill(new(record.Row), 0)
	for _, rows := range []int{64, 6400} {
		b.Run(fmt.Sprintf("rows=%d", rows), func(b *testing.B) {
			builder := newBuilder(b, format.ProtobufList, batch.Limits{Rows: rows, Bytes: 64 << 20}, func([]byte, int) {})
			b.ReportAllocs()
			for b.Loop() {
				builder.Add(row)
			}
		})
	}
}
