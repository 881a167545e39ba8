package main

import (
	"io"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// stall is far longer than a busy machine keeps a thread waiting.
const stall = 300 * time.Millisecond

var requests atomic.Int64

// every calls f in the background at each n'th request.
func every(n int64, f func()) {
	if requests.Add(1)%n == n/2 {
		go f()
	}
}

var (
	mu   sync.Mutex
	hits int
)

func sleeperHoldsLock() func() {
	return func() {
		every(400, reload)
		count()
	}
}

func count() {
	mu.Lock()
	defer mu.Unlock()
	hits++
}

func reload() {
	mu.Lock()
	defer mu.Unlock()
	fetchConfig()
}

func fetchConfig() { time.Sleep(stall) }

func fullChannel() func() {
	events := make(chan int64, 4)
	go drain(events)
	return func() { events <- requests.Add(1) }
}

func drain(events chan int64) {
	for n := range events {
		if n%400 == 200 {
			time.Sleep(stall)
		}
	}
}

type node struct{ next *node }

var (
	chain   *node
	garbage atomic.Pointer[[]*node]
)

func collectorAssists() func() {
	debug.SetGCPercent(10)
	for range 500_000 {
		chain = &node{chain}
	}
	return func() { render() }
}

func render() {
	rows := make([]*node, 8<<10)
	garbage.Store(&rows)
}

func tooFewProcessors() func() {
	runtime.GOMAXPROCS(1)
	return func() {
		every(400, func() {
			for range 8 {
				go crunch()
			}
		})
	}
}

func crunch() {
	for n, start := 0, time.Now(); n%1e5 != 0 || time.Since(start) < stall; n++ {
	}
}

func slowDependency() func() {
	return func() { fetchPrice(requests.Add(1)%100 == 50) }
}

// fetchPrice asks the load, which is the back end too.
func fetchPrice(slow bool) {
	address, _ := os.ReadFile(os.Getenv("ADDRESS") + ".backend")
	if reply, err := http.Get("http://" + string(address) + "/?slow=" + strconv.FormatBool(slow)); err == nil {
		io.Copy(io.Discard, reply.Body)
		reply.Body.Close()
	}
}
