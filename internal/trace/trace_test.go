package trace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime/trace"
	"strings"
	"sync"
	"testing"
	"time"

	xtrace "golang.org/x/exp/trace"

	"github.com/hone/hone/internal/profile"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// traced returns a trace of this process while it calls f. So these tests run one at a time.
func traced(f func()) []byte {
	var data bytes.Buffer
	must(0, trace.Start(&data))
	f()
	trace.Stop()
	return data.Bytes()
}

func summarize(t *testing.T, data []byte) Summary {
	a := NewAnalysis()
	must(0, a.Read(t.Context(), bytes.NewReader(data)))
	return a.Summary()
}

// blamed returns the part of the tail for which a function is to blame.
func blamed(s Summary, function string, state State) float64 {
	var part int64
	for i := range s.Tail.Len() {
		for f := range s.Tail.Frames(i) {
			if f.Name == Woke {
				break
			}
			if strings.HasSuffix(f.Name, function) && s.Tail.Labels(i).Get(StateLabel) == string(state) {
				part += s.Tail.Value(i, 0)
				break
			}
		}
	}
	return float64(part) / float64(s.Tail.Total(0))
}

func TestEveryRequestIsCountedOnce(t *testing.T) {
	const pause = 150 * time.Millisecond
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/large":
			w.Write(make([]byte, 1<<20))
		case "/read":
			must(io.Copy(w, r.Body))
		}
	})
	for _, protocol := range []string{"keep-alive", "close", "tls", "h2"} {
		server := httptest.NewUnstartedServer(handler)
		server.Config.SetKeepAlivesEnabled(protocol != "close")
		if server.EnableHTTP2 = protocol == "h2"; protocol == "tls" || protocol == "h2" {
			server.StartTLS()
		} else {
			server.Start()
		}
		l := summarize(t, traced(func() {
			for _, path := range strings.Fields(strings.Repeat("/ /large /read ", 4)) {
				reply := must(server.Client().Post(server.URL+path, "text/plain", strings.NewReader("body")))
				must(io.Copy(io.Discard, reply.Body))
				reply.Body.Close()
			}
			time.Sleep(pause) // for the last handler to end
			server.Close()
		})).Latency
		if l.Requests < 11 || l.Requests > 12 || l.Of != "HTTP requests" { // on a busy machine the last may not have ended
			t.Errorf("%s: got %d %s, want 12", protocol, l.Requests, l.Of)
		}
	}
}

// The server removes an upload's files after it has replied.
func TestCleaningUpIsNoRequest(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { must(0, r.ParseMultipartForm(0)) }))
	l := summarize(t, traced(func() {
		const upload = "--b\r\nContent-Disposition: form-data; name=f; filename=f\r\n\r\ntext\r\n--b--\r\n"
		for range 50 {
			must(server.Client().Post(server.URL, "multipart/form-data; boundary=b", strings.NewReader(upload))).Body.Close()
		}
		server.Close()
	})).Latency
	if l.Requests != 50 {
		t.Errorf("got %d requests, want 50", l.Requests)
	}
}

func TestPipelinedRequests(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	l := summarize(t, traced(func() {
		conn := must(net.Dial("tcp", server.Listener.Addr().String()))
		defer conn.Close()
		const request = "GET / HTTP/1.1\r\nHost: test\r\n"
		must(io.WriteString(conn, strings.Repeat(request+"\r\n", 9)+request+"Connection: close\r\n\r\n"))
		must(io.Copy(io.Discard, conn))
	})).Latency
	if l.Requests != 10 {
		t.Errorf("got %d requests, want 10", l.Requests)
	}
}

//go:noinline
func holdLong(mu *sync.RWMutex, held chan<- int) {
	mu.Lock()
	close(held)
	time.Sleep(300 * time.Millisecond)
	mu.Unlock()
}

// All but the first in a queue are woken by another waiter, who is not to blame.
func TestTheHolderIsBlamedThroughAQueue(t *testing.T) {
	for name, use := range map[string]func(*sync.RWMutex){
		"writers": func(mu *sync.RWMutex) { mu.Lock(); defer mu.Unlock() },
		"readers": func(mu *sync.RWMutex) { mu.RLock(); defer mu.RUnlock() },
	} {
		var mu sync.RWMutex
		request := func() {
			ctx, task := trace.NewTask(context.Background(), "job")
			trace.WithRegion(ctx, "count", func() { use(&mu) })
			task.End()
		}
		s := summarize(t, traced(func() {
			for range 1900 {
				request()
			}
			held := make(chan int)
			go holdLong(&mu, held)
			<-held
			var queue sync.WaitGroup
			for range 100 {
				queue.Go(request)
			}
			queue.Wait()
		}))
		if l := s.Latency; l.Requests != 2000 || l.Of != `"job" tasks` || blamed(s, ".holdLong", Lock) < 0.6 || s.Tail.Labels(0).Get(RegionLabel) != "count" {
			t.Errorf("%s: the holder has %.2f of the tail of %+v", name, blamed(s, ".holdLong", Lock), l)
		}
	}
}

//go:noinline
func work(slow bool) {
	if slow {
		time.Sleep(300 * time.Millisecond)
	}
}

func TestATaskThatIsHandedOver(t *testing.T) {
	s := summarize(t, traced(func() {
		tasks, done := make(chan *trace.Task), make(chan int)
		go func() {
			for i := range 100 {
				task := <-tasks
				work(i == 50)
				task.End()
				done <- i
			}
		}()
		for range 100 {
			_, task := trace.NewTask(context.Background(), "job")
			tasks <- task
			<-done
		}
	}))
	if got := blamed(s, ".work", Receive); s.Latency.Requests != 100 || got < 0.6 {
		t.Errorf("the worker has %.2f of the tail of %+v", got, s.Latency)
	}
}

var garbage []*int

//go:noinline
func churn() { garbage = make([]*int, 1<<17) }

func TestTheCollectorIsChargedToWhoAllocates(t *testing.T) {
	a := NewAnalysis()
	must(0, a.Read(t.Context(), bytes.NewReader(traced(func() {
		for range 200 {
			churn()
		}
	}))))
	excess := map[cause]float64{{state: Collector}: 1}
	a.collector.charge(excess)
	tail := tailProfile(excess).Without(profile.IsProfiler)
	if got := blamed(Summary{Tail: tail}, ".churn", Collector); !(got > 0.5) {
		t.Errorf("the one who allocates has %.2f", got)
	}
}

func TestFlightRecorderWithRegions(t *testing.T) {
	recorder := trace.NewFlightRecorder(trace.FlightRecorderConfig{MinAge: time.Minute})
	must(0, recorder.Start())
	defer recorder.Stop()
	for range 30 {
		trace.WithRegion(t.Context(), "step", func() { trace.WithRegion(t.Context(), "inner", func() {}) })
	}
	path := filepath.Join(t.TempDir(), "snapshot")
	file := must(os.Create(path))
	defer file.Close()
	must(recorder.WriteTo(file))
	must(0, Check(file))
	if l := summarize(t, must(os.ReadFile(path))).Latency; l.Requests != 30 || l.Of != `"step" regions` {
		t.Errorf("got %+v", l)
	}
}

func TestQuantilesAndExcess(t *testing.T) {
	var d distribution
	for i := range xtrace.Time(1000) {
		r := &request{pieces: []piece{{0, 1e6 + 100*i, cause{state: Running}}}}
		if i >= 990 {
			r.pieces = append(r.pieces, piece{r.pieces[0].end, r.pieces[0].end + 50e6, cause{state: Lock}})
		}
		d.add(r, r.pieces[len(r.pieces)-1].end)
	}
	l, tail := d.summarize("requests", collector{})
	for name, pair := range map[string][2]float64{
		"p50": {l.P50, 0.00105}, "p99": {l.P99, 0.0011}, "max": {l.Max, 0.0511}, "tail": {l.Tail, 0.05005}, "lock": {float64(tail.Value(0, 0)), 50e6},
	} {
		if math.Abs(pair[0]/pair[1]-1) > 0.02 {
			t.Errorf("%s is %v, want %v", name, pair[0], pair[1])
		}
	}
	if tail.Kind != profile.Tail || l.Breakdown[0].Name != Lock.Phrase() {
		t.Errorf("got %+v", l.Breakdown)
	}
}

// endless is one part of a trace, made of batches with no events.
type endless struct{ read int }

var batch = append([]byte{1, 1, 1, 1, 0x80, 0x80, 0x02}, make([]byte, 1<<15)...) // of the first part, on thread 1

func (e *endless) Read(b []byte) (int, error) {

	n := copy(b, batch[e.read%len(batch):])
	e.read += n
	return n, nil
}

func TestBadTraces(t *testing.T) {
	good := traced(func() { time.Sleep(time.Millisecond) })
	read := func(r io.Reader) error { return NewAnalysis().Read(t.Context(), r) }
	for size := 16; size < len(good); size += 1 + len(good)/200 {
		if err := read(bytes.NewReader(good[:size])); !errors.Is(err, ErrCutShort) {
			t.Errorf("%d of %d bytes: got %v", size, len(good), err)
		}
	}
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	must(w.Write(good))
	must(0, w.Close())
	if in := bufio.NewReader(&zipped); !Sniff(in) || read(in) != nil {
		t.Error("a gzipped trace is not read")
	}
	for want, r := range map[string]io.Reader{
		"newer Go":         strings.NewReader("go 1.99 trace\x00\x00\x00" + string(good[16:])),
		"cannot be read":   strings.NewReader(string(good[:16]) + strings.Repeat("\xff", 1e4)),
		"limit of 192 MiB": io.MultiReader(bytes.NewReader(good[:16]), new(endless)),
	} {
		if err := read(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	file := must(os.Create(filepath.Join(t.TempDir(), "trace")))
	defer file.Close()
	must(file.Write(good[:20]))
	must(0, file.Truncate(1<<20))
	if err := Check(file); !errors.Is(err, ErrCutShort) {
		t.Errorf("a cut file: got %v", err)
	}
}

// busyTrace writes a trace of at least size bytes, of tasks that pass through a lock and a channel.
func busyTrace(path string, size int64) {
	file := must(os.Create(path))
	defer file.Close()
	must(0, trace.Start(file))
	defer trace.Stop()
	var mu sync.Mutex
	var clients sync.WaitGroup
	for range 16 {
		clients.Go(func() {
			reply := make(chan int)
			for i := 1; i%1000 != 0 || must(file.Stat()).Size() < size; i++ {
				_, task := trace.NewTask(context.Background(), "job")
				go func() {
					mu.Lock()
					defer mu.Unlock()
					reply <- i
				}()
				<-reply
				task.End()
			}
		})
	}
	clients.Wait()
}

var traceSize = flag.Int64("size", 32<<20, "the least `bytes` of the trace that BenchmarkRead makes")

// BenchmarkRead holds the analysis against the library's reader alone, on which it is built.
func BenchmarkRead(b *testing.B) {
	path := filepath.Join(b.TempDir(), "trace")
	busyTrace(path, *traceSize)
	timed := func(read func(io.Reader)) float64 {
		file, start := must(os.Open(path)), time.Now()
		defer file.Close()
		read(file)
		return time.Since(start).Seconds()
	}
	b.SetBytes(must(os.Stat(path)).Size())
	var bare, whole float64
	for b.Loop() {
		whole += timed(func(r io.Reader) { must(0, NewAnalysis().Read(b.Context(), r)) })
		b.StopTimer()
		bare += timed(func(r io.Reader) {
			for events, err := xtrace.NewReader(r); err == nil; _, err = events.ReadEvent() {
			}
		})
		b.StartTimer()
	}
	b.ReportMetric(whole/bare, "times-the-reader")
}
