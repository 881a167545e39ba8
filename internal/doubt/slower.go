package doubt

import (
	"fmt"
	"slices"
	"time"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
)

const (
	muchSlower = 3.0
	// farSlower is the margin for input that is further from the benchmark's: a thousand times larger, or nearly empty.
	farSlower = 10.0
	// A loss counts if it is this much in a call or, for nearly empty input, more than a large buffer costs.
	leastLoss      = time.Microsecond
	leastFixedLoss = 25 * time.Microsecond

	maxValues = 100000
	// tooSlowToGrow is the time beyond which ten times the input might take the old code past the limit.
	tooSlowToGrow = 15 * time.Millisecond
)

var growths = []struct {
	dimension inputs.Dimension
	words     string
}{
	{inputs.Length, "%d times as long"},
	{inputs.Collection, "used after a set-up %d times as large"},
	{inputs.Items, "made of items %d times as long"},
	{inputs.Numbers, "made of numbers %d times as large"},
}

var classes = []inputs.Class{inputs.Shuffled, inputs.Sorted, inputs.Reversed, inputs.NonASCII, inputs.Punctuated}

// slowerElsewhere finds larger or other ordinary input on which the new code takes several times as long as the old.
func slowerElsewhere(j *judge, s *inputs.Stream) string {
	if j.setsUp(s) || !j.timing(s).ok {
		return ""
	}
	longest := 1
	for _, g := range growths {
		message, factor := j.climb(s, g.dimension, g.words)
		if message != "" {
			return message
		}
		if g.dimension == inputs.Length {
			longest = factor
		}
	}
	for _, class := range classes {
		if message := j.slowerAs(s, class, longest); message != "" {
			return message
		}
	}
	for _, class := range []inputs.Class{inputs.Empty, inputs.Single} {
		if message, _ := j.slower(s, s.As(class), class.Name, farSlower, leastFixedLoss); message != "" {
			return message
		}
	}
	return ""
}

// slowerAs tries another class of input: at the stream's own size, at a larger one, and at larger ones still for as long as it loses.
func (j *judge) slowerAs(s *inputs.Stream, class inputs.Class, longest int) string {
	message, _ := j.slower(s, s.As(class), class.Name, muchSlower, leastLoss)
	// What order costs shows only in a list of some length.
	factor := longest
	for factor > 100 && !class.Orders || factor > 10 && factor*s.GrownSize(inputs.Length) > maxValues/4 {
		factor /= 10
	}
	for loses := factor > 1; message == "" && loses && factor <= longest; factor *= 10 {
		var t timing
		message, t = j.slower(s, s.Grown(inputs.Length, factor).As(class), fmt.Sprintf("%s and %d times as long", class.Name, factor), margin(factor), leastLoss)
		loses = t.ok && t.ratio() > clearGain
		// The old code may give up on odd input at once. So the loss must hold against usual input of this size too.
		if message != "" && !class.Orders {
			if usual := j.timing(s.Grown(inputs.Length, factor)); usual.ok && t.time[1] < margin(factor)*usual.time[0] {
				message = ""
			}
		}
	}
	return message
}

func margin(factor int) float64 {
	if factor > 100 {
		return farSlower
	}
	return muchSlower
}

// climb tries ever larger inputs, until they grow too large or too slow. It returns the largest factor that worked.
func (j *judge) climb(s *inputs.Stream, d inputs.Dimension, words string) (message string, reached int) {
	reached, last := 1, j.timing(s).time[0]/float64(len(s.Laps))
	for factor := 10; mayGrow(s, d, factor, last); factor *= 10 {
		message, t := j.slower(s, s.Grown(d, factor), fmt.Sprintf(words, factor), margin(factor), leastLoss)
		if message != "" || !t.ok {
			return message, reached
		}
		reached, last = factor, max(t.time[0], t.setup[0])
	}
	return "", reached
}

// mayGrow reports whether a factor is worth trying, given the old code's time at the one before.
func mayGrow(s *inputs.Stream, d inputs.Dimension, factor int, seconds float64) bool {
	return factor <= 1000 && factor*s.GrownSize(d) <= maxValues && seconds <= tooSlowToGrow.Seconds()
}

// slower compares the sides on another input, if the old code accepts that as it does the stream's own.
func (j *judge) slower(s, other *inputs.Stream, how string, margin float64, least time.Duration) (message string, t timing) {
	samples := 1
	message = j.confirmed(func() string {
		t, samples = j.time(other, samples), 4
		if t.ok = t.ok && (slices.Contains(j.timing(s).statuses, harness.Failed) || !slices.Contains(t.statuses, harness.Failed)); !t.ok {
			return ""
		}
		n := len(other.Laps)
		switch {
		case t.busy && t.time[1] >= farSlower*(t.time[0]+t.setup[0]):
			return fmt.Sprintf("does not finish in %s on input like %s, but %s, which took %s", spell(t.time[1]), like(s), how, spell(t.time[0]+t.setup[0]))
		case !t.busy && t.ratio() >= margin && t.time[1]-t.time[0] >= float64(n)*least.Seconds():
			return fmt.Sprintf("%s slower on input like %s, but %s (%s)", times(t.ratio()), like(s), how, versus(t.time, n))
		}
		return ""
	})
	return message, t
}

func like(s *inputs.Stream) string {
	if s.Benchmark == "" {
		return "that of " + s.Call()
	}
	return "that of " + s.Benchmark
}
