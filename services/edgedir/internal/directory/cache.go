package directory

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
	"github.com/hone/hone/services/internal/pool"
)

// List is the transports of an edge, sorted by id.
type List struct {
	Records []store.Record
	// JSON is the array of their entries, and a newline.
	JSON []byte
}

func (l List) bytes() int { return cap(l.JSON) + cap(l.Records)*int(unsafe.Sizeof(store.Record{})) }

const usualEntrySize = 256

var scratch = pool.New(func() *[]byte { return new([]byte) })

// encode returns records as JSON, in a slice with no room to spare.
func encode(records []store.Record) []byte {
	buf := scratch.Get()
	defer scratch.Put(buf)
	*buf = slices.Grow((*buf)[:0], len(records)*usualEntrySize)
	*buf = append(transport.AppendArray(*buf, records, (*store.Record).AppendWithLatency), '\n')
	return bytes.Clone(*buf)
}

// edgeCache holds encoded lists, and evicts the least recently used.
//
// A slot enters the cache before the store is read for it. So readers of one edge share one read, and a write that drops
// the slot also disowns a read that is still under way, whose answer may be older than the write.
type edgeCache struct {
	store        store.Store
	ttl          time.Duration
	maxBytes     int
	hits, misses prometheus.Counter

	mu    sync.Mutex
	slots *simplelru.LRU[transport.Key, *slot]
	bytes int
}

type slot struct {
	read sync.Once
	list List
	err  error

	// These are guarded by the cache's mutex, and are zero until the list is kept.
	expires time.Time
	bytes   int
}

func newEdgeCache(cfg Config) (*edgeCache, error) {
	reads := promauto.With(cfg.Metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "edgedir_cache_reads_total",
		Help: "Reads of an edge's list, by result: hit or miss.",
	}, []string{"result"})
	c := &edgeCache{
		store: cfg.Store, ttl: cfg.CacheTTL, maxBytes: cfg.CacheBytes,
		hits: reads.WithLabelValues("hit"), misses: reads.WithLabelValues("miss"),
	}
	var err error
	c.slots, err = simplelru.NewLRU(cfg.CacheEdges, func(_ transport.Key, s *slot) { c.bytes -= s.bytes })
	return c, err
}

func (c *edgeCache) get(ctx context.Context, edge transport.Key) (List, error) {
	s := c.slot(edge)
	// Others may wait for this read, so it must outlive its caller. The store has a timeout of its own.
	s.read.Do(func() { c.fill(context.WithoutCancel(ctx), edge, s) })
	return s.list, s.err
}

func (c *edgeCache) slot(edge transport.Key) *slot {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s, ok := c.slots.Get(edge); ok && (s.expires.IsZero() || time.Now().Before(s.expires)) {
		c.hits.Inc()
		return s
	}
	c.misses.Inc()
	c.slots.Remove(edge)
	s := new(slot)
	c.slots.Add(edge, s)
	return s
}

func (c *edgeCache) fill(ctx context.Context, edge transport.Key, s *slot) {
	limit := time.Now().Add(c.ttl)
	records, err := c.store.EdgeWithLatency(ctx, edge)
	if err == nil || errors.Is(err, store.ErrNoLatency) {
		s.list = List{Records: records, JSON: encode(records)}
	} else {
		s.err = err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if current, _ := c.slots.Peek(edge); current != s {
		return
	}
	if err != nil || s.list.bytes() > c.maxBytes { // a list without its latency is served, but never kept
		c.slots.Remove(edge)
		return
	}
	s.expires, s.bytes = store.FirstExpiry(records, limit), s.list.bytes()
	for c.bytes += s.bytes; c.bytes > c.maxBytes; {
		c.slots.RemoveOldest()
	}
}

func (c *edgeCache) drop(edges []transport.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, edge := range edges {
		c.slots.Remove(edge)
	}
}
