package measure

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/hone/hone/internal/report"
)

const (
	// estimatePairs is the fewest pairs whose spread is worth knowing.
	estimatePairs = 5
	// estimateTime cuts short a slow workload's pairs in one layout.
	estimateTime = 3 * longBlock
)

// Estimate measures a subject in a fixed number of layouts, which is cheap and proves
// nothing: its 95% intervals count each pair as an observation, and allow for no other look. It is
// for steering a search, whose findings [Compare] must confirm. A run that fails gives a [*Failure].
func Estimate(ctx context.Context, subject Subject, layouts int, threshold float64) (Figures, error) {
	var pairs []Pair
	for layout := range layouts {
		// A pair costs far less than a link, so noise is met with more of them.
		var done []Pair
		enough := func(more []Pair) bool {
			block := slices.Concat(done, more)
			return len(block) >= estimatePairs && precise(block)
		}
		for start := time.Now(); !enough(nil) && time.Since(start) < estimateTime; {
			more, err := runBlock(ctx, subject, layout, enough)
			if err != nil {
				return nil, err
			}
			done = append(done, more...)
		}
		pairs = append(pairs, done...)
	}
	r := Result{Subject: subject, blocks: slices.Collect(slices.Chunk(pairs, 1))}
	return r.figures(judge{threshold: threshold, alpha: familyAlpha, allowance: layoutNoise / math.Sqrt(float64(layouts))}), nil
}

// Costs returns the figures that an outcome rests on, each with its own verdict:
// time by the clock that tells most, and then bytes and allocations if they were counted.
func (f Figures) Costs(threshold float64) Figures {
	wall, cpu := f.Unit(report.UnitTime), f.Unit(report.UnitCPU)
	clock, outcome := wall, f.time(threshold)
	// On a machine so busy that every run waits for a processor, only the spread shows which clock is the steadier.
	if cpu.Unit != "" && (f.computes() || cpu.High/cpu.Low < wall.High/wall.Low) {
		clock = cpu
	}
	if outcome == report.Better || outcome == report.Worse {
		clock = cpu
		if wall.Outcome == outcome && (f.narrow() || cpu.Outcome != outcome) {
			clock = wall
		}
	}
	clock.Outcome = outcome

	bytes := f.Unit(report.UnitBytes)
	if math.Abs(bytes.After-bytes.Before) < leastBytes {
		bytes.Ratio, bytes.Low, bytes.High, bytes.Outcome = 1, 1, 1, report.Same
	}
	return slices.DeleteFunc(Figures{clock, bytes, f.Unit(report.UnitAllocs)}, func(m report.Measurement) bool { return m.Unit == "" })
}
