package redisstore

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/services/edgedir/internal/transport"
)

// storedEntry is the value of a tp: key.
type storedEntry struct {
	ID         transport.ID  `json:"id"`
	EdgeA      transport.Key `json:"edge_a"`
	EdgeB      transport.Key `json:"edge_b"`
	Type       string        `json:"type"`
	Label      string        `json:"label"`
	LastUpdate int64         `json:"last_update"`
}

// The layout still has these fields, which are always zero.
const retiredFields = `,"lat_min":0,"lat_max":0,"lat_avg":0,"bandwidth":0`

func (e *storedEntry) entry() transport.Entry {
	return transport.Entry{ID: e.ID, Edges: [2]transport.Key{e.EdgeA, e.EdgeB}, Type: e.Type, Label: e.Label}
}

func encodeEntry(e *transport.Entry, at time.Time) string {
	b := e.ID.AppendUUID(append(make([]byte, 0, 512), `{"id":"`...))
	b = e.Edges[0].AppendHex(append(b, `","edge_a":"`...))
	b = e.Edges[1].AppendHex(append(b, `","edge_b":"`...))
	b = transport.AppendString(append(b, `","type":`...), e.Type)
	b = transport.AppendString(append(b, `,"label":`...), e.Label)
	b = strconv.AppendInt(append(b, retiredFields+`,"last_update":`...), at.Unix(), 10)
	return string(append(b, '}'))
}

// decodeEntry reads what encodeEntry writes without allocating, and leaves any other spelling to encoding/json.
func decodeEntry(value string) (storedEntry, error) {
	c := cursor{rest: value}
	id, errID := transport.ParseID(c.text(`{"id":`))
	a, errA := transport.ParseKey(c.text(`,"edge_a":`))
	b, errB := transport.ParseKey(c.text(`,"edge_b":`))
	e := storedEntry{id, a, b, intern(c.text(`,"type":`)), intern(c.text(`,"label":`)), c.number(retiredFields + `,"last_update":`)}
	if c.closed() && errID == nil && errA == nil && errB == nil {
		return e, nil
	}
	return unmarshal[storedEntry](value)
}

func encodeLatency(l transport.Latency, at time.Time) string {
	b := l.AppendFields(append(make([]byte, 0, 128), '{'))
	b = strconv.AppendInt(append(b, `,"updated_at":`...), at.Unix(), 10)
	return string(append(b, '}'))
}

// decodeLatency returns the average in the value of a lat: key, or 0 if it has none.
func decodeLatency(value string) int64 {
	c := cursor{rest: value}
	c.number(`{"min":`)
	c.number(`,"max":`)
	avg := c.number(`,"avg":`)
	c.number(`,"updated_at":`)
	if c.closed() {
		return avg
	}
	other, err := unmarshal[struct{ Avg float64 }](value)
	if err != nil {
		return 0
	}
	return int64(min(max(other.Avg, 0), 1<<53))
}

func unmarshal[T any](value string) (T, error) {
	var v T
	err := json.Unmarshal([]byte(value), &v)
	return v, err
}

// intern keeps a record from holding on to the whole reply that its type and label were cut from.
func intern(s string) string {
	for _, known := range [...]string{transport.STCPR, transport.SUDPH, transport.STCP, transport.DMSG, "automatic", "user", "skycoin"} {
		if s == known {
			return known
		}
	}
	return strings.Clone(s)
}

// cursor reads a JSON object whose members come in a known order. After a mismatch it never reports closed.
type cursor struct {
	rest   string
	failed bool
}

func (c *cursor) skip(literal string) {
	rest, ok := strings.CutPrefix(c.rest, literal)
	c.rest, c.failed = rest, c.failed || !ok
}

// text reads prefix, then a string of printable ASCII without escapes.
func (c *cursor) text(prefix string) string {
	c.skip(prefix)
	c.skip(`"`)
	value := c.take(func(b byte) bool { return b >= ' ' && b <= '~' && b != '"' && b != '\\' })
	c.skip(`"`)
	return value
}

// number reads prefix, then a whole number that is not negative.
func (c *cursor) number(prefix string) int64 {
	c.skip(prefix)
	digits := c.take(func(b byte) bool { return b >= '0' && b <= '9' })
	n, err := strconv.ParseInt(digits, 10, 64)
	c.failed = c.failed || err != nil || (len(digits) > 1 && digits[0] == '0')
	return n
}

func (c *cursor) take(wanted func(byte) bool) string {
	rest, n := c.rest, 0
	for n < len(rest) && wanted(rest[n]) {
		n++
	}
	c.rest = rest[n:]
	return rest[:n]
}

func (c *cursor) closed() bool { return !c.failed && c.rest == "}" }
