package netns

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// ErrGone is the error for a namespace that was deleted after it was found.
var ErrGone = errors.New("the namespace is gone")

// A Host is the process's view of namespaces, from its own.
type Host struct {
	fd            int
	device, inode uint64
}

// OpenHost notes which namespace is the process's own.
func OpenHost() (*Host, error) {
	// Not /proc/self, which is the main thread: any goroutine may have taken that one elsewhere.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	fd, st, err := open("/proc/thread-self/ns/net")
	if err != nil {
		return nil, fmt.Errorf("%w (is /proc mounted?)", err)
	}
	return &Host{fd: fd, device: deviceOf(&st), inode: st.Ino}, nil
}

// Close releases the host.
func (h *Host) Close() error { return unix.Close(h.fd) }

func deviceOf(st *unix.Stat_t) uint64 {
	return uint64(st.Dev) //nolint:unconvert // it has 32 bits on MIPS
}

func (h *Host) onDevice(st *unix.Stat_t) bool { return deviceOf(st) == h.device }

// CanEnter reports whether the process may change namespaces. Entering its own takes what coming back would.
func (h *Host) CanEnter() bool {
	return unix.Setns(h.fd, unix.CLONE_NEWNET) == nil
}

// Do calls f on a thread that is inside ns. Sockets that f opens stay in ns after the thread has left.
func (h *Host) Do(ns *Namespace, f func() error) error {
	if ns.Inode == h.inode {
		runtime.LockOSThread() // so that /proc/thread-self stays f's own
		defer runtime.UnlockOSThread()
		return f()
	}
	fd, err := h.openAny(ns)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	// A goroutine that ends while locked takes its thread with it, so one that cannot come back is never reused.
	done := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		if err := unix.Setns(fd, unix.CLONE_NEWNET); err != nil {
			runtime.UnlockOSThread()
			done <- os.NewSyscallError("setns", err)
			return
		}
		err := f()
		if unix.Setns(h.fd, unix.CLONE_NEWNET) == nil {
			runtime.UnlockOSThread()
		}
		done <- err
	}()
	return <-done
}

// openAny opens the first path that still leads to ns. Names and process ids are reused, so the inode decides.
func (h *Host) openAny(ns *Namespace) (int, error) {
	failure := ErrGone
	for _, path := range ns.paths {
		fd, st, err := open(path)
		switch {
		case err == nil && h.onDevice(&st) && st.Ino == ns.Inode:
			return fd, nil
		case err == nil:
			unix.Close(fd)
		case !errors.Is(err, fs.ErrNotExist) && h.leadsTo(path, ns):
			// A process that is ending, or a mount point that is bare again, fails in many ways, none of them a fault.
			failure = err
		}
	}
	return -1, failure
}

func (h *Host) leadsTo(path string, ns *Namespace) bool {
	var st unix.Stat_t
	return unix.Stat(path, &st) == nil && h.onDevice(&st) && st.Ino == ns.Inode
}

func open(path string) (fd int, st unix.Stat_t, err error) {
	if fd, err = unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0); err != nil {
		return -1, st, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	if err := unix.Fstat(fd, &st); err != nil {
		unix.Close(fd)
		return -1, st, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return fd, st, nil
}
