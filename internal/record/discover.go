package record

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

const (
	// maxBenchmarks bounds a recording, however many sub-benchmarks a table makes.
	maxBenchmarks = 120
	// searchLimit bounds the runs of one iteration that find sub-benchmarks.
	searchLimit = 3 * time.Minute
	heavySetUp  = 300 * time.Millisecond
)

// A benchmark is one benchmark or sub-benchmark, ready to run.
type benchmark struct {
	binary *workload.TestBinary
	name   string
	// once is the time that a process takes to set it up and run it once, if that is known.
	once time.Duration
	// heavy says that its set-up is too long to run with every allocation recorded.
	heavy bool
}

func (s *session) findBenchmarks(ctx context.Context, pkgs []*gocmd.Package) ([]benchmark, error) {
	var families [][]benchmark
	var searched time.Duration
	var skipped []string
	for _, pkg := range pkgs {
		known := s.Like.benchmarksOf(pkg.ImportPath)
		if s.Like != nil && known == nil || !DeclaresBenchmark(s.variant, pkg) {
			continue
		}
		if len(families) > 0 && s.spent(0.5) {
			skipped = append(skipped, pkg.ImportPath)
			continue
		}
		binary, err := s.buildTests(ctx, pkg)
		if err != nil {
			return nil, err
		}
		for _, w := range known {
			heavy := w.HeapIterations == 0 && w.Profile(profile.Heap) != nil
			families = append(families, []benchmark{{binary: binary, name: w.Name, heavy: heavy}})
		}
		if known != nil {
			continue
		}
		funcs, err := binary.BenchmarkFuncs(ctx, s.Selection)
		if err := s.excuse(err); err != nil {
			return nil, err
		}
		for i, name := range funcs {
			if searched > searchLimit || len(families) > 0 && s.spent(0.5) {
				skipped = append(skipped, name)
				continue
			}
			s.Progress.Step("finding the benchmarks of "+pkg.ImportPath, i, len(funcs))
			family, took, err := s.family(ctx, binary, name)
			if err != nil {
				return nil, err
			}
			families, searched = append(families, family), searched+took
		}
	}
	chosen, dropped := thin(families, maxBenchmarks)
	s.warnLeftOut(append(dropped, skipped...))
	return chosen, nil
}

// family returns the sub-benchmarks of a benchmark function, and how long those that worked took.
func (s *session) family(ctx context.Context, binary *workload.TestBinary, name string) (family []benchmark, took time.Duration, err error) {
	results, err := binary.SubBenchmarks(ctx, s.Selection, name)
	heavy := len(results) > 0 && s.isHeavy(ctx, binary, results)
	for _, result := range results {
		family, took = append(family, benchmark{binary, result.Name, result.Wall, heavy}), result.Wall
	}
	return family, took, s.excuse(err)
}

// isHeavy reports whether a process takes long to set up one of a family, given one run of them all.
func (s *session) isHeavy(ctx context.Context, binary *workload.TestBinary, family []workload.Result) bool {
	all := family[0].CPU
	if each := all / time.Duration(len(family)); each > heavySetUp || all <= heavySetUp {
		return each > heavySetUp
	}
	// Each pays in full for the set-up that they share.
	alone, err := binary.Bench(ctx, workload.BenchRun{Selection: s.Selection, Name: family[0].Name, Iterations: 1})
	return err == nil && alone.CPU > heavySetUp
}

func (s *session) warnLeftOut(names []string) {
	if len(names) > 0 {
		s.warnf("many-benchmarks", "the recording leaves out %s, to stay short: choose benchmarks with -bench", report.Some(names))
	}
}

// excuse turns the failure of a benchmark into a warning.
func (s *session) excuse(err error) error {
	failure, ok := errors.AsType[*workload.RunError](err)
	if !ok {
		return err
	}
	failure.Output = strings.ReplaceAll(failure.Output, rateComplaint, "")
	s.Recording.Warnings = append(s.Recording.Warnings, failure.Warning())
	return nil
}

var benchmarkDeclaration = regexp.MustCompile(`func\s+Benchmark`)

// DeclaresBenchmark reports whether a package may have benchmarks, without the cost of a link.
func DeclaresBenchmark(v *variant.Variant, pkg *gocmd.Package) bool {
	return slices.ContainsFunc(slices.Concat(pkg.TestGoFiles, pkg.XTestGoFiles), func(name string) bool {
		text, err := v.ReadFile(filepath.Join(pkg.Dir, name))
		return err != nil || benchmarkDeclaration.Match(text)
	})
}

func (r *Recording) benchmarksOf(pkg string) []*Workload {
	if r == nil {
		return nil
	}
	var found []*Workload
	for _, w := range r.Workloads {
		if w.Origin == FromBenchmark && w.Package == pkg {
			found = append(found, w)
		}
	}
	return found
}

// thin keeps at most limit benchmarks. Every family gets its turn, and one that is cut keeps members spread
// evenly back from its last, which is usually its largest.
func thin(families [][]benchmark, limit int) (kept []benchmark, dropped []string) {
	quotas := make([]int, len(families))
	for round := range limit {
		for i, family := range families {
			if round < len(family) && limit > 0 {
				quotas[i]++
				limit--
			}
		}
	}
	for i, family := range families {
		for j, b := range family {
			if (j+1)*quotas[i]/len(family) > j*quotas[i]/len(family) {
				kept = append(kept, b)
			} else {
				dropped = append(dropped, b.name)
			}
		}
	}
	return kept, dropped
}
