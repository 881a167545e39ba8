// Visitors is a small web server that greets each visitor by number. Its handler
// is slow in ordinary ways, on purpose, for hone to find and fix.
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http"
	"regexp"
	"sync"
	"time"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "listen on this `address`")
	flag.Parse()

	mux := http.NewServeMux()
	mux.Handle("GET /hi", new(greeter))
	server := &http.Server{Addr: *addr, Handler: mux, ReadHeaderTimeout: 5 * time.Second}
	log.Printf("try http://%s/hi?color=teal", *addr)
	log.Fatal(server.ListenAndServe())
}

// A greeter welcomes visitors in the color that they ask for.
type greeter struct {
	mu       sync.Mutex
	visitors int64
}

func (g *greeter) nextVisitor() int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.visitors++
	return g.visitors
}

func (g *greeter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	color := r.FormValue("color")
	if ok, _ := regexp.MatchString(`^\w*$`, color); !ok {
		http.Error(w, "a color is one word", http.StatusBadRequest)
		return
	}
	number := g.nextVisitor()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Write([]byte("<h1 style='color: " + color + "'>Hello!</h1>You are visitor " + fmt.Sprint(number) + "."))
}
