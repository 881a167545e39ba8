// Package memstore keeps the directory in memory, for one instance that needs no set-up.
package memstore

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

// Store implements store.Store. Its methods never fail for want of a peer.
type Store struct {
	entryTTL time.Duration

	nonceMu sync.Mutex
	nonces  map[transport.Key]nonce

	mu        sync.RWMutex
	records   map[transport.ID]store.Record
	edges     map[transport.Key]map[transport.ID]struct{}
	latencies map[transport.ID]latency
	uptime    map[ledger]map[string]store.Day
}

type nonce struct {
	next uint64
	// These were made with next, and with later nonces.
	spent, early []store.Fingerprint
}

type latency struct {
	micros  int64
	expires time.Time
}

// ledger names the heartbeats of one kind on one date.
type ledger struct {
	kind store.Kind
	date string
}

// New returns an empty store whose transports lapse after entryTTL.
func New(entryTTL time.Duration) *Store {
	return &Store{
		entryTTL:  entryTTL,
		nonces:    map[transport.Key]nonce{},
		records:   map[transport.ID]store.Record{},
		edges:     map[transport.Key]map[transport.ID]struct{}{},
		latencies: map[transport.ID]latency{},
		uptime:    map[ledger]map[string]store.Day{},
	}
}

// Nonce implements store.Store.
func (s *Store) Nonce(_ context.Context, key transport.Key, first uint64) (uint64, error) {
	s.nonceMu.Lock()
	defer s.nonceMu.Unlock()
	if _, ok := s.nonces[key]; !ok && first != 0 {
		s.nonces[key] = nonce{next: first}
	}
	return s.nonces[key].next, nil
}

// Spend implements store.Store.
func (s *Store) Spend(_ context.Context, request store.Request) error {
	s.nonceMu.Lock()
	defer s.nonceMu.Unlock()
	n, ok := s.nonces[request.Signer]
	if !ok {
		n.next = request.First
	}
	accepted := n.spend(request)
	s.nonces[request.Signer] = n
	if !accepted {
		return store.ErrNonce
	}
	return nil
}

func (n *nonce) spend(r store.Request) (accepted bool) {
	if r.Nonce != n.next {
		if r.Nonce > n.next && remember(&n.early, r.Fingerprint) {
			*n = nonce{next: n.next + store.Leap()}
		}
		return false
	}
	seen := r.Use == store.Refuse || slices.Contains(n.spent, r.Fingerprint) || slices.Contains(n.early, r.Fingerprint)
	replayed := seen && r.Use != store.Witness
	if replayed || r.Use == store.Advance || remember(&n.spent, r.Fingerprint) {
		n.next, n.spent = n.next+1, nil
	}
	return !replayed
}

// remember adds a signature to a set, and reports whether that is then full.
func remember(set *[]store.Fingerprint, fingerprint store.Fingerprint) (full bool) {
	if !slices.Contains(*set, fingerprint) {
		*set = append(*set, fingerprint)
	}
	return len(*set) >= store.MaxSpent
}

// Register implements store.Store.
func (s *Store) Register(_ context.Context, r store.Registration) ([]transport.Key, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, date := time.Now(), store.Date(r.At)
	var changed []transport.Key
	for i := range r.Entries {
		entry := &r.Entries[i].Entry
		if old, ok := s.live(entry.ID, now); !ok || old.Entry != *entry {
			changed = append(changed, entry.Edges[:]...)
		}
		s.put(store.Record{Entry: *entry, Expires: now.Add(s.entryTTL)})
		if avg := r.Entries[i].Latency.Avg; avg > 0 {
			s.latencies[entry.ID] = latency{avg, now.Add(store.LatencyTTL)}
		}
		if entry.IsDirect() {
			s.beat(ledger{store.Transports, date}, entry.ID.String(), entry.Type, r.At)
		}
	}
	s.beat(ledger{store.Visors, date}, r.Visor.String(), r.Version, r.At)
	slices.SortFunc(changed, transport.Key.Compare)
	return slices.Compact(changed), nil
}

func (s *Store) live(id transport.ID, now time.Time) (store.Record, bool) {
	record, ok := s.records[id]
	return record, ok && now.Before(record.Expires)
}

func (s *Store) put(record store.Record) {
	s.records[record.ID] = record
	for _, edge := range record.Edges {
		if s.edges[edge] == nil {
			s.edges[edge] = map[transport.ID]struct{}{}
		}
		s.edges[edge][record.ID] = struct{}{}
	}
}

func (s *Store) remove(entry transport.Entry) {
	delete(s.records, entry.ID)
	for _, edge := range entry.Edges {
		delete(s.edges[edge], entry.ID)
		if len(s.edges[edge]) == 0 {
			delete(s.edges, edge)
		}
	}
}

// Delete implements store.Store.
func (s *Store) Delete(_ context.Context, records []store.Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, record := range records {
		s.remove(record.Entry)
	}
	return nil
}

// Find implements store.Store.
func (s *Store) Find(_ context.Context, ids []transport.ID) ([]store.Record, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	now := time.Now()
	var records []store.Record
	for _, id := range ids {
		if record, ok := s.live(id, now); ok {
			records = append(records, record)
		}
	}
	return s.overlay(records), nil
}

// Edge implements store.Store.
func (s *Store) Edge(_ context.Context, edge transport.Key) ([]store.Record, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return liveAmong(s, s.edges[edge]), nil
}

// EdgeWithLatency implements store.Store.
func (s *Store) EdgeWithLatency(_ context.Context, edge transport.Key) ([]store.Record, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.overlay(liveAmong(s, s.edges[edge])), nil
}

// All implements store.Store.
func (s *Store) All(context.Context) ([]store.Record, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return liveAmong(s, s.records), nil
}

func liveAmong[V any](s *Store, ids map[transport.ID]V) []store.Record {
	now := time.Now()
	records := make([]store.Record, 0, len(ids))
	for id := range ids {
		if record, ok := s.live(id, now); ok {
			records = append(records, record)
		}
	}
	store.SortByID(records)
	return records
}

func (s *Store) overlay(records []store.Record) []store.Record {
	now := time.Now()
	for i := range records {
		if l := s.latencies[records[i].ID]; now.Before(l.expires) {
			records[i].LatencyMicros = l.micros
		}
	}
	return records
}

// Heartbeat implements store.Store.
func (s *Store) Heartbeat(ctx context.Context, beat store.Heartbeat) error {
	_, err := s.Register(ctx, store.Registration{Heartbeat: beat})
	return err
}

func (s *Store) beat(l ledger, subject, detail string, at time.Time) {
	if s.uptime[l] == nil {
		s.uptime[l] = map[string]store.Day{}
	}
	day := s.uptime[l][subject]
	day.Count++
	day.LastSeen = at.Unix()
	day.Timeline.Set(store.Slot(at))
	if detail != "" {
		day.Detail = detail
	}
	s.uptime[l][subject] = day
}

// Uptimes implements store.Store.
func (s *Store) Uptimes(_ context.Context, kind store.Kind, now time.Time) ([]store.Uptime, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	history := store.History{}
	for daysAgo, date := range store.Dates(now) {
		for subject, day := range s.uptime[ledger{kind, date}] {
			*history.Day(subject, daysAgo) = day
		}
	}
	return history.Sorted(), nil
}

// Sweep implements store.Store.
func (s *Store) Sweep(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for _, record := range s.records {
		if !now.Before(record.Expires) {
			s.remove(record.Entry)
		}
	}
	maps.DeleteFunc(s.latencies, func(_ transport.ID, l latency) bool { return !now.Before(l.expires) })
	oldest := store.Date(now.Add(-store.UptimeTTL))
	maps.DeleteFunc(s.uptime, func(l ledger, _ map[string]store.Day) bool { return l.date <= oldest })
	return nil
}

// Ping implements store.Store.
func (s *Store) Ping(context.Context) error { return nil }
