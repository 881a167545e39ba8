package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

// describeService adds what is known of the whole process: its requests, its memory, and its cost by label.
func (d *diagnosis) describeService(result *Result) {
	for _, w := range d.Workloads {
		result.Memory = cmp.Or(result.Memory, w.Memory)
		if result.Latency == nil && w.Latency != nil {
			result.Latency = new(*w.Latency)
		}
		for _, b := range w.Breakdowns {
			if len(d.Workloads) == 1 && record.Labeled(b.Kind) {
				result.Labels = append(result.Labels, labelCosts(b)...)
			}
		}
	}
	if result.Latency != nil && !d.Page {
		result.Latency.Histogram, result.Latency.Timeline = nil, nil
	}
	if v := result.Verdict; v.Bound == report.BoundIdle && len(result.Findings) > 0 && result.Findings[0].Metric == report.Tail {
		v.Summary = "The process uses little CPU: its slowest requests are slow because they wait."
	}
}

// labelCosts returns the weightiest values of each key. A key such as a request's ID has none that weighs.
func labelCosts(b *cost.Breakdown) (costs []report.LabelCost) {
	const least = 0.01
	column := b.MainColumn()
	total, shares := float64(b.Profile.Total(column)), map[[2]string]float64{}
	for labels, value := range b.ByLabels(column) {
		for key, text := range labels.All() {
			shares[[2]string{key, text}] += float64(value) / total
		}
	}
	for _, label := range slices.SortedFunc(maps.Keys(shares), func(a, b [2]string) int {
		return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(shares[b], shares[a]), cmp.Compare(a[1], b[1]))
	}) {
		if shares[label] >= least {
			costs = append(costs, report.LabelCost{Key: label[0], Value: label[1], Metric: b.Metric, Share: shares[label]})
		}
	}
	return costs
}
