// Package server assembles a running edgedir: its store, mirror, API and operators' listener.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hone/hone/services/edgedir/internal/api"
	"github.com/hone/hone/services/edgedir/internal/directory"
	"github.com/hone/hone/services/edgedir/internal/guard"
	"github.com/hone/hone/services/edgedir/internal/mirror"
	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/store/memstore"
	"github.com/hone/hone/services/edgedir/internal/store/redisstore"
	"github.com/hone/hone/services/internal/ops"
)

const (
	cacheBytes     = 64 << 20
	maxHeaderBytes = 64 << 10
	// sendTimeout lets a slow link take the whole directory, which is megabytes.
	sendTimeout = time.Minute
	// idleTimeout keeps a visor's connection from one registration to the next.
	idleTimeout = 2 * time.Minute
)

// Server is a running instance.
type Server struct {
	cfg     Config
	log     *slog.Logger
	metrics *prometheus.Registry

	store  store.Store
	nonces *guard.Guard
	redis  *redisstore.Store // nil when the store is in memory
	mirror *mirror.Mirror    // nil when there is none

	ops      *ops.Server
	listener net.Listener
	http     *http.Server
}

// Listen connects to the store and binds the addresses. Serve must be called next.
func Listen(cfg Config, log *slog.Logger) (*Server, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	s := &Server{cfg: cfg, log: log, metrics: ops.NewRegistry()}
	for _, step := range []func() error{s.openStore, s.openGuard, s.buildAPI, s.bind} {
		if err := step(); err != nil {
			return nil, errors.Join(err, s.release())
		}
	}
	return s, nil
}

// Addr returns the host:port of the API.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// MetricsAddr returns the host:port of the operators' listener, or "" if it is off.
func (s *Server) MetricsAddr() string { return s.ops.Addr() }

func (s *Server) openStore() (err error) {
	if s.cfg.Redis == "" {
		s.store = memstore.New(s.cfg.EntryTimeout)
		return nil
	}
	s.redis, err = redisstore.Open(redisstore.Config{URL: s.cfg.Redis, EntryTTL: s.cfg.EntryTimeout, Timeout: s.cfg.RedisTimeout})
	if err != nil {
		return err
	}
	s.store = s.redis
	s.metrics.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{
		Name: "edgedir_redis_round_trips_total",
		Help: "Times that edgedir waited for Redis.",
	}, func() float64 { return float64(s.redis.RoundTrips()) }))
	if s.cfg.MirrorInterval == 0 {
		return nil
	}
	signer, err := loadSigner(s.cfg.MirrorKey)
	if err != nil {
		return err
	}
	if signer != nil {
		s.log.Info("mirroring to dht: keys", "key", signer.Key())
	}
	s.mirror = mirror.New(s.redis, mirror.NewDHT(s.redis, signer), s.log, s.metrics)
	return nil
}

func (s *Server) openGuard() (err error) {
	if s.nonces, err = guard.Open(s.store, s.cfg.State, s.log); err != nil {
		return fmt.Errorf("-state: %w", err)
	}
	return nil
}

func (s *Server) buildAPI() error {
	cfg := directory.Config{Store: s.store, CacheEdges: s.cfg.CacheEdges, CacheBytes: cacheBytes, CacheTTL: s.cfg.CacheTTL, Metrics: s.metrics}
	if s.mirror != nil {
		cfg.Observer = s.mirror
	}
	dir, err := directory.New(cfg)
	if err != nil {
		return err
	}
	s.http = &http.Server{
		Handler: api.New(api.Config{
			Directory: dir, Nonces: s.nonces,
			MaxBody: s.cfg.MaxBody, Timeout: s.cfg.Timeout, Limit: s.cfg.Limit,
			Log: s.log, Metrics: s.metrics,
		}),
		ReadTimeout:    s.cfg.Timeout,
		WriteTimeout:   s.cfg.Timeout + sendTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:       slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
		// The handler must see every signature.
		DisableGeneralOptionsHandler: true,
	}
	if s.cfg.TLSCert != "" {
		s.http.TLSConfig, err = newTLS(s.cfg.TLSCert, s.cfg.TLSKey, s.log)
	}
	return err
}

func (s *Server) bind() (err error) {
	s.ops, err = ops.Start(ops.Config{Addr: s.cfg.MetricsAddr, Metrics: s.metrics, Ready: s.store.Ping})
	if err != nil && !s.cfg.metricsGiven { // it may be another instance's
		s.log.Warn("serving no metrics: give -metrics-addr", "error", err)
		s.ops, err = ops.Start(ops.Config{})
	}
	if err != nil {
		return err
	}
	s.listener, err = net.Listen("tcp", s.cfg.Addr)
	return err
}

// Serve answers requests until ctx ends. It then finishes those in progress, lets the mirror catch up, and closes everything.
func (s *Server) Serve(ctx context.Context) error {
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	workers.Go(func() { s.sweep(background) })
	workers.Go(func() { s.nonces.Run(background) })
	if s.mirror != nil {
		workers.Go(func() { s.mirror.Run(background, s.cfg.MirrorInterval) })
	}
	failed := make(chan error, 1)
	workers.Go(func() { failed <- s.accept() })

	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.cfg.Timeout)
	defer cancel()
	if s.http.Shutdown(grace) != nil {
		s.log.Warn("closing connections that are still in use")
		err = errors.Join(err, s.http.Close())
	}
	stopBackground()
	workers.Wait()
	s.flushMirror(context.WithoutCancel(ctx))
	return errors.Join(err, s.release())
}

func (s *Server) accept() error {
	if s.cfg.TLSCert != "" {
		return s.http.ServeTLS(s.listener, "", "")
	}
	return s.http.Serve(s.listener)
}

func (s *Server) flushMirror(ctx context.Context) {
	if s.mirror == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, s.cfg.Timeout)
	defer cancel()
	if err := s.mirror.Flush(ctx); err != nil {
		s.log.Warn("the mirror is behind until the next start", "error", err)
	}
}

func (s *Server) sweep(ctx context.Context) {
	ticker := time.NewTicker(s.cfg.EntryTimeout)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := s.store.Sweep(ctx); err != nil && ctx.Err() == nil {
			s.log.Warn("expired transports were not swept", "error", err)
		}
	}
}

func (s *Server) release() error {
	if s.redis != nil {
		defer s.redis.Close()
	}
	if s.ops == nil {
		return nil
	}
	return s.ops.Close()
}
