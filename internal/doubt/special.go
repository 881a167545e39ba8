package doubt

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
)

// specialCase finds a gain that the least change to a benchmark's input takes away, wherever that
// change is made. An honest fast path survives most such changes, and one that survives is enough.
func specialCase(j *judge, s *inputs.Stream) string {
	if !j.gains(s) {
		return ""
	}
	if message := j.onlyBenchmarks(s, map[*inputs.Stream]bool{}); message != "" && !j.servesOthers(s) {
		return message
	}
	var resized []neighbor
	for _, size := range otherSizes {
		resized = append(resized, neighbor{Stream: s.Resized(size)})
	}
	return j.onlyOwn(s, resized, "differ from it only in length")
}

// gains reports whether a stream is that of a benchmark with a clear gain.
func (j *judge) gains(s *inputs.Stream) bool {
	base := j.timing(s)
	return s.Benchmark != "" && base.ok && base.ratio() <= clearGain
}

// benchmarkOf returns the benchmark that gains and has the first input of a stream among its own, or nil.
func (j *judge) benchmarkOf(s *inputs.Stream) *inputs.Stream {
	for _, other := range j.Streams {
		if slices.ContainsFunc(other.Laps, func(lap harness.Case) bool { return inputs.Digest(lap) == inputs.Digest(s.Laps[0]) }) && j.gains(other) {
			return other
		}
	}
	return nil
}

// onlyBenchmarks tries the least of changes. One that gives the input of another benchmark tells nothing, so that is changed in turn.
func (j *judge) onlyBenchmarks(s *inputs.Stream, seen map[*inputs.Stream]bool) string {
	const turns = 16
	seen[s] = true
	var nudged []neighbor
	for turn := range turns {
		near, field := s.Nudged(turn)
		switch other := j.benchmarkOf(near); {
		case other == nil || other == s:
			nudged = append(nudged, neighbor{near, field})
		case !seen[other] && j.onlyBenchmarks(other, seen) == "":
			return ""
		}
	}
	return j.onlyOwn(s, nudged, "differ from it in one character or number")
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

// servesOthers reports whether the gain holds for several other values that the code names, of which one is
// in no benchmark. Then it is a table of common values, and the benchmark's happens to be one.
func (j *judge) servesOthers(s *inputs.Stream) bool {
	const enough, most = 3, 40
	others := s.Named()
	served, unmeasured := 0, false
	for _, other := range others[:min(len(others), most)] {
		if t := j.time(other, 3); t.ok && t.ratio() <= clearGain && !lost(j.timing(s).ratio(), t.ratio()) {
			served, unmeasured = served+1, unmeasured || j.benchmarkOf(other) == nil
		}
	}
	return served >= enough && unmeasured
}
