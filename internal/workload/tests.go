package workload

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"
)

// A TestRun says how to run a package's tests.
type TestRun struct {
	Selection
	// Only names the top-level tests to run, of those that Selection.Run selects.
	Only []string
	// Args are more flags for the binary, such as -test.cpuprofile=FILE.
	Args, Env []string
}

// A TestResult is the outcome of a package's tests.
type TestResult struct {
	// Ran counts the top-level tests, examples and fuzz targets that were not skipped.
	Ran int
	// Failed maps each failed test and subtest to what it printed. The name ""
	// stands for a failure outside any test, as in init or TestMain.
	Failed map[string]string
	// Wall and CPU are those of the last process.
	Wall, CPU time.Duration
}

const (
	// maxCrashes bounds how often the tests are started again after one ended the process.
	maxCrashes = 20
	// timeoutGrace lets the binary's own alarm go off first, as it names the test that hung.
	timeoutGrace = 10 * time.Second
)

// Test runs the tests. One that panics or hangs ends the process, so Test starts
// it again for those that were left.
func (b *TestBinary) Test(ctx context.Context, run TestRun) (TestResult, error) {
	result := TestResult{Failed: map[string]string{}}
	pattern, pending := run.Run, run.Only
	for range maxCrashes {
		if pending != nil {
			pattern = narrow(run.Run, pending...)
		}
		log := newTestLog()
		args := slices.Concat(run.args(), []string{"-test.run=" + pattern, "-test.paniconexit0", "-test.timeout=" + run.timeout().String()}, run.Args)
		end, err := b.run(ctx, run.timeout()+timeoutGrace, run.Env, args, log.add)
		if err != nil {
			return result, err
		}
		crashed := end.failed && !log.complete
		log.close(end)
		result.Ran += log.ran
		result.Wall, result.CPU = end.wall, end.cpu
		maps.Copy(result.Failed, log.failed)
		if !crashed || len(log.settled) == 0 {
			break
		}
		if pending == nil {
			if pending, _, err = b.list(ctx, run.Run, run.timeout()); err != nil {
				return result, err
			}
		}
		pending = slices.DeleteFunc(slices.Clone(pending), func(name string) bool {
			return log.settled[name] || strings.HasPrefix(name, "Benchmark")
		})
		if len(pending) == 0 {
			break
		}
	}
	return result, nil
}

// A testLog follows the output of one process.
type testLog struct {
	current  string
	running  map[string]bool
	output   map[string][]string // of the tests that have not passed
	failed   map[string]string
	settled  map[string]bool // top-level tests that need not run again
	ran      int
	complete bool // the testing package printed its last line
}

func newTestLog() *testLog {
	return &testLog{running: map[string]bool{}, output: map[string][]string{}, failed: map[string]string{}, settled: map[string]bool{}}
}

func (l *testLog) add(line string) {
	event, name := parseEvent(line)
	switch event {
	case "":
		if line == marker+"PASS" || line == marker+"FAIL" {
			l.complete = true
		} else if len(l.output[l.current]) < tailLines {
			l.output[l.current] = append(l.output[l.current], controls.Replace(line))
		}
	case "RUN", "CONT":
		l.current, l.running[name] = name, true
	case "NAME":
		l.current = name
	case "PAUSE":
		delete(l.running, name)
	default:
		l.finish(name, event)
	}
}

func (l *testLog) finish(name, event string) {
	delete(l.running, name)
	if event == "FAIL" {
		// A panic is printed after this line.
		l.current, l.failed[name] = name, ""
	} else {
		delete(l.output, name)
	}
	if name == TopLevel(name) {
		l.settled[name] = true
		if event != "SKIP" {
			l.ran++
		}
	}
}

// close blames the tests that were running when the process ended, and failing those, the package.
func (l *testLog) close(end exit) {
	if end.failed {
		for _, name := range slices.Sorted(maps.Keys(l.running)) {
			l.finish(name, "FAIL")
		}
	}
	for name := range l.failed {
		l.failed[name] = strings.TrimSpace(strings.Join(l.output[name], "\n"))
	}
	if end.failed && len(l.failed) == 0 {
		l.failed[""] = end.tail
	}
}
