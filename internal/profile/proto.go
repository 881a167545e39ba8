package profile

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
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
	depth int // how many of a stack's locations to keep, from its leaf; zero means all

	samples sampleStore // holds keys of locationKeys until it is linked

	locationKeys, functionKeys keys
	highestKey                 uint32 // in any stack
	locations                  []rawLocation
	frames                     []Frame // holds keys of functionKeys until it is linked
	functions                  []rawFunction
	text                       []byte // all the strings, end to end
	textEnds                   []int
	labelSets                  map[string]uint32 // by the numbers of their strings

	types                  []rawType
	periodType             rawType
	comments               []uint64
	period, time, duration int64

	row    []uint64 // scratch
	stack  []LocationID
	label  []byte
	linked *Profile // the last result, whose tables the next may take over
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

// reset empties the decoder, and keeps its memory.
func (d *decoder) reset() {
	*d = decoder{
		depth: d.depth, samples: d.samples.emptied(), linked: d.linked,
		locations: d.locations[:0], frames: d.frames[:0], functions: d.functions[:0], text: d.text[:0], textEnds: d.textEnds[:0],
	}
}

func (d *decoder) decodeProto(r *bufio.Reader) (*Profile, error) {
	for {
		// Take every whole field that is at hand, where it lies. Neither call can fail within what is buffered.
		window, _ := r.Peek(r.Buffered())
		used, err := d.fields(window)
		if err != nil {
			return nil, err
		}
		_, _ = r.Discard(used)

		field, err := readField(r)
		if errors.Is(err, io.EOF) {
			return d.link()
		}
		if err == nil {
			used, err = d.fields(field)
		}
		if err != nil {
			return nil, err
		}
		if used < len(field) {
			return nil, errMalformed
		}
	}
}

// readField returns the next field, with its tag, however long it is.
func readField(r *bufio.Reader) ([]byte, error) {
	head, err := r.Peek(2 * binary.MaxVarintLen64)
	if len(head) == 0 || err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	tag, size := varint(head, 0)
	switch protowire.Type(tag & 7) {
	case protowire.VarintType:
		_, size = varint(head, size)
	case protowire.Fixed64Type:
		size += 8
	case protowire.Fixed32Type:
		size += 4
	case protowire.BytesType:
		length, start := varint(head, size)
		if length > maxField {
			return nil, limitError(fmt.Sprintf("an entry of %d bytes", length), fmt.Sprintf("%d MiB", maxField>>20))
		}
		size = start + int(length)
	default:
		return nil, errMalformed
	}
	field := make([]byte, size)
	_, err = io.ReadFull(r, field)
	return field, err
}

// fields takes in the whole fields at the start of b, and returns their size.
func (d *decoder) fields(b []byte) (int, error) {
	m := message{buf: b}
	for m.next() {
		if err := d.field(&m); err != nil {
			return 0, err
		}
	}
	if max(d.samples.len, len(d.locations), len(d.frames), len(d.functions), len(d.textEnds), d.samples.len*d.samples.columns/4) > MaxEntries {
		return 0, limitError("too many samples or symbols", fmt.Sprint(MaxEntries))
	}
	if len(d.types) > maxTypes {
		return 0, limitError("too many sample types", fmt.Sprint(maxTypes))
	}
	return m.end, nil
}

func (d *decoder) field(m *message) error {
	var f [6]uint64
	whole := true
	switch m.number {
	case fieldSample:
		return d.sample(m.data())
	case fieldLocation:
		whole = d.location(m.data())
	case fieldFunction:
		whole = scalars(m.data(), f[:])
		d.functions = append(roomFor(d.functions, 1), rawFunction{key: d.functionKeys.of(f[1]), name: f[2], file: f[4], line: f[5]})
	case fieldString:
		d.text = append(roomFor(d.text, len(m.data())), m.data()...)
		d.textEnds = append(roomFor(d.textEnds, 1), len(d.text))
	case fieldSampleType:
		whole = scalars(m.data(), f[:])
		d.types = append(d.types, rawType{name: f[1], unit: f[2]})
	case fieldPeriodType:
		whole = scalars(m.data(), f[:])
		d.periodType = rawType{name: f[1], unit: f[2]}
	case fieldPeriod:
		d.period = int64(m.value)
	case fieldDuration:
		d.duration = int64(m.value)
	case fieldComment:
		d.comments = m.appendNumbers(d.comments, maxComments)
	case fieldTime:
		if d.time != 0 {
			return errConcatenated
		}
		d.time = int64(m.value)
	}
	if !whole || m.broken {
		return errMalformed
	}
	return nil
}

func (d *decoder) sample(b []byte) error {
	const locationIDs, values, label = 1, 2, 3
	ids, row := d.stack[:0], d.row[:0]
	m := message{buf: b}
	for m.next() {
		switch m.number {
		case locationIDs:
			ids = d.appendKeys(ids, &m)
		case values:
			row = m.appendNumbers(row, maxTypes+1)
		case label:
			var f [3]uint64
			if key, value := &f[1], &f[2]; d.depth == 0 && scalars(m.data(), f[:]) && *value != 0 {
				d.label = binary.AppendUvarint(binary.AppendUvarint(d.label, *key), *value)
			}
		}
	}
	d.stack, d.row = ids, row
	if d.samples.len == 0 {
		d.samples.columns = len(row)
	}
	switch {
	case m.broken:
		return errMalformed
	case len(ids) > MaxDepth:
		return errTooDeep
	case len(row) != d.samples.columns:
		return errors.New("its samples differ in their number of values")
	}
	stack, room := d.samples.add(len(ids), d.takeLabels())
	copy(stack, ids)
	for i, v := range row {
		room[i] = int64(v)
	}
	return nil
}

// takeLabels returns the number of the set of labels that has been collected, or zero for none.
func (d *decoder) takeLabels() uint32 {
	if len(d.label) == 0 {
		return 0
	}
	set, ok := d.labelSets[string(d.label)]
	if !ok {
		if d.labelSets == nil {
			d.labelSets = map[string]uint32{}
		}
		set = uint32(len(d.labelSets) + 1)
		d.labelSets[string(d.label)] = set
	}
	d.label = d.label[:0]
	return set
}

// appendKeys appends the keys of the location IDs in m's current field. Nearly all of a large profile passes through here.
func (d *decoder) appendKeys(stack []LocationID, m *message) []LocationID {
	limit, highest := cmp.Or(d.depth, MaxDepth+1), d.highestKey
	if !m.hasData && len(stack) < limit {
		key := d.locationKeys.of(m.value)
		d.highestKey = max(highest, key)
		return append(stack, LocationID(key))
	}
	b, end := m.buf, m.end
	i := end - len(m.data())
	for i < end && len(stack) < limit {
		// The length of an ID cannot be predicted, so one of up to four bytes is read without a branch on it.
		var key uint32
		word := uint32(0x80808080)
		if i+4 <= len(b) {
			word = binary.LittleEndian.Uint32(b[i:])
		}
		if stops := ^word & 0x80808080; stops != 0 {
			word &= stops ^ (stops - 1)
			key = (word&0x7f | word>>1&0x3f80 | word>>2&0x1fc000 | word>>3&0xfe00000) - 1
			i += bits.TrailingZeros32(stops)>>3 + 1
		} else {
			var id uint64
			id, i = varint(b, i)
			key = d.locationKeys.of(id)
		}
		stack, highest = append(stack, LocationID(key)), max(highest, key)
	}
	if d.highestKey = highest; i > end {
		m.fail()
	}
	return stack
}

func (d *decoder) location(b []byte) (whole bool) {
	const idField, addressField, lineField = 1, 3, 4
	var id, address uint64
	m := message{buf: b}
	for m.next() {
		switch m.number {
		case idField:
			id = m.value
		case addressField:
			address = m.value
		case lineField:
			var line [3]uint64
			if !scalars(m.data(), line[:]) {
				return false
			}
			if function, number := line[1], line[2]; function != 0 { // a line without a function says nothing
				d.frames = append(roomFor(d.frames, 1), Frame{FunctionID(d.functionKeys.of(function)), int32(number)})
			}
		}
	}
	d.locations = append(roomFor(d.locations, 1), rawLocation{address, d.locationKeys.of(id), uint32(len(d.frames))})
	return !m.broken
}

// roomFor doubles a slice that is full. Append alone grows a large slice by a quarter, which leaves four times
// its final size behind as garbage.
func roomFor[E any](s []E, n int) []E {
	if cap(s)-len(s) >= n {
		return s
	}
	return slices.Grow(s, max(n, len(s)))
}
