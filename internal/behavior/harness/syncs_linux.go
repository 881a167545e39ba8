//go:build go1.21 && (amd64 || arm64)

package harness

import (
	"syscall"
	"time"
	"unsafe"
)

// From the kernel's headers.
const (
	flagsListener = flagAllThreads | 8 | 16 // with NEW_LISTENER and TSYNC_ESRCH
	notify        = 0x7fc00000
	notifyReceive = 0xc0502100
	notifyAnswer  = 0xc0182101
)

var syncCalls = []uint32{syscall.SYS_FSYNC, syscall.SYS_FDATASYNC}

// onSyncs answers the calls that sync a file.
func (f *filter) onSyncs(action uint32) {
	for _, call := range syncCalls {
		f.on(call, action)
	}
}

func (f *filter) trapSynchronousFiles() {
	f.answerIf(syscall.SYS_OPENAT, 2, syscall.BPF_JSET, syscall.O_DSYNC, trap)
}

// trapSyncs makes it end the process to sync a file, or to open one for
// synchronous writes. It reports whether one is open for those already.
func trapSyncs() (open bool) {
	if !confined {
		return false
	}
	for _, flag := range openFiles() {
		open = open || flag&syscall.O_DSYNC != 0
	}
	f := new(filter)
	f.load(numberOffset)
	f.onSyncs(trap)
	f.trapSynchronousFiles()
	f.answer(allow)
	if _, err := f.install(flagAllThreads); err != nil {
		panic(err)
	}
	return open
}

// allowFollowing allows what followSyncs needs.
func (f *filter) allowFollowing() {
	f.onSyncs(allow)
	f.trapSynchronousFiles() // they would seem never to be synced
	f.allowIf(sysSeccomp, 1, syscall.BPF_JEQ, flagsListener)
	f.allowIf(syscall.SYS_IOCTL, 1, syscall.BPF_JEQ, notifyReceive)
	f.allowIf(syscall.SYS_IOCTL, 1, syscall.BPF_JEQ, notifyAnswer)
}

// followSyncs makes each sync stamp its file. Where the kernel cannot hand calls over, as before Linux 5.7, none is stamped.
func followSyncs() {
	f := new(filter)
	f.load(numberOffset)
	f.onSyncs(notify)
	f.answer(allow)
	if listener, err := f.install(flagsListener); err == nil {
		go answerSyncs(listener)
	}
}

func answerSyncs(listener uintptr) {
	for {
		// These are struct seccomp_notif and struct seccomp_notif_resp.
		var call struct {
			id   uint64
			_    [3]uint64
			args [6]uint64
		}
		if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, listener, notifyReceive, uintptr(unsafe.Pointer(&call))); errno != 0 {
			continue // a signal came between
		}
		if fd := int(call.args[0]); !inherited[fd] {
			at := syscall.Timespec{Sec: time.Now().Unix(), Nsec: syncStamp()}
			_, _, _ = syscall.Syscall6(syscall.SYS_UTIMENSAT, uintptr(fd), 0, uintptr(unsafe.Pointer(&[2]syscall.Timespec{at, at})), 0, 0, 0)
		}
		_, _, _ = syscall.Syscall(syscall.SYS_IOCTL, listener, notifyAnswer, uintptr(unsafe.Pointer(&[3]uint64{call.id})))
	}
}
