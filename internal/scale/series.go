package scale

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

// A series is one benchmark at several sizes.
type series struct {
	name    string
	counter *workload.TestBinary // built to count statements
	points  []*point             // smallest first
}

// A point is a series at one size.
type point struct {
	size      int
	benchmark string
	workload  *record.Workload
	paths     map[report.Metric][]diagnose.Path
	counts    counts
}

func (s *series) largest() *point { return s.points[len(s.points)-1] }

func (s *series) sizes() []int {
	var sizes []int
	for _, p := range s.points {
		sizes = append(sizes, p.size)
	}
	return sizes
}

// discover returns the series that the packages' benchmarks make.
func (s *scaler) discover(ctx context.Context, patterns []string) ([]*series, error) {
	g, err := s.variant.Go()
	if err != nil {
		return nil, err
	}
	pkgs, err := g.List(ctx, patterns...)
	if err != nil {
		return nil, err
	}
	var all []*series
	found := false
	for _, pkg := range pkgs {
		if !record.DeclaresBenchmark(s.variant, pkg) {
			continue
		}
		binary, names, err := s.benchmarksOf(ctx, pkg)
		if err != nil {
			return nil, err
		}
		found = found || len(names) > 0
		for _, one := range s.seriesOf(names) {
			one.counter, all = binary, append(all, one)
		}
	}
	switch {
	case !found && len(s.report.Warnings) > 0:
		return nil, report.Errorf("no-benchmarks", "no benchmark ran: %s", s.report.Warnings[0].Message)
	case !found:
		return nil, report.Errorf("no-benchmarks", "there is no benchmark to run in %s: write one that takes its size from the environment, or has a sub-benchmark for each", strings.Join(patterns, " "))
	case len(all) == 0:
		return nil, report.Errorf("no-sizes", "no benchmark has %d sizes in its name, as BenchmarkX/n=1000 has: add them, or let it read its size from the environment and pass -env N", MinSizes)
	}
	return all, nil
}

func (s *scaler) benchmarksOf(ctx context.Context, pkg *gocmd.Package) (*workload.TestBinary, []string, error) {
	s.Progress.Step("building "+pkg.ImportPath, 0, 0)
	covered := pkg.ImportPath
	if pkg.Module != nil {
		covered = pkg.Module.Path + "/..."
	}
	binary, err := workload.BuildTests(ctx, s.variant, pkg, "-covermode=count", "-coverpkg="+covered)
	if err != nil {
		return nil, nil, err
	}
	funcs, err := binary.BenchmarkFuncs(ctx, s.Selection)
	if err != nil {
		return nil, nil, err
	}
	var env, names []string
	if s.Env != "" {
		env = s.env(s.Sizes[0])
	}
	for _, name := range funcs {
		results, err := binary.SubBenchmarks(ctx, s.Selection, name, env...)
		if failure, ok := errors.AsType[*workload.RunError](err); ok {
			s.warn(failure.Warning())
		} else if err != nil {
			return nil, nil, err
		}
		for _, result := range results {
			names = append(names, result.Name)
		}
	}
	return binary, names, nil
}

func (s *scaler) seriesOf(names []string) []*series {
	if s.Env == "" {
		return seriesByName(names)
	}
	var all []*series
	for _, name := range names {
		one := &series{name: name}
		for _, size := range s.Sizes {
			one.points = append(one.points, &point{size: size, benchmark: name})
		}
		all = append(all, one)
	}
	return all
}

// sizeInName matches 1000, 10_000, 1e6, 4k and 16MiB.
var sizeInName = regexp.MustCompile(`(\d+(?:_\d{3})*(?:e\+?\d+)?)(?:([kKMG])(i?B)?\b)?`)

// seriesByName groups the benchmarks whose names differ in one number only.
func seriesByName(names []string) []*series {
	var all []*series
	byName := map[string]*series{}
	for _, name := range names {
		for _, m := range sizeInName.FindAllStringSubmatchIndex(name, -1) {
			size, ok := parseSize(sizeInName.FindStringSubmatch(name[m[0]:m[1]]))
			// A bare B belongs to the size, so that 512B and 1KB are of one series. After # is the count of a repeated name.
			pattern := name[:m[0]] + "*" + strings.TrimPrefix(name[m[1]:], "B")
			if !ok || strings.HasSuffix(name[:m[0]], "#") {
				continue
			}
			if byName[pattern] == nil {
				byName[pattern] = &series{name: pattern}
				all = append(all, byName[pattern])
			}
			byName[pattern].points = append(byName[pattern].points, &point{size: size, benchmark: name})
		}
	}
	return slices.DeleteFunc(all, func(one *series) bool {
		slices.SortStableFunc(one.points, func(a, b *point) int { return cmp.Compare(a.size, b.size) })
		one.points = slices.CompactFunc(one.points, func(a, b *point) bool { return a.size == b.size })
		return len(one.points) < MinSizes || one.largest().size < MinSpread*one.points[0].size
	})
}

// MinSpread is how many times the smallest size the largest must be.
const MinSpread = 4

// ParseSize reads a size as people write it: 1000, 1e6, 4k or 16MiB.
func ParseSize(text string) (int, bool) {
	match := sizeInName.FindStringSubmatch(text)
	if match == nil || match[0] != text {
		return 0, false
	}
	return parseSize(match)
}

func parseSize(match []string) (int, bool) {
	const largest = 1 << 40
	n, err := strconv.ParseFloat(strings.ReplaceAll(match[1], "_", ""), 64)
	step := 1000.0
	if match[3] != "" {
		step = 1024
	}
	for range strings.Index(" KMG", cmp.Or(strings.ToUpper(match[2]), " ")) {
		n *= step
	}
	return int(n), err == nil && n >= 1 && n <= largest
}
