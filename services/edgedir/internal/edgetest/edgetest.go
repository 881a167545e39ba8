// Package edgetest holds what edgedir's tests share: made-up visors, and Redis servers on loopback.
package edgetest

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

// Patience is how long a test waits for what should take a moment.
const Patience = time.Minute

// visors spares deriving a key twice, which is slow under the race detector.
var visors sync.Map

// Visor returns the nth made-up visor.
func Visor(n int) *transport.Signer {
	signer, known := visors.Load(n)
	if !known {
		signer = transport.SeededSigner("visor " + strconv.Itoa(n))
		visors.Store(n, signer)
	}
	return signer.(*transport.Signer)
}

// Link returns a transport between two made-up visors, as it is registered.
func Link(a, b int, typ string) transport.SignedEntry {
	return transport.SignedEntry{Entry: transport.NewEntry(Visor(a).Key(), Visor(b).Key(), typ, "automatic")}
}

// Star returns n direct transports from a hub to the visors that follow it.
func Star(hub, n int) []transport.SignedEntry {
	entries := make([]transport.SignedEntry, n)
	for i := range entries {
		entries[i] = Link(hub, hub+1+i, transport.STCPR)
	}
	return entries
}

// WithLatency returns the entry with an average latency in microseconds.
func WithLatency(entry transport.SignedEntry, avg int64) transport.SignedEntry {
	entry.Latency = transport.Latency{Min: avg - 1, Max: avg + 1, Avg: avg}
	return entry
}

// Registration returns a visor's registration of entries, made now.
func Registration(visor int, entries ...transport.SignedEntry) store.Registration {
	return store.Registration{Heartbeat: store.Heartbeat{Visor: Visor(visor).Key(), At: time.Now()}, Entries: entries}
}

// Must returns value, and panics on an error that would make the rest of a test meaningless.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Equal reports a difference.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// Eventually polls until done reports true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
