package small

import "bytes"

// The compiler needs a move or two for this.
func IsArchive(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0x37, 0x7a, 0xbc, 0xaf, 0x27, 0x1c})
}

func IsLong(month uint8) bool {
	return []int64{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month%12] > 30
}
