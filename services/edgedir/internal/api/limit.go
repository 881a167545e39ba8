package api

import (
	"math"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

// maxClients bounds the buckets. The client that was seen longest ago is forgotten, and starts again with a full one.
const maxClients = 1 << 16

// Limit is a token bucket for each client address.
type Limit struct {
	// PerMinute is the sustained rate. Zero turns the limit off.
	PerMinute float64
	Burst     int
	// TrustedProxies are the peers whose X-Forwarded-For or X-Real-IP is believed.
	TrustedProxies []netip.Prefix
}

type limiter struct {
	Limit
	mu      sync.Mutex
	buckets *simplelru.LRU[netip.Addr, *rate.Limiter]
}

func newLimiter(limit Limit) *limiter {
	buckets, _ := simplelru.NewLRU[netip.Addr, *rate.Limiter](maxClients, nil) // fails only for a size below 1
	return &limiter{Limit: limit, buckets: buckets}
}

// limited refuses a client that is over its rate, before anything costly is done for it.
func (a *api) limited(h handler) handler {
	if a.Limit.PerMinute == 0 {
		return h
	}
	retryAfter := strconv.FormatFloat(math.Ceil(60/a.Limit.PerMinute), 'f', 0, 64)
	refused := reply{status: http.StatusTooManyRequests, plain: true, body: []byte("rate limit exceeded\n")}
	return func(c *call) (reply, error) {
		if !a.limiter.allow(c.r) {
			c.w.Header().Set("Retry-After", retryAfter)
			return refused, nil
		}
		return h(c)
	}
}

func (l *limiter) allow(r *http.Request) bool {
	client := l.client(r)
	if client.Is6() {
		client = netip.PrefixFrom(client, 64).Masked().Addr() // one host has a whole /64 to pick from
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket, ok := l.buckets.Get(client)
	if !ok {
		bucket = rate.NewLimiter(rate.Limit(l.PerMinute/60), l.Burst)
		l.buckets.Add(client, bucket)
	}
	return bucket.AllowN(time.Now(), 1)
}

// client returns the nearest address that is not a trusted proxy. What lies beyond that one, the client wrote itself.
func (l *limiter) client(r *http.Request) netip.Addr {
	addr := parseAddr(r.RemoteAddr)
	if !l.trusts(addr) {
		return addr
	}
	hops := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
	if hops == "" {
		hops = r.Header.Get("X-Real-Ip")
	}
	for _, hop := range slices.Backward(strings.Split(hops, ",")) {
		next := parseAddr(strings.TrimSpace(hop))
		if !next.IsValid() {
			break
		}
		if addr = next; !l.trusts(addr) {
			break
		}
	}
	return addr
}

func (l *limiter) trusts(addr netip.Addr) bool {
	return slices.ContainsFunc(l.TrustedProxies, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// parseAddr reads an address with or without a port. It returns the zero address for anything else.
func parseAddr(text string) netip.Addr {
	withPort, err := netip.ParseAddrPort(text)
	addr := withPort.Addr()
	if err != nil {
		addr, _ = netip.ParseAddr(text)
	}
	return addr.Unmap().WithZone("")
}
