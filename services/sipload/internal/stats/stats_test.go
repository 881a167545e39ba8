package stats

import (
	"math"
	"slices"
	"testing"
	"time"
)

func TestQuantilesAreWithinOnePercent(t *testing.T) {
	var h Histogram
	var samples []time.Duration
	for d := 100 * time.Microsecond; d < 10*time.Hour; d += d / 37 {
		samples = append(samples, d)
		h.Observe(d)
	}
	for q := 0.001; q < 1; q += 0.007 {
		want := samples[int(math.Ceil(q*float64(len(samples))))-1]
		if got := h.Quantile(q); (got - want).Abs() > want/100 {
			t.Errorf("quantile %.3f is %v, want %v", q, got, want)
		}
	}
}

func TestPeriods(t *testing.T) {
	shape := Shape{Steps: 1, Timers: 1, TimerRanges: []int{10, 20}}
	run, earlier := NewSet(shape), NewSet(shape)
	run.Timers[0].Observe(time.Second)
	run.Counters[Failed], run.Steps[0].Done = 1, 1
	earlier.Add(run)
	for _, ms := range []time.Duration{5, 10, 15} {
		run.Timers[0].Observe(ms * time.Millisecond)
	}
	run.Counters[Failed], run.Steps[0].Done = 3, 5

	period := run.Since(earlier)
	h := &period.Timers[0]
	if h.Mean() != 10*time.Millisecond || h.StdDev() != 5*time.Millisecond || !slices.Equal(h.Ranges, []int64{1, 2, 0}) {
		t.Errorf("mean %v, deviation %v, ranges %v", h.Mean(), h.StdDev(), h.Ranges)
	}
	if period.Counters[Failed] != 2 || period.Steps[0].Done != 4 {
		t.Errorf("%d failed, %d done", period.Counters[Failed], period.Steps[0].Done)
	}
}
