package server_test

import (
	"context"
	"flag"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hone/hone/services/edgedir/internal/client"
	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/server"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

// instance is a running edgedir, and the visors that have used it.
type instance struct {
	*server.Server
	t      testing.TB
	http   *http.Client
	visors map[int]*client.Client
	stop   func()
}

// start runs an instance on loopback, with no rate limit and timeouts that a loaded machine does not reach.
func start(t testing.TB, args ...string) *instance {
	t.Helper()
	var cfg server.Config
	flags := flag.NewFlagSet("edgedir", flag.PanicOnError)
	cfg.Bind(flags)
	usual := strings.Fields("-addr 127.0.0.1:0 -metrics-addr= -rate 0 -timeout 1m -redis-timeout 1m -entry-timeout 1h -mirror-interval 20ms")
	edgetest.Equal(t, "flags", flags.Parse(slices.Concat(usual, []string{"-state", t.TempDir()}, args)), nil)
	s := edgetest.Must(server.Listen(cfg, slog.New(slog.DiscardHandler)))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Serve(ctx) }()
	in := &instance{Server: s, t: t, visors: map[int]*client.Client{}}
	// A connection for each request: one that is dialled and never used would hold up the shutdown.
	in.http = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: edgetest.Patience}
	in.stop = sync.OnceFunc(func() {
		cancel()
		edgetest.Equal(t, "stopping", <-done, nil)
	})
	t.Cleanup(in.stop)
	return in
}

// onEachStore runs each test on an empty instance of each kind of store.
func onEachStore(t *testing.T, tests map[string]func(*testing.T, *instance)) {
	run := func(t *testing.T, nodes []*edgetest.Redis, args ...string) {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) {
				edgetest.Flush(nodes)
				test(t, start(t, args...))
			})
		}
	}
	t.Run("memory", func(t *testing.T) { run(t, nil) })
	edgetest.OnRedisAndCluster(t, func(t *testing.T, nodes []*edgetest.Redis) { run(t, nodes, "-redis", nodes[0].URL()) })
}

func (in *instance) visor(n int) *client.Client {
	if in.visors[n] == nil {
		in.visors[n] = client.New(in.http, "http://"+in.Addr(), edgetest.Visor(n))
	}
	return in.visors[n]
}

// send makes a request such as "GET /health", with exactly the given headers.
func (in *instance) send(route string, header http.Header, body string) client.Response {
	method, path, _ := strings.Cut(route, " ")
	return edgetest.Must(client.New(in.http, "http://"+in.Addr(), nil).Send(context.Background(), method, path, header, []byte(body)))
}

func (in *instance) get(path string) client.Response { return in.send("GET "+path, nil, "") }

// signed makes a request as a visor.
func (in *instance) signed(visor int, route, body string) client.Response {
	method, path, _ := strings.Cut(route, " ")
	return edgetest.Must(in.visor(visor).Signed(context.Background(), method, path, []byte(body)))
}

func (in *instance) register(visor int, entries ...transport.SignedEntry) {
	in.t.Helper()
	expect(in.t, in.signed(visor, "POST /transports/", body(entries...)), 201, "")
}

// ops returns an answer of the operators' listener. It asks again if the machine stalled for as long as /readyz waits.
func (in *instance) ops(path string) (response client.Response) {
	edgetest.Eventually(in.t, path+" is answered in time", func() bool {
		response = edgetest.Must(client.New(in.http, "http://"+in.MetricsAddr(), nil).Send(context.Background(), http.MethodGet, path, nil, nil))
		return !strings.Contains(string(response.Body), context.DeadlineExceeded.Error())
	})
	return response
}

func body(entries ...transport.SignedEntry) string { return string(client.Body(entries...)) }

func key(visor int) string { return edgetest.Visor(visor).Key().String() }

func sign(visor int, nonce uint64, body string) http.Header {
	return client.Sign(edgetest.Visor(visor), nonce, []byte(body))
}

// list returns the JSON of entries as the directory lists them.
func list(entries ...transport.SignedEntry) string {
	entries = slices.SortedFunc(slices.Values(entries), func(a, b transport.SignedEntry) int { return a.Entry.ID.Compare(b.Entry.ID) })
	return string(transport.AppendArray(nil, entries, func(e *transport.SignedEntry, b []byte) []byte { return e.Entry.AppendJSON(b, e.Latency.Avg) }))
}

// expect checks a response's status, and that its body holds text.
func expect(t testing.TB, got client.Response, status int, text string) {
	t.Helper()
	if got.Status != status || !strings.Contains(string(got.Body), text) {
		t.Errorf("\n got %d %s\nwant %d with %s", got.Status, got.Body, status, text)
	}
}
