package bisect

import (
	"context"
	"slices"
	"time"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// explainTime bounds the profiling of a patch's slowdowns, which only adds detail to its verdict.
const explainTime = 2 * time.Minute

// ExplainSlowdowns adds a finding to r for each line at which a patch made one of these benchmarks worse.
func ExplainSlowdowns(ctx context.Context, r *report.Report, old, updated *variant.Variant, slower []measure.Figures, options Options) {
	ctx, cancel := context.WithTimeout(ctx, explainTime)
	defer cancel()
	for i, figures := range slower {
		costs := figures.Costs(options.Threshold)
		worse := slices.IndexFunc(costs, func(m report.Measurement) bool { return m.Outcome == report.Worse })
		if worse < 0 || costs[worse].Generated {
			continue
		}
		m := movement(costs[worse])
		options.Progress.Step("profiling "+m.Benchmark, i, len(slower))
		found, err := explainPatch(ctx, old, updated, m, options)
		if err != nil {
			r.Warnings = append(r.Warnings, report.Warningf("no-profile", "the line that slows %s is unknown, because %v", m.Benchmark, err))
		}
		if ctx.Err() != nil {
			return
		}
		if found.Function == "" {
			continue
		}
		r.Findings = append(r.Findings, report.Finding{
			Cause: report.Compute, Function: found.Function, File: found.File, Line: found.Line, Source: found.Source, Workload: m.Benchmark,
			Metric: report.CPU, Share: found.Share,
			Summary: measure.Describe(report.Worse, figures, options.Threshold) + ", and the cost grew most at this line",
		})
		if metric, ok := map[string]report.Metric{report.UnitBytes: report.AllocSpace, report.UnitAllocs: report.AllocObjects}[m.Unit]; ok {
			f := &r.Findings[len(r.Findings)-1]
			f.Cause, f.Metric = report.Allocation, metric
		}
	}
}

// explainPatch profiles both sides under the new benchmark, as the prover measured them.
func explainPatch(ctx context.Context, old, updated *variant.Variant, m report.Movement, options Options) (cause, error) {
	g, err := updated.Go()
	if err != nil {
		return cause{}, err
	}
	pkgs, err := g.List(ctx, "-find", m.Package)
	if err != nil {
		return cause{}, err
	}
	w := Workload{Package: m.Package, Dir: pkgs[0].Dir, Name: m.Benchmark, Selection: options.Selection}
	underNew, err := (&harness{Variant: updated, dir: w.Dir}).over(old)
	if err != nil {
		return cause{}, err
	}
	found, err := (&explainer{Old: underNew, New: updated, Workload: w}).explain(ctx, m)
	if workload.IsBuildFailure(err) {
		return (&explainer{Old: old, New: updated, Workload: w}).explain(ctx, m)
	}
	return found, err
}
