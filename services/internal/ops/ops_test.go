package ops_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hone/hone/services/internal/ops"
)

func expect(t *testing.T, s *ops.Server, path string, status int, text string) {
	t.Helper()
	resp, err := http.Get("http://" + s.Addr() + path)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != status || !strings.Contains(string(body), text) {
		t.Errorf("%s: got %d %q (%v), want %d with %q", path, resp.StatusCode, body, err, status, text)
	}
}

func TestEndpoints(t *testing.T) {
	var ready atomic.Bool
	s, err := ops.Start(ops.Config{Addr: "127.0.0.1:0", MetricsPath: "/stats", Ready: func(context.Context) error {
		if !ready.Load() {
			return errors.New("warming up")
		}
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	expect(t, s, "/stats", 200, "go_goroutines")
	expect(t, s, "/metrics", 404, "")
	expect(t, s, "/healthz", 200, "ok")
	expect(t, s, "/readyz", 503, "warming up")
	ready.Store(true)
	expect(t, s, "/readyz", 200, "ok")
	expect(t, s, "/debug/pprof/heap?debug=1", 200, "heap profile")
	expect(t, s, "/debug/pprof/cmdline", 404, "")

	if _, err := ops.Start(ops.Config{Addr: s.Addr()}); err == nil {
		t.Error("bound an address that is in use")
	}
	if err := s.Close(); err != nil {
		t.Error(err)
	}
}

func TestEmptyAddressIsOff(t *testing.T) {
	s, err := ops.Start(ops.Config{})
	if err != nil || s.Addr() != "" || s.Close() != nil {
		t.Fatalf("got %+v, %v", s, err)
	}
}

func TestNoHostMeansLoopback(t *testing.T) {
	s, err := ops.Start(ops.Config{Addr: ":0"})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if !strings.HasPrefix(s.Addr(), "127.0.0.1:") {
		t.Errorf("listens on %s", s.Addr())
	}
}

func TestBadMetricsPath(t *testing.T) {
	for _, path := range []string{"metrics", "/a b", "/{x", "//", "/a/../b", "/healthz", "/debug/pprof/", "/debug/pprof/trace"} {
		if _, err := ops.Start(ops.Config{Addr: "127.0.0.1:0", MetricsPath: path}); err == nil {
			t.Errorf("accepted %q", path)
		}
	}
}
