// Package job carries out hone's commands: a request goes in, and a report and
// its gate come out.
//
// A job takes its directory and environment from its request, and changes
// nothing in the process, so any number can run at once. Each command declares
// its options once, as flags, for every front end.
package job

import (
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// A Request is what a job is to work on, and where.
type Request struct {
	// Dir is the working directory, from which relative paths start. The default is the process's.
	Dir string
	// Env holds KEY=VALUE settings for all that the job runs, on top of the process's own.
	Env     []string
	Targets []string
	// Args are those of a program. They are nil if none is to be run.
	Args  []string
	Stdin io.Reader

	// Page asks for the flame graphs and listings of the HTML page, and Diffs for each finding's rewrite.
	Page, Diffs bool
	Progress    report.Progress
}

// A Job is one run of a command.
type Job struct {
	Request
	Command *Command
	// Options are the command's, to be parsed or set before the job runs.
	Options *flag.FlagSet

	work work
	tags string
	tree *variant.Variant // the user's code, while the job runs
}

// ErrGate says that the job was done, and that what it checks does not hold.
var ErrGate = errors.New("a gate failed")

// New returns a job whose options have their defaults.
func New(cmd *Command) *Job {
	j := &Job{Command: cmd, Options: flag.NewFlagSet(cmd.Name, flag.ContinueOnError)}
	j.Options.SetOutput(io.Discard)
	j.Options.StringVar(&j.tags, "tags", "", "build with these comma-separated `tags`")
	j.work = cmd.define(j.Options)
	return j
}

// Run does the job. It returns the report with [ErrGate] if a gate failed. With
// any other error the report is nil, or holds what was done before it.
func (j *Job) Run(ctx context.Context) (*report.Report, error) {
	// The go command would take such a target for one of its flags.
	if i := slices.IndexFunc(j.Targets, func(target string) bool { return len(target) > 1 && target[0] == '-' }); i >= 0 {
		return nil, usageErrorf("%s is an option, not a target", report.Redact(j.Targets[i]))
	}
	dir, err := realDir(j.Dir)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "hone")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	j.Dir, j.tree = dir, j.workTree(dir, scratch)

	r, err := j.work(ctx, j)
	err = j.suggestPattern(err)
	if r == nil {
		if ctx.Err() != nil && report.AsError(err).Code != "interrupted" {
			err = ctx.Err() // and not whatever failed because of it
		}
		return nil, err
	}
	r.Version, r.Command, r.Dir = report.Version, j.Command.Name, dir
	if j.Diffs {
		r.Root = variant.Root(context.WithoutCancel(ctx), dir)
	}
	if err != nil && !errors.Is(err, ErrGate) {
		r.Error = report.AsError(err)
	}
	return r, err
}

func (j *Job) workTree(dir, scratch string) *variant.Variant {
	// A default.pgo would rebuild the standard library for every variant, and favors the code that it was made from.
	g := gocmd.Go{Dir: dir, Flags: []string{"-pgo=off"}, Env: j.Env}
	if j.tags != "" {
		g.Flags = append(g.Flags, "-tags="+j.tags)
	}
	// The children's temporary files go where ours do, so that one which is killed leaves nothing behind.
	return variant.WorkTree(g, scratch).WithEnv("TMPDIR="+scratch, "TMP="+scratch, "GOTMPDIR="+scratch)
}

// realDir resolves a directory's symbolic links, so that the go command and git spell paths alike.
func realDir(dir string) (string, error) {
	abs, err := filepath.Abs(dir)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if info, statErr := os.Stat(abs); err != nil || statErr != nil || !info.IsDir() {
		return "", usageErrorf("cannot work in %s: there is no such folder", dir)
	}
	return abs, nil
}

// isSet reports whether an option was given.
func (j *Job) isSet(name string) (set bool) {
	j.Options.Visit(func(f *flag.Flag) { set = set || f.Name == name })
	return set
}

// Path returns where the file is that the user calls name.
func (j *Job) Path(name string) string { return gocmd.Resolve(j.Dir, name) }

// packages returns the package patterns among the targets. The default is ".".
func (j *Job) packages() []string {
	if len(j.Targets) == 0 {
		return []string{"."}
	}
	return j.Targets
}
