package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/render"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// A session is one run of hone: what was asked, and where the answer goes.
type session struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	dir, tags, format, reportFile string
	open                          bool
	// environ is the environment as hone found it, without its private temporary directory.
	environ []string

	args []string // what is left of the command line without its flags
	// programArgs follow "--". They are nil only if there was none.
	programArgs []string
	flagInputs  []string // the files that flags name to be read

	tree     *variant.Variant // the user's code, in the working directory
	progress report.Progress
}

// perform does a job in a temporary directory that leaves nothing behind.
func (s *session) perform(ctx context.Context, do job) (*report.Report, error) {
	dir, err := enter(s.dir)
	if err != nil {
		return nil, err
	}
	// Hours of work must not be lost to a mistyped path.
	if err := s.checkOutput("-report", s.reportFile); err != nil {
		return nil, err
	}
	scratch, remove, err := privateTempDir()
	if err != nil {
		return nil, err
	}
	defer remove()

	// A default.pgo would rebuild the standard library for every variant, and favors the code that it was made from.
	g := gocmd.Go{Dir: dir, Flags: []string{"-pgo=off"}}
	if s.tags != "" {
		g.Flags = append(g.Flags, "-tags="+s.tags)
	}
	s.tree = variant.WorkTree(g, scratch)
	progress, done := render.NewProgress(s.stderr)
	defer done()
	s.progress = progress
	r, err := do(ctx, s)
	err = s.suggestPattern(err)
	if r == nil && err != nil && ctx.Err() != nil && asError(err).Code != "interrupted" {
		err = ctx.Err() // and not whatever failed because of it
	}
	if r != nil && s.format == "sarif" {
		r.Dir, r.Root = dir, variant.Root(context.WithoutCancel(ctx), dir)
	}
	return r, err
}

// enter changes to dir, if there is one, and returns the working directory with
// its symbolic links resolved, so that the go command and git spell paths alike.
func enter(dir string) (string, error) {
	if err := os.Chdir(cmp.Or(dir, ".")); err != nil {
		return "", usageErrorf("-C: %v", err)
	}
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", err
	}
	return dir, os.Setenv("PWD", dir)
}

// privateTempDir makes the temporary directory of hone and of every child, so
// that a child which is killed leaves no stray files.
func privateTempDir() (dir string, remove func(), err error) {
	if dir, err = os.MkdirTemp("", "hone"); err != nil {
		return "", nil, err
	}
	for _, name := range []string{"TMPDIR", "TMP", "GOTMPDIR"} {
		if err := os.Setenv(name, dir); err != nil {
			return "", nil, err
		}
	}
	return dir, func() { os.RemoveAll(dir) }, nil
}

// packages returns the package patterns among the arguments. The default is ".".
func (s *session) packages() []string {
	if len(s.args) == 0 {
		return []string{"."}
	}
	return s.args
}

// asksForJSON finds the flag even on a command line that could not be parsed.
var asksForJSON = regexp.MustCompile(`(^| )--?format[= ]json( |$)`)

// fail reports that the job could not be done.
func (s *session) fail(args []string, err error) int {
	e := asError(err)
	render.Error(s.stderr, e)
	if s.format == "json" || s.format == "" && asksForJSON.MatchString(strings.Join(args, " ")) {
		s.format, s.open = "json", false
		if s.checkOutput("-report", s.reportFile) != nil {
			s.reportFile = ""
		}
		r := &report.Report{Version: report.Version, Error: e}
		if s.write(r) != nil {
			_ = render.Write(s.stdout, s.format, r) // the message is already on standard error
		}
	}
	return exitError
}
