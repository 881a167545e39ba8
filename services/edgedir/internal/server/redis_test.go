package server_test

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/hone/hone/services/edgedir/internal/client"
	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

func TestInstancesShareAStore(t *testing.T) {
	t.Parallel()
	edgetest.OnRedisAndCluster(t, func(t *testing.T, nodes []*edgetest.Redis) {
		one := start(t, "-redis", nodes[0].URL(), "-cache-ttl", "50ms")
		two := start(t, "-redis", nodes[len(nodes)-1].URL())
		one.register(0, ab)
		read := sign(1, 0, "")
		expect(t, two.send("GET /transports/edge:"+key(0), read, ""), 200, list(ab))
		expect(t, one.send("GET /transports/edge:"+key(0), read, ""), 401, staleNonce)
		expect(t, two.send("POST /transports/", sign(0, 0, body(ab)), body(ab)), 401, staleNonce)
		expect(t, two.signed(1, "DELETE "+byID(ab), ""), 200, "")
		edgetest.Eventually(t, "the other sees it", func() bool { return one.get("/v3/transports/edge:"+key(0)).Status == 404 })
	})
}

// TestOutage kills a server under load, which in a cluster is one node of three, and starts it again.
func TestOutage(t *testing.T) {
	t.Parallel()
	edgetest.OnRedisAndCluster(t, func(t *testing.T, nodes []*edgetest.Redis) {
		in := start(t, "-redis", nodes[0].URL(), "-metrics-addr", "127.0.0.1:0")
		var served, unavailable atomic.Int32
		var stop atomic.Bool
		var all sync.WaitGroup
		defer all.Wait()
		defer stop.Store(true)
		acknowledged := make([][]transport.SignedEntry, 4)
		for v := range acknowledged {
			visor := in.visor(v)
			all.Go(func() {
				for peer := 100; !stop.Load(); peer++ {
					entry := edgetest.Link(v, peer, transport.STCPR)
					switch response := edgetest.Must(visor.Register(t.Context(), entry)); response.Status {
					case 201:
						acknowledged[v] = append(acknowledged[v], entry)
						served.Add(1)
					default:
						expect(t, response, 503, "store unavailable")
						unavailable.Add(1)
						time.Sleep(10 * time.Millisecond)
					}
					if response := in.get("/v3/transports/edge:" + key(v)); response.Status != 200 && len(acknowledged[v]) > 0 {
						expect(t, response, 503, "store unavailable")
					}
				}
			})
		}
		await := func(what string, counter *atomic.Int32) {
			target := counter.Load() + 40
			edgetest.Eventually(t, what, func() bool { return counter.Load() >= target })
		}

		await("requests are served", &served)
		expect(t, in.ops("/readyz"), 200, "")
		victim := nodes[len(nodes)-1]
		victim.Kill()
		// The timeout is as long as the test's patience, so these cannot have waited for it.
		await("requests are refused", &unavailable)
		expect(t, in.ops("/healthz"), 200, "")
		if len(nodes) == 1 {
			expect(t, in.ops("/readyz"), 503, "store unavailable")
		}
		victim.Restart()
		edgetest.Eventually(t, "it is ready", func() bool { return in.ops("/readyz").Status == 200 })
		await("requests are served again", &served)
		stop.Store(true)
		all.Wait()

		// A new instance has nothing cached. It may have to wait for the node, as some requests never touch that one.
		fresh := start(t, "-redis", nodes[0].URL())
		read := func(path string) (response client.Response) {
			edgetest.Eventually(t, path+" is served", func() bool { response = fresh.get(path); return response.Status != 503 })
			return response
		}
		everything := read("/all-transports")
		for v, entries := range acknowledged {
			listed := read("/v3/transports/edge:" + key(v))
			for _, entry := range entries {
				expect(t, listed, 200, entry.Entry.ID.String())
				expect(t, everything, 200, entry.Entry.ID.String())
			}
		}
		expect(t, in.ops("/metrics"), 200, `edgedir_requests_total{code="503",route="POST /transports/{$}"}`)
	}, "--appendonly", "yes", "--appendfsync", "no") // a killed process loses nothing that it has written
}

func TestNotReadyUnlessRedisTakesWrites(t *testing.T) {
	t.Parallel()
	edgetest.OnRedisAndCluster(t, func(t *testing.T, nodes []*edgetest.Redis) {
		in := start(t, "-redis", nodes[0].URL(), "-metrics-addr", "127.0.0.1:0")
		for _, node := range nodes {
			for setting, cause := range map[string]string{"maxmemory": "OOM", "min-replicas-to-write": "NOREPLICAS"} {
				node.Do("CONFIG", "SET", setting, "1")
				expect(t, in.ops("/readyz"), 503, cause)
				node.Do("CONFIG", "SET", setting, "0")
				expect(t, in.ops("/readyz"), 200, "")
			}
		}
		if len(nodes) == 1 {
			master := edgetest.Must(url.Parse(edgetest.StartRedis(t).URL()))
			nodes[0].Do("REPLICAOF", master.Hostname(), master.Port())
			edgetest.Eventually(t, "a replica is not ready", func() bool { return strings.Contains(string(in.ops("/readyz").Body), "READONLY") })
		}
	})
}

func TestInstancesMirrorUnderOneKey(t *testing.T) {
	t.Parallel()
	redis := edgetest.StartRedis(t)
	var signers [2]transport.Key
	for v := range signers {
		in := start(t, "-redis", redis.URL())
		in.register(v, edgetest.Link(v, 9, transport.DMSG))
		in.stop()
		_, signers[v] = mirrored(t, redis, v)
	}
	if signers[0] != signers[1] || signers[0] == (transport.Key{}) {
		t.Errorf("signed by %v", signers)
	}
}

func TestRedisThatHangs(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("waits for a timeout")
	}
	redis := edgetest.StartRedis(t)
	in := start(t, "-redis", redis.URL(), "-redis-timeout", "5s")
	redis.Do("CLIENT", "PAUSE", "600000", "WRITE")
	response := in.signed(0, "POST /transports/", body(ab))
	expect(t, response, 503, `{"error":"store unavailable"}`)
	edgetest.Equal(t, "Retry-After", response.Header.Get("Retry-After"), "1")
	redis.Do("CLIENT", "UNPAUSE")
	edgetest.Eventually(t, "it recovers", func() bool { return in.signed(0, "POST /transports/", body(ab)).Status == 201 })
}

// mirrored returns the list in an edge's DHT item and the key that signed it, working from the format alone.
func mirrored(t *testing.T, redis *edgetest.Redis, visor int) (string, transport.Key) {
	edge := edgetest.Visor(visor).Key()
	target := sha256.Sum256(append(edge[:], "tp"...))
	text := redis.Do("GET", "dht:"+hex.EncodeToString(target[:]))
	if text == "<nil>" {
		return "", transport.Key{}
	}
	var item struct {
		K       transport.Key
		Seq     uint64
		Sig     transport.Signature
		V, Salt []byte
	}
	edgetest.Equal(t, "decoding", json.Unmarshal([]byte(text), &item), nil)
	lengthOf := func(b []byte) []byte { return binary.BigEndian.AppendUint32(nil, uint32(len(b))) }
	message := slices.Concat(binary.BigEndian.AppendUint64(nil, item.Seq), lengthOf(item.V), item.V, lengthOf(item.Salt), item.Salt)
	edgetest.Equal(t, "salt", string(item.Salt), "tp")
	edgetest.Equal(t, "signature", item.Sig.Verify(item.K, sha256.Sum256(message)), true)
	return string(item.V), item.K
}

func TestMirror(t *testing.T) {
	t.Parallel()
	redis := edgetest.StartRedis(t)
	await := func(what string, visor int, want string) {
		t.Helper()
		edgetest.Eventually(t, what, func() bool { got, _ := mirrored(t, redis, visor); return got == want })
	}
	in := start(t, "-redis", redis.URL())
	in.register(0, edgetest.WithLatency(ab, 7), ac)
	await("the list is published without latency", 0, list(ab, ac))
	await("so is the peer's", 1, list(ab))
	expect(t, in.signed(0, "DELETE "+byID(ab), ""), 200, "")
	await("the deletion is published", 0, list(ac))
	await("the empty list is deleted", 1, "")
	redis.Do("FLUSHALL")
	in.register(0, ac)
	await("what Redis lost is published again", 0, list(ac))
	in.stop()

	in = start(t, "-redis", redis.URL(), "-mirror-interval", "1h")
	in.register(1, bc)
	in.stop()
	await("a shutdown publishes what is pending", 2, list(ac, bc))

	redis.Do("DEL", "transport-discovery:tp:"+bc.Entry.ID.String())
	in = start(t, "-redis", redis.URL(), "-entry-timeout", "1s")
	await("a start publishes what lapsed meanwhile", 1, "")
	in.register(2, ac)
	await("expiry is published", 0, "")
}

func TestMirrorKeyFile(t *testing.T) {
	t.Parallel()
	redis, private := edgetest.StartRedis(t), strings.Repeat("a1", 32)
	utf16 := edgetest.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(private + "\r\n"))
	for _, saved := range []string{private, "\uFEFF" + private + "\r\n", utf16} {
		redis.Do("FLUSHALL")
		path := filepath.Join(t.TempDir(), "key")
		edgetest.Equal(t, "writing", os.WriteFile(path, []byte(saved), 0o600), nil)
		in := start(t, "-redis", redis.URL(), "-mirror-key", path)
		in.register(0, ab)
		in.stop()
		_, signer := mirrored(t, redis, 0)
		edgetest.Equal(t, "signer", signer, edgetest.Must(transport.ParseSigner(private)).Key())
	}
}
