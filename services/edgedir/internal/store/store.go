// Package store defines where the directory keeps its state. Its subpackages are the two stores, and its tests run on both.
package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hone/hone/services/edgedir/internal/transport"
)

// LatencyTTL is how long a latency outlasts the registration that reported it.
const LatencyTTL = 35 * 24 * time.Hour

var (
	// ErrUnavailable reports that the store cannot be reached just now. A write may or may not have happened.
	ErrUnavailable = errors.New("store unavailable")
	// ErrNoLatency accompanies records that are right, except that their latency could not be read.
	ErrNoLatency = errors.New("latency unavailable")
	// ErrNonce reports a request whose nonce is not, or is no longer, the stored one.
	ErrNonce = errors.New("nonce does not match")
)

// Store keeps nonces, transports and uptime. It is safe for concurrent use.
// Lists hold live transports only, and are sorted by id unless stated otherwise.
type Store interface {
	Nonces

	// Register writes entries, restarts their lifetime and records heartbeats.
	// It returns the edges whose list has changed in more than latency.
	Register(ctx context.Context, registration Registration) (changed []transport.Key, err error)
	// Delete removes transports, and keeps their latency.
	Delete(ctx context.Context, records []Record) error

	// Find returns the transports among ids, in that order, with latency. It may return ErrNoLatency.
	Find(ctx context.Context, ids []transport.ID) ([]Record, error)
	// Edge returns the transports that touch an edge, without fetching latency.
	Edge(ctx context.Context, edge transport.Key) ([]Record, error)
	// EdgeWithLatency is Edge with latency laid over it. It may return ErrNoLatency.
	EdgeWithLatency(ctx context.Context, edge transport.Key) ([]Record, error)
	// All returns every transport, without latency.
	All(ctx context.Context) ([]Record, error)

	// Heartbeat records that a visor is up.
	Heartbeat(ctx context.Context, beat Heartbeat) error
	// Uptimes returns everything of a kind that had a heartbeat in the Days up to now, sorted by subject.
	Uptimes(ctx context.Context, kind Kind, now time.Time) ([]Uptime, error)

	// Sweep frees what has expired and no read has yet come across.
	Sweep(ctx context.Context) error
	// Ping reports whether the store can be read and written.
	Ping(ctx context.Context) error
}

// Record is a stored transport.
type Record struct {
	transport.Entry
	// LatencyMicros is the last reported average. It is 0 if there is none, or if it was not fetched.
	LatencyMicros int64
	// Expires is when the transport lapses unless it is registered again. It may be up to a second early.
	Expires time.Time
}

// AppendWithLatency appends the record's entry to b as JSON, with its latency.
func (r *Record) AppendWithLatency(b []byte) []byte { return r.AppendJSON(b, r.LatencyMicros) }

// AppendWithoutLatency appends the record's entry to b as JSON.
func (r *Record) AppendWithoutLatency(b []byte) []byte { return r.AppendJSON(b, 0) }

// SortByID sorts records.
func SortByID(records []Record) {
	slices.SortFunc(records, func(a, b Record) int { return a.ID.Compare(b.ID) })
}

// FirstExpiry returns the earliest of limit and the times at which records lapse.
func FirstExpiry(records []Record, limit time.Time) time.Time {
	for i := range records {
		if records[i].Expires.Before(limit) {
			limit = records[i].Expires
		}
	}
	return limit
}

// Registration is a visor's report of its transports, each id at most once.
// It counts as a heartbeat of the visor and of each direct transport.
type Registration struct {
	Heartbeat
	Entries []transport.SignedEntry
}
