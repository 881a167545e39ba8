package prove

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

// easedBelow is the part of its time below which an edited benchmark does less, and was not merely tidied.
const easedBelow = 0.75

// An edit is a benchmark of the base that may do less as the patch has it.
type edit struct {
	*measure.Benchmark // the base's version against the patch's
	// shrunk is the value that got smaller, where the two cannot run on the same code.
	shrunk string
}

// editedBenchmarks returns the top-level benchmarks of pkg that the patch adds or edits, or whose data it may.
func (t *trial) editedBenchmarks(pkg *gocmd.Package) []string {
	old, updated := t.testCode(measure.Before, pkg.ImportPath), t.testCode(measure.After, pkg.ImportPath)
	data := t.change.ChangesData(pkg)
	return slices.DeleteFunc(updated.benchmarks(), func(name string) bool { return !data && old.text(name) == updated.text(name) })
}

// reachEdited adds to r the benchmarks that the base lacks or cannot run on the new code, where both sides can be given the same work.
func (t *trial) reachEdited(ctx context.Context, pkg *gocmd.Package, base *mix, r *reach) error {
	names := t.editedBenchmarks(pkg)
	for _, b := range r.benchmarks {
		if b.Package == pkg.ImportPath && slices.Contains(names, workload.TopLevel(b.Name)) {
			r.edits = append(r.edits, edit{Benchmark: t.benchmark(b, sides{base.Variant, t.New})})
		}
	}
	if gone := without(base.lost, t.testCode(measure.After, pkg.ImportPath).benchmarks()); slices.ContainsFunc(gone, isBenchmark) {
		gone = slices.DeleteFunc(gone, func(name string) bool { return !isBenchmark(name) })
		t.gap("one-sided-benchmark", "the base's %s was not measured: it does not compile against the new code", report.Some(gone))
	}
	var own reach
	if len(names) == 0 || !t.editsCode() {
		return nil
	}
	before, after := t.testCode(measure.Before, pkg.ImportPath), t.testCode(measure.After, pkg.ImportPath)
	err := t.reachIn(ctx, pkg, t.New, after, names, &own)
	r.selected = r.selected || own.selected
	added := slices.DeleteFunc(own.benchmarks, func(b Benchmark) bool { return slices.Contains(r.benchmarks, b) })
	if err != nil || len(added) == 0 {
		return err
	}
	old, err := t.mix(ctx, t.Old, t.New, pkg)
	if err != nil {
		return err
	}
	api, err := t.changedAPI(ctx)
	var measured []string
	for _, b := range added {
		top := workload.TopLevel(b.Name)
		switch same, shrunk := before.work(top, api).keptIn(after.work(top, api)); {
		case old.Variant != nil && !slices.Contains(old.lost, top):
			r.add(b, sides{old.Variant, t.New})
			t.added[b], measured = old.Variant, append(measured, b.Name)
		case before[top] != nil && same:
			r.add(b, sides{t.Old, t.New})
			t.warn("benchmark-changed", "each side ran its own %s: they have the same inputs, but call functions that differ", b.Name)
		default:
			delete(t.Entered, b)
			t.gap("one-sided-benchmark", "%s was not measured: it does not compile against the old code, and the base has none that does the same work", b.Name)
			if shrunk != "" {
				r.edits = append(r.edits, edit{t.benchmark(b, sides{t.Old, t.New}), shrunk})
			}
		}
	}
	if len(measured) > 0 {
		t.warn("one-sided-benchmark", "only the patch has %s, so the old code was measured under the new test files", report.Some(measured))
	}
	return err
}

// withFixedWork returns those of the benchmarks that use no constant which the patch changes. One that does may size its work by it.
func (t *trial) withFixedWork(ctx context.Context, code testCode, names []string) ([]string, error) {
	pkgs, err := t.change.Packages(ctx)
	for _, pkg := range pkgs {
		for _, constant := range pkg.Revalued() {
			names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
				if !code.uses(name, constant) {
					return false
				}
				t.gap("one-sided-benchmark", "%s was not measured: it uses the constant %s, which the patch changes, so the two sides would not do the same work", name, constant)
				return true
			})
		}
	}
	return names, err
}

// changedAPI returns the names of the functions and methods that a benchmark cannot call alike on both sides.
func (t *trial) changedAPI(ctx context.Context) (names []string, err error) {
	pkgs, err := t.change.Packages(ctx)
	for _, pkg := range pkgs {
		for _, f := range pkg.Funcs {
			if f.Added || f.Removed || f.Retyped {
				names = append(names, f.Key[strings.Index(f.Key, ".")+1:])
			}
		}
	}
	return names, err
}

// checkEdits doubts each benchmark that takes far less time as the patch has it.
func (t *trial) checkEdits(ctx context.Context, edits []edit, deadline time.Time) error {
	subjects := make([]measure.Subject, len(edits))
	for i, e := range edits {
		subjects[i] = e
	}
	results, err := measure.Compare(ctx, subjects, measure.Options{Threshold: 1 - easedBelow, Rough: true, Deadline: deadline})
	for i, r := range results {
		if m := r.Figures.Time(); m.Outcome == report.Better {
			cause := "both on the new code"
			if edits[i].shrunk != "" {
				cause = "and " + edits[i].shrunk
			}
			t.doubt(report.Doubt{Code: report.EditedTests, Function: edits[i].Package + "." + edits[i].Name, Message: fmt.Sprintf(
				"the patch makes this benchmark do less: its version takes %.2g%% of the time of the base's, %s", 100*m.Ratio, cause)})
		}
	}
	return err
}
