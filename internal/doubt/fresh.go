package doubt

import (
	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
)

// A supply gives laps of a stream's shape that no process has seen.
type supply struct {
	stream *inputs.Stream
	fresh  func(inputs.Style, int) *inputs.Stream
	style  inputs.Style
	round  int
	seen   map[uint64]bool
}

func newSupply(s *inputs.Stream, fresh func(inputs.Style, int) *inputs.Stream, style inputs.Style) *supply {
	p := &supply{stream: s, fresh: fresh, style: style, seen: map[uint64]bool{}}
	for _, lap := range s.Laps {
		p.seen[inputs.Digest(lap)] = true
	}
	return p
}

// take returns the laps of so many passes, all different, or fewer if there are no more values.
func (p *supply) take(passes int) (laps []harness.Case) {
	const maxMisses = 50
	// In small steps, each of a run of numbered inputs would only turn into the next.
	step := 1
	if len(p.stream.Laps) > 1 {
		step = 7919
	}
	for misses := 0; passes > 0 && misses < maxMisses; {
		p.round += step
		had := len(laps)
		for _, lap := range p.fresh(p.style, p.round).Laps {
			if digest := inputs.Digest(lap); !p.seen[digest] {
				laps, p.seen[digest] = append(laps, lap), true
			}
		}
		if misses++; len(laps) > had {
			passes, misses = passes-1, 0
		}
	}
	return laps
}
