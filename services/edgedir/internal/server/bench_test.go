//go:build unix

package server_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hone/hone/services/edgedir/internal/client"
	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

const (
	clientEnv         = "EDGEDIR_BENCHMARK_CLIENT"
	requestsPerClient = 50
)

func TestMain(m *testing.M) {
	if os.Getenv(clientEnv) != "" {
		runClient()
		return
	}
	m.Run()
}

// BenchmarkRead compares the CPU of a cached read of 50 transports with that of a bare handler that sends the same bytes,
// and which for a signed read also checks the signature. The two take turns in this process, with the client in another.
// The rate limiter, the metrics and the mirror are all on.
func BenchmarkRead(b *testing.B) {
	for _, store := range []string{"memory", "redis"} {
		for _, kind := range []string{"public", "signed"} {
			for _, clients := range []int{1, 16} {
				b.Run(fmt.Sprintf("%s/%s/clients=%d", store, kind, clients), func(b *testing.B) {
					args := []string{"-rate", "1e9", "-burst", "1000000", "-mirror-interval", "1s"}
					if store == "redis" {
						args = append(args, "-redis", edgetest.StartRedis(b).URL())
					}
					compareReads(b, start(b, args...), kind == "signed", clients)
				})
			}
		}
	}
}

func compareReads(b *testing.B, in *instance, signed bool, clients int) {
	star := edgetest.Star(0, 50)
	for i := range star {
		star[i] = edgetest.WithLatency(star[i], int64(20_001+i))
	}
	in.register(0, star...)
	path := "/v3/transports/edge:" + key(0)
	bare := httptest.NewServer(bareHandler(in.get(path).Body, signed))
	defer bare.Close()
	if signed {
		path = "/transports/edge:" + key(0)
	}

	send := startClient(b)
	var ours, theirs time.Duration
	var nonce uint64
	for b.Loop() {
		theirs += send(batch{bare.Listener.Addr().String(), path, signed, clients, nonce})
		ours += send(batch{in.Addr(), path, signed, clients, nonce})
		nonce += requestsPerClient
	}
	requests := int(nonce) * clients
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(ours)/float64(requests), "cpu-ns/read")
	b.ReportMetric(float64(theirs)/float64(requests), "bare-cpu-ns/read")
	b.ReportMetric(float64(ours)/float64(theirs), "ratio")
}

func bareHandler(body []byte, signed bool) http.HandlerFunc {
	length := strconv.Itoa(len(body))
	return func(w http.ResponseWriter, r *http.Request) {
		if signed {
			key, _ := transport.ParseKey(r.Header.Get("Sw-Public"))
			nonce, _ := strconv.ParseUint(r.Header.Get("Sw-Nonce"), 10, 64)
			signature, _ := transport.ParseSignature(r.Header.Get("Sw-Sig"))
			if !signature.Verify(key, transport.RequestDigest(nil, nonce)) {
				w.WriteHeader(http.StatusUnauthorized)
			}
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", length)
		_, _ = w.Write(body)
	}
}

// batch asks each of several clients, on a connection of its own, for requestsPerClient requests.
type batch struct {
	Addr, Path string
	Signed     bool
	Clients    int
	FirstNonce uint64
}

// startClient returns a function that has a batch sent, and reports the CPU that this process used meanwhile.
func startClient(b *testing.B) func(batch) time.Duration {
	child := exec.Command(edgetest.Must(os.Executable()))
	child.Env, child.Stderr = append(os.Environ(), clientEnv+"=1"), os.Stderr
	orders, replies := edgetest.Must(child.StdinPipe()), edgetest.Must(child.StdoutPipe())
	edgetest.Equal(b, "starting the client", child.Start(), nil)
	b.Cleanup(func() {
		orders.Close()
		edgetest.Equal(b, "the client's end", child.Wait(), nil)
	})
	return func(order batch) time.Duration {
		before := cpuTime()
		edgetest.Must(orders.Write(edgetest.Must(json.Marshal(order))))
		edgetest.Must(io.ReadFull(replies, make([]byte, 1)))
		return cpuTime() - before
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func runClient() {
	conns := map[string][]*bufio.ReadWriter{}
	for orders := json.NewDecoder(os.Stdin); ; fmt.Println() {
		var order batch
		if orders.Decode(&order) != nil {
			return
		}
		for len(conns[order.Addr]) < order.Clients {
			conn := edgetest.Must(net.Dial("tcp", order.Addr))
			conns[order.Addr] = append(conns[order.Addr], bufio.NewReadWriter(bufio.NewReaderSize(conn, 1<<16), bufio.NewWriter(conn)))
		}
		requests := make([][]*http.Request, order.Clients)
		for i := range requests {
			requests[i] = prepare(order, edgetest.Visor(1000+i))
		}
		var all sync.WaitGroup
		for i, conn := range conns[order.Addr] {
			all.Go(func() {
				for _, request := range requests[i] {
					roundTrip(conn, request)
				}
			})
		}
		all.Wait()
	}
}

func prepare(order batch, reader *transport.Signer) []*http.Request {
	requests := make([]*http.Request, requestsPerClient)
	for i := range requests {
		requests[i] = edgetest.Must(http.NewRequest(http.MethodGet, "http://"+order.Addr+order.Path, nil))
		if order.Signed {
			requests[i].Header = client.Sign(reader, order.FirstNonce+uint64(i), nil)
		}
	}
	return requests
}

func roundTrip(conn *bufio.ReadWriter, request *http.Request) {
	if err := errors.Join(request.Write(conn), conn.Flush()); err != nil {
		panic(err)
	}
	response := edgetest.Must(http.ReadResponse(conn.Reader, request))
	defer response.Body.Close()
	if edgetest.Must(io.Copy(io.Discard, response.Body)); response.StatusCode != http.StatusOK {
		panic(response.Status)
	}
}
