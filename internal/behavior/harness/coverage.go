//go:build go1.21

package harness

import "math/bits"

// MaxProbes is the number of probes that a package can have.
const MaxProbes = 1 << 16

// PathsPerProbe is the number of paths that a probe tells apart: one for each power of two of its count.
const PathsPerProbe = 8

// The counters live here because a variable in the user's package would take
// part in its initialization order, and so change it.
var hits [MaxProbes]uint8

// Hit is the probe that hone inserts in the user's code.
func Hit(probe uint16) {
	if hits[probe] < 255 {
		hits[probe]++
	}
	if f := lit.Load(); f != nil {
		f.burn()
	}
}

type coverage struct {
	changed int
	seen    []uint8 // by probe: a bit for each power of two that its count has had
}

// collect notes the probes that ran since the last reset.
func (c *coverage) collect(r *Reply) {
	for probe, count := range hits[:len(c.seen)] {
		if count == 0 {
			continue
		}
		if probe < c.changed {
			r.Changed = append(r.Changed, probe)
		}
		if power := bits.Len8(count) - 1; c.seen[probe]&(1<<power) == 0 {
			c.seen[probe] |= 1 << power
			r.Fresh = append(r.Fresh, probe*PathsPerProbe+power)
		}
	}
}

func (c *coverage) reset() { clear(hits[:len(c.seen)]) }
