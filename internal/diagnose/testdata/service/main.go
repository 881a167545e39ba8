// Command service is a server with the faults that its arguments name. It writes its address to the file $ADDRESS.
package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
)

// A fault starts what it needs, and returns what each request does.
var faults = map[string]func() func(){
	"lock": sleeperHoldsLock, "channel": fullChannel, "gc": collectorAssists, "processors": tooFewProcessors, "dependency": slowDependency,
	"map": growingMap, "pinned": pinnedArrays, "ticker": forgottenTicker, "timer": forgottenTimer, "table": steadyTable,
	"local": localCache, "poller": endlessPoller, "bodies": unclosedBodies,
}

func main() {
	var work []func()
	for _, name := range os.Args[1:] {
		work = append(work, faults[name]())
	}
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		for _, do := range work {
			do()
		}
		fmt.Fprintln(w, "ok")
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	os.WriteFile(os.Getenv("ADDRESS"), []byte(listener.Addr().String()), 0o666)
	http.Serve(listener, nil)
}
