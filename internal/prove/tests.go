package prove

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

const noTests = "no test ran in the affected packages"

func (t *trial) checkTests(ctx context.Context, deadline time.Time) (err error) {
	if t.Proof.Tests, err = t.runSuites(ctx, deadline, "the tests", t.suites(false)); err == nil && t.Proof.Tests.Reason == noTests {
		t.gap("no-tests", noTests)
	}
	return err
}

// suites returns the patch's own tests of the affected packages.
func (t *trial) suites(race bool) []*suite {
	var suites []*suite
	for _, pkg := range t.tested() {
		suites = append(suites, &suite{trial: t, pkg: pkg, race: race})
	}
	return suites
}

// runSuites runs suites in turn, for as long as there is time.
func (t *trial) runSuites(ctx context.Context, deadline time.Time, what string, suites []*suite) (*report.Check, error) {
	check := &report.Check{Status: report.Passed, NewFailures: []string{}}
	var unexplained []string
	for i, s := range suites {
		doing := "running " + what
		if s.race && i == 0 {
			doing += ", which may first compile the standard library"
		}
		t.opts.Progress.Step(doing, i, len(suites))
		// A changed package's own tests are worth more than any later step.
		own, limit := t.change.Rebuilds(s.pkg.ImportPath), deadline
		if own && !s.race {
			limit = t.Deadline
		}
		late, err := within(ctx, limit, func(ctx context.Context) error { return s.check(ctx, check) })
		if err != nil {
			return nil, err
		}
		if late {
			var left []string
			for _, s := range suites[i:] {
				left = append(left, s.pkg.ImportPath)
			}
			check.Reason = fmt.Sprintf("the time ran out after %d of %s", i, report.Count(len(suites), "package"))
			t.late("%s did not get through %s: raise -budget, or use -short or -run", what, report.Some(left))
			if unexplained = s.unexplained; len(unexplained) > 0 {
				t.late("%s failed on the new code, and the time ran out before the old code was tried: raise -budget", report.Some(unexplained))
			}
			break
		}
		if s.race || !own {
			t.binaries.discard(s.pkg, s.race)
		}
		if t.Quick && len(check.NewFailures) > 0 {
			break
		}
	}
	switch {
	case len(check.NewFailures) > 0:
		check.Status = report.Failed
	case check.Ran == 0 && check.Reason == "":
		check.Status, check.Reason = report.Skipped, noTests
	case check.Ran == 0 || len(unexplained) > 0:
		check.Status = report.Skipped
	}
	return check, nil
}

func importPaths(pkgs []*gocmd.Package) []string {
	paths := make([]string, len(pkgs))
	for i, pkg := range pkgs {
		paths[i] = pkg.ImportPath
	}
	return paths
}

// A suite is the tests of one package, with or without the race detector.
type suite struct {
	*trial
	pkg  *gocmd.Package
	race bool
	// base says that they are the base's, and not the patch's.
	base  bool
	sides sides
	// ranOld says that the failures have been tried on the old code at least once.
	ranOld bool
	// unexplained are the failures for which there was no time to do that.
	unexplained []string
}

// An excuse is why a test's failure does not count.
type excuse int

const (
	noExcuse excuse = iota
	failedBefore
	hungBefore
	flaky
)

type excuseKey struct {
	pkg, test string
	race      bool
}

// The names under which a whole package fails.
const (
	wholePackage = ""
	notBuilt     = " (build)"
	notVetted    = " (vet)"
)

func isPackage(test string) bool {
	return test == wholePackage || test == notBuilt || test == notVetted
}

func (s *suite) key(test string) excuseKey { return excuseKey{s.pkg.ImportPath, test, s.race} }

func (s *suite) fullName(test string) string {
	if isPackage(test) {
		return s.pkg.ImportPath + test
	}
	return s.pkg.ImportPath + "." + test
}

// check runs the suite on the new code, and sorts its failures into check.
func (s *suite) check(ctx context.Context, check *report.Check) error {
	s.sides = sides{s.Old, s.New}
	if s.base {
		m, err := s.baseTests(ctx, s.pkg)
		if err != nil || m.Variant == nil {
			return err
		}
		// A test that fails for want of what was pruned must fail on the old code too.
		if s.sides[measure.After] = m.Variant; len(m.pruned) > 0 {
			s.sides[measure.Before] = s.Old.With(m.pruned)
			s.temporary = append(s.temporary, s.sides[measure.Before])
		}
	}
	result, err := s.run(ctx, measure.After, nil)
	if err != nil {
		return err
	}
	check.Ran += result.Ran
	maps.DeleteFunc(result.Failed, func(test, output string) bool {
		// An ordinary failure says nothing of races.
		ordinary := s.race && !isRace(output) && (s.base || slices.Contains(s.Proof.Tests.NewFailures, s.fullName(test)))
		return ordinary || slices.Contains(check.NewFailures, s.fullName(test))
	})
	// If the time runs out among the repeats, a failure that the old code did not show still counts.
	err = s.excuse(ctx, result.Failed)
	for _, test := range slices.Sorted(maps.Keys(result.Failed)) {
		switch name := s.fullName(test); s.excused[s.key(test)] {
		case noExcuse:
			if !s.ranOld {
				s.unexplained = append(s.unexplained, name)
				continue
			}
			check.NewFailures = append(check.NewFailures, name)
			if inBase := s.base || !s.change.Retested[s.pkg.ImportPath]; inBase && !s.race && test != notBuilt && test != notVetted {
				s.failures = append(s.failures, failure{s.pkg.ImportPath, test, result.Failed[test]})
			}
			if output := result.Failed[test]; output != "" {
				check.Output += name + ":\n" + output + "\n"
			}
		case flaky:
			check.Flaky = append(check.Flaky, name)
		case failedBefore, hungBefore:
			check.OldFailures = append(check.OldFailures, name)
			if s.change.Unsure[s.pkg.ImportPath] && !s.race {
				s.gap("unversioned", "%s fails on both sides, perhaps from a change in %s, of which git has no old version", name, report.Some(s.change.Unversioned))
			}
		}
	}
	return err
}

// run runs the named top-level tests on one side, or else all of them.
func (s *suite) run(ctx context.Context, side measure.Side, only []string) (workload.TestResult, error) {
	if side == measure.Before && !s.hadTests(s.pkg.ImportPath) {
		return workload.TestResult{}, nil // new tests have no old failures
	}
	// Only go test knows which of vet's checks it runs. The tests run all the same, in case the old code fails vet too.
	vet := !s.race && !s.base
	binary, err := s.binaries.get(ctx, s.sides[side], s.pkg, build{race: s.race, vet: vet})
	failed := map[string]string{}
	if workload.IsBuildFailure(err) && vet {
		failed[notVetted] = strings.SplitAfterN(err.Error(), "\n", 2)[1]
		binary, err = s.binaries.get(ctx, s.sides[side], s.pkg, build{})
	}
	if workload.IsBuildFailure(err) {
		return workload.TestResult{Failed: map[string]string{notBuilt: err.Error()}}, nil
	}
	if hasNoTests(err) {
		return workload.TestResult{}, nil
	}
	if err != nil {
		return workload.TestResult{}, err
	}
	run := workload.TestRun{Selection: s.selection()}
	benchmarks := slices.DeleteFunc(slices.Clone(only), func(name string) bool { return !isBenchmark(name) })
	run.Only = slices.DeleteFunc(slices.Clone(only), func(name string) bool { return slices.Contains(benchmarks, name) })
	if s.race {
		run.Env = raceEnv
	}
	result := workload.TestResult{Failed: map[string]string{}}
	if only == nil || len(run.Only) > 0 {
		if result, err = binary.Test(ctx, run); err != nil {
			return result, err
		}
	}
	switch {
	case s.race && only == nil:
		if s.base {
			side = measure.Before
		}
		err = s.raceBenchmarks(ctx, binary, s.testCode(side, s.pkg.ImportPath).parallelBenchmarks(), &result)
	case s.race:
		err = s.raceBenchmarks(ctx, binary, benchmarks, &result)
	}
	maps.Copy(result.Failed, failed)
	return result, err
}

// selection is the user's, less the tests that are known to hang.
func (s *suite) selection() workload.Selection {
	sel := s.opts.Selection
	for key, why := range s.excused {
		if why == hungBefore && key.pkg == s.pkg.ImportPath && key.test == workload.TopLevel(key.test) {
			sel.Skip = strings.TrimPrefix(sel.Skip+"|"+workload.Exactly(key.test), "|")
		}
	}
	return sel
}
