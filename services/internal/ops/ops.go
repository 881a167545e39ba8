// Package ops is the listener that a service offers its operators: Prometheus metrics, /healthz, /readyz and /debug/pprof/.
package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"path"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Flag is the name of the flag that sets Config.Addr in every service, and Usage is its help.
const (
	Flag  = "metrics-addr"
	Usage = "`address` of /metrics, /healthz, /readyz and /debug/pprof/; with no host it is on loopback, and empty turns it off"
)

const readyTimeout = 2 * time.Second

// Config describes the listener.
type Config struct {
	// Addr is the TCP address to bind. Empty turns the listener off.
	// Nothing here asks for a password, so :PORT means loopback, and every interface takes 0.0.0.0:PORT.
	Addr string
	// MetricsPath is where metrics are served. Empty means /metrics.
	MetricsPath string
	// Metrics supplies the metrics. Nil means NewRegistry().
	Metrics prometheus.Gatherer
	// Ready decides /readyz: an error gives 503 with its text. Nil means always ready.
	Ready func(context.Context) error
}

// Check reports a mistake in the settings, without binding anything.
func (cfg Config) Check() error {
	if cfg.Addr == "" {
		return nil
	}
	return cmp.Or(CheckAddr(cfg.Addr), checkMetricsPath(cmp.Or(cfg.MetricsPath, "/metrics")))
}

// CheckAddr reports whether addr has the form of a TCP address to listen on.
func CheckAddr(addr string) error {
	_, port, err := net.SplitHostPort(addr)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	if err != nil {
		return fmt.Errorf("address %q: want HOST:PORT or :PORT", addr)
	}
	return nil
}

// NewRegistry returns a registry that holds the Go runtime's and the process's metrics.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// Server is a running listener, or one that is turned off.
type Server struct {
	addr   string
	http   *http.Server
	done   chan struct{}
	failed error // set before done is closed
}

// Start binds cfg.Addr and serves in the background until Close.
func Start(cfg Config) (*Server, error) {
	if cfg.Addr == "" {
		return &Server{}, nil
	}
	handler, err := newHandler(cfg)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", loopbackByDefault(cfg.Addr))
	if err != nil {
		return nil, fmt.Errorf("metrics listener: %w", err)
	}
	s := &Server{
		addr: listener.Addr().String(),
		// No write timeout: a CPU profile takes as long as its caller asks.
		http: &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute},
		done: make(chan struct{}),
	}
	go func() {
		defer close(s.done)
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.failed = fmt.Errorf("metrics listener: %w", err)
		}
	}()
	return s, nil
}

func loopbackByDefault(addr string) string {
	if host, port, err := net.SplitHostPort(addr); err == nil && host == "" {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return addr
}

// Addr returns the host:port that was bound, or "" if the listener is off.
func (s *Server) Addr() string { return s.addr }

// Close stops the listener at once and reports whether it had failed earlier. It may be called more than once.
func (s *Server) Close() error {
	if s.http == nil {
		return nil
	}
	err := s.http.Close()
	<-s.done
	return errors.Join(s.failed, err)
}

func newHandler(cfg Config) (http.Handler, error) {
	metricsPath := cmp.Or(cfg.MetricsPath, "/metrics")
	if err := checkMetricsPath(metricsPath); err != nil {
		return nil, err
	}
	if strings.HasSuffix(metricsPath, "/") {
		metricsPath += "{$}"
	}
	if cfg.Metrics == nil {
		cfg.Metrics = NewRegistry()
	}
	mux := http.NewServeMux()
	mux.Handle(metricsPath, promhttp.HandlerFor(cfg.Metrics, promhttp.HandlerOpts{}))
	mux.Handle("/healthz", probe(nil))
	mux.Handle("/readyz", probe(cfg.Ready))
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	// pprof.Cmdline is left out: a command line can hold a password.
	return mux, nil
}

func checkMetricsPath(p string) error {
	clean := path.Clean(p)
	if !strings.HasPrefix(p, "/") || strings.ContainsAny(p, "{}?#% \t\r\n") || p == "//" || (p != clean && p != clean+"/") {
		return fmt.Errorf("metrics path %q: want a plain path such as /metrics", p)
	}
	if clean == "/healthz" || clean == "/readyz" || strings.HasPrefix(clean+"/", "/debug/pprof/") {
		return fmt.Errorf("metrics path %q is taken by another endpoint", p)
	}
	return nil
}

func probe(check func(context.Context) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if check != nil {
			ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
			defer cancel()
			if err := check(ctx); err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
				return
			}
		}
		fmt.Fprintln(w, "ok")
	}
}
