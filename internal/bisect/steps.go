package bisect

import (
	"context"
	"errors"
	"slices"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// record adds what a search along the first parents found to the report.
func (t *target) record(ctx context.Context, s *search, finished bool) error {
	history := t.report.History
	for _, commit := range s.broken {
		if !slices.Contains(history.Broken, s.commits[commit]) {
			history.Broken = append(history.Broken, s.commits[commit])
		}
	}
	for _, series := range s.series() {
		series.Package, series.Benchmark = t.workload.Package, t.workload.Name
		history.Series = append(history.Series, series)
	}
	for _, drift := range s.drifts {
		for _, cost := range drift.Costs {
			if established(cost) {
				history.Drifts = append(history.Drifts, report.Drift{From: s.commits[drift.from], To: s.commits[drift.to], Movement: movement(cost)})
			}
		}
	}
	switch name := t.workload.Name; {
	case !finished:
	case s.first >= s.last:
		t.warn("unmeasured", "%s was left out, as it builds and runs at only one commit", name)
	case s.first > 0 || s.last < len(s.commits)-1:
		t.warn("unmeasured", "%s was searched only from %s to %s, as it does not build or run beyond them",
			name, report.Short(s.commits[s.first]), report.Short(s.commits[s.last]))
	}
	steps, err := t.steps(ctx, t.commits, s, []string{s.commits[0]})
	for _, step := range steps {
		if err == nil {
			err = t.explain(ctx, &step)
		}
		t.report.Steps = append(t.report.Steps, step)
	}
	return err
}

// steps turns the breaks along a line of commits into steps. What the known commits hold is searched elsewhere.
func (t *target) steps(ctx context.Context, line []variant.Commit, s *search, known []string) ([]report.Step, error) {
	var all []report.Step
	var errs error
	for _, b := range s.breaks {
		commit := line[b.to]
		if b.Edited {
			t.warn("benchmark-changed", "%s changed along with the code in %s, and neither version of it builds on both sides: that commit's effect is unknown",
				t.workload.Name, report.Short(commit.Hash))
		}
		step := report.Step{Commit: commit.Commit, Parent: line[b.from].Hash}
		for i := b.from + 1; i <= b.to && b.to-b.from > 1; i++ {
			step.Range = append(step.Range, line[i].Commit)
		}
		var steps []report.Step
		for _, cost := range b.Costs {
			if step.Movement = movement(cost); established(cost) {
				steps = append(steps, step)
			} else if s.size(cost.Ratio) > 1 {
				t.report.History.Unconfirmed = append(t.report.History.Unconfirmed, step)
			}
		}
		if steps != nil && step.Range == nil && len(commit.Parents) > 1 {
			var err error
			steps, err = t.inside(ctx, commit, steps, known)
			errs = errors.Join(errs, err)
		}
		all = append(all, steps...)
	}
	return all, errs
}

// inside replaces the steps of a merge by those of the branches that it merged. A step
// that none of their commits makes alone, as when two changes meet, stays with the merge.
func (t *target) inside(ctx context.Context, merge variant.Commit, steps []report.Step, known []string) ([]report.Step, error) {
	known = append(slices.Clone(known), merge.Parents[0])
	var found []report.Step
	for _, parent := range merge.Parents[1:] {
		line, err := t.tree.Branch(ctx, parent, known...)
		if err != nil {
			return steps, err
		}
		if line == nil {
			// Below the first parents, this merge only brought a branch up to date.
			if len(known) > 2 {
				return nil, nil
			}
			continue
		}
		s, err := t.search(ctx, line, nil)
		if err != nil {
			return steps, err
		}
		inner, err := t.steps(ctx, line, s, known)
		if err != nil {
			return steps, err
		}
		found = append(found, inner...)
	}
	var all []report.Step
	for _, step := range steps {
		before := len(all)
		for _, inner := range found {
			if inner.Merge = merge.Hash; inner.Unit == step.Unit && (inner.Ratio > 1) == (step.Ratio > 1) {
				all = append(all, inner)
			}
		}
		if len(all) == before {
			all = append(all, step)
		}
	}
	return all, nil
}

// explain adds to a step where its cost moved, and which dependencies did.
func (t *target) explain(ctx context.Context, step *report.Step) error {
	explained, err := remember(t.journal, t.question("why", step.Parent, step.Hash, step.Unit), func() (report.Step, error) {
		t.progress("profiling " + t.workload.Name + " at " + report.Short(step.Hash))
		sides, err := t.sides(ctx, step.Parent, step.Hash)
		if sides == nil {
			return *step, err
		}
		found, err := t.explainerOf(sides).explain(ctx, step.Movement)
		explained := *step
		explained.Function, explained.File, explained.Line, explained.Source = found.Function, found.File, found.Line, found.Source
		explained.Dependencies = found.Dependencies
		if err != nil && ctx.Err() == nil {
			t.warn("no-profile", "the function behind %s's step at %s is unknown, because %v", t.workload.Name, report.Short(step.Hash), err)
			err = nil
		}
		return explained, err
	})
	if err == nil {
		*step = explained
	}
	return err
}

// explainerOf keeps the last one, whose profiles serve all the units of a step.
func (t *target) explainerOf(sides []*variant.Variant) *explainer {
	if e := t.lastExplainer; e == nil || e.Old != sides[0] || e.New != sides[1] {
		t.lastExplainer = &explainer{Old: sides[0], New: sides[1], Workload: t.workload}
	}
	return t.lastExplainer
}
