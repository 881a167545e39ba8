package redisstore

import (
	"context"
	"fmt"
	"time"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

// Find implements store.Store.
func (s *Store) Find(ctx context.Context, ids []transport.ID) ([]store.Record, error) {
	records, _, err := s.fetch(ctx, ids)
	if err != nil {
		return nil, err
	}
	return records, s.overlayLatency(ctx, records)
}

// Edge implements store.Store.
func (s *Store) Edge(ctx context.Context, edge transport.Key) ([]store.Record, error) {
	return s.readSet(ctx, s.edgeKey(edge))
}

// EdgeWithLatency implements store.Store.
func (s *Store) EdgeWithLatency(ctx context.Context, edge transport.Key) ([]store.Record, error) {
	records, err := s.Edge(ctx, edge)
	if err != nil {
		return nil, err
	}
	return records, s.overlayLatency(ctx, records)
}

// All implements store.Store.
func (s *Store) All(ctx context.Context) ([]store.Record, error) {
	return s.readSet(ctx, s.indexKey())
}

// Sweep implements store.Store. Redis expires everything but the members of the index, which reading it removes.
func (s *Store) Sweep(ctx context.Context) error {
	_, err := s.All(ctx)
	return err
}

// KnownEdges returns every key that has been an edge, whether or not it still is.
func (s *Store) KnownEdges(ctx context.Context) ([]transport.Key, error) {
	return members(ctx, s, s.visorsKey(), transport.ParseKey)
}

// readSet returns the transports in a set of ids, and removes from it those that have expired.
func (s *Store) readSet(ctx context.Context, set string) ([]store.Record, error) {
	ids, err := members(ctx, s, set, transport.ParseID)
	if err != nil {
		return nil, err
	}
	records, expired, err := s.fetch(ctx, ids)
	if len(expired) > 0 {
		_ = s.prune(ctx, map[string][]transport.ID{set: expired}) // the answer stands, and the next read tries again
	}
	return records, err
}

func (s *Store) fetch(ctx context.Context, ids []transport.ID) (records []store.Record, missing []transport.ID, err error) {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = s.transportKey(id)
	}
	values, err := s.getAll(ctx, keys)
	if err != nil {
		return nil, nil, err
	}
	records = make([]store.Record, 0, len(ids))
	for i, value := range values {
		if value == "" {
			missing = append(missing, ids[i])
			continue
		}
		stored, err := decodeEntry(value)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", keys[i], err)
		}
		records = append(records, store.Record{Entry: stored.entry(), Expires: time.Unix(stored.LastUpdate, 0).Add(s.entryTTL)})
	}
	return records, missing, nil
}

func (s *Store) overlayLatency(ctx context.Context, records []store.Record) error {
	keys := make([]string, len(records))
	for i := range records {
		keys[i] = s.latencyKey(records[i].ID)
	}
	values, err := s.getAll(ctx, keys)
	if err != nil {
		return fmt.Errorf("%w: %w", store.ErrNoLatency, err)
	}
	for i, value := range values {
		if value != "" {
			records[i].LatencyMicros = decodeLatency(value)
		}
	}
	return nil
}
