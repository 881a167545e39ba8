package workload

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const exeSuffix = ""

const (
	watchInterval = 20 * time.Millisecond
	// idlePolls is how many looks in a row must find every thread asleep.
	idlePolls = 5
)

// A watcher follows a process and its descendants through /proc.
type watcher struct {
	pid     int
	ended   <-chan struct{}
	stopped chan struct{}
	peak    snapshot
}

type snapshot struct {
	memory  int64
	threads int
}

func watchProcess(pid int, ended <-chan struct{}) *watcher {
	w := &watcher{pid: pid, ended: ended, stopped: make(chan struct{})}
	go func() {
		defer close(w.stopped)
		// Look often at first, so that a short process is seen at all.
		for wait := time.Millisecond; w.sleep(wait); wait = min(2*wait, watchInterval) {
			for _, pid := range family(strconv.Itoa(pid)) {
				now := readStatus(pid)
				w.peak = snapshot{max(w.peak.memory, now.memory), max(w.peak.threads, now.threads)}
			}
		}
	}()
	return w
}

// sleep reports whether the process still runs after d.
func (w *watcher) sleep(d time.Duration) bool {
	select {
	case <-w.ended:
		return false
	case <-time.After(d):
		return true
	}
}

// awaitIdle returns when the process has nothing left to do, as a server that awaits its clients.
func (w *watcher) awaitIdle(limit time.Duration) {
	deadline := time.Now().Add(limit)
	for idle := 0; idle < idlePolls && time.Now().Before(deadline) && w.sleep(watchInterval); idle++ {
		if busy(family(strconv.Itoa(w.pid))) {
			idle = -1
		}
	}
}

func (w *watcher) complete(usage *Usage, state *os.ProcessState) {
	<-w.stopped
	rusage := state.SysUsage().(*syscall.Rusage)
	usage.Switches = int64(rusage.Nvcsw + rusage.Nivcsw) //nolint:unconvert // narrower on 32-bit systems
	usage.PeakMemory, usage.PeakThreads = w.peak.memory, w.peak.threads
	// The kernel starts a child's peak at its parent's, so only a larger one is the child's own.
	if peak := int64(rusage.Maxrss) << 10; peak > readStatus("self").memory { //nolint:unconvert // as above
		usage.PeakMemory = peak
	}
}

// family returns pid and its descendants.
func family(pid string) []string {
	pids := []string{pid}
	for _, children := range taskFiles(pid, "children") {
		for child := range strings.FieldsSeq(string(children)) {
			pids = append(pids, family(child)...)
		}
	}
	return pids
}

func busy(pids []string) bool {
	for _, pid := range pids {
		for _, stat := range taskFiles(pid, "stat") {
			state := stat[bytes.LastIndexByte(stat, ')')+1:]
			if bytes.HasPrefix(state, []byte(" R")) || bytes.HasPrefix(state, []byte(" D")) {
				return true
			}
		}
	}
	return false
}

// taskFiles reads one file of each thread. Threads that end meanwhile are left out.
func taskFiles(pid, name string) [][]byte {
	paths, _ := filepath.Glob(filepath.Join("/proc", pid, "task", "*", name))
	var files [][]byte
	for _, path := range paths {
		if content, err := os.ReadFile(path); err == nil {
			files = append(files, content)
		}
	}
	return files
}

func readStatus(pid string) snapshot {
	status, _ := os.ReadFile(filepath.Join("/proc", pid, "status"))
	var s snapshot
	for line := range strings.Lines(string(status)) {
		key, value, _ := strings.Cut(line, ":")
		number, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(value), " kB"))
		switch key {
		case "VmHWM":
			s.memory = int64(number) << 10
		case "Threads":
			s.threads = number
		}
	}
	return s
}
