//go:build unix && !linux

package workload

import (
	"os"
	"runtime"
	"syscall"
)

const exeSuffix = ""

func (*watcher) complete(usage *Usage, state *os.ProcessState) {
	rusage := state.SysUsage().(*syscall.Rusage)
	usage.Switches = int64(rusage.Nvcsw + rusage.Nivcsw)
	usage.PeakMemory = int64(rusage.Maxrss)
	if runtime.GOOS != "darwin" {
		usage.PeakMemory <<= 10
	}
}
