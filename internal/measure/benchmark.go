package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

const (
	// runTime is how long one run should take, in seconds: too short for the
	// machine to drift within a pair, and long beside a process's start.
	runTime = 0.015
	// longRunTime is how far a run is stretched to outweigh a slow start.
	longRunTime = 0.1
	// sameWork is the factor in speed within which both sides run the same
	// count, so that a cost that depends on the count is the same on both.
	sameWork = 3
	// The process's CPU time stands for the loop's only with this many
	// iterations, and no more than this share of it spent outside the loop.
	cpuIterations = 20
	cpuOverhead   = 0.25

	// With stride times the iterations, a loop should take that many times as long.
	// One whose iterations grow with their number takes about its square.
	stride                  = 4
	flatGrowth, steepGrowth = 1.5, 11

	maxIterations = 1e9
)

// A Benchmark is a Go benchmark, as a [Subject].
type Benchmark struct {
	Package, Name string
	Selection     workload.Selection
	// UsesLoop says that it is written with b.Loop.
	UsesLoop bool
	// Build returns one side's binary in a layout. It is called for both sides at once.
	Build func(ctx context.Context, side Side, layout int) (*workload.TestBinary, error)

	binaries   [2]*workload.TestBinary
	iterations [2]int
	// startup is the CPU time of a process that does no iteration. It is one
	// figure for both sides, so that an error in it favors neither.
	startup  time.Duration
	timesCPU bool
	// warmUp runs the benchmark twice in each process, and reads the second.
	warmUp bool
}

// Label implements [Subject].
func (b *Benchmark) Label() (pkg, name string) { return b.Package, b.Name }

// Prepare implements [Subject]. The first call fixes the iteration counts.
func (b *Benchmark) Prepare(ctx context.Context, layout int) error {
	err := bothSides(ctx, func(ctx context.Context, side Side) (err error) {
		b.binaries[side], err = b.Build(ctx, side, layout)
		if workload.IsBuildFailure(err) {
			return &Failure{side, &workload.RunError{Name: b.Name, Reason: "could not be built", Output: err.Error()}}
		}
		return err
	})
	if err != nil || b.iterations[Before] > 0 {
		return err
	}
	return b.calibrate(ctx)
}

func bothSides(ctx context.Context, do func(context.Context, Side) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, side := range []Side{Before, After} {
		group.Go(func() error { return do(ctx, side) })
	}
	return group.Wait()
}

// Run implements [Subject].
func (b *Benchmark) Run(ctx context.Context, side Side) (Sample, error) {
	result, err := b.run(ctx, side, b.iterations[side], b.warmUp)
	if err != nil {
		return nil, err
	}
	if b.timesCPU {
		result.Values[report.UnitCPU] = max(0, result.CPU-b.startup).Seconds() / float64(result.Iterations)
	}
	return result.Values, nil
}

func (b *Benchmark) run(ctx context.Context, side Side, iterations int, warmUp bool) (workload.Result, error) {
	run := workload.BenchRun{Selection: b.Selection, Name: b.Name, Iterations: iterations}
	if warmUp {
		run.Args = []string{"-test.count=2"}
	}
	result, err := b.binaries[side].Bench(ctx, run)
	if failure, ok := errors.AsType[*workload.RunError](err); ok && failure.Output != "" {
		// Among hundreds of runs, one failure may be a flake of either side.
		return b.binaries[side].Bench(ctx, run)
	}
	return result, err
}

// A pace is a rough measure of one side.
type pace struct {
	startup time.Duration
	perOp   float64 // seconds, with any work that the benchmark does while its timer is stopped
	least   int     // iterations, below which the first ones outweigh the rest
	untimed bool    // such work is most of it
}

func (b *Benchmark) calibrate(ctx context.Context) error {
	for _, side := range []Side{Before, After} {
		cold, err := b.startsCold(ctx, side)
		if err != nil {
			return failureOn(side, err)
		}
		b.warmUp = b.warmUp || cold
	}
	paces, err := bothPaces(func(side Side) (pace, error) { return b.pace(ctx, side) })
	if err != nil {
		return err
	}
	old, updated := paces[Before], paces[After]
	if alike(paces) {
		paces[Before].perOp = math.Sqrt(old.perOp * updated.perOp)
		paces[Before].least = max(old.least, updated.least)
		paces[After] = paces[Before]
	}
	seconds := max(runTime, max(old.startup, updated.startup).Seconds()/cpuOverhead)
	stretched := seconds <= longRunTime
	if !stretched {
		seconds = longRunTime
	}
	for side, p := range paces {
		b.iterations[side] = max(p.least, iterationsFor(seconds, p.perOp))
	}
	b.startup = min(old.startup, updated.startup)
	b.timesCPU = stretched && !b.warmUp && min(b.iterations[Before], b.iterations[After]) >= cpuIterations && !old.untimed && !updated.untimed
	return nil
}

// bothPaces measures both sides, and again while they seem far apart. One stall would else give the
// same code two counts, and then any error in the cost of a start would favor one side in every pair.
func bothPaces(measure func(Side) (pace, error)) ([2]pace, error) {
	const tries = 3
	paces := [2]pace{{perOp: math.Inf(1)}, {perOp: math.Inf(1)}}
	for try := 0; try < 1+tries && !alike(paces); try++ {
		slower := Before
		if paces[After].perOp > paces[Before].perOp {
			slower = After
		}
		if try > 1 && paces[slower].perOp > longRunTime {
			break // a single iteration is too long for a stall to explain
		}
		p, err := measure(slower)
		if err != nil {
			return paces, failureOn(slower, err)
		}
		if p.perOp < paces[slower].perOp {
			paces[slower] = p
		}
	}
	return paces, nil
}

func alike(paces [2]pace) bool {
	ratio := paces[After].perOp / paces[Before].perOp
	return ratio < sameWork && ratio > 1.0/sameWork
}

func iterationsFor(seconds, perOp float64) int {
	return int(max(1, min(seconds/perOp, maxIterations)))
}

// startsCold reports whether one side's first iteration costs far more than its
// second, as when a value is built on first use. A short run would not hide that.
func (b *Benchmark) startsCold(ctx context.Context, side Side) (bool, error) {
	first, err := b.run(ctx, side, 1, false)
	if err != nil || first.Values[report.UnitTime] < runTime/20 {
		return false, err
	}
	second, err := b.run(ctx, side, 1, true)
	if err != nil {
		return false, err
	}
	// The count of allocations tells even on a machine whose clock is no guide.
	return first.Values[report.UnitTime] > 5*second.Values[report.UnitTime] ||
		first.Values[report.UnitAllocs] > 5*second.Values[report.UnitAllocs]+100, nil
}

// pace runs one side with more and more iterations, until the loop takes a measurable time that grows
// in step with their number. Where that never happens, the time of an iteration would mean nothing.
func (b *Benchmark) pace(ctx context.Context, side Side) (pace, error) {
	const maxGrowth = 300
	p := pace{startup: math.MaxInt64}
	for n := 1; ; {
		result, err := b.undisturbed(ctx, side, n)
		if err != nil {
			return p, err
		}
		timed := loopTime(result)
		if timed < runTime/10 || n == 1 {
			p.startup = min(p.startup, max(0, result.CPU-time.Duration(timed*float64(time.Second))))
		}
		// A benchmark written with b.N does its set-up twice, and a start is never quite the same.
		spent := min(result.CPU, result.Wall).Seconds() - 3*p.startup.Seconds()
		total := max(timed, spent)
		p.perOp, p.untimed = max(total, 1e-9)/float64(n), spent > 2*timed
		if total < runTime/2 && n < maxIterations {
			n = max(n+1, min(iterationsFor(runTime, p.perOp), n*maxGrowth))
			continue
		}
		// A single iteration has its true time, loop or no loop.
		if n == 1 && timed > longRunTime {
			return p, nil
		}
		if empty := result.Empty(b.UsesLoop); empty != nil {
			return p, &Failure{Before, empty}
		}
		switch growth, err := b.growth(ctx, side, result); {
		case err != nil:
			return p, err
		case growth > steepGrowth:
			return p, &Failure{Before, &workload.RunError{Name: b.Name, Reason: fmt.Sprintf(
				"takes %.0f times as long for %d times the iterations: each must do the same work, so use b.N as no size, and let no state pile up", growth, stride)}}
		case growth > flatGrowth || n >= maxIterations:
			return p, nil
		}
		// A cache may still be filling.
		n = min(n*stride*stride, maxIterations)
		p.least = n
	}
}

func loopTime(r workload.Result) float64 { return r.Values[report.UnitTime] * float64(r.Iterations) }

// waits reports whether a run's loop took a measurable time, and spent most of it off the processor.
func waits(r workload.Result) bool { return loopTime(r) > max(runTime/2, 2*r.CPU.Seconds()) }

// undisturbed runs one side, and again if the loop waited: that may have been a stall of the machine, and no work.
func (b *Benchmark) undisturbed(ctx context.Context, side Side, iterations int) (workload.Result, error) {
	const tries, longestStall = 4, 1.0 // seconds
	best, err := b.run(ctx, side, iterations, b.warmUp)
	for try := 1; err == nil && try < tries && waits(best) && loopTime(best) < longestStall; try++ {
		var again workload.Result
		if again, err = b.run(ctx, side, iterations, b.warmUp); loopTime(again) < loopTime(best) {
			best = again
		}
	}
	return best, err
}

// growth returns by what factor the loop's time grows with stride times the iterations of a run.
func (b *Benchmark) growth(ctx context.Context, side Side, short workload.Result) (float64, error) {
	return confirmedGrowth(short,
		func() (workload.Result, error) { return b.undisturbed(ctx, side, short.Iterations) },
		func(from workload.Result) (float64, error) { return b.growthFrom(ctx, side, from) })
}

// confirmedGrowth takes a steep factor again, from the median of three short runs: the first may have been lucky with the collector.
func confirmedGrowth(short workload.Result, again func() (workload.Result, error), from func(workload.Result) (float64, error)) (float64, error) {
	growth, err := from(short)
	runs := []workload.Result{short}
	for err == nil && growth > steepGrowth && len(runs) < 3 {
		short, err = again()
		runs = append(runs, short)
	}
	if err != nil || len(runs) == 1 {
		return growth, err
	}
	slices.SortFunc(runs, func(a, b workload.Result) int { return cmp.Compare(a.CPU, b.CPU) })
	return from(runs[1])
}

// growthFrom compares one short run with longer ones. A stall only adds time, so a steep factor must show each time, and on the process's own clock.
func (b *Benchmark) growthFrom(ctx context.Context, side Side, short workload.Result) (float64, error) {
	growth := math.Inf(1)
	for try := 0; try < 3 && growth > steepGrowth; try++ {
		long, err := b.undisturbed(ctx, side, stride*short.Iterations)
		if err != nil {
			return 0, err
		}
		byClock := stride * long.Values[report.UnitTime] / short.Values[report.UnitTime]
		// A few milliseconds more, on either clock, are within the noise of a start.
		computesMore := (long.CPU - short.CPU).Seconds() >= runTime
		waitsMore := waits(long) && loopTime(long)-loopTime(short) >= runTime && byClock > stride/2
		if !computesMore && !waitsMore {
			return 1, nil
		}
		byCPU := long.CPU.Seconds() / short.CPU.Seconds()
		if short.Iterations == 1 {
			byCPU /= 2 // the longer run has a trial run too
		}
		growth = min(growth, max(byClock, byCPU), max(stride, 2*byCPU))
	}
	return growth, nil
}
