package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

var (
	ab   = edgetest.Link(0, 1, transport.STCPR)
	ac   = edgetest.Link(0, 2, transport.SUDPH)
	bc   = edgetest.Link(1, 2, transport.DMSG)
	self = edgetest.Link(0, 0, transport.STCP)
)

const (
	notFound   = `{"error":"transport not found"}`
	staleNonce = `{"error":{"message":"SW-Nonce does not match","code":401}}`
)

func byID(entry transport.SignedEntry) string { return "/transports/id:" + entry.Entry.ID.String() }

func TestRoutes(t *testing.T) {
	t.Parallel()
	onEachStore(t, map[string]func(*testing.T, *instance){
		"empty":             testEmpty,
		"register":          testRegister,
		"read":              testRead,
		"delete":            testDelete,
		"uptime":            testUptime,
		"bad registrations": testBadRegistrations,
		"forged":            testForged,
		"replayed":          testReplayed,
		"same nonce":        testSameNonce,
		"recorded exchange": testRecordedExchange,
	})
}

func testEmpty(t *testing.T, in *instance) {
	expect(t, in.get("/health"), 200, `{"service_name":"transport-discovery","build_info":{"commit":"`)
	expect(t, in.send("POST /statuses", nil, "[]"), 410, "")
	expect(t, in.get("/all-transports"), 404, notFound)
	expect(t, in.get("/all-transports/stats"), 200, `{"total_transports":0,"by_type":{},"unique_visors":0}`)
	expect(t, in.get("/all-transports/per-key-stats"), 200, "{}")
	expect(t, in.get("/uptimes"), 200, "[]")
	expect(t, in.get("/v3/transports/edge:"+key(0)), 404, notFound)
	expect(t, in.get("/transports/stats/"+key(0)), 404, notFound)
	expect(t, in.send("POST /transports/edges", nil, `["`+key(0)+`"]`), 200, "[]")
	expect(t, in.signed(0, "GET /transports/edge:"+key(0), ""), 404, notFound)
	edgetest.Equal(t, "the nonce after a 404", in.nonce(0), 0)
	expect(t, in.signed(0, "GET "+byID(ab), ""), 404, notFound)
	expect(t, in.signed(0, "GET /transports/id:zz", ""), 400, "transport ID is invalid")
	expect(t, in.signed(0, "GET /transports/other", ""), 404, "no such route")
	for _, bad := range []string{"zz", strings.Repeat("0", 66), "02" + strings.Repeat("f", 64)} {
		expect(t, in.signed(0, "GET /transports/edge:"+bad, ""), 400, `{"error":"invalid public key"}`)
		expect(t, in.get("/transports/stats/"+bad), 400, `{"error":"invalid public key"}`)
		expect(t, in.get("/security/nonces/"+bad), 400, `{"error":{"message":"Invalid public key","code":400}}`)
	}
}

func testRegister(t *testing.T, in *instance) {
	expect(t, in.signed(0, "POST /transports/", body(ab, self, ab)), 201, body(ab, self, ab))
	expect(t, in.signed(0, "POST /transports/", "null\n"), 201, "[]")
	expect(t, in.signed(1, "POST /v3/transports/", "\uFEFF"+list(bc)+"\r\n"), 201, list(bc))
	expect(t, in.signed(2, "POST /transports/?sync=true", body(ac)), 201, list(ab, ac, bc))

	recent := `[{"entry":` + string(ab.Entry.AppendJSON(nil, 0)) + `,"signatures":["",null],"version":"v1.3.40","latency":12.5,"bandwidth":{"sent":1}}]`
	expect(t, in.signed(0, "POST /transports/", recent), 201, `"version":"v1.3.40","registered":1`)
	expect(t, in.get("/all-transports"), 200, list(ab, ac, bc, self))
}

func testRead(t *testing.T, in *instance) {
	measured := edgetest.WithLatency(ab, 12_345)
	in.register(0, measured, ac, self)
	in.register(1, ab, bc)
	expect(t, in.signed(9, "GET "+byID(ab), ""), 200, `"type":"stcpr","label":"automatic","latency_ms":12.345}`)
	expect(t, in.signed(9, "GET /transports/edge:"+key(0), ""), 200, list(measured, ac, self))
	expect(t, in.get("/v3/transports/edge:"+key(1)), 200, list(measured, bc))
	expect(t, in.send("POST /transports/edges", nil, fmt.Sprintf(`[%q,"zz",%q,%[1]q]`, key(1), key(2))), 200, list(measured, ac, bc))
	expect(t, in.send("POST /transports/edges", nil, "["+strings.Repeat(`"",`, 4096)+`""]`), 400, "more than 4096 items")
	expect(t, in.get("/transports/stats/"+key(0)), 200, `{"total":3,"by_type":{"stcp":1,"stcpr":1,"sudph":1}}`)
	expect(t, in.get("/all-transports"), 200, list(ab, ac, bc, self))
	expect(t, in.get("/all-transports?selfTransports=hide"), 200, list(ab, ac, bc))
	expect(t, in.get("/all-transports/stats"), 200, `{"total_transports":4,"by_type":{"dmsg":1,"stcp":1,"stcpr":1,"sudph":1},"unique_visors":3}`)
	expect(t, in.get("/all-transports/stats?selfTransports=hide"), 200, `"total_transports":3`)
	expect(t, in.get("/all-transports/per-key-stats"), 200, `"`+key(0)+`":{"stcp":1,"stcpr":1,"sudph":1,"total":3}`)
	expect(t, in.get("/all-transports/per-key-stats?selfTransports=hide"), 200, `"`+key(0)+`":{"stcpr":1,"sudph":1,"total":2}`)
}

func testDelete(t *testing.T, in *instance) {
	in.register(0, ab, ac, self)
	in.register(1, bc)
	expect(t, in.get("/v3/transports/edge:"+key(0)), 200, list(ab, ac, self))
	expect(t, in.signed(2, "DELETE "+byID(ab), ""), 400, `{"error":"transport ID is invalid"}`)
	expect(t, in.signed(1, "DELETE "+byID(ab), ""), 200, "transport deleted")
	expect(t, in.signed(1, "DELETE "+byID(ab), ""), 404, notFound)
	expect(t, in.get("/v3/transports/edge:"+key(0)), 200, list(ac, self))

	batch := edgetest.Must(json.Marshal([]any{ab.Entry.ID, ac.Entry.ID, ac.Entry.ID, bc.Entry.ID, self.Entry.ID, "zz"}))
	expect(t, in.signed(0, "POST /transports/delete-batch", string(batch)), 200, `{"deleted":2,"skipped":4}`)
	expect(t, in.signed(0, "POST /transports/delete-batch", "[]"), 200, `{"deleted":0,"skipped":0}`)
	expect(t, in.signed(0, "POST /transports/delete-batch", "[1]"), 400, "")
	expect(t, in.get("/all-transports"), 200, list(bc))
}

func testUptime(t *testing.T, in *instance) {
	expect(t, in.signed(1, "GET /v4/update?version=v1.2%2Bx", ""), 200, `{"status":"ok"}`)
	expect(t, in.get("/uptimes"), 200, `[{"pk":"`+key(1)+`","on":false,"version":"v1.2+x"}]`)
	header := sign(0, 0, list(ab, ac))
	header.Set("SW-Visor-Version", "v2")
	expect(t, in.send("POST /v3/transports/", header, list(ab, ac)), 201, "")
	expect(t, in.get("/uptimes?v=v2"), 200, `{"pk":"`+key(0)+`","on":true,"version":"v2","daily":{"2`)
	expect(t, in.get("/uptimes/transports?visors="+key(2)), 200, `[{"id":"`+ac.Entry.ID.String()+`","on":true,"type":"sudph"}]`)
	expect(t, in.signed(1, "GET /v4/update?version="+strings.Repeat("v", 129), ""), 400, "version is longer")
}

func testBadRegistrations(t *testing.T, in *instance) {
	changed := func(change func(*transport.Entry)) string {
		bad := ac
		change(&bad.Entry)
		return body(ab, bad)
	}
	for text, why := range map[string]string{
		"":             "not a JSON array",
		"{}":           "not a JSON array",
		body(ab)[:200]: "unexpected EOF",
		body(ab) + "x": "more after",
		"[{}]":         "invalid public key",
		"[null]":       "invalid public key",
		body(ab, bc):   "only an edge",
		strings.Replace(body(ab), key(1), "zz", 1):                               "invalid public key",
		changed(func(e *transport.Entry) { e.ID = bc.Entry.ID }):                 "transport ID is invalid",
		changed(func(e *transport.Entry) { e.Label = strings.Repeat("x", 129) }): "label is longer",
		body(ab, edgetest.Link(0, 1, "total")):                                   "unknown transport type",
		changed(func(e *transport.Entry) {
			*e = transport.NewEntry(edgetest.Visor(0).Key(), transport.Key{9}, transport.DMSG, "")
		}): "invalid public key",
	} {
		expect(t, in.signed(0, "POST /transports/", text), 400, why)
	}
	expect(t, in.signed(0, "POST /v3/transports/", list(bc)), 400, "only an edge")
	expect(t, in.get("/all-transports"), 404, notFound)
}

func testForged(t *testing.T, in *instance) {
	with := func(name, value string) http.Header {
		header := sign(0, 0, body(ab))
		header.Set(name, value)
		return header
	}
	for _, c := range []struct {
		header http.Header
		why    string
	}{
		{nil, "SW-Public missing"},
		{with("SW-Nonce", ""), "SW-Nonce missing"},
		{with("SW-Sig", ""), "SW-Sig missing"},
		{with("SW-Public", "zz"), "SW-Public is invalid"},
		{with("SW-Nonce", "-1"), "SW-Nonce is invalid"},
		{with("SW-Sig", "00"), "SW-Sig is invalid"},
		{with("SW-Sig", transport.Signature{}.String()), "SW-Sig does not match"},
		{with("SW-Public", key(1)), "SW-Sig does not match"},
		{with("SW-Nonce", "1"), "SW-Sig does not match"},
		{sign(0, 0, body(ac)), "SW-Sig does not match"},
		{sign(0, 1, body(ab)), "SW-Nonce does not match"},
	} {
		expect(t, in.send("POST /transports/", c.header, body(ab)), 401, `{"error":{"message":"`+c.why+`","code":401}}`)
	}
	expect(t, in.get("/all-transports"), 404, notFound)
	expect(t, in.get("/security/nonces/"+key(0)), 200, `"next_nonce":0}`)
}

func testReplayed(t *testing.T, in *instance) {
	registration := sign(0, 0, body(ab, ac))
	expect(t, in.send("POST /transports/", registration, body(ab, ac)), 201, "")
	expect(t, in.signed(1, "DELETE "+byID(ab), ""), 200, "")
	expect(t, in.send("POST /transports/", registration, body(ab, ac)), 401, staleNonce)

	read := sign(2, 0, "")
	expect(t, in.send("GET "+byID(ac), read, ""), 200, "")
	expect(t, in.send("GET "+byID(ac), read, ""), 401, staleNonce)

	miss := sign(2, 1, "")
	expect(t, in.send("GET "+byID(ab), miss, ""), 404, "")
	expect(t, in.send("DELETE "+byID(ac), miss, ""), 401, staleNonce)
	expect(t, in.get("/all-transports"), 200, list(ac))

	// This client signs the same request the same way each time, and gets through on its retry.
	for range 3 {
		in.register(0, ab)
	}
}

func testSameNonce(t *testing.T, in *instance) {
	star := edgetest.Star(0, 12)
	in.register(0, star...)
	for nonce, request := range []func(i int) (route, text string){
		func(i int) (string, string) { return "GET " + byID(star[i]), "" },
		func(int) (string, string) { return "GET /v4/update", "" },
		func(int) (string, string) { return "POST /transports/", body(ab) },
		func(i int) (string, string) {
			return "POST /transports/delete-batch", `["` + star[i].Entry.ID.String() + `"]`
		},
	} {
		statuses := make(chan int, len(star))
		var all sync.WaitGroup
		for i := range star {
			route, text := request(i)
			all.Go(func() { statuses <- in.send(route, sign(0, uint64(nonce), text), text).Status })
		}
		all.Wait()
		counts := map[int]int{}
		for range star {
			counts[<-statuses]++
		}
		edgetest.Equal(t, "accepted and refused", [2]int{counts[200] + counts[201], counts[401]}, [2]int{1, len(star) - 1})
	}
	expect(t, in.get("/all-transports/stats"), 200, `"total_transports":11`)
}
