package profile

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// keys squeezes the format's 64-bit IDs into 32 bits. Writers nearly always count up from 1, and then a key is
// already the entry's index.
type keys struct{ large map[uint64]uint32 }

const firstLargeKey = 1 << 31

func (k *keys) of(id uint64) uint32 {
	if id-1 < firstLargeKey {
		return uint32(id - 1)
	}
	return k.ofLarge(id)
}

func (k *keys) ofLarge(id uint64) uint32 {
	key, ok := k.large[id]
	if !ok && len(k.large) <= MaxEntries { // any more cannot all be defined
		if k.large == nil {
			k.large = map[uint64]uint32{}
		}
		key = firstLargeKey + uint32(len(k.large))
		k.large[id] = key
	}
	return key
}

// An index finds an entry's position from its key.
type index struct {
	size  uint32
	moved map[uint32]uint32 // nil when each key is its own position
}

func newIndex(size int, keyAt func(int) uint32) (index, error) {
	x := index{size: uint32(size)}
	inPlace := true
	for i := range size {
		inPlace = inPlace && keyAt(i) == uint32(i)
	}
	if inPlace {
		return x, nil
	}
	x.moved = make(map[uint32]uint32, size)
	for i := range size {
		x.moved[keyAt(i)] = uint32(i)
	}
	if len(x.moved) < size {
		return x, errConcatenated
	}
	return x, nil
}

func (x index) find(key uint32) (uint32, bool) {
	if x.moved == nil {
		return key, key < x.size
	}
	position, ok := x.moved[key]
	return position, ok
}

// link resolves the references between the collected fields.
func (d *decoder) link() (*Profile, error) {
	if len(d.types) == 0 {
		return nil, errNotProfile
	}
	p := &Profile{samples: d.samples}
	if d.linked != nil {
		p.Locations, p.Functions = d.linked.Locations[:0], d.linked.Functions[:0]
	}
	d.linked = p
	if err := d.linkLocations(p); err != nil {
		return nil, err
	}
	if err := d.linkStrings(p); err != nil {
		return nil, err
	}
	if p.Len() > 0 && p.samples.columns != len(p.Types) {
		return nil, fmt.Errorf("its samples have %d values for %d types", p.samples.columns, len(p.Types))
	}
	p.Period, p.Duration = d.period, time.Duration(d.duration)
	if d.time != 0 {
		p.Time = time.Unix(0, d.time).UTC()
	}
	p.Kind = guessKind(p)
	return p, nil
}

// errDangling is what a plain profile gives when it is cut between two fields.
var errDangling = errors.New("it refers to entries that it does not hold, so it was probably cut short")

func (d *decoder) linkLocations(p *Profile) error {
	functions, err := newIndex(len(d.functions), func(i int) uint32 { return d.functions[i].key })
	if err != nil {
		return err
	}
	locations, err := newIndex(len(d.locations), func(i int) uint32 { return d.locations[i].key })
	if err != nil {
		return err
	}
	for i, frame := range d.frames {
		position, ok := functions.find(uint32(frame.Function))
		if !ok {
			return errDangling
		}
		d.frames[i].Function = FunctionID(position)
	}
	if err := d.linkStacks(locations); err != nil {
		return err
	}
	p.Locations = slices.Grow(p.Locations, len(d.locations))[:len(d.locations)]
	var start uint32
	for i, l := range d.locations {
		if l.framesEnd-start > MaxDepth {
			return errTooDeep
		}
		p.Locations[i] = Location{l.address, d.frames[start:l.framesEnd:l.framesEnd]}
		start = l.framesEnd
	}
	return nil
}

func (d *decoder) linkStacks(locations index) error {
	if locations.moved == nil && d.highestKey < locations.size {
		return nil
	}
	for _, chunk := range d.samples.chunks {
		for i, key := range chunk {
			position, ok := locations.find(uint32(key))
			if !ok {
				return errDangling
			}
			chunk[i] = LocationID(position)
		}
	}
	return nil
}

func (d *decoder) linkStrings(p *Profile) (err error) {
	text := string(d.text)
	lookup := func(i uint64) string {
		switch {
		case i >= uint64(len(d.textEnds)):
			err = errDangling
			return ""
		case i == 0:
			return ""
		}
		return text[d.textEnds[i-1]:d.textEnds[i]]
	}
	for _, t := range d.types {
		p.Types = append(p.Types, ValueType{lookup(t.name), lookup(t.unit)})
	}
	p.PeriodType = ValueType{lookup(d.periodType.name), lookup(d.periodType.unit)}
	for _, c := range d.comments {
		p.Comments = append(p.Comments, lookup(c))
	}
	p.labels = make([]Labels, len(d.labelSets))
	for numbers, set := range d.labelSets {
		var pairs []string
		for b := []byte(numbers); len(b) > 0; {
			n, size := varint(b, 0)
			pairs, b = append(pairs, lookup(n)), b[size:]
		}
		p.labels[set-1] = NewLabels(pairs...)
	}
	p.Functions = slices.Grow(p.Functions, len(d.functions))[:len(d.functions)]
	for i, f := range d.functions {
		p.Functions[i] = Function{lookup(f.name), lookup(f.file), int(f.line)}
	}
	return err
}
