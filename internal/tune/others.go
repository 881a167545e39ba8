package tune

import (
	"context"
	"math"
	"strconv"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

const (
	// leastProcs is the runtime's own floor: with one processor, the collector's work stalls all else.
	leastProcs = 2
	// procsHeadroom is how many processors are left for each that the program keeps busy.
	procsHeadroom = 2
)

// tuneTheRest tries the other settings, one at a time, where the first run gives a reason to.
func (t *tuner) tuneTheRest(ctx context.Context, usage workload.Usage) error {
	m := t.model
	// Idle processors cost CPU time: they look for work, and the collector fills them.
	procs := max(leastProcs, int(math.Ceil(procsHeadroom*m.cpu/usage.Wall.Seconds())))
	schedules := m.share() > t.Threshold || usage.System.Seconds() > t.Threshold*m.cpu
	if schedules && 2*procs <= m.procs {
		if err := t.tryAlso(ctx, "GOMAXPROCS", strconv.Itoa(procs)); err != nil {
			return err
		}
	}

	// An experiment compiles the standard library again, so the collector must have enough left to save.
	left := m.share()
	if gogc, err := strconv.Atoi(t.best["GOGC"]); err == nil {
		cpu, _ := m.predict(gogc, t.limit)
		left = 1 - (1-left)/cpu
	}
	if left < 4*t.Threshold {
		return nil
	}
	experiments, err := t.experiments(ctx)
	for _, experiment := range experiments {
		if err == nil {
			err = t.tryAlso(ctx, "GOEXPERIMENT", experiment)
		}
	}
	return err
}

// tryAlso adopts one more setting if it beats the best without it, and the whole then beats today's.
func (t *tuner) tryAlso(ctx context.Context, name, value string) error {
	candidate := t.best.with(name, value)
	trial, err := t.try(ctx, candidate)
	if trial == nil || trial.CPU > (1-t.Threshold)*t.confirmed().CPU {
		return err
	}
	if len(t.best) > 0 {
		if figures, err := t.compare(ctx, t.best, candidate); figures == nil || !saves(figures, t.Threshold) {
			return err
		}
	}
	return t.confirm(ctx, candidate)
}

// confirmed returns what the best settings cost.
func (t *tuner) confirmed() report.Trial {
	if len(t.best) == 0 {
		return t.tuning.Trials[0]
	}
	return trialOf(t.best, t.report.Measurements)
}
