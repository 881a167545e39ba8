package dest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hone/hone/services/internal/testpeer"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !ok(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func openSink(t *testing.T, target string, opts Options) Sink {
	sink := must(Open(must(Parse(target)), opts))
	t.Cleanup(func() { sink.Close() })
	return sink
}

func write(t *testing.T, sink Sink, messages ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, m := range messages {
		if err := sink.Write(ctx, []byte(m)); err != nil {
			t.Fatal(err)
		}
	}
}

// address returns one to listen on. The path of a Unix socket must be short.
func address(t *testing.T, network string) string {
	if !strings.HasPrefix(network, "unix") {
		return "127.0.0.1:0"
	}
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix sockets")
	}
	dir := must(os.MkdirTemp("", "dest"))
	t.Cleanup(func() { os.RemoveAll(dir) })
	return filepath.Join(dir, "s")
}

func TestParse(t *testing.T) {
	for in, want := range map[string]string{
		"null": "null", "null:": "null", "file:a:b": "file:a:b", "tcp://[::1]:9": "tcp:[::1]:9", "kafka:a:1,b:2": "kafka:a:1,b:2",
		"dir:a": "dir:a", "s3://a.b/c d": "s3:a.b/c d",
		"https://user:secret@example.com/secret?token=secret": "https://example.com",
	} {
		if got, err := Parse(in); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v", in, got, err)
		}
	}
	for _, in := range []string{"", "nats:a:1", "out.csv", "stdout:x", "file:", "tcp:host", "udp:host:0", "tcp:host:70000", "kafka:a:1,", "http:x", "dir:", "s3://", "s3://key:secret@a"} {
		if _, err := Parse(in); err == nil {
			t.Errorf("%q was accepted", in)
		}
	}
}

// stingy takes three bytes at a time.
type stingy struct{ bytes.Buffer }

func (s *stingy) Write(p []byte) (int, error) {
	if n, _ := s.Buffer.Write(p[:min(3, len(p))]); n < len(p) {
		return n, io.ErrShortWrite
	}
	return len(p), nil
}

func TestConsoleRepeatsNothingOnRetry(t *testing.T) {
	var out stingy
	sink := &headed{&console{out: &out}, []byte("head ")}
	for _, m := range []string{"first ", "second"} {
		for sink.Write(t.Context(), []byte(m)) != nil {
		}
	}
	if out.String() != "head first second" {
		t.Errorf("got %q", out.String())
	}
}

func TestStreamStartsAgainAfterThePeerCloses(t *testing.T) {
	for network, want := range map[string]string{"tcp": "Habc", "unix": "\x03Hab\x01c"} {
		t.Run(network, func(t *testing.T) {
			l := must(net.Listen(network, address(t, network)))
			defer l.Close()
			sink := openSink(t, network+":"+l.Addr().String(), Options{Header: []byte("H")})
			for range 2 {
				write(t, sink, "ab", "c")
				conn, got := must(l.Accept()), make([]byte, len(want))
				if _, err := io.ReadFull(conn, got); err != nil || string(got) != want {
					t.Fatalf("got %q, %v; want %q", got, err, want)
				}
				conn.Close()
				eventually(t, "the sink to see the close", sink.(*socket).peer.hungUp)
			}
			if err := sink.(*socket).takeLoss(); err != nil {
				t.Errorf("a peer that read everything lost rows: %v", err)
			}
		})
	}
}

func TestAPeerThatAnswersGetsEverythingAtExit(t *testing.T) {
	l := must(net.Listen("tcp", address(t, "tcp")))
	defer l.Close()
	const size = 4 << 20
	q := NewQueue(openSink(t, "tcp:"+l.Addr().String(), Options{}), QueueConfig{Bytes: size, WriteTimeout: time.Minute, Log: slog.Default()})
	q.Put(time.Now().Add(time.Minute), make([]byte, size), 1)
	closed := make(chan Stats)
	go func() { closed <- closeWithin(q, time.Minute) }()

	conn, got := must(l.Accept()), int64(0)
	for err := error(nil); err == nil; time.Sleep(time.Millisecond) {
		var n int64
		_, _ = conn.Write([]byte("ok\n"))
		n, err = io.CopyN(io.Discard, conn, 64<<10)
		got += n
	}
	conn.Close()
	if stats := <-closed; got != size || stats.SentRows != 1 || stats.Losses != 0 {
		t.Errorf("the peer got %d of %d bytes, with %+v", got, size, stats)
	}
}

func TestAClosedUDPPortIsAFailureEveryTime(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a closed port is not reported")
	}
	sink := openSink(t, "udp:127.0.0.1:"+strconv.Itoa(testpeer.Port(t)), Options{})
	for range 3 {
		if err := sink.Write(t.Context(), []byte("a")); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Errorf("got %v", err)
		}
	}
}

func TestWriteToAPeerThatNeverReadsTimesOut(t *testing.T) {
	l := must(net.Listen("unix", address(t, "unix")))
	defer l.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	err := openSink(t, "unix:"+l.Addr().String(), Options{}).Write(ctx, make([]byte, 16<<20))
	if timeout, ok := errors.AsType[net.Error](err); !ok || !timeout.Timeout() {
		t.Errorf("got %v", err)
	}
}

func TestDatagrams(t *testing.T) {
	for _, network := range []string{"udp", "unixgram"} {
		t.Run(network, func(t *testing.T) {
			conn := must(net.ListenPacket(network, address(t, network)))
			defer conn.Close()
			sink := openSink(t, network+":"+conn.LocalAddr().String(), Options{Header: []byte("H")})
			write(t, sink, "ab", "c")
			for _, want := range []string{"Hab", "c"} {
				buf := make([]byte, 100)
				if n, _, err := conn.ReadFrom(buf); err != nil || string(buf[:n]) != want {
					t.Errorf("got %q, %v; want %q", buf[:n], err, want)
				}
			}
			if runtime.GOOS == "linux" && network == "udp" && !isRejection(sink.Write(t.Context(), make([]byte, 70_000))) {
				t.Error("a datagram that is too long would be retried")
			}
		})
	}
}

func TestHTTP(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || r.Header.Get("Content-Type") != "text/csv" {
			t.Errorf("got %s of %s", r.Method, r.Header.Get("Content-Type"))
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(must(strconv.Atoi(string(must(io.ReadAll(r.Body))))))
	}))
	defer server.Close()
	sink := openSink(t, server.URL+"/?token=secret", Options{ContentType: "text/csv"})
	write(t, sink, "200", "204")
	for status, final := range map[string]bool{"302": false, "401": false, "429": false, "503": false, "400": true, "413": true} {
		if err := sink.Write(t.Context(), []byte(status)); err == nil || !strings.Contains(err.Error(), status) || isRejection(err) != final {
			t.Errorf("%s: got %v", status, err)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := sink.Write(cancelled, nil); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}
