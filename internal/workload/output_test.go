package workload

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestParseResult(t *testing.T) {
	const name = "BenchmarkX/size-2"
	for line, want := range map[string]map[string]float64{
		name + "-8 \t 100\t 2000 ns/op\t 16 B/op\t 1 allocs/op": {"sec/op": 2e-6, "B/op": 16, "allocs/op": 1},
		"printed" + name + " \t 100\t 2000 ns/op\t 0.5 hits/op": {"sec/op": 2e-6, "hits/op": 0.5},
		name:                             nil,
		name + " said 3 things of note":  nil,
		"BenchmarkY \t 100\t 2000 ns/op": nil,
	} {
		got, ok := parseResult(line, name)
		if ok != (want != nil) || !maps.EqualFunc(got.Values, want, func(a, b float64) bool { return float32(a) == float32(b) }) {
			t.Errorf("%q gave %v", line, got.Values)
		}
	}
}

func TestPatterns(t *testing.T) {
	if got := Exactly("BenchmarkX/n=1+(2)"); got != `^BenchmarkX$/^n=1\+\(2\)$` {
		t.Errorf("got %s", got)
	}
	for pattern, want := range map[string]string{
		"": "^One$", "One/b/c": "^One$/b/c", "[/|O]ne/y": "^One$/y", `One\/b`: "^$", "(Two|One)/x": "^One$/x",
		"One|Two/x": "^One$", "Two/y|One/x": "^One$/x", "One/x|ne/y": "^One$/x|^One$/y", "[(]|One": "^One$",
	} {
		if got := narrow(pattern, "One"); got != want {
			t.Errorf("within One, %s is %s; want %s", pattern, got, want)
		}
	}
}

func TestEmptyResults(t *testing.T) {
	for _, test := range []struct {
		nanoseconds, cpu float64 // of an iteration
		usesLoop         bool
		want             string
	}{
		{0, 1, true, "takes no time"}, {0.002, 0.002, false, "whatever its iteration count"},
		{0.3, 0.3, false, "under 1 ns"}, {3, 0.3, false, "under 1 ns"}, {0.3, 0.3, true, ""}, {2, 2, false, ""},
	} {
		r := Result{Iterations: 1e9, CPU: time.Duration(test.cpu * 1e9), Values: map[string]float64{"sec/op": test.nanoseconds / 1e9}}
		if got := r.Empty(test.usesLoop); (got == nil) != (test.want == "") || got != nil && !strings.Contains(got.Reason, test.want) {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestOutputIsBounded(t *testing.T) {
	var last string
	w := lineWriter{onLine: func(line string) { last = line }}
	for range 1000 {
		_, _ = w.Write([]byte(strings.Repeat("x", 1000)))
	}
	_, _ = w.Write([]byte("the end\r\n"))
	if len(last) > maxLineBytes || !strings.HasSuffix(last, "xthe end") {
		t.Errorf("got a line of %d bytes", len(last))
	}
}

func TestCrashIsBlamedOnWhatWasRunning(t *testing.T) {
	log := newTestLog()
	for _, line := range []string{
		"=== RUN   TestDone", "--- PASS: TestDone (0.00s)",
		"=== RUN   TestPaused", "=== PAUSE TestPaused",
		"=== RUN   TestCrash", "=== RUN   TestCrash/sub",
	} {
		log.add(marker + line)
	}
	log.add("--- FAIL: TestQuoted (0.00s)")
	log.add("panic: boom")
	log.close(exit{failed: true})
	if got := slices.Sorted(maps.Keys(log.failed)); !slices.Equal(got, []string{"TestCrash", "TestCrash/sub"}) {
		t.Errorf("failed: %v", got)
	}
	if !strings.Contains(log.failed["TestCrash/sub"], "boom") || log.settled["TestPaused"] {
		t.Errorf("got %+v", log)
	}
}

func TestOpsIsTheLastCount(t *testing.T) {
	ops := opsCounter{pattern: regexp.MustCompile(`([\d,]+) requests`)}
	for _, line := range []string{"10 requests", "done: 12,500 requests", "bye"} {
		ops.scan(line)
	}
	if ops.count != 12500 {
		t.Errorf("got %v", ops.count)
	}
}

func FuzzOutput(f *testing.F) {
	f.Add("\x16=== RUN   BenchmarkX\nBenchmarkX-2 \t 1\t 2 ns/op\n\x16--- FAIL: TestY (0s)\n")
	f.Fuzz(func(t *testing.T, output string) {
		log := newTestLog()
		w := lineWriter{onLine: func(line string) {
			log.add(line)
			if result, ok := parseResult(line, "BenchmarkX"); ok && len(result.Values) == 0 {
				t.Errorf("%q is a result without figures", line)
			}
		}}
		_, _ = w.Write([]byte(output))
		w.flush()
		if log.close(exit{failed: true}); len(log.failed) == 0 {
			t.Error("a failed run blames nothing")
		}
	})
}
