package record

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/workload"
)

func shop(t *testing.T) string {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	t.Parallel()
	dir := t.TempDir()
	must(0, os.CopyFS(dir, must(txtar.FS(must(txtar.ParseFile("testdata/shop.txtar"))))))
	return dir
}

func TestBenchmarks(t *testing.T) {
	dir := shop(t)
	r := must(takeIn(t, dir, Options{Duration: 100 * time.Millisecond, Selection: workload.Selection{Skip: "Hangs"}}))
	checkWarnings(t, r, "benchmark-failed")
	byName := map[string]*Workload{}
	for _, w := range r.Workloads {
		byName[w.Name] = w
	}
	if len(byName) != 4 {
		t.Fatalf("got %v", byName)
	}

	w := byName["BenchmarkAllocate/small"]
	heap := w.Profile(profile.Heap)
	if got := valueIn(heap, "shop.Allocate", profile.AllocObjects); w.PerOp["allocs/op"] != 2 || w.HeapIterations == 0 || got != 2*int64(w.HeapIterations) {
		t.Errorf("got %d objects in %d iterations, and %v", got, w.HeapIterations, w.PerOp)
	}
	if got := valueIn(heap, "shop.Prepare", profile.AllocObjects); got != 0 {
		t.Errorf("set-up made %d of the objects", got)
	}
	if w = byName["BenchmarkContend"]; valueIn(w.Profile(profile.Mutex), "shop.Hold", profile.Delay) == 0 || valueIn(w.Profile(profile.Block), "shop.Hold", profile.Delay) == 0 {
		t.Error("no contention was seen")
	}
	w = byName["BenchmarkWait"]
	for _, function := range []string{"shop.Wait", "shop.Sleep"} {
		if got := valueIn(w.Profile(profile.SyncWait), function, profile.Contentions); got == 0 || got > int64(w.TraceIterations) {
			t.Errorf("got %d waits of %s in %d iterations", got, function, w.TraceIterations)
		}
	}

	r.Workloads = r.Workloads[:1]
	if again := must(takeIn(t, dir, Options{Duration: time.Millisecond, CPUOnly: true, Like: r})); len(again.Workloads) != 1 {
		t.Errorf("got %d workloads like one", len(again.Workloads))
	}
	_, err := takeIn(t, dir, Options{Selection: workload.Selection{Bench: "Hangs", Timeout: time.Second}})
	checkError(t, err, "workload-failed", "did not finish")
}

func TestTestsStandInForBenchmarks(t *testing.T) {
	dir := shop(t)
	r := must(takeIn(t, dir, Options{}, "./tested", "./cmd/tool"))
	checkWarnings(t, r, "no-benchmarks")
	if w := r.Workloads[0]; w.Origin != FromTests || valueIn(w.Profile(profile.Heap), "TestAllocate", profile.AllocSpace) == 0 {
		t.Errorf("got %+v", w)
	}
	_, err := takeIn(t, dir, Options{}, "./cmd/tool")
	checkError(t, err, "no-workload", "'--'")
}

func TestPrograms(t *testing.T) {
	dir := shop(t)
	type test struct {
		name    string
		options Options
	}
	tests := []test{{"exit", Options{Args: []string{"exit"}}}}
	if runtime.GOOS != "windows" {
		tests = append(tests, test{"server", Options{Args: []string{"serve"}, Load: "until [ -e ready ]; do sleep 0.05; done"}})
	}
	for _, test := range tests {
		r := must(takeIn(t, dir, test.options, "./cmd/tool"))
		checkWarnings(t, r)
		if w := r.Workloads[0]; w.Profile(profile.CPU) == nil || valueIn(w.Profile(profile.Heap), "main.work", profile.AllocSpace) == 0 {
			t.Errorf("%s: got %+v", test.name, w)
		}
		for _, p := range r.Workloads[0].Profiles {
			if slices.ContainsFunc(p.Functions, profile.IsProfiler) {
				t.Errorf("%s: the %s profile mentions the profiler", test.name, p.Kind)
			}
		}
	}
	_, err := takeIn(t, dir, Options{Args: []string{"panic"}}, "./cmd/tool")
	checkError(t, err, "workload-failed", "panic: as asked")
	_, err = takeIn(t, dir, Options{Args: []string{}}, ".")
	checkError(t, err, "usage", "needs a main package")
	if files := must(os.ReadDir(filepath.Join(dir, "cmd", "tool"))); len(files) != 1 {
		t.Errorf("the package now has %v", files)
	}
}

func TestThin(t *testing.T) {
	family := func(name string, size int) (family []benchmark) {
		for i := range size {
			family = append(family, benchmark{name: fmt.Sprint(name, i+1)})
		}
		return family
	}
	kept, dropped := thin([][]benchmark{family("a", 100), nil, family("b", 1), family("c", 2)}, 7)
	want := []string{"a25", "a50", "a75", "a100", "b1", "c1", "c2"}
	if !slices.EqualFunc(kept, want, func(b benchmark, name string) bool { return b.name == name }) || len(dropped) != 96 {
		t.Errorf("kept %v, and dropped %d", kept, len(dropped))
	}
}
