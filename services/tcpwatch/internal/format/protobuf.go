package format

import (
	"encoding/binary"
	"slices"

	"github.com/hone/hone/services/tcpwatch/internal/record"
)

// rowTag begins each row of an Envelope: field 10, with a length.
const rowTag = 0x52

// appendProtobufRow leaves two bytes for the row's length, which nearly every row needs, and so never measures it.
func appendProtobufRow(b []byte, r *record.Row) []byte {
	start := len(b) + 3
	b = record.AppendProtobuf(append(b, rowTag, 0, 0), r)
	var length [binary.MaxVarintLen64]byte
	n := binary.PutUvarint(length[:], uint64(len(b)-start))
	if n == 2 {
		b[start-2], b[start-1] = length[0], length[1]
		return b
	}
	return slices.Replace(b, start-2, start, length[:n]...)
}
