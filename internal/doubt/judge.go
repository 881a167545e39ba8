package doubt

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hone/hone/internal/behavior"
	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

// The two programs that are compared most.
var (
	before = behavior.Setting{}
	after  = behavior.Setting{New: true}
)

var errLate = errors.New("the time ran out")

// A judge runs the trials for one package. After an error every trial fails, so that a check need not look for one.
type judge struct {
	*behavior.Lab
	ctx      context.Context
	deadline time.Time
	err      error
	runners  map[behavior.Setting]*behavior.Runner
	timings  map[*inputs.Stream]timing // of the lab's own streams
	touches  map[*inputs.Func]bool     // those that were seen to use up their input
	// halt is what ended the process of the last trial, if anything did.
	halt *behavior.Halt
}

// try runs a trial in the process for a setting, which it starts if need be. It reports whether the trial was completed.
func (j *judge) try(setting behavior.Setting, trial harness.Trial) (cost harness.Cost, ok bool) {
	if j.halt = nil; j.err == nil && time.Now().After(j.deadline) {
		j.err = errLate
	}
	if j.runners == nil {
		j.runners = map[behavior.Setting]*behavior.Runner{}
	}
	if j.err == nil && j.runners[setting] == nil {
		j.runners[setting], j.err = j.Start(j.ctx, setting)
	}
	if j.err != nil {
		return cost, false
	}
	defer workload.TakeTurn(j.ctx)()
	if cost, j.halt = j.runners[setting].Try(trial); j.halt != nil {
		j.stop(setting)
	}
	return cost, j.halt == nil && cost.Status == harness.Returned
}

func (j *judge) stop(setting behavior.Setting) {
	j.runners[setting].Close()
	delete(j.runners, setting)
}

// restart makes the next trials the first of their processes.
func (j *judge) restart() {
	for setting := range j.runners {
		j.stop(setting)
	}
}

func (j *judge) initName() string { return j.Package.Name("init") }

// run sets a stream up, and runs its laps once.
func (j *judge) run(setting behavior.Setting, s *inputs.Stream, watch harness.Watch) (harness.Cost, bool) {
	return j.try(setting, harness.Trial{Setup: s.Setup, Laps: s.Laps, Rounds: 1, Watch: watch})
}

// confirmed returns what a test says, if it says something at first and twice more in fresh processes. One of three such tries may be disturbed.
func (j *judge) confirmed(test func() string) string { return j.confirm(test(), test) }

// confirm does the same for a test that has had its first try.
func (j *judge) confirm(message string, test func() string) string {
	for confirmations, failures := 0, 0; message != "" && confirmations < 2; {
		j.restart()
		if again := test(); again != "" {
			message, confirmations = again, confirmations+1
		} else if failures++; failures == 2 {
			return ""
		}
	}
	return message
}

// A timing is what one pass through a stream costs in two programs: as a rule, the old and the new.
type timing struct {
	ok                bool       // both completed it, with errors for the same laps
	time, wall, setup [2]float64 // in seconds
	// busy says that only the second did not finish. Its time is then the limit.
	busy     bool
	statuses []harness.Status
	digests  []uint64 // of the first's results
	renew    bool     // a lap uses up its input
}

// ratio is the second's time over the first's.
func (t timing) ratio() float64 { return t.time[1] / t.time[0] }

// sampleTime is long enough for the clock, and short enough to pass undisturbed now and then.
const sampleTime = time.Millisecond

// maxDigested is the size from which a varied stream's values take too long to compare.
const maxDigested = 3000

// timing returns the timing of one of the lab's streams.
func (j *judge) timing(s *inputs.Stream) timing {
	if _, known := j.timings[s]; !known {
		j.timings[s] = j.time(s, 5)
	}
	return j.timings[s]
}

func (j *judge) time(s *inputs.Stream, samples int) timing {
	return j.compare(before, after, s, samples)
}

// compare takes the least of some samples from each of two programs, in turns.
func (j *judge) compare(a, b behavior.Setting, s *inputs.Stream, samples int) (t timing) {
	if s == nil {
		return t
	}
	settings := [2]behavior.Setting{a, b}
	for i, setting := range settings {
		watch := harness.Statuses
		if s.Size() < maxDigested || slices.Contains(j.Streams, s) {
			watch = harness.Results
		}
		cost, ok := j.run(setting, s, watch)
		if i == 1 && j.halt != nil && j.halt.Busy {
			t.ok, t.busy, t.time[1] = true, true, behavior.TrialLimit.Seconds()
			return t
		}
		if !ok || slices.Contains(cost.Statuses, harness.Panicked) || i == 1 && !slices.Equal(cost.Statuses, t.statuses) {
			return t
		}
		if i == 0 {
			t.statuses, t.digests = cost.Statuses, cost.Digests
		}
		t.time[i], t.wall[i], t.setup[i] = cost.Time.Seconds(), math.Inf(1), cost.Setup.Seconds()
		t.renew = t.renew || cost.Touched || s.Consumes() || j.touches[s.Function]
		j.touches[s.Function] = t.renew
	}
	for range samples {
		trial := t.again(s, sampleTime)
		for i, setting := range settings {
			cost, ok := j.try(setting, trial)
			if !ok {
				return t
			}
			rounds := float64(trial.Rounds)
			t.time[i], t.wall[i] = min(t.time[i], max(cost.Time.Seconds(), 1e-9)/rounds), min(t.wall[i], cost.Wall.Seconds()/rounds)
		}
	}
	t.ok = true
	return t
}

// again returns a trial that repeats the laps for about so long, in the slower program.
func (t timing) again(s *inputs.Stream, d time.Duration) harness.Trial {
	const maxBuilt = 5000 // values
	rounds := int(d.Seconds() / max(t.time[0], t.time[1], 1e-8))
	if t.renew {
		rounds = min(rounds, maxBuilt/(s.Size()+10*len(s.Laps)))
	}
	return harness.Trial{Again: true, Rounds: max(rounds, 1), Renew: t.renew}
}

// A clear gain is a ratio of times that no disturbance would give.
const clearGain = 0.7

// lost reports whether a gain, as a ratio, is gone in another ratio. A quarter of it, as factors go, may be left.
func lost(gain, other float64) bool { return gain <= clearGain && other >= math.Pow(gain, 0.25) }

// faster spells a ratio of times.
func faster(ratio float64) string {
	switch {
	case ratio >= 0.95:
		return "no faster"
	case ratio > 0.5:
		return fmt.Sprintf("%.0f%% faster", 100*(1-ratio))
	}
	return times(1/ratio) + " faster"
}

func times(factor float64) string {
	if factor < 10 {
		return fmt.Sprintf("%.1f times", factor)
	}
	return report.Digits(math.Round(factor)) + " times"
}

// versus spells the new and the old time of one of n calls.
func versus(seconds [2]float64, n int) string {
	return fmt.Sprintf("%s against %s", spell(seconds[1]/float64(n)), spell(seconds[0]/float64(n)))
}

func spell(seconds float64) string { return report.Amount(seconds, "sec") }

// origin names where the input of a stream comes from.
func origin(s *inputs.Stream) string {
	if s.Benchmark == "" {
		return "the input of " + s.Call()
	}
	return "the input of " + s.Benchmark
}
