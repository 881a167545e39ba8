// Package prove answers one question: how does variant B differ from variant A?
// It runs the tests and the race detector, compares behavior on generated
// inputs, and measures speed. Only what is new counts against B, and whatever
// could not be checked is said.
package prove

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/probe"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// Options are those of a [Prover].
type Options struct {
	// Packages are patterns that limit whose tests and benchmarks run. The
	// default is every package of the main modules.
	Packages []string
	// Also are patterns to add to those, since "..." leaves out testdata and folders such as _examples.
	Also      []string
	Selection workload.Selection
	// Threshold is the least change in speed or memory that counts, as a fraction.
	Threshold float64
	// Allow lists the doubts that do not make a patch suspect.
	Allow report.DoubtCodes
	// Program, if set, is measured in place of the benchmarks, and its outputs are compared.
	Program  *Program
	Progress report.Progress
}

// A Question is one comparison. Variants that differ in flags or environment
// differ in every package.
type Question struct {
	Old, New *variant.Variant
	Checks   Checks
	// Deadline is when the answer is due. What does not fit is reported as unchecked.
	Deadline time.Time
	// Quick is for a search among rewrites. It stops at the first failure, measures
	// only until it knows whether there is a gain, and does not look for untested lines.
	Quick bool
	// Final marks the quick question whose figures will be the headline, and so must be narrow.
	Final bool
	// OneGain marks a quick question that any one benchmark may answer with a gain.
	OneGain bool
	// Reaching are benchmarks that are known to reach the change. With
	// OnlyReaching, no others are looked for.
	Reaching     []Benchmark
	OnlyReaching bool
}

// A Benchmark names a benchmark or sub-benchmark.
type Benchmark struct{ Package, Name string }

// An Answer is a proof, with its evidence.
type Answer struct {
	Proof        *report.Proof
	Measurements []report.Measurement
	Warnings     []report.Warning
	// Entered lists, for each benchmark that was watched, the changed functions that it enters.
	Entered map[Benchmark][]string
	// OutOfTime reports that the deadline cut short a check of correctness, or came before anything was measured.
	OutOfTime bool
	// Generated holds the benchmarks that hone wrote, by the path that each would have.
	Generated map[string][]byte
	// RaceTests likewise holds the tests that hone wrote, if one of them found a race.
	RaceTests map[string][]byte
}

// Hang returns a function that only the new code does not finish, or nil.
func (a *Answer) Hang() *report.Unchecked {
	unchecked := a.Proof.Behavior.Unchecked
	if i := slices.IndexFunc(unchecked, func(u report.Unchecked) bool { return u.Hangs }); i >= 0 {
		return &unchecked[i]
	}
	return nil
}

// A Prover answers questions about one tree. It remembers binaries, and tests
// that are no use, from one question to the next. It is not safe for concurrent use.
type Prover struct {
	opts     Options
	binaries binaries
	// change is that of the last question, as a search asks several about one pair.
	change *change.Set
	// built is the last pair of variants that was seen to compile.
	built [2]*variant.Variant
	// excused are the tests that fail or flake on old code, with and without the race detector.
	excused map[excuseKey]excuse
}

// New returns a prover.
func New(opts Options) *Prover {
	return &Prover{opts: opts, excused: map[excuseKey]excuse{}, binaries: binaries{built: map[binaryKey]*workload.TestBinary{}}}
}

// Forget removes the binaries of a variant that will not be asked about again.
func (p *Prover) Forget(v *variant.Variant) { p.binaries.forget(v) }

// A trial is the work on one question.
type trial struct {
	*Prover
	Question
	Answer
	// unbuildable is the compiler's complaint about the new code, and oldUnbuildable about the old.
	unbuildable, oldUnbuildable string
	speed                       report.Outcome

	// These are made on first use.
	log    *probe.Log
	marked map[*variant.Variant]*variant.Variant
	bases  map[string]*mix // by import path

	// added gives, for each benchmark that only the patch has, the old side on which it was measured.
	added map[Benchmark]*variant.Variant
	// tooQuick are the benchmarks that could not be measured for that reason.
	tooQuick []Benchmark

	// These are what the checks leave for the conclusion.
	failures     []failure
	differences  []report.Difference // beyond those of generated calls
	noRace       bool                // the detector cannot be used here
	concurrent   []string            // the functions that generated tests ran on two goroutines
	racy         string              // one of them that races
	ranProgram   bool
	programFails bool     // on the old side too
	gaps         []string // the codes of the warnings that are gaps

	// temporary are the variants that no later question will have.
	temporary []*variant.Variant
}

// A step is one check. It gets its weight's share of the time that is left.
type step struct {
	chosen bool
	weight int
	run    func(ctx context.Context, deadline time.Time) error
}

// Prove compares two variants.
func (p *Prover) Prove(ctx context.Context, q Question) (*Answer, error) {
	t := &trial{Prover: p, Question: q, speed: report.Unmeasured, marked: map[*variant.Variant]*variant.Variant{}, bases: map[string]*mix{}}
	t.Proof, t.Entered, t.added = notChecked(), map[Benchmark][]string{}, map[Benchmark]*variant.Variant{}
	if err := p.readChange(ctx, q); err != nil {
		return nil, err
	}
	if len(t.change.Affected) == 0 {
		t.concludeUnchanged()
		return &t.Answer, nil
	}
	if !q.Quick {
		t.announce()
	}
	if err := t.runSteps(ctx); err != nil {
		return nil, err
	}
	if err := t.doubtLocks(ctx); err != nil {
		return nil, err
	}
	t.conclude()
	t.weighDoubts()
	t.qualify()
	return &t.Answer, nil
}

func (p *Prover) readChange(ctx context.Context, q Question) (err error) {
	set := p.change
	switch {
	case set == nil:
		set, err = change.Read(ctx, q.Old, q.New, p.opts.Packages, p.opts.Also...)
	case set.Old != q.Old || set.New != q.New:
		set, err = set.Next(ctx, q.Old, q.New)
	}
	if err == nil {
		p.change = set
	}
	return err
}

// announce prints the plan.
func (t *trial) announce() {
	c := t.change
	t.opts.Progress.Notef("plan: %s changed; checks: %s", report.Count(len(c.Files), "file"), &t.Checks)
	if len(c.Rebuilt) > 0 {
		t.opts.Progress.Notef("  changed: %s", report.Some(c.Rebuilt))
	}
	if others := without(importPaths(c.Affected), c.Rebuilt); len(others) > 0 {
		t.opts.Progress.Notef("  affected: %s", report.Some(others))
	}
	if len(c.Unversioned) > 0 {
		t.warn("unversioned", "git has no old version of %s, so both sides use what is on disk, and a change in it is not compared", report.Some(c.Unversioned))
	}
}

func (t *trial) runSteps(ctx context.Context) error {
	if err := t.checkBuild(ctx, t.Deadline); err != nil || t.unbuildable != "" || t.Quick && t.OutOfTime {
		return err
	}
	// Where nothing is being timed, a search need not wait for one check to start another.
	if !t.Quick || !t.Checks.Behavior || t.Checks.Speed {
		return t.runInTurn(ctx, false)
	}
	aside := *t
	aside.Proof, aside.Warnings, aside.gaps = notChecked(), nil, nil
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return aside.checkBehavior(groupCtx, aside.Deadline) })
	group.Go(func() error { return t.runInTurn(groupCtx, true) })
	err := group.Wait()
	t.Proof.Behavior, t.Proof.Gaps = aside.Proof.Behavior, append(t.Proof.Gaps, aside.Proof.Gaps...)
	t.Warnings, t.OutOfTime = append(t.Warnings, aside.Warnings...), t.OutOfTime || aside.OutOfTime
	return err
}

// runInTurn runs the checks one after another, without behavior if that runs beside them.
func (t *trial) runInTurn(ctx context.Context, beside bool) error {
	steps := []step{
		{t.Checks.Tests || t.Checks.Race || t.Checks.Behavior, 2, t.checkPools},
		{t.Checks.Tests, 4, t.checkTests},
		{t.Checks.Tests || t.Checks.Behavior, 2, t.checkBaseTests},
		{t.Checks.Behavior && !beside, 2, t.checkBehavior},
		{t.Checks.Behavior && t.opts.Program != nil, 2, t.checkProgram},
		{t.Checks.Race, 3, t.checkRace},
		{t.Checks.Race, 1, t.checkConcurrent},
		{t.Checks.Tests && !t.Quick, 1, t.checkCoverage},
		{t.Checks.Speed, 4, t.checkSpeed},
		{t.Checks.Behavior && (t.Checks.Speed || t.Quick), 2, t.checkDoubts},
	}
	steps = slices.DeleteFunc(steps, func(s step) bool { return !s.chosen })
	weights := 0
	for _, s := range steps {
		weights += s.weight
	}
	for _, s := range steps {
		deadline := time.Now().Add(time.Until(t.Deadline) / time.Duration(weights) * time.Duration(s.weight))
		// A search keeps nothing that is half checked, so there is no use in saving time for the next check.
		if weights -= s.weight; t.Quick {
			deadline = t.Deadline
		}
		if err := s.run(ctx, deadline); err != nil {
			return err
		}
		if t.Quick && (t.broken() || len(t.differences) > 0 || t.OutOfTime) {
			break
		}
	}
	return ctx.Err()
}

func (t *trial) side(side measure.Side) *variant.Variant {
	if side == measure.Before {
		return t.Old
	}
	return t.New
}

// tested returns the affected packages that have tests.
func (t *trial) tested() []*gocmd.Package {
	return slices.DeleteFunc(slices.Clone(t.change.Affected), func(pkg *gocmd.Package) bool { return !pkg.HasTests() })
}

// probed returns v, which has the new code, with marks in what changed.
func (t *trial) probed(ctx context.Context, v *variant.Variant) (_ *variant.Variant, err error) {
	if t.log == nil {
		if t.log, err = probe.NewLog(ctx, t.change, t.Checks.Race && !t.Quick); err != nil {
			return nil, err
		}
	}
	if t.marked[v] == nil {
		t.marked[v] = v.With(t.log.Files)
		t.temporary = append(t.temporary, t.marked[v])
	}
	return t.marked[v], nil
}

// sides are two variants to compare, by [measure.Side].
type sides [2]*variant.Variant

// overlaid returns both sides with the same files added.
func (t *trial) overlaid(files map[string][]byte) sides {
	s := sides{t.Old.With(files), t.New.With(files)}
	t.temporary = append(t.temporary, s[:]...)
	return s
}

// editsCode reports whether the sides differ in more than their tests.
func (t *trial) editsCode() bool { return len(t.change.Rebuilt) > 0 || t.change.Global }

// relative returns path as reports show it.
func (t *trial) relative(path string) string {
	if rel, err := filepath.Rel(t.New.Dir(), path); err == nil {
		return filepath.ToSlash(rel)
	}
	return path
}

func (t *trial) warn(code, format string, args ...any) {
	t.Warnings = append(t.Warnings, report.Warningf(code, format, args...))
}

// gap warns of something that a chosen check could not cover.
func (t *trial) gap(code, format string, args ...any) {
	warning := report.Warningf(code, format, args...)
	if !slices.Contains(t.Proof.Gaps, warning.Message) {
		t.Warnings, t.gaps, t.Proof.Gaps = append(t.Warnings, warning), append(t.gaps, code), append(t.Proof.Gaps, warning.Message)
	}
}

// late records that the deadline cut a check short.
func (t *trial) late(format string, args ...any) {
	t.OutOfTime = true
	t.gap("budget", format, args...)
}

// within runs work under a deadline, and reports whether that cut it short.
func within(ctx context.Context, deadline time.Time, work func(context.Context) error) (late bool, err error) {
	limited, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	err = work(limited)
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		return true, nil
	}
	return false, err
}
