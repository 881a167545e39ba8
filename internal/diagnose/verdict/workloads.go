package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/report"
)

// Of judges a program, and may add warnings to it. Workloads with different limits get a verdict each, as their mean would be true of none.
func Of(p *cost.Program) *report.Verdict {
	var each []report.WorkloadVerdict
	var bounds []report.Bound
	sharing := map[report.Bound][]*cost.Workload{}
	// A benchmark of a peer, or of nothing, says nothing about the program.
	telling := slices.DeleteFunc(slices.Clone(p.Workloads), runsOnlyTestCode)
	if len(telling) == 0 {
		telling = p.Workloads
	}
	for _, w := range p.Workloads {
		v := judge{[]*cost.Workload{w}, func(string, string, ...any) {}}.verdict()
		each = append(each, report.WorkloadVerdict{Workload: w.Name, Bound: v.Bound, Summary: v.Summary, Breakdown: v.Breakdown})
		if !slices.Contains(telling, w) {
			continue
		}
		if sharing[v.Bound] == nil && v.Bound != report.BoundUnknown {
			bounds = append(bounds, v.Bound)
		}
		sharing[v.Bound] = append(sharing[v.Bound], w)
	}
	if len(bounds) < 2 {
		return judge{telling, p.Warnf}.verdict()
	}
	slices.SortStableFunc(bounds, func(a, b report.Bound) int { return len(sharing[b]) - len(sharing[a]) })
	var sentences []string
	for _, bound := range bounds {
		var names []string
		for _, w := range sharing[bound] {
			names = append(names, w.Name)
		}
		sentences = append(sentences, report.Some(names)+": "+judge{sharing[bound], p.Warnf}.verdict().Summary)
	}
	return &report.Verdict{Bound: bounds[0], Summary: strings.Join(sentences, " "), Workloads: each}
}

func runsOnlyTestCode(w *cost.Workload) bool {
	cpu := w.Sampled()
	return cpu != nil && w.IsBenchmark() && cpu.Share(cpu.Sum(cost.Charge.Counts)) < cost.HotShare
}

// AddCeiling says what the findings could gain, given their part of each workload's CPU time.
func AddCeiling(v *report.Verdict, p *cost.Program, parts map[*cost.Workload]float64) {
	var all []float64
	for i, w := range p.Workloads {
		if w.Sampled() == nil || runsOnlyTestCode(w) {
			continue
		}
		if all = append(all, min(parts[w], 1)); v.Workloads != nil {
			v.Workloads[i].Ceiling = min(parts[w], 1)
		}
	}
	waits := v.Bound == report.BoundIdle || v.Bound == report.BoundContention // and so can gain more than CPU time
	if len(all) == 0 || slices.Max(all) == 0 || waits && v.Workloads == nil {
		return
	}
	v.Ceiling = slices.Max(all)
	saving := report.Percent(v.Ceiling) + " of the CPU time"
	if least := report.Percent(slices.Min(all)); slices.Min(all) < cost.HotShare {
		saving += ", and next to nothing in some workloads"
	} else if least != report.Percent(v.Ceiling) {
		saving = fmt.Sprintf("%s to %s, by workload", least, saving)
	}
	v.Summary += " Mending the findings below would save at most about " + strings.ReplaceAll(saving, ">", "") + "."
}
