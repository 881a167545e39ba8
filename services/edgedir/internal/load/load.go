// Package load sends a directory the signed traffic of a made-up network of visors.
package load

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"iter"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hone/hone/services/edgedir/internal/client"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

const (
	maxTransports  = 1_000_000
	maxRate        = 1_000_000
	requestTimeout = 30 * time.Second
	// registrationsPerDeletion sets the churn. The deleted transport returns with either edge's next registration.
	registrationsPerDeletion = 10
)

// Config describes a run. Bind documents each field.
type Config struct {
	URL                  string
	Duration             time.Duration
	Transports, Busiest  int
	Registrations, Reads float64
	Workers              int
}

// Bind declares a flag for each field, and sets the defaults.
func (c *Config) Bind(flags *flag.FlagSet) {
	flags.StringVar(&c.URL, "url", "http://127.0.0.1:9091", "`URL` of the directory, which should run with -rate 0")
	flags.DurationVar(&c.Duration, "duration", 30*time.Second, "how long to send traffic, once every transport is registered")
	flags.IntVar(&c.Transports, "transports", 13000, "`number` of transports")
	flags.IntVar(&c.Busiest, "busiest", 900, "`number` of transports on the busiest edge, at most -transports")
	flags.Float64Var(&c.Registrations, "registrations", 50, "registrations a second, each of all one visor's transports")
	flags.Float64Var(&c.Reads, "reads", 200, "reads of an edge a second, half of them signed")
	flags.IntVar(&c.Workers, "workers", 16, "most requests in progress at once")
}

// Validate reports the first flag whose value cannot work.
func (c *Config) Validate() error {
	target, err := url.Parse(c.URL)
	switch {
	case err != nil || (target.Scheme != "http" && target.Scheme != "https") || target.Host == "":
		return fmt.Errorf("-url %q is not like http://127.0.0.1:9091", c.URL)
	case c.Duration <= 0 || c.Busiest < 1 || c.Workers < 1:
		return errors.New("-duration, -busiest and -workers must be positive")
	case c.Transports < 1 || c.Transports > maxTransports:
		return fmt.Errorf("-transports must be from 1 to %d", maxTransports)
	case !(c.Registrations >= 0 && c.Registrations <= maxRate && c.Reads >= 0 && c.Reads <= maxRate):
		return fmt.Errorf("-registrations and -reads must be from 0 to %d", maxRate)
	}
	return nil
}

// operation is a kind of request, and how many of it are sent a second.
type operation struct {
	name string
	rate float64
	// send makes the nth request of the kind.
	send func(ctx context.Context, n int) (client.Response, error)
}

// Run registers the network, and then sends traffic until the time is up or ctx ends.
func Run(ctx context.Context, cfg Config) (*Report, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	cfg.URL, cfg.Busiest = strings.TrimSuffix(cfg.URL, "/"), min(cfg.Busiest, cfg.Transports)
	// No proxy and no redirects: load goes to the address given, and nowhere else.
	httpClient := &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: cfg.Workers},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       requestTimeout,
	}
	defer httpClient.CloseIdleConnections()
	visors := newNetwork(cfg, httpClient)
	if err := populate(ctx, visors, cfg.Workers); err != nil {
		return nil, err
	}
	operations := traffic(cfg, visors)
	report := newReport(cfg, len(visors), operations)
	drive(ctx, cfg, operations, report)
	return report, nil
}

func populate(ctx context.Context, visors []*visor, workers int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for _, v := range visors {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			response, err := v.register(ctx)
			switch {
			case err != nil || response.Status == http.StatusCreated:
				return err
			case response.Status == http.StatusTooManyRequests:
				return errors.New("the directory is limiting this address: start it with -rate 0")
			}
			return fmt.Errorf("registering: status %d: %.200q", response.Status, strings.TrimSpace(string(response.Body)))
		})
	}
	return group.Wait()
}

// register registers all the visor's transports, each with a new latency.
func (v *visor) register(ctx context.Context) (client.Response, error) {
	entries := make([]transport.SignedEntry, len(v.entries))
	for i, entry := range v.entries {
		avg := 5_000 + rand.Int64N(200_000)
		entries[i] = transport.SignedEntry{Entry: entry, Version: "v1.3.0", Latency: transport.Latency{Min: avg / 2, Max: avg * 2, Avg: avg}}
	}
	return v.Register(ctx, entries...)
}

func pick[T any](items []T) T { return items[rand.IntN(len(items))] }

func traffic(cfg Config, visors []*visor) []operation {
	// A visor reads the list of one of its peers or its own, so hubs are read as often as they are linked to.
	edge := func(v *visor) string { return "edge:" + pick(v.entries).Edges[rand.IntN(2)].String() }
	public := func(path string) func(context.Context, int) (client.Response, error) {
		return func(ctx context.Context, _ int) (client.Response, error) {
			return visors[0].Send(ctx, http.MethodGet, path, nil, nil)
		}
	}
	return []operation{
		{"register", cfg.Registrations, func(ctx context.Context, n int) (client.Response, error) {
			return visors[n%len(visors)].register(ctx)
		}},
		{"delete", cfg.Registrations / registrationsPerDeletion, func(ctx context.Context, _ int) (client.Response, error) {
			v := pick(visors)
			return v.Signed(ctx, http.MethodDelete, "/transports/id:"+pick(v.entries).ID.String(), nil)
		}},
		{"signed read", cfg.Reads / 2, func(ctx context.Context, _ int) (client.Response, error) {
			v := pick(visors)
			return v.Signed(ctx, http.MethodGet, "/transports/"+edge(v), nil)
		}},
		{"public read", cfg.Reads / 2, func(ctx context.Context, n int) (client.Response, error) {
			return public("/v3/transports/"+edge(pick(visors)))(ctx, n)
		}},
		{"all transports", 0.2, public("/all-transports")},
		{"uptimes", 0.2, public("/uptimes?v=v3")},
	}
}

// drive starts each request when it is due, or as soon after as a worker is free.
func drive(ctx context.Context, cfg Config, operations []operation, report *Report) {
	start := time.Now()
	running, cancel := context.WithTimeout(ctx, cfg.Duration)
	defer cancel()
	workers := make(chan struct{}, cfg.Workers)
	var all sync.WaitGroup
	for i, op := range operations {
		all.Go(func() {
			for n, due := range schedule(running, start, op.rate, cfg.Duration) {
				workers <- struct{}{}
				all.Go(func() {
					defer func() { <-workers }()
					response, err := op.send(context.WithoutCancel(ctx), n)
					// Counting from when it was due keeps a stall from hiding the requests that it held up.
					report.Rows[i].add(response.Status, err, time.Since(due))
				})
			}
		})
	}
	<-running.Done()
	report.Elapsed = time.Since(start)
	all.Wait()
}

// schedule yields the number of each request at the time that it is due, until ctx ends.
func schedule(ctx context.Context, start time.Time, rate float64, duration time.Duration) iter.Seq2[int, time.Time] {
	return func(yield func(int, time.Time) bool) {
		for n := 0; float64(n) < rate*duration.Seconds(); n++ {
			due := start.Add(time.Duration(float64(n) / rate * float64(time.Second)))
			select {
			case <-ctx.Done():
			case <-time.After(time.Until(due)):
			}
			if ctx.Err() != nil || !yield(n, due) {
				return
			}
		}
	}
}
