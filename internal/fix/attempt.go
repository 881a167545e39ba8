package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/propose"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/report"
)

// quotedOutput is how much of a failing test's output an attempt's author is shown.
const quotedOutput = 1500

// judge settles an offer that is one free-form patch. Nothing vouches for it but
// the proof, so that is the full one, and must leave no changed function unchecked.
func (r *round) judge(ctx context.Context, attempt *propose.Attempt) error {
	whole, err := r.newCandidate(&attempt.Proposal, r.offer.Proposals...)
	if err != nil {
		return err
	}
	settle := func(status report.ChangeStatus, reason string, evidence *prove.Answer) {
		if attempt.LeftOut != nil {
			reason += "; never kept, and so left out: its edits of " + report.Some(attempt.LeftOut)
		}
		r.settle(whole, status, reason, evidence)
		attempt.Answer(whole.change, reason+testOutput(evidence))
	}
	if attempt.Failure != "" {
		settle(report.ChangeRejected, attempt.Failure, nil)
		return nil
	}
	var parts []*candidate
	for _, p := range r.offer.Proposals {
		parts = append(parts, &candidate{Proposal: p})
	}
	st, err := r.proveFully(ctx, parts, whole.hotIn)
	if err != nil {
		settle(report.ChangeRejected, "hone stopped before it was proved", nil)
		return err
	}
	if objection := r.objection(st.speed); objection != "" {
		r.prover.Forget(st.after)
		settle(report.ChangeRejected, objection, st.speed)
		return nil
	}
	// Whatever stops the trimming, the whole is proved.
	least, kept, err := r.trim(ctx, parts, st)
	reason := ""
	if least != nil {
		st, reason = least, fmt.Sprintf("; %s with no gain dropped", report.Count(len(parts)-len(kept), "edit"))
		whole.change.Diff, err = r.diff(proposalsOf(kept)...)
	}
	st.first, st.count, whole.hotIn = len(r.report.Changes), 1, nil
	settle(report.ChangeKept, st.speed.Proof.Summary+reason, nil)
	r.report.Changes[st.first].Measurements = st.speed.Measurements
	return errors.Join(r.advance(st), err)
}

func (r *round) proveFully(ctx context.Context, parts []*candidate, hotIn []prove.Benchmark) (*step, error) {
	next, err := r.apply(parts)
	if err != nil {
		return nil, err
	}
	answer, err := r.prover.Prove(ctx, prove.Question{Old: r.current(), New: next, Checks: r.Checks, Reaching: hotIn, Deadline: r.deadline})
	return &step{after: next, speed: answer, correctness: answer}, err
}

// trim returns the patch without the parts that carry no gain, if there are any and the rest is proved anew.
func (r *round) trim(ctx context.Context, parts []*candidate, st *step) (*step, []*candidate, error) {
	var winning []prove.Benchmark
	for _, figures := range measure.Group(st.speed.Measurements) {
		if figures.Outcome(r.Threshold) == report.Better && !figures[0].Generated {
			winning = append(winning, prove.Benchmark{Package: figures[0].Package, Name: figures[0].Name})
		}
	}
	for _, part := range parts {
		part.hotIn = winning
	}
	kept, riders, err := r.findRiders(ctx, parts, st.after, st.speed)
	if err != nil || len(riders) == 0 {
		return nil, nil, err
	}
	least, err := r.proveFully(ctx, kept, winning)
	if err != nil || r.objection(least.speed) != "" {
		return nil, nil, err
	}
	return least, kept, nil
}

// objection says why a full proof does not let a patch be kept, in enough detail to mend it. It is empty if there is no reason.
func (s *search) objection(a *prove.Answer) string {
	p, b := a.Proof, a.Proof.Behavior
	switch {
	case len(b.Differences) > 0:
		d := b.Differences[0]
		return fmt.Sprintf("%s: %s gave %s before, and gives %s now", p.Summary, d.Input, d.Before, d.After)
	case p.Outcome == report.Suspect:
		return fmt.Sprintf("the gain is suspect (%s): %s", p.Doubt().Code, p.Doubt().Message)
	case failed(a):
		return p.Summary
	case unfinished(a) != "":
		return "it is unproved, as " + unfinished(a)
	case p.Outcome != report.Better:
		return "no measurable gain: " + p.Summary + timings(a.Measurements)
	case len(b.Unchecked) > 0:
		return fmt.Sprintf("it is unproved, as the behavior of %s could not be compared: %s", b.Unchecked[0].Function, b.Unchecked[0].Reason)
	case b.Status != report.BehaviorSame:
		return "it is unproved, as " + cmp.Or(b.Reason, "not all of its behavior could be compared")
	}
	return ""
}

// timings quotes the first measured time.
func timings(all []report.Measurement) string {
	i := slices.IndexFunc(all, func(m report.Measurement) bool { return m.Unit == report.UnitTime })
	if i < 0 {
		return ""
	}
	return fmt.Sprintf(" (%s took %s before, and %s after)", all[i].Name, report.Amount(all[i].Before, "sec"), report.Amount(all[i].After, "sec"))
}

// testOutput returns what the failing tests or the compiler printed, indented to follow a reason.
func testOutput(a *prove.Answer) string {
	if a == nil {
		return ""
	}
	output := strings.TrimSpace(cmp.Or(a.Proof.Tests.Output, a.Proof.Race.Output))
	if output == "" {
		return ""
	}
	return strings.ReplaceAll("\n"+strings.ToValidUTF8(output[:min(len(output), quotedOutput)], ""), "\n", "\n      ")
}
