package transport

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strconv"

	"github.com/decred/dcrd/dcrec/secp256k1/v4"
	"github.com/decred/dcrd/dcrec/secp256k1/v4/ecdsa"
)

// The library's compact form puts the recovery id first, offset by this for a compressed key.
const compactOffset = 31

// ErrSignature reports a signature that is not 130 hex digits.
var ErrSignature = errors.New("invalid signature")

// Digest is the SHA-256 of a signed message.
type Digest = [sha256.Size]byte

// RequestDigest hashes what a request signs: its body, then its nonce in decimal.
func RequestDigest(body []byte, nonce uint64) Digest {
	var digest Digest
	h := sha256.New()
	h.Write(body)
	h.Write(strconv.AppendUint(digest[:0], nonce, 10))
	h.Sum(digest[:0])
	return digest
}

// Signature is a recoverable ECDSA signature: R, S and the recovery id.
type Signature [65]byte

// ParseSignature reads 130 hex digits.
func ParseSignature(text string) (Signature, error) {
	var s Signature
	if !decodeHex(s[:], []byte(text)) {
		return Signature{}, ErrSignature
	}
	return s, nil
}

// Verify reports whether signer made s over digest.
func (s Signature) Verify(signer Key, digest Digest) bool {
	// Negating S gives a second valid signature to anyone who saw the first, so only the low one counts.
	if s[32]&0x80 != 0 || s[64] > 3 {
		return false
	}
	compact := Signature{compactOffset + s[64]}
	copy(compact[1:], s[:64])
	recovered, _, err := ecdsa.RecoverCompact(compact[:], digest[:])
	return err == nil && Key(recovered.SerializeCompressed()) == signer
}

// AppendHex appends the signature's 130 hex digits to b.
func (s Signature) AppendHex(b []byte) []byte { return hex.AppendEncode(b, s[:]) }

// String returns the signature in hex.
func (s Signature) String() string { return string(s.AppendHex(nil)) }

// MarshalText returns the signature in hex.
func (s Signature) MarshalText() ([]byte, error) { return s.AppendHex(nil), nil }

// UnmarshalText is ParseSignature, except that empty text is a missing signature.
func (s *Signature) UnmarshalText(text []byte) error {
	if len(text) > 0 && !decodeHex(s[:], text) {
		return ErrSignature
	}
	return nil
}

// Signer holds a private key.
type Signer struct {
	private *secp256k1.PrivateKey
	public  Key
}

// GenerateSigner returns a signer with a random key.
func GenerateSigner() (*Signer, error) {
	private, err := secp256k1.GeneratePrivateKey()
	if err != nil {
		return nil, err
	}
	return newSigner(private), nil
}

// ParseSigner reads a private key of 64 hex digits.
func ParseSigner(text string) (*Signer, error) {
	var raw [32]byte
	if !decodeHex(raw[:], []byte(text)) {
		return nil, errors.New("a private key is 64 hex digits")
	}
	var scalar secp256k1.ModNScalar
	if overflow := scalar.SetBytes(&raw); overflow != 0 || scalar.IsZero() {
		return nil, errors.New("the private key is out of secp256k1's range")
	}
	return newSigner(secp256k1.NewPrivateKey(&scalar)), nil
}

// SeededSigner returns the signer whose private key is the SHA-256 of seed. It is for made-up nodes only.
func SeededSigner(seed string) *Signer {
	raw := sha256.Sum256([]byte(seed))
	return newSigner(secp256k1.PrivKeyFromBytes(raw[:]))
}

func newSigner(private *secp256k1.PrivateKey) *Signer {
	return &Signer{private: private, public: Key(private.PubKey().SerializeCompressed())}
}

// Key returns the signer's public key.
func (s *Signer) Key() Key { return s.public }

// PrivateHex returns the private key as ParseSigner reads it.
func (s *Signer) PrivateHex() string { return hex.EncodeToString(s.private.Serialize()) }

// Sign signs digest. The same digest always gives the same signature.
func (s *Signer) Sign(digest Digest) Signature {
	compact := ecdsa.SignCompact(s.private, digest[:], true)
	return Signature(append(compact[1:], compact[0]-compactOffset))
}
