package fix

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/variant"
)

// A step is a set of changes that was proved together, and accepted.
type step struct {
	after *variant.Variant
	// speed is nil if speed is not among the checks.
	speed, correctness *prove.Answer
	// first and count locate its changes in the report.
	first, count int
}

// A round tries the candidates that one diagnosis gave.
type round struct {
	*search
	number int
	// base is the code that the sites were found in, and accepted those that are in the patch.
	base     *variant.Variant
	accepted []*candidate
}

func (s *search) round(ctx context.Context, number int, sites []diagnose.HotSite) (waiting []diagnose.HotSite, err error) {
	var paths []string
	for _, site := range sites {
		paths = append(paths, site.File)
	}
	fresh, err := s.sources.pin(paths)
	if err != nil {
		return nil, err
	}
	if len(fresh) > 0 && len(s.steps) > 0 {
		s.steps[len(s.steps)-1].after = s.current().With(fresh)
	}
	r := &round{search: s, number: number, base: s.current()}
	batch, waiting, err := s.candidates(r.base, sites, number)
	if err != nil || len(batch) == 0 {
		return nil, err
	}
	s.Progress.Notef("round %d: trying %s", number, report.Count(len(batch), "rewrite"))
	// A package at a time, so that a budget that runs out still leaves the hottest proved.
	for _, group := range byPackage(batch) {
		if err == nil {
			err = r.try(ctx, group)
		}
		if err != nil {
			left := slices.DeleteFunc(group, func(c *candidate) bool { return c.change.Status != "" })
			s.settle(left, report.ChangeRejected, "hone stopped before it was proved", nil)
		}
	}
	return waiting, err
}

// byPackage groups the candidates, in the order of each package's first.
func byPackage(batch []*candidate) [][]*candidate {
	var groups [][]*candidate
	for _, c := range batch {
		i := slices.IndexFunc(groups, func(group []*candidate) bool { return group[0].Package == c.Package })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], c)
	}
	return groups
}

// try proves a batch as one. Most batches are sound, so that is far cheaper than
// one proof each; one that fails or loses is halved until the cause stands alone.
func (r *round) try(ctx context.Context, batch []*candidate) error {
	if len(batch) == 0 {
		return nil
	}
	if time.Now().After(r.deadline) {
		return errOutOfTime
	}
	next, err := r.apply(batch)
	if err != nil {
		return err
	}
	defer func() {
		if r.current() != next {
			r.prover.Forget(next)
		}
	}()
	// A rewrite is far more often no gain than it is wrong, so speed comes first.
	st := &step{after: next}
	if r.Checks.Speed {
		if st.speed, err = r.ask(ctx, next, prove.Checks{Speed: true}, batch); err != nil {
			return err
		}
		if failed(st.speed) {
			return r.bisect(ctx, batch, st.speed)
		}
		if worthy := r.sift(batch, st.speed); len(worthy) < len(batch) {
			// What is kept must be what was measured.
			return r.try(ctx, worthy)
		}
	}
	checks := r.Checks
	checks.Speed = false
	if st.correctness, err = r.ask(ctx, next, checks, batch); err != nil {
		return err
	}
	if failed(st.correctness) {
		return r.bisect(ctx, batch, st.correctness)
	}
	return r.accept(batch, st)
}

func failed(a *prove.Answer) bool {
	return a.Proof.Outcome.Fails() || a.Hang() != nil
}

// apply returns the current code with the batch.
func (r *round) apply(batch []*candidate) (*variant.Variant, error) {
	var sites []rule.Site
	for _, c := range slices.Concat(r.accepted, batch) {
		sites = append(sites, c.Site)
	}
	files, _, err := rules.Apply(r.base.ReadFile, sites)
	return r.base.With(files), err
}

func (r *round) ask(ctx context.Context, next *variant.Variant, checks prove.Checks, batch []*candidate) (*prove.Answer, error) {
	// Leave time for what must follow.
	share := time.Until(r.deadline) / 2
	if !checks.Speed {
		share += share / 2
	}
	q := prove.Question{Old: r.current(), New: next, Checks: checks, Quick: true, Deadline: time.Now().Add(share)}
	// Each candidate's hottest benchmark comes first, in case there is no time for all.
	for _, c := range batch {
		q.Reaching = union(q.Reaching, c.hotIn[:min(1, len(c.hotIn))])
	}
	for _, c := range batch {
		q.Reaching = union(q.Reaching, c.hotIn)
	}
	answer, err := r.prover.Prove(ctx, q)
	if err != nil {
		return nil, err
	}
	if answer.OutOfTime && !failed(answer) {
		return nil, errOutOfTime
	}
	return answer, nil
}

func (r *round) bisect(ctx context.Context, batch []*candidate, failure *prove.Answer) error {
	if len(batch) == 1 {
		r.settle(batch, report.ChangeRejected, failure.Proof.Summary, failure)
		return nil
	}
	half := len(batch) / 2
	if err := r.try(ctx, batch[:half]); err != nil {
		return err
	}
	return r.try(ctx, batch[half:])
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
			r.settle([]*candidate{c}, report.ChangeUnmeasured, "the benchmarks in which it is hot could not be measured: see the warnings", nil)
		case outcome == report.Unmeasured:
			r.warn(speed.Warnings...) // they say why none could be generated
			r.settle([]*candidate{c}, report.ChangeUnmeasured, "no benchmark reaches it: add one, or take it unmeasured with -unmeasured", nil)
		default:
			c.change.Together = len(batch) - 1
			r.settle([]*candidate{c}, report.ChangeRejected, "no measurable gain: "+measure.Describe(outcome, own, r.Threshold), speed)
		}
	}
	return worthy
}

// effect returns the measurements of the workloads that speak for a candidate, and their outcome.
func (s *search) effect(c *candidate, speed *prove.Answer) (report.Outcome, []report.Measurement) {
	var outcomes []report.Outcome
	var own []report.Measurement
	for _, figures := range measure.Group(speed.Measurements) {
		b := prove.Benchmark{Package: figures[0].Package, Name: figures[0].Name}
		entered, watched := speed.Entered[b]
		if slices.Contains(c.hotIn, b) || len(c.hotIn) == 0 && (!watched || entered == nil || slices.Contains(entered, c.Function)) {
			outcomes, own = append(outcomes, figures.Outcome(s.Threshold)), append(own, figures...)
		}
	}
	return measure.Overall(outcomes), own
}

func (r *round) accept(batch []*candidate, st *step) error {
	st.first, st.count = len(r.report.Changes), len(batch)
	for _, c := range batch {
		status, reason := report.ChangeUnmeasured, "in the patch unmeasured, as speed is not among the checks"
		if st.speed != nil {
			reason = "in the patch unmeasured, as -unmeasured asks: no benchmark reaches it"
			if outcome, own := r.effect(c, st.speed); outcome == report.Better {
				status, reason = report.ChangeKept, measure.Describe(outcome, own, r.Threshold)
				if c.change.Together = len(batch) - 1; len(batch) > 1 {
					reason = fmt.Sprintf("with %s, %s", report.Count(len(batch)-1, "other change"), reason)
				}
			}
		}
		r.settle([]*candidate{c}, status, reason, st.speed)
	}
	if previous := r.current(); previous != r.sources.original {
		r.prover.Forget(previous)
	}
	r.accepted, r.steps = append(r.accepted, batch...), append(r.steps, st)
	return r.checkpoint()
}

// settle gives candidates their entries in the report. The evidence may be nil.
func (s *search) settle(batch []*candidate, status report.ChangeStatus, reason string, evidence *prove.Answer) {
	for _, c := range batch {
		c.change.Status, c.change.Reason = status, reason
		if evidence != nil {
			if _, c.change.Measurements = s.effect(c, evidence); failed(evidence) {
				c.change.Measurements = evidence.Measurements
			}
		}
		s.tried[c.key] = true
		s.report.Changes = append(s.report.Changes, c.change)
	}
}

func (s *search) checkpoint() error {
	patch, err := newPatch(s.root, s.sources.original, s.current())
	if err != nil || s.Checkpoint == nil {
		return err
	}
	return s.Checkpoint(patch)
}
