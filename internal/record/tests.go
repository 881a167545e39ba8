package record

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

// tests profiles the tests of packages that have no benchmark.
func (s *session) tests(ctx context.Context, pkgs []*gocmd.Package) error {
	failedBenchmarks := len(s.Recording.Warnings) > 0
	var names, profiled, late []string
	for _, pkg := range pkgs {
		names = append(names, pkg.ImportPath)
		if !pkg.HasTests() {
			continue
		}
		if profiled != nil && s.spent(1) {
			late = append(late, pkg.ImportPath)
			continue
		}
		w, err := s.packageTests(ctx, pkg)
		if err != nil {
			return err
		}
		if w != nil {
			s.add(w)
			profiled = append(profiled, pkg.ImportPath)
		}
	}
	s.warnLeftOut(late)
	switch {
	case profiled != nil:
		lack := "no benchmarks"
		if failedBenchmarks {
			lack = "no benchmark that works"
		}
		s.warnf("no-benchmarks", "%s in %s, so the tests were profiled: they seldom spend time as production does; write a benchmark, or give a profile of real work",
			lack, report.Some(profiled))
		return nil
	case len(s.Recording.Warnings) > 0:
		return s.nothingRan()
	case len(pkgs) == 1 && pkgs[0].Name == "main":
		return report.Errorf("no-workload", "%s has no benchmarks or tests: to profile the program itself, end the command with '--' and its arguments", names[0])
	}
	return report.Errorf("no-workload", "no benchmarks or tests to run in %s: write a benchmark, or give a profile, a pprof URL, or a main package and '-- ARGS'", report.Some(names))
}

// packageTests returns nil if no test ran, or if they left no profile.
func (s *session) packageTests(ctx context.Context, pkg *gocmd.Package) (*Workload, error) {
	const maxCount = 10_000
	binary, err := s.buildTests(ctx, pkg)
	if err != nil {
		return nil, err
	}
	s.Progress.Step("profiling the tests of "+pkg.ImportPath, 0, 0)
	w, result, err := s.runTests(ctx, binary, 1)
	if err != nil {
		return nil, err
	}
	if failed := slices.Sorted(maps.Keys(result.Failed)); len(failed) > 0 {
		output := strings.ReplaceAll(result.Failed[failed[0]], rateComplaint, "")
		s.warnf("tests-failed", "tests of %s fail: %s\n%s", pkg.ImportPath, report.Some(failed), output)
		return w, nil
	}
	// Most tests are over before the profiler has a sample, so repeat them, as far as they can be repeated.
	duration := cmp.Or(s.Duration, longestBenchmark)
	for count := 1; w != nil && w.Wall < duration/2 && count < maxCount; {
		count = min(count*int(duration/max(w.Wall, time.Millisecond)), maxCount)
		longer, result, err := s.runTests(ctx, binary, count)
		if err != nil {
			return nil, err
		}
		if longer == nil || len(result.Failed) > 0 {
			break
		}
		w = longer
	}
	return w, nil
}

func (s *session) runTests(ctx context.Context, binary *workload.TestBinary, count int) (*Workload, workload.TestResult, error) {
	dir, err := s.newFolder()
	if err != nil {
		return nil, workload.TestResult{}, err
	}
	// Tests allocate too little for the default rate of one sample in 512 KiB.
	flags := append(dir.testFlags(s.CPUOnly), "-test.count="+strconv.Itoa(count), "-test.memprofilerate=32768")
	result, err := binary.Test(ctx, workload.TestRun{Selection: s.Selection, Args: flags, Env: fastProfilerEnv})
	pkg := binary.Package.ImportPath
	w := &Workload{Origin: FromTests, Name: "the tests of " + pkg, Package: pkg, Wall: result.Wall, CPU: result.CPU}
	if err != nil || result.Ran == 0 || dir.collect(w) != nil {
		return nil, result, err
	}
	dir.correctPeriod(w)
	w.Wall = cmp.Or(w.Profile(profile.CPU).Duration, w.Wall)
	return w, result, nil
}
