// Package redisstore keeps the directory in Redis or a Redis Cluster, which several instances may share.
//
// Related keys fall in different cluster slots, so no step relies on a transaction. Each operation is a fixed number of
// pipelines, ordered so that a failure between two of them loses nothing that was acknowledged.
package redisstore

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"
)

// maxArguments bounds one command, as Redis serves nobody else while it runs.
const maxArguments = 1000

// Config describes a store.
type Config struct {
	// URL names a server, or any node of a cluster.
	URL string
	// EntryTTL is how long a transport lasts without being registered again.
	EntryTTL time.Duration
	// Timeout bounds each round trip.
	Timeout time.Duration
}

// Store implements store.Store and mirror.Table.
type Store struct {
	client     rueidis.Client
	cluster    bool
	prefix     string
	entryTTL   time.Duration
	timeout    time.Duration
	roundTrips atomic.Uint64
	hung       atomic.Bool
}

// CheckURL reports whether Open could read a URL.
func CheckURL(text string) error {
	_, err := parseURL(text)
	return err
}

func parseURL(text string) (rueidis.ClientOption, error) {
	option, err := rueidis.ParseURL(text)
	if _, ok := errors.AsType[*url.Error](err); ok {
		err = errors.New("it does not parse") // the parser's message would quote the password
	}
	if err != nil {
		return option, fmt.Errorf("the Redis URL is not like redis://[user:password@]host:port[/db]: %w", err)
	}
	return option, nil
}

// Open connects to Redis, and finds out whether it is a cluster.
func Open(cfg Config) (*Store, error) {
	option, err := parseURL(cfg.URL)
	if err != nil {
		return nil, err
	}
	option.DisableCache = true
	// Each node has one connection that all pipelines share, and a small pool for the nonce step.
	option.DisableAutoPipelining = true
	option.PipelineMultiplex = -1
	option.BlockingPoolSize = 16
	option.ReadBufferEachConn, option.WriteBufferEachConn = 64<<10, 64<<10
	option.Dialer.Timeout = cfg.Timeout
	option.ConnWriteTimeout = cfg.Timeout
	option.RetryDelay = retryReadsOnce
	client, err := rueidis.NewClient(option)
	if err != nil {
		return nil, fmt.Errorf("cannot use Redis at %s: %w", strings.Join(option.InitAddress, ", "), err)
	}
	return &Store{
		client:   client,
		cluster:  client.Mode() == rueidis.ClientModeCluster,
		prefix:   "transport-discovery:",
		entryTTL: cfg.EntryTTL,
		timeout:  cfg.Timeout,
	}, nil
}

// retryReadsOnce replaces a connection that died while idle, and otherwise lets the request fail at once.
func retryReadsOnce(attempts int, _ rueidis.Completed, _ error) time.Duration {
	if attempts > 1 {
		return -1
	}
	return 0
}

// Close drops the connections.
func (s *Store) Close() { s.client.Close() }

// RoundTrips counts the times the store has waited for Redis. A pipeline sent to several nodes at once counts as one.
func (s *Store) RoundTrips() uint64 { return s.roundTrips.Load() }

// get reads a string key. A missing one gives "".
func (s *Store) get(ctx context.Context, key string) (string, error) {
	results, err := s.do(ctx, s.client.B().Get().Key(key).Build())
	if err != nil {
		return "", err
	}
	return text(results[0].ToString()), nil
}

// claim sets a string key unless it exists, and returns what it then holds.
func (s *Store) claim(ctx context.Context, key, value string) (string, error) {
	results, err := s.do(ctx, s.client.B().Setnx().Key(key).Value(value).Build(), s.client.B().Get().Key(key).Build())
	if err != nil {
		return "", err
	}
	return results[1].ToString()
}

// getAll reads string keys in one round trip. A missing key gives "".
func (s *Store) getAll(ctx context.Context, keys []string) ([]string, error) {
	results, err := s.do(ctx, s.getCommands(keys)...)
	if err != nil {
		return nil, err
	}
	values := make([]string, 0, len(keys))
	for i := range results {
		if s.cluster {
			values = append(values, text(results[i].ToString()))
			continue
		}
		batch, err := results[i].ToArray()
		if err != nil {
			return nil, err
		}
		for j := range batch {
			values = append(values, text(batch[j].ToString()))
		}
	}
	return values, nil
}

func (s *Store) getCommands(keys []string) (commands rueidis.Commands) {
	if s.cluster { // MGET cannot span slots
		commands = make(rueidis.Commands, len(keys))
		for i, key := range keys {
			commands[i] = s.client.B().Get().Key(key).Build()
		}
		return commands
	}
	for batch := range slices.Chunk(keys, maxArguments) {
		commands = append(commands, s.client.B().Mget().Key(batch...).Build())
	}
	return commands
}

// text takes a string from a reply that do has checked, where the only error left is that of a missing value.
func text(value string, _ error) string { return value }

// members reads a set of keys or ids, in order. What is not one is not ours, and is left alone.
func members[T any](ctx context.Context, s *Store, set string, parse func(string) (T, error)) ([]T, error) {
	results, err := s.do(ctx, s.client.B().Smembers().Key(set).Build())
	if err != nil {
		return nil, err
	}
	texts, err := results[0].AsStrSlice()
	if err != nil {
		return nil, err
	}
	slices.Sort(texts)
	parsed := make([]T, 0, len(texts))
	for _, member := range texts {
		if value, err := parse(member); err == nil {
			parsed = append(parsed, value)
		}
	}
	return parsed, nil
}
