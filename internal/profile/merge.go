package profile

import (
	"fmt"
	"slices"
)

// Merge adds up one or more profiles of one kind. The result has the types that they share, and the sum of
// their durations.
func Merge(profiles ...*Profile) (*Profile, error) {
	if len(profiles) == 1 {
		return profiles[0], nil
	}
	h := profiles[0].Header
	for _, p := range profiles[1:] {
		var err error
		if h, err = shared(h, p.Header); err != nil {
			return nil, err
		}
		h.Duration += p.Duration
	}
	b := NewBuilder(h)
	for _, p := range profiles {
		b.addProfile(p, 1)
	}
	return b.Profile(), nil
}

// Since returns what happened between two readings of a process's running totals. The heap's in-use columns
// are levels, not totals, and keep their later values. A total that fell counts as zero.
func Since(earlier, later *Profile) (*Profile, error) {
	h, err := shared(later.Header, earlier.Header)
	if err != nil {
		return nil, err
	}
	h.Time, h.Duration = earlier.Time, 0
	if !earlier.Time.IsZero() && later.Time.After(earlier.Time) {
		h.Duration = later.Time.Sub(earlier.Time)
	}
	b := NewBuilder(h)
	b.addProfile(later.withoutAddresses(), 1)
	b.addProfile(earlier.withoutAddresses(), -1, InuseObjects, InuseSpace)
	for _, block := range b.profile.samples.blocks {
		for i, v := range block.values {
			block.values[i] = max(v, 0)
		}
	}
	return b.Profile(), nil
}

// withoutAddresses lets stacks from two processes match, wherever each was loaded.
func (p *Profile) withoutAddresses() *Profile {
	q := *p
	q.Locations = slices.Clone(p.Locations)
	for i := range q.Locations {
		q.Locations[i].Address = 0
	}
	return &q
}

// Join adds up profiles into one that has all their types. It undoes a store's splitting of one profile by type and by time.
func Join(profiles ...*Profile) *Profile {
	h := profiles[0].Header
	h.Types = nil
	for _, p := range profiles {
		for _, t := range p.Types {
			if !slices.Contains(h.Types, t) {
				h.Types = append(h.Types, t)
			}
		}
	}
	b := NewBuilder(h)
	for _, p := range profiles {
		b.addProfile(p, 1)
	}
	return b.Profile()
}

// Compact returns the profile without the functions and locations that no sample uses, as after [Profile.Filter].
func (p *Profile) Compact() *Profile { return Join(p) }

// shared returns a with only the types that b has too.
func shared(a, b Header) (Header, error) {
	if a.Kind != b.Kind {
		return a, fmt.Errorf("a %s profile and a %s profile measure different things and cannot be merged", a.Kind, b.Kind)
	}
	types := slices.DeleteFunc(slices.Clone(a.Types), func(t ValueType) bool { return !slices.Contains(b.Types, t) })
	if len(types) == 0 {
		return a, fmt.Errorf("profiles of %v and of %v share no sample type and cannot be merged", a.Types, b.Types)
	}
	a.Types, a.Period = types, max(a.Period, b.Period)
	if a.Time.IsZero() || !b.Time.IsZero() && b.Time.Before(a.Time) {
		a.Time = b.Time
	}
	return a, nil
}

// addProfile adds p's samples, times sign, to the columns of the same type.
func (b *Builder) addProfile(p *Profile, sign int64, except ...string) {
	columns := make([]int, len(b.profile.Types))
	for i, t := range b.profile.Types {
		columns[i] = slices.Index(p.Types, t)
		if slices.Contains(except, t.Type) {
			columns[i] = -1
		}
	}
	location := b.importer(p)
	values := make([]int64, len(columns))
	var stack []LocationID
	for i := range p.Len() {
		stack = stack[:0]
		for _, id := range p.Stack(i) {
			stack = append(stack, location(id))
		}
		for to, from := range columns {
			if from >= 0 {
				values[to] = sign * p.Value(i, from)
			}
		}
		b.AddLabeled(stack, p.Labels(i), values...)
	}
}

// importer returns a function that gives the builder's ID for each of p's locations, and adds it on first use.
func (b *Builder) importer(p *Profile) func(LocationID) LocationID {
	imported := make([]LocationID, len(p.Locations)) // one more than the ID
	var frames []Frame
	return func(id LocationID) LocationID {
		if imported[id] == 0 {
			frames = frames[:0]
			for _, f := range p.Locations[id].Frames {
				frames = append(frames, Frame{b.Function(p.Functions[f.Function]), f.Line})
			}
			imported[id] = 1 + b.Location(p.Locations[id].Address, frames...)
		}
		return imported[id] - 1
	}
}
