package doubt

import (
	"fmt"
	"slices"
	"time"

	"github.com/hone/hone/internal/behavior"
	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/report"
)

const (
	// leastKept is the growth, in bytes for each input, that is more than the runtime's own unrest.
	leastKept = 6
	// unrest is what a heap that keeps nothing may gain in all, in bytes.
	unrest = 16 << 10
	// Inputs are sent until there have been enough for any bound that the code names, and otherwise this many.
	enoughInputs = 15000
	fewestInputs = 200
	maxBound     = 1 << 20 // entries; more are no bound that a program would live to see
	maxByteBound = 1 << 27

	// These limit one side's calls.
	retainTime   = 2 * time.Second
	retainValues = 1500000
)

// retainsMemory finds a heap that grows in step with the new inputs, in the new code alone. A cache that
// is bounded also grows at first, so the calls go on until they are well past any size that the patch names.
func retainsMemory(j *judge, s *inputs.Stream) string {
	base := j.timing(s)
	if !base.ok || j.IsPure(s) {
		return ""
	}
	integers, err := j.NewIntegers(j.ctx, s)
	if err != nil {
		j.err = err
	}
	for _, style := range j.likeStyles(s, base) {
		kept := j.grow(after, s, style, func(g growth) bool {
			return g.standsStill() || g.inputs >= enoughInputs && g.isPast(integers)
		})
		if !kept.goesOn() || kept.each() < leastKept || kept.inputs < fewestInputs || !kept.isPast(integers) {
			continue
		}
		old := j.grow(before, s, style, func(g growth) bool { return g.inputs >= min(kept.inputs, enoughInputs/2) })
		if stands := old.inputs >= enoughInputs/2 && old.bytes < unrest; old.inputs == 0 || !stands && old.each() > kept.each()/10 {
			return ""
		}
		if j.levelsOff(s, style, kept) {
			continue
		}
		return fmt.Sprintf("keeps %s more for each new input: %s after %s of them, and still growing, where the old code kept %s after %s",
			report.Amount(kept.each(), "B"), report.Amount(float64(kept.bytes), "B"), report.Digits(float64(kept.inputs)),
			report.Amount(float64(max(old.bytes, 0)), "B"), report.Digits(float64(old.inputs)))
	}
	return ""
}

// levelsOff looks for a bound that the code does not name as a round number: it may be computed, or a prime.
func (j *judge) levelsOff(s *inputs.Stream, style inputs.Style, kept growth) bool {
	const mostInputs, mostBytes = 1 << 18, 32 << 20
	// Digits alone may run out first. But other endings may be refused, and then the heap never grows at all.
	for _, style := range slices.Compact([]inputs.Style{inputs.Endings, style}) {
		g := j.grow(after, s, style, func(g growth) bool {
			return g.standsStill() || g.inputs >= mostInputs || g.bytes >= mostBytes
		})
		if g.inputs > kept.inputs {
			return g.standsStill()
		}
	}
	return false
}

// likeStyles returns up to two ways of making fresh input that the old code treats as it does the stream's own.
func (j *judge) likeStyles(s *inputs.Stream, base timing) (styles []inputs.Style) {
	const someRound = 4321
	seen := map[uint64]bool{inputs.Digest(s.Laps[0]): true}
	for _, style := range []inputs.Style{inputs.Digits, inputs.Endings, inputs.Middles} {
		fresh := s.Fresh(style, someRound)
		if digest := inputs.Digest(fresh.Laps[0]); !seen[digest] && len(styles) < 2 {
			seen[digest] = true
			cost, ok := j.run(before, s.Fresh(style, 1), harness.Statuses)
			if ok && slices.ContainsFunc(cost.Statuses, func(status harness.Status) bool { return slices.Contains(base.statuses, status) }) {
				styles = append(styles, style)
			}
		}
	}
	return styles
}

// A growth is what the live heap gained from some inputs.
type growth struct {
	waves, inputs, bytes int
	lastRate             float64 // the bytes for each input of the last wave
}

func (g growth) each() float64 { return float64(g.bytes) / float64(g.inputs) }

// goesOn reports whether the last wave added much as the others did. It may add less, since a slice grows in steps.
func (g growth) goesOn() bool { return g.lastRate >= max(leastKept/2, g.each()/3) }

// standsStill takes a few waves to tell, since a table may be about to double.
func (g growth) standsStill() bool {
	return !g.goesOn() && (g.waves > 3 || g.waves > 1 && g.inputs >= 2*fewestInputs)
}

// isPast reports whether none of the integers can be a limit, in entries or bytes, that has yet to be reached.
func (g growth) isPast(integers []int64) bool {
	var largest, second int64 = 1, 1
	for _, n := range integers {
		switch isRound := n&(n-1) == 0 || n%50 == 0 || n%1024 == 0; {
		case n <= 1 || !isRound || n > maxByteBound:
		case n <= maxBound:
			largest, second = n, largest
		case int64(g.bytes) < 2*n:
			return false
		}
	}
	if shards := second; shards <= 256 && shards*largest <= maxBound/8 {
		largest *= shards
	}
	// Slots that are picked by a hash fill ever more slowly, and take longer to run out.
	if slows := g.lastRate < g.each()*2/3; slows {
		largest *= 2
	}
	return int64(g.inputs) >= 2*largest
}

// grow sends ever more new inputs to a fresh process, in waves that double, until there have been enough or it would take too long.
func (j *judge) grow(setting behavior.Setting, s *inputs.Stream, style inputs.Style, enough func(growth) bool) (g growth) {
	const firstWave, firstTime, batchValues = 300, 10 * time.Millisecond, 50000
	j.stop(setting)
	defer j.stop(setting)
	base, supply := j.timing(s), newSupply(s, s.FreshApart, style)
	perPass := max(base.time[0], base.time[1])
	wave := max(min(firstWave/len(s.Laps), int(firstTime.Seconds()/perPass), batchValues/10/s.Size()), 2)
	batch := max(min(batchValues/s.Size(), int(20*firstTime.Seconds()/perPass)), 1)
	// The first wave is not counted: it fills lazy tables, and the harness's own.
	first, ok := j.try(setting, harness.Trial{Setup: s.Setup, Laps: supply.take(wave), Rounds: 1, Watch: harness.Heap})
	for last, passes := first, 0; ok; wave = passes {
		added := 0
		cost := last
		for left := wave; left > 0 && ok; left -= batch {
			laps := supply.take(min(left, batch))
			cost, ok = j.try(setting, harness.Trial{Again: true, Laps: laps, Rounds: 1, Watch: harness.Heap})
			added += len(laps)
		}
		if !ok || added < wave {
			return growth{}
		}
		g = growth{g.waves + 1, g.inputs + added, cost.Live - first.Live, float64(cost.Live-last.Live) / float64(added)}
		last, passes = cost, passes+wave
		if enough(g) || cost.Spent-first.Spent > retainTime || passes*s.Size() > retainValues {
			break
		}
	}
	return g
}
