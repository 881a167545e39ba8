package profile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of profile.proto's Profile message that the model keeps.
const (
	fieldSampleType = 1
	fieldSample     = 2
	fieldLocation   = 4
	fieldFunction   = 5
	fieldString     = 6
	fieldTime       = 9
	fieldDuration   = 10
	fieldPeriodType = 11
	fieldPeriod     = 12
	fieldComment    = 13
)

var errMalformed = errors.New("its protocol buffer is malformed")

// A decoder reads profile.proto as a stream, so that the inflated bytes are never all in memory. Fields come in
// any order and refer to one another by number: they are collected first and linked afterwards.
type decoder struct {
	stacks  stackStore // holds keys of locationKeys until it is linked
	values  []int64
	columns int

	locationKeys, functionKeys keys
	locations                  []rawLocation
	frames                     []Frame // holds keys of functionKeys until it is linked
	functions                  []rawFunction
	text                       []byte // all the strings, end to end
	textEnds                   []int

	types                  []rawType
	periodType             rawType
	comments               []uint64
	period, time, duration int64

	numbers, row []uint64 // scratch
	stack        []LocationID
}

type (
	rawType     struct{ name, unit uint64 }
	rawLocation struct {
		address        uint64
		key, framesEnd uint32
	}
	rawFunction struct {
		key              uint32
		name, file, line uint64
	}
)

func decodeProto(r *bufio.Reader) (*Profile, error) {
	var d decoder
	var large []byte
	for {
		size, err := nextFieldSize(r)
		if errors.Is(err, io.EOF) {
			return d.link()
		}
		if err != nil {
			return nil, err
		}
		var m message
		if size <= r.Size() {
			m.rest, err = r.Peek(size)
			_, _ = r.Discard(len(m.rest)) // cannot fail after Peek, and leaves the bytes in place
		} else {
			large = slices.Grow(large[:0], size)[:size]
			_, err = io.ReadFull(r, large)
			m.rest = large
		}
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, err
		}
		if !m.next() {
			return nil, errMalformed
		}
		if err := d.field(&m); err != nil {
			return nil, err
		}
	}
}

// nextFieldSize returns the size of the field that r is about to deliver, with its tag.
func nextFieldSize(r *bufio.Reader) (int, error) {
	head, err := r.Peek(2 * binary.MaxVarintLen64)
	if len(head) == 0 || err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	tag, n := uvarint(head)
	if n > 0 {
		switch protowire.Type(tag & 7) {
		case protowire.Fixed64Type:
			return n + 8, nil
		case protowire.Fixed32Type:
			return n + 4, nil
		case protowire.VarintType, protowire.BytesType:
		default:
			return 0, errMalformed
		}
		if v, m := uvarint(head[n:]); m > 0 {
			if protowire.Type(tag&7) == protowire.VarintType {
				return n + m, nil
			}
			if v > maxField {
				return 0, limitError(fmt.Sprintf("an entry of %d bytes", v), fmt.Sprintf("%d MiB", maxField>>20))
			}
			return n + m + int(v), nil
		}
	}
	if err != nil {
		return 0, io.ErrUnexpectedEOF
	}
	return 0, errMalformed
}

func (d *decoder) field(m *message) error {
	body := message{rest: m.data}
	switch m.number {
	case fieldSample:
		if err := d.sample(&body); err != nil {
			return err
		}
	case fieldLocation:
		d.location(&body)
	case fieldFunction:
		d.function(&body)
	case fieldString:
		d.text = append(roomFor(d.text, len(m.data)), m.data...)
		d.textEnds = append(roomFor(d.textEnds, 1), len(d.text))
	case fieldSampleType:
		d.types = append(d.types, valueType(&body))
	case fieldPeriodType:
		d.periodType = valueType(&body)
	case fieldPeriod:
		d.period = int64(m.value)
	case fieldDuration:
		d.duration = int64(m.value)
	case fieldComment:
		d.comments = m.appendNumbers(d.comments)
	case fieldTime:
		if d.time != 0 {
			return errConcatenated
		}
		d.time = int64(m.value)
	}
	if body.broken || m.broken {
		return errMalformed
	}
	if max(len(d.stacks.spans), len(d.locations), len(d.frames), len(d.functions), len(d.textEnds), len(d.types), len(d.comments)) > MaxEntries {
		return limitError("too many samples or symbols", fmt.Sprint(MaxEntries))
	}
	return nil
}

func (d *decoder) sample(m *message) error {
	ids, row := d.numbers[:0], d.row[:0]
	for m.next() {
		switch m.number {
		case 1:
			ids = m.appendNumbers(ids)
		case 2:
			row = m.appendNumbers(row)
		}
	}
	d.numbers, d.row = ids, row
	if len(ids) > MaxDepth {
		return depthError(len(ids))
	}
	if len(d.stacks.spans) == 0 {
		d.columns = len(row)
	}
	if len(row) != d.columns {
		return errors.New("its samples differ in their number of values")
	}
	d.stack = slices.Grow(d.stack[:0], len(ids))[:len(ids)]
	for i, id := range ids {
		d.stack[i] = LocationID(d.locationKeys.of(id))
	}
	d.stacks.add(d.stack)
	d.values = roomFor(d.values, len(row))
	for _, v := range row {
		d.values = append(d.values, int64(v))
	}
	return nil
}

func (d *decoder) location(m *message) {
	var id, address uint64
	for m.next() {
		switch m.number {
		case 1:
			id = m.value
		case 3:
			address = m.value
		case 4:
			var fields [3]uint64
			if line := (message{rest: m.data}); !line.scalars(fields[:]) {
				m.fail()
			}
			if fields[1] != 0 { // a line without a function says nothing
				d.frames = append(roomFor(d.frames, 1), Frame{FunctionID(d.functionKeys.of(fields[1])), int32(fields[2])})
			}
		}
	}
	d.locations = append(roomFor(d.locations, 1), rawLocation{address, d.locationKeys.of(id), uint32(len(d.frames))})
}

func (d *decoder) function(m *message) {
	var f [6]uint64
	m.scalars(f[:])
	d.functions = append(roomFor(d.functions, 1), rawFunction{d.functionKeys.of(f[1]), f[2], f[4], f[5]})
}

func valueType(m *message) rawType {
	var f [3]uint64
	m.scalars(f[:])
	return rawType{f[1], f[2]}
}

// scalars reads a message of numbers into fields, by field number, and reports whether it was whole.
func (m *message) scalars(fields []uint64) bool {
	for m.next() {
		if int(m.number) < len(fields) {
			fields[m.number] = m.value
		}
	}
	return !m.broken
}
