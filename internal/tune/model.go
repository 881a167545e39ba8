package tune

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
)

const (
	mib = 1 << 20
	// leastGoal is the heap at which the runtime first collects, for each 100 of GOGC.
	leastGoal = 4 * mib
	// limitHeadroom is the part of what GOMEMLIMIT leaves that the runtime gives to the heap.
	limitHeadroom = 0.97
	// leastRunway is the part of the live heap by which it must be able to grow. With less, a limit makes the collector thrash.
	leastRunway = 0.25
	// worthwhile is the part of today's CPU time that a doubling of GOGC must save to be worth its memory.
	worthwhile = 0.03
)

// ladder holds the values of GOGC that are considered.
var ladder = []int{100, 150, 200, 300, 400, 600, 800, 1200, 1600, 2400, 3200}

// A model predicts a program's costs from one run's collections. A collection costs the same however
// much garbage there is, so the collector's time falls as the runway between two of them grows. The
// model only says which settings to run: it knows nothing of caches, or of the kernel's work for fresh pages.
type model struct {
	cycles []cycle
	// cpu is the seconds of the whole run, and peak its resident bytes.
	cpu, peak float64
	// maxHeap is the largest heap that was seen, and live the last live one.
	maxHeap, live float64
	maxLive       float64
	procs         int
	// profiled is the collector's share by a CPU profile, if one was taken.
	profiled float64
}

// A cycle is one collection, with the allocation that led to it.
type cycle struct {
	// live is what the one before it left, and roots are the stacks and globals.
	live, roots float64
	runway, cpu float64
	forced      bool
}

var traceLine = regexp.MustCompile(`gc \d+ @.* ms clock, ([\d.+/]+) ms cpu, \d+->(\d+)->(\d+) MB, (\d+) MB goal, (\d+) MB stacks, (\d+) MB globals, (\d+) P( \(forced\))?`)

var decimal = regexp.MustCompile(`[\d.]+`)

// read takes in a line of a program's output, if GODEBUG=gctrace=1 printed it.
func (m *model) read(line string) {
	match := traceLine.FindStringSubmatch(line)
	if match == nil {
		return
	}
	number := func(text string) float64 {
		n, _ := strconv.ParseFloat(text, 64)
		return n
	}
	// The runtime rounds sizes down to whole MiB.
	size := func(group int) float64 { return (number(match[group]) + 0.5) * mib }
	c := cycle{live: m.live, roots: size(5) + size(6) - mib, runway: max(size(4)-m.live, mib/2), forced: match[8] != ""}
	for _, phase := range decimal.FindAllString(match[1], -1) {
		c.cpu += number(phase) / 1000
	}
	m.cycles, m.live = append(m.cycles, c), size(3)
	m.maxHeap, m.maxLive, m.procs = max(m.maxHeap, size(2)), max(m.maxLive, m.live), int(number(match[7]))
}

// share returns the collector's part of today's CPU time. Its log times the
// workers by the clock, so on a busy machine they seem to use more than they do.
func (m *model) share() float64 {
	const most = 0.9
	var seconds float64
	for _, c := range m.cycles {
		seconds += c.cpu
	}
	return cmp.Or(m.profiled, min(seconds/max(m.cpu, 1e-9), most))
}

// overhead returns the resident bytes that are not the heap's.
func (m *model) overhead() float64 { return max(m.peak-m.maxHeap, 0) }

// heapUnder returns the largest heap that a limit allows.
func (m *model) heapUnder(limit float64) float64 { return limitHeadroom * (limit - m.overhead()) }

// allows reports whether the live heap has room under a limit.
func (m *model) allows(limit float64) bool { return m.heapUnder(limit) >= (1+leastRunway)*m.maxLive }

// predict returns the CPU time, as a ratio to today's, and the peak memory. The limit must allow the live heap.
func (m *model) predict(gogc int, limit float64) (cpu, peak float64) {
	percent := float64(gogc) / 100
	var today, then, allocated, heap float64
	for _, c := range m.cycles {
		goal := min(max(c.live+(c.live+c.roots)*percent, leastGoal*percent), m.heapUnder(limit))
		today, allocated, heap = today+c.cpu, allocated+c.runway, max(heap, goal)
		if c.forced {
			then += c.cpu
		} else {
			then += c.cpu * c.runway / (goal - c.live)
		}
	}
	if today == 0 {
		return 1, m.peak
	}
	return 1 - m.share()*(1-then/today), m.overhead() + math.Min(heap, allocated+m.maxLive)
}

// knee returns the GOGC past which more memory buys little.
func (m *model) knee(limit float64) int {
	top := len(ladder) - 1
	for i, gogc := range ladder {
		here, _ := m.predict(gogc, limit)
		if doubled, _ := m.predict(2*gogc, limit); here-doubled >= worthwhile {
			continue
		}
		// Where it is the limit that ends the gain, a larger GOGC costs nothing, and uses all the room: the
		// live heap is often less than the log says, which counts what was allocated during a collection.
		if unlimited, _ := m.predict(2*gogc, math.Inf(1)); here-unlimited >= worthwhile {
			return ladder[min(i+2, top)]
		}
		return gogc
	}
	return ladder[top]
}
