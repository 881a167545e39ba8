package profile

import "google.golang.org/protobuf/encoding/protowire"

// A message walks the fields of an encoded protocol buffer message. It moves by offsets: storing slices would
// cost a write barrier for each field whenever the collector runs.
type message struct {
	buf    []byte
	end    int // of the current field
	broken bool

	// The current field. It has a value or data, by its wire type.
	number  uint64
	value   uint64
	hasData bool // then value is the data's length
}

func (m *message) data() []byte {
	if !m.hasData {
		return nil
	}
	return m.buf[m.end-int(m.value) : m.end]
}

// next moves to the next field. It returns false at the end, and when that field is not whole.
func (m *message) next() bool {
	b, i := m.buf, m.end
	if i >= len(b) {
		return false
	}
	tag, i := varint(b, i)
	var value uint64
	switch kind := protowire.Type(tag & 7); {
	case i > len(b) || tag>>3 == 0:
		return m.fail()
	case kind == protowire.VarintType:
		value, i = varint(b, i)
	case kind == protowire.BytesType:
		value, i = varint(b, i)
		i += int(min(value, uint64(len(b))))
	case kind == protowire.Fixed64Type:
		value, _ = protowire.ConsumeFixed64(b[i:])
		i += 8
	case kind == protowire.Fixed32Type:
		i += 4
	default:
		return m.fail()
	}
	if i > len(b) {
		return m.fail()
	}
	m.end, m.number, m.value, m.hasData = i, tag>>3, value, protowire.Type(tag&7) == protowire.BytesType
	return true
}

func (m *message) fail() bool {
	m.broken = true
	return false
}

// scalars reads a message of numbers into fields, by field number, and reports whether it was whole.
func scalars(b []byte, fields []uint64) bool {
	m := message{buf: b}
	for m.next() {
		if m.number < uint64(len(fields)) {
			fields[m.number] = m.value
		}
	}
	return !m.broken
}

// appendNumbers appends the current field's numbers, which may be packed or come one to a field, until there
// are limit in all.
func (m *message) appendNumbers(numbers []uint64, limit int) []uint64 {
	if !m.hasData && len(numbers) < limit {
		return append(numbers, m.value)
	}
	b, i := m.data(), 0
	for i < len(b) && len(numbers) < limit {
		var v uint64
		v, i = varint(b, i)
		numbers = append(numbers, v)
	}
	if i > len(b) {
		m.fail()
	}
	return numbers
}

// varint returns the number at b[i] and the offset of what follows, which is past len(b) if the number is not
// whole. Unlike protowire's, it is small enough to be inlined.
func varint(b []byte, i int) (v uint64, next int) {
	for shift := 0; i < len(b) && shift < 64; shift += 7 {
		c := b[i]
		i++
		v |= uint64(c&0x7f) << (shift & 63)
		if c < 0x80 {
			return v, i
		}
	}
	return 0, len(b) + 1
}
