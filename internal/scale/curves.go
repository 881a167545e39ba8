package scale

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/report"
)

const (
	// curveShare is the least share, at the largest size, for which a function gets a curve.
	curveShare = 0.05
	maxCurves  = 8
)

var units = map[report.Metric]string{report.CPU: report.UnitCPU, report.AllocSpace: report.UnitBytes}

// perOp returns what one operation costs in all. Time is that of the CPU, which a busy machine does not stretch as it does the clock's.
func (p *point) perOp(metric report.Metric) float64 {
	w := p.workload
	if metric == report.AllocSpace {
		return w.PerOp[report.UnitBytes]
	}
	return w.PerOp["ns/op"] / 1e9 * w.CPU.Seconds() / w.Wall.Seconds()
}

// share returns the part of a metric that the matching paths have, and the samples behind it.
func (p *point) share(metric report.Metric, match func(diagnose.Path) bool) (share, samples float64) {
	for _, path := range p.paths[metric] {
		if match(path) {
			share, samples = share+path.Share, samples+path.Samples
		}
	}
	return min(share, 1), samples
}

// costs returns the cost of the matching paths at each size, or of the whole benchmark if match is nil.
func (s *series) costs(metric report.Metric, match func(diagnose.Path) bool) []observation {
	const plenty = 1e6 // the whole is timed, not sampled
	var observations []observation
	for _, p := range s.points {
		share, samples := 1.0, 0.0
		if match != nil {
			share, samples = p.share(metric, match)
		} else if metric == report.CPU {
			samples = plenty
		}
		observations = append(observations, observation{p.size, share * p.perOp(metric), samples})
	}
	return observations
}

// counted fits a figure that is read from the counts of statements.
func (s *series) counted(read func(counts) float64) (report.Fit, bool) {
	var observations []observation
	for _, p := range s.points {
		observations = append(observations, observation{size: p.size, value: read(p.counts)})
	}
	return fitPower(observations)
}

// grows reports whether the size makes any difference to the benchmark.
func (s *series) grows() bool {
	const flat = 0.2
	time, _ := fitPower(s.costs(report.CPU, nil))
	return time.Exponent > flat || s.largest().counts.total() != s.points[0].counts.total()
}

func (s *series) scaling() report.Scaling {
	scaling := report.Scaling{Package: s.counter.Package.ImportPath, Name: s.name, Sizes: s.sizes(), Curves: []report.Curve{}}
	for _, metric := range []report.Metric{report.CPU, report.AllocSpace} {
		for _, function := range append([]string{""}, s.costlyFunctions(metric)...) {
			curve, costs := report.Curve{Function: function, Unit: units[metric]}, s.costs(metric, nil)
			if function != "" {
				costs = s.costs(metric, through(function))
			}
			for _, o := range costs {
				curve.Values = append(curve.Values, o.value)
			}
			var ok bool
			if curve.Fit, ok = fitPower(costs); ok {
				scaling.Curves = append(scaling.Curves, curve)
			}
		}
	}
	return scaling
}

func through(function string) func(diagnose.Path) bool {
	return func(path diagnose.Path) bool {
		return slices.ContainsFunc(path.Steps, func(step diagnose.Step) bool { return step.Function == function })
	}
}

func (s *series) costlyFunctions(metric report.Metric) []string {
	shares := map[string]float64{}
	for _, path := range s.largest().paths[metric] {
		for _, step := range path.Steps {
			if _, ok := shares[step.Function]; !ok {
				shares[step.Function], _ = s.largest().share(metric, through(step.Function))
			}
		}
	}
	maps.DeleteFunc(shares, func(_ string, share float64) bool { return share < curveShare })
	functions := slices.SortedFunc(maps.Keys(shares), func(a, b string) int { return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(a, b)) })
	return functions[:min(len(functions), maxCurves)]
}
