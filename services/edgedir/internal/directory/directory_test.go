package directory

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/store/memstore"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

const (
	entryTTL = time.Minute
	cacheTTL = 5 * time.Second
)

var hub = edgetest.Visor(0).Key()

// fixture is a directory over a store whose reads are counted, and can be held up or made to fail.
type fixture struct {
	*memstore.Store
	t     *testing.T
	dir   *Directory
	reads atomic.Int32
	hold  chan struct{}
	fault error
}

func (f *fixture) finish(records []store.Record, _ error) ([]store.Record, error) {
	if f.reads.Add(1) == 1 && f.hold != nil {
		<-f.hold
	}
	return records, f.fault
}

func (f *fixture) EdgeWithLatency(ctx context.Context, edge transport.Key) ([]store.Record, error) {
	if f.fault != nil {
		return f.finish(f.Edge(ctx, edge))
	}
	return f.finish(f.Store.EdgeWithLatency(ctx, edge))
}

func (f *fixture) All(ctx context.Context) ([]store.Record, error) { return f.finish(f.Store.All(ctx)) }

func (f *fixture) Register(ctx context.Context, r store.Registration) ([]transport.Key, error) {
	return edgetest.Must(f.Store.Register(ctx, r)), f.fault
}

func (f *fixture) register(entries ...transport.SignedEntry) {
	edgetest.Equal(f.t, "registering", f.dir.Register(f.t.Context(), edgetest.Registration(0, entries...)), f.fault)
}

func (f *fixture) list(edge transport.Key) List {
	return edgetest.Must(f.dir.Edge(f.t.Context(), edge))
}

func (f *fixture) listed() int { return len(f.list(hub).Records) }

func (f *fixture) counted() int { return len(edgetest.Must(f.dir.All(f.t.Context())).Records) }

func withFixture(t *testing.T, name string, test func(*testing.T, *fixture)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			f := &fixture{Store: memstore.New(entryTTL), t: t}
			f.dir = edgetest.Must(New(Config{Store: f, CacheEdges: 4, CacheBytes: 8000, CacheTTL: cacheTTL}))
			test(t, f)
		})
	})
}

// TestFreshness covers what the edge cache and a small census both promise.
func TestFreshness(t *testing.T) {
	star := edgetest.Star(0, 2)
	for name, c := range map[string]struct {
		count  func(*fixture) int
		maxAge time.Duration
	}{"edge": {(*fixture).listed, cacheTTL}, "census": {(*fixture).counted, allMaxAge}} {
		withFixture(t, name+" follows own writes", func(t *testing.T, f *fixture) {
			edgetest.Equal(t, "at first", c.count(f), 0)
			f.register(star[0])
			edgetest.Equal(t, "registered", c.count(f), 1)
			edgetest.Equal(t, "deleting", f.dir.Delete(t.Context(), []store.Record{{Entry: star[0].Entry}}), nil)
			edgetest.Equal(t, "deleted", c.count(f), 0)
			f.fault = store.ErrUnavailable
			f.register(star...)
			f.fault = nil
			edgetest.Equal(t, "written though it failed", c.count(f), 2)
		})
		withFixture(t, name+" follows others' writes late", func(t *testing.T, f *fixture) {
			c.count(f)
			edgetest.Must(f.Store.Register(t.Context(), edgetest.Registration(0, star...)))
			time.Sleep(c.maxAge - 1)
			edgetest.Equal(t, "before", c.count(f), 0)
			time.Sleep(time.Nanosecond)
			edgetest.Equal(t, "after", c.count(f), 2)
		})
		withFixture(t, name+" follows expiry", func(t *testing.T, f *fixture) {
			f.register(star...)
			time.Sleep(entryTTL - time.Second)
			edgetest.Equal(t, "before", c.count(f), 2)
			time.Sleep(time.Second)
			edgetest.Equal(t, "after", c.count(f), 0)
		})
		withFixture(t, name+" disowns a read older than a write", func(t *testing.T, f *fixture) {
			f.hold = make(chan struct{})
			go c.count(f)
			synctest.Wait()
			f.register(star...)
			go func() { edgetest.Equal(t, "during the old read", c.count(f), 2) }()
			synctest.Wait()
			close(f.hold)
			synctest.Wait()
			edgetest.Equal(t, "after it", c.count(f), 2)
		})
		withFixture(t, name+" is read once for all", func(t *testing.T, f *fixture) {
			f.register(star...)
			var all sync.WaitGroup
			for range 20 {
				all.Go(func() { edgetest.Equal(t, "count", c.count(f), 2) })
			}
			all.Wait()
			edgetest.Equal(t, "reads", f.reads.Load(), 1)
		})
	}
}

func TestEdgeCache(t *testing.T) {
	withFixture(t, "a write drops both edges", func(t *testing.T, f *fixture) {
		peer := edgetest.Visor(3).Key()
		f.list(peer)
		f.register(edgetest.Star(0, 3)...)
		edgetest.Equal(t, "the peer's list", len(f.list(peer).Records), 1)
	})
	withFixture(t, "a list without its latency is not kept", func(t *testing.T, f *fixture) {
		f.register(edgetest.WithLatency(edgetest.Link(0, 1, transport.STCPR), 1500))
		f.fault = store.ErrNoLatency
		edgetest.Equal(t, "served meanwhile", f.listed(), 1)
		f.fault = nil
		edgetest.Equal(t, "has latency", strings.Contains(string(f.list(hub).JSON), `"latency_ms":1.5`), true)
	})
	withFixture(t, "a failure is not kept", func(t *testing.T, f *fixture) {
		f.fault = store.ErrUnavailable
		_, edgeErr := f.dir.Edge(t.Context(), hub)
		_, allErr := f.dir.All(t.Context())
		edgetest.Equal(t, "errors", [2]error{edgeErr, allErr}, [2]error{f.fault, f.fault})
		f.fault = nil
		edgetest.Equal(t, "afterwards", f.listed()+f.counted(), 0)
	})
	withFixture(t, "it is bounded", func(t *testing.T, f *fixture) {
		for i, n := range []int{1, 1, 1, 1, 1, 1, 12, 12, 12, 40, 1} {
			f.register(edgetest.Star(100*i, n)...)
			edgetest.Equal(t, "records", len(f.list(edgetest.Visor(100*i).Key()).Records), n)
			held := 0
			for _, s := range f.dir.cache.slots.Values() {
				held += s.list.bytes()
			}
			if edges := f.dir.cache.slots.Len(); edges > 4 || held == 0 || held > 8000 || held != f.dir.cache.bytes {
				t.Fatalf("%d edges and %d bytes, counted as %d", edges, held, f.dir.cache.bytes)
			}
		}
	})
}

func TestLargeCensus(t *testing.T) {
	withFixture(t, "is not taken again for each write", func(t *testing.T, f *fixture) {
		star := edgetest.Star(0, smallSnapshot+2)
		f.register(star[1:]...)
		census := edgetest.Must(f.dir.All(t.Context()))
		star[1].Entry.Label = "user"
		f.register(star[:2]...)
		edgetest.Equal(t, "at once", f.counted(), smallSnapshot+1)
		edgetest.Equal(t, "with nothing new", census.With(star[2:]), census)
		time.Sleep(allMaxAge)
		edgetest.Equal(t, "later", string(edgetest.Must(f.dir.All(t.Context())).ListJSON()), string(census.With(star[:3]).ListJSON()))
		edgetest.Equal(t, "later", f.counted(), smallSnapshot+2)
	})
}
