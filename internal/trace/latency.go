package trace

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	xtrace "golang.org/x/exp/trace"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

// Woke is the name of the frame that divides a stack of the tail profile. Nearer the leaf is the goroutine that was
// to blame, if another was; nearer the root is the request that waited.
const Woke = "(held up)"

// The labels of the tail profile.
const (
	StateLabel  = "state"  // the request's State
	DoingLabel  = "doing"  // the State of the goroutine to blame
	SharedLabel = "shared" // how many of that goroutine's outermost frames were still there when it ended the wait
	RegionLabel = "region"
)

const (
	// bucketsPerDoubling keeps a quantile within 2% of the truth.
	bucketsPerDoubling = 32
	// slowest is the part of the requests that is the tail.
	slowest = 0.01
	// minRequests is the fewest of which the slowest says anything.
	minRequests = 20
	// maxCauses bounds the sums of one distribution. Past it, new causes lose their stacks.
	maxCauses = 200_000
)

// A distribution adds up requests by their duration.
type distribution struct {
	count, causes int
	buckets       map[int]*bucket
}

// A bucket holds the requests of nearly one duration.
type bucket struct {
	count   int
	total   time.Duration
	causes  map[cause]time.Duration
	example []piece // the first of them
}

func (b *bucket) mean() float64 { return b.total.Seconds() / float64(b.count) }

func (d *distribution) bucket(index int, example []piece) *bucket {
	if d.buckets == nil {
		d.buckets = map[int]*bucket{}
	}
	if d.buckets[index] == nil {
		d.buckets[index] = &bucket{causes: map[cause]time.Duration{}, example: slices.Clone(thin(example, 40))}
	}
	return d.buckets[index]
}

func (d *distribution) add(r *request, end xtrace.Time) {
	length := max(end.Sub(r.start), 1)
	b := d.bucket(int(math.Log2(float64(length))*bucketsPerDoubling), r.pieces)
	d.count, b.count, b.total = d.count+1, b.count+1, b.total+length
	d.causes -= len(b.causes)
	for _, p := range r.pieces {
		if p.state == Collector { // whoever allocates is to blame, wherever the request was
			p.cause = cause{state: Collector}
		}
		if d.causes >= maxCauses && b.causes[p.cause] == 0 {
			p.cause = cause{state: p.state}
		}
		b.causes[p.cause] += p.length()
	}
	d.causes += len(b.causes)
}

func (d *distribution) merge(other *distribution) {
	d.count += other.count
	for index, from := range other.buckets {
		b := d.bucket(index, from.example)
		b.count, b.total = b.count+from.count, b.total+from.total
		for c, length := range from.causes {
			b.causes[c] += length
		}
	}
}

// between yields each bucket with the number of its requests that rank between two quantiles.
func (d *distribution) between(low, high float64) iter.Seq2[*bucket, float64] {
	return func(yield func(*bucket, float64) bool) {
		n, below := float64(d.count), 0.0
		for _, index := range slices.Sorted(maps.Keys(d.buckets)) {
			b := d.buckets[index]
			within := min(below+float64(b.count), high*n) - max(below, low*n)
			if below += float64(b.count); within > 1e-9 && !yield(b, within) {
				return
			}
		}
	}
}

// at returns the bucket of the request at a quantile: the least that so many do not exceed.
func (d *distribution) at(quantile float64) (last *bucket) {
	for b := range d.between(0, quantile) {
		last = b
	}
	return last
}

// mean returns the seconds that a request between two quantiles spent for each cause.
func (d *distribution) mean(low, high float64) map[cause]float64 {
	means := map[cause]float64{}
	for b, within := range d.between(low, high) {
		for c, length := range b.causes {
			means[c] += length.Seconds() / float64(b.count) * within / ((high - low) * float64(d.count))
		}
	}
	return means
}

// excess returns what a slow request spent that a typical one did not.
func (d *distribution) excess() map[cause]float64 {
	slow, typical := d.mean(1-slowest, 1), d.mean(0.4, 0.6)
	for c := range slow {
		if slow[c] -= typical[c]; slow[c] <= 0 {
			delete(slow, c)
		}
	}
	return slow
}

func (d *distribution) summarize(noun string, gc collector) (*report.Latency, *profile.Profile) {
	l := &report.Latency{Of: noun, Requests: d.count, P50: d.at(0.5).mean(), P90: d.at(0.9).mean(), P99: d.at(0.99).mean(), Max: d.at(1).mean(), Histogram: d.histogram()}
	if d.count < minRequests {
		return l, nil
	}
	excess, byState := d.excess(), map[State]float64{}
	for c, seconds := range excess {
		l.Tail, byState[c.state] = l.Tail+seconds, byState[c.state]+seconds
	}
	for _, state := range slices.Sorted(maps.Keys(byState)) {
		l.Breakdown = append(l.Breakdown, report.Portion{Name: state.Phrase(), Share: byState[state] / l.Tail})
	}
	slices.SortStableFunc(l.Breakdown, func(a, b report.Portion) int { return cmp.Compare(b.Share, a.Share) })
	l.Timeline = timeline(d.at(1 - slowest/2).example)
	gc.charge(excess)
	return l, tailProfile(excess)
}

func tailProfile(excess map[cause]float64) *profile.Profile {
	b := profile.NewBuilder(profile.NewHeader(profile.Tail))
	for _, c := range slices.SortedFunc(maps.Keys(excess), func(a, b cause) int {
		return cmp.Or(cmp.Compare(excess[b], excess[a]), a.by.order()-b.by.order(), a.at.order()-b.at.order())
	}) {
		labels := profile.NewLabels(StateLabel, string(c.state), DoingLabel, string(c.doing), RegionLabel, c.region, SharedLabel, strconv.Itoa(sharedRoot(c.by, c.woke)))
		b.AddLabeled(c.at.appendTo(append(c.by.appendTo(nil, b), b.Line(Woke, "", 0)), b), labels, int64(excess[c]*1e9))
	}
	return b.Profile()
}

func (d *distribution) histogram() (bins []report.Bin) {
	const width = bucketsPerDoubling / 4
	indexes := slices.Sorted(maps.Keys(d.buckets))
	bound := func(bin int) float64 { return math.Exp2(float64(bin*width)/bucketsPerDoubling) / 1e9 }
	first := indexes[0] / width
	for _, index := range indexes {
		for len(bins) <= index/width-first {
			bins = append(bins, report.Bin{From: bound(first + len(bins)), To: bound(first + len(bins) + 1)})
		}
		bins[len(bins)-1].Count += d.buckets[index].count
	}
	return bins
}

func timeline(pieces []piece) (steps []report.Stretch) {
	for _, p := range pieces {
		step := report.Stretch{Start: p.start.Sub(pieces[0].start).Seconds(), Seconds: p.length().Seconds(), State: p.state.Phrase(), Region: p.region}
		if p.at.isOwn() {
			step.In = p.at.own.Func
		}
		if p.state == Lock && p.woke.isOwn() {
			step.By = p.woke.own.Func
		} else if p.by.isOwn() {
			step.By = p.by.own.Func
		}
		if n := len(steps) - 1; n >= 0 && steps[n].State == step.State && steps[n].In == step.In && steps[n].By == step.By && steps[n].Region == step.Region {
			steps[n].Seconds += step.Seconds
		} else {
			steps = append(steps, step)
		}
	}
	return steps
}
