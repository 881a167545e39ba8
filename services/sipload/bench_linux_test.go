package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// usage is what one process took.
type usage struct{ microsPerCall, mebibytes float64 }

// compare runs each tool's uac against its own uas, and reports figure for both roles.
func compare(b *testing.B, unit string, figure func(usage) float64, mode string, calls int, clientArgs ...any) {
	ours := sipload(b)
	ours.path = filepath.Join(b.TempDir(), "sipload") // the test binary carries more than sipload
	if out, err := exec.Command("go", "build", "-o", ours.path, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	var sums [2][2]float64 // by tool, then by role
	for b.Loop() {
		for i, tl := range []tool{ours, sipp(b)} {
			for role, u := range cleanRun(b, tl, mode, calls, clientArgs) {
				sums[i][role] += figure(u)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for role, name := range []string{"client", "server"} {
		b.ReportMetric(sums[0][role]/float64(b.N), name+"-"+unit)
		b.ReportMetric(sums[1][role]/float64(b.N), name+"-sipp-"+unit)
		b.ReportMetric(sums[0][role]/sums[1][role], name+"-ratio")
	}
}

// cleanRun measures a run in which every call succeeds on both sides. Only SIPp gets another try.
func cleanRun(b *testing.B, tl tool, mode string, calls int, clientArgs []any) (used [2]usage) {
	common := []any{"-m", calls, "-buff_size", 4 << 20, "-trace_stat", "-timeout", 30, "-timeout_error"}
	for try := 1; ; try++ {
		server, addr := tl.serve(b, mode, "-sn", "uas", common)
		client := tl.start(b, "-sn", "uac", addr, "-t", mode, "-r", 5000, common, clientArgs)
		clean := true
		for role, p := range []*process{client, server} {
			if p.wait() != 0 || p.stat("SuccessfulCall(C)") != strconv.Itoa(calls) {
				if clean = false; filepath.Base(tl.path) != "sipp" || try == 3 {
					b.Fatalf("not every call succeeded\n%s", p)
				}
			}
			state := p.cmd.ProcessState
			used[role] = usage{
				microsPerCall: float64((state.UserTime() + state.SystemTime()).Microseconds()) / float64(calls),
				mebibytes:     float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024,
			}
		}
		if clean {
			return used
		}
	}
}

// BenchmarkCPUAgainstSIPp gives the CPU time of whole processes, at 5,000 calls a second.
func BenchmarkCPUAgainstSIPp(b *testing.B) {
	for _, t := range []struct{ name, mode string }{{"UDP", "u1"}, {"TCP", "t1"}} {
		b.Run(t.name, func(b *testing.B) {
			compare(b, "µs/call", func(u usage) float64 { return u.microsPerCall }, t.mode, 30000)
		})
	}
}

// BenchmarkMemoryAgainstSIPp gives the peak resident memory with 20,000 calls open at once.
func BenchmarkMemoryAgainstSIPp(b *testing.B) {
	compare(b, "MiB", func(u usage) float64 { return u.mebibytes }, "u1", 20000, "-d", 5000)
}

// BenchmarkResponseTimes gives the median that a client reports at 5,000 calls a second,
// with and without batching on each side.
func BenchmarkResponseTimes(b *testing.B) {
	for _, batch := range []struct{ client, server int }{{0, 0}, {2, 0}, {2, 2}} {
		b.Run(fmt.Sprintf("client=%dms/server=%dms", batch.client, batch.server), func(b *testing.B) {
			var sum float64
			for b.Loop() {
				server, addr := sipload(b).serve(b, "u1", "-sf", briskServer(b), "-m", 10000, "-batch", batch.server)
				client := sipload(b).start(b, addr, "-r", 5000, "-m", 10000, "-batch", batch.client, "-summary_json", "-")
				sum += client.wantExit(0).summary().RTD["1"].P50
				server.wantExit(0)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*sum/float64(b.N), "median-µs")
		})
	}
}
