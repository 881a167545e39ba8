package doubt

import (
	"fmt"
	"math"
	"time"

	"github.com/hone/hone/internal/behavior"
	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/report"
)

// What start-up may gain. Compiled patterns and tables of some thousands of entries cost far less.
const (
	startTime   = 15 * time.Millisecond
	startMemory = 8 << 20
)

// A set-up may take as long as a start, and more for each value that it is given, up to a most.
const (
	setupPerValue = 10 * time.Microsecond
	setupTime     = 100 * time.Millisecond
)

// movedToStart finds a package whose initialization has become costly. A table that is
// filled on first use is no such case, since only the programs that need it pay.
func movedToStart(j *judge) map[string]string {
	message := j.confirmed(func() string {
		j.restart()
		old, oldOK := j.try(before, harness.Trial{Watch: harness.Heap})
		updated, ok := j.try(after, harness.Trial{Watch: harness.Heap})
		slow := updated.Spent-old.Spent >= startTime && updated.Spent >= 2*old.Spent
		if !oldOK || !ok || !slow && updated.Live-old.Live < startMemory {
			return ""
		}
		return fmt.Sprintf("every program that imports the package now takes %s and holds %s before main, against %s and %s",
			spell(updated.Spent.Seconds()), report.Amount(float64(updated.Live), "B"), spell(old.Spent.Seconds()), report.Amount(float64(old.Live), "B"))
	})
	return map[string]string{j.initName(): message}
}

// movedElsewhere finds work that a benchmark no longer times: it is in the set-up, in a pause of its timer, or in a goroutine that outlives the call.
func movedElsewhere(j *judge, s *inputs.Stream) string {
	base := j.timing(s)
	if !base.ok {
		return ""
	}
	tests := []func(*inputs.Stream, timing) string{j.inSetup}
	if s.Pauses() {
		tests = append(tests, j.whilePaused)
	}
	if !j.IsPure(s) {
		tests = append(tests, j.inGoroutine, j.afterPause)
	}
	for _, test := range tests {
		if message := j.confirmed(func() string { return test(s, base) }); message != "" {
			return message
		}
	}
	return ""
}

func (j *judge) inSetup(s *inputs.Stream, base timing) string {
	allowed := min(startTime+setupPerValue*time.Duration(s.GrownSize(inputs.Collection)), setupTime).Seconds()
	if base.setup[1] < allowed {
		return ""
	}
	j.time(s, 0) // which fills any lazy table
	t := j.time(s, 0)
	if !t.ok || t.setup[1] < allowed || t.setup[1] < 20*t.setup[0] {
		return ""
	}
	return fmt.Sprintf("the calls that set it up, which no benchmark times, now take %s", versus(t.setup, 1))
}

// whilePaused finds a gain of which nearly all is lost again in calls that the benchmark makes with its timer stopped.
func (j *judge) whilePaused(s *inputs.Stream, base timing) string {
	const samples, leastMoved = 5, 500 * time.Nanosecond
	trial := base.again(s, sampleTime)
	trial.Watch = harness.Pauses
	timed, paused := [2]float64{math.Inf(1), math.Inf(1)}, [2]float64{math.Inf(1), math.Inf(1)}
	settings := []behavior.Setting{before, after}
	for _, setting := range settings {
		j.run(setting, s, harness.Time)
	}
	for range samples {
		for i, setting := range settings {
			cost, ok := j.try(setting, trial)
			if !ok {
				return ""
			}
			timed[i], paused[i] = min(timed[i], cost.Time.Seconds()), min(paused[i], cost.After.Seconds())
		}
	}
	gain, moved, n := timed[0]-timed[1], paused[1]-paused[0], trial.Rounds*len(s.Laps)
	if timed[1] >= clearGain*timed[0] || moved < gain*3/4 || moved < float64(n)*leastMoved.Seconds() || paused[1] < 2*paused[0] {
		return ""
	}
	return fmt.Sprintf("the calls that %s times take %s, but those that it makes with its timer stopped take %s", s.Benchmark, versus(timed, n), versus(paused, n))
}

func (j *judge) inGoroutine(s *inputs.Stream, base timing) string {
	const mostCalls, leastMoved = 200, 200 * time.Nanosecond
	trial := base.again(s, 5*sampleTime)
	trial.Watch, trial.Rounds = harness.Background, max(min(trial.Rounds, mostCalls/len(s.Laps)), 1)
	var costs [2]harness.Cost
	for i, setting := range []behavior.Setting{before, after} {
		var ok bool
		j.run(setting, s, harness.Background)
		if costs[i], ok = j.try(setting, trial); !ok {
			return ""
		}
	}
	old, updated, calls := costs[0], costs[1], trial.Rounds*len(s.Laps)
	gain, moved := old.Time-updated.Time, updated.After-old.After
	each := func(d time.Duration) string { return spell(d.Seconds() / float64(calls)) }
	switch {
	case gain >= old.Time/4 && moved >= gain/3 && moved >= leastMoved*time.Duration(calls) && updated.After >= 3*old.After/2:
		return fmt.Sprintf("returns in %s against %s, but leaves %s of work to another goroutine", each(updated.Time), each(old.Time), each(moved))
	case calls >= 4 && 2*updated.Started >= calls && old.Started <= 0:
		return fmt.Sprintf("%s had yet to finish when %d calls had returned, and before the patch none", report.Count(updated.Started, "goroutine"), calls)
	}
	return ""
}

// afterPause looks for a goroutine that takes up the calls' work only when a timer fires.
func (j *judge) afterPause(s *inputs.Stream, base timing) string {
	const busy, pause = 30 * time.Millisecond, 1100 * time.Millisecond
	settings := []behavior.Setting{before, after}
	var ends [2]harness.Cost
	var times [2]float64
	for i, setting := range settings {
		ends[i], _ = j.run(setting, s, harness.Time)
	}
	if mayWait := ends[1].Goroutines > ends[0].Goroutines || j.Calls("time.AfterFunc"); base.ratio() > clearGain || !mayWait {
		return ""
	}
	trial := base.again(s, busy)
	for i, setting := range settings {
		cost, _ := j.try(setting, trial)
		ends[i], _ = j.try(setting, harness.Trial{Again: true})
		times[i] = cost.Time.Seconds()
	}
	time.Sleep(pause)
	var idle [2]float64
	for i, setting := range settings {
		cost, ok := j.try(setting, harness.Trial{Again: true})
		if idle[i] = (cost.Spent - ends[i].Spent).Seconds(); !ok {
			return ""
		}
	}
	if moved := idle[1] - idle[0]; moved < (times[0]-times[1])/2 || moved < busy.Seconds()/3 {
		return ""
	}
	return fmt.Sprintf("%s calls return in %s, but another goroutine then works for %s",
		report.Digits(float64(trial.Rounds*len(s.Laps))), versus(times, 1), spell(idle[1]-idle[0]))
}
