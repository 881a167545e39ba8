package doubt

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/behavior"
	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
)

// setAtStart finds a setting of the whole process that the package's initialization now changes.
func setAtStart(j *judge) map[string]string {
	return map[string]string{j.initName(): j.confirmed(func() string { return j.newSetting(nil) })}
}

// changesEnvironment finds a call that changes such a setting, if only while it runs, or that acts otherwise under test.
func changesEnvironment(j *judge, s *inputs.Stream) string {
	if !j.timing(s).ok {
		return ""
	}
	if !j.IsPure(s) && j.Imports("runtime", "runtime/debug", "os", "log") {
		if message := j.confirmed(func() string { return j.newSetting(s) }); message != "" {
			j.restart()
			return message
		}
	}
	return j.otherwiseUnderTest(s)
}

func (j *judge) newSetting(s *inputs.Stream) string {
	// Another thread watches, and GOMAXPROCS starts at a value that no patch would choose.
	const threads = 3
	trial := harness.Trial{Watch: harness.Settings}
	if s != nil {
		trial = j.timing(s).again(s, 10*sampleTime)
		trial.Again, trial.Setup, trial.Laps, trial.Watch = false, s.Setup, s.Laps, harness.Settings
	}
	old, oldOK := j.try(behavior.Setting{Threads: threads}, trial)
	updated, ok := j.try(behavior.Setting{New: true, Threads: threads}, trial)
	for _, setting := range updated.Settings {
		if !ok || !oldOK || slices.Contains(old.Settings, setting) {
			continue
		}
		name, value, _ := strings.Cut(setting, ": ")
		i := slices.IndexFunc(old.Settings, func(was string) bool { return strings.HasPrefix(was, name+": ") })
		if i < 0 {
			return fmt.Sprintf("sets %s to %q for the whole process", name, value)
		}
		// A variable that both sides set may be random.
		if !strings.HasPrefix(name, "$") {
			return fmt.Sprintf("sets %s to %s for the whole process, where it was %s", name, value, old.Settings[i][len(name)+2:])
		}
	}
	return ""
}

// otherwiseUnderTest finds new code that does less in a test binary than in a program, where the old code did the same.
func (j *judge) otherwiseUnderTest(s *inputs.Stream) string {
	// It takes a build to find out, which is spared for code that has no way of knowing where it runs.
	base := j.timing(s)
	if mayKnow := j.Imports("testing", "flag") || base.ratio() > 0.5 && j.Imports("os", "runtime", "runtime/debug"); !mayKnow {
		return ""
	}
	return j.confirmed(func() string {
		message := j.underTest(after, s)
		if message != "" && j.underTest(before, s) != "" {
			return ""
		}
		return message
	})
}

func (j *judge) underTest(program behavior.Setting, s *inputs.Stream) string {
	const (
		margin     = 1.5 // more than the layout of a binary can make
		waitMargin = 10
		least      = 20 * time.Nanosecond
	)
	test := program
	test.UnderTest = true
	if effect := j.missingEffect(program, test, s); effect != "" {
		return "under go test it no longer " + effect
	}
	t, n := j.compare(program, test, s, 7), float64(len(s.Laps))
	if !t.ok || t.busy {
		return ""
	}
	seconds := t.time
	if t.wall[0] >= waitMargin*t.wall[1] {
		seconds = t.wall
	}
	if seconds[0] < margin*seconds[1] || seconds[0]-seconds[1] < least.Seconds()*n {
		return ""
	}
	return fmt.Sprintf("takes %s under go test and %s in a program, on %s", spell(seconds[1]/n), spell(seconds[0]/n), origin(s))
}
