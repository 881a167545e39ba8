package render

import (
	"math"
	"strings"

	"github.com/hone/hone/internal/report"
)

// totals compares the whole of each metric in two profiles. Below a total stand the
// findings in that metric and the remainder, so that the rows add up.
func totals(r *report.Report) table {
	t := table{head: []string{"", "before", "after", "difference", "change"}, align: "lrrrr"}
	for i, total := range r.Totals {
		if total.Workload != "" && (i == 0 || total.Workload != r.Totals[i-1].Workload) {
			t.rows = append(t.rows, []span{symbol.of(total.Workload)})
		}
		t.rows = append(t.rows, totalRow(strong.of(total.Metric.Name()), total))
		rest, listed := total, len(t.rows)
		for j, f := range r.Findings {
			if f.Shift != nil && f.Metric == total.Metric && f.Workload == total.Workload {
				name := plain.f("%d. %s", j+1, strings.TrimSpace(position(f.File, f.Line).text+" "+string(f.Cause)))
				t.rows = append(t.rows, totalRow(name, report.Total{Before: f.Before, After: f.After, Unit: total.Unit}))
				rest.Before, rest.After = rest.Before-f.Before, rest.After-f.After
			}
		}
		if len(t.rows) > listed {
			// What the subtractions leave below a billionth of the total is no cost.
			if grain := 1e-9 * max(total.Before, total.After); grain > 0 {
				rest.Before, rest.After = grain*math.Round(max(rest.Before, 0)/grain), grain*math.Round(max(rest.After, 0)/grain)
			}
			t.rows = append(t.rows, totalRow(faint.of("all the rest"), rest))
		}
	}
	return t
}

func totalRow(name span, t report.Total) []span {
	sign, moved := "+", ""
	if t.After < t.Before {
		sign = "-"
	}
	if t.Before > 0 {
		moved = change(t.After / t.Before)
	}
	return []span{
		name, plain.of(report.Amount(t.Before, t.Unit)), plain.of(report.Amount(t.After, t.Unit)),
		plain.of(sign + report.Amount(math.Abs(t.After-t.Before), t.Unit)), plain.of(moved),
	}
}
