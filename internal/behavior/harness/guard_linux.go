//go:build go1.21 && (amd64 || arm64)

package harness

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

// Guarded reports whether calls can be kept from the outside world on this system.
const Guarded = true

// From the kernel's headers.
const (
	prSetNoNewPrivs = 38
	prSetVMA        = 0x53564d41
	setModeFilter   = 1
	flagAllThreads  = 1
	sysClone3       = 435

	allow  = 0x7fff0000
	trap   = 0x00030000
	refuse = 0x00050000 // plus an errno

	// Offsets in struct seccomp_data. Both architectures are little-endian.
	numberOffset = 0
	archOffset   = 4
	argsOffset   = 16
)

// harmless lists the system calls that reach nothing outside the process, whatever their arguments.
var harmless = []uint32{
	syscall.SYS_FUTEX, syscall.SYS_NANOSLEEP, syscall.SYS_CLOCK_NANOSLEEP, syscall.SYS_EPOLL_PWAIT, syscall.SYS_SCHED_YIELD,
	syscall.SYS_MADVISE, syscall.SYS_MUNMAP, syscall.SYS_MPROTECT, syscall.SYS_MREMAP, syscall.SYS_BRK, syscall.SYS_MINCORE,
	syscall.SYS_RT_SIGRETURN, syscall.SYS_RT_SIGPROCMASK, syscall.SYS_RT_SIGACTION, syscall.SYS_SIGALTSTACK,
	syscall.SYS_CLOCK_GETTIME, syscall.SYS_GETTIMEOFDAY, syscall.SYS_GETRUSAGE, syscall.SYS_SCHED_GETAFFINITY,
	syscall.SYS_GETPID, syscall.SYS_GETTID, syscall.SYS_GETUID, syscall.SYS_GETEUID, syscall.SYS_GETGID, syscall.SYS_GETEGID,
	syscall.SYS_SET_ROBUST_LIST, syscall.SYS_RESTART_SYSCALL, syscall.SYS_EXIT, syscall.SYS_EXIT_GROUP, sysRseq, sysGetrandom,
}

// A filter is a seccomp program. What it does not allow traps, and the Go
// runtime then ends the process with a stack that names the caller.
type filter []syscall.SockFilter

func (f *filter) add(code uint16, k uint32, skipIfTrue, skipIfFalse uint8) {
	*f = append(*f, syscall.SockFilter{Code: code, K: k, Jt: skipIfTrue, Jf: skipIfFalse})
}

func (f *filter) load(offset uint32) {
	f.add(syscall.BPF_LD|syscall.BPF_W|syscall.BPF_ABS, offset, 0, 0)
}

func (f *filter) answer(action uint32) { f.add(syscall.BPF_RET, action, 0, 0) }

func (f *filter) on(call, action uint32) {
	f.add(syscall.BPF_JMP|syscall.BPF_JEQ, call, 0, 1)
	f.answer(action)
}

// answerIf answers a call whose argument passes a test: BPF_JEQ or BPF_JSET.
func (f *filter) answerIf(call, arg uint32, test uint16, k, action uint32) {
	f.add(syscall.BPF_JMP|syscall.BPF_JEQ, call, 0, 4)
	f.load(argsOffset + 8*arg)
	f.add(syscall.BPF_JMP|test, k, 0, 1)
	f.answer(action)
	f.load(numberOffset)
}

func (f *filter) allowIf(call, arg uint32, test uint16, k uint32) {
	f.answerIf(call, arg, test, k, allow)
}

func (f *filter) allowOn(fd int, calls ...uint32) {
	for _, call := range calls {
		f.allowIf(call, 0, syscall.BPF_JEQ, uint32(fd))
	}
}

// newFilter allows what the Go runtime needs, and writing to standard output and error.
func newFilter() (*filter, error) {
	// Both of these would otherwise open something on first use.
	_ = time.Local.String()
	time.Sleep(time.Microsecond)
	if err := refuseSharedMappings(); err != nil {
		return nil, err
	}

	f := new(filter)
	f.load(archOffset)
	f.add(syscall.BPF_JMP|syscall.BPF_JEQ, auditArch, 1, 0)
	f.answer(trap)
	f.load(numberOffset)
	for _, call := range harmless {
		f.on(call, allow)
	}
	f.on(sysClone3, refuse|uint32(syscall.ENOSYS)) // its flags cannot be seen; libc falls back to clone
	// Loggers ask whether they write to a terminal. The answer is no, and the kernel is not asked.
	f.answerIf(syscall.SYS_IOCTL, 1, syscall.BPF_JEQ, syscall.TCGETS, refuse|uint32(syscall.ENOTTY))
	f.answerIf(syscall.SYS_IOCTL, 1, syscall.BPF_JEQ, syscall.TIOCGWINSZ, refuse|uint32(syscall.ENOTTY))
	f.allowIf(syscall.SYS_CLONE, 0, syscall.BPF_JSET, syscall.CLONE_THREAD)
	f.allowIf(syscall.SYS_MMAP, 3, syscall.BPF_JSET, syscall.MAP_ANONYMOUS)
	f.allowIf(syscall.SYS_TGKILL, 0, syscall.BPF_JEQ, uint32(os.Getpid()))
	f.allowIf(syscall.SYS_PRCTL, 0, syscall.BPF_JEQ, prSetVMA)
	f.allowOn(syscall.Stdout, syscall.SYS_WRITE)
	f.allowOn(syscall.Stderr, syscall.SYS_WRITE)

	open, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return nil, err
	}
	for _, entry := range open {
		if target, _ := os.Readlink("/proc/self/fd/" + entry.Name()); target == "anon_inode:[eventfd]" {
			fd, _ := strconv.Atoi(entry.Name())
			f.allowOn(fd, syscall.SYS_READ, syscall.SYS_WRITE) // the runtime wakes its poller with this
		}
	}
	return f, nil
}

// arm ends the filter with a trap, and makes it the process's first.
func (f *filter) arm() error {
	f.answer(trap)
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0)) // stops the runtime from rereading its cgroup's files
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, prSetNoNewPrivs, 1, 0, 0, 0, 0); errno != 0 {
		return fmt.Errorf("prctl: %w", errno)
	}
	_, err := f.install(flagAllThreads)
	return err
}

// install adds the filter to every thread, for good. It returns the listener, if the flags ask for one.
func (f *filter) install(flags uintptr) (listener uintptr, err error) {
	program := syscall.SockFprog{Len: uint16(len(*f)), Filter: &(*f)[0]}
	result, _, errno := syscall.RawSyscall(sysSeccomp, setModeFilter, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, fmt.Errorf("seccomp: %w", errno)
	}
	if result != 0 && flags != flagsListener {
		return 0, errors.New("seccomp: a thread has a filter of its own")
	}
	return result, nil
}

// refuseSharedMappings fails if a store to memory could reach a file, which no filter would see.
func refuseSharedMappings() error {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return err
	}
	for _, line := range strings.Split(string(maps), "\n") {
		if fields := strings.Fields(line); len(fields) > 5 && fields[1][1] == 'w' && fields[1][3] == 's' {
			return fmt.Errorf("package initialization maps %s into memory for writing", fields[5])
		}
	}
	return nil
}

// GuardBenchmarks keeps the rest of a test process from files, the network and other processes.
func GuardBenchmarks() error {
	f, err := newFilter()
	if err != nil {
		return err
	}
	// Package testing looks for the processor's name in a file, and can do without.
	f.on(syscall.SYS_OPENAT, refuse|uint32(syscall.EACCES))
	return f.arm()
}

// keptOpen holds the files that no finalizer may close.
var keptOpen []*os.File

// logFD is the memory to which os.Stderr writes. Descriptor 2 stays the runtime's, for its last words.
var logFD = -1

// isolate guards the harness, limits its memory, and points its output at memory.
func isolate() error {
	if err := captureOutput(); err != nil {
		return err
	}
	for resource, limit := range map[int]uint64{
		syscall.RLIMIT_DATA: memoryStats().Sys + memoryLimit, syscall.RLIMIT_FSIZE: memoryLimit, syscall.RLIMIT_CORE: 0,
	} {
		_ = syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: limit}) // which fails only when it is lower already
	}
	f, err := newFilter()
	if err != nil {
		return err
	}
	f.allowOn(requestFD, syscall.SYS_READ)
	f.allowOn(replyFD, syscall.SYS_WRITE)
	f.allowOn(syscall.Stdout, syscall.SYS_LSEEK, syscall.SYS_PREAD64)
	f.allowOn(logFD, syscall.SYS_WRITE, syscall.SYS_LSEEK, syscall.SYS_PREAD64)
	if dir := os.Getenv(ScratchVariable); dir != "" {
		return f.confine(dir)
	}
	return f.arm()
}

// standardError is os.Stderr before the user's packages could replace it.
var standardError = os.Stderr

func captureOutput() error {
	var memory [2]int
	for i := range memory {
		name := [...]byte{'o', 'u', 't', 0}
		fd, _, errno := syscall.RawSyscall(sysMemfdCreate, uintptr(unsafe.Pointer(&name)), 0, 0)
		if errno != 0 {
			return fmt.Errorf("memfd_create: %w", errno)
		}
		memory[i] = int(fd)
	}
	// Loggers hold the pointer by now, so it is the File itself that changes.
	original, captured := *standardError, os.NewFile(uintptr(memory[1]), standardError.Name())
	keptOpen, logFD, *standardError = append(keptOpen, &original, captured), memory[1], *captured
	// Initialization may have pointed either at a file.
	return errors.Join(syscall.Dup3(memory[0], syscall.Stdout, 0), syscall.Dup3(stderrFD, syscall.Stderr, 0))
}

func takeStdout() string { return take(syscall.Stdout) }

func takeStderr() string { return take(logFD) }

// take returns what was written to a descriptor since it was last called.
func take(fd int) string {
	size, _ := syscall.Seek(fd, 0, io.SeekCurrent)
	if size <= 0 {
		return ""
	}
	text := make([]byte, size)
	n, _ := syscall.Pread(fd, text, 0)
	_, _ = syscall.Seek(fd, 0, io.SeekStart)
	return string(text[:max(n, 0)])
}

func cpuTime() time.Duration {
	const processClock = 2 // CLOCK_PROCESS_CPUTIME_ID
	var now syscall.Timespec
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, processClock, uintptr(unsafe.Pointer(&now)), 0)
	return time.Duration(now.Nano())
}
