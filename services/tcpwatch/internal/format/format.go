// Package format turns rows into messages, and messages into files. Encoding a row uses no reflection, and does not allocate.
package format

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hone/hone/services/tcpwatch/internal/record"
)

// The formats that are defaults somewhere.
const (
	ProtobufList = "protobufList"
	ReadableJSON = "readableJson"
	Table        = "table"
	Parquet      = "parquet"
)

// Names lists the formats.
var Names = []string{ProtobufList, "protoJson", "jsonl", ReadableJSON, "csv", "tsv", "protoText", Table, Parquet}

const binaryType = "application/octet-stream"

// A Format is a way to write rows. It is safe for concurrent use.
type Format struct {
	ContentType string
	Extension   string
	Header      []byte // goes before the first message of a stream

	// A message is open, then its rows with between among them, then end. If it is framed, open is the length of the rows.
	open, between, end string
	framed             bool
	appendRow          func([]byte, *record.Row) []byte

	lineStart string   // how the lines of a format with no header begin
	quoted    bool     // a line break between quotes ends no row
	parquet   []column // if not nil, the messages are only the input of a File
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
		return newSeparated(',', "text/csv", name, chosen), nil
	case "tsv":
		return newSeparated('\t', "text/tab-separated-values", name, chosen), nil
	case ReadableJSON:
		return newJSONLines(readableMembers(chosen)), nil
	case Parquet:
		return &Format{ContentType: "application/vnd.apache.parquet", Extension: Parquet, framed: true, appendRow: appendProtobufRow, parquet: chosen}, nil
	}
	if columns != "" && columns != "all" {
		return nil, fmt.Errorf("columns can be chosen for csv, tsv, parquet and %s, but not for %s", ReadableJSON, name)
	}
	switch name {
	case "jsonl":
		return newJSONLines(standardMembers()), nil
	case "protoJson":
		const open = `{"row":[`
		return &Format{ContentType: "application/json", Extension: "json", open: open, between: ",", end: "]}\n", lineStart: open, appendRow: standardMembers().appendObject}, nil
	case "protoText":
		return &Format{ContentType: binaryType, Extension: "txtpb", lineStart: protoTextStart, appendRow: appendProtoText}, nil
	case Table:
		return &Format{ContentType: "text/plain; charset=utf-8", Extension: "txt", Header: tableHeader(), appendRow: appendTableRow}, nil
	}
	return &Format{ContentType: binaryType, Extension: "pb", framed: true, appendRow: appendProtobufRow}, nil
}

// IsBinary reports whether rows are written as protobuf, which takes a fraction of the time of any text.
func (f *Format) IsBinary() bool { return f.framed }

// Headroom is the room for a message's opening that a buffer must have before its first row.
const Headroom = 16

// AppendRow appends a row, in a form that may follow any other.
func (f *Format) AppendRow(buf []byte, r *record.Row) []byte {
	return f.appendRow(append(buf, f.between...), r)
}

// Size returns the length of the message that Seal makes of a buffer of n bytes.
func (f *Format) Size(n int) int {
	if f.framed {
		return protowire.SizeBytes(n - Headroom)
	}
	return len(f.open) + n - Headroom - len(f.between) + len(f.end)
}

// Seal turns a buffer of Headroom and one or more rows into a message, in place.
func (f *Format) Seal(buf []byte) []byte {
	message := buf[len(buf)+len(f.end)-f.Size(len(buf)):]
	if f.framed {
		protowire.AppendVarint(message[:0], uint64(len(buf)-Headroom))
	}
	copy(message, f.open)
	return append(message, f.end...)
}
