package server_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
)

func (in *instance) nonce(visor int) uint64 {
	var answer struct {
		Next uint64 `json:"next_nonce"`
	}
	edgetest.Equal(in.t, "reading the nonce", json.Unmarshal(in.get("/security/nonces/"+key(visor)).Body, &answer), nil)
	return answer.Next
}

// refusesToDelete checks that a signature of visor 0 deletes nothing, and that the visor itself still can.
func (in *instance) refusesToDelete(header http.Header) {
	in.t.Helper()
	in.register(1, ab)
	expect(in.t, in.send("DELETE "+byID(ab), header, ""), 401, staleNonce)
	expect(in.t, in.signed(0, "DELETE "+byID(ab), ""), 200, "")
}

// TestASignatureIsUsedUpWhateverTheAnswer shows a signature to one instance, and then to another.
func TestASignatureIsUsedUpWhateverTheAnswer(t *testing.T) {
	t.Parallel()
	redis := edgetest.StartRedis(t)
	one, other := start(t, "-redis", redis.URL(), "-max-body", "1000"), start(t, "-redis", redis.URL())
	for _, c := range []struct {
		route, body string
		status      int
	}{
		{"GET /health", "", 200},
		{"HEAD /uptimes", "", 200},
		{"POST /transports/edges", "[]", 200},
		{"GET /security/nonces/zz", "", 400},
		{"GET /transports/id:zz", "", 400},
		{"POST /transports/", "[]", 401},
		{"GET /no-such-route", "", 404},
		{"GET /statuses", "", 405},
		{"POST /statuses", "", 410},
		{"POST /transports/", strings.Repeat(" ", 1001), 413},
	} {
		header := sign(0, one.nonce(0), "")
		expect(t, one.send(c.route, header, c.body), c.status, "")
		other.refusesToDelete(header)
	}

	limited := start(t, "-redis", redis.URL(), "-rate", "0.001", "-burst", "1")
	limited.get("/uptimes")
	header := sign(0, one.nonce(0), "")
	expect(t, limited.send("GET "+byID(ab), header, ""), 429, "")
	other.refusesToDelete(header)

	batch := `["` + ab.Entry.ID.String() + `"]`
	header = sign(0, one.nonce(0), batch)
	expect(t, limited.send("POST /transports/delete-batch", header, batch), 429, "")
	expect(t, other.send("POST /transports/delete-batch", header, batch), 401, staleNonce)

	header = sign(0, one.nonce(0)+1, "")
	expect(t, one.send("GET "+byID(ab), header, ""), 401, staleNonce)
	expect(t, one.signed(0, "GET /v4/update", ""), 200, "")
	other.refusesToDelete(header)
}

func TestASignatureAmongWrongHeadersIsUsedUp(t *testing.T) {
	t.Parallel()
	in := start(t)
	header := sign(0, 0, "")
	expect(t, in.send("GET "+byID(ab), http.Header{"Sw-Sig": header["Sw-Sig"]}, ""), 401, "SW-Public missing")
	in.refusesToDelete(header)
}

func TestASignatureThatRedisMissedIsUsedUp(t *testing.T) {
	t.Parallel()
	redis, state := edgetest.StartRedis(t), t.TempDir()
	in, other := start(t, "-redis", redis.URL(), "-state", state), start(t, "-redis", redis.URL())
	missed := func() http.Header {
		header := sign(0, in.nonce(0), "")
		redis.Do("CONFIG", "SET", "maxmemory", "1")
		expect(t, in.send("GET "+byID(ab), header, ""), 503, "")
		return header
	}
	header := missed()
	redis.Do("CONFIG", "SET", "maxmemory", "0")
	in.refusesToDelete(header)

	header = missed()
	in.stop()
	redis.Do("CONFIG", "SET", "maxmemory", "0")
	start(t, "-redis", redis.URL(), "-state", state)
	edgetest.Eventually(t, "Redis is told after a restart", func() bool {
		return redis.Do("SCARD", "transport-discovery:spent:{transport-discovery:nonces:"+key(0)+"}") == "1"
	})
	other.refusesToDelete(header)
}

func TestLostNoncesReviveNoSignature(t *testing.T) {
	t.Parallel()
	redis, read := edgetest.StartRedis(t), sign(0, 0, "")
	for _, args := range [][]string{{"-state", t.TempDir()}, {"-state", t.TempDir(), "-redis", redis.URL()}} {
		in := start(t, args...)
		expect(t, in.send("GET /v4/update", read, ""), 200, "")
		in.stop()
		redis.Do("FLUSHALL")
		in = start(t, args...)
		edgetest.Equal(t, "a new key's nonce", in.nonce(2), 0)
		in.refusesToDelete(read)
	}
	start(t, "-state", "").refusesToDelete(read)
}

func TestRedisThatGoesBackRevivesNoSignature(t *testing.T) {
	t.Parallel()
	redis, read := edgetest.StartRedis(t), sign(0, 0, "")
	in := start(t, "-redis", redis.URL())
	expect(t, in.send("GET /v4/update", read, ""), 200, "")
	redis.Do("SET", "transport-discovery:nonces:"+key(0), "0")
	in.refusesToDelete(read)
}
