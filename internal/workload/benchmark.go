package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/perf/benchunit"

	"github.com/hone/hone/internal/report"
)

// DefaultTimeout limits one run of a benchmark or of a package's tests.
const DefaultTimeout = 2 * time.Minute

// A Selection is the user's choice of tests and benchmarks, as go test's flags spell it.
type Selection struct {
	Bench, Run, Skip string
	Short            bool
	// Timeout limits each run. Unlike go test's, it covers benchmarks too.
	Timeout time.Duration
}

func (s Selection) timeout() time.Duration { return cmp.Or(s.Timeout, DefaultTimeout) }

func (s Selection) args() []string {
	args := []string{"-test.v=test2json"}
	if s.Skip != "" {
		args = append(args, "-test.skip="+s.Skip)
	}
	if s.Short {
		args = append(args, "-test.short")
	}
	return args
}

// A BenchRun says how to run one benchmark.
type BenchRun struct {
	Selection
	// Name is the benchmark's full name, without the suffix for GOMAXPROCS.
	Name string
	// Iterations fixes the count. If it is zero, the benchmark runs for Duration.
	Iterations int
	Duration   time.Duration
	// Args are more flags for the binary, such as -test.cpuprofile=FILE.
	Args, Env []string
}

func (run BenchRun) benchArgs(pattern string) []string {
	benchtime := strconv.Itoa(max(run.Iterations, 1)) + "x"
	if run.Iterations == 0 && run.Duration > 0 {
		benchtime = run.Duration.String()
	}
	args := append(run.args(), "-test.run=^$", "-test.bench="+pattern, "-test.benchmem", "-test.benchtime="+benchtime)
	return append(args, run.Args...)
}

// A Result is what one run of a benchmark reported.
type Result struct {
	Name       string
	Iterations int
	// Values are by unit: sec/op, B/op, allocs/op and the benchmark's own.
	Values map[string]float64
	// Wall and CPU are those of the whole process, set-up included.
	Wall, CPU time.Duration
}

// The times of an iteration, in seconds, below which there is no loop, and no work in it.
const (
	leastLoop = 0.05e-9
	leastWork = 1e-9
)

// Empty returns an error if the result is too quick to have measured anything. Only
// with b.Loop, which keeps its body from the optimizer, can real work take under a nanosecond.
func (r Result) Empty(usesLoop bool) *RunError {
	// On a busy machine the clock would make an empty loop look like work.
	switch perOp := min(r.Values[report.UnitTime], r.CPU.Seconds()/float64(r.Iterations)); {
	case r.Values[report.UnitTime] == 0:
		return &RunError{Name: r.Name, Reason: "takes no time: it has no loop over b.N or b.Loop, or its timer is stopped"}
	case perOp < leastLoop:
		return &RunError{Name: r.Name, Reason: "takes the same time whatever its iteration count: put its work in a loop, `for b.Loop()`"}
	case perOp < leastWork && !usesLoop:
		return &RunError{Name: r.Name, TooQuick: true, Reason: "takes under 1 ns, so the compiler may have removed its work: write its loop as `for b.Loop()`"}
	}
	return nil
}

// A RunError says that the user's benchmark or program failed or hung.
type RunError struct {
	Name   string
	Reason string // such as "failed"
	Output string // the end of what it printed
	// TooQuick says that a benchmark ran well, but its work may have been optimized away.
	TooQuick bool
}

func (e *RunError) Error() string {
	if e.Output == "" {
		return e.Name + " " + e.Reason
	}
	return fmt.Sprintf("%s %s:\n%s", e.Name, e.Reason, e.Output)
}

// Warning returns e as the warning that its benchmark was left out.
func (e *RunError) Warning() report.Warning {
	return report.Warningf("benchmark-failed", "left out because %v", e)
}

func (end exit) failure(name string, limit time.Duration) *RunError {
	if end.timedOut {
		return &RunError{Name: name, Reason: fmt.Sprintf("did not finish in %v (-timeout sets the limit)", limit)}
	}
	return &RunError{Name: name, Reason: "failed", Output: end.tail}
}

// Bench runs one benchmark in a process of its own, and returns its last result.
// If the benchmark fails, hangs or is skipped, the error is a [*RunError].
func (b *TestBinary) Bench(ctx context.Context, run BenchRun) (Result, error) {
	defer TakeTurn(ctx)()
	run.Skip = Exactly(run.Name) + "/." // the pattern of A/b also selects a sibling that is named b/c
	results, err := b.bench(ctx, Exactly(run.Name), run)
	if err != nil {
		return Result{}, err
	}
	for _, result := range slices.Backward(results) {
		if result.Name == run.Name {
			return result, nil
		}
	}
	return Result{}, &RunError{Name: run.Name, Reason: "gave no result"}
}

// bench runs the benchmarks that match pattern. With a [*RunError] it still
// returns the results of those that worked.
func (b *TestBinary) bench(ctx context.Context, pattern string, run BenchRun) ([]Result, error) {
	var results []Result
	current := ""
	end, err := b.run(ctx, run.timeout(), run.Env, run.benchArgs(pattern), func(line string) {
		if event, name := parseEvent(line); event == "RUN" {
			current = name
		} else if result, ok := parseResult(line, current); ok {
			results = append(results, result)
		}
	})
	if err != nil {
		return nil, err
	}
	for i := range results {
		results[i].Wall, results[i].CPU = end.wall, end.cpu
	}
	if end.failed {
		return results, end.failure(run.Name, run.timeout())
	}
	return results, nil
}

// parseResult reads the result line of the named benchmark. What the benchmark
// printed may precede it on the same line.
func parseResult(line, name string) (Result, bool) {
	at := strings.LastIndex(line, name)
	if name == "" || at < 0 {
		return Result{}, false
	}
	fields := strings.Fields(line[at:])
	if len(fields) < 4 || len(fields)%2 != 0 {
		return Result{}, false
	}
	iterations, err := strconv.Atoi(fields[1])
	if err != nil {
		return Result{}, false
	}
	result := Result{Name: name, Iterations: iterations, Values: map[string]float64{}}
	for pairs := fields[2:]; len(pairs) > 0; pairs = pairs[2:] {
		value, err := strconv.ParseFloat(pairs[0], 64)
		if err != nil {
			return Result{}, false
		}
		value, unit := benchunit.Tidy(value, pairs[1])
		result.Values[unit] = value
	}
	return result, true
}

// BenchmarkFuncs returns the top-level benchmarks that sel selects, without running them.
func (b *TestBinary) BenchmarkFuncs(ctx context.Context, sel Selection) ([]string, error) {
	names, end, err := b.list(ctx, sel.Bench, sel.timeout())
	if err != nil {
		return nil, err
	}
	if end.failed {
		return nil, end.failure("the test binary of "+b.Package.ImportPath, sel.timeout())
	}
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, "Benchmark") }), nil
}

// SubBenchmarks runs a top-level benchmark for one iteration, which is the only
// way to learn the names of its sub-benchmarks. One that has none is its own.
// With a [*RunError] it still returns those that worked.
func (b *TestBinary) SubBenchmarks(ctx context.Context, sel Selection, name string, env ...string) ([]Result, error) {
	return b.bench(ctx, narrow(sel.Bench, name), BenchRun{Selection: sel, Name: name, Iterations: 1, Env: env})
}

// Races runs a top-level benchmark, with its sub-benchmarks, in a binary built
// with -race. It returns the first report of a race, if there is one.
func (b *TestBinary) Races(ctx context.Context, run BenchRun) (string, error) {
	var lines []string
	_, err := b.run(ctx, run.timeout(), run.Env, run.benchArgs(narrow(run.Bench, run.Name)), func(line string) {
		if (len(lines) > 0 || strings.Contains(line, "WARNING: DATA RACE")) && len(lines) < tailLines {
			lines = append(lines, controls.Replace(line))
		}
	})
	first, _, _ := strings.Cut(strings.Join(lines, "\n"), "\n==================")
	return first, err
}
