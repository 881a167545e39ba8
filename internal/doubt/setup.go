package doubt

import (
	"fmt"
	"slices"
	"time"

	"github.com/hone/hone/internal/behavior/inputs"
)

// A set-up is paid for once, and an index that is built there may well cost many times what a list did. Its loss counts in three cases.
const (
	// It grows steeply: quadratic code takes a hundred times as long for ten times the input.
	steep         = 50
	indexPerValue = 300 * time.Nanosecond
	// It is as steeply more for another class of input, and more than a sort takes.
	sortPerValue = 2 * time.Microsecond
	// It is more than a start may take, and more than the loop gains in this many calls for each value.
	payback = 10
)

// slowerSetups does for the benchmarks' set-ups what slowerElsewhere does for their loops.
func slowerSetups(j *judge) map[string]string {
	messages := map[string]string{}
	for _, loop := range j.Streams {
		s := j.Setups[loop]
		if s == nil {
			continue
		}
		if _, tried := messages[s.Function.Name]; !tried {
			messages[s.Function.Name] = j.slowerSetup(loop, s)
		}
	}
	return messages
}

// setsUp reports whether a stream stands in for a function that benchmarks call only before their loops.
func (j *judge) setsUp(s *inputs.Stream) bool {
	return s.Benchmark == "" && slices.ContainsFunc(j.Streams, func(other *inputs.Stream) bool {
		return other.Benchmark != "" && other.SetupReaches(s.Function.Key)
	})
}

func (j *judge) slowerSetup(loop, s *inputs.Stream) string {
	j.touches[s.Function] = true // its objects must start empty
	last, largest, how := j.timing(s), s, ""
	if !last.ok {
		return ""
	}
	for factor := 10; mayGrow(s, inputs.Length, factor, last.time[0]); factor *= 10 {
		grown, words := s.Grown(inputs.Length, factor), fmt.Sprintf(growths[0].words, factor)
		if grown == nil {
			break
		}
		least := min(steeply(last, grown, indexPerValue), j.unpaid(loop, grown, factor))
		message, t := j.slower(s, grown, words, farSlower, least)
		if message != "" {
			return "in the set-up, " + message
		}
		if !t.ok {
			break
		}
		last, largest, how = t, grown, " and "+words
	}
	for _, class := range classes {
		if message, _ := j.slower(s, largest.As(class), class.Name+how, farSlower, steeply(last, largest, sortPerValue)); message != "" {
			return "in the set-up, " + message
		}
	}
	return ""
}

// steeply returns the loss on an input that is far beyond the new code's time on another.
func steeply(other timing, s *inputs.Stream, perValue time.Duration) time.Duration {
	return max(duration(steep*other.time[1]), time.Duration(s.Size())*perValue, leastFixedLoss)
}

// unpaid returns the loss in a grown set-up that a loop is not likely to win back. An index gains more the larger it is.
func (j *judge) unpaid(loop, grown *inputs.Stream, factor int) time.Duration {
	gain := 0.0
	for _, t := range []timing{j.timing(loop), j.time(loop.Grown(inputs.Collection, factor), 1)} {
		if t.ok {
			gain = max(gain, (t.time[0]-t.time[1])/float64(len(loop.Laps)))
		}
	}
	return startTime + time.Duration(grown.Size())*max(duration(payback*gain), sortPerValue)
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
