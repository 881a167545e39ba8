// Package api serves the HTTP API of Skywire's transport discovery.
package api

import (
	"cmp"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/hone/hone/services/edgedir/internal/directory"
	"github.com/hone/hone/services/edgedir/internal/guard"
	"github.com/hone/hone/services/internal/buildinfo"
)

// Config describes the API.
type Config struct {
	Directory *directory.Directory
	Nonces    *guard.Guard
	// MaxBody is the largest request body, in bytes.
	MaxBody int64
	// Timeout bounds a request that takes an open-ended number of reads.
	Timeout time.Duration
	Limit   Limit
	// Log and Metrics may be nil.
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

type api struct {
	Config
	limiter   *limiter
	points    pointCache
	build     buildinfo.Info
	started   time.Time
	complaint rate.Sometimes
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

// A handler returns the answer to a call, or an error that failure turns into one.
type handler func(*call) (reply, error)

// New returns the API's handler.
func New(cfg Config) http.Handler {
	cfg.Log = cmp.Or(cfg.Log, slog.New(slog.DiscardHandler))
	a := &api{
		Config:    cfg,
		limiter:   newLimiter(cfg.Limit),
		build:     buildinfo.Read(),
		started:   time.Now(),
		complaint: rate.Sometimes{Interval: 10 * time.Second},
		requests: promauto.With(cfg.Metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "edgedir_requests_total",
			Help: "Requests answered, by route and status.",
		}, []string{"route", "code"}),
		durations: promauto.With(cfg.Metrics).NewHistogramVec(prometheus.HistogramOpts{
			Name:    "edgedir_request_duration_seconds",
			Help:    "Time taken to work out an answer, by route.",
			Buckets: prometheus.ExponentialBuckets(0.0001, 4, 9),
		}, []string{"route"}),
	}
	mux := http.NewServeMux()
	for pattern, h := range map[string]handler{
		"GET /health":                       a.health,
		"GET /security/nonces/{key}":        a.nonce,
		"POST /statuses":                    gone,
		"POST /transports/{$}":              a.limited(a.signed(a.register)),
		"POST /v3/transports/{$}":           a.limited(a.signed(a.registerBare)),
		"GET /transports/{ref}":             a.limited(a.signed(a.lookUp)),
		"DELETE /transports/{ref}":          a.limited(a.signed(a.deleteOne)),
		"POST /transports/delete-batch":     a.limited(a.signed(a.deleteBatch)),
		"GET /v4/update":                    a.limited(a.signed(a.heartbeat)),
		"GET /v3/transports/{ref}":          a.limited(a.byEdge),
		"POST /transports/edges":            a.limited(a.byEdges),
		"GET /transports/stats/{key}":       a.limited(a.edgeStats),
		"GET /all-transports":               a.limited(a.all),
		"GET /all-transports/stats":         a.limited(a.allStats),
		"GET /all-transports/per-key-stats": a.limited(a.perKeyStats),
		"GET /uptimes":                      a.limited(a.visorUptimes),
		"GET /uptimes/transports":           a.limited(a.transportUptimes),
	} {
		mux.Handle(pattern, endpoint{a.serve(pattern, h)})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(signatureHeader) != "" && !serves(mux, r) {
			a.witness(&call{w: w, r: r})
		}
		mux.ServeHTTP(w, r)
	})
}

// endpoint is a handler of ours, unlike those with which a mux refuses or redirects.
type endpoint struct{ http.HandlerFunc }

func serves(mux *http.ServeMux, r *http.Request) bool {
	h, _ := mux.Handler(r)
	_, ours := h.(endpoint)
	return ours
}

func (a *api) serve(route string, h handler) http.HandlerFunc {
	duration, succeeded := a.durations.WithLabelValues(route), a.requests.WithLabelValues(route, "200")
	return func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		c := calls.Get()
		defer c.release()
		c.w, c.r = w, r
		answer, err := h(c)
		if err != nil {
			answer = a.failure(c, err)
		}
		a.witness(c)
		duration.Observe(time.Since(start).Seconds())
		if answer.status == http.StatusOK {
			succeeded.Inc()
		} else {
			a.requests.WithLabelValues(route, strconv.Itoa(answer.status)).Inc()
		}
		answer.send(w)
	}
}
