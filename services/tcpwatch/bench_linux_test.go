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

// BenchmarkAgainstSS runs ss, a bare dump and tcpwatch in turn over the same sockets, and compares their CPU time.
// The time of a process includes its start.
func BenchmarkAgainstSS(b *testing.B) {
	const sockets, polls, runsOfSS = 50_000, 10, 3
	sandbox.Require(b)
	ss, tcpwatch := testpeer.Program(b, "ss"), filepath.Join(b.TempDir(), "tcpwatch")
	if out, err := exec.Command(testpeer.Program(b, "go"), "build", "-buildvcs=false", "-o", tcpwatch, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	b.Cleanup(must(hold.Start(hold.Load{Sockets: sockets})))

	for _, variant := range []struct{ name, flags string }{
		{"protobufList", ""}, {"ioUring", "-ioUring"}, {"csv", "-marshal csv"}, {"jsonl", "-marshal jsonl"},
	} {
		b.Run(variant.name, func(b *testing.B) {
			args := strings.Fields(fmt.Sprint("-netns self -dest null -promListen 127.0.0.1:0 -frequency 1ms -maxLoops ", polls, " ", variant.flags))
			var ours, theirs cost
			var bare time.Duration
			for b.Loop() {
				for range runsOfSS {
					theirs.run(b, exec.Command(ss, "-tinm"))
				}
				bare += bareDumps(b, polls)
				ours.run(b, exec.Command(tcpwatch, args...))
			}
			perSocket := func(d time.Duration, passes int) float64 { return float64(d) / float64(b.N*passes*sockets) }
			peer := perSocket(theirs.cpu, runsOfSS)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(peer, "ss-ns/socket")
			b.ReportMetric(perSocket(ours.cpu, polls), "ns/socket")
			b.ReportMetric(perSocket(ours.cpu, polls)/peer, "tcpwatch/ss")
			b.ReportMetric(perSocket(bare, polls)/peer, "bare/ss")
			b.ReportMetric(float64(ours.peakKiB)*1024/1e6, "resident-MB")
		})
	}
}

type cost struct {
	cpu     time.Duration
	peakKiB int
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
