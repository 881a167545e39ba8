package keeper

import (
	"bytes"
	"encoding/binary"
)

type recorder struct{ chunks [][]byte }

func (r *recorder) Write(p []byte) (int, error) {
	r.chunks = append(r.chunks, p)
	return len(p), nil
}

func Kept(a, b uint32) [][]byte {
	var r recorder
	binary.Write(&r, binary.BigEndian, a)
	binary.Write(&r, binary.BigEndian, b)
	return r.chunks
}

func Buffered(a uint32) []byte {
	var buf bytes.Buffer
	binary.Write(&buf, binary.BigEndian, a)
	return buf.Bytes()
}
