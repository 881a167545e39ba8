package diagnose

import (
	"context"
	"fmt"

	"github.com/hone/hone/internal/diagnose/cause"
	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// A Path is the user's part of a stack, with its cost.
type Path struct {
	Steps  []Step         // innermost first, without test files
	Callee profile.Symbol // the library or runtime function that the first step calls, if any
	// Share is of the metric's total. Samples is zero where every event was counted.
	Share, Samples float64
}

// A Step is one of the user's lines on a [Path].
type Step struct {
	report.Location
	Package string
	Syntax  *source.File // nil if the source is not at hand
}

// Paths returns the timed stacks of each of a recording's workloads, by metric.
func Paths(ctx context.Context, v *variant.Variant, recording *record.Recording) (map[*record.Workload]map[report.Metric][]Path, error) {
	d, err := cause.NewFinder(ctx, v, recording, "")
	if err != nil {
		return nil, err
	}
	all := map[*record.Workload]map[report.Metric][]Path{}
	for _, w := range d.Workloads {
		all[w.Workload] = map[report.Metric][]Path{}
		for _, b := range w.Breakdowns {
			all[w.Workload][b.Metric] = pathsOf(d.Program, b)
		}
	}
	return all, nil
}

func pathsOf(d *cost.Program, b *cost.Breakdown) []Path {
	var paths []Path
	index := map[string]int{}
	for sample, amount := range b.Samples() {
		if !b.ChargeOf(sample).Counts() {
			continue
		}
		hops := b.Hops(sample, nil)
		key := fmt.Sprint(hops)
		i, ok := index[key]
		if !ok {
			i, index[key], paths = len(paths), len(paths), append(paths, pathOf(d, hops))
		}
		paths[i].Share += b.Share(amount.Value)
		paths[i].Samples += amount.Events
	}
	return paths
}

func pathOf(d *cost.Program, hops []cost.Hop) Path {
	var p Path
	if callee := hops[0].Callee; callee != nil {
		p.Callee = callee.Symbol
	}
	for _, h := range hops {
		if h.Line.Func.Test {
			break
		}
		p.Steps = append(p.Steps, Step{d.Location(h.Line, 0), d.Resolver.Package(h.Line.Func.Recorded), d.Locate(h.Line).File})
	}
	return p
}
