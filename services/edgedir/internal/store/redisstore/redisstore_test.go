package redisstore

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

const prefix = "transport-discovery:"

var hub = edgetest.Visor(0).Key()

func open(t *testing.T, url string) *Store {
	s := edgetest.Must(Open(Config{URL: url, EntryTTL: time.Hour, Timeout: edgetest.Patience}))
	t.Cleanup(s.Close)
	return s
}

func TestKeyLayout(t *testing.T) {
	redis := edgetest.StartRedis(t)
	s, signed := open(t, redis.URL()), edgetest.WithLatency(edgetest.Link(0, 0, transport.STCPR), 2000)
	id, pk := signed.Entry.ID.String(), hub.String()
	registration := edgetest.Registration(0, signed)
	registration.Version, registration.At = "v1", time.Date(2026, 5, 10, 0, 47, 0, 0, time.UTC)
	edgetest.Must(s.Register(t.Context(), registration))
	redis.Do("PEXPIRE", prefix+"tp:"+id, "300000")
	redis.Do("PEXPIRE", prefix+"edge:"+pk, "300000")
	edgetest.Must(s.Register(t.Context(), registration))
	edgetest.Equal(t, "spending", s.Spend(t.Context(), store.Request{Signer: hub, Use: store.Advance}), nil)

	const day = 24 * time.Hour
	layout := []struct {
		key, read, want string
		ttl             time.Duration
	}{
		{"tp:" + id, "GET", `{"id":"` + id + `","edge_a":"` + pk + `","edge_b":"` + pk + `","type":"stcpr","label":"automatic",` +
			`"lat_min":0,"lat_max":0,"lat_avg":0,"bandwidth":0,"last_update":NOW}`, time.Hour},
		{"edge:" + pk, "SMEMBERS", "[" + id + "]", time.Hour},
		{"tp:_index", "SMEMBERS", "[" + id + "]", 0},
		{"lat:" + id, "GET", `{"min":1999,"max":2001,"avg":2000,"updated_at":NOW}`, 35 * day},
		{"nonces:" + pk, "GET", "1", 0},
		{"nonces", "SMEMBERS", "[" + pk + "]", 0},
		{"bw:visor:all", "SMEMBERS", "[" + pk + "]", 400 * day},
		{"uptime:" + pk + ":2026-05-10", "HGETALL", "[last_seen 1778374020 version v1 count 2]", 8 * day},
		{"uptime:" + pk + ":2026-05-10:timeline", "GET", "\x00\x40", 8 * day},
		{"uptime:online:2026-05-10", "SMEMBERS", "[" + pk + "]", 8 * day},
		{"tp-uptime:" + id + ":2026-05-10", "HGETALL", "[last_seen 1778374020 type stcpr count 2]", 8 * day},
		{"tp-uptime:" + id + ":2026-05-10:timeline", "GET", "\x00\x40", 8 * day},
		{"tp-uptime:online:2026-05-10", "SMEMBERS", "[" + id + "]", 8 * day},
	}
	for _, c := range layout {
		edgetest.Equal(t, c.key, regexp.MustCompile(`:\d{10}}`).ReplaceAllString(redis.Do(c.read, prefix+c.key), ":NOW}"), c.want)
		ttl := time.Duration(edgetest.Must(strconv.Atoi(redis.Do("TTL", prefix+c.key)))) * time.Second
		edgetest.Equal(t, "TTL of "+c.key, ttl.Round(time.Hour), c.ttl)
	}
	edgetest.Equal(t, "keys", redis.Do("DBSIZE"), strconv.Itoa(len(layout)))

	edgetest.Equal(t, "deleting", s.Delete(t.Context(), []store.Record{{Entry: signed.Entry}}), nil)
	edgetest.Equal(t, "keys of the entry", redis.Do("EXISTS", prefix+"tp:"+id, prefix+"edge:"+pk, prefix+"tp:_index"), "0")
	edgetest.Equal(t, "other keys", redis.Do("DBSIZE"), strconv.Itoa(len(layout)-3))
}

func TestRoundTripsDoNotGrowWithTheTransports(t *testing.T) {
	edgetest.OnRedisAndCluster(t, func(t *testing.T, nodes []*edgetest.Redis) {
		s, ctx := open(t, nodes[0].URL()), t.Context()
		for _, n := range []int{1, 50, 900} {
			var trips []uint64
			for _, operation := range []func(){
				func() { edgetest.Must(s.Register(ctx, edgetest.Registration(0, edgetest.Star(0, n)...))) },
				func() { edgetest.Equal(t, "records", len(edgetest.Must(s.Edge(ctx, hub))), n) },
				func() { edgetest.Equal(t, "records", len(edgetest.Must(s.EdgeWithLatency(ctx, hub))), n) },
				func() { edgetest.Equal(t, "records", len(edgetest.Must(s.All(ctx))), n) },
			} {
				before := s.RoundTrips()
				operation()
				trips = append(trips, s.RoundTrips()-before)
			}
			edgetest.Equal(t, fmt.Sprint("register, edge, with latency and all, for ", n), fmt.Sprint(trips), "[2 2 3 2]")
		}
	})
}

// TestCommandsAsRedisCountsThem does not take the store's word for it.
func TestCommandsAsRedisCountsThem(t *testing.T) {
	redis := edgetest.StartRedis(t)
	s, ctx := open(t, redis.URL()), t.Context()
	edgetest.Must(s.Register(ctx, edgetest.Registration(0, edgetest.Star(0, 300)...)))
	commands := func(operation func()) string {
		redis.Do("CONFIG", "RESETSTAT")
		operation()
		calls := regexp.MustCompile(`(smembers|[a-z]*get[a-z]*):calls=\d+`).FindAllString(redis.Do("INFO", "commandstats"), -1)
		slices.Sort(calls)
		return strings.Join(calls, " ")
	}
	edgetest.Equal(t, "edge", commands(func() { edgetest.Must(s.Edge(ctx, hub)) }), "mget:calls=1 smembers:calls=1")
	edgetest.Equal(t, "with latency", commands(func() { edgetest.Must(s.EdgeWithLatency(ctx, hub)) }), "mget:calls=2 smembers:calls=1")
	edgetest.Equal(t, "uptime", commands(func() { edgetest.Must(s.Uptimes(ctx, store.Visors, time.Now())) }), "hmget:calls=1 mget:calls=1 smembers:calls=7")
}

func TestReadsPruneExpiredIDs(t *testing.T) {
	redis := edgetest.StartRedis(t)
	s, entries := open(t, redis.URL()), edgetest.Star(0, 2)
	edgetest.Must(s.Register(t.Context(), edgetest.Registration(0, entries...)))
	redis.Do("DEL", s.transportKey(entries[0].Entry.ID))
	edgetest.Must(s.Edge(t.Context(), hub))
	edgetest.Equal(t, "sweeping", s.Sweep(t.Context()), nil)
	for _, set := range []string{s.edgeKey(hub), s.indexKey()} {
		edgetest.Equal(t, set, redis.Do("SMEMBERS", set), "["+entries[1].Entry.ID.String()+"]")
	}
}

func TestPruningNeverUnlistsARegistration(t *testing.T) {
	redis := edgetest.StartRedis(t)
	s, ctx, entry := open(t, redis.URL()), t.Context(), edgetest.Link(0, 1, transport.STCPR)
	registration := edgetest.Registration(0, entry)
	// Each order has the registration's two steps (w, l) among the pruning's three (m, c, r).
	for _, order := range strings.Fields("wlmcr wmlcr wmclr wmcrl mwlcr mwclr mwcrl mcwlr mcwrl mcrwl") {
		edgetest.Must(s.Register(ctx, registration))
		redis.Do("DEL", s.transportKey(entry.Entry.ID))
		sets := map[string][]transport.ID{s.edgeKey(hub): {entry.Entry.ID}}
		for _, step := range order {
			var err error
			switch step {
			case 'w':
				err = s.writeEntries(ctx, registration, edgeSet{})
			case 'l':
				err = s.listEntries(ctx, registration, edgeSet{})
			case 'm':
				err = s.mark(ctx, sets, order)
			case 'c':
				sets, err = s.withoutEntries(ctx, sets)
			case 'r':
				err = s.removeMarked(ctx, sets, order)
			}
			edgetest.Equal(t, "error", err, nil)
		}
		edgetest.Equal(t, "listed after "+order, len(edgetest.Must(s.Edge(ctx, hub))), 1)
	}
}

func TestDamagedValuesAreErrorsNotEmptyLists(t *testing.T) {
	redis := edgetest.StartRedis(t)
	s, entry := open(t, redis.URL()), edgetest.Link(0, 1, transport.STCPR)
	edgetest.Must(s.Register(t.Context(), edgetest.Registration(0, entry)))
	for _, key := range []string{s.transportKey(entry.Entry.ID), s.edgeKey(hub)} {
		redis.Do("SET", key, "{damaged")
		if _, err := s.Edge(t.Context(), hub); err == nil || errors.Is(err, store.ErrUnavailable) {
			t.Errorf("with %s damaged: got %v", key, err)
		}
	}
}

func TestUnreadableLatencyLeavesTheRecords(t *testing.T) {
	redis := edgetest.StartRedis(t)
	s := open(t, redis.URL())
	edgetest.Must(s.Register(t.Context(), edgetest.Registration(0, edgetest.Star(0, 2)...)))
	redis.Do("ACL", "SETUSER", "default", "resetkeys", "~"+prefix+"tp:*", "~"+prefix+"edge:*")
	if records, err := s.EdgeWithLatency(t.Context(), hub); len(records) != 2 || !errors.Is(err, store.ErrNoLatency) {
		t.Errorf("got %d records and %v", len(records), err)
	}
}

func TestOpenKeepsThePasswordOutOfErrors(t *testing.T) {
	redis := edgetest.StartRedis(t, "--requirepass", "right")
	withPassword := func(password string) string { return strings.Replace(redis.URL(), "//", "//:"+password+"@", 1) }
	edgetest.Equal(t, "ping", open(t, withPassword("right")).Ping(t.Context()), nil)
	for _, url := range []string{withPassword("secret"), withPassword("secret%zz"), withPassword("secret") + "/x"} {
		if _, err := Open(Config{URL: url, Timeout: edgetest.Patience}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestNoncesWorkAtOnceAfterAQuietRestart(t *testing.T) {
	redis := edgetest.StartRedis(t)
	s := open(t, redis.URL())
	spendMany := func() {
		var all sync.WaitGroup
		for visor := range 32 {
			request := store.Request{Signer: edgetest.Visor(visor).Key(), Use: store.Advance}
			all.Go(func() { edgetest.Equal(t, "spending", s.Spend(t.Context(), request), nil) })
		}
		all.Wait()
	}
	spendMany()
	redis.Kill()
	redis.Restart()
	edgetest.Eventually(t, "Redis answers", func() bool { return s.Ping(t.Context()) == nil })
	spendMany()
}

func TestAfterATimeoutRequestsFailWithoutWaiting(t *testing.T) {
	redis := edgetest.StartRedis(t)
	s := open(t, redis.URL())
	s.timeout = 200 * time.Millisecond
	redis.Do("CLIENT", "PAUSE", "600000")
	if err := s.Ping(t.Context()); !isTimeout(err) || !errors.Is(err, store.ErrUnavailable) {
		t.Fatalf("got %v", err)
	}
	edgetest.Equal(t, "the next request", s.Spend(t.Context(), store.Request{}), errHung)
	redis.Kill()
	redis.Restart()
	edgetest.Eventually(t, "it recovers", func() bool { return s.Ping(t.Context()) == nil })
}
