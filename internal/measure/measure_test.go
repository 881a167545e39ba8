package measure

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"golang.org/x/perf/benchfmt"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

// simulated is a workload whose true ratio is known. Each layout moves each side
// by a few percent, and a neighbor now and then stretches a run's wall time.
type simulated struct {
	rng    *rand.Rand
	ratio  float64
	jitter float64 // of each run on both clocks, beyond the usual 1%
	allocs [2]float64
	luck   [2]float64
	noise  [2]*rand.Rand // one for each side, so that the order within a pair changes nothing
	runs   int
	fail   *Side
}

func (s *simulated) Label() (string, string) { return "example.com/p", "BenchmarkX" }

func (s *simulated) Prepare(ctx context.Context, _ int) error {
	s.luck = [2]float64{0.02 * s.rng.NormFloat64(), 0.02*s.rng.NormFloat64() + math.Log(s.ratio)}
	for side := range s.noise {
		s.noise[side] = rand.New(rand.NewPCG(s.rng.Uint64(), 1))
	}
	return ctx.Err()
}

func (s *simulated) Run(_ context.Context, side Side) (Sample, error) {
	if s.fail != nil && *s.fail == side {
		return nil, &workload.RunError{Name: "BenchmarkX", Reason: "failed"}
	}
	s.runs++
	noise := s.noise[side]
	cpu := 1e-6 * math.Exp(s.luck[side]+(0.01+s.jitter)*noise.NormFloat64())
	wall := cpu
	if noise.IntN(5) == 0 {
		wall *= 1 + noise.Float64()
	}
	return Sample{report.UnitTime: wall, report.UnitCPU: cpu, report.UnitAllocs: s.allocs[side]}, nil
}

func compareOne(t *testing.T, s *simulated, opts Options) *Result {
	t.Helper()
	opts.Threshold = DefaultThreshold
	results, err := Compare(t.Context(), []Subject{s}, opts)
	if err != nil {
		t.Fatal(err)
	}
	return results[0]
}

func TestErrorRates(t *testing.T) {
	const trials = 300
	count := func(ratio, jitter float64) map[report.Outcome]int {
		outcomes := map[report.Outcome]int{}
		for seed := range uint64(trials) {
			outcomes[compareOne(t, &simulated{rng: rand.New(rand.NewPCG(seed, 1)), ratio: ratio, jitter: jitter}, Options{}).Outcome]++
		}
		return outcomes
	}
	for _, jitter := range []float64{0, 0.08} {
		same, slower := count(1, jitter), count(1.1, jitter)
		t.Logf("with a jitter of %v, no change gave %v, and a 10%% slowdown %v", jitter, same, slower)
		if same[report.Better]+same[report.Worse] > trials/100 || same[report.Same] < trials*9/10 {
			t.Error("too few right answers on no change")
		}
		if slower[report.Worse] < trials*95/100 || slower[report.Same] > trials/100 {
			t.Error("too few slowdowns were found")
		}
	}
}

func TestSearchSettlesALargeGainInOneLayout(t *testing.T) {
	s := &simulated{rng: rand.New(rand.NewPCG(1, 1)), ratio: 0.001}
	r := compareOne(t, s, Options{Rough: true})
	if want := 2 * screenPairs; r.Outcome != report.Better || s.runs != want {
		t.Errorf("%s after %d runs, want better after %d", r.Outcome, s.runs, want)
	}
}

func TestSearchTakesNoLayoutForAGain(t *testing.T) {
	for seed := range uint64(200) {
		r := compareOne(t, &simulated{rng: rand.New(rand.NewPCG(seed, 1)), ratio: 1}, Options{Quick: true, Rough: true})
		if len(r.blocks) == 1 {
			t.Fatalf("seed %d: %s from one layout", seed, r.Outcome)
		}
	}
}

func TestOneGainEndsTheSearchUnlessAnotherSeemsSlower(t *testing.T) {
	for ratio, wantMore := range map[float64]bool{0.98: false, 1.12: true} {
		other := &simulated{rng: rand.New(rand.NewPCG(1, 1)), ratio: ratio}
		subjects := []Subject{other, &simulated{rng: rand.New(rand.NewPCG(2, 1)), ratio: 0.3}}
		results, err := Compare(t.Context(), subjects, Options{Threshold: DefaultThreshold, Quick: true, Rough: true, OneGain: true})
		if err != nil {
			t.Fatal(err)
		}
		if more := other.runs > 2*screenPairs; more != wantMore || results[1].Outcome != report.Better {
			t.Errorf("ratio %v: %d runs beside a subject that is %s", ratio, other.runs, results[1].Outcome)
		}
	}
}

func TestFailureNamesItsSide(t *testing.T) {
	r := compareOne(t, &simulated{rng: rand.New(rand.NewPCG(1, 1)), ratio: 1, fail: new(After)}, Options{})
	if r.Failure == nil || r.Failure.Side != After || r.Outcome != report.Unmeasured {
		t.Errorf("got %+v", r)
	}
}

func TestDeadlineLeavesItUnmeasured(t *testing.T) {
	r := compareOne(t, &simulated{rng: rand.New(rand.NewPCG(1, 1)), ratio: 1}, Options{Deadline: time.Now().Add(-time.Second)})
	if r.Outcome != report.Unmeasured || r.Figures != nil {
		t.Errorf("got %+v", r)
	}
}

func TestUnpaired(t *testing.T) {
	for _, test := range []struct {
		name, unit    string
		before, after []float64
		ratio         float64
		outcome       report.Outcome
	}{
		{"exact", "allocs/op", []float64{4, 4}, []float64{1, 1}, 0.25, report.Better},
		{"to zero", "allocs/op", []float64{4, 4}, []float64{0, 0}, 0, report.Better},
		{"from zero", "allocs/op", []float64{0, 0}, []float64{2, 2}, 3, report.Worse},
		{"both zero", "allocs/op", []float64{0, 0}, []float64{0, 0}, 1, report.Same},
		{"within the threshold", "B/op", []float64{100, 100}, []float64{102, 102}, 1.02, report.Same},
		{"a rate", "B/s", []float64{10, 10}, []float64{20, 20}, 2, report.Better},
		{"a cost of its own", "p99-ns", []float64{10, 10}, []float64{20, 20}, 2, report.Worse},
		{"a process's memory", "peak-memory-B", []float64{10, 10}, []float64{20, 20}, 2, report.Worse},
		{"no known direction", "hit-ratio", []float64{10, 10}, []float64{20, 20}, 2, report.Inconclusive},
		{"a count of its own", "hits/op", []float64{10, 10}, []float64{5, 5}, 0.5, report.Inconclusive},
		{"one sample", "sec/op", []float64{2}, []float64{1}, 0.5, report.Inconclusive},
		{"noisy", "sec/op", []float64{1, 4}, []float64{1, 9}, 1.5, report.Inconclusive},
	} {
		m := Unpaired(test.unit, test.before, test.after, DefaultThreshold, 1)
		if m.Ratio != test.ratio || m.Outcome != test.outcome || m.Low > m.Ratio || m.High < m.Ratio {
			t.Errorf("%s: got %+v", test.name, m)
		}
		if _, err := json.Marshal(m); err != nil {
			t.Errorf("%s: %v", test.name, err)
		}
	}
}

func TestMarginIsStudents(t *testing.T) {
	if got := (estimate{stderr: 1, freedom: 4}).margin(0.05); math.Abs(got-2.776) > 0.001 {
		t.Errorf("got %v, want the table's 2.776", got)
	}
}

func TestOutcome(t *testing.T) {
	figure := func(unit string, ratio float64, outcome report.Outcome) report.Measurement {
		return report.Measurement{Unit: unit, Before: 100, After: 100 * ratio, AfterSamples: []float64{100 * ratio}, Ratio: ratio, Outcome: outcome}
	}
	const wall, cpu, allocs, size = report.UnitTime, report.UnitCPU, report.UnitAllocs, report.UnitBytes
	disturbed := figure(wall, 1.3, report.Inconclusive)
	disturbed.BeforeSamples, disturbed.AfterSamples = []float64{100, 110}, []float64{101, 190}
	for name, test := range map[string]struct {
		figures Figures
		want    report.Outcome
	}{
		"made parallel":          {Figures{figure(wall, 0.6, report.Better), figure(cpu, 1.2, report.Worse)}, report.Better},
		"noisy clock":            {Figures{figure(wall, 1.1, report.Inconclusive), figure(cpu, 1.1, report.Worse)}, report.Worse},
		"may be waiting more":    {Figures{figure(wall, 1.3, report.Inconclusive), figure(cpu, 1, report.Same)}, report.Inconclusive},
		"a busy machine":         {Figures{disturbed, figure(cpu, 1, report.Same)}, report.Same},
		"fewer allocations":      {Figures{figure(wall, 1, report.Same), figure(allocs, 0.5, report.Better)}, report.Better},
		"fewer, and slower":      {Figures{figure(wall, 1.2, report.Worse), figure(allocs, 0.5, report.Better)}, report.Worse},
		"fewer, and maybe worse": {Figures{figure(wall, 1.2, report.Inconclusive), figure(allocs, 0.5, report.Better)}, report.Inconclusive},
		"fewer, and larger":      {Figures{figure(wall, 1, report.Same), figure(size, 2, report.Worse), figure(allocs, 0.5, report.Better)}, report.Worse},
		"no clock":               {Figures{figure(cpu, 1, report.Same)}, report.Inconclusive},
		"a few bytes":            {Figures{figure(wall, 1, report.Same), figure(size, 1.06, report.Worse)}, report.Same},
	} {
		if got := test.figures.Outcome(DefaultThreshold); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestDescribeLeadsWithTheLargestChange(t *testing.T) {
	var measurements []report.Measurement
	for i, ratio := range []float64{0.8, 0.1, 0.5} {
		measurements = append(measurements, report.Measurement{Name: fmt.Sprint("Benchmark", i), Unit: report.UnitTime, Ratio: ratio, Outcome: report.Better})
	}
	const want = "Benchmark1 is 10 times faster; 2 other benchmarks got better too"
	if got := Describe(report.Better, measurements, DefaultThreshold); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSamplesReadBack(t *testing.T) {
	var file bytes.Buffer
	err := WriteSamples(&file, []report.Measurement{
		{Package: "p", Name: "BenchmarkX/n=1", Unit: "sec/op", BeforeSamples: []float64{2e-6, 3e-6}, AfterSamples: []float64{1e-6, 1e-6}},
		{Package: "p", Name: "BenchmarkX/n=1", Unit: "allocs/op", BeforeSamples: []float64{4, 4}, AfterSamples: []float64{1, 1}},
	})
	if err != nil {
		t.Fatal(err)
	}
	sums := map[string]float64{}
	for reader := benchfmt.NewReader(&file, "samples"); reader.Scan(); {
		result := reader.Result().(*benchfmt.Result)
		allocs, _ := result.Value("allocs/op")
		sums[result.GetConfig("side")+" "+result.Name.String()] += allocs
	}
	if len(sums) != 2 || sums["old X/n=1"] != 8 || sums["new X/n=1"] != 2 {
		t.Errorf("read back %v", sums)
	}
}
