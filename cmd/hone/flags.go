package main

import (
	"errors"
	"flag"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/workload"
)

// flagSet returns the flags of cmd, with those that every command has, and its job.
func (s *session) flagSet(cmd *command) (*flag.FlagSet, job) {
	flags := flag.NewFlagSet(cmd.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&s.dir, "C", "", "change to `dir` first")
	flags.StringVar(&s.tags, "tags", "", "build with these comma-separated `tags`")
	flags.StringVar(&s.format, "format", "", "write the report as `text`, "+strings.Join(cmd.formats()[1:], ", "))
	flags.StringVar(&s.reportFile, "report", "", "write the report to `file`, not to standard output; its extension is the default format")
	flags.BoolVar(&s.open, "open", false, "show the report as a page in the browser")
	return flags, cmd.define(flags)
}

func (c *command) formats() []string {
	formats := []string{"text", "json", "markdown", "html"}
	if c.sarif {
		formats = append(formats, "sarif")
	}
	return formats
}

// parse reads flags before, between and after the targets, up to "--".
func (s *session) parse(cmd *command, args []string) (job, error) {
	flags, do := s.flagSet(cmd)
	if i := slices.Index(args, "--"); i >= 0 {
		if !cmd.program {
			return nil, usageErrorf("%s runs no program, so it takes no \"--\": see 'hone help %[1]s'", cmd.name)
		}
		args, s.programArgs = args[:i], append([]string{}, args[i+1:]...)
	}
	for {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return nil, err
		} else if err != nil {
			return nil, usageErrorf("%v: see 'hone help %s'", err, cmd.name)
		}
		if flags.NArg() == 0 {
			break
		}
		s.args, args = append(s.args, flags.Arg(0)), flags.Args()[1:]
	}
	flags.Visit(func(f *flag.Flag) {
		if file, indirect := strings.CutPrefix(f.Value.String(), "@"); indirect || slices.Contains(inputFlags, f.Name) {
			s.flagInputs = append(s.flagInputs, file)
		}
	})
	return do, s.chooseFormat(cmd)
}

// selectionFlags declares the flags that choose tests and benchmarks, as go test spells them.
func selectionFlags(flags *flag.FlagSet) *workload.Selection {
	sel := new(workload.Selection)
	pattern := func(name, usage string, value *string) {
		flags.Func(name, usage, func(text string) error {
			*value = text
			_, err := regexp.Compile(text)
			return err
		})
	}
	pattern("bench", "use only the benchmarks that match `regexp`", &sel.Bench)
	pattern("run", "use only the tests that match `regexp`", &sel.Run)
	pattern("skip", "leave out the tests and benchmarks that match `regexp`", &sel.Skip)
	flags.BoolVar(&sel.Short, "short", false, "tell long tests and benchmarks to shorten their run")
	flags.DurationVar(&sel.Timeout, "timeout", workload.DefaultTimeout, "limit each run of a benchmark or of a package's tests to this `duration`")
	return sel
}

// secretFlags take a value that must never reach a report.
var secretFlags = []string{"header", "bearer", "token", "user", "basic", "password"}

// invocation returns the command line that repeats the run, without its credentials.
func invocation(cmd *command, args []string) []string {
	const hidden = "REDACTED"
	line := append([]string{"hone"}, strings.Fields(cmd.name)...)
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
			arg = name + "=" + withoutUser(value)
		default:
			arg = withoutUser(arg)
		}
		secretFollows = secret && !joined
		line = append(line, arg)
	}
	return line
}

var (
	// urlUser and urlQuery find credentials in a URL, with or without its scheme, alone or within a command.
	urlUser  = regexp.MustCompile(`(://)[^/\s]*@|(^|=)[^/\s=]*:[^/\s]*@`)
	urlQuery = regexp.MustCompile(`([?&][\w.-]+=)[^&\s'"]*[^&\s'"\d][^&\s'"]*`)
	// commandSecret finds those that a load command sends in a header, or gives to curl.
	commandSecret = regexp.MustCompile(`(?i)(\b(?:bearer|basic) +|(?:key|token|cookie): *|\s(?:-u|--user) +['"]?)[^\s'"]+`)
)

func withoutUser(arg string) string {
	arg = urlUser.ReplaceAllString(arg, "$1$2")
	return commandSecret.ReplaceAllString(urlQuery.ReplaceAllString(arg, "${1}REDACTED"), "${1}REDACTED")
}
