package gocmd

import (
	"context"
	"errors"
	"os/exec"
	"time"
)

// pipeGrace bounds the wait for a pipe that a child left to a process of its own.
const pipeGrace = 2 * time.Second

// Command is [exec.CommandContext] for a child that is killed, with all that it
// started, when ctx ends. Finish it with [Run] or [Wait].
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	isolate(cmd)
	cmd.Cancel = func() error { return Kill(cmd) }
	cmd.WaitDelay = pipeGrace
	return cmd
}

// Shell is [Command] for a line in the system's shell.
func Shell(ctx context.Context, line string) *exec.Cmd {
	argv := ShellArgs(line)
	return Command(ctx, argv[0], argv[1:]...)
}

// Run starts cmd and calls [Wait].
func Run(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	return Wait(cmd)
}

// Wait waits for cmd, then kills any process that it left behind.
func Wait(cmd *exec.Cmd) error {
	err := cmd.Wait()
	killOrphans(cmd)
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}
