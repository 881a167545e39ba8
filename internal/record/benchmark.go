package record

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/workload"
)

const (
	// Each benchmark gets its part of totalTime, within these bounds.
	totalTime         = 15 * time.Second
	shortestBenchmark = 100 * time.Millisecond
	longestBenchmark  = 500 * time.Millisecond

	// slack is how far past its plan a recording may run before the remaining benchmarks are left out.
	slack = 3 * time.Minute
	// detailLimit bounds a run that only adds detail, and is planned to take a tenth of a second.
	detailLimit = 30 * time.Second
)

func (s *session) benchmarks(ctx context.Context, found []benchmark) error {
	count := time.Duration(len(found))
	each := min(max(totalTime/count, shortestBenchmark), longestBenchmark)
	if s.CPUOnly {
		each *= 5 // a profile for the compiler lasts long, and needs more samples than a diagnosis
	}
	each = cmp.Or(s.Duration, each)
	deadline := time.Now().Add(3*each*count + slack)
	var late []string
	recorded := false
	for i, b := range found {
		if time.Now().After(deadline) || recorded && s.spent(1) {
			late = append(late, b.name)
			continue
		}
		s.Progress.Step("profiling "+b.name, i, len(found))
		w, err := s.benchmark(ctx, b, each)
		if err == nil {
			s.add(w)
			recorded = true
		} else if err := s.excuse(err); err != nil {
			return err
		}
	}
	s.warnLeftOut(late)
	if !recorded {
		return s.nothingRan()
	}
	return nil
}

func (s *session) benchmark(ctx context.Context, b benchmark, duration time.Duration) (*Workload, error) {
	dir, err := s.newFolder()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(string(dir))
	result, err := s.runFor(ctx, b, duration, dir.testFlags(s.CPUOnly))
	if err != nil {
		return nil, err
	}
	// A short loop still has a profile worth reading.
	if empty := result.Empty(true); empty != nil {
		return nil, empty
	}
	w := &Workload{
		Origin: FromBenchmark, Name: b.name, Package: b.binary.Package.ImportPath,
		Wall: result.Wall, CPU: result.CPU, Iterations: result.Iterations, PerOp: result.Values,
	}
	w.PerOp["ns/op"] = w.PerOp["sec/op"] * 1e9
	delete(w.PerOp, "sec/op")
	if err := dir.collect(w); err != nil {
		return nil, &workload.RunError{Name: b.name, Reason: "wrote no profile: its TestMain must return from m.Run, and not profile by itself"}
	}
	dir.correctPeriod(w)
	if s.CPUOnly {
		return w, nil
	}
	s.countAllocations(ctx, b, w, dir)
	if !s.NoTrace && w.waits() {
		s.traceBenchmark(ctx, b, w, dir)
	}
	return w, ctx.Err()
}

// runFor runs a benchmark for about the given time.
func (s *session) runFor(ctx context.Context, b benchmark, duration time.Duration, flags []string) (workload.Result, error) {
	run := workload.BenchRun{Selection: s.Selection, Name: b.name, Duration: duration, Args: flags, Env: fastProfilerEnv}
	result, err := b.within(ctx, 10*duration, run)
	if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
		return result, err
	}
	// The testing package counts only the time during which its timer runs, and a benchmark that stops the timer
	// in each iteration can take a thousand times longer. Go by the clock instead.
	for run.Iterations = 1; ; run.Iterations *= 4 {
		result, err = b.binary.Bench(ctx, run)
		if err != nil || result.Wall > b.once+duration/2 {
			return result, err
		}
	}
}

// within runs a benchmark, and gives up once it has clearly outrun both limit and its own set-up.
func (b benchmark) within(ctx context.Context, limit time.Duration, run workload.BenchRun) (workload.Result, error) {
	const startUp, setUps = 5 * time.Second, 10
	ctx, cancel := context.WithTimeout(ctx, startUp+setUps*b.once+limit)
	defer cancel()
	return b.binary.Bench(ctx, run)
}

// iterationsIn returns how many iterations of w fit in d: at least one, and at most limit.
func (w *Workload) iterationsIn(d time.Duration, limit float64) int {
	byClock := float64(w.Iterations) * d.Seconds() / w.Wall.Seconds()
	return int(max(1, min(byClock, limit)))
}

// countAllocations replaces the sampled heap profile by an exact one, where that is quick. It records every
// allocation of two runs that differ only in their iterations, so that set-up cancels out.
func (s *session) countAllocations(ctx context.Context, b benchmark, w *Workload, dir folder) {
	const (
		objects, maxObjects = 20_000, 200_000
		runTime             = 50 * time.Millisecond
		warmUp              = 2 // with 1, the testing package would skip its trial run, and so one set-up
	)
	sampled := slices.Index(w.Profiles, w.Profile(profile.Heap))
	allocs := w.PerOp["allocs/op"]
	if sampled < 0 || b.heavy && allocs > 0 || allocs > maxObjects || w.PerOp["ns/op"] > float64(runTime) {
		return
	}
	if allocs == 0 && w.PerOp["B/op"] == 0 {
		w.Profiles = slices.Delete(w.Profiles, sampled, sampled+1)
		return
	}
	iterations := w.iterationsIn(runTime, objects/max(allocs, 0.1))
	var readings [2]*profile.Profile
	for i, n := range []int{warmUp, warmUp + iterations} {
		run := workload.BenchRun{Selection: s.Selection, Name: b.name, Iterations: n, Args: dir.exactHeapFlags()}
		_, err := b.within(ctx, detailLimit, run)
		if err == nil {
			readings[i], err = dir.read(profile.Heap, FromBenchmark)
		}
		if err != nil {
			return // the sampled profile will do
		}
	}
	if exact, err := profile.Since(readings[0], readings[1]); err == nil {
		exact.Duration = 0
		w.Profiles[sampled], w.HeapIterations = exact, iterations
	}
}

// traceBenchmark adds where w waits. A trace only adds detail, so a failure to take one is not reported.
func (s *session) traceBenchmark(ctx context.Context, b benchmark, w *Workload, dir folder) {
	const runTime, maxIterations = 50 * time.Millisecond, 2000
	iterations := w.iterationsIn(runTime, maxIterations)
	run := workload.BenchRun{Selection: s.Selection, Name: b.name, Iterations: iterations, Args: []string{"-test.trace=" + dir.file("trace")}}
	result, err := b.within(ctx, detailLimit, run)
	if err != nil {
		return
	}
	waits := dir.trace(ctx).Waits
	for i, p := range waits {
		waits[i] = withoutHarness(p, FromBenchmark)
	}
	before, timed := len(w.Profiles), time.Duration(result.Values["sec/op"]*1e9)*time.Duration(iterations)
	if w.addWaits(timed, waits...); len(w.Profiles) == before {
		return
	}
	// A benchmark that counts to b.N has a trial run of one iteration before it is launched.
	launched := func(p *profile.Profile) bool {
		return p.Without(func(f profile.Function) bool { return f.Name == "testing.(*B).launch" }).Len() < p.Len()
	}
	if w.TraceIterations = iterations; slices.ContainsFunc(waits, launched) {
		w.TraceIterations++
	}
}
