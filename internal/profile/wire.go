package profile

import "google.golang.org/protobuf/encoding/protowire"

// A message walks the fields of an encoded protocol buffer message.
type message struct {
	rest   []byte
	broken bool

	// The current field. It has a value or data, by its wire type.
	number protowire.Number
	value  uint64
	data   []byte
	packed bool // whether it has data
}

// next moves to the next field. It returns false at the end, and when the message is broken.
func (m *message) next() bool {
	if len(m.rest) == 0 {
		return false
	}
	tag, n := uvarint(m.rest)
	if n <= 0 || tag>>3 == 0 || tag>>3 > uint64(protowire.MaxValidNumber) {
		return m.fail()
	}
	rest := m.rest[n:]
	m.number, m.value, m.data, m.packed = protowire.Number(tag>>3), 0, nil, false
	switch protowire.Type(tag & 7) {
	case protowire.VarintType:
		m.value, n = uvarint(rest)
	case protowire.BytesType:
		m.data, n = protowire.ConsumeBytes(rest)
		m.packed = true
	case protowire.Fixed64Type:
		m.value, n = protowire.ConsumeFixed64(rest)
	case protowire.Fixed32Type:
		_, n = protowire.ConsumeFixed32(rest)
	default:
		return m.fail()
	}
	if n <= 0 {
		return m.fail()
	}
	m.rest = rest[n:]
	return true
}

func (m *message) fail() bool {
	m.rest, m.broken = nil, true
	return false
}

// appendNumbers appends the current field's numbers, which may be packed or come one to a field.
func (m *message) appendNumbers(numbers []uint64) []uint64 {
	if !m.packed {
		return append(numbers, m.value)
	}
	// Nearly all of a large profile passes through this loop.
	var v uint64
	var shift uint
	for _, c := range m.data {
		v |= uint64(c&0x7f) << (shift & 63)
		if c < 0x80 {
			numbers = append(numbers, v)
			v, shift = 0, 0
		} else if shift += 7; shift > 63 {
			break
		}
	}
	if shift != 0 {
		m.fail()
	}
	return numbers
}

// uvarint is protowire.ConsumeVarint, with the commonest case kept out of a call.
func uvarint(b []byte) (uint64, int) {
	if len(b) > 0 && b[0] < 0x80 {
		return uint64(b[0]), 1
	}
	return protowire.ConsumeVarint(b)
}
