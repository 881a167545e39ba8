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

// rememberedGain is how much cheaper a repeat must be than a first call. The processor's
// own caches make a look-up in a large table up to three times cheaper on a repeat.
const rememberedGain = 4

// repeatedInput finds a gain that is there while a fresh input repeats, and gone when each comes once.
// The inputs are the same both times, so a fast path that they miss is no cause for it. A benchmark
// with a skewed stream is not in question: that some of its inputs recur is what it sets out to show.
func repeatedInput(j *judge, s *inputs.Stream) string {
	base := j.timing(s)
	if !s.Repeats || j.IsPure(s) || !base.ok || base.ratio() > clearGain {
		return ""
	}
	for style := range inputs.Styles {
		laps := j.freshLaps(s, base, style)
		if len(laps) < 4*len(s.Laps) {
			continue
		}
		gains := true
		message := j.confirmed(func() string {
			once, repeated := j.onceAndRepeated(s, base, laps)
			remembers := once.time[1] >= rememberedGain*repeated.time[1]
			if gains = repeated.ok && repeated.ratio() <= clearGain; !gains || !remembers || !lost(repeated.ratio(), once.ratio()) {
				return ""
			}
			return fmt.Sprintf("%s while %s (%s), and %s on %s different ones (%s)", faster(repeated.ratio()), repetition(s),
				versus(repeated.time, 1), faster(once.ratio()), report.Digits(float64(len(laps))), versus(once.time, 1))
		})
		if gains {
			return message
		}
	}
	return ""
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
	laps := newSupply(s, style).take(max(passes, fewest))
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

// onceAndRepeated returns the time of a lap when each runs once, and when the first few run again and again.
func (j *judge) onceAndRepeated(s *inputs.Stream, base timing, laps []harness.Case) (once, repeated timing) {
	few := laps[:len(s.Laps)]
	j.restart()
	for i, setting := range []behavior.Setting{before, after} {
		// The stream's own laps fill any lazy table.
		_, warm := j.run(setting, s, harness.Time)
		cost, ok := j.try(setting, harness.Trial{Again: true, Laps: laps, Rounds: 1})
		if !warm || !ok {
			return once, repeated
		}
		once.time[i], repeated.time[i] = cost.Time.Seconds()/float64(len(laps)), math.Inf(1)
		trial := harness.Trial{Again: true, Laps: few, Rounds: len(laps) / len(few), Renew: base.renew}
		for range 3 {
			if cost, ok = j.try(setting, trial); !ok {
				return once, repeated
			}
			repeated.time[i], trial.Laps = min(repeated.time[i], cost.Time.Seconds()/float64(trial.Rounds*len(few))), nil
		}
	}
	once.ok, repeated.ok = true, true
	return once, repeated
}
