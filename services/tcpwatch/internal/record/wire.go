package record

import "encoding/binary"

// maxField is the most that putField writes.
const maxField = 4 + binary.MaxVarintLen64

// putField writes a tag of n bytes and a varint at b[i:], and returns where they end.
func putField(b []byte, i int, tag uint32, n int, v uint64) int {
	binary.LittleEndian.PutUint32(b[i:i+4], tag)
	for i += n; v >= 0x80; v >>= 7 {
		b[i] = byte(v) | 0x80
		i++
	}
	b[i] = byte(v)
	return i + 1
}
