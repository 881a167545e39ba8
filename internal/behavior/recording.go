package behavior

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/probe"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

const (
	maxRecordingTime = 12 * time.Second
	maxRecorded      = 3 // packages whose tests are tried, until one calls the changed code
)

// A recorder is the old side with a package's calls recorded. What runs in it is the user's own tests
// or program, unguarded as ever. A run that fails or is cut short only leaves fewer inputs.
type recorder struct {
	*session
	plan     probe.Plan
	keys     []string // by site
	binaries map[suite]*workload.TestBinary
}

// A suite is the tests that a variant with the old code has in a package.
type suite struct {
	old *variant.Variant
	pkg *gocmd.Package
}

// variant returns the old side with the recorders, and with marks in the tests of a package, if one is given.
func (r *recorder) variant(tested suite) (*variant.Variant, error) {
	files, harnessPath, err := harnessFiles(r.pkg)
	if err != nil {
		return nil, err
	}
	spec := fmt.Sprintf("%s %q", inputs.HarnessName, harnessPath)
	maps.Copy(files, r.plan.Files(spec))
	if tested.pkg != nil {
		plan := marks(change.TestFiles(tested.old, tested.pkg))
		maps.Copy(files, plan.Files(spec))
	}
	return tested.old.With(files), nil
}

// binary returns a package's tests with the recorders, or nil if they do not build.
func (r *recorder) binary(ctx context.Context, tests suite) (*workload.TestBinary, error) {
	if binary, built := r.binaries[tests]; built || tests.pkg == nil || !tests.pkg.HasTests() {
		return binary, nil
	}
	v, err := r.variant(tests)
	if err == nil {
		r.binaries[tests], err = workload.BuildTests(ctx, v, tests.pkg, "-pgo=off")
	}
	if workload.IsBuildFailure(err) {
		r.options.Progress.Notef("the calls that the tests of %s make cannot be recorded: %s", tests.pkg.ImportPath, firstProblem(err))
		return nil, nil
	}
	return r.binaries[tests], err
}

func (r *recorder) close() {
	for _, binary := range r.binaries {
		if binary != nil {
			os.Remove(binary.Path)
		}
	}
}

// take calls run with the setting that turns the recorders on, and returns what they saw.
func (r *recorder) take(ctx context.Context, limit time.Duration, run func(ctx context.Context, env ...string) error) ([]inputs.Recording, error) {
	dir, err := r.patch.Old.TempDir("calls")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err = run(limited, harness.RecordVariable+"="+dir)
	if _, failed := errors.AsType[*workload.RunError](err); err != nil && !failed && limited.Err() == nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	var recordings []inputs.Recording
	for _, entry := range entries {
		if events := readEvents(filepath.Join(dir, entry.Name())); len(events) > 0 && len(r.keys) > 0 {
			recordings = append(recordings, inputs.Recording{Keys: r.keys, Events: events})
		}
	}
	return recordings, cmp.Or(ctx.Err(), err)
}

// readEvents reads up to the end, or to where the process was killed.
func readEvents(path string) (events []harness.Event) {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	for reader := bufio.NewReader(file); ; {
		var e harness.Event
		if harness.Decode(reader, &e) != nil {
			return events
		}
		events = append(events, e)
	}
}

// seeds returns the calls that the program makes, or the nearest tests and benchmarks that reach the change.
func (r *recorder) seeds(ctx context.Context) (seeds []inputs.Seed, err error) {
	limit := min(max(time.Until(r.deadline)/6, time.Second), maxRecordingTime/2)
	add := func(limit time.Duration, run func(ctx context.Context, env ...string) error) {
		if err == nil {
			var recordings []inputs.Recording
			recordings, err = r.take(ctx, limit, run)
			seeds = append(seeds, r.generator.Seeds(recordings)...)
		}
	}
	if program := r.options.Program; program != nil {
		add(time.Until(r.deadline)/2, func(ctx context.Context, env ...string) error {
			v, err := r.variant(suite{old: r.patch.Old})
			if err == nil {
				program(ctx, v.WithEnv(env...))
			}
			return err
		})
	}
	for _, path := range r.tested() {
		var binary *workload.TestBinary
		if err == nil {
			binary, err = r.binary(ctx, suite{r.patch.Old, r.patch.Before[path]})
		}
		if binary == nil {
			continue
		}
		with := func(env []string) *workload.TestBinary {
			recording := *binary
			recording.Env = slices.Concat(binary.Env, env)
			return &recording
		}
		add(limit, func(ctx context.Context, env ...string) error {
			names, err := binary.BenchmarkFuncs(ctx, r.options.Selection)
			for _, name := range names {
				_, _ = with(env).SubBenchmarks(ctx, r.options.Selection, name) // one that fails has still made its calls
			}
			return err
		})
		add(limit, func(ctx context.Context, env ...string) error {
			_, err := with(env).Test(ctx, workload.TestRun{Selection: r.options.Selection})
			return err
		})
		if len(seeds) > 0 {
			break
		}
	}
	return seeds, err
}

// tested returns the packages whose tests may call the changed one: itself, then those that import it.
func (r *recorder) tested() (paths []string) {
	own := r.pkg.New.PkgPath
	for _, pkg := range r.patch.Affected {
		if pkg.ImportPath == own {
			paths = slices.Insert(paths, 0, own)
		} else if pkg.HasTests() && r.imports(pkg) {
			paths = append(paths, pkg.ImportPath)
		}
	}
	return paths[:min(len(paths), maxRecorded)]
}

// imports reports whether a package or its tests depend on the changed one.
func (s *session) imports(pkg *gocmd.Package) bool {
	all := dependencies(s.patch.After, slices.Concat([]string{pkg.ImportPath}, pkg.TestImports, pkg.XTestImports)...)
	return slices.Contains(all, s.patch.After[s.pkg.New.PkgPath])
}

// dependencies returns some of the listed packages, and all that they import.
func dependencies(listed map[string]*gocmd.Package, queue ...string) (pkgs []*gocmd.Package) {
	seen := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if pkg := listed[queue[0]]; pkg != nil && !seen[queue[0]] {
			seen[queue[0]], pkgs, queue = true, append(pkgs, pkg), append(queue, pkg.Imports...)
		}
	}
	return pkgs
}

// stream returns the loop of a benchmark, or nil if it cannot be replayed.
func (r *recorder) stream(ctx context.Context, b Workload) (*inputs.Stream, error) {
	const (
		fewest, most = 4, 10000 // iterations
		duration     = 200 * time.Millisecond
	)
	if pkg := r.patch.After[b.Package]; pkg == nil || !r.imports(pkg) {
		return nil, nil
	}
	tests := suite{r.patch.Old, r.patch.Before[b.Package]}
	if b.Added != nil {
		tests = suite{b.Added, r.patch.After[b.Package]}
	}
	binary, err := r.binary(ctx, tests)
	if binary == nil {
		return nil, err
	}
	recordings, err := r.take(ctx, maxRecordingTime, func(ctx context.Context, env ...string) error {
		run := workload.BenchRun{Selection: r.options.Selection, Name: b.Name, Args: []string{"-test.cpu=1"}}
		if b.Seconds == 0 {
			result, err := binary.Bench(ctx, run)
			if err != nil {
				return err
			}
			b.Seconds = result.Values[report.UnitTime] / 4 // the first iteration is the slowest
		}
		run.Iterations, run.Env = int(min(max(duration.Seconds()/b.Seconds, fewest), most)), append(env, harness.StreamVariable+"=1")
		_, err := binary.Bench(ctx, run)
		return err
	})
	if len(recordings) == 0 {
		return nil, err
	}
	return r.generator.Stream(b.Name, recordings[0]), err
}
