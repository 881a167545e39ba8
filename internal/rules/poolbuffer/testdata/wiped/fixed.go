package wiped

import (
	"encoding/hex"
	"io"
)

// A buffer of constant size always goes back.
func Dump(w io.Writer, id [4]byte) {
	b := make([]byte, 8)
	hex.Encode(b, id[:])
	w.Write(b)
}
