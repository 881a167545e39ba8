// Package profile reads, merges and writes pprof profiles.
//
// Its model is built for size. A stack is a run of small integers in shared storage, and all that can be known
// about a frame hangs off the location, of which even a huge profile has few. So work out what you need once per
// function or location, keep it in a slice, and only then walk the samples.
//
// Mappings and numeric labels are not kept. A Profile is never changed once it is made.
package profile

import (
	"slices"
	"time"
)

// A Profile is a set of weighted call stacks.
type Profile struct {
	Header
	Functions []Function
	Locations []Location

	samples    sampleStore
	labels     []Labels
	gzipLayers int // as Decode found them around a protocol buffer
}

// A Header says what a profile measures, and when.
type Header struct {
	Kind       Kind
	Types      []ValueType // the columns of every sample
	PeriodType ValueType
	Period     int64         // the mean distance between samples; values are already scaled by it
	Time       time.Time     // when recording began; zero if unknown
	Duration   time.Duration // how long it lasted; zero for a snapshot, or if unknown
	Comments   []string
}

// A ValueType names a measure, such as cpu in nanoseconds.
type ValueType struct{ Type, Unit string }

// FunctionID is an index into [Profile.Functions].
type FunctionID uint32

// A Function is a function as the linker named it. One name can appear more than once, with different files.
type Function struct {
	Name      string
	File      string // as recorded on the machine that built the program
	StartLine int    // zero if unknown
}

// LocationID is an index into [Profile.Locations].
type LocationID uint32

// A Location is one program counter.
type Location struct {
	Address uint64
	Frames  []Frame // innermost first: all but the last were inlined. Empty if the location has no symbol.
}

// A Frame is a line of a function.
type Frame struct {
	Function FunctionID
	Line     int32
}

// Len returns the number of samples. Two samples may have the same stack.
func (p *Profile) Len() int { return p.samples.len }

// Stack returns a sample's locations, leaf first. It may be empty, and must not be changed.
func (p *Profile) Stack(sample int) []LocationID { return p.samples.stack(sample) }

// Value returns one column of a sample. It can be negative in the difference of two profiles.
func (p *Profile) Value(sample, column int) int64 { return p.samples.row(sample)[column] }

// Column returns the index of the first of the named types that the profile has, or -1.
func (h *Header) Column(types ...string) int {
	for _, name := range types {
		if i := slices.IndexFunc(h.Types, func(t ValueType) bool { return t.Type == name }); i >= 0 {
			return i
		}
	}
	return -1
}

// Total returns the sum of a column, or 0 for column -1.
func (p *Profile) Total(column int) int64 {
	if column < 0 {
		return 0
	}
	var total int64
	for i := range p.Len() {
		total += p.Value(i, column)
	}
	return total
}

// Portable reports whether Decode read the profile from the form that every tool opens: a protocol buffer,
// gzipped once.
func (p *Profile) Portable() bool { return p.gzipLayers == 1 }

// CompilerReads reports whether Decode read the profile from a form that the Go compiler reads too.
func (p *Profile) CompilerReads() bool { return p.gzipLayers <= 1 }

// WithHeader returns the same samples under another header, which must have as many types.
func (p *Profile) WithHeader(h Header) *Profile {
	q := *p
	q.Header = h
	return &q
}

// Shallow reports whether the profile was cut down to call edges, as a default.pgo often is.
// Such a profile cannot say who is behind a cost.
func (p *Profile) Shallow() bool {
	// A tiny profile can be this flat by chance.
	const enough = 50
	if p.Len() < enough && !slices.Contains(p.Comments, EdgesOnly) {
		return false
	}
	for i := range p.Len() {
		if len(p.Stack(i)) > 2 {
			return false
		}
	}
	return true
}

// EdgesOnly is the comment that marks a profile that holds only call edges.
const EdgesOnly = "call edges only"
