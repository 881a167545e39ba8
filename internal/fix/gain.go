package fix

import (
	"context"
	"slices"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// leastSaving is the share of the allocations or bytes that one change of a winning set must save.
// Those are counted, not timed, so many small savings may add up to a gain.
const leastSaving = 0.01

// effect returns the measurements of the workloads that speak for a candidate, and their outcome.
func (s *search) effect(c *candidate, speed *prove.Answer) (report.Outcome, []report.Measurement) {
	var outcomes []report.Outcome
	var own []report.Measurement
	for _, figures := range measure.Group(speed.Measurements) {
		b := prove.Benchmark{Package: figures[0].Package, Name: figures[0].Name}
		entered := speed.Entered[b]
		mayEnter := entered == nil || slices.Contains(entered, c.Function)
		if slices.Contains(c.hotIn, b) || len(c.hotIn) == 0 && mayEnter {
			outcomes, own = append(outcomes, figures.Outcome(s.Threshold)), append(own, figures...)
		}
	}
	return measure.Overall(outcomes), own
}

// sift settles the candidates that the measurements give no reason to keep, and
// returns the rest. None is kept on the strength of a benchmark that is not its own.
func (r *round) sift(batch []*candidate, speed *prove.Answer) (worthy []*candidate) {
	for _, c := range batch {
		switch outcome, own := r.effect(c, speed); {
		case outcome == report.Better, outcome == report.Unmeasured && r.Unmeasured:
			worthy = append(worthy, c)
		case outcome == report.Unmeasured && len(c.hotIn) > 0:
			r.warn(speed.Warnings...)
			r.settle(c, report.ChangeUnmeasured, "the benchmarks in which it is hot could not be measured: see the warnings", nil)
		case outcome == report.Unmeasured:
			r.warn(speed.Warnings...) // they say why none could be generated
			r.settle(c, report.ChangeUnmeasured, "no benchmark reaches it: add one, or take it unmeasured with -unmeasured", nil)
		default:
			c.change.Together = len(batch) - 1
			r.settle(c, report.ChangeRejected, "no measurable gain: "+measure.Describe(outcome, own, r.Threshold), speed)
		}
	}
	return worthy
}

// findRiders parts from a winning batch the changes that only ride on the others' gain: every edit costs a
// review. Each is left out in turn, coldest first, so that changes which gain only together are all kept.
func (r *round) findRiders(ctx context.Context, batch []*candidate, with *variant.Variant, speed *prove.Answer) (kept, riders []*candidate, err error) {
	for _, c := range slices.Backward(batch) {
		if outcome, _ := r.effect(c, speed); c.own != nil || c.joint || outcome == report.Unmeasured || standsAlone(c, batch) {
			continue
		}
		rest := slices.DeleteFunc(slices.Clone(batch), func(other *candidate) bool { return other == c })
		without, err := r.apply(rest)
		if err != nil {
			return nil, nil, err
		}
		q := prove.Question{Old: without, New: with, Reaching: c.hotIn, OnlyReaching: len(c.hotIn) > 0, OneGain: len(c.hotIn) > 0}
		answer, err := r.measure(ctx, q, len(batch)+1)
		if err != nil {
			return nil, nil, err
		}
		c.own = answer
		if outcome, own := r.effect(c, answer); outcome == report.Better || outcome != report.Worse && slices.ContainsFunc(own, saves) {
			r.prover.Forget(without)
			continue
		}
		r.prover.Forget(with)
		for _, other := range rest {
			other.own = nil // it was measured beside a change that is now out
		}
		batch, with, riders = rest, without, append(riders, c)
	}
	return batch, riders, nil
}

// standsAlone reports whether no other change of the batch is hot in c's benchmarks, so that their gain is c's.
func standsAlone(c *candidate, batch []*candidate) bool {
	return !slices.ContainsFunc(batch, func(other *candidate) bool {
		shared := slices.ContainsFunc(other.hotIn, func(b prove.Benchmark) bool { return slices.Contains(c.hotIn, b) })
		unknown := len(c.hotIn) == 0 || len(other.hotIn) == 0
		return other != c && (shared || unknown)
	})
}

// saves reports whether a measurement shows that less is allocated.
func saves(m report.Measurement) bool {
	least := map[string]float64{report.UnitAllocs: 1, report.UnitBytes: 8}[m.Unit]
	return least > 0 && m.Before-m.After >= max(least, leastSaving*m.Before) && m.High < 1
}

// seemsFaster reports whether a time's best estimate is a gain of half the threshold, sure or not.
func (s *search) seemsFaster(m report.Measurement) bool {
	return (m.Unit == report.UnitTime || m.Unit == report.UnitCPU) && m.Ratio <= 1-s.Threshold/2
}
