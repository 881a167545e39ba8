//go:build unix

package app

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

var drainSignal, screenSignal os.Signal = syscall.SIGUSR1, syscall.SIGUSR2

func detach(child *exec.Cmd) { child.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// claimTerminal reports whether the process is in the terminal's foreground.
func claimTerminal(f *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err == nil && foreground == own
}
