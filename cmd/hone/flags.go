package main

import (
	"errors"
	"flag"
	"slices"
	"strings"

	"github.com/hone/hone/internal/job"
	"github.com/hone/hone/internal/report"
)

func usageErrorf(format string, args ...any) error { return report.Errorf("usage", format, args...) }

// findCommand returns the command that args name, and the rest of args.
func findCommand(args []string) (*job.Command, []string, error) {
	// As with the go command, -C may come first.
	var leading []string
	if len(args) > 2 && args[0] == "-C" {
		leading, args = args[:2], args[2:]
	}
	var family []string
	for _, cmd := range job.Commands {
		words := strings.Fields(cmd.Name)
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

// newJob returns a job of cmd, with the flags that every command line has added to its options.
func (o *output) newJob(cmd *job.Command) *job.Job {
	j := job.New(cmd)
	j.Options.StringVar(&j.Dir, "C", "", "work in `dir`")
	j.Options.StringVar(&o.format, "format", "", "write the report as `text`, "+strings.Join(formats(cmd)[1:], ", "))
	j.Options.StringVar(&o.file, "report", "", "write the report to `file`, not to standard output; its extension is the default format")
	j.Options.BoolVar(&o.open, "open", false, "show the report as a page in the browser")
	o.job = j
	return j
}

// parse reads flags before, between and after the targets, up to "--".
func parse(j *job.Job, args []string) error {
	if i := slices.Index(args, "--"); i >= 0 {
		if !j.Command.Program {
			return usageErrorf("%s runs no program, so it takes no \"--\": see 'hone help %[1]s'", j.Command.Name)
		}
		args, j.Args = args[:i], append([]string{}, args[i+1:]...)
	}
	for {
		if err := j.Options.Parse(args); errors.Is(err, flag.ErrHelp) {
			return err
		} else if err != nil {
			return usageErrorf("%v: see 'hone help %s'", err, j.Command.Name)
		}
		if j.Options.NArg() == 0 {
			return nil
		}
		j.Targets, args = append(j.Targets, j.Options.Arg(0)), j.Options.Args()[1:]
	}
}

// secretFlags take a value that must never reach a report.
var secretFlags = []string{"header", "bearer", "token", "user", "basic", "password"}

// invocation returns the command line that repeats the run, without its credentials.
func invocation(cmd *job.Command, args []string) []string {
	const hidden = "REDACTED"
	line := append([]string{"hone"}, strings.Fields(cmd.Name)...)
	secretFollows := false
	for _, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		secret := strings.HasPrefix(name, "-") && slices.Contains(secretFlags, strings.TrimLeft(name, "-"))
		switch {
		case secretFollows:
			arg = hidden
		case secret && joined:
			arg = name + "=" + hidden
		case joined && strings.HasPrefix(name, "-"):
			arg = name + "=" + report.Redact(value)
		default:
			arg = report.Redact(arg)
		}
		secretFollows = secret && !joined
		line = append(line, arg)
	}
	return line
}
