package load

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

func TestNetworkHasTheShapeAskedFor(t *testing.T) {
	for _, shape := range [][2]int{{13000, 900}, {1, 1}, {2, 1}, {2, 2}, {50, 1}, {50, 2}, {50, 50}, {100, 20}, {300, 7}} {
		ids, busiest := map[transport.ID]bool{}, 0
		for _, v := range newNetwork(Config{Transports: shape[0], Busiest: shape[1]}, nil) {
			busiest = max(busiest, len(v.entries))
			for _, entry := range v.entries {
				ids[entry.ID] = true
			}
		}
		edgetest.Equal(t, "transports and busiest", [2]int{len(ids), busiest}, shape)
	}
}

func TestFailuresAreReported(t *testing.T) {
	var status atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w.WriteHeader(int(status.Load()))
			return
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer server.Close()
	cfg := Config{URL: server.URL, Duration: 100 * time.Millisecond, Transports: 2, Busiest: 2, Reads: 20, Workers: 2}

	status.Store(http.StatusTooManyRequests)
	if _, err := Run(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), "-rate 0") {
		t.Errorf("when limited: got %v", err)
	}
	status.Store(http.StatusCreated)
	edgetest.Eventually(t, "a run reports the failed reads", func() bool {
		err := edgetest.Must(Run(t.Context(), cfg)).Err()
		return err != nil && strings.Contains(err.Error(), "public read: 1 failed, the first with status 503")
	})
}
