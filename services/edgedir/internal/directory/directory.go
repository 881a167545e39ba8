// Package directory puts caches in front of a store, and keeps them and the mirror in step with writes.
package directory

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

const (
	allMaxAge             = 30 * time.Second
	visorUptimeMaxAge     = 5 * time.Minute
	transportUptimeMaxAge = 30 * time.Second
)

// Observer hears of writes. It must not block.
type Observer interface {
	// Changed reports edges whose list may have changed.
	Changed(edges []transport.Key)
	// Renewed reports edges whose transports were registered, with or without a change.
	Renewed(edges []transport.Key)
}

type nobody struct{}

func (nobody) Changed([]transport.Key) {}
func (nobody) Renewed([]transport.Key) {}

// Config describes a directory.
type Config struct {
	Store store.Store
	// Observer may be nil.
	Observer Observer
	// CacheEdges and CacheBytes bound the edge cache. CacheTTL is how long it may hide another instance's write.
	CacheEdges, CacheBytes int
	CacheTTL               time.Duration
	// Metrics may be nil.
	Metrics prometheus.Registerer
}

// Directory reads and writes transports. What it returns is shared, and must not be changed.
type Directory struct {
	store    store.Store
	observer Observer
	cache    *edgeCache

	writes  atomic.Uint64
	all     *snapshot[*Census]
	uptimes [2]*snapshot[*Uptimes]
}

// New returns a directory.
func New(cfg Config) (*Directory, error) {
	cache, err := newEdgeCache(cfg)
	if err != nil {
		return nil, err
	}
	d := &Directory{store: cfg.Store, observer: cfg.Observer, cache: cache}
	if d.observer == nil {
		d.observer = nobody{}
	}
	d.all = &snapshot[*Census]{maxAge: allMaxAge, writes: &d.writes, take: d.takeCensus}
	d.uptimes[store.Visors] = d.uptimeSnapshot(store.Visors, visorUptimeMaxAge)
	d.uptimes[store.Transports] = d.uptimeSnapshot(store.Transports, transportUptimeMaxAge)
	return d, nil
}

// Register stores a registration.
func (d *Directory) Register(ctx context.Context, r store.Registration) error {
	touched := make([]transport.Key, 0, len(r.Entries)+1)
	for i := range r.Entries {
		touched = addEdges(touched, &r.Entries[i].Entry)
	}
	changed, err := d.store.Register(ctx, r)
	d.wrote(touched)
	if err != nil {
		changed = touched // any part of it may have been written
	}
	d.observer.Changed(changed)
	d.observer.Renewed(touched)
	return err
}

// Delete removes transports.
func (d *Directory) Delete(ctx context.Context, records []store.Record) error {
	var touched []transport.Key
	for i := range records {
		touched = addEdges(touched, &records[i].Entry)
	}
	err := d.store.Delete(ctx, records)
	d.wrote(touched)
	d.observer.Changed(touched)
	return err
}

// addEdges leaves out most repeats of the caller, who is an edge of every entry in a request.
func addEdges(edges []transport.Key, entry *transport.Entry) []transport.Key {
	for _, edge := range entry.Edges {
		if !slices.Contains(edges[:min(len(edges), 2)], edge) {
			edges = append(edges, edge)
		}
	}
	return edges
}

// wrote must follow a write, even one that failed, and precede its answer.
func (d *Directory) wrote(edges []transport.Key) {
	d.cache.drop(edges)
	d.writes.Add(1)
}

// Heartbeat records that a visor is up.
func (d *Directory) Heartbeat(ctx context.Context, beat store.Heartbeat) error {
	defer d.wrote(nil)
	return d.store.Heartbeat(ctx, beat)
}

// Find returns the transports among ids, with their latency if that can be read.
func (d *Directory) Find(ctx context.Context, ids ...transport.ID) ([]store.Record, error) {
	records, err := d.store.Find(ctx, ids)
	if errors.Is(err, store.ErrNoLatency) {
		return records, nil
	}
	return records, err
}

// Edge returns the transports that touch an edge, with their latency if that can be read.
func (d *Directory) Edge(ctx context.Context, edge transport.Key) (List, error) {
	return d.cache.get(ctx, edge)
}

// All returns a recent census.
func (d *Directory) All(ctx context.Context) (*Census, error) { return d.all.get(ctx) }

func (d *Directory) takeCensus(ctx context.Context) (*Census, error) {
	records, err := d.store.All(ctx)
	if err != nil {
		return nil, err
	}
	return newCensus(records), nil
}

// Uptimes is the uptime of every visor or every transport, as it was at one time.
type Uptimes struct {
	At   time.Time
	Rows []store.Uptime
}

func (u *Uptimes) size() int { return len(u.Rows) * store.Days }

func (u *Uptimes) lapses(limit time.Time) time.Time { return limit }

// Uptimes returns recent uptimes of a kind.
func (d *Directory) Uptimes(ctx context.Context, kind store.Kind) (*Uptimes, error) {
	return d.uptimes[kind].get(ctx)
}

func (d *Directory) uptimeSnapshot(kind store.Kind, maxAge time.Duration) *snapshot[*Uptimes] {
	return &snapshot[*Uptimes]{maxAge: maxAge, writes: &d.writes, take: func(ctx context.Context) (*Uptimes, error) {
		now := time.Now()
		rows, err := d.store.Uptimes(ctx, kind, now)
		return &Uptimes{At: now, Rows: rows}, err
	}}
}
