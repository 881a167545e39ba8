package record

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/pprof"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// one returns a profile with a single stack.
func one(kind profile.Kind, function string, values ...int64) *profile.Profile {
	b := profile.NewBuilder(profile.NewHeader(kind))
	b.Add([]profile.LocationID{b.Line(function, "f.go", 1)}, values...)
	return b.Profile()
}

// valueIn sums a column over the stacks that pass through a function whose name ends so.
func valueIn(p *profile.Profile, function, column string) int64 {
	if p == nil {
		return 0
	}
	others := p.Without(func(f profile.Function) bool { return strings.HasSuffix(f.Name, function) })
	return p.Total(p.Column(column)) - others.Total(p.Column(column))
}

func takeIn(t *testing.T, dir string, options Options, args ...string) (*Recording, error) {
	t.Helper()
	if options.Dir == "" {
		options.Dir = t.TempDir()
	}
	v := variant.WorkTree(gocmd.Go{Dir: dir, Env: []string{"GOWORK=off", "GOFLAGS=-buildvcs=false"}}, t.TempDir())
	return Take(t.Context(), v, must(ParseTargets("", args)), options)
}

func take(t *testing.T, options Options, args ...string) (*Recording, error) {
	t.Helper()
	if options.Duration == 0 {
		options.Duration = time.Second
	}
	return takeIn(t, t.TempDir(), options, args...)
}

func checkError(t *testing.T, err error, code, text string) {
	t.Helper()
	if e, ok := errors.AsType[*report.Error](err); !ok || e.Code != code || !strings.Contains(err.Error(), text) {
		t.Errorf("got %#v, want code %s and %q", err, code, text)
	}
}

func checkWarnings(t *testing.T, r *Recording, codes ...string) {
	t.Helper()
	if !slices.EqualFunc(r.Warnings, codes, func(w report.Warning, code string) bool { return w.Code == code }) {
		t.Errorf("got the warnings %v, want %v", r.Warnings, codes)
	}
}

// A service imitates net/http/pprof with figures that are known. Each collection shows 10 more objects.
type service struct {
	mu          sync.Mutex
	requests    []string
	collections int64
	idle        bool // it collects only when told to
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.URL.RequestURI())
	var p *profile.Profile
	switch dir, name := path.Split(r.URL.Path); {
	case !strings.HasSuffix(dir, "/pprof/") || name == "trace":
		http.NotFound(w, r)
		return
	case name == "profile":
		p = one(profile.CPU, "main.work", 7, 70e6)
	case name == "heap":
		if !s.idle || r.FormValue("gc") == "1" {
			s.collections++
		}
		n := 1000 + 10*s.collections
		p = one(profile.Heap, "main.leak", n, 8*n, n, 8*n)
	case name == "goroutine":
		p = one(profile.Goroutine, "main.wait", 3)
	case r.FormValue("debug") == "1":
		fmt.Fprint(w, "--- mutex:\ncycles/second=1\nsampling period=5\n")
		return
	default:
		p = one(profile.Block, "", 0, 0)
	}
	must(0, p.Encode(w))
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestEverySpellingOfAURL(t *testing.T) {
	t.Parallel()
	for spelling, index := range map[string]string{
		"HOST": "/debug/pprof", "http://HOST/": "/debug/pprof", "HOST/debug/pprof": "/debug/pprof", "http://HOST/debug/pprof/": "/debug/pprof",
		"http://HOST/debug/pprof/heap?debug=1": "/debug/pprof", "HOST/debug/pprof/profile?seconds=9": "/debug/pprof",
		"http://HOST/admin/pprof/": "/admin/pprof", "http://HOST/proxy/api": "/proxy/api/debug/pprof",
	} {
		s := new(service)
		url := strings.Replace(spelling, "HOST", strings.TrimPrefix(serve(t, s), "http://"), 1)
		must(take(t, Options{CPUOnly: true}, url))
		if want := index + "/profile?seconds=1"; !slices.Contains(s.requests, want) {
			t.Errorf("%s: requested %v, want %s", spelling, s.requests, want)
		}
	}
}

func TestInstancesAreAddedUp(t *testing.T) {
	t.Parallel()
	a, b := new(service), new(service)
	first := serve(t, a)
	var plan string
	progress := func(e report.Event) {
		if e.Lasting && a.requests == nil {
			plan = e.Text
		}
	}
	r := must(take(t, Options{Progress: progress}, first, first+"/debug/pprof/heap", serve(t, b), serve(t, http.NotFoundHandler())))
	checkWarnings(t, r, "instance-failed")
	if !strings.Contains(plan, "No garbage collection is forced") || slices.ContainsFunc(a.requests, func(r string) bool { return strings.Contains(r, "gc=") }) {
		t.Errorf("the plan was %q, and the requests %v", plan, a.requests)
	}
	for _, w := range []*Workload{r.Workloads[0], must(Open(r.Dir)).Workloads[0]} {
		got := []int64{int64(w.Instances), valueIn(w.Profile(profile.CPU), "work", profile.Samples), valueIn(w.Profile(profile.Heap), "leak", profile.AllocObjects)}
		for _, p := range w.SnapshotsOf(profile.Heap) {
			got = append(got, valueIn(p, "leak", profile.InuseObjects))
		}
		if want := []int64{2, 14, 80, 2020, 2040, 2060, 2080, 2100}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		if w.Profile(profile.Mutex) == nil || !slices.Equal(w.Off, []profile.Kind{profile.Block}) {
			t.Errorf("off: %v; the mutex profile is on, though empty", w.Off)
		}
	}
}

func TestWindowWithoutCollection(t *testing.T) {
	t.Parallel()
	url := serve(t, &service{idle: true})
	checkWarnings(t, must(take(t, Options{}, url)), "no-gc")
	r := must(take(t, Options{GC: true}, url))
	checkWarnings(t, r)
	if got := valueIn(r.Workloads[0].Profile(profile.Heap), "leak", profile.AllocObjects); got != 40 {
		t.Errorf("got %d objects, want 40", got)
	}
}

func TestRepliesOfSeveralProcessesAreNotSubtracted(t *testing.T) {
	t.Parallel()
	instances := []*service{{}, {collections: 5000}}
	var heaps atomic.Int64
	r := must(take(t, Options{}, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		turn := int64(0)
		if path.Base(r.URL.Path) == "heap" {
			turn = heaps.Add(1) % 2
		}
		instances[turn].ServeHTTP(w, r)
	}))))
	checkWarnings(t, r, "several-processes")
	if w := r.Workloads[0]; w.Profile(profile.Heap) != nil || w.Snapshots != nil || w.Profile(profile.CPU) == nil {
		t.Errorf("got %d profiles and %d snapshots, want only the CPU profile", len(w.Profiles), len(w.Snapshots))
	}
}

func TestShortCPUProfile(t *testing.T) {
	t.Parallel()
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		p := one(profile.CPU, "main.work", 100, 1e9)
		p.Duration = time.Second
		must(0, p.Encode(w))
	}))
	checkWarnings(t, must(take(t, Options{CPUOnly: true}, url)))
	checkWarnings(t, must(take(t, Options{CPUOnly: true, Duration: time.Minute}, url)), "short-profile")
}

func TestUnixSocket(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("a socket's path is no URL path there")
	}
	dir := must(os.MkdirTemp("", "s")) // a socket's path must be short
	defer os.RemoveAll(dir)
	socket := filepath.Join(dir, "pprof")
	server := httptest.NewUnstartedServer(new(service))
	server.Listener.Close()
	server.Listener = must(net.Listen("unix", socket))
	server.Start()
	defer server.Close()
	for _, spelling := range []string{socket, "unix:" + socket, "unix://" + socket, "unix://" + socket + "/admin/pprof/heap"} {
		if w := must(take(t, Options{CPUOnly: true}, spelling)).Workloads[0]; valueIn(w.Profile(profile.CPU), "work", profile.Samples) != 7 {
			t.Errorf("%s: got %+v", spelling, w)
		}
	}
	_, err := take(t, Options{}, "unix://"+socket+".gone/debug/pprof")
	checkError(t, err, "endpoint-unreachable", "no such socket")
}

func TestBadEndpoints(t *testing.T) {
	t.Parallel()
	answer := func(status int, body string) string {
		return serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "http://127.0.0.1:1/login?state=x")
			http.Error(w, body, status)
		}))
	}
	hangsUp := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	for _, test := range []struct{ url, code, text string }{
		{hangsUp, "endpoint-unreachable", "cannot reach"},
		{answer(401, "no"), "endpoint-unauthorized", "-bearer"},
		{answer(404, "404 page not found"), "endpoint-not-found", "net/http/pprof"},
		{answer(500, "Could not enable CPU profiling: cpu profiling already in use"), "endpoint-busy", "another CPU profile"},
		{answer(302, ""), "endpoint-failed", "redirects to http://127.0.0.1:1/login;"},
		{answer(200, "<html>Sign in"), "bad-profile", "HTML page"},
		{"ftp://127.0.0.1:1", "usage", "http and https"},
	} {
		_, err := take(t, Options{}, test.url)
		checkError(t, err, test.code, test.text)
	}
	silent := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	_, err := take(t, Options{Selection: workload.Selection{Timeout: time.Millisecond}}, silent)
	checkError(t, err, "endpoint-slow", "did not answer")
}

func TestOldServerGetsAShorterWindow(t *testing.T) {
	t.Parallel()
	s := new(service)
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("seconds") != "7" {
			http.Error(w, "profile duration exceeds server's WriteTimeout", http.StatusBadRequest)
			return
		}
		s.ServeHTTP(w, r)
	}))
	if _, err := take(t, Options{CPUOnly: true, Duration: 30 * time.Second}, url); err != nil {
		t.Error(err)
	}
}

func TestCredentialsAreUsedAndNotKept(t *testing.T) {
	t.Parallel()
	const secret = "open-sesame-0123456789"
	s := new(service)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != secret || r.Header.Get("X-Key") != secret || r.FormValue("token") != secret:
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "block"):
			http.Error(w, "cannot serve "+secret, http.StatusInternalServerError)
		default:
			s.ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	url := strings.Replace(server.URL, "://", "://me:"+secret+"@", 1) + "/?token=" + secret
	var said strings.Builder
	options := Options{Access: Access{Header: http.Header{"X-Key": {secret}}}, Progress: func(e report.Event) { said.WriteString(e.Text) }}
	_, err := take(t, options, url)
	checkError(t, err, "endpoint-unreachable", "-cacert")
	said.WriteString(err.Error())

	options.Access.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	must(0, os.WriteFile(options.Access.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	r := must(take(t, options, url))
	checkWarnings(t, r, "profile-missing")
	if said.Write(must(os.ReadFile(filepath.Join(r.Dir, manifestName)))); strings.Contains(said.String(), secret) {
		t.Errorf("the credential is in:\n%s", &said)
	}
}

func TestLoad(t *testing.T) {
	t.Parallel()
	url := serve(t, new(service))
	_, err := take(t, Options{Load: "echo broken && exit 3", Duration: time.Minute}, url)
	checkError(t, err, "load-failed", "broken")
	if runtime.GOOS != "windows" {
		checkWarnings(t, must(take(t, Options{Load: "sleep 600"}, url)))
	}
}

//go:noinline
func roundTrip(conn net.Conn) error {
	buf := make([]byte, 1)
	_, _ = conn.Write(buf) // the read fails too
	_, err := io.ReadFull(conn, buf)
	return err
}

// This test profiles its own process, so it runs alone.
func TestRealServer(t *testing.T) {
	cache := t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, cache)
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	conn := must(net.Dial("tcp", listener.Addr().String()))
	defer conn.Close()
	peer := must(listener.Accept())
	defer peer.Close()
	go func() {
		for buf := make([]byte, 1); ; time.Sleep(time.Millisecond) {
			if _, err := peer.Read(buf); err != nil {
				return
			}
			_, _ = peer.Write(buf) // the next read fails too
		}
	}()
	go func() {
		for roundTrip(conn) == nil {
		}
	}()
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/trace", func(w http.ResponseWriter, r *http.Request) {
		r.URL.RawQuery = "seconds=1" // enough to see a whole wait, however busy the machine
		pprof.Trace(w, r)
	})
	r := must(Take(t.Context(), nil, []Target{{URL, serve(t, mux)}}, Options{Duration: time.Second, GC: true}))
	if !strings.HasPrefix(r.Dir, cache) {
		t.Fatalf("the recording is kept in %q", r.Dir)
	}
	w := must(Open(r.Dir)).Workloads[0]
	if w.Profile(profile.CPU) == nil || w.Profile(profile.Heap) == nil || !slices.Contains(w.Off, profile.Mutex) {
		t.Errorf("got %d profiles, with %v off", len(w.Profiles), w.Off)
	}
	if got := valueIn(w.Profile(profile.Goroutine), "record.roundTrip", profile.Goroutines); got > 1 || len(w.SnapshotsOf(profile.Goroutine)) != readings {
		t.Errorf("got %d goroutines, and %d snapshots", got, len(w.Snapshots))
	}
	if valueIn(w.Profile(profile.NetWait), "record.roundTrip", profile.Contentions) == 0 {
		t.Error("the trace shows no round trip")
	}
}

func TestAServiceWithoutTheLeakProfile(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	mux.Handle("/", new(service))
	mux.HandleFunc("/debug/pprof/goroutineleak", http.NotFound)
	r := must(take(t, Options{NoTrace: true}, serve(t, mux)+"/debug/pprof/goroutineleak"))
	if !slices.ContainsFunc(r.Warnings, func(w report.Warning) bool { return strings.Contains(w.Message, "GOEXPERIMENT") }) {
		t.Errorf("got %v", r.Warnings)
	}
}
