package redisstore

import (
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

func FuzzDecodeAgreesWithEncodingJSON(f *testing.F) {
	entry := edgetest.Link(0, 1, transport.STCPR).Entry
	ours := encodeEntry(&entry, time.Unix(1700000000, 0))
	for _, change := range [][2]string{{"", ""}, {"automatic", `a\"b`}, {"automatic", "é"}, {",", ", "}, {":17", ":017"}, {"}", "}}"}, {`"lat_avg":0`, `"lat_avg":1.5`}} {
		f.Add(strings.Replace(ours, change[0], change[1], 1))
	}
	f.Fuzz(func(t *testing.T, value string) {
		got, err := decodeEntry(value)
		want, wantErr := unmarshal[storedEntry](value)
		if got != want || (err == nil) != (wantErr == nil) {
			t.Errorf("got %v, %v; want %v, %v", got, err, want, wantErr)
		}
	})
}

func TestDecodeLatency(t *testing.T) {
	for value, want := range map[string]int64{
		`{"min":1,"max":3,"avg":2,"updated_at":4}`:           2,
		`{"avg": 2500.0, "updated_at": "2026-05-01T00:00Z"}`: 2500,
		`{"avg":-1}`: 0,
		`{"avg":2`:   0,
	} {
		edgetest.Equal(t, value, decodeLatency(value), want)
	}
}

func TestOurOwnValuesDecodeWithoutAllocating(t *testing.T) {
	entry := edgetest.Link(0, 1, transport.STCPR).Entry
	value, latency := encodeEntry(&entry, time.Now()), encodeLatency(transport.Latency{Avg: 7}, time.Now())
	edgetest.Equal(t, "allocations", testing.AllocsPerRun(100, func() {
		if stored, err := decodeEntry(value); err != nil || stored.entry() != entry || decodeLatency(latency) != 7 {
			t.Error("decoded something else")
		}
	}), 0)
}
