//go:build !linux

package main

import (
	"fmt"
	"os"
	"runtime"
)

func run([]string) int {
	fmt.Fprintf(os.Stderr, "tcpwatch needs Linux: it reads sockets through netlink, which %s does not have\n", runtime.GOOS)
	return exitFailed
}
