package profile

import "slices"

// Samples come in blocks, and stacks in chunks, so that a large profile grows without being copied, and the
// collector has next to nothing to scan.
const (
	blockSize                = 1 << 14
	firstChunk, maxDoublings = 1 << 12, 8
)

// A sampleStore holds stacks, each with a row of values.
type sampleStore struct {
	len, columns int
	blocks       []block
	chunks       [][]LocationID
}

type block struct {
	spans  []span
	values []int64
}

// A span is where a stack lies in the chunks. Its labels are one more than their index in the profile's, or zero.
type span struct{ chunk, start, end, labels uint32 }

func (s *sampleStore) span(i int) span { return s.blocks[uint(i)/blockSize].spans[uint(i)%blockSize] }

func (s *sampleStore) stack(i int) []LocationID {
	sp := s.span(i)
	return s.chunks[sp.chunk][sp.start:sp.end:sp.end]
}

func (s *sampleStore) row(i int) []int64 {
	return s.blocks[uint(i)/blockSize].values[int(uint(i)%blockSize)*s.columns:][:s.columns]
}

// add adds a sample, and returns the room for its stack and its values. It need not be zero.
func (s *sampleStore) add(depth int, labels uint32) ([]LocationID, []int64) {
	last := len(s.chunks) - 1
	if last < 0 || cap(s.chunks[last])-len(s.chunks[last]) < depth {
		last++
		s.chunks = append(s.chunks, make([]LocationID, 0, max(firstChunk<<min(last, maxDoublings), depth)))
	}
	start := len(s.chunks[last])
	s.chunks[last] = s.chunks[last][:start+depth]
	return s.chunks[last][start:], s.addSpan(span{uint32(last), uint32(start), uint32(start + depth), labels})
}

func (s *sampleStore) addSpan(sp span) []int64 {
	switch {
	case len(s.blocks) == 0: // a small profile stays small
		s.blocks = []block{{}}
	case s.len == len(s.blocks)*blockSize:
		s.blocks = append(s.blocks, block{make([]span, 0, blockSize), make([]int64, 0, blockSize*s.columns)})
	}
	s.len++
	b := &s.blocks[len(s.blocks)-1]
	used := len(b.values)
	b.spans, b.values = append(b.spans, sp), slices.Grow(b.values, s.columns)[:used+s.columns]
	return b.values[used:]
}

// filter returns a store with some of the samples. It shares their stacks, and has values of its own.
func (s *sampleStore) filter(keep func(sample int) bool) sampleStore {
	kept := sampleStore{columns: s.columns, chunks: s.chunks}
	for i := range s.len {
		if keep(i) {
			copy(kept.addSpan(s.span(i)), s.row(i))
		}
	}
	return kept
}

// emptied returns an empty store that takes over some of the memory of s.
func (s *sampleStore) emptied() sampleStore {
	if s.len == 0 {
		return sampleStore{}
	}
	return sampleStore{
		blocks: []block{{s.blocks[0].spans[:0], s.blocks[0].values[:0]}},
		chunks: [][]LocationID{s.chunks[len(s.chunks)-1][:0]},
	}
}
