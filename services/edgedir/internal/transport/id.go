package transport

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"github.com/google/uuid"
)

// ErrID reports an id that is malformed, or that does not fit its entry or its caller. Clients know this text.
var ErrID = errors.New("transport ID is invalid")

// ID identifies a transport. It follows from the edges and the type, and prints as a UUID.
type ID [16]byte

// NewID returns the id of the transport of the given type between a and b, in either order.
func NewID(a, b Key, typ string) ID {
	edges := sortEdges(a, b)
	message := make([]byte, len(ID{}), 128) // begins with 16 zero bytes
	message = append(message, edges[0][:]...)
	message = append(message, edges[1][:]...)
	sum := sha256.Sum256(append(message, typ...))
	id := ID(sum[:])
	id[6] &= 0x0f
	id[8] = id[8]&0x3f | 0x80
	return id
}

// ParseID reads a UUID.
func ParseID(text string) (ID, error) {
	id, err := uuid.Parse(text)
	if err != nil {
		return ID{}, ErrID
	}
	return ID(id), nil
}

// Compare orders ids bytewise, which is also the order of their text.
func (id ID) Compare(other ID) int { return bytes.Compare(id[:], other[:]) }

// AppendUUID appends the id's 36 characters to b.
func (id ID) AppendUUID(b []byte) []byte {
	b = append(hex.AppendEncode(b, id[:4]), '-')
	b = append(hex.AppendEncode(b, id[4:6]), '-')
	b = append(hex.AppendEncode(b, id[6:8]), '-')
	b = append(hex.AppendEncode(b, id[8:10]), '-')
	return hex.AppendEncode(b, id[10:])
}

// String returns the id as a UUID.
func (id ID) String() string { return string(id.AppendUUID(make([]byte, 0, 36))) }

// MarshalText returns the id as a UUID.
func (id ID) MarshalText() ([]byte, error) { return id.AppendUUID(nil), nil }

// UnmarshalText is ParseID.
func (id *ID) UnmarshalText(text []byte) error {
	parsed, err := uuid.ParseBytes(text)
	if err != nil {
		return ErrID
	}
	*id = ID(parsed)
	return nil
}
