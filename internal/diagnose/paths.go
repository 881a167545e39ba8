package diagnose

import (
	"context"
	"fmt"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// A Path is the user's part of a stack, with its cost in one iteration of a benchmark.
type Path struct {
	Steps  []Step         // innermost first, without test files
	Callee profile.Symbol // the library or runtime function that the first step calls, if any
	// Share is of the metric's total. Samples is zero where every event was counted.
	Share, PerOp, Samples float64
}

// A Step is one of the user's lines on a [Path].
type Step struct {
	report.Location
	Package string
	Syntax  *source.File // nil if the source is not at hand
}

// Paths returns the timed stacks of each of a recording's workloads, by metric.
func Paths(ctx context.Context, v *variant.Variant, recording *record.Recording) (map[*record.Workload]map[report.Metric][]Path, error) {
	d, err := begin(ctx, v, recording, Options{})
	if err != nil {
		return nil, err
	}
	all := map[*record.Workload]map[report.Metric][]Path{}
	for _, r := range d.runs {
		all[r.Workload] = map[report.Metric][]Path{}
		for _, g := range r.gauges {
			all[r.Workload][g.metric] = d.paths(g)
		}
	}
	return all, nil
}

func (d *diagnosis) paths(g *gauge) []Path {
	var paths []Path
	index := map[string]int{}
	events := g.eventCounter()
	for sample := range g.Len() {
		value := g.value(sample)
		if value <= 0 || !g.counts(sample) {
			continue
		}
		hops := g.hops(sample, nil)
		key := fmt.Sprint(hops)
		i, ok := index[key]
		if !ok {
			i, index[key], paths = len(paths), len(paths), append(paths, d.pathOf(hops))
		}
		paths[i].Share += g.share(value)
		paths[i].PerOp += g.perOp(value)
		paths[i].Samples += events(sample, value)
	}
	return paths
}

func (d *diagnosis) pathOf(hops []hop) Path {
	var p Path
	if callee := hops[0].callee; callee != nil {
		p.Callee = callee.symbol
	}
	for _, h := range hops {
		if h.line.fn.test {
			break
		}
		p.Steps = append(p.Steps, Step{d.location(h.line, 0, "", 0), d.resolver.Package(h.line.fn.recorded), d.locate(h.line).File})
	}
	return p
}
