// Package sandbox runs a package's tests in network, mount and process namespaces of their own. There they
// see only the sockets and namespaces that they made, and whatever they start ends with them.
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hone/hone/services/internal/testpeer"
	"github.com/hone/hone/services/tcpwatch/internal/hold"
)

const insideEnv = "TCPWATCH_SANDBOX"

var errNoSandbox = errors.New("TestMain did not call sandbox.Main")

// Main is the body of a TestMain. Where there can be no sandbox, the tests run anyway, and those that [Require] it skip.
func Main(m *testing.M) {
	hold.ServeIfChild()
	if os.Getenv(insideEnv) != "" && os.Getpid() == 1 {
		errNoSandbox = furnish()
		os.Exit(m.Run())
	}
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Env = append(os.Environ(), insideEnv+"=1", "GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	runtime.LockOSThread() // the child asks to be killed when this thread ends
	if errNoSandbox = cmd.Start(); errNoSandbox != nil {
		runtime.UnlockOSThread()
		os.Exit(m.Run())
	}
	if err := cmd.Wait(); err != nil {
		os.Exit(max(cmd.ProcessState.ExitCode(), 1))
	}
	os.Exit(0)
}

func furnish() error {
	if err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0); err != nil {
		return err
	}
	// Nothing may be mounted unless this succeeds, or the mounts would reach the host.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	return errors.Join(
		unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""),
		unix.Mount("tmpfs", "/run", "tmpfs", 0, ""),
		loopbackUp(),
	)
}

// Require ends the test unless it runs in the sandbox.
func Require(t testing.TB) {
	t.Helper()
	if errNoSandbox != nil {
		testpeer.Absent(t, fmt.Sprintf("root or user namespaces (%v)", errNoSandbox))
	}
}

func loopbackUp() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	lo.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo)
}

// A Namespace is the path where a network namespace is mounted.
type Namespace string

// New makes a namespace with a loopback interface, as "ip netns add" would, for the length of the test.
func New(t testing.TB, name string) Namespace {
	t.Helper()
	return NewAt(t, "/run/netns/"+name)
}

// NewAt is like New, with the mount's whole path.
func NewAt(t testing.TB, path string) Namespace {
	t.Helper()
	Require(t)
	ns := Namespace(path)
	t.Cleanup(ns.Delete)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0)); err != nil {
		t.Fatal(err)
	}
	away(t, func() error {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return err
		}
		return errors.Join(loopbackUp(), unix.Mount("/proc/thread-self/ns/net", path, "", unix.MS_BIND, ""))
	})
	return ns
}

// Delete removes the namespace's mount, if it is still there.
func (ns Namespace) Delete() {
	_ = unix.Unmount(string(ns), unix.MNT_DETACH)
	os.Remove(string(ns))
}

// Do calls f inside the namespace. Sockets and processes that f creates belong to it.
func (ns Namespace) Do(t testing.TB, f func() error) {
	t.Helper()
	away(t, func() error {
		file, err := os.Open(string(ns))
		if err != nil {
			return err
		}
		defer file.Close()
		if err := unix.Setns(int(file.Fd()), unix.CLONE_NEWNET); err != nil {
			return err
		}
		return f()
	})
}

// Hold opens a load in the namespace, for the length of the test.
func (ns Namespace) Hold(t testing.TB, load hold.Load) {
	t.Helper()
	ns.Do(t, func() error {
		release, err := hold.Start(load)
		if err == nil {
			t.Cleanup(release)
		}
		return err
	})
}

// away lets f move the thread to another namespace, and brings it back.
func away(t testing.TB, f func() error) {
	t.Helper()
	runtime.LockOSThread()
	home, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		t.Fatal(err)
	}
	defer home.Close()
	if err := errors.Join(f(), unix.Setns(int(home.Fd()), unix.CLONE_NEWNET)); err != nil {
		t.Fatal(err)
	}
	runtime.UnlockOSThread()
}
