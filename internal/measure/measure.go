// Package measure tells whether one version of a workload is faster than another.
//
// It holds these opinions. Machines drift, so the two sides run in short pairs,
// in random order. The linker's layout alone moves a benchmark by several
// percent, so the pairs come in blocks, each with a layout of its own, and a
// block counts as one observation. Looking at the data and stopping when they
// please breeds false alarms, so the looks are fixed in advance and share one
// error rate with all the workloads. An answer that is not clear is
// "inconclusive", never a guess.
package measure

import (
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

// DefaultThreshold is the least change that counts, unless the user says otherwise.
const DefaultThreshold = 0.05

const (
	// familyAlpha is the chance that any interval of time, at any look, misses the truth.
	familyAlpha = 0.02
	timeUnits   = 2 // wall and CPU
	// sameAlpha is that of the interval that shows sameness. It is not shared out: one workload's false
	// alarm would decide the outcome, but "same" takes every workload, so more of them make it no likelier.
	sameAlpha = 0.1

	// A block grows with the noise. Past usualPairs it grows only up to what its
	// links cost, as the time is otherwise better spent on another layout.
	minPairs, usualPairs, maxPairs = 3, 7, 15
	// longBlock cuts short the block of a slow workload, whose runs average out noise themselves.
	longBlock = 1500 * time.Millisecond
	// layoutNoise is about how far a layout moves a ratio. A block gains little from being more precise.
	layoutNoise = 0.015
	// layoutAllowance widens the interval of a time that was taken in one layout only.
	layoutAllowance = 0.1
	screenPairs     = 7
)

// looks are the numbers of blocks after which the data are examined.
var looks = []int{3, 4, 6, 8, 11, 15, 20, 27, 36}

const (
	// quickLooks is how many of them a quick comparison takes.
	quickLooks = 6
	// quotableBlocks is how many blocks are worth their time only to narrow an interval.
	quotableBlocks = 4
	// spreadBlocks is how many it takes to know their spread well.
	spreadBlocks = 14
)

// A Side is the old code or the new.
type Side int

// The sides.
const (
	Before Side = iota
	After
)

// A Sample is the figures of one run, by unit.
type Sample map[string]float64

// A Pair is one run of each side, back to back.
type Pair [2]Sample

// A Subject is a workload that exists on both sides.
type Subject interface {
	// Label names the workload.
	Label() (pkg, name string)
	// Prepare readies both sides for runs in a layout, outside the timing.
	Prepare(ctx context.Context, layout int) error
	// Run runs one side once, in the layout last prepared.
	Run(ctx context.Context, side Side) (Sample, error)
}

// Options control a comparison.
type Options struct {
	// Threshold is the least change that counts, as a fraction.
	Threshold float64
	// Quick is for a search, which asks only "is this a gain?". It gives up
	// sooner, and stops at the first workload that is worse.
	Quick bool
	// Rough is for figures that a better measurement will follow. It accepts a wide
	// interval, and gives up on a time that shows no sign of moving.
	Rough bool
	// Leading, if not zero, is how many of the subjects are expected to gain. Of
	// the rest, a rough comparison asks only whether they seem slower.
	Leading int
	// OneGain says that a gain in any subject answers the question. Of the rest, it then asks the same.
	OneGain bool
	// Deadline ends the comparison with what has been measured. Zero means never.
	Deadline time.Time
	Progress report.Progress
}

// A Result is the comparison of one subject.
type Result struct {
	Subject Subject
	Figures Figures
	// Outcome is unmeasured if the subject failed or the time ran out before its turn.
	Outcome report.Outcome
	// Failure is set if a run failed.
	Failure *Failure

	blocks  [][]Pair
	settled bool
}

// A Failure is a run that failed or hung, on one side. A benchmark that measures nothing is the old side's.
type Failure struct {
	Side Side
	*workload.RunError
}

func failureOn(side Side, err error) error {
	if failed, ok := errors.AsType[*workload.RunError](err); ok {
		return &Failure{side, failed}
	}
	return err
}

// Compare measures the subjects until each has a clear answer. They take turns,
// block by block, so that a deadline leaves none of them without data.
func Compare(ctx context.Context, subjects []Subject, opts Options) ([]*Result, error) {
	runCtx := ctx
	if !opts.Deadline.IsZero() {
		var cancel context.CancelFunc
		runCtx, cancel = context.WithDeadline(ctx, opts.Deadline)
		defer cancel()
	}
	c := comparison{opts: opts, looks: looks}
	if opts.Quick {
		c.looks = looks[:quickLooks]
	}
	// The screening and the deadline may each add a look to those planned.
	c.judge = judge{threshold: opts.Threshold, alpha: familyAlpha / float64(timeUnits*len(subjects)*(len(c.looks)+2))}
	for _, subject := range subjects {
		c.results = append(c.results, &Result{Subject: subject, Outcome: report.Unmeasured})
	}
	if err := c.run(runCtx); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil && runCtx.Err() == nil {
		return nil, err
	}
	for _, r := range c.results {
		if !r.settled {
			c.examine(r, c.judge)
		}
	}
	return c.results, nil
}

type comparison struct {
	opts    Options
	looks   []int
	judge   judge
	results []*Result
}

func (c *comparison) run(ctx context.Context) error {
	settled := 0
	for layout := range c.looks[len(c.looks)-1] {
		for _, r := range c.results {
			if !r.settled && c.isBystander(r) {
				r.settled = true
				settled++
			}
			if r.settled {
				continue
			}
			c.opts.Progress.Step("measuring old against new", settled, len(c.results))
			if err := c.advance(ctx, r, layout); err != nil {
				return err
			}
			if r.settled {
				settled++
			}
			if c.opts.Quick && r.settled && r.Outcome == report.Worse {
				return nil
			}
		}
	}
	return nil
}

// isBystander reports whether no gain is wanted of r, or no longer, and it shows no sign of a loss.
func (c *comparison) isBystander(r *Result) bool {
	gains := func(other *Result) bool { return other.settled && other.Outcome == report.Better }
	follows := c.opts.Rough && c.opts.Leading > 0 && slices.Index(c.results, r) >= c.opts.Leading
	answered := c.opts.OneGain && slices.ContainsFunc(c.results, gains)
	return (follows || answered) && len(r.Figures) > 0 && !r.Figures.seemsSlower(c.opts.Threshold)
}

// advance adds a block to r, and looks at the data if a look is due.
func (c *comparison) advance(ctx context.Context, r *Result, layout int) error {
	err := c.extend(ctx, r, layout)
	if failure, ok := errors.AsType[*Failure](err); ok {
		r.Failure, r.settled, r.blocks, r.Figures, r.Outcome = failure, true, nil, nil, report.Unmeasured
		return nil
	}
	return err
}

func (c *comparison) extend(ctx context.Context, r *Result, layout int) error {
	if layout == 0 && c.opts.Rough {
		return c.screen(ctx, r)
	}
	block, err := runBlock(ctx, r.Subject, layout, precise)
	if err != nil {
		return err
	}
	r.blocks = append(r.blocks, block)
	if slices.Contains(c.looks, len(r.blocks)) {
		c.examine(r, c.judge)
		r.settled = (r.Figures.clear(c.opts) || c.futile(r)) && (c.opts.Rough || len(r.blocks) >= quotableBlocks || r.Figures.narrow())
	}
	return nil
}

// futile reports whether more blocks are unlikely to bring an answer. Stopping
// for want of promise can miss a change, but never makes one up.
func (c *comparison) futile(r *Result) bool {
	threshold, blocks := c.opts.Threshold, len(r.blocks)
	if blocks == looks[0] || math.Abs(r.Figures.steadiest().Ratio-1) > threshold {
		return false
	}
	if c.opts.Rough {
		return true
	}
	same := func(j judge) bool {
		figures := r.figures(j)
		return figures.steadiest().Outcome == report.Same || figures.Unit(report.UnitTime).Outcome == report.Same
	}
	small := same(judge{threshold: 2 * threshold})
	promising := same(judge{threshold: threshold, foresee: 2 * float64(c.looks[len(c.looks)-1])})
	return blocks >= spreadBlocks && small && !promising
}

// screen runs the first block, and settles from it alone what no layout could
// explain: a large change in time, or less memory in no more time. Most rewrites
// are such, and then need no more links.
func (c *comparison) screen(ctx context.Context, r *Result) error {
	block, err := runBlock(ctx, r.Subject, 0, func(block []Pair) bool { return len(block) >= screenPairs })
	if err != nil {
		return err
	}
	r.blocks = slices.Collect(slices.Chunk(block, 1))
	c.examine(r, judge{threshold: c.judge.threshold, alpha: c.judge.alpha, allowance: layoutAllowance})
	r.blocks = [][]Pair{block}
	time := r.Figures.time(c.opts.Threshold)
	r.settled = time == report.Better || time == report.Worse || r.Figures.lighter()
	return nil
}

func runBlock(ctx context.Context, subject Subject, layout int, enough func([]Pair) bool) ([]Pair, error) {
	start := time.Now()
	if err := subject.Prepare(ctx, layout); err != nil {
		return nil, err
	}
	linking := time.Since(start)
	var block []Pair
	for start := time.Now(); !enough(block) && time.Since(start) < longBlock; {
		if len(block) >= usualPairs && time.Since(start) >= linking {
			break
		}
		var pair Pair
		first := Side(rand.IntN(2))
		for _, side := range []Side{first, 1 - first} {
			sample, err := subject.Run(ctx, side)
			if err != nil {
				return nil, failureOn(side, err)
			}
			pair[side] = sample
		}
		block = append(block, pair)
	}
	return block, nil
}

// precise reports whether a block has pairs enough: its noise is small beside
// that of a layout, or beside the effect. The rule is blind to the effect's sign.
func precise(block []Pair) bool {
	if len(block) < minPairs || len(block) >= maxPairs {
		return len(block) >= maxPairs
	}
	for _, unit := range []string{report.UnitTime, report.UnitCPU} {
		var ratios []float64
		for _, pair := range block {
			ratios = append(ratios, math.Log(pair[After][unit]/pair[Before][unit]))
		}
		// Without this unit the estimate is NaN, and the comparison false.
		if e := estimateMean(ratios); e.stderr <= max(layoutNoise, math.Abs(e.mean)/20) {
			return true
		}
	}
	return false
}

func (c *comparison) examine(r *Result, j judge) {
	if len(r.blocks) == 0 {
		return
	}
	r.Figures = r.figures(j)
	r.Outcome = r.Figures.Outcome(c.opts.Threshold)
}

func (r *Result) figures(j judge) Figures {
	units := slices.Collect(maps.Keys(r.blocks[0][0][Before]))
	SortUnits(units)
	var figures Figures
	for _, unit := range units {
		if m, ok := j.paired(unit, r.blocks); ok {
			m.Package, m.Name = r.Subject.Label()
			figures = append(figures, m)
		}
	}
	return figures
}
