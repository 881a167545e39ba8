package compare

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

const (
	maxShifts = 20
	// leastShift is the part of a metric's total by which a line must change to be listed.
	leastShift = 0.01
	// sigmas keeps sampling noise out of a list that is drawn from hundreds of lines.
	sigmas = 3
	// fewSamples leaves all but the largest changes within the noise.
	fewSamples = 100
)

// Profiles compares two recordings.
type Profiles struct {
	// Counts are the operations done during each recording. Without them, costs are per second.
	Counts [2]float64
	// Threshold is the least change of a line's cost that counts, as a fraction of it.
	Threshold float64
	// Page asks for the differential flame graphs of the HTML page.
	Page bool
}

// Compare says which lines grew and shrank, and for what cause. The source, if v has it, is the new side's.
func (p Profiles) Compare(ctx context.Context, v *variant.Variant, old, updated *record.Recording) (*report.Report, error) {
	var accounts [2][]diagnose.Account
	for side, recording := range []*record.Recording{old, updated} {
		var err error
		if accounts[side], err = diagnose.Attribute(ctx, v, recording); err != nil {
			return nil, err
		}
	}
	pairs, unpaired := pairAccounts(accounts)
	if len(pairs) == 0 {
		return nil, report.Errorf("incomparable", "the two have nothing in common, as one has %s and the other %s: compare profiles of the same kind and workload",
			contents(accounts[0]), contents(accounts[1]))
	}
	r := &report.Report{Findings: []report.Finding{}}
	warn := func(code, format string, args ...any) {
		if w := report.Warningf(code, format, args...); !slices.Contains(r.Warnings, w) {
			r.Warnings = append(r.Warnings, w)
		}
	}
	if len(unpaired) > 0 {
		warn("one-sided", "only one side has %s", contents(unpaired))
	}
	var shifts []shift
	for _, pair := range pairs {
		p.normalize(pair, warn)
		if n := min(pair.sides[0].Samples, pair.sides[1].Samples); pair.metric() == report.CPU && n < fewSamples {
			warn("few-samples", "a CPU profile has fewer than %d samples, so only large changes can be told from chance: record for longer", fewSamples)
		}
		r.Totals = append(r.Totals, report.Total{Workload: pair.workload(), Metric: pair.metric(), Unit: pair.unit, Before: pair.total(0), After: pair.total(1)})
		shifts = append(shifts, p.shifts(pair)...)
		if p.Page && len(r.Flames) < maxFlames && pair.total(0)+pair.total(1) > 0 {
			r.Flames = append(r.Flames, pair.flame())
		}
	}
	r.Findings = append(r.Findings, findings(shifts)...)
	return r, nil
}

// An accountPair is one metric of one workload, on both sides.
type accountPair struct {
	sides [2]diagnose.Account
	scale [2]float64 // brings each side's values to unit
	unit  string
}

func (a *accountPair) metric() report.Metric  { return a.sides[1].Metric }
func (a *accountPair) total(side int) float64 { return a.sides[side].Total * a.scale[side] }
func (a *accountPair) workload() string       { return benchmarkName(a.sides[1].Workload) }

func benchmarkName(w *record.Workload) string {
	if w.Origin == record.FromBenchmark {
		return w.Name
	}
	return ""
}

func sameWorkload(a, b *record.Workload) bool {
	return benchmarkName(a) == benchmarkName(b) && (a.Package == b.Package || a.Package == "" || b.Package == "")
}

func pairAccounts(accounts [2][]diagnose.Account) (pairs []*accountPair, unpaired []diagnose.Account) {
	// A lone workload on each side is meant to be compared, whatever it is called.
	lone := !slices.ContainsFunc(accounts[:], func(side []diagnose.Account) bool {
		return len(side) > 0 && side[0].Workload != side[len(side)-1].Workload
	})
	left := [2][]diagnose.Account{slices.Clone(accounts[0]), slices.Clone(accounts[1])}
	for _, side := range []int{1, 0} {
		for _, a := range left[side] {
			pair := new(accountPair)
			pair.sides[side] = a
			alike := func(b diagnose.Account) bool { return lone || sameWorkload(a.Workload, b.Workload) }
			if i := slices.IndexFunc(left[1-side], func(b diagnose.Account) bool { return alike(b) && a.Metric == b.Metric }); i >= 0 {
				pair.sides[1-side] = left[1-side][i]
				left[1-side] = slices.Delete(left[1-side], i, i+1)
			} else if i := slices.IndexFunc(accounts[1-side], alike); i >= 0 && absentMeansNone(accounts[1-side][i].Workload, a.Metric) {
				pair.sides[1-side] = diagnose.Account{Workload: accounts[1-side][i].Workload, Metric: a.Metric, Unit: a.Unit}
			} else {
				unpaired = append(unpaired, a)
				continue
			}
			pairs = append(pairs, pair)
		}
		left[side] = nil
	}
	return pairs, unpaired
}

// absentMeansNone reports whether a metric would have been recorded, had there been any of it.
func absentMeansNone(w *record.Workload, metric report.Metric) bool {
	return w.Origin == record.FromBenchmark && slices.Contains([]report.Metric{report.AllocObjects, report.AllocSpace, report.Mutex, report.Block}, metric)
}

func contents(accounts []diagnose.Account) string {
	var names []string
	for _, a := range accounts {
		if name := strings.TrimSpace(benchmarkName(a.Workload) + " " + string(a.Metric)); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return cmp.Or(report.Some(names), "nothing that hone can compare")
}

// normalize chooses what to divide the two sides by.
func (p Profiles) normalize(pair *accountPair, warn func(code, format string, args ...any)) {
	both := func(holds func(diagnose.Account) bool) bool { return holds(pair.sides[0]) && holds(pair.sides[1]) }
	from := func(origin record.Origin) bool {
		return both(func(a diagnose.Account) bool { return a.Workload.Origin == origin })
	}
	per, divisor := "", func(int, diagnose.Account) float64 { return 1 }
	switch metric := pair.metric(); {
	case metric == report.InuseSpace || metric == report.Goroutines: // levels, which time does not add to
		divisor = func(_ int, a diagnose.Account) float64 { return float64(max(a.Workload.Instances, 1)) }
	case p.Counts[0] > 0:
		per, divisor = "/op", func(side int, a diagnose.Account) float64 { return p.Counts[side] * tracedPart(a) }
	case from(record.FromBenchmark):
		per, divisor = "/op", func(_ int, a diagnose.Account) float64 { return operations(a) }
		warn("single-run", "each side's times are from one run under the profiler: they show where cost moved, and 'hone prove' says by how much")
	case from(record.FromProgram):
		per, divisor = "/run", func(_ int, a diagnose.Account) float64 { return tracedPart(a) }
	case both(func(a diagnose.Account) bool { return a.Seconds > 0 }):
		per, divisor = "/s", func(_ int, a diagnose.Account) float64 { return a.Seconds }
	default:
		warn("no-duration", "a profile does not say how long it covers, so totals are compared as they are: give the work behind each with -counts OLD,NEW")
	}
	pair.unit = pair.sides[1].Unit + per
	for side, a := range pair.sides {
		if d := divisor(side, a); d > 0 && !math.IsInf(d, 0) {
			pair.scale[side] = 1 / d
		}
	}
}

// tracedPart returns the part of a recording that an account covers: an execution trace is much shorter than the rest.
func tracedPart(a diagnose.Account) float64 {
	if cpu := a.Workload.Profile(profile.CPU); a.Metric == report.Wall && a.Workload.Profile(profile.Wall) == nil && cpu != nil && cpu.Duration > 0 {
		return a.Seconds / cpu.Duration.Seconds()
	}
	return 1
}

// operations returns the number of a benchmark's iterations that an account's total stands for.
func operations(a diagnose.Account) float64 {
	w := a.Workload
	switch a.Metric {
	case report.CPU:
		return a.Total / (w.PerOp["ns/op"] / 1e9)
	case report.Wall:
		return float64(w.TraceIterations)
	case report.AllocObjects:
		return cmp.Or(float64(w.HeapIterations), a.Total/w.PerOp["allocs/op"])
	case report.AllocSpace:
		return cmp.Or(float64(w.HeapIterations), a.Total/w.PerOp["B/op"])
	}
	return float64(w.Iterations)
}

// A shift is the change of one line in one metric.
type shift struct {
	*accountPair
	lines         linePair
	before, after float64
}

func (p Profiles) shifts(pair *accountPair) []shift {
	threshold := p.Threshold
	if pair.sides[1].Unit == "sec" && pair.sides[0].Samples+pair.sides[1].Samples == 0 {
		threshold = max(threshold, 0.25) // waits vary from run to run, and have no count of samples to say how much
	}
	var shifts []shift
	for _, lines := range pairLines(pair.sides[0].Lines, pair.sides[1].Lines, pair.scale) {
		s := shift{pair, lines, lines[0].Value * pair.scale[0], lines[1].Value * pair.scale[1]}
		change := math.Abs(s.after - s.before)
		if change > max(sigmas*s.noise(), threshold*s.before, leastShift*s.larger()) {
			shifts = append(shifts, s)
		}
	}
	return shifts
}

func (s shift) larger() float64 { return max(s.total(0), s.total(1)) }

// isLeak reports whether the side with more on the line leaks there.
func (s shift) isLeak() bool {
	if s.after > s.before {
		return s.lines[1].Leaks
	}
	return s.lines[0].Leaks
}

// noise returns the standard error of the change, were the line's true cost the same on both sides.
func (s shift) noise() float64 {
	variance := 0.0
	for side, a := range s.sides {
		perSample := 0.0
		if line := s.lines[side]; line.Samples > 0 {
			perSample = line.Value / line.Samples
		} else if a.Samples > 0 {
			perSample = a.Total / a.Samples
		} else if a.Metric == report.Goroutines {
			perSample = 1 // each is where it happened to be at one moment
		}
		variance += perSample * s.scale[side] * (s.before + s.after) / 2
	}
	return math.Sqrt(variance)
}

// importance ranks changes across metrics. CPU time is the cost itself; the others are its causes, or symptoms.
func (s shift) importance() float64 {
	size := math.Abs(s.after-s.before) / s.larger()
	if s.metric() == report.CPU {
		return size
	}
	return size / 4
}

// findings makes one finding of each line, in the metric in which it changed most.
func findings(shifts []shift) []report.Finding {
	slices.SortStableFunc(shifts, func(a, b shift) int { return cmp.Compare(b.importance(), a.importance()) })
	var all []report.Finding
	for _, s := range shifts {
		f := s.finding()
		i := slices.IndexFunc(all, func(g report.Finding) bool {
			return g.Function == f.Function && g.Line == f.Line && g.Cause == f.Cause && g.Workload == f.Workload
		})
		if i >= 0 {
			all[i].Summary += "; " + s.describe()
		} else if len(all) < maxShifts {
			all = append(all, f)
		}
	}
	return all
}

func (s shift) finding() report.Finding {
	line := s.lines[1]
	if line.Value == 0 {
		line = s.lines[0]
		line.Source = "" // whatever is on that line today, it is not this
	}
	f := report.Finding{
		Cause: line.Cause, Function: line.Function, File: line.File, Line: line.Line, Source: line.Source,
		Metric: s.metric(), Workload: s.workload(), Summary: s.describe(),
		Shift: &report.Shift{Delta: (s.after - s.before) / cmp.Or(s.total(0), s.total(1)), Before: s.before, After: s.after, Unit: s.unit},
	}
	if s.isLeak() {
		f.Cause = report.Leak
	}
	if s.after > 0 {
		f.Share = min(s.after/s.total(1), 1)
	}
	if line.Callee != "" {
		f.Summary = fmt.Sprintf("In %s: %s", line.Callee, f.Summary)
	}
	return f
}

func (s shift) describe() string {
	amount := func(value float64) string {
		if value == 0 {
			return "none"
		}
		return report.Amount(value, s.unit)
	}
	return fmt.Sprintf("%s went from %s to %s", s.metric().Name(), amount(s.before), amount(s.after))
}
