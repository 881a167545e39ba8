// Package agent makes a proposer of any command that edits code, such as a coding agent.
//
// The command gets a task, and a scratch copy of the repository. Whatever it changes there is its
// proposal. Nothing is ever built or run from that copy: only the text of its Go files comes back.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/propose"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// leastShare is the part of a workload's cost from which a function is worth an agent's time.
const leastShare = 0.05

// Options say which command to run, and what to tell it.
type Options struct {
	// Command is a line for the shell, or the name of a preset.
	Command string
	// Attempts is how often one function is tried.
	Attempts int
	// Threshold is the least gain that counts, as a fraction.
	Threshold float64
	// Args and Load are those of the program that is the workload, if one is.
	Args     []string
	Load     string
	Progress report.Progress
}

// An Agent proposes one patch at a time, for the hottest function that it is not yet done with.
type Agent struct {
	Options
	// home holds the copy, the task and the command's temporary files. It is apart from hone's own.
	home string
	// refusals are, for each function, why its attempts were refused.
	refusals map[string][]refusal
	done     map[string]bool
	crashes  int // in a row
	stopped  bool
}

// A refusal is a past attempt, and why it was not kept.
type refusal struct{ why, diff string }

// New returns an agent, which the caller must close.
func New(opts Options) (*Agent, error) {
	if err := checkPreset(opts.Command); err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp("", "hone-agent")
	return &Agent{Options: opts, home: home, refusals: map[string][]refusal{}, done: map[string]bool{}}, err
}

// Close removes all that the command made.
func (a *Agent) Close() error { return os.RemoveAll(a.home) }

// Propose runs the command once.
func (a *Agent) Propose(ctx context.Context, state propose.State) (*propose.Offer, error) {
	findings := a.next(state)
	if findings == nil || a.stopped {
		return nil, nil
	}
	f := findings[0]
	attempt := &propose.Attempt{Proposal: propose.Proposal{
		Author: report.ByAgent, Function: f.Function, File: state.Code.Path(f.File), Line: f.Line,
		Summary:   fmt.Sprintf("attempt %d by the agent", len(a.refusals[f.Function])+1),
		Workloads: workloadsOf(state.Recording, f),
	}}
	attempt.Answer = func(c report.Change, why string) {
		a.refusals[f.Function] = append(a.refusals[f.Function], refusal{why, c.Diff})
		if c.Status == report.ChangeKept || len(a.refusals[f.Function]) >= a.Attempts {
			a.done[f.Function] = true
		}
	}
	a.Progress.Notef("asking the agent to speed up %s (attempt %d of %d)", f.Function, len(a.refusals[f.Function])+1, a.Attempts)
	edits, err := a.attempt(ctx, state, findings, attempt)
	if err != nil {
		return nil, err
	}
	offer := newParts(edits, attempt.File, attempt.Line).offer(attempt.Proposal)
	offer.Attempt = attempt
	return offer, nil
}

// next returns the findings of the first function that is worth an attempt, or nil.
func (a *Agent) next(state propose.State) []report.Finding {
	for _, f := range state.Diagnosis.Findings {
		same := slices.DeleteFunc(slices.Clone(state.Diagnosis.Findings), func(g report.Finding) bool { return g.Function != f.Function })
		share := 0.0
		for _, g := range same {
			share += g.Share
		}
		content, err := state.Code.ReadFile(state.Code.Path(f.File))
		if err == nil && !a.done[f.Function] && share >= leastShare && protection(f.File, content) == "" {
			return same
		}
	}
	return nil
}

// workloadsOf returns the workload in which a finding weighs most, or all if it names none.
func workloadsOf(r *record.Recording, f report.Finding) []*record.Workload {
	return slices.DeleteFunc(slices.Clone(r.Workloads), func(w *record.Workload) bool {
		return f.Workload != "" && !strings.HasSuffix(f.Workload, w.Name)
	})
}

// attempt runs the command on a fresh copy, and returns the edits that may be kept. If there are none, it says why in the attempt.
func (a *Agent) attempt(ctx context.Context, state propose.State, findings []report.Finding, attempt *propose.Attempt) ([]variant.FileChange, error) {
	scratch, err := newCopy(ctx, state.Code, filepath.Join(a.home, "copy"))
	if err != nil {
		return nil, err
	}
	// The rest of the time is for the proof.
	deadline, _ := ctx.Deadline()
	limit := (time.Until(deadline) * 2 / 3).Round(time.Second)
	t := task{Options: a.Options, State: state, findings: findings, workloads: attempt.Workloads, past: a.refusals[attempt.Function], limit: limit}
	err = a.run(ctx, scratch, t.String(), attempt.File, limit)
	if touched := scratch.checkOriginal(); touched != nil {
		return nil, touched
	}
	if failure, ok := errors.AsType[*runFailure](err); ok {
		attempt.Failure = failure.Error()
		// A command that hangs, or fails every time, would do the same for the next function.
		if a.crashes++; failure.endless || a.crashes >= a.Attempts {
			a.stopped = true
			state.Warn(report.Warningf("agent-failed", "the agent was not asked again, as %s", failure))
		}
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	a.crashes = 0

	edits, barred, err := scratch.edits()
	attempt.LeftOut = barred
	if len(edits) == 0 {
		attempt.Failure = "the agent changed no Go code that may be kept"
		if barred == nil {
			attempt.Failure, a.done[attempt.Function] = "the agent changed nothing", true
		}
	}
	return edits, cmp.Or(ctx.Err(), err)
}
