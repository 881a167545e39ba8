package main

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

func visit(g *greeter, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	g.ServeHTTP(w, httptest.NewRequest(http.MethodGet, target, nil))
	return w
}

func TestGreeting(t *testing.T) {
	g := new(greeter)
	visit(g, "/hi")
	const want = "<h1 style='color: teal'>Hello!</h1>You are visitor 2."
	if got := visit(g, "/hi?color=teal").Body.String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadColor(t *testing.T) {
	if got := visit(new(greeter), "/hi?color=%27%3E").Code; got != http.StatusBadRequest {
		t.Errorf("got status %d, want %d", got, http.StatusBadRequest)
	}
}

// The race detector sees nothing unless two requests run at once.
func TestParallelVisitors(t *testing.T) {
	const visitors = 8
	g := new(greeter)
	pages := make([]string, visitors)
	var wg sync.WaitGroup
	for i := range pages {
		wg.Go(func() { pages[i] = visit(g, "/hi").Body.String() })
	}
	wg.Wait()
	seen := map[string]bool{}
	for _, page := range pages {
		if seen[page] {
			t.Errorf("two visitors got %q", page)
		}
		seen[page] = true
	}
}

// A discarder is a ResponseWriter that keeps nothing, so that a benchmark
// measures the handler and not a recorder.
type discarder struct{ header http.Header }

func (d *discarder) Header() http.Header         { return d.header }
func (d *discarder) Write(p []byte) (int, error) { return len(p), nil }
func (d *discarder) WriteHeader(int)             {}

func newExchange() (http.ResponseWriter, *http.Request) {
	return &discarder{http.Header{}}, httptest.NewRequest(http.MethodGet, "/hi?color=teal", nil)
}

func BenchmarkGreet(b *testing.B) {
	g := new(greeter)
	w, r := newExchange()
	for b.Loop() {
		g.ServeHTTP(w, r)
	}
}

func BenchmarkGreetParallel(b *testing.B) {
	g := new(greeter)
	b.RunParallel(func(pb *testing.PB) {
		w, r := newExchange()
		for pb.Next() {
			g.ServeHTTP(w, r)
		}
	})
}
