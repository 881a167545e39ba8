package measure

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
)

// Describe says in a few words what the measurements behind an outcome show.
func Describe(outcome report.Outcome, measurements []report.Measurement, threshold float64) string {
	var telling []Figures
	for _, figures := range Group(measurements) {
		if figures.Outcome(threshold) == outcome {
			telling = append(telling, figures)
		}
	}
	switch {
	case len(telling) == 0:
		return "its speed was not measured"
	case outcome == report.Same:
		return fmt.Sprintf("no change beyond %g%% in %s", 100*threshold, report.Count(len(telling), "workload"))
	case outcome == report.Inconclusive:
		return fmt.Sprintf("%s shows no clear change", telling[0][0].Name)
	}
	lead := slices.MaxFunc(telling, func(a, b Figures) int { return cmp.Compare(timeChange(a, outcome), timeChange(b, outcome)) })
	text := lead[0].Name + " " + effect(lead, outcome)
	if more := len(telling) - 1; more > 0 {
		text += fmt.Sprintf("; %s got %s too", report.Count(more, "other benchmark"), outcome)
	}
	return text
}

// timeChange returns by how much the time moved in the direction of outcome, if it did so clearly.
func timeChange(figures Figures, outcome report.Outcome) float64 {
	if m := figures.Unit(report.UnitTime); m.Outcome == outcome {
		return math.Abs(math.Log(m.Ratio))
	}
	return 0
}

// effect describes the figures that moved in the direction of outcome.
func effect(figures Figures, outcome report.Outcome) string {
	var parts []string
	if m := figures.Unit(report.UnitTime); m.Outcome == outcome {
		parts = append(parts, "is "+report.Speed(m.Ratio))
	} else if m := figures.Unit(report.UnitCPU); m.Outcome == outcome {
		parts = append(parts, "is "+report.Speed(m.Ratio)+" in CPU time")
	}
	if m := figures.Unit(report.UnitAllocs); m.Outcome == outcome {
		parts = append(parts, fmt.Sprintf("goes from %s to %s", report.Digits(math.Round(m.Before)), allocations(math.Round(m.After))))
	} else if m := figures.Unit(report.UnitBytes); m.Outcome == outcome {
		parts = append(parts, fmt.Sprintf("goes from %s to %s allocated", report.Amount(m.Before, "B"), report.Amount(m.After, "B")))
	} else if m := figures.Unit(unitPeak); m.Outcome == outcome && math.Abs(m.After-m.Before) >= leastPeak {
		parts = append(parts, fmt.Sprintf("goes from %s to %s of peak memory", report.Amount(m.Before, "B"), report.Amount(m.After, "B")))
	}
	return cmp.Or(strings.Join(parts, " and "), "got "+string(outcome))
}

func allocations(n float64) string {
	if n == 1 {
		return "1 allocation"
	}
	return report.Digits(n) + " allocations"
}
