package redisstore

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/redis/rueidis"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

const visorsTTL = 400 * 24 * time.Hour

// edgeSet is a set of edges.
type edgeSet map[transport.Key]struct{}

// Register implements store.Store. Entries are written before the sets that list them, which prune relies on.
func (s *Store) Register(ctx context.Context, r store.Registration) ([]transport.Key, error) {
	changed := edgeSet{}
	if err := s.writeEntries(ctx, r, changed); err != nil {
		return nil, err
	}
	if err := s.listEntries(ctx, r, changed); err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Keys(changed), transport.Key.Compare), nil
}

// writeEntries sets the tp: and lat: keys, and notes the edges of each entry that is new or different.
func (s *Store) writeEntries(ctx context.Context, r store.Registration, changed edgeSet) error {
	now := time.Now()
	commands := make(rueidis.Commands, len(r.Entries), 2*len(r.Entries))
	for i := range r.Entries {
		entry, latency := &r.Entries[i].Entry, r.Entries[i].Latency
		commands[i] = s.client.B().Set().Key(s.transportKey(entry.ID)).Value(encodeEntry(entry, now)).Get().Px(s.entryTTL).Build()
		if latency.Avg > 0 {
			commands = append(commands, s.client.B().Set().Key(s.latencyKey(entry.ID)).Value(encodeLatency(latency, now)).Ex(store.LatencyTTL).Build())
		}
	}
	results, err := s.do(ctx, commands...)
	if err != nil {
		return err
	}
	for i := range r.Entries {
		if entry := &r.Entries[i].Entry; !holds(text(results[i].ToString()), entry) {
			changed[entry.Edges[0]], changed[entry.Edges[1]] = struct{}{}, struct{}{}
		}
	}
	return nil
}

func holds(value string, entry *transport.Entry) bool {
	if value == "" {
		return false
	}
	stored, err := decodeEntry(value)
	return err == nil && stored.entry() == *entry
}

// listEntries adds the entries to their sets and records the heartbeats. It notes each edge whose set grew.
func (s *Store) listEntries(ctx context.Context, r store.Registration, changed edgeSet) error {
	ids := make([]string, len(r.Entries))
	byEdge := make(map[transport.Key][]string, len(r.Entries)+1)
	var direct []sighting
	for i := range r.Entries {
		entry := &r.Entries[i].Entry
		ids[i] = entry.ID.String()
		for _, edge := range entry.DistinctEdges() {
			byEdge[edge] = append(byEdge[edge], ids[i])
		}
		if entry.IsDirect() {
			direct = append(direct, sighting{ids[i], entry.Type})
		}
	}

	commands := make(rueidis.Commands, 0, 3*len(byEdge)+commandsPerSighting*(len(direct)+1)+8)
	addedBy := make(map[transport.Key]int, len(byEdge))
	visors := make([]string, 0, len(byEdge))
	for edge, ids := range byEdge {
		set := s.edgeKey(edge)
		commands = s.appendAdd(commands, set, ids)
		addedBy[edge] = len(commands) - 1
		commands = append(commands, s.expire(set, s.entryTTL))
		visors = append(visors, edge.String())
	}
	if len(ids) > 0 {
		commands = s.appendAdd(commands, s.indexKey(), ids)
		commands = append(commands, s.client.B().Sadd().Key(s.visorsKey()).Member(visors...).Build(), s.expire(s.visorsKey(), visorsTTL))
	}
	commands = s.appendSightings(commands, store.Transports, direct, r.At)
	commands = s.appendSightings(commands, store.Visors, []sighting{{r.Visor.String(), r.Version}}, r.At)

	results, err := s.do(ctx, commands...)
	if err != nil {
		return err
	}
	for edge, i := range addedBy {
		if added, _ := results[i].AsInt64(); added > 0 {
			changed[edge] = struct{}{}
		}
	}
	return nil
}

// appendAdd cancels any pruning of ids from a set, and ends with the command that adds them.
func (s *Store) appendAdd(commands rueidis.Commands, set string, ids []string) rueidis.Commands {
	return append(commands,
		s.client.B().Hdel().Key(s.pruneKey(set)).Field(ids...).Build(),
		s.client.B().Sadd().Key(set).Member(ids...).Build())
}

func (s *Store) expire(key string, ttl time.Duration) rueidis.Completed {
	return s.client.B().Pexpire().Key(key).Milliseconds(ttl.Milliseconds()).Build()
}

// Delete implements store.Store.
func (s *Store) Delete(ctx context.Context, records []store.Record) error {
	commands := make(rueidis.Commands, len(records))
	sets := map[string][]transport.ID{}
	for i := range records {
		id := records[i].ID
		commands[i] = s.client.B().Del().Key(s.transportKey(id)).Build()
		sets[s.indexKey()] = append(sets[s.indexKey()], id)
		for _, edge := range records[i].DistinctEdges() {
			set := s.edgeKey(edge)
			sets[set] = append(sets[set], id)
		}
	}
	if _, err := s.do(ctx, commands...); err != nil {
		return err
	}
	_ = s.prune(ctx, sets) // the transports are gone, and reads remove what is left in a set
	return nil
}
