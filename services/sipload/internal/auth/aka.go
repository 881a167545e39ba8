package auth

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
)

// akaAlgorithm is an MD5 digest whose password a SIM card computes from the nonce (RFC 3310).
const akaAlgorithm = "AKAv1-MD5"

// SIM is a subscriber's secrets. Each is raw bytes, or hexadecimal after 0x.
type SIM struct {
	K, OP string
	// AMF is the one that the network must have used. If it is empty, any will do.
	AMF string
}

type block = [aes.BlockSize]byte

// secret pads or cuts a value to size, as SIPp does.
func secret(value string) (b block) {
	if digits, ok := strings.CutPrefix(value, "0x"); ok {
		if decoded, err := hex.DecodeString(digits); err == nil {
			value = string(decoded)
		}
	}
	copy(b[:], value)
	return b
}

// password checks that the nonce comes from a network that knows the secrets, and
// returns the response to it. Any sequence number is accepted.
func (s SIM) password(nonce string) (string, error) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(nonce, "="))
	if err != nil || len(data) < 32 {
		return "", errors.New("the AKA nonce is not 32 bytes or more in base64")
	}
	random, hiddenSequence, amf, mac := block(data), data[16:22], data[22:24], data[24:32]
	if given := secret(s.AMF); s.AMF != "" {
		amf = given[:2]
	}
	m := newMilenage(secret(s.K), secret(s.OP), random)
	response, anonymityKey := m.f2f5()
	sequence := make([]byte, len(hiddenSequence))
	subtle.XORBytes(sequence, hiddenSequence, anonymityKey)
	if !bytes.Equal(m.f1(sequence, amf), mac) {
		return "", errors.New("the AKA challenge was not made with this aka_K, aka_OP and aka_AMF")
	}
	return string(response), nil
}

// milenage computes the functions of 3GPP TS 35.206, and uses its names.
type milenage struct {
	cipher    cipher.Block
	opc, temp block
}

func newMilenage(k, op, random block) *milenage {
	m := new(milenage)
	m.cipher, _ = aes.NewCipher(k[:]) // fails only on a key of another size
	m.opc = xor(m.encrypt(op), op)
	m.temp = m.encrypt(xor(random, m.opc))
	return m
}

func (m *milenage) f1(sequence, amf []byte) (mac []byte) {
	in := xor(block(slices.Concat(sequence, amf, sequence, amf)), m.opc)
	rotated := block(slices.Concat(in[8:], in[:8]))
	out := xor(m.encrypt(xor(m.temp, rotated)), m.opc)
	return out[:8]
}

func (m *milenage) f2f5() (response, anonymityKey []byte) {
	c2 := block{15: 1}
	out := xor(m.encrypt(xor(xor(m.temp, m.opc), c2)), m.opc)
	return out[8:], out[:6]
}

func (m *milenage) encrypt(in block) (out block) {
	m.cipher.Encrypt(out[:], in[:])
	return out
}

func xor(a, b block) (out block) {
	subtle.XORBytes(out[:], a[:], b[:])
	return out
}
