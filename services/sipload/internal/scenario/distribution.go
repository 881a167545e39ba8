package scenario

import (
	"math"
	"time"
)

// Distribution is a quantile function: given a uniform sample between 0 and 1, it
// returns a sample of its own.
type Distribution func(p float64) float64

func fixed(value float64) Distribution { return func(float64) float64 { return value } }

func (l *loader) distribution(e *element) Distribution {
	param := func(name string) float64 {
		l.required(e, name)
		return l.number(e, name, 0)
	}
	name, ok := e.attr("distribution")
	if !ok {
		name = l.impliedDistribution(e)
	}
	switch name {
	case "":
		return fixed(l.bounded(e, "milliseconds", float64(l.Pause)/float64(time.Millisecond), math.MaxFloat64))
	case "fixed":
		return fixed(param("value"))
	case "uniform":
		low, high := param("min"), param("max")
		return func(p float64) float64 { return low + p*(high-low) }
	case "normal":
		return normal(param("mean"), param("stdev"))
	case "lognormal":
		logarithm := normal(param("mean"), param("stdev"))
		return func(p float64) float64 { return math.Exp(logarithm(p)) }
	case "exponential":
		mean := param("mean")
		return func(p float64) float64 { return -mean * math.Log1p(-p) }
	case "weibull":
		scale, shape := param("lambda"), param("k")
		return func(p float64) float64 { return scale * math.Pow(-math.Log1p(-p), 1/shape) }
	case "pareto":
		shape, least := param("k"), param("x_m")
		return func(p float64) float64 { return least / math.Pow(1-p, 1/shape) }
	}
	l.fail(e.lineOf("distribution"), "the distribution %q is not supported; use fixed, uniform, normal, lognormal, exponential, weibull or pareto", name)
	return fixed(0)
}

// impliedDistribution reads the older forms, such as <pause min="1" max="9"/> and <pause normal="true" .../>.
func (l *loader) impliedDistribution(e *element) string {
	for _, name := range []string{"normal", "lognormal", "exponential", "weibull", "pareto", "gamma"} {
		if e.has(name) {
			return name
		}
	}
	if e.has("min") || e.has("max") {
		return "uniform"
	}
	return ""
}

func normal(mean, deviation float64) Distribution {
	return func(p float64) float64 { return mean + deviation*math.Sqrt2*math.Erfinv(2*p-1) }
}
