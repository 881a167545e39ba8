// Command tcpwatch reads the statistics of every TCP socket in every network namespace of a Linux host,
// and ships them in batches. README.md is its manual.
package main

import "os"

// Exit codes.
const (
	exitFailed = 1 // it could not start, or rows were lost
	exitUsage  = 2
)

func main() { os.Exit(run(os.Args[1:])) }
