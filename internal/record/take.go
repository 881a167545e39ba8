package record

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// Options say how to record. The zero value is ready to use.
type Options struct {
	Selection workload.Selection

	// Duration is how long to profile each benchmark, a live service, or at most a program. Zero means half a
	// second for a benchmark (less if there are many), 30 seconds for a service, and all of a program's run.
	Duration time.Duration

	// Args, if not nil, says to run a main package with these arguments.
	Args []string
	// Load is a shell command that drives a program or a live service.
	Load string
	// Settings are added to the environment of a program alone, not to that of its build or its load.
	Settings []string

	// Like limits the benchmarks to those of an earlier recording, which spares the search for them.
	Like *Recording

	// Budget, if not zero, is about how long to spend on packages. What does not fit is left out, with a warning.
	Budget time.Duration

	CPUOnly bool // take no other kind of profile
	NoTrace bool // take no execution trace
	Held    bool // find what piles up in a program, and which variables hold its memory
	GC      bool // make a live service collect garbage before each heap profile

	Access Access
	Fleet  Fleet

	// Labels keeps only the samples that have, for each of its keys, one of its values.
	Labels map[string][]string

	// Dir is where to save the recording. Without it, only what came from a server is saved, in the user's cache.
	Dir string

	Stdin    io.Reader
	Progress report.Progress
}

// A session is one call of Take.
type session struct {
	Options
	Recording *Recording
	variant   *variant.Variant
	started   time.Time
}

// spent reports whether a part of the budget is gone.
func (s *session) spent(part float64) bool {
	return s.Budget > 0 && time.Since(s.started).Seconds() > part*s.Budget.Seconds()
}

func (s *session) warnf(code, format string, args ...any) {
	s.Recording.Warnings = append(s.Recording.Warnings, report.Warningf(code, format, args...))
}

func (s *session) add(w *Workload) { s.Recording.Workloads = append(s.Recording.Workloads, w) }

// Take records the targets. Packages are run, as v builds them, only if there is no other source of profiles or
// if options.Args says so. With no target at all, the package is ".".
func Take(ctx context.Context, v *variant.Variant, targets []Target, options Options) (*Recording, error) {
	s := &session{Options: options, Recording: new(Recording), variant: v, started: time.Now()}
	if s.Dir != "" {
		if err := checkFolder(s.Dir); err != nil {
			return nil, err
		}
	}
	if err := s.take(ctx, targets); err != nil {
		return nil, err
	}
	if s.Dir != "" {
		if err := s.keepLabeled(); err != nil {
			return nil, err
		}
		return s.Recording, s.Recording.Save(s.Dir)
	}
	if Names(targets, URL) != nil || s.Fleet.URL != "" {
		s.keep()
	}
	return s.Recording, s.keepLabeled() // after saving, so that another label costs no second window
}

func (s *session) take(ctx context.Context, targets []Target) error {
	urls, patterns := Names(targets, URL), Names(targets, Packages)
	given := len(patterns) < len(targets) || s.Fleet.URL != ""
	if s.Load != "" && given && urls == nil && s.Args == nil {
		return report.Errorf("usage", "-load drives a live URL or a main package, and the targets are neither")
	}
	// What is cheap comes first, so that a mistyped file costs no window.
	for _, dir := range Names(targets, Saved) {
		saved, err := Open(s.variant.Path(dir))
		if err != nil {
			return err
		}
		s.Recording.Workloads = append(s.Recording.Workloads, saved.Workloads...)
		s.Recording.Warnings = append(s.Recording.Warnings, saved.Warnings...)
	}
	if err := s.files(ctx, Names(targets, File)); err != nil {
		return err
	}
	if err := s.fleet(ctx); err != nil {
		return err
	}
	if err := s.live(ctx, urls); err != nil {
		return err
	}
	if given && s.Args == nil {
		s.Recording.Packages = patterns
		return nil
	}
	s.Recording.JustBuilt = !given
	return s.packages(ctx, patterns)
}

func (s *session) packages(ctx context.Context, patterns []string) error {
	if patterns == nil {
		patterns = []string{"."}
	}
	// A default.pgo would rebuild the standard library, and a broken one would stop the build.
	if !slices.ContainsFunc(s.variant.Flags(), func(flag string) bool { return strings.HasPrefix(flag, "-pgo=") }) {
		s.variant = s.variant.WithFlags("-pgo=off")
	}
	g, err := s.variant.Go()
	if err != nil {
		return err
	}
	pkgs, err := g.List(ctx, patterns...)
	if err != nil {
		return err
	}
	if len(pkgs) == 0 {
		return report.Errorf("load", "%s matches no package, file or recording", strings.Join(patterns, " "))
	}
	if s.Args != nil || s.Load != "" {
		return s.program(ctx, pkgs)
	}
	found, err := s.findBenchmarks(ctx, pkgs)
	switch {
	case err != nil:
		return err
	case len(found) > 0:
		return s.benchmarks(ctx, found)
	case s.Selection.Bench != "" && len(s.Recording.Warnings) == 0:
		return report.Errorf("no-benchmarks", "no benchmark of %s matches -bench %q", strings.Join(patterns, " "), s.Selection.Bench)
	case s.Selection.Bench != "":
		return s.nothingRan()
	}
	return s.tests(ctx, pkgs)
}

// nothingRan turns the warnings about what failed into an error, when nothing is left.
func (s *session) nothingRan() error {
	const shown = 3
	var reasons []string
	for _, w := range s.Recording.Warnings[:min(shown, len(s.Recording.Warnings))] {
		reasons = append(reasons, strings.TrimPrefix(w.Message, "left out because "))
	}
	return report.Errorf("workload-failed", "nothing could be profiled; mend this first:\n%s", strings.Join(reasons, "\n"))
}
