package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hone/hone/internal/report"
)

// An aside is a line whose cost is shown apart from the findings.
type aside struct {
	line     *line
	standing standing
}

// setupFindings returns the largest costs of test files and of benchmarks' set-up. Their shares are of all that was recorded.
func (d *diagnosis) setupFindings() []report.Finding {
	const most, least = 3, 0.1
	best := map[aside]report.Finding{}
	for _, g := range d.gauges() {
		if g.weight == 0 || g.metric != report.CPU && g.metric != report.AllocObjects {
			continue
		}
		values, causes, whole := map[aside]float64{}, map[aside]report.Cause{}, 0.0
		for id, c := range g.charges {
			whole += g.amounts[id].value
			if at := (aside{c.line, c.standing}); c.line != nil && (c.standing == setup || c.standing == testCode) {
				values[at], causes[at] = values[at]+g.amounts[id].value, c.use.cause
			}
		}
		for at, value := range values {
			if share := value / whole; share >= least && share > best[at].Share {
				f := report.Finding{Cause: causes[at], Metric: g.metric, Share: share, Workload: g.run.label(), Summary: at.describe()}
				d.place(&f, at.line, 0)
				best[at] = f
			}
		}
	}
	findings := slices.SortedFunc(maps.Values(best), func(a, b report.Finding) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return findings[:min(len(findings), most)]
}

func (a aside) describe() string {
	if a.standing == setup {
		return "set-up, outside the timed loop: the findings' shares leave it out"
	}
	return "code in a test file, which the timings include"
}
