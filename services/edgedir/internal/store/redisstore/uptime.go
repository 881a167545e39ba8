package redisstore

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/redis/rueidis"

	"github.com/hone/hone/services/edgedir/internal/store"
)

const (
	commandsPerSighting = 5
	// daysPerRoundTrip keeps a report on every transport from holding up other requests on the connection.
	daysPerRoundTrip = 2048
)

// sighting is a heartbeat of a visor, with its version, or of a transport, with its type.
type sighting struct{ subject, detail string }

// Heartbeat implements store.Store.
func (s *Store) Heartbeat(ctx context.Context, beat store.Heartbeat) error {
	_, err := s.do(ctx, s.appendSightings(nil, store.Visors, []sighting{{beat.Visor.String(), beat.Version}}, beat.At)...)
	return err
}

func (s *Store) appendSightings(commands rueidis.Commands, kind store.Kind, sightings []sighting, at time.Time) rueidis.Commands {
	if len(sightings) == 0 {
		return commands
	}
	date, slot, lastSeen := store.Date(at), int64(store.Slot(at)), strconv.FormatInt(at.Unix(), 10)
	subjects := make([]string, len(sightings))
	for i, seen := range sightings {
		subjects[i] = seen.subject
		hash, timeline := s.uptimeKeys(kind, seen.subject, date)
		fields := s.client.B().Hset().Key(hash).FieldValue().FieldValue("last_seen", lastSeen)
		if seen.detail != "" {
			fields = fields.FieldValue(uptimeLayout[kind].detailField, seen.detail)
		}
		commands = append(commands,
			fields.Build(),
			s.client.B().Hincrby().Key(hash).Field("count").Increment(1).Build(),
			s.expire(hash, store.UptimeTTL),
			s.client.B().Setbit().Key(timeline).Offset(slot).Value(1).Build(),
			s.expire(timeline, store.UptimeTTL))
	}
	online := s.onlineKey(kind, date)
	return append(commands, s.client.B().Sadd().Key(online).Member(subjects...).Build(), s.expire(online, store.UptimeTTL))
}

// dayRead is a day of uptime that is still to be read.
type dayRead struct {
	hash, timeline string
	day            *store.Day
}

// Uptimes implements store.Store.
func (s *Store) Uptimes(ctx context.Context, kind store.Kind, now time.Time) ([]store.Uptime, error) {
	dates := store.Dates(now)
	commands := make(rueidis.Commands, len(dates))
	for i, date := range dates {
		commands[i] = s.client.B().Smembers().Key(s.onlineKey(kind, date)).Build()
	}
	online, err := s.do(ctx, commands...)
	if err != nil {
		return nil, err
	}
	history := store.History{}
	var reads []dayRead
	for daysAgo, date := range dates {
		subjects, err := online[daysAgo].AsStrSlice()
		if err != nil {
			return nil, err
		}
		for _, subject := range subjects {
			hash, timeline := s.uptimeKeys(kind, subject, date)
			reads = append(reads, dayRead{hash, timeline, history.Day(subject, daysAgo)})
		}
	}
	for batch := range slices.Chunk(reads, daysPerRoundTrip) {
		if err := s.readCounts(ctx, kind, batch); err != nil {
			return nil, err
		}
		if err := s.readTimelines(ctx, batch); err != nil {
			return nil, err
		}
	}
	return history.Sorted(), nil
}

func (s *Store) readCounts(ctx context.Context, kind store.Kind, reads []dayRead) error {
	commands := make(rueidis.Commands, len(reads))
	for i, read := range reads {
		commands[i] = s.client.B().Hmget().Key(read.hash).Field("count", "last_seen", uptimeLayout[kind].detailField).Build()
	}
	results, err := s.do(ctx, commands...)
	if err != nil {
		return err
	}
	for i, read := range reads {
		fields, err := results[i].ToArray()
		if err != nil {
			return err
		}
		// A field that is missing counts as zero.
		read.day.Count, _ = fields[0].AsInt64()
		read.day.LastSeen, _ = fields[1].AsInt64()
		read.day.Detail = text(fields[2].ToString())
	}
	return nil
}

// readTimelines reads each bitmap whole. Redis stores one only as far as its last set bit.
func (s *Store) readTimelines(ctx context.Context, reads []dayRead) error {
	keys := make([]string, len(reads))
	for i, read := range reads {
		keys[i] = read.timeline
	}
	bitmaps, err := s.getAll(ctx, keys)
	if err != nil {
		return err
	}
	for i, read := range reads {
		copy(read.day.Timeline[:], bitmaps[i])
	}
	return nil
}
