// Package behavior finds out whether a patch changes what code does, by making
// the same generated calls before and after it.
//
// For each changed package it builds two small programs, one for each side, in
// which a guard keeps the calls from files, the network and other processes.
// A difference is reported only once it has been reproduced in fresh processes
// and the old code has been seen to agree with itself: a false alarm is worse
// than a miss.
package behavior

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// Options tune [Compare] and [Benchmarks]. The zero value is ready to use.
type Options struct {
	// Functions are the full names of the changed functions that need a benchmark; by default, all.
	Functions []string
	// Packages, if any, are the import paths of the only packages that [Compare] calls.
	Packages []string
	// Budget bounds the time taken, but for a build that is under way. A small patch needs far less than [DefaultBudget].
	Budget time.Duration
	// Cases is the number of cases to try for each changed function. By default it falls as their number and their cost rise.
	Cases int
	// Selection limits the tests and benchmarks whose calls are recorded.
	Selection workload.Selection
	// Program, if set, runs the user's program as built from a variant, to have its calls recorded too.
	Program func(context.Context, *variant.Variant)
	// Seed picks the inputs.
	Seed     uint64
	Progress report.Progress
}

// DefaultBudget is the budget when [Options] gives none.
const DefaultBudget = time.Minute

// An obstacle is the reason why a package cannot be checked, when that is not the user's mistake.
type obstacle string

func (o obstacle) Error() string { return string(o) }

// Compare calls the functions that differ between two variants, and those that
// reach them. What cannot be checked is named in the result; an error means
// that the code does not load, or that ctx ended.
func Compare(ctx context.Context, set *change.Set, options Options) (*report.Behavior, error) {
	options.Progress.Step("behavior: reading the change", 0, 0)
	p, err := readPatch(ctx, set)
	if err != nil {
		return nil, err
	}
	if options.Packages != nil {
		p.packages = slices.DeleteFunc(p.packages, func(pkg *change.Package) bool { return !slices.Contains(options.Packages, pkg.New.PkgPath) })
	}
	result := &report.Behavior{Checked: []string{}, Unchecked: p.unchecked, Differences: []report.Difference{}}
	check := func(s *session) error {
		if err := s.check(ctx); err != nil {
			return err
		}
		return s.checkThroughImporters(ctx)
	}
	err = p.each(ctx, options, "behavior", check, func(s *session, reason obstacle) { s.report(result, string(reason)) })
	if err != nil {
		return nil, err
	}
	sumUp(result, p)
	return result, nil
}

// each does some work in a session for each package, which gets its share of the time, and then calls done with what stood in the way.
func (p *patch) each(ctx context.Context, options Options, title string, work func(*session) error, done func(*session, obstacle)) error {
	deadline := time.Now().Add(cmp.Or(options.Budget, DefaultBudget))
	for i, pkg := range p.packages {
		options.Progress.Step(title+": "+pkg.New.PkgPath, i, len(p.packages))
		s := newSession(p, pkg, options)
		s.deadline = time.Now().Add(time.Until(deadline) / time.Duration(len(p.packages)-i))
		err := error(obstacle("the time budget ran out"))
		if i == 0 || time.Now().Before(deadline) {
			err = s.contain(work)
		}
		reason, isObstacle := errors.AsType[obstacle](err)
		if err != nil && !isObstacle || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
		done(s, reason)
	}
	return nil
}

func sumUp(result *report.Behavior, p *patch) {
	switch {
	case len(result.Differences) > 0:
		result.Status = report.BehaviorDiffers
	case len(result.Unchecked) > 0 && len(result.Checked) > 0:
		result.Status = report.BehaviorPartial
	case len(result.Unchecked) > 0:
		result.Status, result.Reason = report.BehaviorUnchecked, result.Unchecked[0].Reason
	case len(result.Checked) == 0 && p.Global:
		result.Status, result.Reason = report.BehaviorUnchecked, "only dependencies changed, and their functions are not compared"
	default:
		result.Status = report.BehaviorSame
	}
}
