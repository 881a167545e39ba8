package memstore

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

func TestSweepFreesEachThingInItsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(time.Minute)
		edgetest.Must(s.Register(t.Context(), edgetest.Registration(0, edgetest.WithLatency(edgetest.Link(0, 1, transport.STCPR), 5))))
		for _, step := range []struct {
			wait time.Duration
			want [4]int
		}{
			{59 * time.Second, [4]int{1, 2, 1, 2}},
			{time.Second, [4]int{0, 0, 1, 2}},
			{store.UptimeTTL, [4]int{0, 0, 1, 0}},
			{store.LatencyTTL, [4]int{}},
		} {
			time.Sleep(step.wait)
			edgetest.Equal(t, "error", s.Sweep(t.Context()), nil)
			edgetest.Equal(t, "records, edges, latencies, days", [4]int{len(s.records), len(s.edges), len(s.latencies), len(s.uptime)}, step.want)
		}
	})
}
