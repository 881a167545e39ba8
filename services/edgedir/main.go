// Edgedir is a directory of the links between nodes. It speaks the HTTP API of Skywire's transport discovery.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/hone/hone/services/edgedir/internal/load"
	"github.com/hone/hone/services/edgedir/internal/server"
	"github.com/hone/hone/services/internal/buildinfo"
)

const serveUsage = `edgedir is a directory of the links between nodes.

Usage:
  edgedir [flags]        serve the directory
  edgedir load [flags]   send a directory the traffic of a made-up network
`

const loadUsage = `edgedir load registers a made-up network with a directory, and sends it signed traffic.

Usage:
  edgedir load [flags]
`

// usageError is a mistake on the command line.
type usageError struct{ error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run returns the exit status: 0, 1 for a failure, or 2 for a mistake on the command line.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	name, command := "edgedir", serve
	if len(args) > 0 && args[0] == "load" {
		name, command, args = "edgedir load", sendLoad, args[1:]
	}
	err := command(ctx, args, stdout, stderr)
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return 0
	}
	fmt.Fprintf(stderr, "%s: %v\n", name, err)
	if errors.As(err, new(usageError)) {
		fmt.Fprintf(stderr, "Run '%s -h' for the flags.\n", name)
		return 2
	}
	return 1
}

func serve(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	var cfg server.Config
	flags := flag.NewFlagSet("edgedir", flag.ContinueOnError)
	cfg.Bind(flags)
	version := flags.Bool("version", false, "print the version and exit")
	if err := parse(flags, args, serveUsage, stdout); err != nil {
		return err
	}
	if *version {
		_, err := fmt.Fprintln(stdout, buildinfo.Line("edgedir"))
		return err
	}
	cfg.Redis = cmp.Or(cfg.Redis, os.Getenv("EDGEDIR_REDIS"))
	if err := cfg.Validate(); err != nil {
		return usageError{err}
	}
	log := slog.New(slog.NewTextHandler(stderr, nil))
	s, err := server.Listen(cfg, log)
	if err != nil {
		return err
	}
	store := "memory"
	if cfg.Redis != "" {
		store = "redis"
	}
	log.Info("listening", "addr", s.Addr(), "metrics_addr", s.MetricsAddr(), "tls", cfg.TLSCert != "", "store", store)
	return s.Serve(ctx)
}

func sendLoad(ctx context.Context, args []string, stdout, _ io.Writer) error {
	var cfg load.Config
	flags := flag.NewFlagSet("edgedir load", flag.ContinueOnError)
	cfg.Bind(flags)
	if err := parse(flags, args, loadUsage, stdout); err != nil {
		return err
	}
	if err := cfg.Validate(); err != nil {
		return usageError{err}
	}
	report, err := load.Run(ctx, cfg)
	if err != nil {
		return err
	}
	return errors.Join(report.Print(stdout), report.Err())
}

// parse reads flags, and prints help to stdout if it is asked for.
func parse(flags *flag.FlagSet, args []string, usage string, stdout io.Writer) error {
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(stdout, usage, "\nFlags:\n")
		flags.SetOutput(stdout)
		flags.PrintDefaults()
		return err
	case err != nil:
		return usageError{err}
	case flags.NArg() > 0:
		return usageError{fmt.Errorf("unexpected argument %q", flags.Arg(0))}
	}
	return nil
}
