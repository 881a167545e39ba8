// Package format turns batches of rows into messages. No format uses reflection, or allocates once its buffer has grown.
package format

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hone/hone/services/tcpwatch/internal/batch"
	"github.com/hone/hone/services/tcpwatch/internal/record"
)

// The formats that are defaults somewhere.
const (
	ProtobufList = "protobufList"
	ReadableJSON = "readableJson"
	Table        = "table"
)

// Names lists the formats.
var Names = []string{ProtobufList, "protoJson", "jsonl", ReadableJSON, "csv", "tsv", "protoText", Table}

const binaryType = "application/octet-stream"

// A Format is a way to write rows. It is safe for concurrent use.
type Format struct {
	ContentType string
	Header      []byte // goes before the first message of a stream

	// A text message is open, then its rows with between among them, then end.
	open, between, end string
	appendRow          func([]byte, *record.Row) []byte // nil for protobufList
}

// New returns the named format. Columns is a comma-separated list of JSON names; empty or "all" is every field.
func New(name, columns string) (*Format, error) {
	if !slices.Contains(Names, name) {
		return nil, fmt.Errorf("unknown format %q: want one of %s", name, strings.Join(Names, ", "))
	}
	chosen, err := chooseColumns(columns)
	if err != nil {
		return nil, err
	}
	switch name {
	case "csv":
		return newSeparated(',', "text/csv", chosen), nil
	case "tsv":
		return newSeparated('\t', "text/tab-separated-values", chosen), nil
	case ReadableJSON:
		return newJSONLines(readableMembers(chosen)), nil
	}
	if columns != "" && columns != "all" {
		return nil, fmt.Errorf("columns can be chosen for csv, tsv and %s, but not for %s", ReadableJSON, name)
	}
	switch name {
	case "jsonl":
		return newJSONLines(standardMembers()), nil
	case "protoJson":
		return &Format{ContentType: "application/json", open: `{"row":[`, between: ",", end: "]}\n", appendRow: standardMembers().appendObject}, nil
	case "protoText":
		return &Format{ContentType: binaryType, appendRow: appendProtoText}, nil
	case Table:
		return &Format{ContentType: "text/plain; charset=utf-8", Header: tableHeader(), appendRow: appendTableRow}, nil
	}
	return &Format{ContentType: binaryType}, nil
}

// Encode passes a batch to emit as one message, or as several if text would make it longer than limit.
// A message is valid only during its call. Encode works in buf, and returns it for the next call.
func (f *Format) Encode(buf []byte, b *batch.Batch, limit int, emit func(message []byte, rows int)) ([]byte, error) {
	if f.appendRow == nil {
		buf = protowire.AppendVarint(buf[:0], uint64(b.Size))
		buf = slices.Grow(buf, b.Size)[:len(buf)+b.Size]
		if _, err := b.Envelope.MarshalToSizedBufferVT(buf); err != nil {
			return buf, err
		}
		emit(buf, len(b.Envelope.Row))
		return buf, nil
	}
	for rows := b.Envelope.Row; len(rows) > 0; {
		var n int
		buf, n = f.appendText(buf[:0], rows, limit)
		emit(buf, n)
		rows = rows[n:]
	}
	return buf, nil
}

// appendText appends a message of as many rows as fit in limit, and at least one.
func (f *Format) appendText(buf []byte, rows []*record.Row, limit int) (_ []byte, n int) {
	buf = f.appendRow(append(buf, f.open...), rows[0])
	for n = 1; n < len(rows); n++ {
		fitted := len(buf)
		buf = f.appendRow(append(buf, f.between...), rows[n])
		if len(buf)+len(f.end) > limit {
			buf = buf[:fitted]
			break
		}
	}
	return append(buf, f.end...), n
}
