package bisect

import (
	"context"
	"math"
	"slices"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
)

// An effort says how well to compare two commits.
type effort int

// The estimates steer the search. The proofs decide, in layouts that no lesser effort has used,
// so that the luck which made a commit a suspect is no part of the evidence against it.
const (
	glance effort = iota
	look
	stare
	proof
	secondProof
)

// layouts is how many an estimate takes.
var layouts = [...]int{glance: 1, look: 2, stare: 5}

// shifted is a subject that counts its layouts from another number.
type shifted struct {
	measure.Subject
	first int
}

func (s shifted) Prepare(ctx context.Context, layout int) error {
	return s.Subject.Prepare(ctx, s.first+layout)
}

// A reading is the comparison of two commits.
type reading struct {
	// Costs are time, and bytes and allocations if they are counted. The same code has none.
	Costs []report.Measurement
	// Edited says that no version of the benchmark builds at both, so that there are no costs to compare.
	Edited bool
}

// read compares the two sides of a subject. A run that fails gives a [*measure.Failure].
func read(ctx context.Context, subject measure.Subject, e effort, threshold float64) (reading, error) {
	if e < proof {
		figures, err := measure.Estimate(ctx, subject, layouts[e], threshold)
		return reading{Costs: figures.Costs(threshold)}, err
	}
	subject = shifted{subject, 100 * int(e-stare)}
	results, err := measure.Compare(ctx, []measure.Subject{subject}, measure.Options{Threshold: threshold, Quick: e == proof})
	if err != nil {
		return reading{}, err
	}
	if failure := results[0].Failure; failure != nil {
		return reading{}, failure
	}
	return reading{Costs: results[0].Figures.Costs(threshold)}, nil
}

// lead is the size, in thresholds, from which an estimate is followed.
const lead = 0.75

// A ruler measures changes in thresholds.
type ruler struct{ threshold float64 }

// size returns how many thresholds a ratio lies from 1.
func (r ruler) size(ratio float64) float64 { return math.Abs(ratio-1) / r.threshold }

// exceeds reports whether some cost seems to have moved by more than so many thresholds.
func (r ruler) exceeds(costs []report.Measurement, thresholds float64) bool {
	return slices.ContainsFunc(costs, func(m report.Measurement) bool { return r.size(m.Ratio) > thresholds })
}

// plain reports whether an estimate leaves little doubt of which way to go. It may be bold in
// calling a span flat, and bolder after a second estimate, since the span's stretch is measured too.
func (r ruler) plain(costs []report.Measurement, e effort) bool {
	flat, near, wide := true, 0.6, 2.5
	if e > glance {
		near, wide = lead, 4
	}
	for _, m := range costs {
		size, far := r.size(m.Ratio), max(r.size(m.Low), r.size(m.High))
		excludesNone := m.Low > 1 || m.High < 1
		if size > 1 && excludesNone && min(r.size(m.Low), r.size(m.High)) > 0.4 {
			return true
		}
		flat = flat && (far < 1 || size < near && far < wide)
	}
	return flat
}

// borderline reports whether a proof has a cost beyond the threshold that it did not establish, or only just.
func (r ruler) borderline(costs []report.Measurement) bool {
	return slices.ContainsFunc(costs, func(m report.Measurement) bool {
		size := r.size(m.Ratio)
		return size > 1 && (!established(m) || size < 2 && m.Low != m.High)
	})
}

func established(m report.Measurement) bool {
	return m.Outcome == report.Better || m.Outcome == report.Worse
}

func movement(m report.Measurement) report.Movement {
	unit, cpu := m.Unit, m.Unit == report.UnitCPU
	if cpu {
		unit = report.UnitTime
	}
	return report.Movement{
		Package: m.Package, Benchmark: m.Name, Unit: unit, CPUTime: cpu,
		Before: m.Before, After: m.After, Ratio: m.Ratio, Low: m.Low, High: m.High,
	}
}
