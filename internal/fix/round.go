package fix

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/propose"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// batchSize is the most changes that are proved as one.
const batchSize = 8

// A step is a set of changes that was proved together, and accepted.
type step struct {
	after *variant.Variant
	// speed is nil if speed is not among the checks.
	speed, correctness *prove.Answer
	// first and count locate its changes in the report.
	first, count int
}

// A round tries the proposals of one offer.
type round struct {
	*search
	number int
	offer  *propose.Offer
	// base is the code that the offer was made for, and accepted the proposals that are in the patch.
	base     *variant.Variant
	accepted []*candidate
}

func (r *round) run(ctx context.Context) (err error) {
	if r.offer.Attempt != nil {
		return r.judge(ctx, r.offer.Attempt)
	}
	var all []*candidate
	for _, p := range r.offer.Proposals {
		c, err := r.newCandidate(p, p)
		if err != nil {
			return err
		}
		all = append(all, c)
	}
	r.Progress.Notef("round %d: trying %s", r.number, report.Count(len(all), "rewrite"))
	// A batch at a time, so that a budget that runs out still leaves the hottest proved.
	for _, batch := range batches(all) {
		err = r.try(ctx, batch)
		if err != nil {
			break
		}
	}
	for _, c := range all {
		if c.change.Status == "" {
			r.settle(c, report.ChangeRejected, cmp.Or(c.change.Reason, "hone stopped before it was proved"), nil)
		}
	}
	return err
}

// batches groups the candidates by package, in the order of each group's first.
func batches(all []*candidate) [][]*candidate {
	var groups [][]*candidate
	for _, c := range all {
		i := slices.IndexFunc(groups, func(group []*candidate) bool { return group[0].Package == c.Package && len(group) < batchSize })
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
	st, err := r.weigh(ctx, batch)
	if err != nil {
		return err
	}
	return r.decide(ctx, batch, st)
}

// weigh applies a batch, and measures it if speed is among the checks. That comes
// first, as a rewrite is far more often no gain than it is wrong.
func (r *round) weigh(ctx context.Context, batch []*candidate) (st *step, err error) {
	st = new(step)
	oneGain := len(batch) == 1 && len(batch[0].hotIn) > 0
	if st.after, err = r.apply(batch); err == nil && r.Checks.Speed {
		st.speed, err = r.measure(ctx, prove.Question{Old: r.current(), New: st.after, Reaching: reaching(batch), OneGain: oneGain}, 2)
	}
	return st, err
}

// decide accepts a batch that has been weighed, or tries a part of it.
func (r *round) decide(ctx context.Context, batch []*candidate, st *step) (err error) {
	defer func() {
		if r.current() != st.after {
			r.prover.Forget(st.after)
		}
	}()
	if st.speed != nil {
		if failed(st.speed) {
			return r.halve(ctx, batch, st.speed)
		}
		if worthy := r.sift(batch, st.speed); len(worthy) < len(batch) {
			return r.try(ctx, worthy) // what is kept must be what was measured
		}
		rest, riders, err := r.findRiders(ctx, batch, st.after, st.speed)
		if err != nil {
			return err
		}
		if len(riders) > 0 {
			return r.tryWithout(ctx, rest, riders)
		}
	}
	q := prove.Question{Old: r.current(), New: st.after, Reaching: reaching(batch), Checks: r.Checks, Deadline: r.deadline}
	q.Checks.Speed = false
	if st.correctness, err = r.ask(ctx, q); err != nil {
		return err
	}
	if failed(st.correctness) {
		return r.halve(ctx, batch, st.correctness)
	}
	if gap := unfinished(st.correctness); gap != "" {
		for _, c := range batch {
			c.change.Reason = "it is unproved, as " + gap
		}
		return errOutOfTime
	}
	return r.accept(batch, st)
}

// tryWithout tries a winning batch without its riders. If the rest shows no gain, some
// had a part of it after all, each too small to be seen alone, and those come back.
func (r *round) tryWithout(ctx context.Context, rest, riders []*candidate) error {
	st, err := r.weigh(ctx, rest)
	if err != nil {
		return err
	}
	wins := slices.ContainsFunc(rest, func(c *candidate) bool {
		outcome, _ := r.effect(c, st.speed)
		return outcome == report.Better
	})
	var joint []*candidate
	for _, c := range riders {
		if _, own := r.effect(c, c.own); !wins && slices.ContainsFunc(own, r.seemsFaster) {
			c.own, c.joint, joint = nil, true, append(joint, c)
		} else {
			r.settle(c, report.ChangeRejected, "no measurable gain of its own, beside the other changes", c.own)
		}
	}
	if len(joint) == 0 {
		return r.decide(ctx, rest, st)
	}
	r.prover.Forget(st.after)
	return r.try(ctx, append(rest, joint...))
}

func failed(a *prove.Answer) bool {
	return a.Proof.Outcome.Fails() || a.Hang() != nil
}

// unfinished says which check the deadline cut short, if any.
func unfinished(a *prove.Answer) string {
	if i := slices.IndexFunc(a.Warnings, func(w report.Warning) bool { return w.Code == "budget" }); i >= 0 {
		return a.Warnings[i].Message
	}
	if a.OutOfTime {
		return "the time ran out: raise -budget"
	}
	return ""
}

// apply returns the current code with the batch.
func (r *round) apply(batch []*candidate) (*variant.Variant, error) {
	files, err := r.offer.Edits(proposalsOf(slices.Concat(r.accepted, batch)))
	return r.base.With(files), err
}

// reaching returns the benchmarks in which the batch is hot. Each candidate's hottest comes first, in case there is no time for all.
func reaching(batch []*candidate) (benchmarks []prove.Benchmark) {
	for _, c := range batch {
		benchmarks = union(benchmarks, c.hotIn[:min(1, len(c.hotIn))])
	}
	for _, c := range batch {
		benchmarks = union(benchmarks, c.hotIn)
	}
	return benchmarks
}

// ask puts a quick question to the prover.
func (s *search) ask(ctx context.Context, q prove.Question) (*prove.Answer, error) {
	if time.Now().After(s.deadline) {
		return nil, errOutOfTime
	}
	q.Quick = true
	answer, err := s.prover.Prove(ctx, q)
	if err == nil && q.Checks.Speed && answer.OutOfTime && !failed(answer) {
		return nil, errOutOfTime
	}
	return answer, err
}

// measure asks about speed, in one part in n of the time that is left. That keeps a doubtful
// change from using up the rest, but may not be enough to build and run at all.
func (s *search) measure(ctx context.Context, q prove.Question, n int) (*prove.Answer, error) {
	q.Checks, q.Deadline = prove.Checks{Speed: true}, time.Now().Add(time.Until(s.deadline)/time.Duration(n))
	answer, err := s.ask(ctx, q)
	if errors.Is(err, errOutOfTime) && n > 1 {
		return s.measure(ctx, q, n/2)
	}
	return answer, err
}

func (r *round) halve(ctx context.Context, batch []*candidate, failure *prove.Answer) error {
	if len(batch) == 1 {
		r.settle(batch[0], report.ChangeRejected, failure.Proof.Summary, failure)
		return nil
	}
	for _, c := range batch {
		c.own, c.joint = nil, false // it may have owed that gain to the one at fault
	}
	half := len(batch) / 2
	if err := r.try(ctx, batch[:half]); err != nil {
		return err
	}
	return r.try(ctx, batch[half:])
}

func (r *round) accept(batch []*candidate, st *step) error {
	st.first, st.count = len(r.report.Changes), len(batch)
	for _, c := range batch {
		status, reason := report.ChangeUnmeasured, "in the patch unmeasured, as speed is not among the checks"
		evidence := cmp.Or(c.own, st.speed)
		if evidence != nil {
			reason = "in the patch unmeasured, as -unmeasured asks: no benchmark reaches it"
			if outcome, own := r.effect(c, evidence); outcome != report.Unmeasured {
				status, reason = report.ChangeKept, r.describeGain(outcome, own)
			}
			if c.joint && len(batch) > 1 {
				c.change.Together = len(batch) - 1
				reason = "together with " + report.Count(c.change.Together, "other change") + ", " + reason
			}
		}
		r.settle(c, status, reason, evidence)
	}
	r.accepted = append(r.accepted, batch...)
	return r.advance(st)
}

func (s *search) describeGain(outcome report.Outcome, own []report.Measurement) string {
	i := slices.IndexFunc(own, saves)
	if outcome == report.Better || i < 0 {
		return measure.Describe(outcome, own, s.Threshold)
	}
	return own[i].Name + " allocates a little less, which adds to the gain of the other changes"
}

// settle gives a candidate its entry in the report. The evidence may be nil.
func (s *search) settle(c *candidate, status report.ChangeStatus, reason string, evidence *prove.Answer) {
	c.change.Status, c.change.Reason = status, reason
	if evidence != nil {
		if _, c.change.Measurements = s.effect(c, evidence); failed(evidence) {
			c.change.Measurements = evidence.Measurements
		}
	}
	s.report.Changes = append(s.report.Changes, c.change)
}

// advance makes a step's code the current one.
func (s *search) advance(st *step) error {
	if previous := s.current(); previous != s.sources.original {
		s.prover.Forget(previous)
	}
	for i := range st.count {
		s.report.Changes[st.first+i].Passed = passedChecks(st.correctness.Proof)
	}
	s.steps = append(s.steps, st)
	return s.checkpoint()
}

func (s *search) checkpoint() error {
	patch, err := newPatch(s.root, s.sources.original, s.current())
	if err != nil || s.Checkpoint == nil {
		return err
	}
	return s.Checkpoint(patch)
}
