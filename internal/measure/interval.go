package measure

import (
	"math"
	"slices"
	"strings"

	"github.com/aclements/go-moremath/stats"

	"github.com/hone/hone/internal/report"
)

// An estimate is a mean with its standard error.
type estimate struct {
	mean, stderr float64
	freedom      float64 // degrees of freedom; zero when there is no telling the error
}

func estimateMean(xs []float64) estimate {
	n := float64(len(xs))
	if n < 2 {
		return estimate{mean: stats.Mean(xs)}
	}
	return estimate{stats.Mean(xs), stats.StdDev(xs) / math.Sqrt(n), n - 1}
}

// minus returns Welch's estimate of the difference of two independent means.
func (a estimate) minus(b estimate) estimate {
	diff := estimate{a.mean - b.mean, math.Hypot(a.stderr, b.stderr), min(a.freedom, b.freedom)}
	if diff.freedom > 0 && diff.stderr > 0 {
		diff.freedom = math.Pow(diff.stderr, 4) / (math.Pow(a.stderr, 4)/a.freedom + math.Pow(b.stderr, 4)/b.freedom)
	}
	return diff
}

// margin returns half the width of the interval that misses the truth with probability alpha.
func (a estimate) margin(alpha float64) float64 {
	switch {
	case a.freedom == 0:
		return math.Inf(1)
	case a.stderr == 0:
		return 0
	}
	return a.stderr * stats.InvCDF(stats.TDist{V: a.freedom})(1-alpha/2)
}

// A scale turns ratios into differences, and back.
type scale struct{ to, from func(float64) float64 }

// scaleFor picks logarithms, in which noise is symmetric. Figures that reach
// zero have none, and are taken as parts of their old mean, or of 1 if that is zero.
func scaleFor(before, after []float64) scale {
	if slices.Min(before) > 0 && slices.Min(after) > 0 {
		return scale{math.Log, math.Exp}
	}
	unit := math.Abs(stats.Mean(before))
	if unit == 0 {
		unit = 1
	}
	return scale{
		to:   func(x float64) float64 { return x / unit },
		from: func(d float64) float64 { return max(0, 1+d) },
	}
}

func (s scale) all(xs []float64) []float64 {
	scaled := make([]float64, len(xs))
	for i, x := range xs {
		scaled[i] = s.to(x)
	}
	return scaled
}

func median(xs []float64) float64 { return stats.Sample{Xs: xs}.Quantile(0.5) }

// A judge turns samples into a measurement.
type judge struct {
	threshold, alpha float64
	allowance        float64 // added to the margin of a time
	// foresee, if not zero, asks for the interval that this many blocks with the same spread would give.
	foresee float64
}

func (j judge) measurement(unit string, before, after []float64, s scale, diff estimate) report.Measurement {
	m := report.Measurement{Unit: unit, Before: median(before), After: median(after), BeforeSamples: before, AfterSamples: after, Ratio: tidy(s.from(diff.mean))}
	bound := func(alpha float64) {
		margin := diff.margin(alpha)
		if strings.HasSuffix(unit, report.UnitTime) {
			margin += j.allowance
		}
		m.Low, m.High = tidy(s.from(diff.mean-margin)), tidy(s.from(diff.mean+margin))
	}
	// A few blocks that agree by chance would otherwise pass a true change for none.
	alpha := max(j.alpha, sameAlpha*min(1, diff.freedom/spreadBlocks))
	if bound(alpha); m.Low >= 1-j.threshold && m.High <= 1+j.threshold {
		m.Outcome = report.Same
		return m
	}
	bound(j.alpha)
	switch down, up := directions(unit); {
	case m.High < 1 && m.Ratio < 1-j.threshold:
		m.Outcome = down
	case m.Low > 1 && m.Ratio > 1+j.threshold:
		m.Outcome = up
	default:
		m.Outcome = report.Inconclusive
	}
	return m
}

// tidy keeps a ratio finite, and drops the rounding error of the logarithms.
func tidy(ratio float64) float64 {
	const precision = 1e9
	return math.Round(min(ratio, report.Unbounded)*precision) / precision
}

// paired judges one unit over blocks of pairs. A block counts once, by its
// median pair: its runs share a layout, so they are not independent.
func (j judge) paired(unit string, blocks [][]Pair) (report.Measurement, bool) {
	var before, after []float64
	for _, pair := range slices.Concat(blocks...) {
		old, hasOld := pair[Before][unit]
		updated, hasNew := pair[After][unit]
		if !hasOld || !hasNew || !finite(old) || !finite(updated) {
			return report.Measurement{}, false
		}
		before, after = append(before, old), append(after, updated)
	}
	s := scaleFor(before, after)
	var medians []float64
	for _, block := range blocks {
		var diffs []float64
		for _, pair := range block {
			diffs = append(diffs, s.to(pair[After][unit])-s.to(pair[Before][unit]))
		}
		medians = append(medians, median(diffs))
	}
	diff := estimateMean(medians)
	if j.foresee > 0 {
		diff.stderr, diff.freedom = diff.stderr*math.Sqrt(float64(len(blocks))/j.foresee), j.foresee-1
	}
	return j.measurement(unit, before, after, s, diff), true
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// unpairedAlpha is the chance that any interval of such a comparison misses the truth. It looks only once.
const unpairedAlpha = 0.05

// Unpaired compares samples that were not taken in pairs, as one of several
// comparisons whose intervals must all hold together. Neither side may be empty.
func Unpaired(unit string, before, after []float64, threshold float64, comparisons int) report.Measurement {
	s := scaleFor(before, after)
	diff := estimateMean(s.all(after)).minus(estimateMean(s.all(before)))
	return judge{threshold: threshold, alpha: unpairedAlpha / float64(comparisons)}.measurement(unit, before, after, s, diff)
}
