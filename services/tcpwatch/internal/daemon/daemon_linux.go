// Package daemon is tcpwatch put together: its flags, its schedule and its metrics.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/hone/hone/services/internal/ops"
	"github.com/hone/hone/services/tcpwatch/internal/collect"
	"github.com/hone/hone/services/tcpwatch/internal/dest"
	"github.com/hone/hone/services/tcpwatch/internal/netns"
	"github.com/hone/hone/services/tcpwatch/internal/uring"
)

// logEvery spaces out the reports of a trouble that lasts.
const logEvery = time.Minute

type daemon struct {
	*Config
	log       *slog.Logger
	finder    *finder
	collector *collect.Collector
	metrics   *metrics
	polling   atomic.Bool

	incomplete               int // polls
	timeoutLogged, errLogged time.Time
}

// Run polls until ctx ends or the last loop is done, and then flushes. It returns an error if it could not start,
// if it lost rows or never found a namespace, or if a run with a set number of loops did not read every socket.
func Run(ctx context.Context, cfg *Config, log *slog.Logger) error {
	runtime.GOMAXPROCS(cfg.goMaxProcs)
	debug.SetMaxThreads(cfg.maxThreads)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50) // the heap is nearly all reused buffers, so collections are rare and room for garbage is wasted
	}

	host, err := netns.OpenHost()
	if err != nil {
		return err
	}
	defer host.Close()
	d := &daemon{Config: cfg, log: log}
	if d.finder, err = newFinder(host, cfg, log); err != nil {
		return err
	}
	rings, err := cfg.openRings()
	defer func() {
		for _, ring := range rings {
			ring.Close()
		}
	}()
	if err != nil {
		return fmt.Errorf("-ioUring: %w", err)
	}
	out, err := cfg.openOutput(log)
	if err != nil {
		return err
	}
	d.collector = cfg.newCollector(host, rings, out)
	d.metrics = newMetrics(out.stats)

	listener, err := ops.Start(ops.Config{Addr: cfg.metricsAddr, MetricsPath: cfg.promPath, Metrics: d.metrics.registry, Ready: d.ready})
	if err != nil {
		out.close(0)
		return fmt.Errorf("%w (see -metrics-addr or -promListen; empty turns it off)", err)
	}
	defer listener.Close()
	log.Info("started", "version", cfg.identity.Version, "dest", cfg.target.String(), "marshal", cfg.marshal, "promListen", listener.Addr())

	d.loop(ctx)
	return d.finish(out.close(cfg.flushTimeout))
}

// openRings returns a ring for each reader, if they are wanted. After an error, those returned must still be closed.
func (c *Config) openRings() (rings []*uring.Ring, err error) {
	for c.ioUring && len(rings) < c.workers {
		ring, err := uring.New(c.recvBatch, c.cqeBatch)
		if err != nil {
			return rings, err
		}
		rings = append(rings, ring)
	}
	return rings, nil
}

func (c *Config) newCollector(host *netns.Host, rings []*uring.Ring, output collect.Output) *collect.Collector {
	cfg := collect.Config{
		Host: host, Identity: c.identity, Want: c.want, Limits: c.limits, Format: c.format, Output: output,
		Workers: c.workers, Reads: c.recvBatch, PacketSize: c.readBuffer(), ReadTimeout: time.Duration(c.readTimeoutMS) * time.Millisecond,
	}
	for _, ring := range rings {
		cfg.Receivers = append(cfg.Receivers, ring)
	}
	return collect.New(cfg)
}

func (d *daemon) ready(context.Context) error {
	if !d.polling.Load() {
		return errors.New("not polling")
	}
	return nil
}

// loop lets a poll that has begun run to its end. One that overruns delays the next: they never overlap.
func (d *daemon) loop(ctx context.Context) {
	defer d.polling.Store(false)
	spread := d.frequency / 100 * time.Duration(d.jitterPct)
	next := time.NewTimer(rand.N(spread + 1))
	defer next.Stop()
	for polls := 0; d.maxLoops == 0 || polls < d.maxLoops; polls++ {
		select {
		case <-ctx.Done():
		case <-next.C:
		}
		if ctx.Err() != nil {
			return
		}
		next.Reset(d.frequency - spread/2 + rand.N(spread+1))
		d.polling.Store(true)
		d.poll()
	}
}

func (d *daemon) poll() {
	start := time.Now()
	namespaces, err := d.finder.namespaces()
	result := d.collector.Poll(namespaces, d.timeout, d.patience())
	if err != nil {
		result.Errors = append(result.Errors, err)
	}
	d.metrics.observe(result, len(namespaces), time.Since(start))

	if result.Unread > 0 || len(result.Errors) > 0 {
		d.incomplete++
	}
	if result.Unread > 0 && time.Since(d.timeoutLogged) >= logEvery {
		d.timeoutLogged = time.Now()
		d.log.Warn("the poll timed out", "timeout", d.timeout, "rows", result.Rows, "unreadNamespaces", result.Unread)
	}
	if len(result.Errors) > 0 && time.Since(d.errLogged) >= logEvery {
		d.errLogged = time.Now()
		d.log.Warn("part of the poll failed", "failures", len(result.Errors), "first", result.Errors[0])
	}
}

func (d *daemon) finish(stats dest.Stats) error {
	d.log.Info("stopped", "sentRows", stats.SentRows, "droppedRows", stats.Dropped(), "losses", stats.Losses, "incompletePolls", d.incomplete)
	switch {
	case stats.Dropped() > 0:
		return fmt.Errorf("%d rows did not reach %s", stats.Dropped(), d.target)
	case stats.Losses > 0:
		return fmt.Errorf("rows may have been lost on the way to %s", d.target)
	case d.maxLoops > 0 && d.incomplete > 0:
		return fmt.Errorf("%d of the polls did not read every socket", d.incomplete)
	}
	return d.finder.missed()
}
