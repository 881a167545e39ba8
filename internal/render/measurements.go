package render

import (
	"cmp"
	"slices"

	"github.com/hone/hone/internal/report"
)

var unitNames = map[string]string{
	report.UnitTime:   "time",
	report.UnitCPU:    "CPU time",
	report.UnitBytes:  "bytes allocated",
	report.UnitAllocs: "allocations",
	"user-sec/op":     "user CPU",
	"kernel-sec/op":   "kernel CPU",
	"switches/op":     "context switches",
	"peak-memory-B":   "peak memory",
	"peak-threads":    "peak threads",
}

func unitName(unit string) string { return cmp.Or(unitNames[unit], unit) }

var outcomeStyles = map[report.Outcome]style{report.Better: good, report.Worse: bad, report.Same: faint, report.Inconclusive: unsure}

// measurements has a heading for each workload, and a row for each of its figures.
func measurements(all []report.Measurement) table {
	t := table{head: []string{"", "before", "after", "change", "interval", ""}, align: "lrrrll"}
	for i, m := range all {
		if i == 0 || m.Name != all[i-1].Name || m.Package != all[i-1].Package {
			t.rows = append(t.rows, []span{symbol.of(workloadName(m, all))})
		}
		t.rows = append(t.rows, []span{
			plain.of(unitName(m.Unit)), plain.of(amount(m.Before, m.Unit)), plain.of(amount(m.After, m.Unit)),
			outcomeStyles[m.Outcome].of(movement(m)), faint.of(interval(m)), outcomeStyles[m.Outcome].of(string(m.Outcome)),
		})
	}
	return t
}

// workloadName has the package only where there are several.
func workloadName(m report.Measurement, all []report.Measurement) string {
	name := m.Name
	if slices.ContainsFunc(all, func(other report.Measurement) bool { return other.Package != m.Package }) {
		name += " in " + m.Package
	}
	if m.Generated {
		name += " (generated inputs)"
	}
	return name
}

func movement(m report.Measurement) string {
	if m.Before == 0 && m.After != 0 {
		return "from 0"
	}
	if m.Outcome == report.Inconclusive && m.Low < 1 && 1 < m.High {
		return "unclear" // a direction would be a guess
	}
	if factor, _ := report.SpeedFactor(m.Ratio); isTime(m) && factor != "1.00" {
		return report.Speed(m.Ratio)
	}
	return change(m.Ratio)
}

func interval(m report.Measurement) string {
	switch {
	case m.High >= report.Unbounded:
		return "too few samples"
	case m.Before == 0 || m.Low == m.High:
		return ""
	case isTime(m):
		return speedRange(m.Low, m.High)
	}
	return change(m.Low) + " to " + change(m.High)
}

func isTime(m report.Measurement) bool {
	return (m.Unit == report.UnitTime || m.Unit == report.UnitCPU) && m.After > 0
}

// speedRange spells the interval of a ratio of times, from its smaller factor to its larger.
func speedRange(low, high float64) string {
	from, fromDirection := report.SpeedFactor(low)
	to, toDirection := report.SpeedFactor(high)
	switch {
	case fromDirection != toDirection:
		return from + " " + fromDirection + " to " + to + " " + toDirection
	case high < 1:
		return to + " to " + from
	}
	return from + " to " + to
}
