package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/report"
)

// An aside is a line whose cost is shown apart from the findings.
type aside struct {
	line     *cost.Line
	standing cost.Standing
}

var asides = map[cost.Standing]string{
	cost.Setup:    "set-up, outside the timed loop: the findings' shares leave it out",
	cost.TestCode: "code in a test file, or a library that it calls, which the timings include",
}

// setupFindings returns the largest costs of test files and of benchmarks' set-up. Their shares are of all that was recorded.
func (d *diagnosis) setupFindings() []report.Finding {
	const most, least = 3, 0.1
	best := map[aside]report.Finding{}
	for _, b := range d.Breakdowns() {
		if b.Weight == 0 || b.Metric != report.CPU && b.Metric != report.AllocObjects {
			continue
		}
		values, causes, whole := map[aside]float64{}, map[aside]report.Cause{}, 0.0
		for id, c := range b.Charges {
			whole += b.Amounts[id].Value
			if at := (aside{c.Line, c.Standing}); c.Line != nil && asides[c.Standing] != "" {
				values[at], causes[at] = values[at]+b.Amounts[id].Value, c.Cause
			}
		}
		for at, value := range values {
			if share := value / whole; share >= least && share > best[at].Share {
				f := report.Finding{Cause: causes[at], Metric: b.Metric, Share: share, Workload: b.Workload.Label(), Summary: asides[at.standing]}
				f.Place(d.Location(at.line, 0))
				best[at] = f
			}
		}
	}
	findings := slices.SortedFunc(maps.Values(best), func(a, b report.Finding) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return findings[:min(len(findings), most)]
}
