// Package scale finds the functions whose cost grows faster than their input.
//
// It profiles a benchmark at several sizes and fits a power law to each function.
// Time alone is not to be trusted: caches and branch predictors make a sort look
// quadratic. So growth in the user's code is judged by exact counts of executed
// statements, growth in memory by exact bytes, and time is believed only for a
// library call that the counts show to be repeated.
package scale

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// MinSizes is the fewest sizes that give an exponent an interval.
const MinSizes = 3

// Options say what to run.
type Options struct {
	Selection workload.Selection
	// Env names the environment variable from which the benchmarks read each of
	// Sizes. Without it, the sizes are read from the names of sub-benchmarks.
	Env   string
	Sizes []int
	// Duration is how long to profile a benchmark at each size. Zero means as [record.Take] chooses.
	Duration time.Duration
	Progress report.Progress
}

// A scaler is the state of one call of [Run].
type scaler struct {
	Options
	variant *variant.Variant
	report  *report.Report
}

// Run returns the findings, scalings and warnings for the benchmarks of the packages.
func Run(ctx context.Context, v *variant.Variant, patterns []string, options Options) (*report.Report, error) {
	s := &scaler{options, v, &report.Report{Findings: []report.Finding{}}}
	all, err := s.discover(ctx, patterns)
	if err != nil {
		return nil, err
	}
	if err := s.profile(ctx, all); err != nil {
		return nil, err
	}
	for _, one := range all {
		one.points = slices.DeleteFunc(one.points, func(p *point) bool { return p.workload == nil })
		if len(one.points) < MinSizes {
			s.warn(report.Warningf("few-sizes", "%s ran at fewer than %d sizes, so its growth is not known", one.name, MinSizes))
			continue
		}
		if err := s.study(ctx, one); err != nil {
			return nil, err
		}
	}
	if len(s.report.Scaling) == 0 {
		return nil, report.Errorf("no-sizes", "no benchmark ran at %d sizes: %s", MinSizes, s.report.Warnings[0].Message)
	}
	s.report.Findings = rank(s.report.Findings)
	return s.report, nil
}

func (s *scaler) warn(warnings ...report.Warning) {
	for _, w := range warnings {
		if !slices.Contains(s.report.Warnings, w) {
			s.report.Warnings = append(s.report.Warnings, w)
		}
	}
}

func (s *scaler) env(size int) []string {
	if s.Env == "" {
		return nil
	}
	return []string{s.Env + "=" + strconv.Itoa(size)}
}

// profile records every point of every series, in one recording for each environment.
func (s *scaler) profile(ctx context.Context, all []*series) error {
	sizes := s.Sizes
	if s.Env == "" {
		sizes = []int{0}
	}
	for _, size := range sizes {
		wanted, points := &record.Recording{}, map[[2]string][]*point{}
		var targets []record.Target
		for _, one := range all {
			pkg := one.counter.Package.ImportPath
			if target := (record.Target{Kind: record.Packages, Name: pkg}); !slices.Contains(targets, target) {
				targets = append(targets, target)
			}
			for _, p := range one.points {
				key := [2]string{pkg, p.benchmark}
				if s.Env != "" && p.size != size {
					continue
				}
				if points[key] = append(points[key], p); len(points[key]) == 1 {
					wanted.Workloads = append(wanted.Workloads, &record.Workload{Origin: record.FromBenchmark, Package: pkg, Name: p.benchmark})
				}
			}
		}
		options := record.Options{Selection: s.Selection, Duration: s.Duration, Like: wanted, NoTrace: true, Progress: s.progressAt(size)}
		recording, err := record.Take(ctx, s.variant.WithEnv(s.env(size)...), targets, options)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			s.warn(report.Warningf("size-failed", "%v %v", s.env(size), err))
			continue
		}
		s.warn(recording.Warnings...)
		paths, err := diagnose.Paths(ctx, s.variant, recording)
		if err != nil {
			return err
		}
		for _, w := range recording.Workloads {
			for _, p := range points[[2]string{w.Package, w.Name}] {
				p.workload, p.paths = w, paths[w]
			}
		}
	}
	return nil
}

func (s *scaler) progressAt(size int) report.Progress {
	if s.Env == "" || s.Progress == nil {
		return s.Progress
	}
	return func(e report.Event) {
		e.Text = fmt.Sprintf("%s=%d: %s", s.Env, size, e.Text)
		s.Progress(e)
	}
}

// study adds one series' curves and findings to the report.
func (s *scaler) study(ctx context.Context, one *series) error {
	for i, p := range one.points {
		s.Progress.Step("counting the statements of "+one.name, i, len(one.points))
		var err error
		if p.counts, err = s.count(ctx, one.counter, p); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			s.warn(report.Warningf("no-counts", "growth in time is not judged for %s, as its statements could not be counted: %v", one.name, err))
			break
		}
	}
	scaling := one.scaling()
	s.report.Scaling = append(s.report.Scaling, scaling)
	if s.Env != "" && !one.grows() {
		s.warn(report.Warningf("no-growth", "%s does the same work at every size: does it read $%s?", one.name, s.Env))
	}
	if len(one.findings(nil)) == 0 && !slices.ContainsFunc(scaling.Curves, func(c report.Curve) bool { return c.Exponent >= shownLimit }) {
		return nil
	}
	// The source may show why, and which function is the one to edit.
	largest := &record.Recording{Workloads: []*record.Workload{one.largest().workload}}
	diagnosis, err := diagnose.Run(ctx, s.variant, largest, diagnose.Options{Progress: s.Progress})
	if err != nil {
		return err
	}
	s.report.Findings = append(s.report.Findings, one.findings(diagnosis.Findings)...)
	return nil
}
