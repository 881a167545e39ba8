package profile

import (
	"encoding/binary"
	"slices"
)

// A Builder makes a profile. Equal functions, locations and stacks are stored once.
type Builder struct {
	profile   *Profile
	functions map[Function]FunctionID
	locations map[string]LocationID
	samples   map[string]int
	labels    map[Labels]uint32
	key       []byte
}

// NewBuilder starts a profile.
func NewBuilder(h Header) *Builder {
	return &Builder{
		profile:   &Profile{Header: h, samples: sampleStore{columns: len(h.Types)}},
		functions: map[Function]FunctionID{},
		locations: map[string]LocationID{},
		samples:   map[string]int{},
		labels:    map[Labels]uint32{"": 0},
	}
}

// Function adds a function.
func (b *Builder) Function(f Function) FunctionID {
	id, ok := b.functions[f]
	if !ok {
		id = FunctionID(len(b.profile.Functions))
		b.functions[f] = id
		b.profile.Functions = append(b.profile.Functions, f)
	}
	return id
}

// Location adds a location, given its frames innermost first.
func (b *Builder) Location(address uint64, frames ...Frame) LocationID {
	b.key = binary.AppendUvarint(b.key[:0], address)
	for _, f := range frames {
		b.key = binary.AppendVarint(binary.AppendUvarint(b.key, uint64(f.Function)), int64(f.Line))
	}
	id, ok := b.locations[string(b.key)]
	if !ok {
		id = LocationID(len(b.profile.Locations))
		b.locations[string(b.key)] = id
		b.profile.Locations = append(b.profile.Locations, Location{address, slices.Clone(frames)})
	}
	return id
}

// Line adds a location of one frame and no address.
func (b *Builder) Line(function, file string, line int) LocationID {
	return b.Location(0, Frame{b.Function(Function{Name: function, File: file}), int32(line)})
}

// Add adds values, one for each type, to a stack, given leaf first.
func (b *Builder) Add(stack []LocationID, values ...int64) { b.AddLabeled(stack, "", values...) }

// AddLabeled is like Add, for a sample with labels.
func (b *Builder) AddLabeled(stack []LocationID, labels Labels, values ...int64) {
	p := b.profile
	set, ok := b.labels[labels]
	if !ok {
		p.labels = append(p.labels, labels)
		set = uint32(len(p.labels))
		b.labels[labels] = set
	}
	b.key = binary.AppendUvarint(b.key[:0], uint64(set))
	for _, id := range stack {
		b.key = binary.AppendUvarint(b.key, uint64(id))
	}
	sample, ok := b.samples[string(b.key)]
	if !ok {
		sample = p.Len()
		b.samples[string(b.key)] = sample
		room, _ := p.samples.add(len(stack), set)
		copy(room, stack)
	}
	row := p.samples.row(sample)
	for i := range row {
		row[i] += values[i]
	}
}

// Profile returns the profile, without the stacks whose values came to nothing. The builder is then spent.
func (b *Builder) Profile() *Profile {
	p := b.profile
	return p.Filter(func(sample int) bool {
		return slices.ContainsFunc(p.samples.row(sample), func(v int64) bool { return v != 0 })
	})
}
