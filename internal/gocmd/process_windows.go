package gocmd

import (
	"os/exec"
	"strconv"
)

// ShellArgs returns the program and arguments that run line in the system's shell.
func ShellArgs(line string) []string { return []string{"cmd", "/C", line} }

func isolate(*exec.Cmd) {}

// Kill ends a started command and its descendants at once.
func Kill(cmd *exec.Cmd) error {
	if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() == nil {
		return nil
	}
	return cmd.Process.Kill()
}

// Terminate ends a started command. Windows has no gentler way for a console program.
func Terminate(cmd *exec.Cmd) error { return Kill(cmd) }

// killOrphans does nothing: once a process has ended, its id may be another's.
func killOrphans(*exec.Cmd) {}
