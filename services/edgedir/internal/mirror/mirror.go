// Package mirror republishes each edge's list of transports, off the request path, whenever it changes or a member lapses.
package mirror

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

const (
	// resyncInterval is how often every known edge is looked at, for what an instance that has gone left undone.
	resyncInterval = time.Hour
	// resyncPerRound keeps that from delaying fresh changes.
	resyncPerRound = 256
	// expirySlack covers store.Record.Expires being early.
	expirySlack = time.Second
	// dhtValueLimit is the largest value that Skywire's DHT nodes accepted.
	dhtValueLimit = 64 << 10
)

// Source is the part of a store that the mirror reads.
type Source interface {
	Edge(ctx context.Context, edge transport.Key) ([]store.Record, error)
	KnownEdges(ctx context.Context) ([]transport.Key, error)
}

// Sink is where lists are published. Mirror and Delete report whether they changed anything.
type Sink interface {
	// Prepare comes before each series of the other calls, which wait until it succeeds.
	Prepare(ctx context.Context) error
	// Mirror publishes value, which it must not keep, under a sequence number of at least seq.
	Mirror(ctx context.Context, subject transport.Key, value []byte, seq uint64) (bool, error)
	Delete(ctx context.Context, subject transport.Key) (bool, error)
}

// Mirror keeps a sink in step with a source. It works in rounds, so many changes to an edge cost one publication.
type Mirror struct {
	source    Source
	sink      Sink
	log       *slog.Logger
	outcomes  *prometheus.CounterVec
	oversized prometheus.Counter

	mu sync.Mutex
	// due holds when to look at each edge next. The zero time means in the next round.
	due map[transport.Key]time.Time

	// Only rounds use these.
	backlog    []transport.Key
	nextResync time.Time
	failing    bool
	value      []byte
}

// New returns a mirror that does nothing until Run.
func New(source Source, sink Sink, log *slog.Logger, metrics prometheus.Registerer) *Mirror {
	return &Mirror{
		source: source, sink: sink, log: log,
		due: map[transport.Key]time.Time{},
		outcomes: promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "edgedir_mirror_checks_total",
			Help: "Edges that the mirror looked at, by outcome: published, deleted, unchanged or failed.",
		}, []string{"outcome"}),
		oversized: promauto.With(metrics).NewCounter(prometheus.CounterOpts{
			Name: "edgedir_mirror_oversized_total",
			Help: "Published lists over 64 KiB, which DHT nodes may refuse.",
		}),
	}
}

// Changed has the edges published in the next round.
func (m *Mirror) Changed(edges []transport.Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, edge := range edges {
		m.due[edge] = time.Time{}
	}
}

// Renewed makes sure that the edges are watched for expiry, though it may be another instance that published them.
func (m *Mirror) Renewed(edges []transport.Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, edge := range edges {
		if _, watched := m.due[edge]; !watched {
			m.due[edge] = time.Time{}
		}
	}
}

// Run does a round every interval, until ctx ends.
func (m *Mirror) Run(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		err := m.round(ctx)
		if ctx.Err() != nil {
			return
		}
		m.report(err)
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// Flush publishes what is due. It is for shutting down, once Run has returned.
func (m *Mirror) Flush(ctx context.Context) error { return m.checkAll(ctx, m.takeDue()) }

func (m *Mirror) report(err error) {
	switch {
	case err != nil && !m.failing:
		m.log.Warn("the mirror is behind, and will keep trying", "error", err)
	case err == nil && m.failing:
		m.log.Info("the mirror has caught up")
	}
	m.failing = err != nil
}

func (m *Mirror) round(ctx context.Context) error {
	var resyncErr error
	if now := time.Now(); len(m.backlog) == 0 && !now.Before(m.nextResync) {
		if m.backlog, resyncErr = m.source.KnownEdges(ctx); resyncErr == nil {
			m.nextResync = now.Add(resyncInterval)
		}
	}
	n := min(len(m.backlog), resyncPerRound)
	m.Changed(m.backlog[:n])
	m.backlog = m.backlog[n:]
	return cmp.Or(m.checkAll(ctx, m.takeDue()), resyncErr)
}

func (m *Mirror) takeDue() []transport.Key {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	var edges []transport.Key
	for edge, at := range m.due {
		if !at.After(now) {
			edges = append(edges, edge)
			delete(m.due, edge)
		}
	}
	return edges
}

// checkAll returns the first failure. Whatever it did not finish is due again in the next round.
func (m *Mirror) checkAll(ctx context.Context, edges []transport.Key) error {
	if err := m.sink.Prepare(ctx); err != nil {
		m.Changed(edges)
		return err
	}
	var first error
	for i, edge := range edges {
		err := m.check(ctx, edge)
		if err == nil {
			continue
		}
		m.outcomes.WithLabelValues("failed").Inc()
		if ctx.Err() != nil || errors.Is(err, store.ErrUnavailable) {
			m.Changed(edges[i:])
			return err
		}
		m.Changed(edges[i : i+1])
		first = cmp.Or(first, err)
	}
	return first
}

// check brings one edge up to date. Only a list that was read, and is empty, is deleted.
func (m *Mirror) check(ctx context.Context, edge transport.Key) error {
	records, err := m.source.Edge(ctx, edge)
	if err != nil {
		return err
	}
	outcome, err := m.publish(ctx, edge, records)
	if err != nil {
		return err
	}
	m.outcomes.WithLabelValues(outcome).Inc()
	switch {
	case outcome != unchanged:
		// This may have overwritten a newer list from another instance. If every writer looks again, the last one mends it.
		m.Changed([]transport.Key{edge})
	case len(records) > 0:
		m.watch(edge, store.FirstExpiry(records, time.Now().Add(resyncInterval)).Add(expirySlack))
	}
	return nil
}

const unchanged = "unchanged"

func (m *Mirror) publish(ctx context.Context, edge transport.Key, records []store.Record) (outcome string, err error) {
	if len(records) == 0 {
		if deleted, err := m.sink.Delete(ctx, edge); !deleted {
			return unchanged, err
		}
		return "deleted", nil
	}
	m.value = transport.AppendArray(m.value[:0], records, (*store.Record).AppendWithoutLatency)
	if written, err := m.sink.Mirror(ctx, edge, m.value, uint64(time.Now().UnixNano())); !written {
		return unchanged, err
	}
	if len(m.value) > dhtValueLimit {
		m.oversized.Inc()
	}
	return "published", nil
}

// watch has an edge looked at again at the given time, unless it changed while it was being checked.
func (m *Mirror) watch(edge transport.Key, at time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, changed := m.due[edge]; !changed {
		m.due[edge] = at
	}
}
