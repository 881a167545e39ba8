package tune

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/hone/hone/internal/report"
)

const (
	// limitShare is the part of the memory that GOMEMLIMIT gets at first. The rest is for what
	// the runtime does not count, such as the program's code, and for its overshooting.
	limitShare = 0.85
	// trialRoom is the part of the memory within which a trial must peak, and finalRoom
	// that for every run which confirms it, of which there are more.
	trialRoom, finalRoom = 0.9, 0.95
)

// settings are environment variables. Today's are none.
type settings map[string]string

func collectorSettings(gogc int, limit float64) settings {
	return settings{"GOGC": strconv.Itoa(gogc), "GOMEMLIMIT": fmt.Sprintf("%dMiB", int64(limit/mib))}
}

func (s settings) with(name, value string) settings {
	next := maps.Clone(s)
	next[name] = value
	return next
}

func (s settings) environ() []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		env = append(env, name+"="+s[name])
	}
	return env
}

func size(bytes float64) string { return report.Amount(bytes, "B") }

// describe fills in what the model knows, and chooses the memory if the user has not.
func describe(m *model, memory, cgroup int64) *report.Tuning {
	t := &report.Tuning{Env: settings{}, Memory: memory, MemorySource: "-memory", LiveHeap: int64(m.maxLive), CollectorShare: m.share()}
	switch {
	case memory > 0:
	case cgroup > 0:
		t.Memory, t.MemorySource = cgroup, "the cgroup's limit"
	default:
		t.Memory, t.MemorySource = int64(2*m.peak), "twice today's peak"
	}
	if len(m.cycles) == 0 {
		return t
	}
	// The curve goes a little past the memory, to show what more would buy.
	for _, gogc := range append([]int{50}, ladder...) {
		cpu, peak := m.predict(gogc, math.Inf(1))
		t.Curve = append(t.Curve, report.Trial{Env: settings{"GOGC": strconv.Itoa(gogc)}, CPU: cpu, PeakMemory: int64(peak)})
		if peak > 1.5*float64(t.Memory) || gogc >= 2*m.knee(math.Inf(1)) {
			break
		}
	}
	return t
}

// growth says what a limit does to a larger live heap.
func growth(m *model, limit float64) string {
	heap := m.heapUnder(limit)
	crowded := fmt.Sprintf("As it grows the gain shrinks, and beyond about %s the collector runs more often than with the defaults.", size(heap/2))
	if heap/2 <= m.maxLive {
		crowded = "The limit already makes the collector run more often than with the defaults."
	}
	return fmt.Sprintf("The live heap reached %s. %s Near %s it takes up to half of the processors, and past that the program exceeds GOMEMLIMIT: tune again before then.",
		size(m.maxLive), crowded, size(heap))
}

func noRoom(m *model, t *report.Tuning) string {
	return fmt.Sprintf("the live heap of %s leaves the collector no room within %s: raise -memory", size(m.maxLive), size(float64(t.Memory)))
}

func littleToGain(m *model, t *report.Tuning, threshold float64) string {
	if cpu, _ := m.predict(m.knee(math.Inf(1)), math.Inf(1)); cpu < 1-threshold {
		return fmt.Sprintf("%s leaves the collector too little room to save any time: raise -memory", size(float64(t.Memory)))
	}
	return "the collector costs too little for a setting to save"
}
