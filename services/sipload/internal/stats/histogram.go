package stats

import (
	"math"
	"math/bits"
	"time"
)

// Buckets are a microsecond wide at first, and then 64 to each doubling, up to 38 hours.
const (
	subBits    = 6
	numBuckets = 32 << subBits
)

// Histogram is a distribution of durations. Its quantiles are within 1% of the truth.
type Histogram struct {
	Count int64
	// Min and Max are exact. In a period they are those of the whole run.
	Min, Max time.Duration
	// Bounds are the edges of a repartition, in milliseconds. Ranges[i] counts the samples
	// below Bounds[i] and in no earlier range; the last of Ranges counts the rest.
	Bounds []int
	Ranges []int64

	sum, squares float64 // in seconds
	buckets      [numBuckets]int64
}

func newHistogram(bounds []int) Histogram {
	if len(bounds) == 0 {
		return Histogram{}
	}
	return Histogram{Bounds: bounds, Ranges: make([]int64, len(bounds)+1)}
}

// Observe adds a sample.
func (h *Histogram) Observe(d time.Duration) {
	d = max(d, 0)
	if h.Count == 0 || d < h.Min {
		h.Min = d
	}
	h.Max = max(h.Max, d)
	h.Count++
	s := d.Seconds()
	h.sum += s
	h.squares += s * s
	micros := uint64(d.Microseconds())
	shift := max(0, bits.Len64(micros)-subBits-1)
	h.buckets[min(shift<<subBits+int(micros>>shift), numBuckets-1)]++
	if h.Ranges == nil {
		return
	}
	i := 0
	for i < len(h.Bounds) && d.Milliseconds() >= int64(h.Bounds[i]) {
		i++
	}
	h.Ranges[i]++
}

func (h *Histogram) combine(other *Histogram, sign int64) {
	if other.Count == 0 {
		return
	}
	if h.Count == 0 || other.Min < h.Min {
		h.Min = other.Min
	}
	h.Max = max(h.Max, other.Max)
	h.Count += sign * other.Count
	h.sum += float64(sign) * other.sum
	h.squares += float64(sign) * other.squares
	addScaled(h.buckets[:], other.buckets[:], sign)
	addScaled(h.Ranges, other.Ranges, sign)
}

func seconds(s float64) time.Duration { return time.Duration(math.Round(s * float64(time.Second))) }

// Sum returns the total of the samples.
func (h *Histogram) Sum() time.Duration { return seconds(h.sum) }

// Mean returns the average, or 0 without samples.
func (h *Histogram) Mean() time.Duration {
	if h.Count == 0 {
		return 0
	}
	return seconds(h.sum / float64(h.Count))
}

// StdDev returns the sample standard deviation, or 0 with fewer than two samples.
func (h *Histogram) StdDev() time.Duration {
	if h.Count < 2 {
		return 0
	}
	n := float64(h.Count)
	return seconds(math.Sqrt(max(0, h.squares-h.sum*h.sum/n) / (n - 1)))
}

// Quantile returns the duration that the share q of the samples does not exceed.
func (h *Histogram) Quantile(q float64) time.Duration {
	rank := max(1, int64(math.Ceil(q*float64(h.Count))))
	for i, n := range h.buckets[:] {
		if rank -= n; rank > 0 {
			continue
		}
		shift := max(0, i>>subBits-1)
		low := time.Duration(i-shift<<subBits) << shift * time.Microsecond
		return min(max(low+time.Microsecond<<shift/2, h.Min), h.Max)
	}
	return 0
}
