package api

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hone/hone/services/edgedir/internal/directory"
	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/guard"
	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/store/memstore"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

// These tests need a clock or addresses of their own. Package server tests the routes over HTTP, on each store.

func newHandler(s store.Store, limit Limit) http.Handler {
	dir := edgetest.Must(directory.New(directory.Config{Store: s, CacheEdges: 1}))
	return New(Config{Directory: dir, Nonces: edgetest.Must(guard.Open(s, "", nil)), MaxBody: 1024, Timeout: time.Minute, Limit: limit})
}

func get(h http.Handler, from, path string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	r.RemoteAddr = from
	h.ServeHTTP(w, r)
	return w
}

func TestRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHandler(memstore.New(time.Hour), Limit{PerMinute: 30, Burst: 10})
		const signed, client = "/v4/update", "[2001:db8::1]:1"
		for range 10 {
			edgetest.Equal(t, "within the burst", get(h, client, signed).Code, 401)
		}
		refused := get(h, "[2001:db8::2]:2", signed)
		edgetest.Equal(t, "from the same /64", refused.Code, 429)
		edgetest.Equal(t, "headers", refused.Header().Get("Content-Type")+" "+refused.Header().Get("Retry-After"), "text/plain; charset=utf-8 2")
		edgetest.Equal(t, "from elsewhere", get(h, "[2001:db8:1::1]:1", signed).Code, 401)
		edgetest.Equal(t, "health", get(h, client, "/health").Code, 200)
		edgetest.Equal(t, "nonce", get(h, client, "/security/nonces/"+edgetest.Visor(0).Key().String()).Code, 200)
		time.Sleep(2 * time.Second)
		edgetest.Equal(t, "after 2 s", get(h, client, "/uptimes").Code, 200)
		edgetest.Equal(t, "and again", get(h, client, "/uptimes").Code, 429)
	})
}

func TestOnlyTrustedProxiesNameTheClient(t *testing.T) {
	l := newLimiter(Limit{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}})
	for _, c := range []struct {
		peer      string
		forwarded []string
		real      string
		want      string
	}{
		{"192.0.2.1:1", []string{"192.0.2.9"}, "192.0.2.8", "192.0.2.1"},
		{"10.0.0.1:1", nil, "", "10.0.0.1"},
		{"10.0.0.1:1", nil, "192.0.2.8", "192.0.2.8"},
		{"[::ffff:10.0.0.1]:1", []string{"192.0.2.9:443"}, "192.0.2.8", "192.0.2.9"},
		{"10.0.0.1:1", []string{"192.0.2.7, 192.0.2.9", "10.0.0.2"}, "", "192.0.2.9"},
		{"10.0.0.1:1", []string{"192.0.2.7, unknown"}, "", "10.0.0.1"},
	} {
		r := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": c.forwarded, "X-Real-Ip": {c.real}}}
		edgetest.Equal(t, c.peer+" for "+strings.Join(c.forwarded, ","), l.client(r).String(), c.want)
	}
}

func TestUptimeReports(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // it is midnight, 2000-01-01
		s := memstore.New(72 * time.Hour)
		old, fresh := edgetest.Link(0, 1, transport.STCPR), edgetest.Link(0, 2, transport.SUDPH)
		register := func(visor, times int, entries ...transport.SignedEntry) {
			r := edgetest.Registration(visor, entries...)
			r.Version = "v<1>"
			for range times {
				edgetest.Must(s.Register(t.Context(), r))
			}
		}
		register(0, 480, old, edgetest.Link(0, 1, transport.DMSG))
		register(1, 1)
		time.Sleep(48*time.Hour + 10*time.Minute)
		register(0, 3, fresh)
		time.Sleep(5 * time.Minute)

		h := newHandler(s, Limit{})
		expand := strings.NewReplacer(
			"HUB", edgetest.Visor(0).Key().String(), "ONE", edgetest.Visor(1).Key().String(), "NONE", edgetest.Visor(9).Key().String(),
			"OLD", old.Entry.ID.String(), "FRESH", fresh.Entry.ID.String(), "V1", `v\u003c1\u003e`,
			"SLOT0", "."+strings.Repeat(" ", 287), "SLOT2", "  ."+strings.Repeat(" ", 285)).Replace
		for path, want := range map[string]string{
			"/uptimes?visors=HUB;NONE":              `[{"pk":"HUB","on":true,"version":"V1"}]`,
			"/uptimes?visors=NONE%3BONE&v=v2":       `[{"pk":"ONE","on":false,"version":"V1","daily":{"2000-01-01":"0.35"}}]`,
			"/uptimes?v=v3&visors=HUB":              `[{"pk":"HUB","on":true,"version":"V1","daily":{"2000-01-01":"0.35","2000-01-03":"0.35"},"timeline":{"2000-01-01":"SLOT0","2000-01-03":"SLOT2"}}]`,
			"/uptimes?visors=NONE":                  `[]`,
			"/uptimes?visors=zz":                    `{"error":"invalid public key"}`,
			"/uptimes/transports?type=sudph":        `[{"id":"FRESH","on":true,"type":"sudph"}]`,
			"/uptimes/transports?visors=ONE&v=v2":   `[{"id":"OLD","on":false,"type":"stcpr","daily":{"2000-01-01":"0.35"}}]`,
			"/uptimes/transports?tp=FRESH&v=v3":     `[{"id":"FRESH","on":true,"type":"sudph","daily":{"2000-01-03":"0.35"},"timeline":{"2000-01-03":"SLOT2"}}]`,
			"/uptimes/transports?tp=OLD&type=sudph": `[]`,
			"/uptimes/transports?visors=NONE":       `[]`,
			"/uptimes/transports?tp=zz":             `{"error":"transport ID is invalid"}`,
		} {
			edgetest.Equal(t, path, get(h, "192.0.2.1:1", expand(path)).Body.String(), expand(want)+"\n")
		}

		register(0, 1, edgetest.Star(10, 200)...)
		time.Sleep(time.Minute)
		var rows []any
		edgetest.Equal(t, "a long report", json.Unmarshal(get(h, "192.0.2.1:1", "/uptimes/transports?v=v3").Body.Bytes(), &rows), nil)
		edgetest.Equal(t, "its rows", len(rows), 202)
	})
}

func TestUptimeCountsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := memstore.New(time.Hour)
		for range 480 { // every 90 s for half a day
			edgetest.Must(s.Register(t.Context(), edgetest.Registration(0, edgetest.Link(0, 1, transport.STCPR))))
			time.Sleep(90 * time.Second)
		}
		for _, path := range []string{"/uptimes?v=v2", "/uptimes/transports?v=v2"} {
			if got := get(newHandler(s, Limit{}), "192.0.2.1:1", path).Body.String(); !strings.Contains(got, `"daily":{"2000-01-01":"50.00"}`) {
				t.Errorf("%s: got %s", path, got)
			}
		}
	})
}

func FuzzEachElementAgreesWithUnmarshal(f *testing.F) {
	for _, seed := range []string{"", "null", "[]\r\n", `[1,"a",{"b":[]}]`, "[1", "[1,]", "[1}", "[] []", "null x", "{}", "3", "\uFEFF[1]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		got, want := []any{}, []any{}
		err := eachElement(body, func(v *any) error { got = append(got, *v); return nil })
		wantErr := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &want)
		if (err == nil) != (wantErr == nil) || (err == nil && len(got)+len(want) > 0 && !reflect.DeepEqual(got, want)) {
			t.Errorf("got %v, %v; want %v, %v", got, err, want, wantErr)
		}
	})
}
