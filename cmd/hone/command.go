package main

import (
	"context"
	"errors"
	"flag"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
)

// commands lists hone's commands in the order that help shows them.
var commands = []*command{
	diagnoseCommand,

	fixCommand,

	proveCommand,

	compareCommand,

	scaleCommand,

	vetCommand,

	recordCommand,

	pgoBuildCommand, pgoCheckCommand, pgoRebaseCommand, pgoMeasureCommand,
}

// A command is one of hone's commands.
type command struct {
	name    string // such as "fix" or "pgo build"
	usage   string // what follows the name
	summary string // one line
	doc     string
	// sarif allows -format sarif, and program allows "-- ARGS".
	sarif, program bool
	// define declares the command's own flags, and returns what to do once they are parsed.
	define func(*flag.FlagSet) job
}

// A job does the work of a command. It returns its report with [errGate] when
// a gate failed, and may return a partial report with any other error.
type job func(context.Context, *session) (*report.Report, error)

// errGate says that the job was done, and that what it checks does not hold.
var errGate = errors.New("a gate failed")

func usageErrorf(format string, args ...any) error { return report.Errorf("usage", format, args...) }

// findCommand returns the command that args name, and the rest of args.
func findCommand(args []string) (*command, []string, error) {
	// As with the go command, -C may come first.
	var leading []string
	if len(args) > 2 && args[0] == "-C" {
		leading, args = args[:2], args[2:]
	}
	var family []string
	for _, cmd := range commands {
		words := strings.Fields(cmd.name)
		if len(args) >= len(words) && slices.Equal(args[:len(words)], words) {
			return cmd, slices.Concat(leading, args[len(words):]), nil
		}
		if words[0] == args[0] {
			family = append(family, words[1])
		}
	}
	if family != nil {
		return nil, args, usageErrorf("%s needs one of: %s", args[0], strings.Join(family, ", "))
	}
	return nil, args, usageErrorf("unknown command %q: run 'hone help' for the list", args[0])
}
