// Package keyspace names the records of a store.
package keyspace

import "encoding/hex"

// AppendKey appends the name of a peer's record to dst.
func AppendKey(dst []byte, peer [33]byte) []byte {
	dst = append(dst, "peer:"...)
	return append(dst, hex.EncodeToString(peer[:])...)
}
