// Package bisect finds the commits that changed a workload's speed, and the functions in which they did.
//
// It holds these opinions. Two commits are only ever compared in paired runs, so no figure
// is kept from another hour. Cheap estimates steer, and blame no one: only the prover's
// verdict against a commit's parent does. And what the steps leave unexplained is measured
// too, so that a wrong turn is noticed, and drift is told as drift.
package bisect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// Options say what to search.
type Options struct {
	Good, Bad string
	Packages  []string
	Selection workload.Selection
	// Args, if not nil, or a Load, say to time a main package in place of the benchmarks.
	Args []string
	Load string
	// Threshold is the least change that counts, as a fraction.
	Threshold float64
	// Budget is how long to search before reporting what is known.
	Budget   time.Duration
	Progress report.Progress
}

// A bisection is one call of [Run].
type bisection struct {
	Options
	tree    *variant.Variant
	commits []variant.Commit
	journal *journal
	report  *report.Report
	// done and total count the shares of all searches.
	done, total int
}

// Run searches the history of the repository that holds tree, and leaves its files alone. If ctx
// ends it, it returns what it had found with the error, and the next run goes on from there.
func Run(ctx context.Context, tree *variant.Variant, options Options) (*report.Report, error) {
	commits, err := tree.History(ctx, options.Good, options.Bad)
	if err != nil {
		return nil, err
	}
	history := &report.History{Threshold: options.Threshold}
	for _, c := range commits {
		history.Commits = append(history.Commits, c.Commit)
	}
	b := &bisection{Options: options, tree: tree, commits: commits, report: &report.Report{Steps: []report.Step{}, History: history}}
	if err := b.openJournal(ctx); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, options.Budget)
	defer cancel()
	err = b.run(limited)
	cut := err != nil && limited.Err() != nil
	b.journal.close(cut)
	switch {
	case err != nil && !cut:
		return nil, err
	case cut && ctx.Err() != nil:
		b.warn("interrupted", "the same command goes on from here")
	case cut:
		b.warn("budget", "the time ran out: the same command goes on from here, and -bench narrows the search")
	}
	b.sortSteps()
	return b.report, ctx.Err()
}

func (b *bisection) openJournal(ctx context.Context) error {
	g, err := b.tree.Go()
	if err != nil {
		return err
	}
	env, err := g.Environment(ctx)
	if err != nil {
		return err
	}
	settings := []any{b.tree.Dir(), b.tree.Flags(), env, b.report.History.Commits, b.Packages, b.Selection, b.Args, b.Load, b.Threshold}
	for _, name := range []string{"GOFLAGS", "GOEXPERIMENT", "GODEBUG", "GOGC", "GOMEMLIMIT", "GOMAXPROCS"} {
		settings = append(settings, b.tree.Getenv(name))
	}
	if b.journal = openJournal(settings); len(b.journal.answers) > 0 {
		b.Progress.Notef("going on from a run that was cut short, with its %s", report.Count(len(b.journal.answers), "result"))
	}
	return nil
}

func (b *bisection) run(ctx context.Context) error {
	history := b.report.History
	history.Unfinished = 1
	found, err := b.discover(ctx)
	if err != nil {
		return err
	}
	b.report.Warnings = found.Warnings
	history.Unfinished = len(slices.Concat(found.Packages...))
	b.total = shares * history.Unfinished
	b.Progress.Notef("plan: %s over %s since %s", report.Count(history.Unfinished, "benchmark"),
		report.Count(len(b.commits)-1, "commit"), report.Short(b.commits[0].Hash))
	for _, workloads := range found.Packages {
		if err := b.searchPackage(ctx, found.Commit, workloads); err != nil {
			return err
		}
	}
	if history.Workloads == 0 {
		return report.Errorf("workload-failed", "nothing could be compared from %s to %s: %s", b.Good, b.Bad, b.report.Warnings[len(b.report.Warnings)-1].Message)
	}
	return nil
}

func (b *bisection) searchPackage(ctx context.Context, newest string, workloads []Workload) error {
	shop := newWorkshop(b.tree, workloads[0].Dir, workloads[0].IsProgram())
	defer shop.close()
	var siblings []string
	for _, w := range workloads {
		siblings = append(siblings, workload.TopLevel(w.Name))
	}
	for _, w := range workloads {
		t := &target{
			bisection: b, shop: shop, workload: w, newest: newest, siblings: siblings,
			runs: map[*variant.Variant]bool{}, subjects: map[[2]*variant.Variant]measure.Subject{},
		}
		start := b.done
		s, err := t.search(ctx, b.commits, func(n int) { b.done = min(b.done+n, start+shares-1) })
		if failure, ok := errors.AsType[*measure.Failure](err); ok {
			b.report.Warnings, s, err = append(b.report.Warnings, failure.Warning()), new(search), nil
		} else if s != nil {
			// What was confirmed before an interruption is still reported.
			err = errors.Join(err, t.record(ctx, s, err == nil))
		}
		if err != nil {
			return err
		}
		b.done = start + shares
		if b.report.History.Unfinished--; s.first < s.last {
			b.report.History.Workloads++
		}
	}
	return nil
}

// search runs a search along a line of commits.
func (t *target) search(ctx context.Context, commits []variant.Commit, advance func(int)) (*search, error) {
	reaches, err := t.shop.reaches(ctx, commits)
	if err != nil {
		return nil, err
	}
	var hashes []string
	for _, c := range commits {
		hashes = append(hashes, c.Hash)
	}
	for {
		s := &search{measurer: t, ruler: ruler{t.Threshold}, commits: hashes, reaches: reaches, advance: advance}
		if err := s.run(ctx); !errors.Is(err, errRetracted) {
			return s, err
		}
	}
}

func (b *bisection) progress(text string) { b.Progress.Step(text, b.done, b.total) }

func (b *bisection) warn(code, format string, args ...any) {
	if w := report.Warningf(code, format, args...); !slices.Contains(b.report.Warnings, w) {
		b.report.Warnings = append(b.report.Warnings, w)
	}
}

// sortSteps puts the steps in the order of history, with those of one commit together.
func (b *bisection) sortSteps() {
	steps := slices.Clone(b.report.Steps)
	position := func(s report.Step) int {
		return slices.IndexFunc(b.commits, func(c variant.Commit) bool { return c.Hash == s.Hash || c.Hash == s.Merge })
	}
	firstFound := func(s report.Step) int {
		return slices.IndexFunc(steps, func(other report.Step) bool { return other.Hash == s.Hash })
	}
	slices.SortStableFunc(b.report.Steps, func(x, y report.Step) int {
		return cmp.Or(position(x)-position(y), firstFound(x)-firstFound(y))
	})
}
