// Command load sends 800 requests to the server at the address in the file $ADDRESS, and is its back end.
// If the machine stalls meanwhile, it makes the file $ADDRESS.stalled.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

func main() {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("slow") == "true" {
			time.Sleep(300 * time.Millisecond)
		}
		fmt.Fprintln(w, "42")
	}))
	os.WriteFile(os.Getenv("ADDRESS")+".backend", []byte(backend.Listener.Addr().String()), 0o666)
	var address []byte
	for start := time.Now(); len(address) == 0 && time.Since(start) < time.Minute; time.Sleep(10 * time.Millisecond) {
		address, _ = os.ReadFile(os.Getenv("ADDRESS"))
	}
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			client := http.Client{Transport: new(http.Transport)}
			for range 100 {
				reply, err := client.Get("http://" + string(address))
				if err != nil {
					log.Fatal(err)
				}
				io.Copy(io.Discard, reply.Body)
				reply.Body.Close()
				time.Sleep(10 * time.Millisecond)
			}
		})
	}
	var done atomic.Bool
	go func() { clients.Wait(); done.Store(true) }()
	for last := time.Now(); !done.Load(); last = time.Now() {
		if time.Sleep(10 * time.Millisecond); time.Since(last) > 100*time.Millisecond {
			os.WriteFile(os.Getenv("ADDRESS")+".stalled", nil, 0o666)
		}
	}
}
