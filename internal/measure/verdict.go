package measure

import (
	"cmp"
	"math"
	"slices"

	"github.com/hone/hone/internal/report"
)

const (
	// leastBytes is the least change in B/op that counts. Less is set-up spread over the iterations.
	leastBytes = 8
	// leastPeak is the same for a process's peak memory, which moves with the size of its binary.
	leastPeak = 4 << 20
	// cpuBound is the share of its time that a run must spend computing for CPU time to stand for it.
	cpuBound = 0.5
)

// Figures are the measurements of one workload, one for each unit.
type Figures []report.Measurement

// Unit returns the measurement in a unit. It has no outcome if there is none.
func (f Figures) Unit(unit string) report.Measurement {
	if i := slices.IndexFunc(f, func(m report.Measurement) bool { return m.Unit == unit }); i >= 0 {
		return f[i]
	}
	return report.Measurement{}
}

// Outcome sums up the figures. Time decides; where it shows no change, memory does.
func (f Figures) Outcome(threshold float64) report.Outcome {
	time := f.time(threshold)
	if time == report.Better || time == report.Worse {
		return time
	}
	memory := f.memory()
	if memory == report.Better && time == report.Inconclusive && f.seemsSlower(threshold) {
		return report.Inconclusive
	}
	return cmp.Or(memory, time)
}

// time goes by the clock. CPU time, which a busy machine disturbs far less,
// decides where the clock cannot and does not point the other way.
func (f Figures) time(threshold float64) report.Outcome {
	wall, cpu := f.Unit(report.UnitTime), f.Unit(report.UnitCPU)
	switch {
	case wall.Outcome == report.Better || wall.Outcome == report.Worse:
		return wall.Outcome
	case cpu.Outcome == report.Better && wall.Ratio <= 1+threshold:
		return report.Better
	case cpu.Outcome == report.Worse && wall.Ratio >= 1-threshold:
		return report.Worse
	case wall.Outcome == report.Same:
		return report.Same
	case cpu.Outcome == report.Same && f.computes() && waitsAlike(wall, threshold):
		return report.Same
	}
	return report.Inconclusive
}

// waitsAlike reports whether the clock shows no more than the threshold, either over all runs or
// in each side's least disturbed one. Other work on the machine only ever adds time.
func waitsAlike(wall report.Measurement, threshold float64) bool {
	near := func(ratio float64) bool { return math.Abs(ratio-1) <= threshold }
	return near(wall.Ratio) || len(wall.BeforeSamples) > 0 && near(slices.Min(wall.AfterSamples)/slices.Min(wall.BeforeSamples))
}

// memory returns better or worse, or nothing.
func (f Figures) memory() report.Outcome {
	allocs, bytes := f.Unit(report.UnitAllocs), f.Unit(report.UnitBytes)
	if math.Abs(bytes.After-bytes.Before) < leastBytes {
		bytes.Outcome = report.Same
	}
	peak := f.Unit(unitPeak)
	if math.Abs(peak.After-peak.Before) < leastPeak {
		peak.Outcome = report.Same
	}
	for _, outcome := range []report.Outcome{report.Worse, report.Better} {
		if allocs.Outcome == outcome || bytes.Outcome == outcome || peak.Outcome == outcome {
			return outcome
		}
	}
	return ""
}

// computes reports whether the workload mostly computes, in its least disturbed run.
func (f Figures) computes() bool {
	wall, cpu := f.Unit(report.UnitTime), f.Unit(report.UnitCPU)
	return len(cpu.AfterSamples) > 0 && len(wall.AfterSamples) > 0 && cpu.After >= cpuBound*slices.Min(wall.AfterSamples)
}

// Time returns the wall time if that shows a change, and otherwise the measurement of time that noise disturbs least.
func (f Figures) Time() report.Measurement {
	if wall := f.Unit(report.UnitTime); wall.Outcome == report.Better || wall.Outcome == report.Worse {
		return wall
	}
	return f.steadiest()
}

// steadiest returns the measurement of time that noise disturbs least.
func (f Figures) steadiest() report.Measurement {
	if f.computes() {
		return f.Unit(report.UnitCPU)
	}
	return f.Unit(report.UnitTime)
}

func (f Figures) seemsSlower(threshold float64) bool { return f.steadiest().Ratio > 1+threshold }

// clear reports whether the figures answer what was asked.
func (f Figures) clear(opts Options) bool {
	return f.time(opts.Threshold) != report.Inconclusive ||
		opts.Quick && f.memory() == report.Better && f.steadiest().High <= 1+opts.Threshold ||
		opts.Rough && f.lighter()
}

// lighter reports whether less is allocated, with no sign of a cost in time.
func (f Figures) lighter() bool { return f.memory() == report.Better && f.steadiest().Ratio <= 1 }

// narrow reports whether the ratio of times is known to within about a tenth.
func (f Figures) narrow() bool {
	wall := f.Unit(report.UnitTime)
	return wall.High <= 1.2*wall.Low
}

// Overall sums up the outcomes of several workloads: one loss outweighs any gain.
func Overall(outcomes []report.Outcome) report.Outcome {
	for _, outcome := range []report.Outcome{report.Worse, report.Better, report.Inconclusive, report.Same} {
		if slices.Contains(outcomes, outcome) {
			return outcome
		}
	}
	return report.Unmeasured
}

// SortUnits puts units in the order that reports show them.
func SortUnits(units []string) {
	first := []string{report.UnitTime, report.UnitCPU, report.UnitBytes, report.UnitAllocs}
	rank := func(unit string) int {
		if i := slices.Index(first, unit); i >= 0 {
			return i
		}
		return len(first)
	}
	slices.SortFunc(units, func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
}
