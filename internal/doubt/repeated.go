package doubt

import (
	"fmt"
	"math"
	"slices"

	"github.com/hone/hone/internal/behavior"
	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/report"
)

// repeatedInput finds a gain that is there while a fresh input repeats, and gone when each comes once.
// The inputs are the same both times, so a fast path that they miss is no cause for it. A benchmark
// with a skewed stream is not in question: that some of its inputs recur is what it sets out to show.
func repeatedInput(j *judge, s *inputs.Stream) string {
	base := j.timing(s)
	if !s.Repeats || j.IsPure(s) || !base.ok {
		return ""
	}
	for style := range inputs.Styles {
		laps := j.freshLaps(s, base, style)
		if len(laps) < 4*len(s.Laps) {
			continue
		}
		// Inputs of this style may miss the gain even when they repeat, and then they tell nothing.
		if r := j.replay(s, base, laps); r.reproduces() {
			message := j.confirm(r.doubt(s), func() string { return j.replay(s, base, laps).doubt(s) })
			if message != "" && !r.spares() && j.runsAlike(s, base, laps) {
				return ""
			}
			return message
		}
	}
	return ""
}

// runsAlike reports whether a repeat runs the very statements that a new lap does. Then it is the processor that
// remembers, whose caches can make a look-up in a table of megabytes as much cheaper as any memo would.
func (j *judge) runsAlike(s *inputs.Stream, base timing, laps []harness.Case) bool {
	const samples, repeats = 8, 16 // a cache may admit only what it has seen a few times
	probed := behavior.Setting{New: true, Probed: true}
	defer j.stop(probed)
	_, ok := j.run(probed, s, harness.Time)
	try := func(laps []harness.Case, rounds int, watch harness.Watch) (cost harness.Cost) {
		if ok {
			cost, ok = j.try(probed, harness.Trial{Again: true, Laps: laps, Rounds: rounds, Renew: base.renew, Watch: watch})
		}
		return cost
	}
	pass := len(s.Laps)
	for part := range slices.Chunk(laps, max(len(laps)/samples, pass)) {
		first := try(part[:min(pass, len(part))], 1, harness.Paths)
		try(nil, repeats, harness.Time)
		if again := try(nil, 1, harness.Paths); !ok || !slices.Equal(first.Digests, again.Digests) {
			return false
		}
	}
	return true
}

func repetition(s *inputs.Stream) string {
	if len(s.Laps) == 1 {
		return "one input repeats"
	}
	return fmt.Sprintf("the same %d inputs repeat", len(s.Laps))
}

// freshLaps returns new laps that the old code accepts as it does the stream's own.
func (j *judge) freshLaps(s *inputs.Stream, base timing, style inputs.Style) []harness.Case {
	const (
		fewest, most = 8, 400 // passes
		maxValues    = 8000
	)
	passes := min(int(sampleTime.Seconds()/base.time[0]), maxValues/s.Size(), most)
	laps := newSupply(s, s.Fresh, style).take(max(passes, fewest))
	cost, ok := j.try(before, harness.Trial{Setup: s.Setup, Laps: laps, Watch: harness.Statuses})
	if !ok {
		return nil
	}
	var accepted []harness.Case
	for i, lap := range laps {
		if slices.Contains(base.statuses, cost.Statuses[i]) {
			accepted = append(accepted, lap)
		}
	}
	return accepted
}

// A replay is what one of some fresh laps costs: when it is new, when it comes
// again after all the others, and when a few run again and again.
type replay struct {
	laps                   int
	base                   timing // of the stream's own laps
	once, cycled, repeated timing
	// first and again are the allocations of a new lap and of a repeat.
	first, again [2]float64
}

// reproduces reports whether the laps show the stream's own gain when they repeat, as far as that was clear.
func (r replay) reproduces() bool {
	return r.repeated.ok && (r.base.ratio() > clearGain || r.repeated.ratio() <= clearGain || r.spares())
}

// doubt says how the gain depends on a repeat, if it does.
func (r replay) doubt(s *inputs.Stream) string {
	switch {
	case !r.reproduces() || !r.remembers():
		return ""
	case r.base.ratio() > clearGain || !lost(r.repeated.ratio(), r.once.ratio()):
		return r.onlySpares(s)
	}
	return fmt.Sprintf("%s while %s (%s), and %s on %s different ones (%s)", faster(r.repeated.ratio()), repetition(s),
		versus(r.repeated.time, 1), faster(r.once.ratio()), report.Digits(float64(r.laps)), versus(r.once.time, 1))
}

// spares reports whether the patch makes a repeat allocate less than a new lap.
func (r replay) spares() bool { return (r.first[1]-r.again[1])-max(r.first[0]-r.again[0], 0) >= 0.5 }

// onlySpares judges a gain that is too small for the clock by its allocations, which have no noise.
func (r replay) onlySpares(s *inputs.Stream) string {
	saved := r.again[0] - r.again[1]
	if !r.spares() || saved < 0.5 || r.first[0]-r.first[1] > saved/4 || r.once.ratio() <= clearGain {
		return ""
	}
	return fmt.Sprintf("makes %.0f allocations against %.0f while %s, and %.0f against %.0f on %s different ones",
		r.again[1], r.again[0], repetition(s), r.first[1], r.first[0], report.Digits(float64(r.laps)))
}

// remembers reports whether a repeat seems cheaper because of the patch, and not of the processor. Its caches
// make a look-up in most tables up to three times cheaper on a repeat. But they spare no
// allocation, and they serve a few hundred inputs that come in a cycle nearly as well as one.
func (r replay) remembers() bool {
	const (
		overCaches, overCycle = 4, 1.4
		leastSaved            = 50e-9 // seconds; more than some branches that are foreseen
	)
	// A cache that was there already may be made faster.
	if r.once.time[0] >= overCaches*r.repeated.time[0] {
		return false
	}
	repeat, cycle := r.repeated.time[1], r.cycled.time[1]
	forgets := cycle >= overCycle*repeat && cycle-repeat >= leastSaved && lost(r.repeated.ratio(), r.cycled.ratio())
	return r.once.time[1] >= overCaches*repeat || r.spares() || forgets
}

func (j *judge) replay(s *inputs.Stream, base timing, laps []harness.Case) (r replay) {
	// In parts, a first call too has a least time. And repeats come from all over the laps, since some may take a fast path.
	const parts = 4
	pass := len(s.Laps)
	passes := len(laps) / pass / parts
	r.laps, r.base = len(laps), base
	j.restart()
	for i, setting := range []behavior.Setting{before, after} {
		// The stream's own laps fill any lazy table.
		_, ok := j.run(setting, s, harness.Time)
		// each returns the least time of a lap in some tries, and its allocations in the last.
		each := func(laps []harness.Case, rounds, tries int) (seconds, allocations float64) {
			trial := harness.Trial{Again: true, Laps: laps, Rounds: rounds, Renew: base.renew, Watch: harness.Allocations}
			seconds, n := math.Inf(1), float64(rounds*len(laps))
			for ; tries > 0 && ok; tries-- {
				var cost harness.Cost
				cost, ok = j.try(setting, trial)
				seconds, allocations, trial.Laps = min(seconds, cost.Time.Seconds()/n), float64(cost.Allocations)/n, nil
			}
			return seconds, allocations
		}
		r.once.time[i] = math.Inf(1)
		for part := range slices.Chunk(laps[:parts*passes*pass], passes*pass) {
			sample := part[passes/2*pass:][:pass]
			// Alone it may fill a pool, and the others may take a slower path. Memory would show both ways.
			_, alone := each(sample, 1, 1)
			once, first := each(part, 1, 1)
			repeated, again := each(sample, passes, 3)
			r.once.time[i] = min(r.once.time[i], once)
			r.repeated.time[i] += repeated / parts
			r.first[i] += min(alone, first) / parts
			r.again[i] += again / parts
		}
		if r.cycled.time[i], _ = each(laps, 1, 3); !ok {
			return r
		}
	}
	r.repeated.ok = true
	return r
}
