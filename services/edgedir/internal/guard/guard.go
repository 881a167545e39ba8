// Package guard sees that no signature is used twice, even one that the store could not be told of, or has since lost.
package guard

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

const (
	// generation is the least number of recent signatures that are remembered here, and half of the most.
	generation = 1 << 17
	// maxOwed bounds the signatures that wait for the store.
	maxOwed = 1 << 16
	// retryEvery is short, because until the store has a signature the other instances would accept it.
	retryEvery = 20 * time.Millisecond
)

// Guard stands between the API and the store's nonces. It is safe for concurrent use.
type Guard struct {
	nonces    store.Nonces
	disk      disk
	log       *slog.Logger
	complaint rate.Sometimes
	// strangers paces the new keys that requests which are not served can add to the store.
	strangers *rate.Limiter
	// These wake Run.
	newOwed, newKey chan struct{}

	mu            sync.Mutex
	known         map[transport.Key]bool // the keys that have had a nonce; false if only the folder has been told
	recent, older map[store.Fingerprint]bool
	owed          map[store.Fingerprint]store.Request
}

// Open returns a guard that goes on from what earlier ones kept in the folder dir.
// With no folder, or one that cannot be written, it gives no key the nonce 0, and a restart forgets what the store is owed.
func Open(nonces store.Nonces, dir string, log *slog.Logger) (*Guard, error) {
	g := &Guard{
		nonces: nonces, disk: disk(dir), log: log,
		complaint: rate.Sometimes{Interval: time.Hour},
		strangers: rate.NewLimiter(1, 1000),
		newOwed:   make(chan struct{}, 1),
		newKey:    make(chan struct{}, 1),
		known:     map[transport.Key]bool{},
		recent:    map[store.Fingerprint]bool{},
		owed:      map[store.Fingerprint]store.Request{},
	}
	keys, owed, err := g.disk.load()
	for _, key := range keys {
		g.known[key] = true
	}
	for _, request := range owed {
		g.owed[request.Fingerprint] = request
	}
	return g, err
}

// Nonce returns the nonce that a key must sign next.
func (g *Guard) Nonce(ctx context.Context, key transport.Key) (uint64, error) {
	var first uint64
	if g.knows(key) {
		first = store.Leap()
	}
	return g.nonces.Nonce(ctx, key, first)
}

// Spend is the store's Spend. Whatever it returns, the signature is used up.
func (g *Guard) Spend(ctx context.Context, request store.Request) error {
	if request.Use != store.Witness && g.hasSeen(request.Fingerprint) {
		request.Use = store.Refuse
	}
	err := g.tell(ctx, request)
	g.Note(request.Fingerprint)
	if errors.Is(err, store.ErrUnavailable) {
		g.owe(request)
	}
	return err
}

// Wants reports whether a key's signature on a request that is not served should be verified and spent, or only noted.
// Such requests escape the rate limit, and anyone can make up keys.
func (g *Guard) Wants(key transport.Key) bool { return g.knows(key) || g.strangers.Allow() }

// Note has this guard refuse a signature for as long as it is among the recent ones. It need not be a valid one.
func (g *Guard) Note(fingerprint store.Fingerprint) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.recent) == generation {
		g.recent, g.older = map[store.Fingerprint]bool{}, g.recent
	}
	g.recent[fingerprint] = true
}

func (g *Guard) hasSeen(fingerprint store.Fingerprint) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	_, owed := g.owed[fingerprint]
	return owed || g.recent[fingerprint] || g.older[fingerprint]
}

func (g *Guard) knows(key transport.Key) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.known[key]
}

// tell passes a request on. A key's nonce starts at 0 only once: to start there again, after the store has lost it,
// would revive every signature that the key has made.
func (g *Guard) tell(ctx context.Context, request store.Request) error {
	g.mu.Lock()
	known, listed := g.known[request.Signer]
	g.mu.Unlock()
	if !listed && g.kept(g.disk.addKey(request.Signer)) {
		listed = true
		signal(g.newKey)
	}
	if known || !listed {
		request.First = store.Leap()
	}
	err := g.nonces.Spend(ctx, request)
	if stored := !errors.Is(err, store.ErrUnavailable); !known && (stored || listed) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.known[request.Signer] = g.known[request.Signer] || stored
	}
	return err
}

// kept reports whether a write to the folder worked.
func (g *Guard) kept(err error) bool {
	if err != nil && !errors.Is(err, errNoFolder) {
		g.complaint.Do(func() { g.log.Warn("the -state folder cannot be written", "error", err) })
	}
	return err == nil
}

func (g *Guard) owe(request store.Request) {
	request.Use = store.Witness
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.owed) == maxOwed {
		return
	}
	g.owed[request.Fingerprint] = request
	g.kept(g.disk.addOwed(request))
	signal(g.newOwed)
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// Run tells the store of the signatures that it missed, as soon as it answers, and syncs the folder, until ctx ends.
func (g *Guard) Run(ctx context.Context) {
	for {
		var retry <-chan time.Time
		wake := g.newOwed
		if !g.settle(ctx) {
			retry, wake = time.After(retryEvery), nil
		}
		select {
		case <-ctx.Done():
			return
		case <-g.newKey:
			g.kept(g.disk.syncKeys())
		case <-wake:
		case <-retry:
		}
	}
}

// settle reports whether nothing is left to tell.
func (g *Guard) settle(ctx context.Context) bool {
	for {
		request, ok := g.anyOwed()
		if !ok {
			return true
		}
		if err := g.tell(ctx, request); errors.Is(err, store.ErrUnavailable) {
			return false
		}
		g.Note(request.Fingerprint)
		g.disk.removeOwed(request)
		g.mu.Lock()
		delete(g.owed, request.Fingerprint)
		g.mu.Unlock()
	}
}

func (g *Guard) anyOwed() (store.Request, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, request := range g.owed {
		return request, true
	}
	return store.Request{}, false
}
