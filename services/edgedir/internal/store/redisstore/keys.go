package redisstore

import (
	"encoding/hex"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

// A read builds a key for every transport, so these concatenate: the hex stays on the stack, and the key is one allocation.

func (s *Store) transportKey(id transport.ID) string {
	var buf [36]byte
	return s.prefix + "tp:" + string(id.AppendUUID(buf[:0]))
}

func (s *Store) latencyKey(id transport.ID) string {
	var buf [36]byte
	return s.prefix + "lat:" + string(id.AppendUUID(buf[:0]))
}

func (s *Store) edgeKey(edge transport.Key) string {
	var buf [66]byte
	return s.prefix + "edge:" + string(edge.AppendHex(buf[:0]))
}

func (s *Store) nonceKey(key transport.Key) string {
	var buf [66]byte
	return s.prefix + "nonces:" + string(key.AppendHex(buf[:0]))
}

func (s *Store) indexKey() string { return s.prefix + "tp:_index" }

func (s *Store) nonceHoldersKey() string { return s.prefix + "nonces" }

func (s *Store) signerKey() string { return s.prefix + "mirror:key" }

func (s *Store) visorsKey() string { return s.prefix + "bw:visor:all" }

// uptimeLayout holds what differs between the two kinds of uptime.
var uptimeLayout = [...]struct{ family, detailField string }{
	store.Visors:     {"uptime:", "version"},
	store.Transports: {"tp-uptime:", "type"},
}

// uptimeKeys returns the hash and the bitmap of a subject's day.
func (s *Store) uptimeKeys(kind store.Kind, subject, date string) (hash, timeline string) {
	const suffix = ":timeline"
	timeline = s.prefix + uptimeLayout[kind].family + subject + ":" + date + suffix
	return timeline[:len(timeline)-len(suffix)], timeline
}

func (s *Store) onlineKey(kind store.Kind, date string) string {
	return s.prefix + uptimeLayout[kind].family + "online:" + date
}

// The braces put these in the cluster slot of the key that they go with, so that one script can use them together.

func (s *Store) spentKey(nonceKey string) string { return s.prefix + "spent:{" + nonceKey + "}" }

func (s *Store) earlyKey(nonceKey string) string { return s.prefix + "early:{" + nonceKey + "}" }

func (s *Store) pruneKey(set string) string { return s.prefix + "prune:{" + set + "}" }

// dhtKey has no prefix: DHT nodes share the family with other services.
func dhtKey(target transport.Digest) string { return "dht:" + hex.EncodeToString(target[:]) }
