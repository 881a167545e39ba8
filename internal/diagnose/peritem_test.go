package diagnose

import (
	"testing"
	"time"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

func TestACallForEachItem(t *testing.T) {
	shop := func(text string) string { return " " + at(t, "shop", "shop.go", text) }
	test := func(text string) string { return " " + at(t, "shop", "shop_test.go", text) }
	timed := test("Available(slowStock")
	const write, open = " syscall.Syscall os.(*File).Write", " syscall.Syscall os.OpenFile"
	appended := func(caller string) *profile.Profile {
		return build(profile.CPU, "400"+write+shop("f.WriteString")+shop(caller), "300"+open+shop("os.OpenFile")+shop(caller))
	}
	for name, c := range map[string]struct {
		profile *profile.Profile
		bound   report.Bound
		finding string
		words   []string
	}{
		"a pipe": {
			build(profile.Block, "4000 runtime.selectgo net.(*pipe).Read"+shop("conn.Read")+timed, "9 runtime.selectgo net.(*pipe).Write"+shop("conn.Write")+timed),
			report.BoundIdle, "round-trips shop.Ask", []string{"net.Pipe", "all the items at once"},
		},
		"a fake that sleeps": {
			build(profile.SyncWait, "4000 time.Sleep"+test("time.Sleep")+shop("s.Level(id)")+timed),
			report.BoundIdle, "round-trips shop.Available", []string{"each item of ids", "one call of s.Levels"},
		},
		"a client that waits for another goroutine": {
			build(profile.Block, "4000 runtime.chanrecv1"+shop("<-q.levels")+shop("s.Level(id)")+timed),
			report.BoundIdle, "round-trips shop.Available", []string{"one call of s.Levels"},
		},
		"a fake with no batch form": {
			build(profile.Block, "4000 runtime.chanrecv1"+test("time.After")+shop("s.Price(id)")+timed),
			report.BoundIdle, "compute shop.Available", []string{"waits for shop.slowStock.Price"},
		},
		"a library's flush": {
			build(profile.CPU, "900"+write+" bufio.(*Writer).Flush encoding/csv.(*Writer).Flush"+shop("w.Flush()")),
			report.BoundKernel, "syscalls shop.Export", []string{"Flush once"},
		},
		"one file":   {appended("appendLine(path, line)"), report.BoundKernel, "syscalls shop.Journal", []string{"the same file", "Open it once"}},
		"many files": {appended(`appendLine(path, "seen")`), report.BoundKernel, "syscalls shop.Stamp", []string{"a file is opened for each item of paths"}},
	} {
		t.Run(name, func(t *testing.T) {
			recording := recordingOf(record.FromBenchmark, c.profile, build(profile.Heap, "9000"+shop("append(carts")))
			result := diagnoseOrFail(t, moduleAt(t, "testdata/shop"), recording, Options{})
			if got := outline(result.Findings); result.Verdict.Bound != c.bound || len(got) != 2 || got[0] != c.finding {
				t.Fatalf("got %s and %q, want %s and %q", result.Verdict.Bound, got, c.bound, c.finding)
			}
			wantText(t, result.Findings[0].Summary+result.Findings[0].Advice, c.words...)
		})
	}
}

func TestABenchmarkThatHardlyRunsIsIdle(t *testing.T) {
	for cpu, want := range map[time.Duration]report.Bound{30 * time.Millisecond: report.BoundIdle, time.Second: report.BoundUnknown} {
		recording := recordingOf(record.FromBenchmark, build(profile.CPU, "3"+work))
		recording.Workloads[0].Wall, recording.Workloads[0].CPU = time.Second, cpu
		if got := diagnoseOrFail(t, nil, recording, Options{}).Verdict; got.Bound != want {
			t.Errorf("with %v of CPU time: got %+v, want %s", cpu, got, want)
		}
	}
}
