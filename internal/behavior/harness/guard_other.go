//go:build go1.21 && !(linux && (amd64 || arm64))

package harness

import (
	"errors"
	"runtime"
	"time"
)

// Guarded reports whether calls can be kept from the outside world on this system.
const Guarded = false

// GuardBenchmarks fails: there is no guard for this system.
func GuardBenchmarks() error { return isolate() }

func isolate() error {
	return errors.New("there is no guard for " + runtime.GOOS + "/" + runtime.GOARCH)
}

func takeStdout() string { return "" }

func cpuTime() time.Duration { return 0 }

func takeStderr() string { return "" }

func openFiles() []uintptr { return nil }

func trapSyncs() bool { return false }
