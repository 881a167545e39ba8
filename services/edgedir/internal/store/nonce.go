package store

import (
	"context"
	"math/rand/v2"

	"github.com/hone/hone/services/edgedir/internal/transport"
)

// MaxSpent is how many signatures are remembered for a key's current nonce, and how many for its later ones.
// At that number the nonce moves to where none of them is valid.
const MaxSpent = 1024

// Nonces keeps each key's nonce, and the signatures that could still be used with it.
//
// The protocol advances a nonce only after status 200 and signs neither method nor path, so the signature of any other
// request could be sent again, even on a deletion. A store remembers those, and refuses them. It then advances the
// nonce, which lets a client that signs deterministically succeed on its retry.
type Nonces interface {
	// Nonce returns the nonce that a key must sign next. A key that has none is given first.
	Nonce(ctx context.Context, key transport.Key, first uint64) (uint64, error)
	// Spend checks and uses a request's nonce in one atomic step, or returns ErrNonce.
	Spend(ctx context.Context, request Request) error
}

// Use is what a request does with its nonce.
type Use uint8

const (
	// Keep authorizes a request whose status is not 200.
	Keep Use = iota
	// Advance authorizes a request whose status is 200.
	Advance
	// Witness authorizes nothing, and only has the signature remembered.
	Witness
	// Refuse is for a signature that the caller knows to have been seen before.
	Refuse
)

// Request is a request whose signature has been verified.
type Request struct {
	Signer      transport.Key
	Nonce       uint64
	Fingerprint Fingerprint
	Use         Use
	// First is the nonce that the signer is given if it has none.
	First uint64
}

// Fingerprint identifies a signature. It is part of R, which only the holder of the key can vary.
type Fingerprint [12]byte

// FingerprintOf returns a signature's fingerprint.
func FingerprintOf(signature transport.Signature) Fingerprint { return Fingerprint(signature[:]) }

// Leap returns a distance that takes a nonce to where nobody has signed. It leaves room for thousands more
// under 2^53, the last integer that every reader of JSON keeps exact.
func Leap() uint64 { return 1<<32 + rand.Uint64N(1<<40) }
