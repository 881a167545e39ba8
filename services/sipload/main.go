// Sipload is a SIP load tester that runs SIPp's scenarios with SIPp's command line.
//
// Usage:
//
//	sipload [flags] [host[:port]]
//
// Run sipload -h for the flags.
package main

import (
	"os"

	"github.com/hone/hone/services/sipload/internal/app"
)

func main() { os.Exit(app.Main(os.Args[1:])) }
