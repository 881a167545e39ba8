package format

import (
	"encoding/base64"

	"github.com/hone/hone/services/tcpwatch/internal/record"
)

// A member is a field of a JSON object.
type member struct {
	column
	key string // with a comma before it and a colon after
}

type members []member

func newJSONLines(m members) *Format {
	return &Format{ContentType: "application/x-ndjson", Extension: "jsonl", between: "\n", end: "\n", lineStart: "{", appendRow: m.appendObject}
}

// standardMembers writes protobuf's own JSON.
func standardMembers() members {
	var columns []column
	for i := range record.Fields {
		columns = append(columns, column{Field: &record.Fields[i]})
	}
	return readableMembers(columns)
}

func readableMembers(columns []column) members {
	var m members
	for _, c := range columns {
		m = append(m, member{c, `,"` + c.JSONName + `":`})
	}
	return m
}

func (m members) appendObject(b []byte, r *record.Row) []byte {
	start := len(b)
	for i := range m {
		b = m[i].append(b, r)
	}
	if len(b) == start {
		return append(b, "{}"...)
	}
	b[start] = '{' // in place of the first comma
	return append(b, '}')
}

// append leaves out a field that has its default value.
func (m *member) append(b []byte, r *record.Row) []byte {
	if m.text == nil && m.Number != nil {
		if n := m.Number(r); n != 0 {
			b = appendJSONNumber(append(b, m.key...), m.Kind, n)
		}
		return b
	}
	if m.IsZero(r) {
		return b
	}
	b = append(append(b, m.key...), '"')
	switch {
	case m.text != nil:
		b = m.text(b, r)
	case m.Kind == record.String:
		b = appendEscaped(b, m.String(r))
	default:
		b = base64.StdEncoding.AppendEncode(b, m.Bytes(r))
	}
	return append(b, '"')
}

func appendJSONNumber(b []byte, kind record.Kind, n uint64) []byte {
	switch kind {
	case record.Uint64, record.Int64:
		return append(appendNumber(append(b, '"'), kind, n), '"')
	case record.Enum:
		if name, ok := enumName(n); ok {
			return append(append(append(b, '"'), name...), '"')
		}
	}
	return appendNumber(b, kind, n)
}

const hexDigits = "0123456789abcdef"

// appendEscaped appends the inside of a string literal that JSON and protobuf text read alike. Rows hold only UTF-8.
func appendEscaped(b []byte, s string) []byte {
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"', c == '\\':
			b = append(b, '\\', c)
		case c < ' ', c == 0x7f:
			b = append(b, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&0xf])
		default:
			b = append(b, c)
		}
	}
	return b
}
