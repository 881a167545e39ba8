package transport

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
)

// The types of transport.
const (
	STCPR = "stcpr"
	SUDPH = "sudph"
	STCP  = "stcp"
	DMSG  = "dmsg"
)

// MaxText is the longest label or version, in bytes.
const MaxText = 128

var types = []string{STCPR, SUDPH, STCP, DMSG}

// Entry describes a transport: a link between two nodes, its edges.
type Entry struct {
	ID    ID     `json:"t_id"`
	Edges [2]Key `json:"edges"`
	Type  string `json:"type"`
	Label string `json:"label"`
}

// NewEntry returns the entry of a transport between a and b, in either order.
func NewEntry(a, b Key, typ, label string) Entry {
	return Entry{ID: NewID(a, b, typ), Edges: sortEdges(a, b), Type: typ, Label: label}
}

// Normalize checks an entry that came from a client and puts its lower edge first.
func (e *Entry) Normalize() error {
	switch {
	case !slices.Contains(types, e.Type):
		return fmt.Errorf("unknown transport type %.32q", e.Type)
	case len(e.Label) > MaxText:
		return fmt.Errorf("label is longer than %d bytes", MaxText)
	case e.ID != NewID(e.Edges[0], e.Edges[1], e.Type):
		return ErrID
	}
	e.Edges = sortEdges(e.Edges[0], e.Edges[1])
	return nil
}

func sortEdges(a, b Key) [2]Key {
	if a.Compare(b) > 0 {
		return [2]Key{b, a}
	}
	return [2]Key{a, b}
}

// HasEdge reports whether k is one of the edges.
func (e *Entry) HasEdge(k Key) bool { return e.Edges[0] == k || e.Edges[1] == k }

// IsSelf reports whether the transport links a node to itself.
func (e *Entry) IsSelf() bool { return e.Edges[0] == e.Edges[1] }

// DistinctEdges returns both edges, or the one of a self-transport.
func (e *Entry) DistinctEdges() []Key {
	if e.IsSelf() {
		return e.Edges[:1]
	}
	return e.Edges[:]
}

// IsDirect reports whether the transport is of a type that counts towards uptime.
func (e *Entry) IsDirect() bool { return e.Type == STCPR || e.Type == SUDPH }

// AppendJSON appends the entry to b, with latency_ms if latencyMicros is positive.
func (e *Entry) AppendJSON(b []byte, latencyMicros int64) []byte {
	b = e.ID.AppendUUID(append(b, `{"t_id":"`...))
	b = e.Edges[0].AppendHex(append(b, `","edges":["`...))
	b = e.Edges[1].AppendHex(append(b, `","`...))
	b = AppendString(append(b, `"],"type":`...), e.Type)
	b = AppendString(append(b, `,"label":`...), e.Label)
	if latencyMicros > 0 {
		b = strconv.AppendFloat(append(b, `,"latency_ms":`...), float64(latencyMicros)/1000, 'f', -1, 64)
	}
	return append(b, '}')
}

// AppendString appends s as encoding/json would. It allocates only for a string that needs escapes.
func AppendString(b []byte, s string) []byte {
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			quoted, _ := json.Marshal(s) // cannot fail for a string
			return append(b, quoted...)
		}
	}
	return append(append(append(b, '"'), s...), '"')
}

// AppendArray appends a JSON array, with each item written by appendItem.
func AppendArray[T any](b []byte, items []T, appendItem func(item *T, b []byte) []byte) []byte {
	b = append(b, '[')
	for i := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendItem(&items[i], b)
	}
	return append(b, ']')
}

// Latency is a transport's round-trip time, in microseconds.
type Latency struct {
	Min int64 `json:"min"`
	Max int64 `json:"max"`
	Avg int64 `json:"avg"`
}

// UnmarshalJSON ignores a latency of another shape, so that an optional figure never costs a node its registration.
func (l *Latency) UnmarshalJSON(data []byte) error {
	type plain Latency
	if json.Unmarshal(data, (*plain)(l)) != nil {
		*l = Latency{}
	}
	return nil
}

// SignedEntry is an entry as a node registers it. The signatures are echoed, not checked: clients may send zeros.
type SignedEntry struct {
	Entry      Entry        `json:"entry"`
	Signatures [2]Signature `json:"signatures"`
	Version    string       `json:"version,omitempty"`
	Latency    Latency      `json:"latency,omitzero"`
}

// AppendJSON appends the signed entry to b, with its time of registration if that is not zero.
func (s *SignedEntry) AppendJSON(b []byte, registeredNanos int64) []byte {
	b = s.Entry.AppendJSON(append(b, `{"entry":`...), 0)
	b = s.Signatures[0].AppendHex(append(b, `,"signatures":["`...))
	b = s.Signatures[1].AppendHex(append(b, `","`...))
	b = append(b, `"]`...)
	if s.Version != "" {
		b = AppendString(append(b, `,"version":`...), s.Version)
	}
	if s.Latency != (Latency{}) {
		b = append(s.Latency.AppendFields(append(b, `,"latency":{`...)), '}')
	}
	if registeredNanos != 0 {
		b = strconv.AppendInt(append(b, `,"registered":`...), registeredNanos, 10)
	}
	return append(b, '}')
}

// AppendFields appends the members of the latency's JSON object, without the braces.
func (l Latency) AppendFields(b []byte) []byte {
	b = strconv.AppendInt(append(b, `"min":`...), l.Min, 10)
	b = strconv.AppendInt(append(b, `,"max":`...), l.Max, 10)
	return strconv.AppendInt(append(b, `,"avg":`...), l.Avg, 10)
}
