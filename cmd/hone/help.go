package main

import (
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/hone/hone/internal/job"
	"github.com/hone/hone/internal/render"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules"
)

// A topic is a page of help that is not a command.
type topic struct {
	name, summary string
	text          func() string
}

var topics = []topic{
	{"rules", "what fix can rewrite, and when", rules.Help},
}

func printOverview(w io.Writer) {
	fmt.Fprint(w, `hone finds out why Go code is slow, rewrites what is safe, and proves the result.

Usage:

	hone COMMAND [flags] [arguments]

Commands:

`)
	for _, cmd := range job.Commands {
		fmt.Fprintf(w, "\t%-12s %s\n", cmd.Name, cmd.Summary)
	}
	fmt.Fprintf(w, "\t%-12s %s\n", "mcp", "serve these commands as tools for a coding agent")
	fmt.Fprintf(w, "\t%-12s %s\n\nTopics:\n\n", "version", "name this build")
	for _, t := range topics {
		fmt.Fprintf(w, "\t%-12s %s\n", t.name, t.summary)
	}
	fmt.Fprint(w, `
Run "hone help COMMAND" or "hone help TOPIC" for more.

hone exits with 0 when it did its job, 1 when a gate failed (prove, check, vet, pgo check),
and 2 when the job could not be done.
`)
}

func help(args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		printOverview(stdout)
		return exitOK
	}
	name := strings.Join(args, " ")
	for _, t := range topics {
		if t.name == name {
			fmt.Fprint(stdout, t.text())
			return exitOK
		}
	}
	if name == "mcp" {
		fmt.Fprint(stdout, mcpHelp)
		return exitOK
	}
	if name == "version" {
		fmt.Fprint(stdout, "usage: hone version\n\nVersion names this build of hone, and the Go release that built it.\n")
		return exitOK
	}
	found := false
	for _, cmd := range job.Commands {
		if cmd.Name == name || strings.HasPrefix(cmd.Name, name+" ") {
			if found {
				fmt.Fprintln(stdout)
			}
			printHelp(stdout, cmd)
			found = true
		}
	}
	if !found {
		render.Error(stderr, report.AsError(usageErrorf("no help on %q: run 'hone help' for the list", name)))
		return exitError
	}
	return exitOK
}

func printHelp(w io.Writer, c *job.Command) {
	fmt.Fprintf(w, "usage: hone %s %s\n\n%s\n\nFlags:\n", c.Name, c.Usage, strings.TrimSpace(c.Doc))
	flags := new(output).newJob(c).Options
	flags.SetOutput(w)
	flags.PrintDefaults()
}

// version is set by the linker in a release archive.
var version string

func versionName() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func versionLine() string {
	return fmt.Sprintf("hone %s %s %s/%s", versionName(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
