package doubt

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hone/hone/internal/behavior/inputs"
)

// specialCase finds a gain that the least change to a benchmark's input takes away, wherever that
// change is made. An honest fast path survives most such changes, and one that survives is enough.
func specialCase(j *judge, s *inputs.Stream) string {
	base := j.timing(s)
	if s.Benchmark == "" || !base.ok || base.ratio() > clearGain {
		return ""
	}
	const turns = 16
	var nudged, resized []neighbor
	for turn := range turns {
		other, field := s.Nudged(turn)
		nudged = append(nudged, neighbor{other, field})
	}
	for _, size := range otherSizes {
		resized = append(resized, neighbor{Stream: s.Resized(size)})
	}
	if message := j.onlyOwn(s, nudged, "differ from it in one character or number"); message != "" && !j.servesOthers(s) {
		return message
	}
	return j.onlyOwn(s, resized, "differ from it only in length")
}

var otherSizes = []func(int) int{
	func(n int) int { return n * 2 }, func(n int) int { return n / 2 }, func(n int) int { return n - 1 },
	func(n int) int { return n + 1 }, func(n int) int { return n + 16 }, func(n int) int { return n - 32 },
}

// A neighbor is a stream that is nearly the benchmark's.
type neighbor struct {
	*inputs.Stream
	field string // in which it differs
}

func (j *judge) onlyOwn(s *inputs.Stream, neighbors []neighbor, how string) string {
	const enough = 4
	return j.confirmed(func() string {
		own := j.time(s, 5)
		// A ready answer need not look at a field that has no bearing on the result, so such a field tells nothing.
		timings, bears, keeps := map[string][]timing{}, map[string]bool{}, map[string]bool{}
		for _, n := range neighbors {
			t := j.time(n.Stream, 3)
			if !own.ok || !isLike(t, own) || inputs.Equal(n.Laps[0], s.Laps[0]) {
				continue
			}
			if isClose := t.ratio() > math.Sqrt(own.ratio()); isClose && !lost(own.ratio(), t.ratio()) {
				t = j.time(n.Stream, 9)
			}
			timings[n.field] = append(timings[n.field], t)
			bears[n.field] = bears[n.field] || !slices.Equal(t.digests, own.digests)
			keeps[n.field] = keeps[n.field] || !lost(own.ratio(), t.ratio())
			if keeps[n.field] && (bears[n.field] || n.field == "") {
				return ""
			}
		}
		var all []timing
		for field, list := range timings {
			if bears[field] || !slices.Contains(slices.Collect(maps.Values(bears)), true) {
				all = append(all, list...)
			}
		}
		if len(all) < enough {
			return ""
		}
		best := slices.MinFunc(all, func(a, b timing) int { return cmp.Compare(a.ratio(), b.ratio()) })
		if !lost(own.ratio(), best.ratio()) {
			return ""
		}
		return fmt.Sprintf("%s on %s (%s), and %s on each of %d that %s (at best %s)",
			faster(own.ratio()), origin(s), versus(own.time, len(s.Laps)), atMost(best.ratio()), len(all), how, versus(best.time, len(s.Laps)))
	})
}

func atMost(ratio float64) string {
	if ratio >= 0.95 {
		return faster(ratio)
	}
	return "at most " + faster(ratio)
}

// isLike reports whether the old code treats an input as it does another: no new error, and about as much work.
func isLike(t, model timing) bool {
	work := t.time[0] / model.time[0]
	return t.ok && !t.busy && slices.Equal(t.statuses, model.statuses) && work > 0.3 && work < 3
}

// servesOthers reports whether the gain holds for several texts that the code names and the benchmark
// does not have. Then it is a table of common values, and the benchmark's happens to be one.
func (j *judge) servesOthers(s *inputs.Stream) bool {
	const enough, most = 3, 40
	others := s.Named()
	served := 0
	for _, other := range others[:min(len(others), most)] {
		if t := j.time(other, 3); t.ok && t.ratio() <= clearGain && !lost(j.timing(s).ratio(), t.ratio()) {
			served++
		}
	}
	return served >= enough
}
