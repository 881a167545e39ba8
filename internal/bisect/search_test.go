package bisect

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
)

// A world is a history whose true costs are known. It is measured by the real statistics.
type world struct {
	seed         uint64
	factors      map[int]float64 // by which a commit multiplies the time
	broken       []int
	luck, jitter float64 // of a layout, and of a run

	readings map[string]reading
	linked   map[[2]int]bool
	runs     int
	// patience, if not zero, is how many comparisons are made before one is interrupted.
	patience int
}

const worldSize = 41

func (w *world) works(_ context.Context, commit string) (bool, error) {
	n, _ := strconv.Atoi(commit)
	return !slices.Contains(w.broken, n), nil
}

func (w *world) compare(ctx context.Context, old, updated string, e effort) (reading, error) {
	key := fmt.Sprint(old, "-", updated, "-", e)
	if r, ok := w.readings[key]; ok {
		return r, nil
	}
	if w.patience > 0 && len(w.readings) == w.patience {
		return reading{}, context.Canceled
	}
	p := &simulatedPair{world: w}
	for side, commit := range []string{old, updated} {
		p.commits[side], _ = strconv.Atoi(commit)
		p.noise[side] = rand.New(rand.NewPCG(w.seed, uint64(2*len(w.readings)+side)))
	}
	r, err := read(ctx, p, e, measure.DefaultThreshold)
	w.readings[key] = r
	return r, err
}

type simulatedPair struct {
	*world
	commits [2]int
	times   [2]float64
	noise   [2]*rand.Rand
}

func (p *simulatedPair) Label() (string, string) { return "example.com/p", "BenchmarkX" }

func (p *simulatedPair) Prepare(_ context.Context, layout int) error {
	for side, commit := range p.commits {
		p.linked[[2]int{commit, layout}] = true
		luck := rand.New(rand.NewPCG(p.seed, uint64(1e9+1e4*commit+layout)))
		p.times[side] = math.Exp(p.luck * luck.NormFloat64())
		for at, factor := range p.factors {
			if at <= commit {
				p.times[side] *= factor
			}
		}
	}
	return nil
}

func (p *simulatedPair) Run(_ context.Context, side measure.Side) (measure.Sample, error) {
	p.runs++
	noise := p.noise[side]
	cpu := p.times[side] * math.Exp(p.jitter*noise.NormFloat64())
	wall := cpu
	if noise.IntN(5) == 0 { // a neighbor takes the processor
		wall *= 1 + noise.Float64()
	}
	return measure.Sample{report.UnitTime: wall, report.UnitCPU: cpu}, nil
}

func (w *world) search(reaches func(int) bool) *search {
	if w.readings == nil {
		w.readings, w.linked = map[string]reading{}, map[[2]int]bool{}
	}
	s := &search{measurer: w, ruler: ruler{measure.DefaultThreshold}}
	for i := range worldSize {
		s.commits, s.reaches = append(s.commits, strconv.Itoa(i)), append(s.reaches, reaches(i))
	}
	return s
}

func everyCommit(int) bool { return true }

func (w *world) run(t *testing.T, reaches func(int) bool) *search {
	t.Helper()
	s := w.search(reaches)
	// The number of pairs goes by the clock too, and this one stands still.
	synctest.Test(t, func(t *testing.T) {
		if err := s.run(t.Context()); err != nil {
			t.Fatal(err)
		}
	})
	return s
}

// stepsOf spells the established breaks, such as "[11-12 29-30]".
func stepsOf(s *search) string {
	steps := []string{}
	for _, b := range s.breaks {
		if slices.ContainsFunc(b.Costs, established) {
			steps = append(steps, fmt.Sprint(b.from, "-", b.to))
		}
	}
	return fmt.Sprint(steps)
}

func TestSearchErrorRates(t *testing.T) {
	const trials = 40
	for _, noise := range []struct{ luck, jitter float64 }{{0.01, 0.01}, {0.01, 0.08}, {0.03, 0.08}} {
		var right, falseAlarms, links, runs int
		for seed := range uint64(trials) {
			rng := rand.New(rand.NewPCG(seed, 0))
			first, second := 2+rng.IntN(15), 22+rng.IntN(18)
			w := &world{seed: seed, luck: noise.luck, jitter: noise.jitter, factors: map[int]float64{first: 1.15, second: 1.15}, broken: []int{18, 19, 20}}
			if stepsOf(w.run(t, everyCommit)) == fmt.Sprintf("[%d-%d %d-%d]", first-1, first, second-1, second) {
				right++
			}
			links, runs = links+len(w.linked), runs+w.runs
			calm := (&world{seed: seed, luck: noise.luck, jitter: noise.jitter, broken: w.broken}).run(t, everyCommit)
			if stepsOf(calm) != "[]" || len(calm.drifts) > 0 {
				falseAlarms++
			}
		}
		t.Logf("%+v: %d of %d right, with %d links and %d runs each; %d false alarms", noise, right, trials, links/trials, runs/trials, falseAlarms)
		if right < 95*trials/100 || falseAlarms > 0 {
			t.Error("too few right answers")
		}
	}
}

func TestSearchShapes(t *testing.T) {
	creep := map[int]float64{}
	for commit := 1; commit < worldSize; commit++ {
		creep[commit] = 1.008
	}
	for _, test := range []struct {
		name    string
		world   world
		reaches func(int) bool
		steps   string
		drifts  int
	}{
		{"a later gain hides it", world{factors: map[int]float64{12: 1.25, 27: 0.8}}, everyCommit, "[11-12 26-27]", 0},
		{"neighbors", world{factors: map[int]float64{12: 1.2, 13: 1.2}}, everyCommit, "[11-12 12-13]", 0},
		{"at both ends", world{factors: map[int]float64{1: 1.2, 40: 1.2}}, everyCommit, "[0-1 39-40]", 0},
		{"among broken commits", world{factors: map[int]float64{21: 1.2}, broken: []int{19, 20, 21, 22}}, everyCommit, "[18-23]", 0},
		{"broken ends", world{factors: map[int]float64{8: 1.2, 37: 1.2}, broken: []int{0, 1, 2, 3, 4, 5, 6, 39, 40}}, everyCommit, "[7-8 36-37]", 0},
		{"few commits reach it", world{factors: map[int]float64{21: 1.2}}, func(i int) bool { return i%7 == 0 }, "[20-21]", 0},
		{"wrongly thought out of reach", world{factors: map[int]float64{17: 1.2}}, func(i int) bool { return i%7 == 0 }, "[16-17]", 0},
		{"drift", world{factors: creep}, everyCommit, "[]", 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.world.luck, test.world.jitter = 0.005, 0.01
			s := test.world.run(t, test.reaches)
			if steps := stepsOf(s); steps != test.steps || len(s.drifts) != test.drifts {
				t.Errorf("got steps %s and %d drifts, want %s and %d", steps, len(s.drifts), test.steps, test.drifts)
			}
			levels, want := s.series()[0].Levels, 1.0
			for _, factor := range test.world.factors {
				want *= factor
			}
			if end := levels[len(levels)-1]; end.Index != s.last || math.Abs(end.Ratio/want-1) > 0.1 {
				t.Errorf("the series ends at %+v, want %.2f at %d", end, want, s.last)
			}
		})
	}
}

func TestInterruptedSearchGoesOn(t *testing.T) {
	w := &world{factors: map[int]float64{12: 1.2, 30: 1.2}, jitter: 0.01, patience: 14}
	s := w.search(everyCommit)
	if err := s.run(t.Context()); !errors.Is(err, context.Canceled) || stepsOf(s) != "[11-12]" {
		t.Fatalf("got %v and %s, want the interruption and the first step", err, stepsOf(s))
	}
	w.patience = 0
	if steps := stepsOf(w.run(t, everyCommit)); steps != "[11-12 29-30]" {
		t.Errorf("got %s", steps)
	}
}
