// Package record is the schema of what tcpwatch writes: a [Row] for each socket, and an [Envelope] for each batch.
//
// After a change to xtcp_flat_record.proto, run go generate here. It needs only Go.
package record

//go:generate go run ./generate

// SchemaVersion is the value of every row's schema_version.
const SchemaVersion = 1

// The values of inet_diag_msg_family. They are Linux's, wherever the row is read.
const (
	FamilyIPv4 = 2
	FamilyIPv6 = 10
)

// Row is one TCP socket at one poll.
type Row = XtcpFlatRecord

// Blank clears a row, and keeps the room that its addresses have.
func Blank(r *Row) {
	source, destination := r.InetDiagMsgSocketSource[:0], r.InetDiagMsgSocketDestination[:0]
	*r = Row{}
	r.InetDiagMsgSocketSource, r.InetDiagMsgSocketDestination = source, destination
}

// Kind is the protobuf type of a field.
type Kind uint8

// The kinds that the schema uses.
const (
	Uint32 Kind = iota
	Uint64
	Int64
	Enum
	String
	Bytes
)

// A Field reads one field of a row without reflection. Of its three functions, only the one for its kind is set.
type Field struct {
	Name     string
	JSONName string
	Kind     Kind
	Number   func(*Row) uint64 // an Int64 or Enum is in two's complement
	String   func(*Row) string
	Bytes    func(*Row) []byte
}

// IsZero reports whether the field has its default value in r.
func (f *Field) IsZero(r *Row) bool {
	switch f.Kind {
	case String:
		return f.String(r) == ""
	case Bytes:
		return len(f.Bytes(r)) == 0
	}
	return f.Number(r) == 0
}
