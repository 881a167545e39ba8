//go:build go1.21 && (amd64 || arm64)

package harness

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"syscall"
)

const (
	sysFaccessat2 = 439
	sysFchmodat2  = 452
	atCurrentDir  = math.MaxUint32 - 99 // AT_FDCWD
)

// fileCalls lists the system calls that reach only the files under the root, and the descriptor that is their first argument.
var fileCalls = []uint32{
	syscall.SYS_OPENAT, syscall.SYS_CLOSE, syscall.SYS_READ, syscall.SYS_WRITE, syscall.SYS_PREAD64, syscall.SYS_PWRITE64,
	syscall.SYS_READV, syscall.SYS_WRITEV, syscall.SYS_LSEEK, syscall.SYS_FSTAT, sysFstatat, syscall.SYS_GETDENTS64,
	syscall.SYS_MKDIRAT, syscall.SYS_UNLINKAT, syscall.SYS_RENAMEAT, syscall.SYS_READLINKAT, syscall.SYS_FTRUNCATE, syscall.SYS_TRUNCATE,
	syscall.SYS_FCHMOD, syscall.SYS_FCHMODAT, sysFchmodat2, syscall.SYS_UTIMENSAT, syscall.SYS_FACCESSAT, sysFaccessat2,
	syscall.SYS_FLOCK, syscall.SYS_GETCWD,
}

// inherited holds the descriptors that were open before the process was confined.
var inherited = map[int]bool{}

// confine arms f, and lets files be used besides: those in dir, which becomes the root, and no others.
func (f *filter) confine(dir string) error {
	permitted := append(filter(nil), *f...)
	descriptors, err := os.Open("/proc/self/fd")
	if err != nil {
		return err
	}
	if err := syscall.Chroot(dir); err != nil {
		return fmt.Errorf("chroot: %w", err)
	}
	if err := errors.Join(syscall.Chdir("/"), os.Setenv("TMPDIR", "/")); err != nil {
		return err
	}
	if followsSyncs {
		f.allowFollowing()
	}
	f.allowFiles()
	if err := f.arm(); err != nil {
		return err
	}
	// Nothing outside can be opened from here on, so the list is complete.
	names, err := descriptors.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, name := range names {
		fd, _ := strconv.Atoi(name)
		inherited[fd] = true
	}
	keptOpen = append(keptOpen, descriptors)
	permitted.trapInherited()
	if _, err := permitted.install(flagAllThreads); err != nil {
		return err
	}
	if followsSyncs {
		followSyncs()
	}
	confined = true
	return nil
}

func (f *filter) allowFiles() {
	for _, call := range fileCalls {
		f.on(call, allow)
	}
	for _, command := range []uint32{syscall.F_GETFL, syscall.F_SETFL, syscall.F_GETFD, syscall.F_SETFD} {
		f.allowIf(syscall.SYS_FCNTL, 1, syscall.BPF_JEQ, command)
	}
	f.onSyncs(refuse)                                         // with no error, and without waiting for the disk
	f.on(syscall.SYS_EPOLL_CTL, refuse|uint32(syscall.EPERM)) // as for any regular file
	f.on(sysCopyFileRange, refuse|uint32(syscall.EINVAL))
	f.on(syscall.SYS_SENDFILE, refuse|uint32(syscall.EINVAL))
	f.allowIf(sysSeccomp, 1, syscall.BPF_JEQ, flagAllThreads) // another filter can only forbid more
}

// trapInherited ends a second filter, which keeps calls from the files, folders and connections that were open already.
func (f *filter) trapInherited() {
	calls := append([]uint32{syscall.SYS_FCNTL}, fileCalls...)
	for i, call := range calls {
		f.add(syscall.BPF_JMP|syscall.BPF_JEQ, call, uint8(len(calls)-i), 0)
	}
	f.answer(allow)
	// A rename has a second folder.
	f.add(syscall.BPF_JMP|syscall.BPF_JEQ, syscall.SYS_RENAMEAT, 0, 3)
	f.load(argsOffset + 8*2)
	f.add(syscall.BPF_JMP|syscall.BPF_JEQ, atCurrentDir, 1, 0)
	f.answer(trap)
	f.load(argsOffset)
	for fd := range inherited {
		f.on(uint32(fd), trap)
	}
	f.answer(allow)
}

// openFiles returns the flags of the files that calls have left open.
func openFiles() (flags []uintptr) {
	const gap = 16 // a new descriptor is the lowest that is free
	for fd, last := 0, 0; confined && fd < last+gap; fd++ {
		if inherited[fd] {
			last = fd
		} else if flag, _, errno := syscall.RawSyscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_GETFL, 0); errno == 0 {
			flags, last = append(flags, flag), fd
		}
	}
	return flags
}
