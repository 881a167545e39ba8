package prove

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

// The base is the standard: whoever writes a patch can edit its tests too, so
// the tests and benchmarks that count most are those from before it.

// A failure is a test or benchmark of the base that passes on the old code, and fails on the new.
type failure struct{ pkg, test, output string }

// inBase starts the input of a difference that such a failure shows.
const inBase = "the base's "

// baseTests returns the new code under the base's tests of pkg.
func (t *trial) baseTests(ctx context.Context, pkg *gocmd.Package) (*mix, error) {
	path := pkg.ImportPath
	if !t.change.Retested[path] {
		return &mix{Variant: t.New}, nil
	}
	if t.bases[path] == nil {
		m, err := t.mix(ctx, t.New, t.Old, pkg)
		if err != nil {
			return nil, err
		}
		t.bases[path] = m
		tests := slices.DeleteFunc(slices.Clone(m.lost), isBenchmark)
		if m.Variant == nil {
			t.gap("base-tests", "the base's tests of %s do not compile against the new code, and were not run on it", path)
		} else if len(tests) > 0 {
			t.gap("base-tests", "the base's %s no longer compiles against the new code, and was not run on it", report.Some(tests))
		}
	}
	return t.bases[path], nil
}

// baseSuites returns the base's tests of the affected packages: all, or only those that the patch edits.
func (t *trial) baseSuites(race, all bool) []*suite {
	var suites []*suite
	for _, pkg := range t.change.Affected {
		if path := pkg.ImportPath; t.hadTests(path) && (all || t.change.Retested[path]) {
			suites = append(suites, &suite{trial: t, pkg: pkg, race: race, base: true})
		}
	}
	return suites
}

func (t *trial) hadTests(importPath string) bool {
	old := t.change.Before[importPath]
	return old != nil && old.HasTests()
}

// checkBaseTests runs those of the base's tests on the new code that the check of the tests has not.
func (t *trial) checkBaseTests(ctx context.Context, deadline time.Time) error {
	if !t.editsCode() {
		return nil // they would run on the old code
	}
	_, err := t.runSuites(ctx, deadline, "the base's tests", t.baseSuites(false, !t.Checks.Tests))
	return err
}

// weighFailures turns the failures of the base's tests into differences in behavior
// and, where the patch's own version of a test hides one, into doubts.
func (t *trial) weighFailures() {
	type test struct {
		pkg, name string
		hidden    bool
	}
	told := map[test]bool{}
	for _, f := range t.failures {
		// A test fails with its subtests, which say more.
		if slices.ContainsFunc(t.failures, func(g failure) bool { return g.pkg == f.pkg && strings.HasPrefix(g.test, f.test+"/") }) {
			continue
		}
		name, said := strings.TrimSuffix(f.pkg+"."+f.test, "."), firstError(f.output)
		hidden := t.change.Retested[f.pkg] && !slices.Contains(t.Proof.Tests.NewFailures, name)
		// One row of a table stands for the others.
		top := test{f.pkg, workload.TopLevel(f.test), hidden}
		if told[top] {
			continue
		}
		if told[top] = true; hidden {
			t.doubt(report.Doubt{Code: report.EditedTests, Function: name, Message: "the patch edits the tests, and the base's version of this one fails on the new code: " + said})
		}
		if allowed := hidden && slices.Contains(t.opts.Allow, report.EditedTests); t.Checks.Behavior && !allowed {
			t.differences = append(t.differences, report.Difference{
				Function: name, Input: inBase + top.name, Before: "passes", After: "fails: " + said,
			})
		}
	}
}
