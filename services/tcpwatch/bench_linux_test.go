package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hone/hone/services/internal/testpeer"
	"github.com/hone/hone/services/tcpwatch/internal/diag"
	"github.com/hone/hone/services/tcpwatch/internal/hold"
	"github.com/hone/hone/services/tcpwatch/internal/record"
	"github.com/hone/hone/services/tcpwatch/internal/sandbox"
)

const benchSockets, benchPolls = 50_000, 10

// prepare builds tcpwatch and opens the sockets. It returns a maker of commands that poll them benchPolls times.
func prepare(b *testing.B) func(flags string) *exec.Cmd {
	sandbox.Require(b)
	tcpwatch := filepath.Join(b.TempDir(), "tcpwatch")
	if out, err := exec.Command(testpeer.Program(b, "go"), "build", "-buildvcs=false", "-o", tcpwatch, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	b.Cleanup(must(hold.Start(hold.Load{Sockets: benchSockets})))
	return func(flags string) *exec.Cmd {
		const common = "-netns self -dest null -promListen 127.0.0.1:0 -frequency 1ms -maxLoops "
		return exec.Command(tcpwatch, strings.Fields(fmt.Sprint(common, benchPolls, " ", flags))...)
	}
}

// BenchmarkAgainstSS runs ss, a bare dump and tcpwatch in turn over the same sockets, and compares their CPU time.
func BenchmarkAgainstSS(b *testing.B) {
	const runsOfSS = 3
	ss, tcpwatch := testpeer.Program(b, "ss"), prepare(b)
	for _, marshal := range []string{"protobufList", "csv", "jsonl"} {
		b.Run(marshal, func(b *testing.B) {
			var ours, theirs cost
			var bare time.Duration
			for b.Loop() {
				for range runsOfSS {
					theirs.run(b, exec.Command(ss, "-tinm"))
				}
				bare += bareDumps(b, benchPolls)
				ours.run(b, tcpwatch("-marshal "+marshal))
			}
			perSocket := func(d time.Duration, passes int) float64 { return float64(d) / float64(b.N*passes*benchSockets) }
			peer := perSocket(theirs.cpu, runsOfSS)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(peer, "ss-ns/socket")
			b.ReportMetric(perSocket(ours.cpu, benchPolls), "ns/socket")
			b.ReportMetric(perSocket(ours.cpu, benchPolls)/peer, "tcpwatch/ss")
			b.ReportMetric(perSocket(bare, benchPolls)/peer, "bare/ss")
			b.ReportMetric(float64(ours.peakKiB)*1024/1e6, "resident-MB")
		})
	}
}

// BenchmarkIOUring runs tcpwatch with and without -ioUring in turn.
func BenchmarkIOUring(b *testing.B) {
	tcpwatch := prepare(b)
	var plain, ring cost
	for b.Loop() {
		plain.run(b, tcpwatch(""))
		ring.run(b, tcpwatch("-ioUring"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(ring.cpu)/float64(plain.cpu), "cpu-ring/plain")
	b.ReportMetric(float64(ring.kernel)/float64(plain.kernel), "kernel-ring/plain")
	b.ReportMetric(float64(ring.peakKiB)/float64(plain.peakKiB), "resident-ring/plain")
}

// cost adds up what some processes used, from start to exit.
type cost struct {
	cpu, kernel time.Duration
	peakKiB     int
}

func (c *cost) run(b *testing.B, cmd *exec.Cmd) {
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			if err != nil {
				b.Fatalf("%v: %v", cmd, err)
			}
			c.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			c.kernel += cmd.ProcessState.SystemTime()
			return
		case <-time.After(20 * time.Millisecond):
			c.peakKiB = max(c.peakKiB, peakKiB(cmd.Process.Pid))
		}
	}
}

// peakKiB reads a high-water mark that, unlike the one in rusage, does not start from the parent's.
func peakKiB(pid int) (kib int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, after, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(after, &kib) // 0 once the process has ended
	return kib
}

// bareDumps returns the CPU time to read and discard the IPv4 sockets with the default attributes, n times.
func bareDumps(b *testing.B, n int) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	threadCPU := func() time.Duration {
		var now unix.Timespec
		if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now); err != nil {
			b.Fatal(err)
		}
		return time.Duration(now.Nano())
	}
	fd := must(diag.Socket())
	defer unix.Close(fd)
	request, buf := diag.Request(record.FamilyIPv4, must(diag.ParseAttributes("default"))), make([]byte, diag.MaxPacket)
	begin := threadCPU()
	for range n {
		must(unix.Write(fd, request[:]))
		for !must(diag.Ends(buf[:must(unix.Read(fd, buf))])) {
		}
	}
	return threadCPU() - begin
}
