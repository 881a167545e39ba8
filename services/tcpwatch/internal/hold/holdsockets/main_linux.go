// Command holdsockets opens established loopback TCP sockets, prints "ready", holds them for a while, and exits.
package main

import (
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/hone/hone/services/tcpwatch/internal/hold"
)

func main() {
	hold.ServeIfChild()
	var load hold.Load
	flag.IntVar(&load.Sockets, "n", 1000, "sockets to hold; both ends of a connection count")
	flag.BoolVar(&load.IPv6, "6", false, "use ::1")
	flag.BoolVar(&load.Distinct, "distinct", false, "give each IPv4 client its own 127.x address")
	period := flag.Duration("for", time.Minute, "how long to hold them")
	flag.Parse()
	release, err := hold.Start(load)
	if err != nil {
		log.Fatal(err)
	}
	defer release()
	fmt.Println("ready")
	time.Sleep(*period)
}
