// Package transport holds the protocol's values: keys, signatures, transport ids and entries.
package transport

import (
	"bytes"
	"encoding/hex"
	"errors"

	"github.com/decred/dcrd/dcrec/secp256k1/v4"
)

// ErrKey reports a public key that is not a compressed secp256k1 point in hex.
var ErrKey = errors.New("invalid public key")

// Key is the public key of a node: a compressed secp256k1 point.
type Key [33]byte

// ParseKey reads 66 hex digits. It leaves the costly check of the point to OnCurve.
func ParseKey(text string) (Key, error) {
	var k Key
	if !decodeHex(k[:], []byte(text)) {
		return Key{}, ErrKey
	}
	return k, nil
}

// OnCurve reports whether k is a point, and so could be some node's key.
func (k Key) OnCurve() bool {
	_, err := secp256k1.ParsePubKey(k[:])
	return err == nil
}

// Compare orders keys bytewise.
func (k Key) Compare(other Key) int { return bytes.Compare(k[:], other[:]) }

// AppendHex appends the key's 66 hex digits to b.
func (k Key) AppendHex(b []byte) []byte { return hex.AppendEncode(b, k[:]) }

// String returns the key in hex.
func (k Key) String() string { return string(k.AppendHex(make([]byte, 0, 2*len(k)))) }

// MarshalText returns the key in hex.
func (k Key) MarshalText() ([]byte, error) { return k.AppendHex(nil), nil }

// UnmarshalText is ParseKey.
func (k *Key) UnmarshalText(text []byte) error {
	if !decodeHex(k[:], text) {
		return ErrKey
	}
	return nil
}

// decodeHex fills the whole of dst, or reports false.
func decodeHex(dst, text []byte) bool {
	if len(text) != 2*len(dst) {
		return false
	}
	_, err := hex.Decode(dst, text)
	return err == nil
}
