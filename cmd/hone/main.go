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
	case "version", "-version", "--version":
		fmt.Fprintln(stdout, versionLine())
		return exitOK
	}
	s := &session{stdin: interruptible{ctx, os.Stdin}, stdout: stdout, stderr: stderr, environ: os.Environ()}
	cmd, args, err := findCommand(args)
	if err != nil {
		return s.fail(args, err)
	}
	do, err := s.parse(cmd, args)
	if errors.Is(err, flag.ErrHelp) {
		cmd.printHelp(stdout)
		return exitOK
	}
	if err != nil {
		return s.fail(args, err)
	}
	r, err := s.perform(ctx, do)
	if r == nil {
		return s.fail(args, err)
	}
	r.Version, r.Command, r.Invocation = report.Version, cmd.name, invocation(cmd, args)
	code := exitOK
	if errors.Is(err, errGate) {
		code = exitGate
	} else if err != nil {
		// The report holds what was done before the error.
		code, r.Error = exitError, asError(err)
		defer render.Error(stderr, r.Error)
	}
	if err := s.write(r); err != nil {
		render.Error(stderr, asError(err))
		return exitError
	}
	return code
}

// asError gives any error a code.
func asError(err error) *report.Error {
	if errors.Is(err, context.Canceled) {
		return &report.Error{Code: "interrupted", Message: "interrupted"}
	}
	code := "failed"
	if e, ok := errors.AsType[*report.Error](err); ok {
		code = e.Code
	}
	return &report.Error{Code: code, Message: err.Error()}
}
