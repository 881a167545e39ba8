// Hone finds out why a Go program is slow, rewrites what is safe to rewrite, and
// proves that a patch is correct and faster.
//
// Run "hone help" for its commands.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/hone/hone/internal/job"
	"github.com/hone/hone/internal/render"
	"github.com/hone/hone/internal/report"
)

// The exit codes.
const (
	exitOK    = 0
	exitGate  = 1 // the job was done, and what it checks does not hold
	exitError = 2
)

func main() {
	serveGoVet(os.Args[1:])
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		printOverview(stderr)
		return exitError
	}
	switch args[0] {
	case "help", "-h", "-help", "--help":
		return help(args[1:], stdout, stderr)
	case "mcp":
		return serveMCP(ctx, args[1:], stdout, stderr)
	case "version", "-version", "--version":
		fmt.Fprintln(stdout, versionLine())
		return exitOK
	}
	out := &output{stdout: stdout, stderr: stderr}
	cmd, args, err := findCommand(args)
	if err != nil {
		return out.fail(args, err)
	}
	j := out.newJob(cmd)
	if err = parse(j, args); errors.Is(err, flag.ErrHelp) {
		printHelp(stdout, cmd)
		return exitOK
	}
	if err == nil {
		err = out.prepare()
	}
	if err != nil {
		return out.fail(args, err)
	}

	progress, done := render.NewProgress(stderr)
	j.Stdin, j.Progress = interruptible{ctx, os.Stdin}, progress
	r, err := j.Run(ctx)
	done()
	if r == nil {
		return out.fail(args, err)
	}
	r.Invocation = invocation(cmd, args)
	writeErr := out.write(r)
	for _, e := range []error{writeErr, err} {
		if e != nil && !errors.Is(e, job.ErrGate) {
			render.Error(stderr, report.AsError(e))
		}
	}
	switch {
	case writeErr != nil || r.Error != nil:
		return exitError
	case err != nil:
		return exitGate
	}
	return exitOK
}
