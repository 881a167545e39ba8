package scale

import (
	"math"

	"github.com/aclements/go-moremath/stats"

	"github.com/hone/hone/internal/report"
)

// An observation is a cost at one size. Samples is the number behind it, or zero if it is exact.
type observation struct {
	size           int
	value, samples float64
}

// fitPower fits value = c·size^exponent, by weighted least squares on the
// logarithms. It fails with fewer than [MinSizes] costs above zero.
func fitPower(observations []observation) (report.Fit, bool) {
	// Noise is the relative error of a timing, beside that of sampling. Exact values get only a nominal one.
	const noise, nominal = 0.05, 0.002
	var xs, ys, weights []float64
	for _, o := range observations {
		if o.value <= 0 {
			continue
		}
		variance := nominal * nominal
		if o.samples > 0 {
			variance = noise*noise + 1/o.samples
		}
		xs, ys, weights = append(xs, math.Log(float64(o.size))), append(ys, math.Log(o.value)), append(weights, 1/variance)
	}
	if len(xs) < MinSizes {
		return report.Fit{}, false
	}
	meanX, meanY := stats.Sample{Xs: xs, Weights: weights}.Mean(), stats.Sample{Xs: ys, Weights: weights}.Mean()
	var sxx, sxy, residual float64
	for i, w := range weights {
		sxx += w * (xs[i] - meanX) * (xs[i] - meanX)
		sxy += w * (xs[i] - meanX) * (ys[i] - meanY)
	}
	slope := sxy / sxx
	for i, w := range weights {
		off := ys[i] - meanY - slope*(xs[i]-meanX)
		residual += w * off * off
	}
	// The interval is the wider of what sampling alone explains and what the scatter about the line suggests.
	freedom := float64(len(xs) - 2)
	margin := max(1.96*math.Sqrt(1/sxx), stats.InvCDF(stats.TDist{V: freedom})(0.975)*math.Sqrt(residual/freedom/sxx))
	return report.Fit{Exponent: round(slope), Low: round(slope - margin), High: round(slope + margin)}, true
}

func round(x float64) float64 { return math.Round(x*100)/100 + 0 }

// takeover returns the size at which a cost with the given exponent equals the
// rest, which is taken to be linear. It extends the curves from one size, where the cost has the given share.
func takeover(size int, share, exponent float64) float64 {
	n := float64(size) * math.Pow((1-share)/share, 1/(exponent-1))
	if n < 1 {
		return 1
	}
	// Two digits are all that it deserves.
	unit := math.Pow(10, max(math.Floor(math.Log10(n))-1, 0))
	return math.Round(n/unit) * unit
}
