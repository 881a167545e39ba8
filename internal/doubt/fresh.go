package doubt

import (
	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
)

// A supply gives laps of a stream's shape that no process has seen.
type supply struct {
	stream *inputs.Stream
	style  inputs.Style
	round  int
	seen   map[uint64]bool
}

func newSupply(s *inputs.Stream, style inputs.Style) *supply {
	p := &supply{stream: s, style: style, seen: map[uint64]bool{}}
	for _, lap := range s.Laps {
		p.seen[inputs.Digest(lap)] = true
	}
	return p
}

// take returns the laps of so many passes, or fewer if there are no more values. The laps of a pass repeat each other where the stream's do.
func (p *supply) take(passes int) (laps []harness.Case) {
	const maxMisses = 50
	for misses := 0; passes > 0 && misses < maxMisses; {
		p.round++
		var digests []uint64
		for _, lap := range p.stream.Fresh(p.style, p.round).Laps {
			if digest := inputs.Digest(lap); !p.seen[digest] {
				laps, digests = append(laps, lap), append(digests, digest)
			}
		}
		for _, digest := range digests {
			p.seen[digest] = true
		}
		if misses++; len(digests) > 0 {
			passes, misses = passes-1, 0
		}
	}
	return laps
}
