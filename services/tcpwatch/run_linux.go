package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/hone/hone/services/internal/buildinfo"
	"github.com/hone/hone/services/tcpwatch/internal/daemon"
)

const usage = `tcpwatch reads the statistics of every TCP socket in every network namespace, and ships them in batches.

Usage: tcpwatch [flags]

  tcpwatch -maxLoops 1                                 print every socket once
  tcpwatch -dest file:sockets.csv -marshal csv         append to a file every 10 seconds
  tcpwatch -dest dir:sockets                           write a Parquet file every minute
  tcpwatch -dest kafka:broker:9092 -frequency 1m       produce protobuf to Kafka

Flags, which can also be set as TCPWATCH_MAX_LOOPS and so on:
`

func run(args []string) int {
	flags := flag.NewFlagSet("tcpwatch", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	cfg := daemon.NewConfig(flags)
	if err := cfg.SetFromEnvironment(os.Environ()); err != nil {
		return fail(exitUsage, err)
	}
	version := flags.Bool("version", false, "print the version and exit") // TCPWATCH_VERSION often means something else
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(usage)
		flags.SetOutput(os.Stdout)
		flags.PrintDefaults()
		return 0
	case err != nil:
		return fail(exitUsage, fmt.Errorf("%w (see -help)", err))
	case flags.NArg() > 0:
		return fail(exitUsage, fmt.Errorf("unexpected argument %q (see -help)", flags.Arg(0)))
	case *version:
		fmt.Println(buildinfo.Line("tcpwatch"))
		return 0
	}
	if err := cfg.Check(); err != nil {
		return fail(exitUsage, err)
	}

	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process without waiting for the flush
	if err := daemon.Run(ctx, cfg, slog.New(slog.NewTextHandler(os.Stderr, nil))); err != nil {
		return fail(exitFailed, err)
	}
	return 0
}

func fail(code int, err error) int {
	fmt.Fprintln(os.Stderr, "tcpwatch:", err)
	return code
}
