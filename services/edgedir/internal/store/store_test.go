package store_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/store/memstore"
	"github.com/hone/hone/services/edgedir/internal/store/redisstore"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

var suite = []struct {
	name     string
	entryTTL time.Duration
	test     func(*testing.T, store.Store)
}{
	{"nonces", time.Hour, testNonces},
	{"concurrent nonces", time.Hour, testConcurrentNonces},
	{"spent signatures are bounded", time.Hour, testSpentBound},
	{"register and delete", time.Hour, testRegisterAndDelete},
	{"a busy edge", time.Hour, testBusyEdge},
	{"latency", time.Hour, testLatency},
	{"expiry", 50 * time.Millisecond, testExpiry},
	{"registering while deleting", time.Hour, testRegisterWhileDeleting},
	{"uptime", time.Hour, testUptime},
}

func TestStores(t *testing.T) {
	run := func(t *testing.T, open func(*testing.T, time.Duration) store.Store) {
		for _, c := range suite {
			t.Run(c.name, func(t *testing.T) { c.test(t, open(t, c.entryTTL)) })
		}
	}
	t.Run("memory", func(t *testing.T) {
		run(t, func(_ *testing.T, ttl time.Duration) store.Store { return memstore.New(ttl) })
	})
	edgetest.OnRedisAndCluster(t, func(t *testing.T, nodes []*edgetest.Redis) {
		run(t, func(t *testing.T, ttl time.Duration) store.Store {
			edgetest.Flush(nodes)
			s := edgetest.Must(redisstore.Open(redisstore.Config{URL: nodes[0].URL(), EntryTTL: ttl, Timeout: edgetest.Patience}))
			t.Cleanup(s.Close)
			return s
		})
	})
}

var hub = edgetest.Visor(0).Key()

func request(nonce uint64, signature int, use store.Use) store.Request {
	r := store.Request{Signer: hub, Nonce: nonce, Use: use}
	binary.BigEndian.PutUint32(r.Fingerprint[:], uint32(signature))
	return r
}

func testNonces(t *testing.T, s store.Store) {
	for _, step := range []struct {
		name    string
		request store.Request
		want    error
		next    uint64
	}{
		{"too high", request(3, 9, store.Advance), store.ErrNonce, 0},
		{"far too high", request(math.MaxUint64, 8, store.Advance), store.ErrNonce, 0},
		{"a registration", request(0, 1, store.Keep), nil, 0},
		{"another", request(0, 2, store.Keep), nil, 0},
		{"a read", request(0, 3, store.Advance), nil, 1},
		{"the read again", request(0, 3, store.Advance), store.ErrNonce, 1},
		{"a public read", request(1, 4, store.Witness), nil, 1},
		{"that read again", request(1, 4, store.Witness), nil, 1},
		{"its signature on a deletion", request(1, 4, store.Advance), store.ErrNonce, 2},
		{"a registration", request(2, 5, store.Keep), nil, 2},
		{"the registration again", request(2, 5, store.Keep), store.ErrNonce, 3},
		{"the one that was too high", request(3, 9, store.Advance), store.ErrNonce, 4},
		{"one that the caller has seen", request(4, 6, store.Refuse), store.ErrNonce, 5},
	} {
		edgetest.Equal(t, step.name, s.Spend(t.Context(), step.request), step.want)
		edgetest.Equal(t, "nonce after "+step.name, edgetest.Must(s.Nonce(t.Context(), hub, 0)), step.next)
	}
	edgetest.Equal(t, "another key's nonce", edgetest.Must(s.Nonce(t.Context(), edgetest.Visor(1).Key(), 0)), 0)
	edgetest.Equal(t, "its first", edgetest.Must(s.Nonce(t.Context(), edgetest.Visor(1).Key(), 70)), 70)
	edgetest.Equal(t, "another first", edgetest.Must(s.Nonce(t.Context(), edgetest.Visor(1).Key(), 80)), 70)
	edgetest.Equal(t, "0 when the first is not", s.Spend(t.Context(), store.Request{Signer: edgetest.Visor(2).Key(), First: 90}), store.ErrNonce)
}

func testConcurrentNonces(t *testing.T, s store.Store) {
	for nonce := range uint64(20) {
		var accepted atomic.Int32
		var all sync.WaitGroup
		for i := range 16 {
			r := request(nonce, i, store.Advance)
			if nonce%2 == 1 {
				r = request(nonce, 0, store.Keep)
			}
			all.Go(func() {
				if err := s.Spend(t.Context(), r); err == nil {
					accepted.Add(1)
				} else if !errors.Is(err, store.ErrNonce) {
					t.Error(err)
				}
			})
		}
		all.Wait()
		edgetest.Equal(t, "accepted", accepted.Load(), 1)
	}
}

func testSpentBound(t *testing.T, s store.Store) {
	for i := range store.MaxSpent {
		edgetest.Equal(t, "error", s.Spend(t.Context(), request(0, i, store.Keep)), nil)
	}
	edgetest.Equal(t, "nonce", edgetest.Must(s.Nonce(t.Context(), hub, 0)), 1)
	for i := range store.MaxSpent {
		edgetest.Equal(t, "error", s.Spend(t.Context(), request(10, i, store.Keep)), store.ErrNonce)
	}
	edgetest.Equal(t, "the nonce has leapt", edgetest.Must(s.Nonce(t.Context(), hub, 0)) > 1<<32, true)
}

// register returns how many edges changed.
func register(t *testing.T, s store.Store, entries ...transport.SignedEntry) int {
	return len(edgetest.Must(s.Register(t.Context(), edgetest.Registration(0, entries...))))
}

func remove(t *testing.T, s store.Store, entry transport.SignedEntry) {
	edgetest.Equal(t, "deleting", s.Delete(t.Context(), []store.Record{{Entry: entry.Entry}}), nil)
}

// expect checks that records are the entries, sorted by id.
func expect(t *testing.T, what string, records []store.Record, entries ...transport.SignedEntry) {
	t.Helper()
	entries = slices.SortedFunc(slices.Values(entries), func(a, b transport.SignedEntry) int { return a.Entry.ID.Compare(b.Entry.ID) })
	if !slices.EqualFunc(records, entries, func(r store.Record, e transport.SignedEntry) bool {
		return r.Entry == e.Entry && r.LatencyMicros == e.Latency.Avg
	}) {
		t.Errorf("%s:\n got %v\nwant %v", what, records, entries)
	}
}

func testRegisterAndDelete(t *testing.T, s store.Store) {
	ctx := t.Context()
	ab, ac, self := edgetest.Link(0, 1, transport.STCPR), edgetest.Link(0, 2, transport.DMSG), edgetest.Link(0, 0, transport.STCP)
	expect(t, "at first", edgetest.Must(s.All(ctx)))
	edgetest.Equal(t, "changed by nothing", register(t, s), 0)
	edgetest.Equal(t, "changed by new entries", register(t, s, ab, ac, self), 3)
	edgetest.Equal(t, "changed by the same", register(t, s, ab, ac, self), 0)
	ac.Entry.Label = "<\"é\">\n"
	edgetest.Equal(t, "changed by a label", register(t, s, ab, ac), 2)
	expect(t, "the hub", edgetest.Must(s.Edge(ctx, hub)), ab, ac, self)
	expect(t, "a peer", edgetest.Must(s.Edge(ctx, edgetest.Visor(2).Key())), ac)
	expect(t, "a stranger", edgetest.Must(s.EdgeWithLatency(ctx, edgetest.Visor(3).Key())))

	remove(t, s, ab)
	remove(t, s, self)
	edgetest.Equal(t, "sweeping", s.Sweep(ctx), nil)
	expect(t, "by id", edgetest.Must(s.Find(ctx, []transport.ID{ab.Entry.ID, ac.Entry.ID, {}})), ac)
	expect(t, "the hub", edgetest.Must(s.Edge(ctx, hub)), ac)
	expect(t, "the other edge", edgetest.Must(s.Edge(ctx, edgetest.Visor(1).Key())))
	expect(t, "all", edgetest.Must(s.All(ctx)), ac)
}

func testBusyEdge(t *testing.T, s store.Store) {
	entries := edgetest.Star(0, 1100)
	for i := range entries {
		entries[i] = edgetest.WithLatency(entries[i], int64(i+1))
	}
	register(t, s, entries...)
	records := edgetest.Must(s.EdgeWithLatency(t.Context(), hub))
	expect(t, "the hub", records, entries...)
	edgetest.Equal(t, "deleting", s.Delete(t.Context(), records), nil)
	expect(t, "all", edgetest.Must(s.All(t.Context())))
}

func testLatency(t *testing.T, s store.Store) {
	ctx := t.Context()
	plain := edgetest.Link(0, 1, transport.STCPR)
	measured := edgetest.WithLatency(plain, 2500)
	register(t, s, edgetest.WithLatency(plain, 900))
	edgetest.Equal(t, "changed by latency", register(t, s, measured), 0)
	remove(t, s, plain)
	register(t, s, plain)
	expect(t, "with latency", edgetest.Must(s.EdgeWithLatency(ctx, hub)), measured)
	expect(t, "by id", edgetest.Must(s.Find(ctx, []transport.ID{plain.Entry.ID})), measured)
	expect(t, "without latency", edgetest.Must(s.Edge(ctx, hub)), plain)
	expect(t, "all", edgetest.Must(s.All(ctx)), plain)
}

func testExpiry(t *testing.T, s store.Store) {
	ctx, entry := t.Context(), edgetest.Link(0, 1, transport.STCPR)
	register(t, s, entry)
	edgetest.Eventually(t, "it expires", func() bool { return len(edgetest.Must(s.Find(ctx, []transport.ID{entry.Entry.ID}))) == 0 })
	expect(t, "the edge", edgetest.Must(s.Edge(ctx, hub)))
	expect(t, "all", edgetest.Must(s.All(ctx)))
	edgetest.Equal(t, "changed by its return", register(t, s, entry), 2)
}

func testRegisterWhileDeleting(t *testing.T, s store.Store) {
	ctx, entry := t.Context(), edgetest.Link(0, 1, transport.DMSG)
	for range 100 {
		var all sync.WaitGroup
		all.Go(func() { remove(t, s, entry) })
		all.Go(func() { register(t, s, entry) })
		all.Go(func() { edgetest.Must(s.Edge(ctx, hub)) })
		all.Wait()
		stored := len(edgetest.Must(s.Find(ctx, []transport.ID{entry.Entry.ID})))
		edgetest.Equal(t, "listed at its edge", len(edgetest.Must(s.Edge(ctx, hub))), stored)
		edgetest.Equal(t, "listed among all", len(edgetest.Must(s.All(ctx))), stored)
	}
}

func testUptime(t *testing.T, s store.Store) {
	ctx, direct := t.Context(), edgetest.Link(0, 1, transport.SUDPH)
	now := time.Date(2026, 5, 10, 23, 59, 0, 0, time.UTC).In(time.FixedZone("east", 7200))
	earlier, yesterday := now.Add(-23*time.Hour-50*time.Minute), now.Add(-24*time.Hour)
	for _, beat := range []store.Heartbeat{{Version: "v0", At: now.AddDate(0, 0, -store.Days)}, {Version: "v1", At: yesterday}, {Version: "v2", At: earlier}} {
		beat.Visor = hub
		edgetest.Equal(t, "heartbeat", s.Heartbeat(ctx, beat), nil)
	}
	registration := edgetest.Registration(0, direct, edgetest.Link(0, 1, transport.DMSG))
	registration.At = now
	edgetest.Must(s.Register(ctx, registration))

	for kind, want := range map[store.Kind]store.Uptime{
		store.Visors: {Subject: hub.String(), Days: [store.Days]store.Day{
			{Count: 2, LastSeen: now.Unix(), Detail: "v2", Timeline: store.Timeline{0: 0x40, 35: 0x01}},
			{Count: 1, LastSeen: yesterday.Unix(), Detail: "v1", Timeline: store.Timeline{35: 0x01}},
		}},
		store.Transports: {Subject: direct.Entry.ID.String(), Days: [store.Days]store.Day{
			{Count: 1, LastSeen: now.Unix(), Detail: transport.SUDPH, Timeline: store.Timeline{35: 0x01}},
		}},
	} {
		edgetest.Equal(t, "uptimes", fmt.Sprint(edgetest.Must(s.Uptimes(ctx, kind, now))), fmt.Sprint([]store.Uptime{want}))
	}
}
