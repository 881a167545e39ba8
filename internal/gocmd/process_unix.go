//go:build unix

package gocmd

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// ShellArgs returns the program and arguments that run line in the system's shell.
func ShellArgs(line string) []string { return []string{"/bin/sh", "-c", line} }

// isolate gives the child its own process group, so that one signal reaches all of it.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
}

// Kill ends a started command and its descendants at once.
func Kill(cmd *exec.Cmd) error { return signalGroup(cmd, syscall.SIGKILL) }

// Terminate asks a started command and its descendants to end.
func Terminate(cmd *exec.Cmd) error { return signalGroup(cmd, syscall.SIGTERM) }

// killOrphans ignores the error, which means that there were none.
func killOrphans(cmd *exec.Cmd) { _ = Kill(cmd) }

func signalGroup(cmd *exec.Cmd, signal syscall.Signal) error {
	err := syscall.Kill(-cmd.Process.Pid, signal)
	if errors.Is(err, syscall.ESRCH) {
		return os.ErrProcessDone
	}
	return err
}
