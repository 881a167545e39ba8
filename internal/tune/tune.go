// Package tune finds the runtime settings that are measured to help a program.
//
// One run with the collector's log fits a model, which says what is worth trying.
// A few pairs of runs choose among those settings, and fresh pairs must then confirm
// the choice, since the best of several noisy trials flatters itself.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

const (
	// Without a budget the search gets usualBudget, or the time of budgetRuns runs if that is more.
	usualBudget = 150 * time.Second
	budgetRuns  = 20
	// limitTries is how often a limit is lowered for a program that overshoots it.
	limitTries = 3
)

// Options say how to run a program, and what it may use.
type Options struct {
	Args []string
	// Load and Ops are as in a [workload.Process].
	Load    string
	Ops     *regexp.Regexp
	Timeout time.Duration
	// Memory is the bytes that the program may use. Zero means the cgroup's limit, or else twice today's peak.
	Memory int64
	// Threshold is the least gain that counts, as a fraction.
	Threshold float64
	Budget    time.Duration
	Progress  report.Progress
}

// A tuner is one call of [Program].
type tuner struct {
	Options
	runner
	model  *model
	report *report.Report
	tuning *report.Tuning
	// best holds the settings that are confirmed so far, and limit is their GOMEMLIMIT.
	best  settings
	limit float64
	// why says why there are none.
	why string
	// late says that the budget cut a comparison short.
	late bool
}

// A runner runs the program. Settings are those of one side.
type runner interface {
	// observe runs it once as it is today, and hands over each line that it and the collector print.
	observe(ctx context.Context, onLine func(string)) (workload.Usage, error)
	subject(old, updated settings) measure.Subject
	// share returns the collector's part of one profiled run, or zero if that does not tell.
	share(ctx context.Context) float64
	// p99 returns the latency of its requests in one traced run, or zero if it serves none.
	p99(ctx context.Context, s settings) (float64, error)
	// experiments returns the values of GOEXPERIMENT that change the collector or the allocator.
	experiments(ctx context.Context) ([]string, error)
}

// Program tunes a main package.
func Program(ctx context.Context, v *variant.Variant, pkg *gocmd.Package, options Options) (*report.Report, error) {
	p := &program{Options: options, variant: v, pkg: pkg, binaries: map[string]string{}}
	r, err := search(ctx, p, options, cgroupLimit(os.DirFS("/")))
	if failure, ok := errors.AsType[*workload.RunError](err); ok {
		return nil, report.Errorf("workload-failed", "%w", failure)
	}
	return r, err
}

func search(ctx context.Context, run runner, options Options, cgroup int64) (*report.Report, error) {
	start := time.Now()
	t := &tuner{Options: options, runner: run, model: new(model), best: settings{}}
	usage, err := run.observe(ctx, t.model.read)
	if err != nil {
		return nil, err
	}
	if usage.PeakMemory == 0 {
		return nil, report.Errorf("no-memory", "the program's peak memory could not be read: it ended at once, or this system does not tell")
	}
	t.model.cpu, t.model.peak = (usage.User + usage.System).Seconds(), float64(usage.PeakMemory)
	if t.model.share() > t.Threshold && t.model.cpu > leastSamples/100.0 {
		t.model.profiled = run.share(ctx)
	}
	t.tuning = describe(t.model, t.Memory, cgroup)
	t.tuning.Trials = []report.Trial{{Env: settings{}, CPU: 1, Time: 1, PeakMemory: usage.PeakMemory}}
	t.report = &report.Report{Tuning: t.tuning}

	budget := cmp.Or(t.Budget, max(usualBudget, budgetRuns*usage.Wall))
	if t.Load != "" {
		budget -= 3 * usage.Wall // for the traced runs
	}
	limited, cancel := context.WithDeadline(ctx, start.Add(budget))
	defer cancel()
	if err = t.tuneCollector(limited); err == nil {
		err = t.tuneTheRest(limited, usage)
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil || t.late && err == nil:
		t.why = cmp.Or(t.why, "the time ran out before a gain was confirmed: raise -budget, or give the program less work")
		t.warn("budget", "the time ran out before every setting was tried: raise -budget")
	case err != nil:
		return nil, err
	}
	t.conclude()
	if t.Load != "" && len(t.best) > 0 {
		t.addLatency(ctx)
	}
	return t.report, ctx.Err()
}

// addLatency traces a run of each side. Tracing slows a server, so these runs are no part of the comparison.
func (t *tuner) addLatency(ctx context.Context) {
	t.Progress.Step("tracing the requests", 0, 0)
	before, err := t.p99(ctx, settings{})
	if before > 0 {
		t.tuning.P99After, err = t.p99(ctx, t.best)
	}
	if err != nil {
		t.warn("no-latency", "the latency of requests is unknown, because %v", err)
	} else if t.tuning.P99After > 0 {
		t.tuning.P99Before = before
	}
}

// tuneCollector chooses GOGC and GOMEMLIMIT. The limit is there to keep a larger GOGC within the memory.
func (t *tuner) tuneCollector(ctx context.Context) error {
	m, memory := t.model, float64(t.tuning.Memory)
	limit := limitShare * memory
	for range limitTries {
		if !m.allows(limit) {
			break
		}
		gogc := m.knee(limit)
		if cpu, _ := m.predict(gogc, limit); cpu > 1-t.Threshold && !t.overflows() {
			t.why = littleToGain(m, t.tuning, t.Threshold)
			return nil
		}
		trial, err := t.try(ctx, collectorSettings(gogc, limit))
		if err != nil || trial == nil {
			return err
		}
		if excess := float64(trial.PeakMemory) - trialRoom*memory; excess > 0 {
			limit = min(limit, float64(trial.PeakMemory)) - excess - (trialRoom-limitShare)*memory
			continue
		}
		if trial, err = t.tryLess(ctx, trial, gogc, limit); err != nil {
			return err
		}
		t.limit = limit
		return t.confirm(ctx, trial.Env)
	}
	if t.why = noRoom(m, t.tuning); m.allows(limit) {
		t.why = fmt.Sprintf("no GOMEMLIMIT kept the program within %s: it may set its own, or use memory outside the Go heap", size(memory))
	}
	return nil
}

// overflows reports whether the program needs more than its memory today. Then a setting that fits it wins.
func (t *tuner) overflows() bool { return t.model.peak > float64(t.tuning.Memory) }

// tryLess returns the better of a trial and one with a smaller heap, which may stay in the processor's caches.
func (t *tuner) tryLess(ctx context.Context, trial *report.Trial, gogc int, limit float64) (*report.Trial, error) {
	smaller := ladder[max(slices.Index(ladder, gogc)-2, 0)]
	expected, _ := t.model.predict(gogc, limit)
	expectedLess, _ := t.model.predict(smaller, limit)
	if expectedLess > 1-t.Threshold || t.overflows() {
		return trial, nil
	}
	less, err := t.try(ctx, collectorSettings(smaller, limit))
	// A few runs are noisy, so the model's opinion counts as much as theirs.
	if less != nil && less.CPU+expectedLess <= trial.CPU+expected && less.PeakMemory <= trial.PeakMemory {
		return less, nil
	}
	return trial, err
}

// try measures some settings against today's, roughly. It returns nil if the program fails under them.
func (t *tuner) try(ctx context.Context, s settings) (*report.Trial, error) {
	t.Progress.Step("trying "+report.ShellLine(s.environ()...), 0, 0)
	figures, err := measure.Estimate(ctx, t.subject(settings{}, s), 1, t.Threshold)
	if err != nil {
		return nil, t.excuse(s, err)
	}
	trial := trialOf(s, figures)
	t.tuning.Trials = append(t.tuning.Trials, trial)
	return &trial, nil
}

func trialOf(s settings, figures measure.Figures) report.Trial {
	peaks := append([]float64{0}, figures.Unit(unitPeak).AfterSamples...)
	return report.Trial{Env: s, CPU: figures.Unit(report.UnitCPU).Ratio, Time: figures.Unit(report.UnitTime).Ratio, PeakMemory: int64(slices.Max(peaks))}
}

// excuse turns a failure under new settings into a warning.
func (t *tuner) excuse(s settings, err error) error {
	failure, failed := errors.AsType[*measure.Failure](err)
	switch {
	case failed && failure.Side == measure.Before:
		return failure.RunError
	case failed || workload.IsBuildFailure(err):
		t.why = cmp.Or(t.why, "the program failed under the settings that were tried")
		t.warn("setting-failed", "%s was dropped because %v", report.ShellLine(s.environ()...), err)
		return nil
	}
	return err
}

// confirm adopts some settings if fresh runs show that they beat today's.
func (t *tuner) confirm(ctx context.Context, s settings) error {
	figures, err := t.compare(ctx, settings{}, s)
	if figures == nil {
		return err
	}
	line, trial := report.ShellLine(s.environ()...), trialOf(s, figures)
	cpu := figures.Unit(report.UnitCPU)
	switch fits := float64(trial.PeakMemory) <= finalRoom*float64(t.tuning.Memory); {
	case !fits:
		t.why = fmt.Sprintf("with %s the program peaked at %s, too near its memory", line, size(float64(trial.PeakMemory)))
	case t.overflows() && len(t.best) == 0 || saves(figures, t.Threshold):
		t.best, t.report.Measurements = s, figures
		return nil
	case cpu.Outcome == report.Better:
		t.why = line + " saves CPU time, but makes the program slower"
	case cpu.Outcome == report.Inconclusive:
		t.why = "what " + line + " saves could not be told from noise: a larger -budget or a longer run may settle it"
	default:
		t.why = line + " saves no CPU time"
	}
	if len(t.best) == 0 {
		t.report.Measurements = figures
	}
	return nil
}

// saves reports whether the new side uses less CPU time, with no sign that it is slower.
func saves(figures measure.Figures, threshold float64) bool {
	return figures.Unit(report.UnitCPU).Outcome == report.Better && figures.Unit(report.UnitTime).Ratio <= 1+threshold
}

// compare asks the prover. It returns nil if the new side fails, or if there was no time for a pair of runs.
func (t *tuner) compare(ctx context.Context, old, updated settings) (measure.Figures, error) {
	t.Progress.Step("confirming "+report.ShellLine(updated.environ()...), 0, 0)
	// The prover's own deadline comes first, so that it gives what it has.
	deadline, _ := ctx.Deadline()
	options := measure.Options{Threshold: t.Threshold, Quick: len(old) > 0, Deadline: deadline.Add(-time.Second)}
	results, err := measure.Compare(ctx, []measure.Subject{byCPU{t.subject(old, updated)}}, options)
	t.late = t.late || time.Now().After(options.Deadline)
	switch {
	case err != nil:
		return nil, err
	case results[0].Failure != nil:
		return nil, t.excuse(updated, results[0].Failure)
	case results[0].Figures == nil:
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return byClock(results[0].Figures), nil
}

func (t *tuner) warn(code, format string, args ...any) {
	t.report.Warnings = append(t.report.Warnings, report.Warningf(code, format, args...))
}

func (t *tuner) conclude() {
	if len(t.best) == 0 {
		t.tuning.Summary = t.why
		return
	}
	figures := measure.Figures(t.report.Measurements)
	cpu, peak := figures.Unit(report.UnitCPU), figures.Unit(unitPeak)
	effect := fmt.Sprintf("they save %.0f%% of the CPU time", 100*(1-cpu.Ratio))
	switch cpu.Outcome {
	case report.Better:
	case report.Worse:
		effect = fmt.Sprintf("they fit the program into its memory, for %.0f%% more CPU time", 100*(cpu.Ratio-1))
	default:
		effect = "they fit the program into its memory, and save no CPU time"
	}
	t.tuning.Env = t.best
	t.tuning.Summary = fmt.Sprintf("%s, and peak memory goes from %s to %s", effect, size(peak.Before), size(peak.After))
	if t.best["GOMEMLIMIT"] != "" {
		t.tuning.Growth = growth(t.model, t.limit)
	}
}
